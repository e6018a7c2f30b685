import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ganeval_numba.kernels.lattice import MOST_LEFT_OUT, lattice_sums


@pytest.mark.parametrize("features", [1, 2])
def test_sums_are_within_the_stated_bound_at_every_distance(features):
    rng = np.random.default_rng(0)
    centres, weights = rng.normal(0, 0.3, (3, features)), np.array([0.5, 0.3, 0.2])
    queries = rng.uniform(-12, 12, (1500, features))
    exact = np.exp(-cdist(queries, centres, "sqeuclidean") / 2) @ weights
    found = lattice_sums(queries, centres, weights)
    np.testing.assert_allclose(found, exact, rtol=1e-11, atol=MOST_LEFT_OUT)


def test_an_outlier_is_left_to_the_caller_and_does_not_stretch_the_lattice():
    points = np.vstack([np.random.default_rng(0).normal(size=(300, 2)), [[1e300, -1e300]]])
    found = lattice_sums(points, points, np.ones(301))
    exact = np.exp(-cdist(points[:-1], points[:-1], "sqeuclidean") / 2).sum(axis=1)
    np.testing.assert_allclose(found, [*exact, 0], rtol=1e-11)
