"""From a DataFrame, which every table file becomes first, to samples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import as_labels, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.labels import parse_labels
from ganeval_numba.data.samples import Numbered, Samples
from ganeval_numba.data.tables.cells import Cells, tidy
from ganeval_numba.data.tables.columns import (
    TableOptions,
    assign_roles,
    describe_column,
    find_columns,
    numbers_the_rows,
)
from ganeval_numba.data.tables.kinds import is_identifier, kind_of, read_column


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
        values = values.infer_objects() if values.dtype == object else values
        return Cells(values, options.decimal or ".", place, names[column] or str(column + 1))

    scored, label_column, indexes, notes = assign_roles(name, names, options)
    empty = [n for n in scored if not names[n] and _is_blank(cells(n))]
    notes += [f"Column {n + 1} of {name} is empty and was left out." for n in empty]
    kinds = options.kinds_for(name, names)
    columns = {n: _read_column(cells(n), kinds.get(n), notes) for n in scored if n not in empty}
    # Among plain numbers, a Categorical of numbers is one more; elsewhere it is as declared.
    if not all(map(_is_plain, columns.values())):
        declared = [n for n in columns if cells(n).values.dtype == "category" and n not in kinds]
        numbered = [n for n in declared if kind_of(columns[n]) == "number"]
        columns |= {n: read_column(cells(n), "category", notes) for n in numbered}
    # A column with a name of its own is data, whatever its values.
    counters = [
        n
        for n, values in columns.items()
        if not names[n] and not options.keep_index and n not in kinds
        if values.ndim == 1 and kind_of(values) == "number"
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
    samples = _with_columns(samples, names, columns)
    fixed = {names[n] or str(n + 1) for n in kinds}
    table = () if samples.table is None else samples.to_frame().items()
    return samples.leaving_out(
        [key for key, each in table if key not in fixed and is_identifier(each)]
    )


def revise(samples: Samples, options: TableOptions) -> Samples:
    """Leave out and retype columns of a set that is already read; the others stay as they are."""
    frame = (samples.with_texts or samples).to_frame()
    names = list(frame)
    typed = {names[n] for key in options.types for n in find_columns(names, key)}
    settled = {key: kind_of(frame[key]) for key in names if key not in typed}
    types = {key: kind for key, kind in settled.items() if key not in samples.left_out}
    wanted = TableOptions(ignore=options.ignore, types=types | {**options.types}, like=options.like)
    read = from_frame(frame, samples.name, wanted)
    stale = (
        samples.with_texts.leaving_out(samples.left_out).notes[-1:] if samples.with_texts else ()
    )
    return replace(
        read,
        column_names=samples.column_names and read.column_names,
        labels=samples.labels,
        probabilities=samples.probabilities,
        row_names=samples.row_names,
        extractor=samples.extractor,
        fingerprint=samples.fingerprint,
        picture=samples.picture,
        first_picture=samples.first_picture,
        notes=(*(note for note in samples.notes if note not in stale), *read.notes),
    )


def _is_blank(cells: Cells) -> bool:
    first = cells.values.array[0]
    could_be = isinstance(first, str) or np.all(pd.isna(first))
    return bool(could_be and cells.distinct[1].eq("").all())


def _read_column(cells: Cells, kind: str | None, notes: list[str]) -> Any:
    if kind == "text":
        return pd.Categorical.from_codes(np.full(len(cells.values), -1), [])
    if not isinstance(cells.values.array[0], np.ndarray | list):
        return read_column(cells, kind, notes)
    try:
        vectors = [np.ravel(vector) for vector in cells.values]
        return as_samples(vectors, f"{cells.place(0)} starts a column that", keep_float32=True)
    except InputError as error:
        raise InputError(f"{error} Or leave it out with ignore (--ignore).") from error


def _is_plain(values: Any) -> bool:
    return kind_of(values) in ("number", "boolean") and not pd.isna(values).any()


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
    samples = replace(
        samples,
        column_names=column_names if any(column_names) else None,
        headings=tuple((names[n] or str(n + 1)) + entry for n, entry in parts),
        is_table=len(parts) == len(columns) or not all(map(_is_plain, columns.values())),
    )
    return samples.with_columns(
        [part for each in columns.values() for part in (each.T if each.ndim == 2 else [each])]
    )
