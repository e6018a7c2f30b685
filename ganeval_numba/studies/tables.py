"""The two tables that human studies are scored from: one row a trial, or one a participant."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.errors import InputError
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
