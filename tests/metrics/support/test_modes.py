import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

from ganeval_numba import GaussianMixture, InputError
from ganeval_numba.metrics import mode_coverage

MODES = GaussianMixture([2, 1, 1], [[0, 0], [1, 0], [0, 1]], 0.05**2)


def test_rows_placed_by_hand():
    fake = [[0, 0]] * 6 + [[0.199, 0], [1, 0], [0, 1.201], [0.5, 0.5]]
    found = mode_coverage(MODES, fake)
    assert (found.covered, found.high_quality.value) == (2, 0.8)
    assert found.counts.tolist() == [7, 1, 0]
    assert found.js_divergence == pytest.approx(jensenshannon([7, 1, 0, 2], [2, 1, 1, 0]) ** 2)
    assert "2 of 3 modes" in str(found)
    assert mode_coverage(MODES, fake, min_share=0.5).covered == 1
    assert mode_coverage(MODES, fake, radius=4.1).covered == 3


@pytest.mark.parametrize("features", [1, 2, 10])
def test_the_real_distribution_misses_the_same_share_in_any_dimension(features):
    modes = GaussianMixture([1, 1], [[0] * features, [50] * features], [1, 4])
    found = mode_coverage(modes, modes.sample(600_000 if features == 1 else 200_000))
    assert 1 - found.high_quality.value == pytest.approx(np.exp(-8), rel=0.4)


def test_a_generator_that_reaches_nothing():
    found = mode_coverage(MODES, [[9, 9]])
    assert (found.covered, found.high_quality.value) == (0, 0)
    assert found.js_divergence == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("modes", "fake", "message"),
    [
        (MODES.means, [[0, 0]], "modes must be a GaussianMixture, not ndarray"),
        (MODES, [[0, 0, 0]], "fake has 3 features per row where 2"),
        (MODES, np.empty((0, 2)), "fake has too few rows"),
        (MODES, [[0, np.nan]], "fake holds nan"),
    ],
)
def test_bad_input_is_named(modes, fake, message):
    with pytest.raises(InputError, match=message):
        mode_coverage(modes, fake)
