"""Preparing two samples for density estimation, by steps that leave every divergence unchanged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr
from scipy.special import ndtri

from ganeval_numba.core.checks import BoolArray, FloatArray, IntArray

FOLDS = 4
MAX_ROWS = 20_000
# A value is a level of a discrete column if it holds this share of all rows, and recurs in both.
_LEVEL_SHARE, _LEVEL_ROWS = 0.005, 3
_SPIKE_SHARE, _SPIKE_ROWS = 0.02, 10
_RECURRING_SHARE = 0.01  # of the fake rows
# A column is merely rounded if nearly all its rows are tied, and no value holds many of them.
_TIED_SHARE, _COMMONEST_SHARE = 0.9, 0.25
_FEW_LEVELS, _LEVEL_WIDTH = 5, 0.12
# Single-precision rounding leaves about 1e-7 in a direction that should be empty.
_EMPTY = 1e-6
_FARTHEST = 1e9  # spreads from the centre; squares of more would swamp every sum


@dataclass(frozen=True)
class Side:
    """The distinct rows of one sample.

    Attributes
    ----------
    rows : (distinct, features)
    weights
        Proportional to how often each row occurs; their sum is the effective number of rows.
    folds
        Each row's fold. A row that occurs in both samples has the same fold in both.
    spike
        The largest share of the rows with one value in one column, which the other sample lacks.
        It is 0 unless that is more than chance.
    """

    rows: FloatArray
    weights: FloatArray
    folds: IntArray
    spike: float = 0.0

    @cached_property
    def size(self) -> float:
        """The number of independent rows that would be as informative."""
        return float(self.weights.sum())

    @cached_property
    def in_fold(self) -> BoolArray:
        """Whether each row is in each fold, as (folds, rows)."""
        return self.folds == np.arange(FOLDS)[:, np.newaxis]

    @cached_property
    def columns(self) -> FloatArray:
        """The rows, as a C-ordered (features, rows) array."""
        return np.ascontiguousarray(self.rows.T)

    def mean(self, values: FloatArray) -> float:
        """Average one value per distinct row over the sample."""
        return float(self.weights @ values) / self.size

    def variance_of_mean(self, values: FloatArray) -> float:
        """Return the squared standard error of :meth:`mean`."""
        return float(np.sum((self.weights * (values - self.mean(values))) ** 2)) / self.size**2

    def held_out(self, by_fold: FloatArray) -> FloatArray:
        """From (folds, rows) values, pick for each row that of the fit which never saw it."""
        return by_fold[self.folds, np.arange(len(self.rows))]

    def seen(self, by_fold: FloatArray) -> FloatArray:
        """From (folds, rows) values, average for each row those of the fits trained on it."""
        return np.where(self.in_fold, 0, by_fold).sum(axis=0) / (FOLDS - 1)


def prepare(
    real: FloatArray, fake: FloatArray, rng: np.random.Generator
) -> tuple[Side, Side, list[str]]:
    """Return both samples without units, ties, repeats or redundant columns, and notes on that."""
    notes, samples = [], []
    for name, rows in (("real", real), ("fake", fake)):
        if len(rows) > MAX_ROWS:
            notes.append(f"A random {MAX_ROWS:,} of the {len(rows):,} {name} rows were used.")
            rows = rows[np.sort(rng.choice(len(rows), MAX_ROWS, replace=False))]
        samples.append(rows)
    pooled: FloatArray = np.concatenate(samples, dtype=np.float64)
    is_fake = np.arange(len(pooled)) >= len(samples[0])
    distinct, identity = np.unique(pooled, axis=0, return_inverse=True)
    kept = independent_columns(_standardise(distinct))
    if dropped := sorted(set(range(pooled.shape[1])) - set(kept)):
        notes.append(
            f"Columns left out: {len(dropped)}. In both samples they are constant, "
            "or the same linear combination of the others."
        )
    distinct = distinct[:, kept]
    spikes = [
        _spike(distinct[np.unique(identity[side])], distinct[identity[~side]])
        for side in (~is_fake, is_fake)
    ]
    discrete = [_has_levels(column[identity], is_fake, len(kept) == 1) for column in distinct.T]
    if any(discrete):
        notes.append(
            f"Columns with values that recur in both samples: {sum(discrete)}. "
            "Their ties were broken at random, which changes no divergence."
        )
        if all(discrete) and _rows_recur_in_both(identity, is_fake):
            distinct, identity = distinct[identity], np.arange(len(pooled))
        for column in np.flatnonzero(discrete):
            distinct[:, column] = _break_ties(distinct[:, column], rng)
    distinct = _standardise(distinct)

    counts = [np.bincount(identity[side], minlength=len(distinct)) for side in (~is_fake, is_fake)]
    # Deal the rows of one sample, then those of both, then those of the other, so folds are even.
    order = np.lexsort((rng.random(len(distinct)), np.sign(counts[1]) - np.sign(counts[0])))
    folds = np.argsort(order) % FOLDS
    sides = []
    for name, count, spike in zip(("real", "fake"), counts, spikes, strict=True):
        present = count > 0
        weights = count[present] * (count.sum() / (count**2).sum())
        sides.append(Side(distinct[present], weights, folds[present], spike))
        if present.sum() < 0.99 * count.sum():
            notes.append(
                f"The {count.sum():,} {name} rows hold repeats, which count as weights. "
                f"Distinct rows: {present.sum():,}; effective size: {weights.sum():,.0f}."
            )
    return sides[0], sides[1], notes


def independent_columns(rows: FloatArray) -> list[int]:
    """Return as many columns as there are directions in which standardised rows vary."""
    # Shrinking a row keeps the rank, and stops one wild row from dwarfing all the others.
    offsets = rows - rows[np.abs(rows - np.median(rows, axis=0)).sum(axis=1).argmin()]
    offsets /= np.maximum(np.abs(offsets).max(axis=1, keepdims=True), 1)
    triangle, pivots = qr(offsets, mode="r", pivoting=True)
    lengths = np.abs(np.diagonal(triangle))
    return sorted(pivots[: np.count_nonzero(lengths > _EMPTY * lengths[0])].tolist())


def _standardise(rows: FloatArray) -> FloatArray:
    rows = np.ldexp(rows, -np.frexp(np.abs(rows).max(axis=0))[1])  # exact, and cannot overflow
    low, centre, high = np.quantile(rows, [0.05, 0.5, 0.95], axis=0)
    spread = np.where(high > low, high - low, np.ptp(rows, axis=0)) / 3.29  # a Gaussian's σ
    with np.errstate(over="ignore"):
        return np.clip((rows - centre) / np.where(spread > 0, spread, 1), -_FARTHEST, _FARTHEST)


def _has_levels(column: FloatArray, is_fake: BoolArray, alone: bool) -> bool:
    _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    in_fake = np.bincount(level, is_fake)
    in_both = np.minimum(in_fake, counts - in_fake) >= _LEVEL_ROWS
    # With no other column to part them, rows tied on even a fine grid would pass for copies.
    tied = counts[in_both].sum() if alone else counts[in_both].max(initial=0)
    return bool(tied >= _LEVEL_SHARE * len(column))


def _spike(own: FloatArray, other: FloatArray) -> float:
    tallest = 0
    for column, rival in zip(own.T, other.T, strict=True):
        values, counts = np.unique(column, return_counts=True)
        common = counts >= max(_SPIKE_ROWS, _SPIKE_SHARE * len(own))
        tallest = counts[common][~np.isin(values[common], rival)].max(initial=tallest)
    return tallest / len(own)


def _rows_recur_in_both(identity: IntArray, is_fake: BoolArray) -> bool:
    """Tell equal rows that a coarse grid produces by chance from copies of one draw."""
    return bool(np.isin(identity[is_fake], identity[~is_fake]).mean() > _RECURRING_SHARE)


def _break_ties(column: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Spread each value over a range of its own, so that the column gains a density."""
    values, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(values) <= _FEW_LEVELS:
        # Separate clusters keep the ratio's steps, which a smooth fit would round off.
        return rng.normal(level, _LEVEL_WIDTH)
    noise, shares = rng.random(len(column)), counts / len(column)
    if shares[counts > 1].sum() >= _TIED_SHARE and shares.max() <= _COMMONEST_SHARE:
        # Undoing the rounding keeps the shapes that mixtures fit well.
        values = _standardise(values)
        gaps = np.diff(values)
        widths = np.minimum(np.append(gaps, np.inf), np.insert(gaps, 0, np.inf))
        return values[level] + (noise - 0.5) * widths[level]
    return ndtri((np.argsort(np.lexsort((noise, column))) + 0.5) / len(column))
