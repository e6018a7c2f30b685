"""Giving a column with tied values a density, in ways that leave every divergence unchanged."""

import numpy as np
from scipy.special import ndtr

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray

# A value is a level of its column if it holds this share of all rows, and recurs in both samples.
_LEVEL_SHARE, _LEVEL_ROWS = 0.005, 3
_FEW_LEVELS, _MOST_LEVELS = 10, 60
# A level is a point mass, and no effect of rounding, if it is this much commoner than those beside.
_STANDS_OUT = 5
_SPIKE_SHARE, _SPIKE_ROWS = 0.02, 10
#: The spread of the cluster that stands for a level, where the clusters are one apart.
LEVEL_WIDTH = 0.12


def has_levels(column: FloatArray, is_fake: BoolArray, alone: bool) -> bool:
    """Say whether a column has gaps, or values that recur in both samples."""
    _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    in_fake = np.bincount(level, is_fake)
    in_both = np.minimum(in_fake, counts - in_fake) >= _LEVEL_ROWS
    # With no other column to part them, rows tied on even a fine grid would pass for copies.
    tied = counts[in_both].sum() if alone else counts[in_both].max(initial=0)
    return bool(tied >= _LEVEL_SHARE * len(column) or np.isinf(column).any())


def has_few_values(column: FloatArray) -> bool:
    """Say whether a column is better read as categories than as numbers."""
    return len(np.unique(column)) <= _FEW_LEVELS


def as_codes(column: FloatArray) -> IntArray:
    """Return each value's rank by how common it is. The rarest of many share one rank."""
    _, first, level, counts = np.unique(column, True, True, True)
    by_count = np.argsort(np.lexsort((first, -counts)))
    return np.minimum(by_count, _MOST_LEVELS)[level]


def spread_out(
    column: FloatArray, noise: FloatArray, in_real: BoolArray
) -> tuple[FloatArray, IntArray]:
    """Undo a column's rounding, and move its point masses into a column of codes.

    Rows in a point mass get stand-in values that follow the other real rows, and so say nothing. A
    gap is infinite, and counts as a point mass. ``noise`` is standard normal, one value a row.
    """
    values, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    beside = np.maximum(np.append(counts[1:], 1), np.insert(counts[:-1], 0, 1))
    is_mass = (counts > _STANDS_OUT * beside) & (counts >= _LEVEL_SHARE * len(column))
    is_mass |= np.isinf(values)
    spaces = np.diff(np.minimum(values, np.finfo(np.float32).max))
    widths = np.minimum(np.append(spaces, np.inf), np.insert(spaces, 0, np.inf))
    spread = column + (ndtr(noise) - 0.5) * np.where(is_mass, 0, widths)[level]
    in_mass = is_mass[level]
    model = np.sort(spread[~in_mass & in_real])
    if len(model) < _FEW_LEVELS:
        model = np.sort(noise)
    spread[in_mass] = np.interp(ndtr(noise[in_mass]), np.linspace(0, 1, len(model)), model)
    return spread, (np.cumsum(is_mass) * is_mass)[level]


def spike(own: FloatArray, other: FloatArray) -> float:
    """Return the largest share of a column that has one value, which ``other`` lacks."""
    values, counts = np.unique(own, return_counts=True)
    # Too common to be missing from the other sample by chance.
    common = counts >= max(_SPIKE_ROWS, len(own) * max(_SPIKE_SHARE, _SPIKE_ROWS / len(other)))
    return counts[common][~np.isin(values[common], other)].max(initial=0) / len(own)
