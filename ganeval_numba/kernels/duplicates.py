"""Find repeated rows."""

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel


@kernel(allocates=False)
def fingerprints(words: IntArray, hashes: IntArray) -> None:
    """Hash each row of 32-bit words into the unsigned ``hashes``."""
    for row in range(len(words)):
        state = np.uint64(0)
        for column in range(words.shape[1]):
            word = words[row, column]
            state = (state ^ (state >> np.uint64(29)) ^ word) * np.uint64(0x9E3779B97F4A7C15)
        hashes[row] = state


@kernel(allocates=False)
def mark_changes(points: FloatArray, order: IntArray, differs: BoolArray) -> None:
    """Say of each row, taken in ``order``, whether it differs from the one before."""
    differs[0] = True
    for position in range(1, len(order)):
        row, previous = order[position], order[position - 1]
        differs[position] = False
        for feature in range(points.shape[1]):
            if points[row, feature] != points[previous, feature]:
                differs[position] = True
                break
