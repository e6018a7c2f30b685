"""Read the answers to a human study from CSV files."""

import os
import re
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.tables.cells import Cells
from ganeval_numba.data.tables.delimited import read_delimited
from ganeval_numba.data.text import stream_lines
from ganeval_numba.studies.design import MODES, UNNAMED, plain_name, refuse_lookalikes

FORMAT_VERSION = 2

KINDS = ("real", "generated")

#: The columns of the study page's CSV file, in order.
TRIAL_COLUMNS = (
    "format_version", "participant", "observer", "session", "mode", "feedback", "block",
    "block_size", "trial", "model", "truth", "image", "left", "left_image", "right", "right_image",
    "answer", "exposure_ms", "shown_ms", "response_ms", "shown_scale", "blocks", "page",
    "fingerprint",
)  # fmt: skip

#: Together these identify one trial.
TRIAL_KEY = ["participant", "session", "mode", "block", "trial"]

NAME_COLUMNS = ("participant", "session", "model", "left", "right", "page", "fingerprint")

_TRIAL_NUMBERS = (
    "format_version", "block", "block_size", "trial", "image", "left_image", "right_image",
    "exposure_ms", "shown_ms", "response_ms", "shown_scale", "blocks",
)  # fmt: skip
_RATES = ("error_rate", "real_error_rate", "generated_error_rate")
_TIMES = ("response_ms", "real_response_ms", "generated_response_ms")

# Layer 6 AI's image realism data (dgm-eval). Its times are totals, in seconds.
_PUBLISHED_NAMES = {
    "id": "participant",
    "err_rt": "error_rate",
    "r_err_rt": "real_error_rate",
    "f_err_rt": "generated_error_rate",
}
_PUBLISHED_TOTALS = ("resp_time", "r_resp_time", "f_resp_time")

#: Every column that holds numbers, in either table.
NUMBER_COLUMNS = frozenset(
    [*_TRIAL_NUMBERS, *_RATES, *_TIMES, *_PUBLISHED_TOTALS, "num_correct", *_PUBLISHED_NAMES]
) - {"id"}

_NEEDED = {
    "untimed": ("model", "truth"),
    "timed": ("model", "truth", "block", "exposure_ms"),
    "pairwise": ("left", "right"),
}


def column_name(label: Any) -> str:
    """Return a column's name as this module spells it."""
    return str(label).strip().lower().replace(" ", "_")


def is_summary(table: pd.DataFrame) -> bool:
    """Tell whether a checked table has one row a participant rather than one a trial."""
    return "error_rate" in table


def as_answers(
    answers: Any, name: str = "answers", place: Callable[[int], str] | None = None
) -> pd.DataFrame:
    """Return a checked table with every known column, and no other.

    ``place`` turns a row's position into the words that locate it in a message.
    """
    if not isinstance(answers, pd.DataFrame):
        raise InputError(
            f"{name} must be a DataFrame, not {type(answers).__name__}. Read files with "
            "ganeval_numba.inputs.read_study_answers."
        )
    if answers.empty:
        raise InputError(f"{name} holds no answers.")
    table = answers.rename(columns=column_name).reset_index(drop=True)
    if "err_rt" in table:
        table = table.rename(columns=_PUBLISHED_NAMES)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{name} has two columns for {repeated!r}. Drop one.")
    cells = _Cells(table, name, place or "row {} (counted from 0)".format)
    if "answer" not in table and not is_summary(table):
        raise InputError(
            f"{name} needs a column 'answer' (one row a trial), or 'error_rate' or 'err_rt' (one "
            f"row a participant), but its columns are {list(table.columns)[:25]}."
        )
    checked = _trials(cells) if "answer" in table else _summaries(cells)
    models = checked.filter(["model", "left", "right"]).items()
    refuse_lookalikes((model for _, column in models for model in column.unique()), name)
    return checked


class _Cells:
    """Reads the columns of one table, naming the first cell that cannot be used."""

    def __init__(self, table: pd.DataFrame, name: str, place: Callable[[int], str]) -> None:
        self.table, self.name, self.place = table, name, place

    def refuse(self, bad: Any, column: str, rule: str) -> None:
        if not np.any(bad):
            return
        if column not in self.table:
            raise InputError(f"{self.name} needs a column {column!r}.")
        row = int(np.argmax(bad))
        cell = self.table[column].iloc[row]
        found = "empty" if pd.isna(cell) or cell == "" else f"{str(cell)!r:.60}"
        raise InputError(f"{self.name}, {self.place(row)}: {column} is {found}, but {rule}.")

    def text(self, column: str, default: str = "") -> pd.Series:
        if column not in self.table:
            return pd.Series(default, index=self.table.index, dtype=str)
        return self.table[column].astype("string").fillna("").str.strip().astype(str)

    def empty(self, column: str) -> pd.Series:
        if column in self.table and pd.api.types.is_numeric_dtype(self.table[column]):
            return self.table[column].isna()  # printing numbers to find out would be slow
        return self.text(column) == ""

    def choice(self, column: str, choices: Any, rows: Any = True, default: str = "") -> pd.Series:
        words = self.text(column, default).str.lower()
        self.refuse(rows & ~words.isin(list(choices)), column, f"must be {' or '.join(choices)}")
        return words

    def numbers(self, column: str, maximum: float = np.inf) -> pd.Series:
        if column not in self.table:
            return pd.Series(np.nan, index=self.table.index)
        values = pd.to_numeric(self.table[column], errors="coerce").astype(float)
        usable = np.isfinite(values) & values.between(0, maximum)
        rule = "must be a number from 0" + (f" to {maximum:g}" if maximum < np.inf else " up")
        self.refuse(~usable & ~self.empty(column), column, rule)
        return values

    def observers(self) -> pd.Series:
        return self.choice("observer", ("person", "simulated"), default="person")


def _trials(cells: _Cells) -> pd.DataFrame:
    table = pd.DataFrame(
        {column: cells.text(column) for column in NAME_COLUMNS}
        | {column: cells.numbers(column) for column in _TRIAL_NUMBERS}
    )
    cells.refuse(
        table["format_version"] > FORMAT_VERSION,
        "format_version",
        f"this release reads up to {FORMAT_VERSION}. Upgrade ganeval_numba",
    )
    table["mode"] = cells.choice("mode", MODES)
    cells.refuse(table["participant"] == "", "participant", "every trial needs one")
    for mode in table["mode"].unique():
        for column in _NEEDED[mode]:
            empty = (table["mode"] == mode) & cells.empty(column)
            cells.refuse(empty, column, f"every {mode} trial needs one")
    paired = table["mode"] == "pairwise"
    table["truth"] = cells.choice("truth", KINDS, ~paired)
    cells.choice("answer", KINDS, ~paired)
    table["answer"] = cells.choice("answer", ("left", "right"), paired)
    cells.refuse(paired & (table["left"] == table["right"]), "right", "must differ from left")
    table["feedback"] = cells.choice("feedback", ("yes", "no"), default="no")
    table["observer"] = cells.observers()
    repeated = (table["session"] != "") & table["trial"].notna() & table.duplicated(TRIAL_KEY)
    cells.refuse(repeated, "trial", "an earlier row holds that trial of the session. Drop one")
    return with_unnamed_models_apart(table[list(TRIAL_COLUMNS)])


def with_unnamed_models_apart(trials: pd.DataFrame) -> pd.DataFrame:
    """Name models after their pages where several pages left different ones unnamed."""
    unnamed = trials[["model", "left", "right"]] == UNNAMED
    known = trials["fingerprint"] != ""
    pages = trials[known & unnamed.any(axis=1)].groupby("fingerprint")["page"].min()
    if len(pages) < 2:
        return trials
    pages = pages.mask(pages.map(plain_name).duplicated(keep=False), pages + " " + pages.index)
    names = trials["fingerprint"].map(f"{UNNAMED} (" + pages + ")")
    return trials.assign(
        **{column: trials[column].mask(known & rows, names) for column, rows in unnamed.items()}
    )


def _summaries(cells: _Cells) -> pd.DataFrame:
    table = pd.DataFrame(
        {column: cells.text(column) for column in ("participant", "model")}
        | {"observer": cells.observers()}
        | {column: cells.numbers(column, maximum=1) for column in _RATES}
        | {column: cells.numbers(column) for column in _TIMES}
    )
    for column in ("participant", "model", "error_rate"):
        cells.refuse(cells.empty(column), column, "every row needs one")
    repeated = table.duplicated(["participant", "model"])
    cells.refuse(repeated, "participant", "an earlier row holds them for this model. Drop one")
    if "resp_time" in cells.table:
        trials = (cells.numbers("num_correct") / (1 - table["error_rate"])).round()
        trials = trials.where(trials.between(1, np.inf, inclusive="left"))
        for column, total, share in zip(_TIMES, _PUBLISHED_TOTALS, (1, 0.5, 0.5), strict=True):
            table[column] = 1000 * cells.numbers(total) / (share * trials)
    return table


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
        str(path), lambda: stream_lines(path), ReadOptions(header=True), verbatim=True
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
