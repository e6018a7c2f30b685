"""From a DataFrame, which every table file becomes first, to samples.

This is where a column gets its role: scored, the labels, an index, an identifier, or ignored.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, as_labels, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.labels import parse_labels, spelling_notes
from ganeval_numba.data.limits import MAX_MIXED_COLUMNS, check_limit
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Numbered, Samples, Unscored
from ganeval_numba.data.table import Column, Table, numbers_the_rows, present
from ganeval_numba.data.tables.cells import Cells, find_columns, tidy
from ganeval_numba.data.tables.kinds import KEY_NAME, is_identifier, read_column

# What pandas, R, readr and people call a column of row numbers.
_INDEX_NAME = re.compile(
    r"unnamed: 0(\.\d+)?|index|idx|id|row_?(id|names?)?|level_\d|__index_level_\d+__|\.\.\.1|#",
    re.I,
)
_SUMMARY_NAME = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.I)
_LABEL_NAME = re.compile(r"labels?|class|target", re.I)
# More whole-numbered columns than this are counts or pixels, not the levels of an index.
_MOST_LEVELS = 3
_WIDE_SPAN = 100_000
# One value is the sum of so many others of its sign only if it is their total.
_SUMMED = 8

_Columns = dict[int, list[tuple[Column, FloatArray]]]


def from_frame(
    frame: Any, name: str, options: ReadOptions, lines: Numbered | None = None
) -> Samples:
    """Take the samples from a DataFrame, whose own index names the rows and is never scored.

    ``lines`` says where a file has each row, if the cells were read from its text.
    """
    frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
    if not len(frame):
        raise InputError(f"{name} has no rows of data.")
    if isinstance(options.sequence, tuple):
        frame = frame.reset_index([key for key in frame.index.names if key in options.sequence])
    names = [tidy(str(column)) for column in frame.columns]
    like = _columns_like(options.like, names)

    @cache
    def cells(column: int) -> Cells:
        def place(row: int) -> str:
            where = f"row {row} (counted from 0)" if lines is None else lines[row]
            return f"{name}, {where}, {_described(names, column)}"

        values = frame.iloc[:, column]
        return Cells(
            values.infer_objects() if values.dtype == object else values,
            options.decimal or ".",
            place,
            names[column] or str(column + 1),
            is_from_text=lines is not None,
            known_levels=like[column].levels if column in like else (),
        )

    scored, label_column, indexes, notes = _assign_roles(name, names, options)
    if any(dtype.kind not in "biuf" for dtype in frame.dtypes.iloc[scored]):
        check_limit(name, len(scored), MAX_MIXED_COLUMNS, "mixed columns")
    empty = [n for n in scored if not names[n] and _is_blank(cells(n))]
    notes += [
        Note(f"Column {n + 1} of {name} is empty and was left out.", "empty_column") for n in empty
    ]
    declared = _declared_kinds(name, names, options)
    kinds = {n: "category" for n, column in like.items() if column.kind == "category"} | declared
    columns = {n: _read(cells(n), kinds.get(n), notes) for n in scored if n not in empty}
    # Among plain numbers, a Categorical of numbers is one more; elsewhere it is as declared.
    if not _are_plain(columns):
        numbered = [n for n in columns if columns[n][0][0].kind == "number" and n not in kinds]
        categorical = [n for n in numbered if cells(n).values.dtype == "category"]
        columns |= {n: _read(cells(n), "category", notes) for n in categorical}
    # A column with a name of its own is data, whatever its values.
    counters = [
        n
        for n, ((column, values), *others) in columns.items()
        if not (names[n] or options.keep_index or n in kinds or others) and column.kind == "number"
        if numbers_the_rows(values, may_count=any(names) or n == next(iter(columns)))
    ]
    counters *= len(counters) < len(columns)
    notes += [
        Note(
            f"In {name}, {_described(names, n)} numbers or names the rows and is not scored. "
            "To score it, pass keep_index (--keep-index).",
            "index_column",
        )
        for n in indexes + counters
    ]
    columns = {n: parts for n, parts in columns.items() if n not in counters}
    if not columns:
        raise InputError(f"{name} has no columns of features. {' '.join(notes)}".strip())
    index = [*indexes[::-1], *counters][:1]
    row_names: Sequence[str] | None = cells(index[0]).texts() if index else None
    if not any(row_names or ()):
        is_counted = lines is not None or np.array_equal(frame.index, np.arange(len(frame)))
        row_names = lines if is_counted else Numbered("{}", frame.index.to_numpy())
    samples = replace(
        _with_columns(name, names, columns, set(declared)),
        labels=None if label_column is None else _read_labels(cells(label_column), name),
        row_names=row_names,
        notes=tuple(notes),
        unscored={
            names[n]: Unscored(*read_column(cells(n), "category", []))
            for n in indexes
            if names[n].lower() == "id"
        },
    )
    samples = _without_totals(samples, lines)
    keys = options.sequence if isinstance(options.sequence, tuple) else ()
    identifiers = [
        str(column.name)
        for column, values in samples.cells.items()
        if column.name not in keys and not (options.keep_index and column.kind == "number")
        if is_identifier(column, values)
    ]
    # Another set leaves out what the real set does, once it is matched to that.
    samples = samples if options.like and like else samples.leaving_out(identifiers)
    return samples.noted(*_doubts(samples, options))


def revise(samples: Samples, options: ReadOptions) -> Samples:
    """Leave out and retype columns of a set that is already read; the others stay as they are."""
    left_out, samples = samples.left_out, samples.with_every_column()
    names, notes = samples.headings, list[str]()
    kept, *_ = _assign_roles(samples.name, names, replace(options, labels=None, keep_index=True))
    declared, columns = _declared_kinds(samples.name, names, options), list(samples.cells.items())
    for n, kind in declared.items():
        values = samples.cells.take_columns([n]).to_frame().iloc[:, 0]
        cells = Cells(values, ".", lambda row: f"{samples.name}, row {row}", names[n])
        column, values = read_column(cells, kind, notes)
        columns[n] = replace(column, is_declared=True), values
    if not kept:
        raise InputError(f"{samples.name} has no columns of features.")
    revised = replace(samples, table=Table.of_columns(columns), is_table=True).take_columns(kept)
    still = [names[n] for n in kept if names[n] in left_out and n not in declared]
    return revised.noted(*notes).leaving_out(still)


def _columns_like(like: Samples | None, names: list[str]) -> dict[int, Column]:
    """Return the real set's columns by their places here. Those that it leaves out are text."""
    if like is None or like.table is None or not like.column_names:
        return {}
    known = [*like.table.columns, *(like.unscored[key].column for key in like.left_out)]
    places = {name.casefold(): n for n, name in enumerate(names)}
    places |= {name: n for n, name in enumerate(names)}
    found = [(places.get(str(c.name), places.get(str(c.name).casefold())), c) for c in known]
    return {n: column for n, column in found if n is not None}


def _declared_kinds(name: str, names: Sequence[str], options: ReadOptions) -> dict[int, str]:
    for wanted in options.types if options.like is None else ():
        if not find_columns(names, wanted):
            raise InputError(f"types names {wanted!r}, but {name} has only {list(names[:12])}.")
    return {n: kind for key, kind in options.types.items() for n in find_columns(names, key)}


def _assign_roles(
    name: str, names: Sequence[str], options: ReadOptions
) -> tuple[list[int], int | None, list[int], list[str]]:
    """Return the columns of data, the column of labels, the columns of an index, and notes."""
    ignored = {wanted: find_columns(names, wanted) for wanted in options.ignore}
    notes: list[str] = [
        Note(f"{name} has no column {wanted!r} to ignore.", "nothing_to_ignore")
        for wanted, found in ignored.items()
        if not found
    ]
    labels = [] if options.labels is None else find_columns(names, options.labels)
    real_has_labels = options.like is not None and options.like.labels is not None
    if options.labels is not None and not labels and real_has_labels:
        text = f"{name} has no column {options.labels!r}, so its rows have no labels."
        notes.append(Note(text, "no_labels"))
    elif options.labels is not None and len(labels) != 1:
        raise InputError(
            f"{name} needs one column {options.labels!r} for labels, and has {len(labels)} "
            f"among {list(names[:8])}. If only one set has labels, use ignore (--ignore) instead."
        )
    label = labels[0] if labels else None
    left = sorted(set(range(len(names))).difference(labels, *ignored.values()))
    keys = options.sequence if isinstance(options.sequence, tuple) else ()
    chosen = {wanted: find_columns(names, wanted) for wanted in (*options.columns, *keys)}
    if unknown := [wanted for wanted, found in chosen.items() if not found]:
        known = list(names[:30]) if any(names) else f"1 to {len(names)}"
        option = "sequence" if unknown[0] in keys else "columns"
        raise InputError(f"{option} names {unknown[0]!r}, but the columns of {name} are {known}.")
    if options.columns:
        return [n for n in left if any(n in found for found in chosen.values())], label, [], notes
    # pandas leaves a blank heading for each level of its index.
    levels = len(list(takewhile(lambda heading: not heading, names))) * any(names)
    indexes = [n for n in left if n < levels or _INDEX_NAME.fullmatch(names[n])]
    wanted_anyway = {n for wanted in (*options.types, *keys) for n in find_columns(names, wanted)}
    indexes = [n for n in indexes if n not in wanted_anyway and not options.keep_index]
    return [n for n in left if n not in indexes], label, indexes, notes


def _described(names: Sequence[str], column: int) -> str:
    return f"column {names[column]!r:.60}" if names[column] else f"column {column + 1}"


def _is_blank(cells: Cells) -> bool:
    first = cells.values.array[0]
    could_be = isinstance(first, str) or np.all(pd.isna(first))
    return bool(could_be and cells.distinct[1].eq("").all())


def _read(cells: Cells, kind: str | None, notes: list[str]) -> list[tuple[Column, FloatArray]]:
    """Read one column. One that holds vectors gives a column for each entry."""
    if not isinstance(cells.values.array[0], np.ndarray | list):
        return [read_column(cells, kind, notes)]
    try:
        vectors = [np.ravel(vector) for vector in cells.values]
        rows = as_samples(vectors, f"{cells.place(0)} starts a column that", keep_float32=True)
    except InputError as error:
        raise InputError(f"{error} Or leave it out with ignore (--ignore).") from error
    return [(Column(f"{cells.handle}[{n}]"), values) for n, values in enumerate(rows.T)]


def _are_plain(columns: _Columns) -> bool:
    firsts = (parts[0] for parts in columns.values())
    return all(Table((column,), values[np.newaxis]).is_plain for column, values in firsts)


def _read_labels(cells: Cells, name: str) -> Any:
    if not cells.is_from_text:
        return as_labels(cells.values, f"{name}'s labels", size=len(cells.values))
    texts = cells.texts()
    if "" in texts:
        raise InputError(f"{cells.place(texts.index(''))} has no label. Fill or drop that row.")
    return parse_labels(texts)


def _with_columns(name: str, names: list[str], columns: _Columns, declared: set[int]) -> Samples:
    table = Table.of_columns(
        (replace(column, is_declared=n in declared), values)
        for n, parts in columns.items()
        for column, values in parts
    )
    headings = [str(each) for each in table.names]
    are_named = [bool(names[n]) for n, parts in columns.items() for _ in parts]
    given = tuple(each * is_named for each, is_named in zip(headings, are_named, strict=True))
    if len(set(headings)) < len(headings):
        table = table.renamed([f"{each} ({n + 1})" for n, each in enumerate(headings)])
    has_vectors = any(str(each).endswith("[0]") for each in headings) and len(given) > len(columns)
    is_table = not (has_vectors and table.is_plain)
    return Samples(name, table, column_names=given if any(given) else None, is_table=is_table)


def _without_totals(samples: Samples, lines: Numbered | None) -> Samples:
    """Refuse a spreadsheet's named bottom line, and leave out one that only its sums give away."""
    table, (first, cells) = samples.cells, next(iter(samples.cells.items()))
    is_worded = first.kind == "category" and not np.isnan(cells[-1])
    words = np.array(first.levels)[present(cells).astype(int)] if is_worded else None
    for texts in (samples.row_names, samples.labels, words):
        last = str(texts[-1]) if texts is not None and len(texts) else ""
        if texts is not None and _SUMMARY_NAME.fullmatch(last) and last not in list(texts[:-1]):
            raise InputError(
                f"{samples.name}, {lines[-1] if lines else 'last row'}: {last!r} looks like a "
                "summary of the rows above, not a sample. Delete that row."
            )
    numbers = table.cells[[column.kind == "number" for column in table.columns]]
    for end, rest, where in ((-1, slice(-1), "last"), (0, slice(1, None), "first")):
        others = np.nan_to_num(numbers[:, rest])
        totals, sizes = (each.sum(axis=1, dtype=float) for each in (others, np.abs(others)))
        is_sum = np.isclose(numbers[:, end], totals, 1e-4, 0) & (totals != 0)
        is_telling = np.abs(totals) > _SUMMED * sizes / np.count_nonzero(others, axis=1).clip(1)
        is_whole_row = len(table) > 4 and is_sum.sum() > 1 and is_sum[totals != 0].all()
        if is_whole_row or np.any(is_sum & is_telling & (np.abs(totals) > sizes / 2)):
            text = f"The {where} row of {samples.name} is the sum of the others, and was left out."
            return samples.take_rows(np.arange(len(table))[rest]).noted(Note(text, "total_row"))
    return samples


def _doubts(samples: Samples, options: ReadOptions) -> list[str]:
    """Point out what is scored as it stands, but may not have been meant as data."""
    name, table = samples.name, samples.cells
    notes = [] if samples.labels is None else spelling_notes(samples.labels, name)
    for column in table.columns:
        if column.kind == "category":
            notes += spelling_notes(np.array(column.levels), f"Column {column.name!r} of {name}")
    if options.like is not None and options.like.is_table:  # its notes say the rest
        return notes
    keys = options.sequence if isinstance(options.sequence, tuple) else ()
    places = [n for n, c in enumerate(table.columns) if c.kind == "number" and c.name not in keys]
    headings, values = [samples.headings[n] for n in places], table.cells[places]
    notes += [
        Note(
            f"Column {heading!r} of {name} is scored as a feature. If it holds classes, name it in "
            "labels (--labels).",
            "may_be_labels",
        )
        for heading in filter(_LABEL_NAME.fullmatch, headings)
    ]
    # An index with repeats or several levels cannot be told from a feature, if it has no name.
    whole = (values[:, :100] == np.abs(np.round(values[:, :100]))).all(axis=1) & (len(table) > 2)
    leading = 0 if samples.column_names or samples.is_mixed or whole.all() else whole.argmin()
    return notes + [
        Note(
            f"In {name}, column {headings[n]!r} holds whole numbers, as an index or an identifier "
            "would, and is scored as a feature. If it is one, name it in ignore (--ignore).",
            "may_be_index",
        )
        for n in np.flatnonzero(whole & (not options.keep_index))
        if headings[n] not in options.types
        if (n < leading <= _MOST_LEVELS and np.ptp(values[n]))
        or _could_identify(values[n], headings[n])
    ]


def _could_identify(values: FloatArray, name: str) -> bool:
    """Whether whole numbers count the rows, are called a key, or lie evenly and never repeat."""
    if numbers_the_rows(values, may_count=True) or KEY_NAME.search(name):
        return True
    if len(values) < 20 or not np.ptp(values) >= _WIDE_SPAN:
        return False
    ranked = np.sort(values)
    unevenness = np.abs((ranked - ranked[0]) / np.ptp(ranked) - np.linspace(0, 1, len(ranked)))
    return np.mean(np.diff(ranked) == 0) < 0.05 and unevenness.max() < 2 / np.sqrt(len(ranked))
