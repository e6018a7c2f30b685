"""Which of a table's columns are scored, which holds labels, and which only name the rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.samples import Samples

#: What ``types`` may ask for. The last three are dates with that order of day, month and year.
KINDS = ("number", "category", "boolean", "date", "dmy", "mdy", "ymd")
# What pandas, R, readr and people call a column of row numbers.
_INDEX_NAME = re.compile(
    r"unnamed: 0(\.\d+)?|index|idx|id|row_?(id|names?)?|level_\d|__index_level_\d+__|\.\.\.1|#",
    re.I,
)
# A shorter count that starts again may be a feature, such as the month or the hour.
_SHORTEST_JOINED = 32


@dataclass(frozen=True)
class TableOptions:
    """The arguments of :func:`load_samples` that concern tables."""

    labels: str | None = None
    ignore: tuple[str, ...] = ()
    header: bool | None = None
    decimal: str | None = None
    keep_index: bool = False
    types: Mapping[str, str] = field(default_factory=dict)
    like: Samples | None = field(default=None, compare=False)
    columns: tuple[str, ...] = ()

    def kinds_for(self, name: str, names: Sequence[str]) -> dict[int, str]:
        """Return the kinds that ``types`` asks for, or that the real set's columns of text imply.

        A column that the real set leaves out has the kind ``"text"``.
        """
        implied = {}
        if self.like is not None and self.like.table is not None and self.like.column_names:
            dtypes = self.like.to_frame().dtypes
            implied = dict.fromkeys(dtypes.index[dtypes == "category"], "category")
        implied |= dict.fromkeys(self.like.left_out if self.like else (), "text")
        for wanted in self.types if self.like is None else ():
            if not find_columns(names, wanted):
                raise InputError(f"types names {wanted!r}, but {name} has only {list(names[:12])}.")
        kinds = implied | dict(self.types)
        return {n: kind for key, kind in kinds.items() for n in find_columns(names, key)}


def assign_roles(
    name: str, names: Sequence[str], options: TableOptions
) -> tuple[list[int], int | None, list[int], list[str]]:
    """Return the columns of data, the column of labels, the columns of an index, and notes."""
    ignored = {wanted: find_columns(names, wanted) for wanted in options.ignore}
    notes = [f"{name} has no column {n!r} to ignore." for n, found in ignored.items() if not found]
    labels = [] if options.labels is None else find_columns(names, options.labels)
    real_has_labels = options.like is not None and options.like.labels is not None
    if options.labels is not None and not labels and real_has_labels:
        notes.append(f"{name} has no column {options.labels!r}, so its rows have no labels.")
    elif options.labels is not None and len(labels) != 1:
        raise InputError(
            f"{name} needs one column {options.labels!r} for labels, and has {len(labels)} "
            f"among {list(names[:8])}. If only one set has labels, use ignore (--ignore) instead."
        )
    label = labels[0] if labels else None
    left = sorted(set(range(len(names))).difference(labels, *ignored.values()))
    chosen = {wanted: find_columns(names, wanted) for wanted in options.columns}
    if unknown := [wanted for wanted, found in chosen.items() if not found]:
        known = list(names[:30]) if any(names) else f"1 to {len(names)}"
        raise InputError(f"columns names {unknown[0]!r}, but the columns of {name} are {known}.")
    if chosen:
        return [n for n in left if any(n in found for found in chosen.values())], label, [], notes
    # pandas leaves a blank heading for each level of its index.
    levels = len(list(takewhile(lambda heading: not heading, names))) * any(names)
    indexes = [n for n in left if n < levels or _INDEX_NAME.fullmatch(names[n])]
    typed = {n for wanted in options.types for n in find_columns(names, wanted)}
    indexes = [n for n in indexes if n not in typed and not options.keep_index]
    return [n for n in left if n not in indexes], label, indexes, notes


def find_columns(names: Sequence[str], wanted: str) -> list[int]:
    """Return the columns of that name, in any letter case if need be, or of that number."""
    handles = names if any(names) else [str(n + 1) for n in range(len(names))]
    exact = [n for n, name in enumerate(handles) if name == wanted]
    return exact or [n for n, name in enumerate(handles) if name.casefold() == wanted.casefold()]


def describe_column(names: Sequence[str], column: int) -> str:
    """Return a column's name, or else its number counted from 1, for a message."""
    return f"column {names[column]!r:.60}" if names[column] else f"column {column + 1}"


def numbers_the_rows(values: FloatArray, *, may_count: bool) -> bool:
    """Whether values count from 0 or 1, or never repeat, as in a shuffled or filtered index."""
    if len(values) < 3 or not all((part == np.round(part)).all() for part in (values[:9], values)):
        return False
    rows, span, rises = len(values), float(np.ptp(values)) + 1, np.diff(values) == 1
    joined = (rises | (values[1:] == values[0])).all() and values.max() >= _SHORTEST_JOINED
    if may_count and values[0] in (0, 1) and (rises.all() or joined):
        return True
    # Random draws from `span` integers all differ with a chance below exp(-rows² / 2 span).
    return rows <= span < rows * (rows - 1) / 20 and len(np.unique(values)) == rows
