"""What each use makes of a table: points, bins, inputs for trees, and hashes.

The points for the metrics that measure distances depend on the real set, and are in ``encoding``.
"""

import numpy as np
from scipy import stats

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.table import Column, Table, present
from ganeval_numba.kernels.duplicates import fingerprints

# The commonest levels of a category get an axis each, and the rest share the origin.
_MAX_LEVELS = 24
# How far a level or a gap lies from the origin, where a column of numbers spans 1.
_STEP = 0.5
# A column counts in full if this share of its values differ from its least and its greatest.
_VARIED = 0.2
_HASHED_AT_ONCE = 4096
# Rows are equal by chance if the table has few distinct ones, or if one is this common.
_DISTINCT_SHARE, _COMMONEST_SHARE, _FEW_COPIES = 0.05, 0.02, 8


def embed(table: Table, guide: Table | None = None) -> FloatArray:
    """Return a point for each row, with each column of numbers in units of its range in ``guide``.

    The range leaves pixels as they are. The standard deviation would not: it blows up a pixel
    that is nearly always blank. Without a ``guide``, the table is its own. With one, such a column
    counts for less still, since other rows may far exceed its range.
    """
    is_guided, guide = guide is not None, table if guide is None else guide
    is_number = np.array([not column.is_category for column in table.columns])
    numbers = slice(None) if is_number.all() else is_number
    low, high = (end.reduce(guide.cells[numbers], axis=1) for end in (np.fmin, np.fmax))
    spans = np.where(high > low, high - low, np.inf)
    if is_guided:
        spans = spans / _variety(guide.cells[numbers], low, high)
    points = ((table.cells[numbers].T - (low / 2 + high / 2)) / spans).astype(np.float32)
    gaps = np.isnan(points)
    points[gaps] = 0
    parts = [points, gaps[:, np.isnan(guide.cells[numbers]).any(axis=1)] * np.float32(_STEP)]
    for place in np.flatnonzero(~is_number):
        levels = commonest(guide.cells[place], _MAX_LEVELS)
        parts.append((table.cells[place, :, np.newaxis] == levels) * np.float32(_STEP))
    return np.ascontiguousarray(np.hstack(parts))


def _variety(cells: FloatArray, low: FloatArray, high: FloatArray) -> FloatArray:
    """Return 1 for each column, or less if nearly all its values lie at one end of its range."""
    at_an_end = np.maximum(*(np.mean(end == cells.T, axis=0) for end in (low, high)))
    return np.clip((1 - at_an_end) / _VARIED, 1e-6, 1)


def ranked(table: Table) -> Table:
    """Return the table with ranks in the place of numbers, so that no long tail squashes them."""
    cells = [
        values if column.is_category else stats.rankdata(values, nan_policy="omit")
        for column, values in zip(table.columns, table.cells, strict=True)
    ]
    return Table(table.columns, np.array(cells))


def commonest(values: FloatArray, most: int) -> FloatArray:
    """Return up to ``most`` distinct values, the commonest first."""
    levels, counts = np.unique(present(values), return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:most]]


def main_axes(centred: FloatArray, count: int, generator: np.random.Generator) -> FloatArray:
    """Return the points along about their ``count`` principal axes, the longest first."""
    # One step of the power method, which favours the directions in which the rows spread.
    sketch = centred @ generator.standard_normal((centred.shape[1], count), dtype=np.float32)
    points = centred @ np.linalg.qr(centred.T @ sketch)[0]
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]


def bin_column(
    column: Column, cells: FloatArray, *, bins: int, levels: int, guide: IntArray | None = None
) -> IntArray:
    """Return each cell's bin. Bins are numbered from 0, and none is empty.

    Numbers and dates fall into about ``bins`` equally full bins, and equal values share one. The
    ``levels`` most common categories keep a bin each, and the others share one. Gaps have one too.
    If there is a ``guide``, the rows at those places set the bins.
    """
    filled = ~np.isnan(cells)
    values, codes = cells[filled], np.zeros(len(cells), np.intp)
    known = values if guide is None else present(cells[guide])
    if column.is_category:
        codes[filled] = 1 + common_levels(values.astype(np.intp), levels, known.astype(np.intp))
    elif len(known):
        codes[filled] = 1 + np.searchsorted(_upper_edges(known, bins), values)
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def common_levels(codes: IntArray, most: int, known: IntArray | None = None) -> IntArray:
    """Renumber levels from the most common. All after the first ``most`` become one.

    So do levels seen only once, such as identifiers, of which a count can tell nothing. The
    counts are those of ``known``, if it is given.
    """
    counts = np.bincount(codes if known is None else known, minlength=codes.max(initial=0) + 1)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.minimum(ranks, min(most, int(np.sum(counts > 1))))[codes]


def _upper_edges(values: FloatArray, bins: int) -> FloatArray:
    ordered = np.sort(values)
    edges = ordered[np.arange(1, bins) * len(ordered) // bins]
    # A value that fills a bin or more, such as a common zero, is kept apart on both of its sides.
    copies = np.searchsorted(ordered, edges, "right") - np.searchsorted(ordered, edges, "left")
    heavy = edges[copies >= len(ordered) / bins]
    return np.union1d(edges, np.nextafter(heavy, -np.inf))


def tree_inputs(table: Table, *, levels: int) -> FloatArray:
    """Return (rows, columns) with no gaps, which no monotone change of a column alters.

    A number or a date becomes its rank, from 0 to 1, and a gap −1. A category becomes its place
    among the ``levels`` most common, from 1, and a gap 0.
    """
    inputs = table.cells.astype(np.float64)
    for column, cells in zip(table.columns, inputs, strict=True):
        filled = ~np.isnan(cells)
        if column.is_category:
            cells[filled] = 1 + common_levels(cells[filled].astype(np.intp), levels)
        else:
            cells[filled] = stats.rankdata(cells[filled]) / len(cells)
        cells[~filled] = 0 if column.is_category else -1
    return np.ascontiguousarray(inputs.T)


def row_hashes(table: Table) -> IntArray:
    """Return a number for each row, which is the same for equal rows."""
    hashes = np.empty(len(table), np.uint64)
    for start in range(0, len(table), _HASHED_AT_ONCE):
        block = np.add(table.cells[:, start : start + _HASHED_AT_ONCE].T, 0, dtype=float, order="C")
        block[np.isnan(block)] = np.inf  # NaN, like the -0 that was added to, has several forms
        fingerprints(block.view(np.uint32), hashes[start : start + _HASHED_AT_ONCE])
    return hashes


def identities(table: Table) -> IntArray:
    """Return a number for each row, which is the same for copies of one row.

    Copies on both sides of a split would let a fit see the rows that test it. Where rows coincide
    by chance, as in a table of a few categories, they are separate draws.
    """
    _, identity, counts = np.unique(row_hashes(table), return_inverse=True, return_counts=True)
    is_fine = any(len(np.unique(cells)) >= _DISTINCT_SHARE * len(counts) for cells in table.cells)
    are_few = counts.max() <= max(_FEW_COPIES, _COMMONEST_SHARE * len(table))
    return identity if len(table.columns) > 1 and is_fine and are_few else np.arange(len(table))


def without_copies(table: Table) -> Table:
    """Return one of each row, unless rows coincide by chance."""
    first = np.unique(identities(table), return_index=True)[1]
    return table if len(first) == len(table) else table.take_rows(np.sort(first))
