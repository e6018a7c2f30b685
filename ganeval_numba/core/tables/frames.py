"""From a DataFrame, which every table file becomes first, to samples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.core.checks import as_labels, as_numbers
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.labels import parse_labels
from ganeval_numba.core.samples import Numbered, Samples
from ganeval_numba.core.tables.cells import Cells, tidy
from ganeval_numba.core.tables.columns import (
    TableOptions,
    assign_roles,
    describe_column,
    numbers_the_rows,
)

_TEXT_REMEDY = "If the column is not a feature, name it in labels (--labels) or ignore (--ignore)."


def from_frame(
    frame: Any, name: str, options: TableOptions, lines: Numbered | None = None
) -> Samples:
    """Take the samples from a DataFrame, whose own index names the rows and is never scored.

    ``lines`` says where a file has each row, if the cells were read from its text.
    """
    frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
    if not len(frame):
        raise InputError(f"{name} has no rows of data.")
    names = [tidy(str(column)) for column in frame.columns]

    @cache
    def cells(column: int) -> Cells:
        def place(row: int) -> str:
            where = f"row {row} (counted from 0)" if lines is None else lines[row]
            return f"{name}, {where}, {describe_column(names, column)}"

        values = frame.iloc[:, column]
        return Cells(
            values.infer_objects() if values.dtype == object else values,
            options.decimal or ".",
            place,
        )

    scored, label_column, indexes, notes = assign_roles(name, names, options)
    empty = [n for n in scored if not names[n] and _is_blank(cells(n))]
    notes += [f"Column {n + 1} of {name} is empty and was left out." for n in empty]
    columns = {n: _read_column(cells(n)) for n in scored if n not in empty}
    # A column with a name of its own is data, whatever its values.
    counters = [
        n
        for n, values in columns.items()
        if not names[n] and not options.keep_index and values.ndim == 1
        if numbers_the_rows(values, may_count=any(names) or n == next(iter(columns)))
    ]
    counters *= len(counters) < len(columns)
    notes += [
        f"In {name}, {describe_column(names, n)} numbers or names the rows and is not scored. "
        "To score it, pass keep_index (--keep-index)."
        for n in indexes + counters
    ]
    columns = {n: values for n, values in columns.items() if n not in counters}
    if not columns:
        raise InputError(f"{name} has no columns of features. {' '.join(notes)}".strip())
    index = [*indexes[::-1], *counters][:1]
    row_names: Sequence[str] | None = cells(index[0]).texts() if index else lines
    if row_names is None and not np.array_equal(frame.index, np.arange(len(frame))):
        row_names = Numbered("{}", frame.index.to_numpy())
    labels = None if label_column is None else _read_labels(cells(label_column), name, bool(lines))
    row_names = row_names if not index or any(row_names or ()) else lines
    samples = Samples(name, labels=labels, row_names=row_names, notes=tuple(notes))
    return _with_columns(samples, names, columns)


def _is_blank(cells: Cells) -> bool:
    first = cells.values.array[0]
    could_be = isinstance(first, str) or np.all(pd.isna(first))
    return bool(could_be and cells.distinct[1].eq("").all())


def _read_column(cells: Cells) -> Any:
    if isinstance(cells.values.array[0], np.ndarray | list):
        vectors = [np.ravel(vector) for vector in cells.values]
        values = as_numbers(vectors, cells.place(0), keep_float32=True)
    else:
        values = cells.numbers(_TEXT_REMEDY)
    if not np.isfinite(values).all():
        row = np.argwhere(~np.isfinite(values))[0][0]
        fault = "is missing or NaN" if np.isnan(values[row]).any() else "is infinite"
        raise InputError(
            f"{cells.place(row)}: the value {fault}. Every value must be finite: repair or drop "
            "such rows."
        )
    return values


def _read_labels(cells: Cells, name: str, from_text: bool) -> Any:
    if not from_text:
        return as_labels(cells.values, f"{name}'s labels", size=len(cells.values))
    texts = cells.texts()
    if "" in texts:
        raise InputError(f"{cells.place(texts.index(''))} has no label. Fill or drop that row.")
    return parse_labels(texts)


def _with_columns(samples: Samples, names: list[str], columns: dict[int, Any]) -> Samples:
    """Put the columns side by side; one that holds vectors gives a feature for each entry."""
    parts = [
        (n, f"[{entry}]" if values.ndim == 2 else "")
        for n, values in columns.items()
        for entry in range(values.size // len(values))
    ]
    column_names = tuple(names[n] + entry for n, entry in parts)
    return replace(
        samples,
        features=np.ascontiguousarray(np.vstack([values.T for values in columns.values()]).T),
        column_names=column_names if any(column_names) else None,
        headings=tuple((names[n] or str(n + 1)) + entry for n, entry in parts),
        is_table=len(parts) == len(columns),
    )
