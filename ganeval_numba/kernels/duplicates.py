"""Find repeated rows, and put the repeats back into lists of neighbours."""

import numpy as np

from ganeval_numba.core.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel


@kernel()
def fingerprints(words: IntArray) -> IntArray:
    """Hash each row of 32-bit words."""
    hashes = np.empty(len(words), dtype=np.uint64)
    for row in range(len(words)):
        state = np.uint64(0)
        for word in words[row]:
            state = (state ^ (state >> np.uint64(29)) ^ word) * np.uint64(0x9E3779B97F4A7C15)
        hashes[row] = state
    return hashes


@kernel()
def differs_from_previous(points: FloatArray, order: IntArray) -> BoolArray:
    """Say of each row, taken in ``order``, whether it differs from the one before."""
    differs = np.zeros(len(order), dtype=np.bool_)
    differs[0] = True
    for position in range(1, len(order)):
        row, previous = points[order[position]], points[order[position - 1]]
        for feature in range(len(row)):
            if row[feature] != previous[feature]:
                differs[position] = True
                break
    return differs


@kernel()
def repeat_neighbours(
    distances: FloatArray, groups: IntArray, members: IntArray, starts: IntArray, k: int
) -> tuple[FloatArray, IntArray]:
    """Turn lists of nearest groups into lists of their first ``k`` members."""
    all_distances = np.empty((len(groups), k))
    indices = np.empty((len(groups), k), dtype=np.int64)
    for query in range(len(groups)):
        filled = 0
        for slot in range(groups.shape[1]):
            group = groups[query, slot]
            for member in members[starts[group] : starts[group + 1]][: k - filled]:
                all_distances[query, filled] = distances[query, slot]
                indices[query, filled] = member
                filled += 1
    return all_distances, indices
