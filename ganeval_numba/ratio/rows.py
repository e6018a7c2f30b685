"""Preparing two samples for density estimation, by steps that leave every divergence unchanged."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy.linalg import qr
from scipy.special import ndtr

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.results import MethodNote, Note

# A value is a level of its column if it holds this share of all rows, and recurs in both samples.
_LEVEL_SHARE, _LEVEL_ROWS = 0.005, 3
_FEW_LEVELS, _MOST_LEVELS = 10, 60
# A level is a point mass, and no effect of rounding, if it is this much commoner than those beside.
_STANDS_OUT = 5
_SPIKE_SHARE, _SPIKE_ROWS = 0.02, 10
#: The spread of the cluster that stands for a level, where the clusters are one apart.
LEVEL_WIDTH = 0.12


def has_levels(column: FloatArray, is_fake: BoolArray, alone: bool) -> bool:
    """Say whether a column has gaps, or values that recur in both samples."""
    _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    in_fake = np.bincount(level, is_fake)
    in_both = np.minimum(in_fake, counts - in_fake) >= _LEVEL_ROWS
    # With no other column to part them, rows tied on even a fine grid would pass for copies.
    tied = counts[in_both].sum() if alone else counts[in_both].max(initial=0)
    return bool(tied >= _LEVEL_SHARE * len(column) or np.isinf(column).any())


def has_few_values(column: FloatArray) -> bool:
    """Say whether a column is better read as categories than as numbers."""
    return len(np.unique(column)) <= _FEW_LEVELS


def as_codes(column: FloatArray) -> IntArray:
    """Return each value's rank by how common it is. The rarest of many share one rank."""
    _, first, level, counts = np.unique(column, True, True, True)
    by_count = np.argsort(np.lexsort((first, -counts)))
    return np.minimum(by_count, _MOST_LEVELS)[level]


def spread_out(
    column: FloatArray, noise: FloatArray, in_real: BoolArray
) -> tuple[FloatArray, IntArray]:
    """Undo a column's rounding, and move its point masses into a column of codes.

    Rows in a point mass get stand-in values that follow the other real rows, and so say nothing. A
    gap is infinite, and counts as a point mass. ``noise`` is standard normal, one value a row.
    """
    values, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    beside = np.maximum(np.append(counts[1:], 1), np.insert(counts[:-1], 0, 1))
    is_mass = (counts > _STANDS_OUT * beside) & (counts >= _LEVEL_SHARE * len(column))
    is_mass |= np.isinf(values)
    spaces = np.diff(np.minimum(values, np.finfo(np.float32).max))
    widths = np.minimum(np.append(spaces, np.inf), np.insert(spaces, 0, np.inf))
    spread = column + (ndtr(noise) - 0.5) * np.where(is_mass, 0, widths)[level]
    in_mass = is_mass[level]
    model = np.sort(spread[~in_mass & in_real])
    if len(model) < _FEW_LEVELS:
        model = np.sort(noise)
    spread[in_mass] = np.interp(ndtr(noise[in_mass]), np.linspace(0, 1, len(model)), model)
    return spread, (np.cumsum(is_mass) * is_mass)[level]


def _spike(own: FloatArray, other: FloatArray) -> float:
    """Return the largest share of a column that has one value, which ``other`` lacks."""
    values, counts = np.unique(own, return_counts=True)
    # Too common to be missing from the other sample by chance.
    common = counts >= max(_SPIKE_ROWS, len(own) * max(_SPIKE_SHARE, _SPIKE_ROWS / len(other)))
    return counts[common][~np.isin(values[common], other)].max(initial=0) / len(own)


FOLDS = 4
MAX_ROWS = 20_000
_RECURRING_SHARE = 0.01  # of the fake rows
# Single-precision rounding leaves about 1e-7 in a direction that should be empty.
_EMPTY = 1e-6
_FARTHEST = 1e9  # spreads from the centre; squares of more would swamp every sum

_Fit = TypeVar("_Fit")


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
    origins
        For each row as it was given, its place in ``rows``.
    memory
        Where fits are kept from one call to the next.
    """

    rows: FloatArray
    weights: FloatArray
    folds: IntArray
    spike: float = 0.0
    origins: IntArray = field(default_factory=lambda: np.empty(0, int))
    memory: dict[bytes, Any] = field(default_factory=dict)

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

    def remember(self, fit: Callable[[], _Fit]) -> _Fit:
        """Return ``fit()``, or what it gave last time if the rows and folds were just the same."""
        key = hashlib.sha256(np.c_[self.rows, self.weights, self.folds].tobytes()).digest()
        if key not in self.memory:
            self.memory.clear()
            self.memory[key] = fit()
        return self.memory[key]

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
    real: FloatArray,
    fake: FloatArray,
    rng: np.random.Generator,
    categories: BoolArray | None = None,
) -> tuple[Side, Side, list[str]]:
    """Return both samples without units, ties, repeats or redundant columns, and notes on that.

    A gap is infinite. Columns marked as ``categories``, and those with few values, become a
    line of clusters. As far as can be, the real side does not depend on the fake one, so that its
    fit can be used again.
    """
    pooled: FloatArray = np.concatenate([real, fake], dtype=np.float64)
    is_fake = np.arange(len(pooled)) >= len(real)
    notes: list[str] = []
    distinct, identity = np.unique(pooled, axis=0, return_inverse=True)
    spikes = np.array(
        [
            list(map(_spike, distinct[np.unique(identity[side])].T, pooled[~side].T))
            for side in (~is_fake, is_fake)
        ]
    )
    is_coded = np.zeros(real.shape[1], bool) if categories is None else categories.copy()
    kept = _informative_columns(distinct, is_coded)
    if dropped := real.shape[1] - len(kept):
        notes.append(
            MethodNote(
                f"The estimate leaves out {dropped} of the columns. In both sets they are constant "
                "or follow exactly from the others, so they add nothing."
            )
        )
    distinct, is_coded = distinct[:, kept], is_coded[kept]
    levelled = [has_levels(column[identity], is_fake, len(kept) == 1) for column in distinct.T]
    is_tied = is_coded | np.array(levelled, bool) | spikes[:, kept].any(axis=0)
    is_coded |= is_tied & np.array([has_few_values(column) for column in distinct.T], bool)
    if kept and is_tied.all() and _rows_recur_in_both(identity, is_fake):
        distinct, identity = distinct[identity], np.arange(len(pooled))
    counts = [np.bincount(identity[side], minlength=len(distinct)) for side in (~is_fake, is_fake)]

    # The real rows draw first, from a stream of their own.
    in_real, streams = counts[0] > 0, rng.spawn(2)
    noise, folds = np.empty((2, *distinct.shape)), np.empty(len(distinct), int)
    for rows, stream in zip((in_real, ~in_real), streams, strict=True):
        folds[rows] = stream.permutation(rows.sum()) % FOLDS
        noise[:, rows] = stream.standard_normal((2, rows.sum(), len(kept)))
    distinct, codes = _without_ties(distinct, identity, noise[0], in_real, is_tied, is_coded)
    clusters = codes + LEVEL_WIDTH * noise[1][:, : codes.shape[1]]
    distinct = np.hstack([distinct, _standardise(clusters, in_real)])

    sides = []
    given = np.split(identity, [len(real)])
    names, tallest = ("real", "generated"), spikes.max(axis=1)
    for name, count, spike, places in zip(names, counts, tallest, given, strict=True):
        present = count > 0
        weights = count[present] * (count.sum() / (count**2).sum())
        origins = np.cumsum(present)[places] - 1
        sides.append(Side(distinct[present], weights, folds[present], spike, origins))
        if present.sum() < 0.99 * count.sum():
            text = (
                f"Only {present.sum():,} of the {count.sum():,} {name} rows are distinct. With "
                f"their repeats they are worth about {weights.sum():,.0f} independent rows."
            )
            notes.append(Note(text, "repeats"))
    return sides[0], sides[1], notes


def independent_columns(rows: FloatArray) -> list[int]:
    """Return as many columns as there are directions in which standardised rows vary."""
    # Shrinking a row keeps the rank, and stops one wild row from dwarfing all the others.
    offsets = rows - rows[np.abs(rows - np.median(rows, axis=0)).sum(axis=1).argmin()]
    offsets /= np.maximum(np.abs(offsets).max(axis=1, keepdims=True), 1)
    triangle, pivots = qr(offsets, mode="r", pivoting=True)
    lengths = np.abs(np.diagonal(triangle))
    return sorted(pivots[: np.count_nonzero(lengths > _EMPTY * lengths[0])].tolist())


def _without_ties(
    distinct: FloatArray,
    identity: IntArray,
    noise: FloatArray,
    in_real: BoolArray,
    is_tied: BoolArray,
    is_coded: BoolArray,
) -> tuple[FloatArray, IntArray]:
    """Return standardised columns that have a density, and codes for whatever has none."""
    rows, codes = _standardise(distinct, in_real), np.zeros(distinct.shape, int)
    for column in np.flatnonzero(is_coded):
        codes[identity, column] = as_codes(distinct[identity, column])
    for column in np.flatnonzero(is_tied & ~is_coded):
        spread, codes[:, column] = spread_out(rows[:, column], noise[:, column], in_real)
        rows[:, [column]] = _standardise(spread[:, np.newaxis], in_real)
    return rows[:, ~is_coded], codes[:, codes.any(axis=0)]


def _informative_columns(rows: FloatArray, is_category: BoolArray) -> list[int]:
    """Leave out constants, and numbers that other numbers determine."""
    varies = (rows != rows[0]).any(axis=0)
    numbers = np.flatnonzero(varies & ~is_category & np.isfinite(rows).all(axis=0))
    if len(numbers):
        independent = independent_columns(_standardise(rows[:, numbers], np.ones(len(rows), bool)))
        varies[np.delete(numbers, independent)] = False
    return np.flatnonzero(varies).tolist()


def _standardise(rows: FloatArray, in_real: BoolArray) -> FloatArray:
    """Give each column the centre and spread of a standard normal in the real rows. Keep gaps."""
    scaled = rows.copy()
    for column in scaled.T:
        known = np.isfinite(column)
        # Exact, and it keeps differences from overflowing.
        column[:] = np.ldexp(column, -np.frexp(np.abs(column[known]).max())[1])
        ruler = column[known & in_real]
        ruler = ruler if len(ruler) and np.ptp(ruler) > 0 else column[known]
        low, centre, high = np.quantile(ruler, [0.05, 0.5, 0.95])
        spread = (high - low or np.ptp(ruler)) / 3.29 or 1.0
        with np.errstate(over="ignore"):
            column[known] = np.clip((column[known] - centre) / spread, -_FARTHEST, _FARTHEST)
    return scaled


def _rows_recur_in_both(identity: IntArray, is_fake: BoolArray) -> bool:
    """Tell equal rows that a coarse grid produces by chance from copies of one draw."""
    return bool(np.isin(identity[is_fake], identity[~is_fake]).mean() > _RECURRING_SHARE)
