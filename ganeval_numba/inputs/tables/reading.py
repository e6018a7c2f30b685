"""Tables with columns (delimited text, Parquet, DataFrames) into samples."""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ganeval_numba.core.checks import FloatArray, as_labels, as_numbers
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.storage import PathLike
from ganeval_numba.inputs.labels import parse_labels, spelling_notes
from ganeval_numba.inputs.limits import MAX_VALUES, check_limit
from ganeval_numba.inputs.samples import Samples
from ganeval_numba.inputs.tables.columns import (
    TableOptions,
    assign_roles,
    doubtful_index_notes,
    find_counters,
    index_note,
)
from ganeval_numba.inputs.tables.delimited import describe_column, read_blocks

_SUMMARY_NAME = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.I)
_TEXT_REMEDY = "If the column is not a feature, name it in labels (--labels) or ignore (--ignore)."
_CELLS_PER_BLOCK = 200_000


def read_text_table(path: PathLike, options: TableOptions) -> Samples:
    """Read a CSV, TSV or space-separated file."""
    blocks = read_blocks(
        path, header=options.header, decimal=options.decimal, cells_per_block=_CELLS_PER_BLOCK
    )
    first = next(blocks)
    named = first.layout.names is not None
    roles = assign_roles(str(path), first.names, named, options)
    parts, line_parts, labels, row_names = [], [], [], []
    unused = {column for column in roles.features if not first.names[column]}
    others = sorted(set(range(len(first.names))) - set(roles.features))
    line_breaks = 0
    for block in chain([first], blocks):
        line_breaks += "".join(block.cells[:, others].ravel().tolist()).count("\n")
        parts.append(block.numbers(roles.features, remedy=_TEXT_REMEDY))
        line_parts.append(block.lines)
        unused = {column for column in unused if not any(map(str.strip, block.cells[:, column]))}
        if roles.labels is not None:
            labels += block.text(roles.labels)
        if roles.index is not None:
            row_names += block.text(roles.index)
    lines = np.concatenate(line_parts)
    if "" in labels:
        raise InputError(f"{path}, line {lines[labels.index('')]} has no label. Fill or drop it.")
    notes = [*first.layout.notes, *roles.notes]
    notes += [f"Column {column + 1} of {path} is empty and was left out." for column in unused]
    # pandas writes a row of NaN as an empty row, so these are not passed over in silence.
    if (empty := lines[-1] - first.layout.first_line + 1 - len(lines) - line_breaks) > 0:
        notes.append(f"Empty rows or comments skipped among the data of {path}: {empty:,}.")
    used = [n for n, column in enumerate(roles.features) if column not in unused]
    return _build(
        str(path),
        np.concatenate([part[:, used] for part in parts] if unused else parts),
        first.names,
        [roles.features[n] for n in used],
        where=lambda row: f"line {lines[row]}",
        labels=parse_labels(labels) if labels else None,
        row_names=row_names if any(row_names) else None,
        notes=notes,
        keep_index=options.keep_index,
    )


def read_parquet(path: PathLike, options: TableOptions) -> Samples:
    """Read a Parquet file, with a column for each feature or one column of vectors."""
    try:
        with pq.ParquetFile(path) as file:
            first_row = next(file.iter_batches(1), ())
            width = sum(np.size(column[0].as_py()) for column in first_row)
            check_limit(str(path), file.metadata.num_rows * width, MAX_VALUES, "values")
            frame = file.read(use_pandas_metadata=True).to_pandas()
    except InputError:
        raise
    except Exception as error:  # damage to pandas' metadata surfaces as almost any error
        raise InputError(f"Cannot read {path} as Parquet. Is it cut off? {error}") from error
    return from_frame(frame, str(path), options)


def from_frame(frame: Any, name: str, options: TableOptions) -> Samples:
    """Take the samples from a pandas DataFrame. Its index names the rows and is never scored."""
    if not len(frame):
        raise InputError(f"{name} has no rows of data.")
    names = tuple(str(column).strip() for column in frame.columns)
    roles = assign_roles(name, names, True, options)
    index = frame.index if roles.index is None else frame.iloc[:, roles.index]
    counts_rows = np.array_equal(index, np.arange(len(frame)))
    labels = None
    if roles.labels is not None:
        labels = as_labels(frame.iloc[:, roles.labels], f"{name}'s labels", size=len(frame))
    columns = [_frame_column(frame, name, names, column) for column in roles.features]
    values = np.column_stack(columns)
    if values.shape[1] > len(columns):  # a column of vectors
        names = tuple(
            names[column] + (f"[{n}]" if part.ndim == 2 else "")
            for column, part in zip(roles.features, columns, strict=True)
            for n in range(part.size // len(part))
        )
        roles.features[:] = range(len(names))
    return _build(
        name,
        values,
        names,
        roles.features,
        where=lambda row: f"row {row} (counted from 0)",
        labels=labels,
        row_names=None if counts_rows else [str(entry) for entry in index],
        notes=roles.notes,
        keep_index=options.keep_index,
    )


def _frame_column(frame: Any, name: str, names: Sequence[str], column: int) -> FloatArray:
    series = frame.iloc[:, column]
    vectors = isinstance(series.iloc[0], np.ndarray | list)
    if series.dtype.kind in "biuf" and series.hasnans:
        series = series.astype(float)  # pandas' own NA becomes NaN, which is reported with its row
    try:
        values = [np.ravel(vector) for vector in series] if vectors else series.to_numpy()
        return as_numbers(values, f"{name}, {describe_column(names, column)}", keep_float32=True)
    except InputError as error:
        raise InputError(f"{error} {_TEXT_REMEDY}") from error


def _build(
    name: str,
    values: FloatArray,
    names: Sequence[str],
    columns: list[int],
    *,
    where: Callable[[int], str],
    labels: NDArray[Any] | None,
    row_names: list[str] | None,
    notes: list[str],
    keep_index: bool,
) -> Samples:
    """Check ``values``, which are the table's ``columns``, and drop any that number the rows."""
    if not columns:
        raise InputError(f"{name} has no columns of features.")
    finite = np.isfinite(values)
    if not finite.all():
        row, position = np.unravel_index(np.argmin(finite), finite.shape)
        fault = "is missing or NaN" if np.isnan(values[row, position]) else "is infinite"
        raise InputError(
            f"{name}, {where(int(row))}, {describe_column(names, columns[position])}: the value "
            f"{fault}. Every value must be finite: repair or drop such rows."
        )
    for words in (row_names, labels):
        if words is not None and _is_summary(words):
            raise InputError(
                f"{name}, {where(len(values) - 1)}: {str(words[-1])!r} looks like a summary of the "
                "rows above, not a sample. Delete that row."
            )
    if _ends_in_totals(values):
        notes = [*notes, f"The last row of {name} is the sum of the others. Is it a sample?"]
    counters = [] if keep_index else find_counters(values, [names[column] for column in columns])
    if 0 < len(counters) < len(columns):
        notes = notes + [index_note(name, describe_column(names, columns[n])) for n in counters]
        row_names = row_names or [f"{value:.0f}" for value in values[:, counters[0]]]
        values = np.delete(values, counters, axis=1)
        columns = np.delete(columns, counters).tolist()
    if not keep_index:
        described = [describe_column(names, column) for column in columns]
        notes = notes + doubtful_index_notes(name, values, described)
    column_names = tuple(names[column] for column in columns)
    return Samples(
        name,
        np.ascontiguousarray(values),
        column_names=column_names if any(column_names) else None,
        labels=labels,
        row_names=row_names,
        is_table=not any(name.endswith("[1]") for name in column_names),
        notes=(*notes, *(() if labels is None else spelling_notes(labels, name))),
    )


def _is_summary(words: Sequence[Any] | NDArray[Any]) -> bool:
    """Whether the last row, and it alone, is called what a spreadsheet calls its bottom line."""
    return bool(_SUMMARY_NAME.fullmatch(str(words[-1]))) and words[-1] not in words[:-1]


def _ends_in_totals(values: FloatArray) -> bool:
    totals = values[:-1].sum(axis=0, dtype=np.float64)
    return len(values) > 4 and bool(totals.any()) and np.allclose(values[-1], totals, 1e-4, 0)
