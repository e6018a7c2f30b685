"""Exact counts over every row, which see what is too rare for the permutation test's subset."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.table import Column, Table
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import (
    COUNTS_LEVEL,
    FOREIGN_LEVEL,
    excess_pvalue,
    excess_strength,
)
from ganeval_numba.diagnosis.embedding import present

#: What about a column can be wrong. "foreign" values are those that no real row has.
Aspect = Literal["gaps", "values", "foreign", "fractions"]

_CUTS = np.linspace(0, 1, 21)[1:-1]
# A level with fewer rows is rare. A column with no such real level has probably shown them all.
_RARE = 5


class Alarm(NamedTuple):
    """An aspect in which a column is wrong beyond chance, and by how many standard errors."""

    aspect: Aspect
    strength: float
    pvalue: float


class Oddity(NamedTuple):
    """Foreign values in too few rows to prove a fault. If ``is_glaring``, they bar an all-clear."""

    place: int
    text: str
    is_glaring: bool


class _Group(NamedTuple):
    """Rows that stand apart for a reason that takes no account of which set they are from."""

    aspect: Aspect
    real: int
    fake: int
    text: str = ""
    glaring_from: int = 0


def take_census(
    real: Table, fake: Table, places: Sequence[int]
) -> tuple[dict[int, list[Alarm]], list[Oddity]]:
    """Count in the columns at ``places``, however those were picked from all the columns."""
    alarms: dict[int, list[Alarm]] = {}
    groups: list[tuple[int, _Group]] = []
    for place in places:
        column = real.columns[place]
        sides = [np.sort(present(table.cells[place])).astype(float) for table in (real, fake)]
        alarms[place] = list(
            _unequal_shares(column, sides[0], sides[1], (len(real), len(fake)), len(real.columns))
        )
        groups.append((place, _Group("gaps", len(real) - len(sides[0]), len(fake) - len(sides[1]))))
        if len(sides[0]) and len(sides[1]):
            apart = _levels_apart if column.kind == "category" else _numbers_apart
            groups += [(place, group) for group in apart(column, *sides)]

    # The chance that a group is all generated follows from its size. Only groups that are as
    # unlikely to be so count against it (Tarone's correction), and large ones add next to nothing.
    sizes = np.array([group.real + group.fake for _, group in groups])
    possible = np.minimum(sizes, len(fake))
    ways = special.gammaln(len(fake) + 1) - special.gammaln(len(fake) - possible + 1)
    total = len(real) + len(fake)
    all_ways = special.gammaln(total + 1) - special.gammaln(total - possible + 1)
    chances = np.exp(ways - all_ways) * (sizes <= len(fake))
    unseen = len(real.columns) - len(places)
    oddities = []
    for (place, group), chance in zip(groups, chances, strict=True):
        if group.real or not group.fake:
            continue
        pvalue = chances[sizes >= group.fake].sum() + 4 * unseen * chance
        if pvalue <= FOREIGN_LEVEL:
            strength = excess_strength(np.array(group.fake), len(fake), np.array(0), len(real))
            alarms[place].append(Alarm(group.aspect, float(strength), float(pvalue)))
        elif group.text:
            text = f"{group.text} in {words.rows(group.fake, len(fake), 'generated')}"
            oddities.append(Oddity(place, text, group.fake >= group.glaring_from))
    return alarms, oddities


def most_suspect(real: Table, fake: Table, count: int) -> list[int]:
    """Return the columns of a wide matrix whose mean, spread or range differ most."""
    ends = [(table.cells.min(axis=1), table.cells.max(axis=1)) for table in (real, fake)]
    beyond = [
        np.count_nonzero((low > table.cells.T) | (high < table.cells.T), axis=0)
        for table, (low, high) in zip((fake, real), ends, strict=True)
    ]
    span = np.maximum(ends[0][1], ends[1][1]) - np.minimum(ends[0][0], ends[1][0])
    rows = min(len(real), len(fake), 2000)
    scaled = [
        (table.cells[:, :: len(table) // rows].T - ends[0][0]) / np.where(span > 0, span, 1)
        for table in (real, fake)
    ]
    means, variances = ([moment(side, axis=0) for side in scaled] for moment in (np.mean, np.var))
    variance = variances[0] + variances[1] + 1e-30
    # Each term is about a squared number of standard errors.
    suspicion = np.max(
        [
            rows * (means[0] - means[1]) ** 2 / variance,
            rows * ((variances[0] - variances[1]) / variance) ** 2 / 4,
            2 * beyond[0] * np.log1p(len(real) / len(fake)),
            2 * beyond[1] * np.log1p(len(fake) / len(real)),
        ],
        axis=0,
    )
    return np.argsort(-suspicion, kind="stable")[:count].tolist()


def _unequal_shares(
    column: Column, real: FloatArray, fake: FloatArray, rows: tuple[int, int], width: int
) -> Iterator[Alarm]:
    """Test the gaps, the ends of the range, and each level or quantile of the sorted values."""

    def test(aspect: Aspect, counts: Sequence[IntArray], totals: Sequence[int]) -> list[Alarm]:
        strengths = excess_strength(counts[1], totals[1], counts[0], totals[0])
        best = np.abs(strengths).argmax()
        if abs(strengths[best]) < 3:  # spares the exact test, which cannot pass
            return []
        more = int(strengths[best] > 0)
        least = excess_pvalue(
            counts[more][best], totals[more], counts[1 - more][best], totals[1 - more]
        )
        pvalue = least * 2 * len(strengths) * 5 * width  # two sides, five tests a column
        return [Alarm(aspect, abs(strengths[best]), pvalue)] if pvalue <= COUNTS_LEVEL else []

    totals = len(real), len(fake)
    yield from test("gaps", [np.array([n - m]) for n, m in zip(rows, totals, strict=True)], rows)
    if not all(totals):
        return
    if column.kind == "category":
        counts = [np.bincount(s.astype(int), minlength=len(column.levels)) for s in (real, fake)]
        yield from test("values", counts, totals)
        return
    if column.kind == "number" and not np.any(real % 1):
        yield from test("fractions", [np.zeros(1, int), np.array([np.sum(fake % 1 > 0)])], totals)
    cuts = np.quantile(np.concatenate([real, fake]), _CUTS, method="lower")
    below = [
        np.concatenate([side.searchsorted(cuts, "left"), side.searchsorted(cuts, "right")])
        for side in (real, fake)
    ]
    yield from test("values", below, totals)
    # The ends of the real range that the model overshoots, and then those that it does not reach.
    over, short = (
        np.array([np.sum(one < other[0]), np.sum(one > other[-1])])
        for one, other in ((fake, real), (real, fake))
    )
    yield from test("foreign", [np.zeros(2, int), over], totals)
    yield from test("values", [short, np.zeros(2, int)], totals)


def _levels_apart(column: Column, real: FloatArray, fake: FloatArray) -> Iterator[_Group]:
    counts = [np.bincount(s.astype(int), minlength=len(column.levels)) for s in (real, fake)]
    is_closed = counts[0][counts[0] > 0].min() >= _RARE
    rare = counts[0] + counts[1] < _RARE
    for level in np.flatnonzero(~rare):
        text = f"{words.name(column)} is {words.value(column, level)}" if is_closed else ""
        yield _Group("foreign", counts[0][level], counts[1][level], text, _RARE)
    invented = [words.value(column, level) for level in np.flatnonzero(rare & (counts[1] > 0))[:3]]
    text = f"{words.name(column)} is {' or '.join(invented)}" if is_closed else ""
    yield _Group("foreign", counts[0][rare].sum(), counts[1][rare].sum(), text, 3)


def _numbers_apart(column: Column, real: FloatArray, fake: FloatArray) -> Iterator[_Group]:
    pooled, name = np.sort(np.concatenate([real, fake]), kind="stable"), words.name(column)
    # Zero is a wall if the real values crowd against their least one, rather than thin out.
    is_wall = column.kind == "number" and real[0] - fake[0] > real[len(real) // 10] - real[0]
    text = f"{name} is negative, down to {words.number(fake[0])}," if is_wall else ""
    negative = _Group("foreign", int(real.searchsorted(0)), int(fake.searchsorted(0)), text, 1)
    yield negative
    low, middle, high = np.quantile(pooled, [0.05, 0.5, 0.95])
    chasms = np.flatnonzero(np.diff(pooled) > (high - low) / 4) if high > low else np.array([], int)
    for chasm in chasms[pooled[chasms] < middle][-1:]:
        counts = [side.searchsorted(pooled[chasm], "right") for side in (real, fake)]
        if counts != [negative.real, negative.fake]:
            text = f"{name} is as low as {words.value(column, fake[0], beside=high - low)}"
            yield _far_group(counts, text, real[0] - fake[0], real[-1] - real[0])
    for chasm in chasms[pooled[chasms] >= middle][:1]:
        counts = [np.sum(side > pooled[chasm]) for side in (real, fake)]
        text = f"{name} is as high as {words.value(column, fake[-1], beside=high - low)}"
        yield _far_group(counts, text, fake[-1] - real[-1], real[-1] - real[0])


def _far_group(counts: Sequence[int], text: str, beyond: float, span: float) -> _Group:
    """Real tables have stray values too, so the fewer the rows, the farther out they must lie."""
    glaring_from = 1 if beyond > 100 * span else 3 if beyond > 3 * span else _RARE
    is_worth_a_word = beyond > 10 * span or counts[1] >= glaring_from
    return _Group("foreign", counts[0], counts[1], text if is_worth_a_word else "", glaring_from)
