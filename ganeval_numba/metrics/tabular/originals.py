"""The training row that a row could be a copy of, and how much nearer it lies than any other."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.results import listed
from ganeval_numba.data.table import Table
from ganeval_numba.data.tables.columns import numbers_the_rows
from ganeval_numba.metrics.tabular.records import gower_cells, nearest

# An honest model can only repeat the levels that it saw, and a rare one would single out its row.
_RARE_LEVEL_ROWS = 5
# About two standard deviations. The range would let one outlier mute its column.
_SPAN_IN_MEAN_DEVIATIONS = 2.5
_REUSED_SHARE = 0.99
_EXCESS_GAPS, _DISTINCT_SHARE = 0.2, 0.8


class Matches(NamedTuple):
    """For each row: its nearest training row, how often train holds that row, and how near it is.

    A ratio is the distance over that of the nearest different training row.
    """

    originals: IntArray
    repeats: IntArray
    distances: FloatArray
    ratios: FloatArray


class Originals:
    """The distinct rows of a training table, ready to be searched."""

    def __init__(self, train: Table, progress: bool = False) -> None:
        self._train, self._progress = train, progress
        cells = self._cells(train)
        _, self._firsts, self._groups, self.repeats = np.unique(
            row_keys(cells), return_index=True, return_inverse=True, return_counts=True
        )
        self._records = cells.take(self._firsts, axis=1)

    def match(self, table: Table, without: IntArray | None = None) -> Matches:
        """Match rows to the training rows, each ``without`` one of those if that is given."""
        distances, groups = nearest(self._cells(table), self._records, 3, self._progress)
        repeats = self.repeats[groups]
        if without is not None:
            repeats -= groups == self._groups[without, np.newaxis]
        rows = np.arange(len(table))
        first, second, _ = np.argsort(repeats == 0, axis=1, kind="stable").T
        closest, further = (np.minimum(distances[rows, place], 1) for place in (first, second))
        ratios = np.divide(closest, further, out=np.zeros(len(rows)), where=further > 0)
        ratios[~table.is_filled] = 1  # an empty row copies nothing
        return Matches(self._firsts[groups[rows, first]], repeats[rows, first], closest, ratios)

    def _cells(self, table: Table) -> FloatArray:
        cells = gower_cells(table, self._train, _robust_span)
        for place, column in enumerate(table.columns):
            if column.kind == "category":
                known = self._train.cells[place]
                counts = np.bincount(known[known >= 0].astype(int), minlength=len(column.levels))
                cells[place, np.isin(cells[place], np.flatnonzero(counts < _RARE_LEVEL_ROWS))] = -1
        return cells


def row_keys(cells: FloatArray) -> pd.Index:
    """Return a 64-bit hash of each row. Adding zero makes −0 and 0 one value."""
    columns = pd.DataFrame(np.nan_to_num(cells.T, nan=np.inf) + 0.0, copy=False)
    return pd.Index(pd.util.hash_pandas_object(columns, index=False).to_numpy())


def misleading_columns(train: Table, fake: Table) -> list[int]:
    """Return the places of the columns that a search for copies does better without.

    A new row number hides a copy. Rows with many more gaps than real ones have less to differ in,
    and so look like copies. Such columns stay if it takes them to tell the training rows apart.
    """
    places = [
        place
        for place, known in enumerate(train.cells)
        if _is_row_number(train, place)
        or np.isnan(fake.cells[place]).mean() > np.isnan(known).mean() + _EXCESS_GAPS
    ]
    if not 0 < len(places) < len(train.columns):
        return []
    distinct = row_keys(train.without_columns(places).cells).nunique()
    return places if distinct >= _DISTINCT_SHARE * len(train) else []


def misleading_notes(train: Table, places: list[int]) -> list[str]:
    """Say why the search for copies leaves out these :func:`misleading_columns`."""
    names: dict[str, list[str]] = {}
    for place in places:
        cause = (
            "a new row number would hide a copy"
            if _is_row_number(train, place)
            else "the generated rows have many more gaps there, which would mislead it"
        )
        names.setdefault(cause, []).append(f"{train.columns[place].name!r:.60}")
    return [
        f"The search for copies left out {listed(columns)}, because {cause}."
        for cause, columns in names.items()
    ]


def with_reused_values(real: Table, train: Table, fake: Table, *, from_train: bool) -> Table:
    """Move real numbers to the nearest training value, in columns where the model has no others.

    Such a model meets training rows more often than real rows do, although it may never have put
    a row's values together. Rows ``from_train`` cannot use a value that only they hold.
    """
    cells = real.cells.copy()
    if len(cells) == 1:  # to reuse the value is then to copy the row
        return real
    for column, moved, known, made in zip(
        real.columns, cells, train.cells, fake.cells, strict=True
    ):
        values, counts = np.unique(known[~np.isnan(known)], return_counts=True)
        made = made[~np.isnan(made)]
        if column.kind == "category" or len(values) < 2 or not len(made):
            continue
        if np.mean(values.take(np.searchsorted(values, made), mode="clip") == made) < _REUSED_SHARE:
            continue
        present = ~np.isnan(moved)
        own = moved[present]
        below, above = (np.searchsorted(values, own, side) for side in ("left", "right"))
        is_usable = (above > below) & (counts.take(below, mode="clip") > from_train)
        padded = np.concatenate([[-np.inf], values, [np.inf]])
        lower, upper = padded[below], padded[above + 1]
        moved[present] = np.where(is_usable, own, np.where(own - lower < upper - own, lower, upper))
    return replace(real, cells=cells)


def _is_row_number(train: Table, place: int) -> bool:
    is_number = train.columns[place].kind == "number"
    return is_number and numbers_the_rows(train.cells[place], may_count=True)


def _robust_span(values: FloatArray) -> float:
    return _SPAN_IN_MEAN_DEVIATIONS * float(np.abs(values - values.mean()).mean())
