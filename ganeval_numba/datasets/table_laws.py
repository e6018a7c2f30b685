"""Laws of mixed tables whose density is exact, so that the KL between two of them is known.

Fit one to a real table and one to a synthesiser's imitation of it. Their samples then differ as a
real model's do, in many small ways at once.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy.special import logsumexp, xlogy

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_choice, as_rng
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Column, Table, present

FAMILIES = ("network", "classes", "independent")

_STRETCHES, _FEW_VALUES, _COMMON = 10, 20, 0.05
_CLASSES, _ROUNDS = 10, 30
# Each table of chances also gets this many rows that follow the column's own shares.
_BORROWED_ROWS = 2.0
_DRAWS_FOR_TRUTH = 100_000


class KnownTables(NamedTuple):
    """Rows of two laws, and the reverse KL between those laws."""

    real: pd.DataFrame
    fake: pd.DataFrame
    reverse_kl: float


class _Law(Protocol):
    def sample(self, n: int, rng: np.random.Generator) -> IntArray: ...

    def log_chance(self, states: IntArray) -> FloatArray: ...


def known_tables(
    real: pd.DataFrame,
    fake: pd.DataFrame,
    families: tuple[str, str] = ("network", "network"),
    *,
    rows: int = 10_000,
    rng: Seed = 0,
) -> KnownTables:
    """Fit a law to each table, and return fresh rows of both with their reverse KL.

    A ``"network"`` draws each column given two others. ``"classes"`` is a mixture of ten hidden
    classes, within which the columns are independent. ``"independent"`` has one such class.
    """
    generator, tables = as_rng(rng), read_tables(real=real, fake=fake)
    states = [_States.of(column, cells) for column, cells in tables[0].items()]
    sizes = np.array([len(each.low) for each in states])
    laws = [
        _fit(as_choice(family, "families", FAMILIES), _found(states, table), sizes, generator)
        for family, table in zip(families, tables, strict=True)
    ]
    draws = laws[1].sample(_DRAWS_FOR_TRUTH, generator)
    truth = float(np.mean(laws[1].log_chance(draws) - laws[0].log_chance(draws)))
    drawn = (zip(states, law.sample(rows, generator), strict=True) for law in laws)
    cells = (np.array([own.values(found, generator) for own, found in side]) for side in drawn)
    first, second = (Table(tables[0].columns, each).to_frame() for each in cells)
    return KnownTables(first, second, truth)


class _States(NamedTuple):
    """A column's gap, its levels or common values, and the stretches between its quantiles."""

    low: FloatArray
    high: FloatArray

    @classmethod
    def of(cls, column: Column, cells: FloatArray) -> "_States":
        values, counts = np.unique(present(cells), return_counts=True)
        is_coarse = column.is_category or len(values) <= _FEW_VALUES
        points = values if is_coarse else values[counts >= _COMMON * len(cells)]
        rest = present(cells[~np.isin(cells, points)])
        edges = (
            np.unique(np.quantile(rest, np.linspace(0, 1, _STRETCHES + 1))) if len(rest) else rest
        )
        gap = [np.nan] * bool(np.isnan(cells).any())
        return cls(np.r_[edges[:-1], points, gap], np.r_[edges[1:], points, gap])

    def find(self, cells: FloatArray) -> IntArray:
        """Return the state that each cell lies in, or nearest to."""
        column = cells[:, np.newaxis]
        beyond = np.maximum(self.low - column, column - self.high).clip(0)
        beyond -= (self.low == self.high) & (column == self.low)
        beyond[np.isnan(beyond)] = np.inf
        return np.where(np.isnan(cells), len(self.low) - 1, beyond.argmin(axis=1))

    def values(self, found: IntArray, rng: np.random.Generator) -> FloatArray:
        return self.low[found] + rng.random(len(found)) * (self.high - self.low)[found]


def _found(states: list[_States], table: Table) -> IntArray:
    return np.array([own.find(cells) for own, cells in zip(states, table.cells, strict=True)])


def _fit(family: str, states: IntArray, sizes: IntArray, rng: np.random.Generator) -> _Law:
    if family == "network":
        return _Network.fit(states, sizes)
    return _Classes.fit(states, sizes, _CLASSES if family == "classes" else 1, rng)


def _chances(counts: FloatArray) -> FloatArray:
    """Turn (conditions, states) counts into chances, none of which is 0."""
    shares = (counts.sum(axis=0) + 0.5) / (counts.sum() + counts.shape[1] / 2)
    return (counts + _BORROWED_ROWS * shares) / (counts.sum(axis=1, keepdims=True) + _BORROWED_ROWS)


def _draw(chances: FloatArray, rng: np.random.Generator) -> IntArray:
    return (chances.cumsum(axis=1)[:, :-1] < rng.random((len(chances), 1))).sum(axis=1)


@dataclass(frozen=True)
class _Network:
    """Each column with its parents and its chances given their states."""

    sizes: IntArray
    steps: list[tuple[int, tuple[int, ...], FloatArray]]

    @classmethod
    def fit(cls, states: IntArray, sizes: IntArray) -> "_Network":
        law = cls(sizes, [])

        def counts(place: int, parents: tuple[int, ...]) -> FloatArray:
            joint = law._condition(states, parents) * sizes[place] + states[place]
            size = int(np.prod(sizes[[*parents, place]]))
            return np.bincount(joint, minlength=size).reshape(-1, sizes[place]).astype(float)

        def merit(table: FloatArray) -> float:
            return float(xlogy(table, _chances(table)).sum() - np.count_nonzero(table))

        for place in range(len(sizes)):
            options = {
                each: counts(place, each) for each in combinations(range(place), min(place, 2))
            }
            parents = max(options, key=lambda each: merit(options[each]))
            law.steps.append((place, parents, _chances(options[parents])))
        return law

    def sample(self, n: int, rng: np.random.Generator) -> IntArray:
        states = np.zeros((len(self.sizes), n), np.intp)
        for place, parents, chances in self.steps:
            states[place] = _draw(chances[self._condition(states, parents)], rng)
        return states

    def log_chance(self, states: IntArray) -> FloatArray:
        terms = (own[self._condition(states, given), states[n]] for n, given, own in self.steps)
        return np.log(list(terms)).sum(axis=0)

    def _condition(self, states: IntArray, parents: tuple[int, ...]) -> IntArray:
        condition = np.zeros(states.shape[1], np.intp)
        for parent in parents:
            condition = condition * self.sizes[parent] + states[parent]
        return condition


@dataclass(frozen=True)
class _Classes:
    """The shares of hidden classes, and each column's chances in each."""

    shares: FloatArray
    chances: list[FloatArray]

    @classmethod
    def fit(
        cls, states: IntArray, sizes: IntArray, classes: int, rng: np.random.Generator
    ) -> "_Classes":
        members = rng.dirichlet(np.ones(classes), states.shape[1]).T
        for _ in range(_ROUNDS):
            counts = (
                np.array([np.bincount(own, each, size) for each in members])
                for own, size in zip(states, sizes, strict=True)
            )
            law = cls(members.mean(axis=1), [_chances(np.asarray(each)) for each in counts])
            joint = law._log_joint(states)
            members = np.exp(joint - logsumexp(joint, axis=0))
        return law

    def sample(self, n: int, rng: np.random.Generator) -> IntArray:
        classes = rng.choice(len(self.shares), n, p=self.shares)
        return np.array([_draw(each[classes], rng) for each in self.chances])

    def log_chance(self, states: IntArray) -> FloatArray:
        return logsumexp(self._log_joint(states), axis=0)

    def _log_joint(self, states: IntArray) -> FloatArray:
        terms = (np.log(each)[:, own] for each, own in zip(self.chances, states, strict=True))
        return sum(terms, start=np.log(self.shares)[:, np.newaxis])
