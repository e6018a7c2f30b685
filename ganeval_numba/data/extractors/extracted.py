"""What an extractor returns: rows of features, or a table of named measurements."""

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.base.checks import FloatArray, as_numbers
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.samples import is_frame


class Extracted(NamedTuple):
    """Features, and class probabilities if the extractor has a classifier head.

    ``features`` is an array of shape (rows, features), or a DataFrame of named measurements.
    """

    features: Any
    probabilities: FloatArray | None = None

    @property
    def is_table(self) -> bool:
        """Whether the features are named measurements."""
        return is_frame(self.features)

    @property
    def arrays(self) -> list[FloatArray]:
        """The parts that are arrays of numbers."""
        return [part for part in self if isinstance(part, np.ndarray)]


def as_extracted(output: Any, rows: int, name: str) -> Extracted:
    """Check what a callable returned: features, or a pair of features and probabilities."""

    def checked(part: Any, *, is_table: bool = False) -> Any:
        label = f"The output of {name}"
        values = _cells(part, label) if is_table else as_numbers(part, label, keep_float32=True)
        if values.shape[:1] != (rows,) or not (is_table or values.size):
            raise InputError(
                f"The extractor {name} must return one row for each of {rows} samples, but it "
                f"returned shape {values.shape}."
            )
        return values if is_table else values.reshape(rows, -1)

    features, *others = output if isinstance(output, tuple) and len(output) == 2 else [output]
    return Extracted(checked(features, is_table=_names_columns(features)), *map(checked, others))


def joined(pieces: Sequence[Extracted]) -> Extracted:
    """Put pieces end to end. A measurement that some of them lack has gaps there."""

    def join(parts: Sequence[Any]) -> Any:
        if is_frame(parts[0]):
            return table_of([row for part in parts for row in rows_of(part)])
        return None if parts[0] is None else np.concatenate(parts)

    return Extracted(*map(join, zip(*pieces, strict=True)))


def rows_of(table: Any) -> list[dict[str, Any]]:
    """Return a table's rows as plain Python values, with None for each gap."""
    cells = np.where(table.isna().to_numpy(bool), None, table.astype(object).to_numpy())
    names = list(map(str, table.columns))
    return [dict(zip(names, map(_plain, row), strict=True)) for row in cells]


def table_of(rows: list[dict[str, Any]]) -> Any:
    """Return the DataFrame of :func:`rows_of`, whose kinds of column follow from their values."""
    import pandas as pd  # slow to import

    return pd.DataFrame(rows, index=range(len(rows)))


def _names_columns(output: Any) -> bool:
    # A frame of no columns at all comes from a batch in which nothing could be measured.
    columns = list(output.columns) if is_frame(output) else [0]
    return not columns or columns != list(range(len(columns)))


def _cells(frame: Any, label: str) -> Any:
    """Return the measurements as numbers, truth values and words, which any batch reads alike."""
    frame = frame if hasattr(frame, "iloc") else frame.to_pandas()
    names = list(map(str, frame.columns))
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{label} has two columns called {repeated[0]!r}. Rename one.")
    rows = rows_of(frame)
    for name, cell in (item for row in rows for item in row.items()):
        if not isinstance(cell, numbers.Real | str | None):
            raise InputError(
                f"{label} has {cell!r:.60} in its column {name!r}. A measurement must be one "
                "number, a truth value, a word, or None for a gap."
            )
    return table_of(rows)


def _plain(cell: Any) -> Any:
    return cell.item() if getattr(cell, "ndim", None) == 0 else cell
