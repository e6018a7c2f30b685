import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ganeval_numba.kernels.duplicates import fingerprints, mark_changes

SMALL_TABLES = arrays(
    np.uint32, st.tuples(st.integers(1, 30), st.just(3)), elements=st.integers(0, 2)
)


@given(SMALL_TABLES)
def test_fingerprints_agree_exactly_where_rows_do(rows):
    hashes = np.empty(len(rows), np.uint64)
    fingerprints(rows, hashes)

    same_rows = (rows[:, np.newaxis] == rows).all(axis=2)
    np.testing.assert_array_equal(hashes[:, np.newaxis] == hashes, same_rows)


@given(SMALL_TABLES)
def test_changes_along_a_sorted_order_pick_the_distinct_rows(rows):
    points, order = rows.astype(float), np.lexsort(rows.T[::-1])

    differs = np.empty(len(rows), bool)
    mark_changes(points, order, differs)

    np.testing.assert_array_equal(points[order[differs]], np.unique(points, axis=0))
