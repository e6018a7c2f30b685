import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from ganeval_numba.base.errors import InputError
from ganeval_numba.pairwise.neighbours import nearest, nearest_others


def assert_exact(found, matrix, k):
    distances, indices = found
    np.testing.assert_array_equal(distances, np.sort(matrix, axis=1)[:, :k])
    np.testing.assert_array_equal(distances, np.take_along_axis(matrix, indices, axis=1))
    assert all(len(set(row)) == k for row in indices.tolist())


def without_self(points):
    matrix = cdist(points, points)
    np.fill_diagonal(matrix, np.inf)
    return matrix


def test_distances_equal_brute_force_to_the_last_bit(awkward_pair):
    references, queries = awkward_pair
    assert_exact(nearest(queries, references, 6), cdist(queries, references), 6)
    assert_exact(nearest_others(references, 6), without_self(references), 6)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    rows=st.integers(2, 30),
    features=st.sampled_from([1, 3, 7, 8, 20]),
    levels=st.integers(1, 4),
    seed=st.integers(0, 1000),
)
def test_every_k_works_on_a_grid_full_of_ties(rows, features, levels, seed):
    rng = np.random.default_rng(seed)
    points = 0.1 * rng.integers(levels, size=(rows, features))
    k = int(rng.integers(1, rows))
    assert_exact(nearest_others(points, k), without_self(points), k)
    assert_exact(nearest(points[:3], points, k + 1), cdist(points[:3], points), k + 1)


def test_more_neighbours_than_rows_are_refused():
    with pytest.raises(InputError, match="k must be at most 3"):
        nearest_others(np.eye(4), 4)
    with pytest.raises(InputError, match="k must be at most 4"):
        nearest(np.eye(4), np.eye(4), 5)


@pytest.mark.parametrize("features", [2, 12])
def test_values_whose_squares_overflow_are_refused(features):
    with pytest.raises(InputError, match="Rescale"):
        nearest_others(1e200 * np.eye(features))
    with pytest.raises(InputError, match="underflow"):
        nearest_others(1e-200 * np.eye(features))
