from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from ganeval_numba import InputError
from ganeval_numba.metrics.distances import (
    geometry_score,
    gradient_penalty,
    living_times,
    neural_net_divergence,
    sliced_wasserstein,
)
from ganeval_numba.models import MLP

VALUES = st.lists(st.integers(-9, 9), min_size=1, max_size=12)

gudhi = pytest.importorskip("gudhi", reason="needs the topology extra")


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


def central_differences(function, vector, step=1e-6):
    return np.array(
        [
            (function(vector + e) - function(vector - e)) / (2 * step)
            for e in step * np.eye(len(vector))
        ]
    )


@pytest.mark.parametrize("one_sided", [False, True])
@pytest.mark.parametrize("sizes", [(3, 5, 1), (3, 5, 4, 4, 1)])
def test_the_penalty_and_its_gradient_match_finite_differences(sizes, one_sided):
    rng = np.random.default_rng(0)
    parameters = 1.5 * rng.normal(size=MLP(sizes).parameters.size)
    critic, points = MLP(sizes, "leaky_relu", parameters=parameters), rng.normal(size=(6, 3))
    penalties, gradient = gradient_penalty(critic, points, one_sided=one_sided)

    slopes = [central_differences(lambda x: critic([x])[0, 0], point) for point in points]
    excess = (np.linalg.norm(slopes, axis=1) - 1).clip(min=0 if one_sided else -1)
    np.testing.assert_allclose(penalties, excess**2, rtol=1e-6)

    def mean_penalty(moved):
        network = MLP(sizes, "leaky_relu", parameters=moved)
        return gradient_penalty(network, points, one_sided=one_sided)[0].mean()

    assert np.abs(gradient).max() > 0.01
    np.testing.assert_allclose(gradient, central_differences(mean_penalty, parameters), atol=1e-6)


@pytest.mark.parametrize(("include_penalty", "divisor"), [(True, 40), (False, 20)])
def test_a_shift_gives_the_optimal_critics_value_in_data_units(include_penalty, divisor):
    # Two points are 2 apart once scaled, and the best slope is then 1 + 2 / (2 × 10).
    real, fake = np.full(8, 1000.0), np.full(8, 1050.0)
    result = neural_net_divergence(
        real, fake, hidden=(16,), steps=800, include_penalty=include_penalty
    )
    assert result.value == pytest.approx(25 * (2 + 2**2 / divisor), rel=0.01)


@pytest.mark.slow
def test_a_wider_gaussian_gives_its_wasserstein_distance():
    rng = np.random.default_rng(0)
    result = neural_net_divergence(rng.normal(size=8000), 2 * rng.normal(size=8000), steps=600)
    assert result.value == pytest.approx(np.sqrt(2 / np.pi), abs=0.1)


@pytest.mark.slow
def test_fresh_samples_beat_a_few_repeated_ones():
    rng = np.random.default_rng(0)
    real, fresh = rng.normal(size=(2, 2000, 8))
    good = neural_net_divergence(real, fresh, steps=500)
    copied = neural_net_divergence(real, rng.choice(fresh[:20], 2000), steps=500)
    assert good.interval[0] < 0 < good.interval[1] + 0.1
    assert copied.interval[0] > good.interval[1] + 0.3


def rings(count, rows, rng):
    angles = rng.uniform(0, 2 * np.pi, rows)
    centres = 3 * rng.integers(count, size=rows)
    points = np.column_stack([centres + np.cos(angles), np.sin(angles)])
    return points + 0.03 * rng.normal(size=(rows, 2))


@pytest.mark.parametrize("features", [2, 5])
def test_living_times_match_a_complex_built_from_the_definition(features):
    witnesses = np.random.default_rng(0).normal(size=(60, features))
    distances, gamma = cdist(witnesses, witnesses[:12]), 0.05
    distances /= distances.max()
    tree = gudhi.SimplexTree()
    for triangle in combinations(range(12), 3):
        tree.insert(triangle)
    for simplex, _ in list(tree.get_simplices()):
        slack = distances[:, simplex].max(axis=1) - np.delete(distances, simplex, 1).min(axis=1)
        tree.assign_filtration(simplex, max(slack.min(), 0))
    tree.make_filtration_non_decreasing()
    tree.compute_persistence(homology_coeff_field=2)
    scales = (np.arange(2000) + 0.5) * gamma / 2000
    loops = [tree.persistent_betti_numbers(scale, scale)[1] for scale in scales]
    expected = np.bincount(loops, minlength=100) / 2000
    assert np.count_nonzero(expected) > 2
    np.testing.assert_allclose(living_times(witnesses, witnesses[:12], gamma), expected, atol=3e-3)


def test_counts_loops_whatever_the_position_and_size():
    rng = np.random.default_rng(0)
    one = rings(1, 400, rng)
    moved = geometry_score(one, 7 * rings(1, 600, rng) + 50, landmarks=32, draws=10)
    doubled = geometry_score(one, rings(2, 400, rng), landmarks=32, draws=10)
    assert moved.value < 0.05
    assert doubled.value > 1
    assert "1 in the real rows and 2 in the generated" in doubled.notes[0]


def test_a_collapsed_sample_has_no_loops():
    assert living_times(np.ones((9, 2)), np.ones((4, 2)), 0.1)[0] == 1
