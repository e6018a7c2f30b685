"""Which of a table's columns are features, which hold labels, and which only number the rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ganeval_numba.core.checks import BoolArray, FloatArray
from ganeval_numba.core.errors import InputError
from ganeval_numba.inputs.tables.delimited import describe_column

# What pandas, R, readr and people call a column of row numbers.
_INDEX_NAME = re.compile(
    r"|unnamed: 0(\.\d+)?|index|idx|id|row_?(id|names?)?|level_\d|__index_level_\d+__|\.\.\.1|#",
    re.I,
)
_LABEL_NAME = re.compile(r"labels?|class|target", re.I)
# A shorter count that starts again may be a feature, such as the month or the hour.
_SHORTEST_JOINED = 32
# More whole-numbered columns than this are counts or pixels, not the levels of an index.
_MOST_LEVELS = 3
_SCREENED_ROWS = 100


@dataclass(frozen=True)
class TableOptions:
    """The arguments of :func:`load_samples` that concern tables."""

    labels: str | None = None
    ignore: tuple[str, ...] = ()
    header: bool | None = None
    decimal: str | None = None
    keep_index: bool = False


@dataclass(frozen=True)
class Roles:
    """The positions of the columns that hold features, labels and row names."""

    features: list[int]
    labels: int | None
    index: int | None
    notes: list[str]


def assign_roles(name: str, names: Sequence[str], named: bool, options: TableOptions) -> Roles:
    """Sort the columns by their names and by the options; ``named`` says that there is a header."""
    # Without a header, a column is called by its number, as in messages.
    handles = list(names) if named else [str(n + 1) for n in range(len(names))]
    notes = []
    set_aside = set()
    for wanted in options.ignore:
        found = _find(handles, wanted)
        set_aside.update(found)
        if not found:
            notes.append(f"{name} has no column {wanted!r} to ignore.")
    labels = None
    if options.labels is not None:
        found = _find(handles, options.labels)
        if len(found) != 1:
            raise InputError(
                f"{name} needs one column {options.labels!r} for labels, and has {len(found)} "
                f"among {handles[:8]}. If only one set has labels, use ignore (--ignore) instead."
            )
        labels = found[0]
        set_aside.add(labels)
    features = [column for column in range(len(names)) if column not in set_aside]
    # pandas leaves a blank heading for each level of its index.
    levels = len(list(takewhile(lambda heading: not heading, names)))
    indexes = [
        column
        for column in features
        if named and not options.keep_index and _INDEX_NAME.fullmatch(names[column])
        if names[column] or column < levels
    ]
    notes += [index_note(name, describe_column(names, column)) for column in indexes]
    features = [column for column in features if column not in indexes]
    if not features:
        raise InputError(f"{name} has no columns of features. {' '.join(notes)}".strip())
    notes += [
        f"Column {names[column]!r} of {name} is scored as a feature. If it holds classes, name it "
        "in labels (--labels)."
        for column in features
        if _LABEL_NAME.fullmatch(names[column])
    ]
    return Roles(features, labels, indexes[-1] if indexes else None, notes)


def find_counters(values: FloatArray, names: list[str]) -> list[int]:
    """Return the columns that number the rows, even if those were since shuffled or filtered."""
    rows = len(values)
    counters = []
    named = any(names)
    for position in np.flatnonzero(_looks_whole(values)):
        column = values[:, position].astype(np.float64)
        span = np.ptp(column) + 1
        is_placed = position == 0 or (named and not names[position])
        in_order = is_placed and _counts_up(column)
        # Random draws from `span` integers all differ with a chance below exp(-rows² / 2 span).
        too_distinct = span >= rows and rows * (rows - 1) / (2 * span) > 10
        whole = (column == np.round(column)).all()
        if in_order or (too_distinct and whole and len(np.unique(column)) == rows):
            counters.append(int(position))
    return counters


def doubtful_index_notes(name: str, values: FloatArray, columns: Sequence[str]) -> list[str]:
    """Point out whole numbers that stand before columns of fractions, as a saved index would.

    An index with repeats or several levels cannot be told from a feature, so it is only reported.
    """
    could_number = _looks_whole(values) & (values[:_SCREENED_ROWS] >= 0).all(axis=0)
    leading = int(np.argmin(could_number))
    if not 0 < leading <= _MOST_LEVELS:
        return []
    return [
        f"In {name}, {column} holds whole numbers, as an index would, and is scored as a feature. "
        "If it numbers the rows, name it in ignore (--ignore)."
        for position, column in enumerate(columns[:leading])
        if np.ptp(values[:, position])  # a constant is more likely a unit that never fires
    ]


def index_note(name: str, column: str) -> str:
    """Say that a column was taken for an index."""
    return (
        f"In {name}, {column} numbers or names the rows and is not scored. "
        "To score it, pass keep_index (--keep-index)."
    )


def _looks_whole(values: FloatArray) -> BoolArray:
    """Whether each column starts with whole numbers; fewer than three rows show nothing."""
    head = values[:_SCREENED_ROWS]
    return np.all(head == np.round(head), axis=0) & (len(head) >= 3)


def _counts_up(column: FloatArray) -> bool:
    """Whether a column counts from 0 or 1, perhaps afresh for each of several joined tables."""
    rises = np.diff(column) == 1
    afresh = (rises | (column[1:] == column[0])).all() and column.max() >= _SHORTEST_JOINED
    return bool(column[0] in (0, 1) and (rises.all() or afresh))


def _find(names: Sequence[str], wanted: str) -> list[int]:
    exact = [n for n, name in enumerate(names) if name == wanted]
    return exact or [n for n, name in enumerate(names) if name.casefold() == wanted.casefold()]
