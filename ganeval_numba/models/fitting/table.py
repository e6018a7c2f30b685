"""Checking the table that a GAN is to be fitted to, with errors that name the column."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype

from ganeval_numba.base.checks import FloatArray, as_array
from ganeval_numba.base.errors import InputError
from ganeval_numba.models.gan import column_names

FEWEST_ROWS = 30
MOST_COLUMNS = 200
_LARGEST_VALUE = 1e150


def as_table(data: Any) -> tuple[FloatArray, tuple[str, ...]]:
    """Return the rows, and the columns' names if they have any."""
    if isinstance(data, pd.Series):
        data = data.to_frame()
    names = column_names(data)
    table = data if isinstance(data, pd.DataFrame) else _as_frame(data)
    _check_size(*table.shape)
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"data has more than one column named {repeated[0]!r}. Rename them.")

    def refuse(faulty: Any, fault: str, remedy: str) -> None:
        if len(found := np.flatnonzero(faulty)):
            listed = ", ".join(repr(names[j]) if names else str(j) for j in found[:8])
            more = f" and {len(found) - 8} more" if len(found) > 8 else ""
            where = f"column{'s' * (len(found) > 1)} {listed}{more}"
            raise InputError(
                f"data has {fault} in {where}{'' if names else ' (counted from 0)'}. {remedy}"
            )

    gaps = table.isna()
    refuse(gaps.all(), "no values", "Leave out such columns.")
    refuse(
        [not _holds_numbers(values) for _, values in table.items()],
        "text, dates or other values that are not real numbers",
        "fit_gan models numbers only: convert such columns, or leave them out.",
    )
    refuse(
        gaps.any(),
        "gaps",
        f"Fill them, or drop their rows ({gaps.any(axis=1).sum():,} of {len(table):,}).",
    )
    rows = table.to_numpy(np.float64)
    lowest, highest = rows.min(axis=0), rows.max(axis=0)
    refuse(
        np.maximum(highest, -lowest) > _LARGEST_VALUE,
        f"values that are infinite or beyond {_LARGEST_VALUE:g}",
        "Drop their rows, or rescale.",
    )
    refuse(lowest == highest, "the same value in every row", "Leave out such columns.")
    return rows, names


def _as_frame(data: Any) -> pd.DataFrame:
    array = as_array(data, "data")
    if array.dtype.kind in "US":  # one word in a list of rows turns all its numbers into text
        array = np.array(data, dtype=object)
    if array.ndim not in (1, 2):
        found = f"shape {array.shape}" if array.ndim else f"a single {type(data).__name__}"
        raise InputError(
            f"data must be an array of shape (rows, columns) or a DataFrame, not {found}. "
            "Read a file with pandas first, and flatten samples of any other shape."
        )
    return pd.DataFrame(array, copy=False)


def _check_size(rows: int, columns: int) -> None:
    if not 1 <= columns <= MOST_COLUMNS:
        raise InputError(
            f"data has {columns:,} columns, and fit_gan takes 1 to {MOST_COLUMNS}. Pass one row "
            "for each sample, with the columns that matter."
        )
    if rows < (needed := max(FEWEST_ROWS, columns * 3 // 2)):
        raise InputError(
            f"data has too few rows: {rows}. To fit a GAN and hold out some rows to judge it, "
            f"at least {needed} are needed{f' for {columns} columns' * (needed > FEWEST_ROWS)}."
        )


def _holds_numbers(values: pd.Series) -> bool:
    if not is_numeric_dtype(values):  # numbers may sit in categories or in objects
        values = values.dropna().astype(object).infer_objects()
    return is_numeric_dtype(values) and not is_complex_dtype(values)
