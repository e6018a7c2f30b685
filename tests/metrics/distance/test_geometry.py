from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ganeval_numba.metrics.distance.geometry import geometry_score, living_times

gudhi = pytest.importorskip("gudhi", reason="needs the topology extra")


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
