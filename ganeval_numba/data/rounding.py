"""Making values equal that differ only by rounding, so that no score takes that for evidence.

It matters only where values are tied. A constant or a level such as 0.3 may be stored in float32
on one side, or computed as 0.1 + 0.2, and a classifier would then tell the sets apart perfectly.
A few rows are screened first, and an array is copied only if one of its values changes.
"""

from collections.abc import Iterator

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray

# Relative differences that a short calculation can leave, in float32 and in float64.
_SINGLE, _DOUBLE = 4 * 2.0**-23, 16 * 2.0**-52
# Where a difference should be 0, it leaves a multiple of the first number below the second.
_SINGLE_RESIDUE, _DOUBLE_RESIDUE = (2.0**-30, 2.0**-21), (2.0**-62, 2.0**-44)
# Values are one level only if every other value is this many tolerances away.
_ISOLATION = 100
# A column is left alone unless this share of its rows is concerned. Fewer agree by chance.
_SHARE = 0.01
_SCREENED_VALUES, _SCREENED_ROWS = 1 << 16, (64, 1024)


def settled(values: FloatArray) -> FloatArray:
    """Return (rows, columns) with one value for each level. Gaps stay gaps."""
    result = values
    for place in _suspects(values):
        column = _settled(values[:, place])
        if not np.array_equal(column, values[:, place], equal_nan=True):
            result = values.copy() if result is values else result
            result[:, place] = column
    return result


def reconciled(reference: FloatArray, values: FloatArray) -> FloatArray:
    """Return ``values`` settled, and with the levels that it shares spelt as in ``reference``."""
    result = values
    for place in _suspects(reference, values):
        column = _snapped(_settled(reference[:, place]), _settled(values[:, place]))
        if not np.array_equal(column, values[:, place], equal_nan=True):
            result = (
                values.astype(np.result_type(reference, values)) if result is values else result
            )
            result[:, place] = column
    return result


def _suspects(*sets: FloatArray) -> Iterator[int]:
    """Yield the columns in which, among a few rows, many are nearly but not exactly equal."""
    if not all(each.size for each in sets):
        return
    most = int(np.clip(_SCREENED_VALUES // sets[0].shape[1], *_SCREENED_ROWS))
    generator = np.random.default_rng(0)  # a regular stride could keep step with the rows
    few = [s if len(s) <= most else s[generator.choice(len(s), most, replace=False)] for s in sets]
    ordered = np.sort(np.vstack(few).T.astype(np.float64, order="C"))
    with np.errstate(over="ignore", invalid="ignore"):
        gaps, sizes = np.diff(ordered), np.abs(ordered[:, 1:])
        are_near = gaps <= _SINGLE * sizes
        are_residues = _are_residues(ordered, _SINGLE_RESIDUE)
        are_residues |= _are_residues(ordered, _DOUBLE_RESIDUE)
    are_parted = (are_near & (gaps > 0)).any(axis=1) | are_residues.any(axis=1)
    are_tied = are_near.sum(axis=1) + are_residues.sum(axis=1) >= 2 * _SHARE * ordered.shape[1]
    yield from np.flatnonzero(are_parted & are_tied).tolist()


def _are_residues(values: FloatArray, residue: tuple[float, float]) -> BoolArray:
    step, limit = residue
    found = (np.abs(values) < limit) & (values != 0)
    found[found] = values[found] % step == 0
    return found


@np.errstate(over="ignore", invalid="ignore")
def _settled(column: FloatArray) -> FloatArray:
    """Give each tight and isolated group of values the commonest of them."""
    column = column.astype(np.float64)
    is_single = np.array_equal(column.astype(np.float32), column, equal_nan=True)
    for residue in [_DOUBLE_RESIDUE, _SINGLE_RESIDUE][: 1 + is_single]:
        are_small = (np.abs(column) < _ISOLATION * residue[1]) & (column != 0)
        if np.array_equal(_are_residues(column, residue), are_small):
            column[are_small] = 0
    levels, codes, counts = _levels(column)
    if len(levels) < 2:
        return column
    tolerances = (_SINGLE if is_single else _DOUBLE) * np.abs(levels)
    is_first = np.append(True, np.diff(levels) > _ISOLATION * tolerances[1:])
    starts, groups = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    widths = np.maximum.reduceat(levels, starts) - levels[starts]
    # Whole numbers that differ are data, however large they are.
    are_tight = (widths > 0) & (widths <= 2 * tolerances[starts]) & (widths < 1)
    sizes = np.add.reduceat(counts, starts)
    if sizes[are_tight & (sizes > 2)].sum() < _SHARE * len(column):
        return column
    commonest = levels[np.lexsort((-counts, groups))[starts]]
    column[~np.isnan(column)] = np.where(are_tight[groups], commonest[groups], levels)[codes]
    return column


@np.errstate(over="ignore", invalid="ignore")
def _snapped(reference: FloatArray, column: FloatArray) -> FloatArray:
    """Move each level to the reference's that it nearly equals, if neither has a rival."""
    (known, _, known_counts), (levels, codes, counts) = _levels(reference), _levels(column)
    if not len(known):
        return column
    reach = _SINGLE / 2 * np.abs(levels)
    first, last = (known.searchsorted(levels + sign * reach) for sign in (-1, 1))
    own_first, own_last = (levels.searchsorted(levels + sign * reach) for sign in (-1, 1))
    places = first.clip(max=len(known) - 1)
    partners = known[places]
    is_cast = (partners.astype(np.float32) == levels) | (levels.astype(np.float32) == partners)
    moves = (last - first == 1) & (own_last - own_first == 1) & (partners != levels)
    moves &= is_cast | (np.abs(partners - levels) < 0.01)
    is_tied = (counts > 1) & (known_counts[places] > 1)
    if counts[moves & is_tied].sum() >= _SHARE * len(column):
        column[~np.isnan(column)] = np.where(moves, partners, levels)[codes]
    return column


def _levels(column: FloatArray) -> tuple[FloatArray, IntArray, IntArray]:
    return np.unique(column[~np.isnan(column)], return_inverse=True, return_counts=True)
