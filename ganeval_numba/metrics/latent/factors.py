"""Checks of the codes and factors that the disentanglement scores take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.checks import FloatArray, as_samples
from ganeval_numba.base.errors import InputError

MIN_ROWS = 10
MAX_LEVELS = 1000

# Grids of scales or angles have a few dozen values. More fractions than this are measurements.
_MAX_FRACTIONAL_LEVELS = 100
_ORDINARY_SPANS = 1e-3, 1e4


class Factor(NamedTuple):
    """One property of every row: its levels numbered from 0, or its measurements."""

    values: NDArray[Any]
    is_continuous: bool


def as_codes_and_factors(codes: ArrayLike, factors: ArrayLike) -> tuple[FloatArray, list[Factor]]:
    """Return the codes and the factors. One whose values seldom repeat is continuous."""
    points = as_samples(codes, "codes", min_rows=MIN_ROWS)
    if points.shape[1] < 2:
        raise InputError("codes needs at least two dimensions: one code cannot be entangled.")
    checked = []
    for column, values in enumerate(as_columns_for(points, factors, "factors").T):
        distinct, levels = np.unique(values, return_inverse=True)
        if len(distinct) == 1:
            raise InputError(f"Column {column} of factors never varies. Drop it.")
        most = _MAX_FRACTIONAL_LEVELS if np.any(distinct % 1) else MAX_LEVELS
        is_continuous = len(distinct) > min(len(points) // 2, most)
        checked.append(Factor(_to_unit_span(values) if is_continuous else levels, is_continuous))
    return in_ordinary_units(points), checked


def as_columns_for(points: FloatArray, values: ArrayLike, name: str) -> FloatArray:
    """Check a table that has one row for each of the codes."""
    columns = as_samples(values, name)
    if len(columns) != len(points):
        raise InputError(
            f"codes has {len(points)} rows but {name} has {len(columns)}. "
            "Both need one row per sample."
        )
    return columns


def in_ordinary_units(points: FloatArray) -> FloatArray:
    """Rescale codes so large or small that single precision, or a penalty, would hide them."""
    low, high = _ORDINARY_SPANS
    spans = np.ptp(points, axis=0)
    unusual = (spans > high) | ((spans > 0) & (spans < low))
    points = points.copy()
    points[:, unusual] = _to_unit_span(points[:, unusual])
    return points


def _to_unit_span(values: FloatArray) -> FloatArray:
    return (values - np.median(values, axis=0)) / np.ptp(values, axis=0)
