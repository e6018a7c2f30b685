import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from ganeval_numba import InputError
from ganeval_numba.metrics.distance.wasserstein import sliced_wasserstein

VALUES = st.lists(st.integers(-9, 9), min_size=1, max_size=12)


@given(VALUES, VALUES)
def test_one_feature_gives_the_exact_distance_for_any_sizes(real, fake):
    first = sliced_wasserstein(real, fake, order=1, projections=3).value
    assert first == pytest.approx(wasserstein_distance(real, fake), abs=1e-12)
    gaps = np.repeat(sorted(real), len(fake)) - np.repeat(sorted(fake), len(real))
    second = sliced_wasserstein(real, fake, projections=3).value
    assert second == pytest.approx(np.sqrt(np.mean(gaps**2)), abs=1e-12)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_a_shift_gives_its_length_over_the_root_of_the_width(scale):
    real = np.random.default_rng(0).normal(size=(50, 4))
    shifted = real + np.array([3, 0, 4, 0])
    assert sliced_wasserstein(scale * real, scale * shifted).value / scale == pytest.approx(2.5)


def test_a_correlation_that_no_single_feature_shows_is_seen():
    rng = np.random.default_rng(0)
    real, line = rng.normal(size=(4000, 2)), rng.normal(size=(3000, 1)) * [1, 1]
    expected = np.sqrt(2 - 4 * np.sqrt(2) / np.pi)  # the mean of (1 − √2 |cos θ|)²
    assert sliced_wasserstein(real, line).value == pytest.approx(expected, abs=0.03)


def test_an_order_below_one_is_refused():
    with pytest.raises(InputError, match="order"):
        sliced_wasserstein([0], [1], order=0.5)
