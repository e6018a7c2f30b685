"""A table's rows as points, in a space that no column's unit affects, and as hashes."""

import numpy as np
from scipy import stats

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.table import Table
from ganeval_numba.kernels.duplicates import fingerprints

# The commonest levels of a category get an axis each, and the rest share the origin.
_MAX_LEVELS = 24
# How far a level or a gap lies from the origin, where a column of numbers spans 1.
_STEP = 0.5
# A column counts in full if this share of its values differ from its least and its greatest.
_VARIED = 0.2
_HASHED_AT_ONCE = 4096


def embed(table: Table, guide: Table | None = None) -> FloatArray:
    """Return a point for each row, with each column of numbers in units of its range in ``guide``.

    The range leaves pixels as they are. The standard deviation would not: it blows up a pixel
    that is nearly always blank. Without a ``guide``, the table is its own. With one, such a column
    counts for less still, since other rows may far exceed its range.
    """
    is_guided, guide = guide is not None, table if guide is None else guide
    is_number = np.array([column.kind != "category" for column in table.columns])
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
        values if column.kind == "category" else stats.rankdata(values, nan_policy="omit")
        for column, values in zip(table.columns, table.cells, strict=True)
    ]
    return Table(table.columns, np.array(cells))


def commonest(values: FloatArray, most: int) -> FloatArray:
    """Return up to ``most`` distinct values, the commonest first."""
    levels, counts = np.unique(present(values), return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:most]]


def present(values: FloatArray) -> FloatArray:
    """Return the values that are not gaps."""
    return values[~np.isnan(values)]


def main_axes(centred: FloatArray, count: int, generator: np.random.Generator) -> FloatArray:
    """Return the points along about their ``count`` principal axes, the longest first."""
    # One step of the power method, which favours the directions in which the rows spread.
    sketch = centred @ generator.standard_normal((centred.shape[1], count), dtype=np.float32)
    points = centred @ np.linalg.qr(centred.T @ sketch)[0]
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]


def row_hashes(table: Table) -> IntArray:
    """Return a number for each row, which is the same for equal rows."""
    hashes = np.empty(len(table), np.uint64)
    for start in range(0, len(table), _HASHED_AT_ONCE):
        block = np.add(table.cells[:, start : start + _HASHED_AT_ONCE].T, 0, dtype=float, order="C")
        block[np.isnan(block)] = np.inf  # NaN, like the -0 that was added to, has several forms
        fingerprints(block.view(np.uint32), hashes[start : start + _HASHED_AT_ONCE])
    return hashes
