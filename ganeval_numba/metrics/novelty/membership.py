"""Whether generated rows tell who was in the training set.

A row's score is the log ratio of the generated density to that of other real rows, each judged by
the distance to the nearest ones. No step knows which real rows were trained on, so for a model
that gives nothing away, training and held-out rows are interchangeable and the test is exact.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray, Seed, as_rng
from ganeval_numba.base.counts import excess_pvalue
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, MethodNote, Note, Score
from ganeval_numba.data.geometry import commonest, row_hashes
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Column, Table, present, some_rows
from ganeval_numba.metrics.tabular.detection import detection_of
from ganeval_numba.pairwise.neighbours import nearest

#: The chance that a model which gives nothing away is said to leak.
LEAK_LEVEL = 0.01
MIN_ROWS = 50

_NEIGHBOURS = 5
_MOST_SCORED, _MOST_REFERENCE, _MOST_GENERATED = 50_000, 40_000, 200_000
# Columns of no more values than this are levels. So many of those get an axis, this far out.
_FEW_VALUES, _MOST_LEVELS, _LEVEL_STEP = 15, 24, 2.5
_QUANTILES, _WIDEST_RANKED, _ROUNDING = 1000, 200, 3e-4
# The shares of all the real rows, from the highest score on, in which training rows are counted.
_TOPS = (0.1, 0.01)
# This part of the level is spent on training rows being scarce there, as after a filter of copies.
_FOR_AVOIDANCE = 0.1
# Held-out rows are of another population if a classifier surely beats this area on so many.
_OTHER_POPULATION, _ROWS_FOR_POPULATION = 0.51, 2000


class Attack:
    """Scores aligned rows by how much nearer they lie to a generated row than to real ones.

    If generated rows keep clear of training rows, ``peak`` is the score most typical of those,
    and rows are scored by how near they come to it.
    """

    peak: float | None = None

    def __init__(
        self, real: Table, fake: Table, generator: np.random.Generator, most_reference: int
    ) -> None:
        reference = real.take_rows(some_rows(len(real), most_reference, generator))
        fake = fake.take_rows(some_rows(len(fake), _MOST_GENERATED, generator))
        self._guides = [_guide(*each) for each in reference.items()]
        self._is_ranked = len(real.columns) <= _WIDEST_RANKED
        self._hashes = row_hashes(reference)
        self._real, self._fake = self._points(reference), self._points(fake)

    def __call__(self, table: Table, progress: bool = False) -> FloatArray:
        """Return each row's score. A real row is not its own neighbour."""
        points = self._points(table)
        around = nearest(points, self._real, _NEIGHBOURS + 1, progress=progress)[0]
        is_own = np.isin(row_hashes(table), self._hashes)[:, np.newaxis]
        usual = np.where(is_own, around[:, 1:], around[:, :-1]).mean(axis=1)
        closest = nearest(points, self._fake, progress=progress)[0][:, 0]
        return self.folded(np.log((usual + _ROUNDING) / (closest + _ROUNDING)))

    def folded(self, scores: FloatArray) -> FloatArray:
        """Apply the ``peak``, if there is one."""
        return scores if self.peak is None else -np.abs(scores - self.peak)

    def _points(self, table: Table) -> FloatArray:
        """Return numbers as normal scores and levels as corners. Wide features stay as they are."""
        if not self._is_ranked and table.is_plain:
            return np.ascontiguousarray(table.cells.T)
        parts = [guide(cells) for guide, cells in zip(self._guides, table.cells, strict=True)]
        return np.hstack(parts, dtype=np.float32)


@dataclass(frozen=True)
class _Guide:
    """A column as axes: a normal score between ``knots``, and a corner for each level."""

    knots: FloatArray
    scores: FloatArray
    levels: FloatArray

    def __call__(self, cells: FloatArray) -> FloatArray:
        at = np.nan_to_num(cells, nan=np.inf)[:, np.newaxis] == self.levels
        if not len(self.knots):
            return _LEVEL_STEP * at
        scores = np.nan_to_num(np.interp(cells, self.knots, self.scores))
        return np.column_stack([scores, _LEVEL_STEP * at])


def _guide(column: Column, cells: FloatArray) -> _Guide:
    gap = [np.inf] * bool(np.isnan(cells).any())
    values, counts = np.unique(present(cells), return_counts=True)
    if column.is_category or len(values) <= _FEW_VALUES:
        return _Guide(np.empty(0), np.empty(0), np.r_[commonest(cells, _MOST_LEVELS), gap])
    shares = (np.cumsum(counts) - counts / 2) / counts.sum()
    kept = np.unique(
        np.searchsorted(shares, np.linspace(shares[0], shares[-1], _QUANTILES)).clip(
            max=len(values) - 1
        )
    )
    return _Guide(values[kept], special.ndtri(shares[kept]), np.array(gap))


@dataclass(frozen=True, kw_only=True)
class Membership(Score):
    """The share of training rows that an attack finds while it wrongly picks 10 % of other rows.

    Its ``floor`` is 0.1, which guessing finds.

    Attributes
    ----------
    at_one_percent
        The share that it finds while it wrongly picks 1 %.
    train_scores, held_out_scores
        The scores of the rows that were examined. A higher one is likelier a training row's.
    train_rows
        The positions of those training rows, counted from 0.
    """

    floor: float = 0.1
    pvalue: float = 1.0
    at_one_percent: Estimate
    train_scores: FloatArray = field(compare=False, repr=False)
    held_out_scores: FloatArray = field(compare=False, repr=False)
    train_rows: IntArray = field(compare=False, repr=False)
    attack: Attack = field(compare=False, repr=False)

    @property
    def leaks(self) -> bool:
        """Whether training rows stand out beyond chance. False does not mean that they are safe."""
        return self.status == "ok" and self.pvalue <= LEAK_LEVEL

    @property
    def evidence(self) -> str:
        """What the attack finds, in a sentence."""
        cause = ""
        if self.attack.peak is not None:
            cause = (
                ", because generated rows keep further from training rows than from others, as "
                "they do when near copies have been filtered out"
            )
        return (
            f"Someone with the generated rows can pick out {100 * self.value:.1f} % of the "
            f"training rows while wrongly picking 10 % of other real rows, and "
            f"{100 * self.at_one_percent.value:.1f} % while wrongly picking 1 %{cause}."
        )


def membership(
    train: Any, held_out: Any, fake: Any, *, rng: Seed = 0, progress: bool = False
) -> Membership:
    """Return the share of training rows that the generated rows give away, at 10 % false positives.

    From 0 to 1; lower is better, and guessing finds 0.1. It is one attack of many, so a low share
    is no guarantee of privacy. :func:`ganeval_numba.audit` gives the same with words and a figure.

    Parameters
    ----------
    train, held_out
        The rows that the model learnt from, and at least 50 other rows of the same population.
    fake
        All the generated rows that would be released.
    """
    known, unseen, generated = read_tables(train=train, held_out=held_out, fake=fake)
    return membership_of(known, unseen, generated, as_rng(rng), progress=progress)


def membership_of(
    train: Table,
    held_out: Table,
    fake: Table,
    generator: np.random.Generator,
    *,
    most_rows: int = _MOST_SCORED,
    progress: bool = False,
) -> Membership:
    """Attack aligned tables, and score at most so many training and held-out rows."""
    held_out, notes = _without_overlap(train, held_out)
    if min(len(train), len(held_out)) < MIN_ROWS:
        raise InputError(
            f"An audit needs {MIN_ROWS} training rows and {MIN_ROWS} held-out ones, and has "
            f"{len(train):,} and {len(held_out):,}. {' '.join(notes)}".strip()
        )
    attack = Attack(train.joined(held_out), fake, generator, min(4 * most_rows, _MOST_REFERENCE))
    rows = [some_rows(len(side), most_rows, generator) for side in (train, held_out)]
    inside, outside = (
        attack(side.take_rows(own), progress)
        for side, own in zip((train, held_out), rows, strict=True)
    )
    if max(len(train), len(held_out)) > most_rows:
        text = f"To save time, the audit scored at most {most_rows:,} training and held-out rows."
        notes.append(MethodNote(text, "some_rows"))
    is_member = _ranked(inside, outside, generator)
    by_nearness = _excess_at_the_top(is_member) / (1 - _FOR_AVOIDANCE)
    by_avoidance = _excess_at_the_top(~is_member) / _FOR_AVOIDANCE
    pvalue = min(by_nearness, by_avoidance)
    if by_avoidance <= min(by_nearness, LEAK_LEVEL):
        attack.peak = _likeliest(inside[::2], outside[::2])  # half, so as to flatter it little
        inside, outside = attack.folded(inside), attack.folded(outside)
        is_member = _ranked(inside, outside, generator)
    found = _found_at(0.1, is_member)
    result = Membership(
        found.value,
        found.interval,
        tuple(notes),
        floor_rows=(len(outside), len(inside)),
        pvalue=min(pvalue, 1),
        at_one_percent=_found_at(0.01, is_member),
        train_scores=inside,
        held_out_scores=outside,
        train_rows=rows[0],
        attack=attack,
    )
    other = _other_population(train, held_out, generator)
    return result.noted(*other, status="unreliable" if other else "ok")


def _ranked(inside: FloatArray, outside: FloatArray, generator: np.random.Generator) -> BoolArray:
    """Mark the members, from the highest score down. Ties fall at random, as an attacker's must."""
    order = np.lexsort((generator.random(len(inside) + len(outside)), -np.r_[inside, outside]))
    return order < len(inside)


def _likeliest(inside: FloatArray, outside: FloatArray) -> float:
    """Return the score near which the most members lie, for a tenth of the others."""
    peaks = np.quantile(outside, np.arange(0.05, 1, 0.1))[:, np.newaxis]
    reach = np.quantile(np.abs(outside - peaks), 0.1, axis=1, keepdims=True)
    return float(peaks[np.argmax((np.abs(inside - peaks) <= reach).sum(axis=1)), 0])


def _excess_at_the_top(is_marked: BoolArray) -> float:
    """Return the p-value for marked rows being commoner than others at the head of a ranking."""
    marked, others = int(is_marked.sum()), int((~is_marked).sum())
    tops = [is_marked[: math.ceil(share * len(is_marked))] for share in _TOPS]
    return len(tops) * min(excess_pvalue(top.sum(), marked, (~top).sum(), others) for top in tops)


def _found_at(rate: float, is_member: BoolArray) -> Estimate:
    """Return the share of members ranked above that ``rate`` of the others, with its interval."""
    members, others = int(is_member.sum()), int((~is_member).sum())
    above = np.cumsum(is_member)[~is_member] / members
    noise = 1.96 * math.sqrt(rate * (1 - rate) / others)  # of the threshold
    low, value, high = np.interp(
        rate + np.array([-noise, 0, noise]), np.arange(1, others + 1) / (others + 1), above
    )
    own = 1.96 * math.sqrt(max(value * (1 - value), 1 / members) / members)
    return Estimate(
        value,
        (
            max(value - math.hypot(own, value - low), 0),
            min(value + math.hypot(own, high - value), 1),
        ),
    )


def _without_overlap(train: Table, held_out: Table) -> tuple[Table, list[str]]:
    """Drop held-out rows that are training rows, if more are than chance explains."""
    known = row_hashes(train)
    counts, is_shared = (
        np.unique(known, return_counts=True)[1],
        np.isin(row_hashes(held_out), known),
    )
    by_chance = int(counts[counts > 1].sum()), len(train)
    if excess_pvalue(int(is_shared.sum()), len(held_out), *by_chance) > 0.001:
        return held_out, []
    text = (
        f"{is_shared.sum():,} of the {len(held_out):,} held-out rows overlap the training rows, "
        "and were left out of the audit."
    )
    return held_out.take_rows(np.flatnonzero(~is_shared)), [Note(text, "not_held_out")]


def _other_population(
    train: Table, held_out: Table, generator: np.random.Generator
) -> Sequence[str]:
    first, second = (
        side.take_rows(some_rows(len(side), _ROWS_FOR_POPULATION, generator))
        for side in (train, held_out)
    )
    area = detection_of(first, second, generator, with_clues=False)
    if area.interval is None or area.interval[0] <= _OTHER_POPULATION:
        return []
    text = (
        "The held-out rows come from another population than the training rows: a classifier tells "
        f"them apart {100 * area.value:.0f} % of the time, without any generated row. So the audit "
        "cannot tell a leak from that difference. Split one table at random into the two."
    )
    return [Note(text, "other_population")]
