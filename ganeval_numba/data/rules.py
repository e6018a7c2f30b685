"""What holds in nearly every real row: rounding, working days, an order, a total.

A rule is learnt from the real rows alone, and can then be checked in any aligned table.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from typing import Any, Literal, TypeAlias

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.data.table import DAY, Table, present

#: A rule may fail in this share of the real rows, as typing errors make it.
EXCEPTIONS = 0.005
#: Rules between columns are sought among so many columns of numbers, and of categories.
MAX_COLUMNS = 60

_FEWEST_ROWS, _SEARCHED_ROWS = 20, 400
_NUMBER_STEPS = (1000, 100, 50, 10, 5, 1, 0.5, 0.25, 0.1, 0.05, 0.01, 1e-3, 1e-4, 1e-5, 1e-6)
_TIME_STEPS = (DAY, 3600, 900, 60, 1)
# A model may work in single precision, which leaves this relative error after a few operations.
_SINGLE = 4 * 2.0**-23
# A relation is worth stating if rows that were paired at random would break it this often.
_SURPRISE = 0.05
# A difference with no more values than this, each seen often, is bounded on both sides.
_FEW_DIFFERENCES, _OFTEN = 31, 5
_MOST_TERMS, _MOST_LEVELS = 6, 200

_Part: TypeAlias = Literal["weekday", "day", "hour"]
_CALENDAR_SIZES: dict[_Part, int] = {"weekday": 7, "day": 32, "hour": 24}


@dataclass(frozen=True)
class Grid:
    """Every value of a column is a multiple of ``step``."""

    places: tuple[int]
    step: float

    def broken(self, table: Table) -> BoolArray:
        """Mark the rows that break it."""
        values = table.cells[self.places[0]].astype(np.float64)
        is_number = table.columns[self.places[0]].kind == "number"
        slack = np.maximum(_SINGLE * np.abs(values) * is_number, 1e-6 * self.step)
        return np.abs(values - np.round(values / self.step) * self.step) > slack


@dataclass(frozen=True)
class Calendar:
    """A column's dates fall only on some days of the week or month, or in some hours."""

    places: tuple[int]
    part: _Part
    allowed: tuple[int, ...]

    def broken(self, table: Table) -> BoolArray:
        """Mark the rows that break it."""
        values = table.cells[self.places[0]]
        return ~np.isin(_part_of(values, self.part), self.allowed) & ~np.isnan(values)


@dataclass(frozen=True)
class Order:
    """The second column exceeds the first by ``least`` to ``most``."""

    places: tuple[int, int]
    least: float
    most: float

    def broken(self, table: Table) -> BoolArray:
        """Mark the rows that break it."""
        first, second = table.cells[list(self.places)].astype(np.float64)
        slack = _SINGLE * np.abs(second) * (table.columns[self.places[1]].kind == "number")
        return (second - first < self.least - slack) | (second - first > self.most + slack)


@dataclass(frozen=True)
class Formula:
    """The last column is a weighted sum of the others plus a constant, or else their product."""

    places: tuple[int, ...]
    slopes: tuple[float, ...] = ()
    constant: float = 0.0
    tolerance: float = 0.0

    def errors(self, table: Table) -> FloatArray:
        """Return by how much each row is off, beyond what single precision explains."""
        *terms, result = table.cells[list(self.places)].astype(np.float64)
        parts = np.array(terms) * np.array(self.slopes)[:, np.newaxis] if self.slopes else None
        value = np.prod(terms, axis=0) if parts is None else parts.sum(axis=0) + self.constant
        sizes = np.abs(result) + (0 if parts is None else np.abs(parts).sum(axis=0))
        is_number = table.columns[self.places[-1]].kind == "number"
        return np.maximum(np.abs(result - value) - (_SINGLE if is_number else 1e-12) * sizes, 0)

    def broken(self, table: Table) -> BoolArray:
        """Mark the rows that break it."""
        return self.errors(table) > self.tolerance


@dataclass(frozen=True)
class Lookup:
    """The first column's value fixes the second's, or whether the second is empty."""

    places: tuple[int, int]
    keys: tuple[float, ...]
    values: tuple[float, ...]
    is_about_gaps: bool = False

    def broken(self, table: Table) -> BoolArray:
        """Mark the rows that break it. A value that no real row has breaks nothing here."""
        keys, values = np.nan_to_num(table.cells[list(self.places)], nan=np.inf)
        values = np.isinf(values) if self.is_about_gaps else values
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_known = (np.take(self.keys, at) == keys) & np.isin(values, self.values)
        return is_known & (np.take(self.values, at) != values)


Rule: TypeAlias = Grid | Calendar | Order | Formula | Lookup


def learn_rules(real: Table) -> list[Rule]:
    """Return the rules of single columns, and then those between columns."""
    if len(real) < _FEWEST_ROWS:
        return []
    habits = [rule for place in range(len(real.columns)) for rule in habits_of(real, place)]
    steps = {rule.places[0]: rule.step for rule in habits if isinstance(rule, Grid)}
    some = real.take_rows(np.random.default_rng(0).permutation(len(real))[:_SEARCHED_ROWS])
    amounts = [n for n, column in enumerate(real.columns) if not column.is_category][:MAX_COLUMNS]
    formulas = list(_formulas(real, some, amounts, steps))
    orders = [
        rule
        for rule in _orders(real, some, amounts)
        if not any(set(rule.places) <= set(formula.places) for formula in formulas)
    ]
    return [*habits, *formulas, *orders, *_lookups(real, some)]


def habits_of(real: Table, place: int) -> Iterator[Grid | Calendar]:
    """Yield the rules of one column."""
    column, values = real.columns[place], present(real.cells[place]).astype(np.float64)
    if column.is_category or len(values) < _FEWEST_ROWS or not np.ptp(values):
        return
    step = grid_step(values, _NUMBER_STEPS if column.kind == "number" else _TIME_STEPS)
    if step:
        yield Grid((place,), step)
    if column.kind != "date":
        return
    days = np.unique(values // DAY)
    span = np.arange(days[0], min(days[-1], days[0] + 366) + 1) * DAY
    for part, size in _CALENDAR_SIZES.items():
        counts = np.bincount(_part_of(values, part), minlength=size)
        allowed = np.flatnonzero(counts > 0.05 * len(values) / size)
        is_kept = counts[allowed].sum() >= (1 - EXCEPTIONS) * len(values)
        if part == "hour":
            is_notable = step != DAY and len(allowed) < size - 2
        else:  # days that the span of the dates offers, and that so many dates would have met
            missed = np.mean(~np.isin(_part_of(span, part), allowed)) * len(days)
            is_notable = missed >= 3 and (part == "weekday" or len(allowed) == 1)
        if is_kept and is_notable:
            yield Calendar((place,), part, tuple(allowed.tolist()))


def grid_step(values: FloatArray, steps: tuple[float, ...] = _NUMBER_STEPS) -> float:
    """Return the largest of ``steps`` that divides nearly all the distinct values, or 0."""
    distinct = np.unique(values[: 50 * _SEARCHED_ROWS])
    with np.errstate(over="ignore"):
        is_single = np.array_equal(distinct, distinct.astype(np.float32))
    noise = np.abs(distinct) * (_SINGLE if is_single and np.any(distinct % 1) else 1e-14)
    for step in steps:
        are_off = np.abs(distinct - np.round(distinct / step) * step) > np.maximum(
            noise, 1e-9 * step
        )
        is_visible = np.median(noise) < step / 20 and step <= np.ptp(distinct) * (1 + 1e-6)
        if is_visible and are_off.mean() <= EXCEPTIONS:
            return step
    return 0.0


def _part_of(seconds: FloatArray, part: str) -> np.ndarray:
    whole = np.nan_to_num(seconds).astype(np.int64)
    if part == "day":
        days = (whole // DAY).astype("M8[D]")
        return (days - days.astype("M8[M]")).astype(int) + 1
    return whole % DAY // 3600 if part == "hour" else (whole // DAY + 3) % 7


def _holds(rule: Rule, real: Table) -> bool:
    """Whether nearly all real rows keep a rule that rows paired at random would break."""
    own = real.take_columns(rule.places)
    is_gapless = isinstance(rule, Lookup)
    rows = len(own) if is_gapless else np.count_nonzero(~np.isnan(own.cells).any(axis=0))
    places: Any = tuple(range(len(rule.places)))
    local = replace(rule, places=places)
    if rows < _FEWEST_ROWS or local.broken(own).sum() > EXCEPTIONS * rows:
        return False
    cells = own.cells.copy()
    np.random.default_rng(0).shuffle(cells[-1])
    return bool(local.broken(Table(own.columns, cells)).sum() >= max(_SURPRISE * rows, _OFTEN))


def _orders(real: Table, some: Table, amounts: list[int]) -> Iterator[Order]:
    for a, b in permutations(amounts, 2):
        differences = some.cells[b] - some.cells[a]
        if (
            real.columns[a].kind != real.columns[b].kind
            or np.mean(differences < 0) > 4 * EXCEPTIONS
        ):
            continue
        if not np.any(differences > 0) or not _holds(rule := Order((a, b), 0, np.inf), real):
            continue
        found, counts = np.unique(present(real.cells[b] - real.cells[a]), return_counts=True)
        usual = found[counts >= _OFTEN]
        is_few = 0 < len(usual) <= _FEW_DIFFERENCES and counts[counts < _OFTEN].sum() == 0
        yield Order((a, b), float(usual[0]), float(usual[-1])) if is_few else rule


def _formulas(
    real: Table, some: Table, amounts: list[int], steps: dict[int, float]
) -> Iterator[Formula]:
    """Yield each column that follows from others, the last such column of a set first."""
    usable = [n for n in amounts if len(np.unique(present(some.cells[n]))) > 2]
    for place in usable[::-1]:
        others = [n for n in usable if n != place]
        for rule in (*_sums(some, others, place), *_products(some, others, place)):
            # Each column may have been rounded after the others were put together.
            rounding = steps.get(place, 0) + sum(
                abs(slope) * steps.get(n, 0)
                for n, slope in zip(rule.places, rule.slopes, strict=False)
            )
            is_slight = rounding < _SURPRISE * np.nanstd(some.cells[place])
            options = [rule, replace(rule, tolerance=0.51 * rounding * is_slight)]
            if found := next((each for each in options if _holds(each, real)), None):
                yield found
                usable.remove(place)
                break


def _sums(some: Table, others: list[int], place: int) -> Iterator[Formula]:
    """Yield a short weighted sum that comes near the column, found by least squares."""
    cells = some.cells[[*others, place]].astype(np.float64)
    is_filled = np.isnan(cells).mean(axis=1) < 0.2
    others = [n for n, filled in zip(others, is_filled, strict=False) if filled]
    cells = cells[np.append(is_filled[:-1], True)]
    cells = cells[:, ~np.isnan(cells).any(axis=0)]
    if not others or cells.shape[1] < max(_FEWEST_ROWS, 2 * len(others)):
        return
    terms = list(range(len(others)))
    for _ in range(3):  # exceptions and needless terms go, and the rest is fitted again
        centre, spread = cells.mean(axis=1), cells.std(axis=1).clip(1e-300)
        scaled = (cells.T - centre) / spread
        slopes = np.linalg.lstsq(scaled[:, terms], scaled[:, -1], rcond=1e-9)[0]
        errors = np.abs(scaled[:, -1] - scaled[:, terms] @ slopes)
        if np.median(errors) > _SURPRISE:
            return
        fitted = dict(zip(terms, slopes * spread[-1] / spread[terms], strict=True))
        terms = [
            k for k, slope in zip(terms, slopes, strict=True) if abs(slope) > errors.mean() + 1e-7
        ]
        cells = cells[:, errors <= np.quantile(errors, 1 - 2 * EXCEPTIONS)]
        if not terms:
            return
    for digits in (2, 4, 15) if len(terms) <= _MOST_TERMS else ():
        slopes = [float(f"{fitted[k]:.{digits}g}") for k in terms]
        constant = float(np.median(cells[-1] - slopes @ cells[terms]))
        for offset in (0.0, constant):
            yield Formula((*(others[k] for k in terms), place), tuple(slopes), offset)


def _products(some: Table, others: list[int], place: int) -> Iterator[Formula]:
    result, first = some.cells[place, :_FEWEST_ROWS], some.cells[others, :_FEWEST_ROWS]
    with np.errstate(over="ignore", invalid="ignore"):
        are_off = np.abs(first[:, np.newaxis] * first - result) > 0.01 * np.abs(result) + 0.01
    for a, b in np.argwhere(np.triu(are_off.sum(axis=2) <= 2, 1))[:_MOST_TERMS]:
        yield Formula((others[a], others[b], place))


def _lookups(real: Table, some: Table) -> Iterator[Lookup]:
    codes: dict[int, IntArray] = {}
    for place, cells in enumerate(some.cells):
        found, inverse = np.unique(cells, return_inverse=True)
        if 1 < len(found) <= min(_MOST_LEVELS, len(some) / _OFTEN) and len(codes) < MAX_COLUMNS:
            codes[place] = inverse
    gappy = {
        n: np.isnan(cells).astype(int)
        for n, cells in enumerate(some.cells)
        if np.isnan(cells).any()
    }
    wanted = [(a, b, False) for pair in combinations(codes, 2) for a, b in (pair, pair[::-1])]
    wanted += [(a, b, True) for a in codes for b in list(gappy)[:MAX_COLUMNS] if a != b]
    done = set()
    for a, b, is_about_gaps in wanted:
        outcome = gappy[b] if is_about_gaps else codes[b]
        extra = len(np.unique(codes[a] * (_MOST_LEVELS + 1) + outcome)) - codes[a].max() - 1
        if extra > 2 or frozenset((a, b)) in done:
            continue
        keys, values = np.nan_to_num(real.cells[[a, b]], nan=np.inf)
        sides = [
            np.unique(each, return_inverse=True)
            for each in (keys, np.isinf(values) if is_about_gaps else values)
        ]
        (firsts, first), (seconds, second) = sides
        seen, counts = np.unique(first * len(seconds) + second, return_counts=True)
        pairs = np.array([firsts[seen // len(seconds)], seconds[seen % len(seconds)]])
        order = np.lexsort((-counts, pairs[0]))
        usual = order[np.unique(pairs[0, order], return_index=True)[1]]
        usual = usual[counts[usual] >= _OFTEN]
        known, settled = map(tuple, pairs[:, usual].tolist())
        rule = Lookup((a, b), known, settled, is_about_gaps)
        if len(usual) > 1 and _holds(rule, real):
            done.add(frozenset((a, b)))
            yield rule
