"""The one form in which rows are held: a matrix of cells, and what each column of it means."""

import difflib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Kind: TypeAlias = Literal["number", "boolean", "category", "date", "time"]

DAY = 86_400
# A shorter count that starts again may be a feature, such as the month or the hour.
_SHORTEST_JOINED = 32


@dataclass(frozen=True)
class Column:
    """A column's name and kind, which are decided once, as it is read.

    Attributes
    ----------
    levels
        For a category or a boolean, the level that each code stands for.
    is_declared
        Whether the caller gave the kind, so that nothing should second-guess it.
    zone
        For dates and times, whether they named a zone: ``"utc"``, ``"local"`` or nothing.
    has_short_years
        Whether the dates had years of two digits, whose century was assumed.
    """

    name: Hashable
    kind: Kind = "number"
    levels: tuple[Any, ...] = ()
    is_declared: bool = False
    zone: Literal["", "utc", "local"] = ""
    has_short_years: bool = False

    @property
    def is_category(self) -> bool:
        """Whether its cells are codes of levels, and not amounts."""
        return self.kind in ("category", "boolean")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells of shape (columns, rows), in which a gap is NaN.

    A date is its seconds since 1970, a time its seconds since midnight, and a category the place
    of its level.
    """

    columns: tuple[Column, ...]
    cells: FloatArray

    @classmethod
    def of_array(cls, rows: FloatArray) -> "Table":
        """Return a view of (rows, features), whose columns are called by their numbers from 0."""
        return cls(_numbered(rows.shape[1]), rows.T)

    @classmethod
    def of_columns(cls, columns: Iterable[tuple[Column, FloatArray]]) -> "Table":
        """Put columns of one length side by side."""
        kinds, cells = zip(*columns, strict=True)
        return cls(kinds, np.array(cells))

    def __len__(self) -> int:
        return self.cells.shape[1]

    def items(self) -> Iterable[tuple[Column, FloatArray]]:
        """Return each column with its cells."""
        return zip(self.columns, self.cells, strict=True)

    @property
    def names(self) -> list[Hashable]:
        """The columns' names."""
        return [column.name for column in self.columns]

    @property
    def index(self) -> "pd.Index":
        """The columns' names, for a result that has a row for each."""
        import pandas as pd  # slow to import

        return pd.Index(self.names, name="column", tupleize_cols=False)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it holds only numbers and booleans, with no gaps."""
        are_amounts = all(column.kind in ("number", "boolean") for column in self.columns)
        return are_amounts and not np.isnan(self.cells.min(initial=0))

    @property
    def is_filled(self) -> BoolArray:
        """For each row, whether any of its cells is not a gap."""
        filled = ~np.isnan(self.cells[0])
        filled[~filled] = ~np.isnan(self.cells[:, ~filled]).all(axis=0)
        return filled

    def without_empty_rows(self) -> "Table":
        """Return the rows that hold something."""
        filled = self.is_filled
        return self if filled.all() else self.take_rows(np.flatnonzero(filled))

    def take_rows(self, rows: IntArray) -> "Table":
        """Return some of the rows, in the same order in memory."""
        is_by_row = self.cells.flags.f_contiguous
        return Table(self.columns, self.cells.T[rows].T if is_by_row else self.cells.take(rows, 1))

    def take_columns(self, places: Iterable[int]) -> "Table":
        """Return some of the columns."""
        places = list(places)
        return Table(tuple(self.columns[place] for place in places), self.cells[places])

    def without_columns(self, places: Sequence[int]) -> "Table":
        """Return the other columns."""
        others = sorted(set(range(len(self.columns))).difference(places))
        return self.take_columns(others) if len(places) else self

    def renamed(self, names: Sequence[Hashable]) -> "Table":
        """Return the table with these names for its columns."""
        if list(names) == self.names:
            return self
        named = (replace(own, name=name) for own, name in zip(self.columns, names, strict=True))
        return Table(tuple(named), self.cells)

    def joined(self, *others: "Table") -> "Table":
        """Return these rows followed by those of aligned tables."""
        return Table(self.columns, np.hstack([table.cells for table in (self, *others)]))

    def to_frame(self) -> "pd.DataFrame":
        """Return the rows in the data's own terms."""
        import pandas as pd  # slow to import

        if all(column.kind == "number" for column in self.columns):
            frame = pd.DataFrame(np.asarray(self.cells.T, np.float64), copy=False)
        else:
            frame = pd.DataFrame(dict(enumerate(_in_own_terms(*each) for each in self.items())))
        return frame.set_axis(pd.Index(self.names, tupleize_cols=False), axis=1)


def aligned(*tables: Table) -> list[Table]:
    """Give matched tables the same columns, in which a code means one level in all of them.

    Levels go in the order of their text, so that no code depends on the order of the rows or sets.
    """
    first = tables[0]
    columns, cells = list(first.columns), [table.cells for table in tables]
    for place, own in enumerate(zip(*(table.columns for table in tables), strict=True)):
        if all(each.levels == own[0].levels for each in own):
            continue
        if any(each.kind == "number" for each in own):  # a model's fractions for true and false
            columns[place] = Column(own[0].name)
            continue
        levels = sorted({level for each in own for level in each.levels})
        columns[place] = replace(own[0], levels=tuple(levels))
        for side, each in enumerate(own):
            if each.levels != columns[place].levels:
                is_shared = cells[side] is tables[side].cells
                cells[side] = cells[side].astype(np.float64, copy=is_shared)
                cells[side][place] = recoded(cells[side][place], each.levels, levels)
    return [Table(tuple(columns), matrix) for matrix in cells]


def recoded(codes: FloatArray, levels: Sequence[Any], new: Sequence[Any]) -> FloatArray:
    """Return the places in ``new`` of the ``levels`` that the codes stand for, or else NaN."""
    places = {level: place for place, level in enumerate(new)}
    return np.array([*(places.get(level, np.nan) for level in levels), np.nan])[whole_codes(codes)]


def whole_codes(codes: FloatArray) -> IntArray:
    """Return a category's cells as integers, with -1 for a gap."""
    return np.where(np.isnan(codes), -1, codes).astype(np.intp)


def present(values: FloatArray) -> FloatArray:
    """Return the values that are not gaps."""
    return values[~np.isnan(values)]


def place_of(name: Hashable, names: Sequence[Hashable], argument: str) -> int:
    """Return the place of the column that an argument names, or refuse it."""
    texts = [str(each) for each in names]
    if str(name) not in texts:
        likely = difflib.get_close_matches(str(name), texts, n=5, cutoff=0)
        raise InputError(
            f"{argument} must name a column that is scored, and {name!r} does not. The nearest "
            f"names are {', '.join(map(repr, likely))}."
        )
    return texts.index(str(name))


def some_rows(rows: int, most: int, generator: np.random.Generator) -> IntArray:
    """Return all row numbers, or a random ``most`` of them, in ascending order."""
    return np.arange(rows) if rows <= most else np.sort(generator.choice(rows, most, replace=False))


def is_frame(source: Any) -> bool:
    """Whether ``source`` is a DataFrame of pandas, or a table that can become one."""
    return hasattr(source, "columns") and (hasattr(source, "iloc") or hasattr(source, "to_pandas"))


@lru_cache(maxsize=8)
def _numbered(width: int) -> tuple[Column, ...]:
    return tuple(Column(str(place)) for place in range(width))


def _in_own_terms(column: Column, cells: FloatArray) -> Any:
    import pandas as pd  # slow to import

    if column.kind == "category":
        return pd.Categorical.from_codes(whole_codes(cells), pd.Index(column.levels, dtype=str))
    if column.kind == "boolean":
        return pd.array(cells, dtype="boolean")
    if column.kind == "number":
        return cells.astype(np.float64)
    return np.round(1e6 * cells).astype("M8[us]" if column.kind == "date" else "m8[us]")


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
