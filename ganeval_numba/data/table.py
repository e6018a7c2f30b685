"""Tables as matrices of numbers, coded alike, which is the form that every table score reads."""

import difflib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray, as_array, check_same_columns
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.matching import match_sets
from ganeval_numba.data.samples import Samples

Kind: TypeAlias = Literal["number", "date", "category"]

_KINDS_OF_OBJECTS: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("date", "datetime", "datetime64"), "date"),
}


@dataclass(frozen=True)
class Column:
    """A column's name and kind, and for categories the level that each code stands for."""

    name: Hashable
    kind: Kind
    levels: tuple[Any, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """A table's cells, with shape (columns, rows).

    A date is its seconds since 1970, a category is the place of its level, and a gap is NaN.
    """

    columns: tuple[Column, ...]
    cells: FloatArray

    def __len__(self) -> int:
        return self.cells.shape[1]

    @property
    def names(self) -> pd.Index:
        """The columns' names."""
        return pd.Index([c.name for c in self.columns], name="column", tupleize_cols=False)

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
        """Return some of the rows."""
        return replace(self, cells=self.cells[:, rows])

    def take_columns(self, places: Sequence[int]) -> "Table":
        """Return some of the columns."""
        return Table(tuple(self.columns[place] for place in places), self.cells[list(places)])

    def without_columns(self, places: Sequence[int]) -> "Table":
        """Return the other columns."""
        others = [place for place in range(len(self.columns)) if place not in places]
        return self.take_columns(others) if places else self


def code_tables(*, min_rows: int = 2, **tables: Any) -> list[Table]:
    """Check tables with the same columns, in any order, and give them the same codes."""
    frames = {name: _as_frame(table, name, min_rows) for name, table in tables.items()}
    first, *others = frames
    labels = list(frames[first].columns)
    for other in others:
        found = list(frames[other].columns)
        check_same_columns(labels, found, (first, other), remedy="Rename or drop them.")
    columns = []
    cells = [np.empty((len(labels), len(frame))) for frame in frames.values()]
    for place, label in enumerate(labels):
        column, coded = _code_column(label, {name: frame[label] for name, frame in frames.items()})
        columns.append(column)
        for matrix, values in zip(cells, coded, strict=True):
            matrix[place] = values
    return [Table(tuple(columns), matrix) for matrix in cells]


def read_tables(*, min_rows: int = 2, **tables: Any) -> list[Table]:
    """Read and match the arguments of a direct call as a scorecard would, and code them."""
    frames = (
        (name, table if isinstance(table, Samples) else _as_frame(table, name, min_rows))
        for name, table in tables.items()
    )
    labels = {str(label): label for label in getattr(next(iter(tables.values())), "columns", ())}
    matched = (side.to_frame().rename(columns=labels) for side in match_sets(*frames, encode=False))
    return code_tables(min_rows=min_rows, **dict(zip(tables, matched, strict=True)))


def place_of_target(target: Hashable, names: Sequence[Hashable]) -> int:
    """Return the target's place among the columns, or refuse it."""
    texts = [str(name) for name in names]
    if str(target) not in texts:
        likely = difflib.get_close_matches(str(target), texts, n=5, cutoff=0)
        raise InputError(
            f"target must name a column that is scored, and {target!r} does not. The nearest names "
            f"are {', '.join(map(repr, likely))}."
        )
    if len(names) < 2:
        raise InputError(f"target {target!r} is the only column, so nothing can predict it.")
    return texts.index(str(target))


def some_rows(rows: int, most: int, generator: np.random.Generator) -> IntArray:
    """Return all row numbers, or a random ``most`` of them, in ascending order."""
    return np.arange(rows) if rows <= most else np.sort(generator.choice(rows, most, replace=False))


def _as_frame(table: Any, name: str, min_rows: int) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        if hasattr(table, "to_frame"):  # Samples, or a Series
            table = table.to_frame()
        elif (array := as_array(table, name)).ndim in (1, 2):
            table = pd.DataFrame(array)
        else:
            raise InputError(f"{name} must be a DataFrame, not {table!r:.60}.")
    if not len(table.columns):
        raise InputError(f"{name} has no columns.")
    if len(table) < min_rows:
        raise InputError(
            f"{name} has too few rows: {len(table)}, where at least {min_rows} are needed."
        )
    return table


def _code_column(label: Hashable, sides: dict[str, pd.Series]) -> tuple[Column, list[FloatArray]]:
    # A side that holds only gaps says nothing about the kind.
    kinds = {name: _kind_of(side) for name, side in sides.items() if side.notna().any()}
    declared = any(s.dtype.kind == "b" or s.dtype == "category" for s in sides.values())
    kind: Kind = "category" if declared else next(iter(kinds.values())) if kinds else "number"
    if len(set(kinds.values())) > 1:
        seen = " and ".join(f"a {found} in {name}" for name, found in kinds.items())
        raise InputError(f"The column {label!r} is {seen}. Give it one type, or drop it.")
    if kind == "category":
        return _code_categories(label, list(sides.values()))
    coded = [_as_floats(side, kind) for side in sides.values()]
    for name, values in zip(sides, coded, strict=True):
        if np.isinf(values).any():
            raise InputError(
                f"The column {label!r} of {name} holds an infinite value. Make it a gap (NaN), or "
                "drop its row."
            )
    return Column(label, kind), coded


def _kind_of(side: pd.Series) -> Kind:
    """Say what the values are, whatever holds them."""
    values = side.cat.categories if side.dtype == "category" else side
    if values.dtype.kind in "iufm":
        return "number"
    if values.dtype.kind == "M":
        return "date"
    return _KINDS_OF_OBJECTS.get(pd.api.types.infer_dtype(values), "category")


def _as_floats(side: pd.Series, kind: Kind) -> FloatArray:
    if kind == "date":
        side = pd.to_datetime(side, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    if side.dtype.kind == "m":
        side = side.dt.total_seconds()
    return side.to_numpy(np.float64, na_value=np.nan)


def _code_categories(label: Hashable, sides: list[pd.Series]) -> tuple[Column, list[FloatArray]]:
    try:
        factors = [pd.factorize(side) for side in sides]
    except TypeError as error:
        raise InputError(f"The column {label!r} holds lists or the like. Drop it.") from error
    # In the order of their text, so that no code depends on the order of the rows or the sides.
    levels = sorted({level for _, found in factors for level in found.tolist()}, key=str)
    places = {level: place for place, level in enumerate(levels)}
    coded = [
        np.array([*map(places.get, found.tolist()), np.nan])[codes] for codes, found in factors
    ]
    return Column(label, "category", tuple(levels)), coded
