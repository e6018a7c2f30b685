"""Nearest rows of a table, when each column adds its difference, up to one."""

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel

# So many records, of a few dozen columns, stay in the cache while every query passes over them.
_BLOCK = 512


@kernel()
def nearest_records(
    queries: FloatArray, records: FloatArray, distances: FloatArray, indices: IntArray
) -> None:
    """Find each query's nearest records under the distance Σ min(|a − b|, 1).

    ``queries`` has shape (rows, columns) and ``records`` (columns, rows). ``distances``, which
    must start as infinity, and ``indices`` receive the nearest first. Ties go to the earlier.
    """
    last = distances.shape[1] - 1
    block, buffer = np.empty((len(records), _BLOCK)), np.empty(_BLOCK)
    for start in range(0, records.shape[1], _BLOCK):
        size = min(_BLOCK, records.shape[1] - start)
        for column in range(len(records)):
            for record in range(size):
                block[column, record] = records[column, start + record]
        for query in range(len(queries)):
            for record in range(size):
                buffer[record] = 0.0
            for column in range(len(block)):
                cell, cells = queries[query, column], block[column]
                for record in range(size):
                    difference = abs(cell - cells[record])
                    buffer[record] += difference if difference < 1.0 else 1.0
            best, found = distances[query], indices[query]
            bound = best[last]
            for record in range(size):
                distance = buffer[record]
                if distance < bound:
                    place = last
                    while place > 0 and distance < best[place - 1]:
                        best[place], found[place] = best[place - 1], found[place - 1]
                        place -= 1
                    best[place], found[place] = distance, start + record
                    bound = best[last]
