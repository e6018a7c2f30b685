import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ganeval_numba.kernels.blocks import block_order


@given(seed=st.integers(0, 2**32), rows=st.integers(1, 500), levels=st.sampled_from([1, 3, 10**6]))
def test_on_a_line_the_blocks_are_those_of_a_full_sort(seed, rows, levels):
    values = np.random.default_rng(seed).integers(levels, size=rows).astype(float)

    order = block_order(values[:, np.newaxis], 8)

    np.testing.assert_array_equal(np.sort(order), np.arange(rows))
    blocks = [np.sort(values[order[start : start + 8]]) for start in range(0, rows, 8)]
    np.testing.assert_array_equal(np.concatenate(blocks), np.sort(values))
