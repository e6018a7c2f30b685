"""Read the answers to a human study from CSV files."""

import os
import re
import warnings
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd

from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data.tables.cells import Cells
from ganeval_numba.data.tables.columns import TableOptions
from ganeval_numba.data.tables.delimited import read_delimited
from ganeval_numba.data.text import stream_lines
from ganeval_numba.studies.tables import (
    NAME_COLUMNS,
    NUMBER_COLUMNS,
    TRIAL_KEY,
    as_answers,
    column_name,
    is_summary,
    with_unnamed_models_apart,
)

_HEADER_LINES = 5


def read_study_answers(source: PathLike | Iterable[PathLike]) -> pd.DataFrame:
    """Read one or many files of answers into one table for the scores in ``metrics``.

    A file has one row a trial, as the study page saves it, or one row for each participant and
    model, with the columns ``participant``, ``model`` and ``error_rate`` or those of Layer 6 AI's
    image realism data. Answers that were saved twice count once, and a file without answers is
    skipped, each with a warning. Pages that left different models unnamed lend them their own
    names, as in "model (first_page)".

    Parameters
    ----------
    source
        A file, a folder whose .csv and .tsv files are all read, or a list of these.

    Returns
    -------
    pandas.DataFrame
        Checked trials, or checked summaries. Names stay text, even "007" and "NA".
    """
    if isinstance(source, pd.DataFrame) or not isinstance(source, os.PathLike | Iterable):
        raise InputError(f"source must be a path or a list of paths, not {type(source).__name__}.")
    entries = [source] if isinstance(source, str | os.PathLike) else source
    paths = [path for entry in entries for path in _files(entry)]
    if not paths:
        raise InputError("source names no file.")
    paths = _with_answers(paths)
    tables = [_read_file(path) for path in paths]
    kinds = {is_summary(table): path for table, path in zip(tables, paths, strict=True)}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} has one row a participant but {kinds[False]} has one row a trial. "
            "Read them separately."
        )
    table = _without_repeats(pd.concat(tables, keys=list(map(str, paths))))
    return table if is_summary(table) else with_unnamed_models_apart(table)


def _files(entry: PathLike) -> list[Path]:
    if not isinstance(entry, str | os.PathLike):
        raise InputError(f"source must hold only paths, not {entry!r:.60}.")
    if not Path(entry).is_dir():
        return [Path(entry)]
    files = sorted(
        path
        for path in Path(entry).iterdir()
        if path.suffix.lower() in (".csv", ".tsv") and not path.name.startswith(".")
    )
    if not files:
        raise InputError(f"{entry} holds no .csv or .tsv file.")
    return files


def _with_answers(paths: list[Path]) -> list[Path]:
    """Skip the files of people who answered nothing, so that everyone else's can be read."""
    blank = dict.fromkeys(filter(_is_blank, paths))
    filled = [path for path in paths if path not in blank]
    named = ", ".join(map(str, islice(blank, 3))) + (", …" if len(blank) > 3 else "")
    if not filled:
        raise InputError(f"There are no answers in {named}. Did everyone stop before answering?")
    if blank:
        message = f"Skipped {len(blank)} of {len(paths)} files for holding no answers: {named}."
        warnings.warn(message, GanevalWarning, stacklevel=3)
    return filled


def _is_blank(path: Path) -> bool:
    """Tell whether a file is empty, or ends with the header of a table of trials."""
    words = filter(None, (re.findall(r"\w+", line.lower()) for line in stream_lines(path)))
    head = list(islice(words, _HEADER_LINES + 1))
    header = {"participant", "mode", "answer"}
    return not head or (len(head) <= _HEADER_LINES and header <= set(head[-1]))


def _read_file(path: Path) -> pd.DataFrame:
    text = read_delimited(
        str(path), lambda: stream_lines(path), TableOptions(header=True), verbatim=True
    )
    names = [column_name(name) for name in text.frame]
    from_page = "format_version" in names
    columns = []

    def place(column: str, row: int) -> str:
        return f"{path}, line {text.lines[row]}, column {column!r}"

    for position, name in enumerate(names):
        read = Cells(text.frame.iloc[:, position], text.decimal, partial(place, name))
        if name in NUMBER_COLUMNS:
            numbers, words = read.parse_numbers()
            if words.any():
                read.refuse(words, f"is not a number with the decimal mark {text.decimal!r}.")
            columns.append(pd.Series(numbers, name=name))
        elif name:
            cells = pd.Series(read.texts(), name=name, dtype=str)
            # The page puts an apostrophe before names that a spreadsheet would interpret.
            guarded = from_page and name in NAME_COLUMNS
            columns.append(cells.str.removeprefix("'") if guarded else cells)
    return as_answers(pd.concat(columns, axis=1), str(path), lambda row: f"line {text.lines[row]}")


def _without_repeats(table: pd.DataFrame) -> pd.DataFrame:
    """Drop rows that an earlier file holds too; the first level of the index names the file."""
    if is_summary(table):
        key, identified = ["participant", "model"], True
    else:
        key, identified = TRIAL_KEY, (table["session"] != "") & table["trial"].notna()
    repeated = identified & table.duplicated(key)
    conflicts = table[repeated & ~table.duplicated()]
    if len(conflicts):
        shared = conflicts[key].iloc[0]
        first, second = table[(table[key].fillna("") == shared.fillna("")).all(axis=1)].index[
            [0, -1]
        ]
        raise InputError(
            f"{first[0]} and {second[0]} give different answers for {shared.to_dict()}. Remove "
            "one, or rename the participant."
        )
    if repeated.any():
        warnings.warn(
            f"{repeated.sum()} rows repeat an earlier file and count once; the first is in "
            f"{repeated.idxmax()[0]}.",
            GanevalWarning,
            stacklevel=3,
        )
    return table[~repeated].reset_index(drop=True)
