"""Counting two tables in the same bins, and how far such counts differ by chance."""

import numpy as np
from scipy.special import gammaln

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.table import Column


def bin_column(column: Column, cells: FloatArray, *, bins: int, levels: int) -> IntArray:
    """Return each cell's bin. Bins are numbered from 0, and none is empty.

    Numbers and dates fall into about ``bins`` equally full bins, and equal values share one. The
    ``levels`` most common categories keep a bin each, and the others share one. Gaps have one too.
    """
    present = ~np.isnan(cells)
    values, codes = cells[present], np.zeros(len(cells), np.intp)
    if column.kind == "category":
        codes[present] = 1 + common_levels(values.astype(np.intp), levels)
    elif len(values):
        codes[present] = 1 + np.searchsorted(_upper_edges(values, bins), values)
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def common_levels(codes: IntArray, most: int) -> IntArray:
    """Renumber levels from the most common. All after the first ``most`` become one.

    So do levels seen only once, such as identifiers, of which a count can tell nothing.
    """
    counts = np.bincount(codes)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.minimum(ranks, min(most, int(np.sum(counts > 1))))[codes]


def chance_variation(pooled: FloatArray, n: int, m: int) -> FloatArray:
    """Return each bin's expected share in the total variation, were rows dealt at random.

    ``pooled`` counts the n + m rows of both tables. A bin's rows from the first are then
    hypergeometric, and the mean absolute deviation of that law has a closed form.
    """
    total = n + m
    above = np.floor(pooled * n / total) + 1
    rest = m - pooled + above
    possible = (above <= np.minimum(pooled, n)) & (rest > 0)
    count, above, rest = pooled[possible], above[possible], rest[possible]
    log_chance = _log_choose(n, above) + _log_choose(m, count - above) - _log_choose(total, count)
    variation = np.zeros(pooled.shape)
    variation[possible] = above * rest * np.exp(log_chance) / (n * m)
    return variation


def _upper_edges(values: FloatArray, bins: int) -> FloatArray:
    ordered = np.sort(values)
    edges = ordered[np.arange(1, bins) * len(ordered) // bins]
    # A value that fills a bin or more, such as a common zero, is kept apart on both of its sides.
    copies = np.searchsorted(ordered, edges, "right") - np.searchsorted(ordered, edges, "left")
    heavy = edges[copies >= len(ordered) / bins]
    return np.union1d(edges, np.nextafter(heavy, -np.inf))


def _log_choose(n: float | FloatArray, k: FloatArray) -> FloatArray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
