"""The cross-fitted log ratio of two tables' laws, which the divergences and ``refine`` share.

Counts measure the values that only one side has, and the chain rule's networks the rest. Columns
that have a density may also go to mixtures, which are used as far as held-out rows favour them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.data.conditions import trend
from ganeval_numba.data.geometry import identities
from ganeval_numba.data.rules import Formula, learn_rules
from ganeval_numba.data.table import Table
from ganeval_numba.ratio.cells import is_smooth
from ganeval_numba.ratio.chain import Chain
from ganeval_numba.ratio.foreign import Answers, answers, find_foreign
from ganeval_numba.ratio.mixtures import SmoothColumns
from ganeval_numba.ratio.rows import FOLDS

# Beside other columns, mixtures are worth their time only for so few rows, or close relations.
_FEW_ROWS, _CLOSE = 3000, 0.8
_MOST_SMOOTH = 24
_LEAST_SPREAD = 0.25
#: No sample that we could hold confirms a larger ratio than this, in nats.
SUREST = 12.0


class Terms(NamedTuple):
    """The parts of ``log(p_fake / p_real)`` at some rows.

    Attributes
    ----------
    networks : (rows, columns)
        Each column's term, given the columns before it, by the networks and the counts.
    mixtures
        The sum of the smooth columns' terms by the mixtures, or 0 if there are none.
    """

    networks: FloatArray
    mixtures: FloatArray
    foreign: Answers


class Ratio:
    """Learns from two aligned tables. The ratio at a row never rests on that row.

    Parameters
    ----------
    given
        The places of the columns that are conditions, whose own terms are left out.
    units
        For the real and then the generated rows, a number that is equal for rows that depend on one
        another. They share a fold. By default those are the copies of a row.
    is_for_means
        Whether to keep the mean of the terms unbiased, at some cost to each of them.

    Attributes
    ----------
    order
        The places of the columns, in the order of the chain rule and of all terms.
    smooth
        Marks, in that order, the columns that the mixtures cover.
    held_out
        The terms at the real and then the generated rows.
    by_fold : (folds, rows, columns)
        The networks' terms there under each fold's fit, whether it saw the row or not.
    """

    def __init__(
        self,
        real: Table,
        fake: Table,
        rng: np.random.Generator,
        given: Sequence[int] = (),
        units: IntArray | None = None,
        is_for_means: bool = True,
    ) -> None:
        self.is_fake = np.arange(len(real) + len(fake)) >= len(real)
        self.units = identities(real.joined(fake)) if units is None else units
        self.folds = deal(self.units, self.is_fake, rng)
        smooth = smooth_columns(real, fake)
        rank = [0 if n in given else 1 if n in smooth else 2 for n in range(len(real.columns))]
        self.order = np.argsort(rank, kind="stable")
        real, fake = (side.take_columns(self.order) for side in (real, fake))
        pool, rules = real.joined(fake), learn_rules(real)
        self.foreign = find_foreign(real, fake, rules, len(given))
        found = answers(self.foreign, pool)
        derived = {rule.places[-1] for rule in rules if isinstance(rule, Formula)}
        covered = [n for n, place in enumerate(self.order) if place in smooth and n not in derived]
        if given:
            pool = _given_the_conditions(pool, covered, len(given), len(real))
            real, fake = (pool.take_rows(np.flatnonzero(self.is_fake == side)) for side in (0, 1))
        self.chain = Chain(real, fake, self.folds, len(given), rng)
        self.by_fold = self.chain.by_fold() * ~found.hidden
        self.smooth, self._mixtures = np.zeros(len(rank), bool), None
        if set(given) <= set(smooth) and _suits_mixtures(real, fake, covered, len(given)):
            self.smooth[[n for n in covered if n >= len(given)]] = True
            conditions = sum(n < len(given) for n in covered)
            self._mixtures = SmoothColumns(
                pool, covered, conditions, self.is_fake, self.folds, rng, is_for_means
            )
        held_out = self.by_fold[self.folds, np.arange(len(pool))]
        self.held_out = self._terms(pool, self.folds, held_out, found)

    def at(self, table: Table, rng: np.random.Generator) -> Terms:
        """Return the terms at rows that no fit has seen, if no column is given."""
        table, folds = table.take_columns(self.order), rng.integers(FOLDS, size=len(table))
        found = answers(self.foreign, table)
        return self._terms(table, folds, self.chain.at(table, folds) * ~found.hidden, found)

    def total(self, terms: Terms) -> FloatArray:
        """Return each row's log ratio, with the mixtures at their share."""
        return self._total(terms, self.mixtures_share)

    def calibrated(self, terms: Terms) -> FloatArray:
        """Return each row's log ratio, shrunk as far as held-out rows show it to be noise."""
        return (self._opinions(terms) @ self._calibration).clip(-2 * SUREST, 2 * SUREST)

    @cached_property
    def mixtures_share(self) -> float:
        """How sure it is that the mixtures tell held-out rows apart better than the networks do."""
        if self._mixtures is None:
            return 0.0
        signs = np.where(self.is_fake, -1, 1)
        losses = []
        # Each is taken at its best scale, since the networks are too sure of themselves.
        for share in (0, 1):
            logits = self._total(self.held_out, share).clip(-2 * SUREST, 2 * SUREST)
            opinions = np.column_stack([np.ones(len(logits)), logits])
            losses.append(np.logaddexp(0, signs * (opinions @ fit_slopes(opinions, self.is_fake))))
        gains = np.subtract(*np.minimum(losses, SUREST)) * balanced_weights(self.is_fake)
        return float(special.ndtr(gains.sum() / max(np.linalg.norm(gains), 1e-12)))

    @cached_property
    def _calibration(self) -> FloatArray:
        return fit_slopes(self._opinions(self.held_out), self.is_fake)

    def _opinions(self, terms: Terms) -> FloatArray:
        counted = (terms.foreign.coarse + terms.foreign.fine).sum(axis=1)
        learnt = terms.networks - terms.foreign.coarse - terms.foreign.fine
        parts = [learnt[:, self.smooth].sum(axis=1), learnt[:, ~self.smooth].sum(axis=1)]
        opinions = np.column_stack([np.ones(len(learnt)), counted, *parts, terms.mixtures])
        return opinions.clip(-2 * SUREST, 2 * SUREST)

    def _total(self, terms: Terms, share: float) -> FloatArray:
        replaced = (terms.networks - terms.foreign.fine)[:, self.smooth].sum(axis=1)
        return terms.networks.sum(axis=1, dtype=float) + share * (terms.mixtures - replaced)

    def _terms(self, table: Table, folds: IntArray, learnt: FloatArray, found: Answers) -> Terms:
        networks = np.maximum(learnt + found.coarse, found.least) + found.fine
        mixtures = self._mixtures.at(table, folds) if self._mixtures else np.zeros(len(table))
        return Terms(networks, mixtures, found)


def smooth_columns(real: Table, fake: Table) -> list[int]:
    """Return the places of the columns that have a density on both sides."""
    return [
        place
        for place, column in enumerate(real.columns)
        if all(is_smooth(column, side.cells[place]) for side in (real, fake))
    ]


def deal(units: IntArray, is_fake: BoolArray, rng: np.random.Generator) -> IntArray:
    """Return each row's fold, which is even on each side and the same for the rows of a unit."""
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    shuffled = rng.permutation(len(first))
    order = np.argsort(first)[shuffled]  # so that no fold depends on how units are numbered
    folds = np.empty(len(first), np.intp)
    folds[order[np.argsort(is_fake[first[order]], kind="stable")]] = np.arange(len(first)) % FOLDS
    return folds[unit]


def balanced_weights(is_fake: BoolArray) -> FloatArray:
    """Return weights under which both sets count as the smaller, so a logit is a log ratio."""
    sizes = np.bincount(is_fake)
    return (sizes.min() / sizes)[is_fake.astype(int)]


def fit_slopes(opinions: FloatArray, is_fake: BoolArray) -> FloatArray:
    """Fit a logistic regression whose first input is 1. A negative slope could only be noise."""
    weights, signs = balanced_weights(is_fake), np.where(is_fake, -1, 1)

    def loss_and_gradient(slopes: FloatArray) -> tuple[float, FloatArray]:
        logits = opinions @ slopes
        errors = weights * (special.expit(logits) - is_fake)
        return float(weights @ np.logaddexp(0, signs * logits)), errors @ opinions

    count = opinions.shape[1] - 1
    start, bounds = [0, *[0.5] * count], [(None, None), *[(0, 1.5)] * count]
    return optimize.minimize(loss_and_gradient, start, jac=True, bounds=bounds).x


def _given_the_conditions(pool: Table, smooth: list[int], given: int, real_rows: int) -> Table:
    """Standardise smooth columns by their real trend and spread, which changes no KL."""
    cells, conditions = pool.cells.astype(np.float64), pool.take_columns(range(given))
    for place in (place for place in smooth if place >= given):
        left = cells[place] - trend(cells[place], conditions, real_rows)
        usual = np.abs(left[:real_rows]).mean() or 1.0
        cells[place] = left / trend(np.abs(left), conditions, real_rows).clip(_LEAST_SPREAD * usual)
    return Table(pool.columns, cells)


def _suits_mixtures(real: Table, fake: Table, covered: list[int], given: int) -> bool:
    rows, width = min(len(real), len(fake)), len(covered)
    if not covered or covered[-1] < given or width > _MOST_SMOOTH or rows < 4 * width * (width + 3):
        return False
    if given or rows <= _FEW_ROWS or width == len(real.columns):
        return True
    correlations = np.atleast_2d(np.corrcoef(real.cells[covered]))
    return bool(np.linalg.eigvalsh(correlations)[0] < 1 - _CLOSE)
