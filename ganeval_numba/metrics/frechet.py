"""The Fréchet distance between Gaussians fitted to two samples, and its bias-corrected form."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, Seed, as_count, as_rng, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import interval_through_root
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, Note
from ganeval_numba.data.moments import Moments, centred_blocks, growing_moments
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import read_sets
from ganeval_numba.metrics.protocols import whole_set_notes

_Side = FloatArray | Moments

_NORMAL_QUANTILE = 1.959964
_EPSILON = float(np.finfo(np.float64).eps)
# Up to this rank, singular values are cheap; they keep the digits that squaring would lose.
_SVD_RANK = 512
_SMALLEST_PUBLISHED_SUBSET = 5000


def fid(
    real: ArrayLike | Moments,
    fake: ArrayLike | Moments,
    *,
    intervals: bool = False,
    interval: bool = False,
) -> Estimate:
    """Fréchet distance between Gaussians fitted to two sets of features.

    FID = ‖μ₁ − μ₂‖² + tr Σ₁ + tr Σ₂ − 2 tr (Σ₁Σ₂)^½, from 0 upwards; lower is better.

    It sees only means and covariances, and it is biased upwards by a term in 1 / rows, so compare
    values only at equal sample sizes, or use ``fid_infinity``. Values are comparable with
    published ones only for features of the 2015 Inception network.

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features), at most 10,000 features, or their ``Moments``.
    intervals, interval
        Either spelling adds a 95 % interval for the *mean FID at these sample sizes*, bias
        included. A side given as ``Moments`` counts as exact.

    References
    ----------
    Heusel et al. (2017), GANs trained by a two time-scale update rule converge to a local Nash
    equilibrium.

    Examples
    --------
    >>> real = np.random.default_rng(0).normal(size=(1000, 2))
    >>> round(fid(real, real + [3, 4]).value, 6)  # the squared shift
    25.0
    """
    sets = read_sets(real=real, fake=fake)
    sides = _as_side(sets[0], min_rows=2), _as_side(sets[1], min_rows=2)
    first, second = _moments(sides[0], "real"), _moments(sides[1], "fake")
    estimate = fid_from_moments(first, second, sides if intervals or interval else None)[0]
    return estimate.noted(*whole_set_notes(*sets))


def fid_from_moments(
    first: Moments, second: Moments, sides: tuple[_Side, _Side] | None
) -> tuple[Estimate, list[FloatArray]]:
    """Return FID and, given the checked ``sides`` behind the moments, its interval and influences.

    The influences are each row's first-order effect on FID: an array for each side, empty for one
    given as ``Moments``. The variance of FID is about the sum of ``var(array) / len(array)``; where
    the two laws are equal, that overstates it twofold.
    """
    value = frechet_distance(first, second)
    notes = _rank_notes(first.rows, second.rows, len(first.mean))
    if sides is None:
        return Estimate(value, notes=notes), []
    influences = _influences(sides, first, second)
    return Estimate(value, interval_through_root(value, _margin(influences)), notes), influences


def fid_infinity(
    real: ArrayLike | Moments,
    fake: ArrayLike,
    *,
    points: int = 15,
    intervals: bool = False,
    rng: Seed = 0,
    progress: bool = False,
    interval: bool = False,
) -> Estimate:
    """FID extrapolated to unlimited samples.

    FID is computed on nested random subsets, from 5,000 generated rows (or half of them, if that
    is fewer) to all, and the intercept of a least-squares line against 1 / rows is reported. From
    0 upwards; lower is better. It is as blind as FID to all but two moments, noisier, and keeps
    some bias when the subsets have few rows for their features.

    Parameters
    ----------
    real
        Samples are thinned in step with ``fake``, which removes the bias of both sides.
        ``Moments`` stay fixed, as in the source, so the real side's share of the bias remains.
    fake
        Samples of shape (rows, features).
    points
        The number of subset sizes. Each costs one Fréchet distance.
    intervals, interval
        Either spelling adds a 95 % interval, if every subset has more rows than features.

    References
    ----------
    Chong and Forsyth (2020), Effectively unbiased FID and Inception Score and where to find them.
    """
    points = as_count(points, "points", minimum=2, maximum=1000)
    generator = as_rng(rng)
    sets = read_sets(real=real, fake=fake)
    sides = _as_side(sets[0], min_rows=4), _as_side(replace(sets[1], whole_set=None), min_rows=4)
    if isinstance(sides[1], Moments):
        raise InputError("fid_infinity draws subsets of fake, so it needs rows, not statistics.")
    rows = len(sides[1])
    sizes = np.unique(
        np.linspace(min(_SMALLEST_PUBLISHED_SUBSET, rows // 2), rows, points).astype(int)
    )
    subsets = zip(
        _thinned(sides[0], sizes, generator, "real"),
        _thinned(sides[1], sizes, generator, "fake"),
        strict=True,
    )
    distances, singular = [], False
    for first, second in progress_bar(subsets, label="FID∞", enabled=progress, total=len(sizes)):
        distances.append(frechet_distance(first, second))
        singular = singular or bool(_rank_notes(first.rows, second.rows, len(first.mean)))
    weights = np.linalg.pinv(np.column_stack([np.ones(len(sizes)), rows / sizes]))[0]
    intercept = float(weights @ distances)
    notes = []
    if singular:
        notes.append(
            Note(
                "This extrapolates FID from subsets of the rows, and the smallest have no more "
                "rows than features. So it still reads high, and has no interval. Use more rows, "
                "or kid.",
                "singular_subsets",
            )
        )
    if isinstance(sides[0], Moments):
        notes.append(
            Note(
                "The real side is given as statistics, so the bias that comes from its sample size "
                "could not be removed.",
                "real_statistics",
            )
        )
    if intercept < 0:
        notes.append(
            Note(
                "FID, extrapolated to infinitely many rows, came out below zero "
                f"({intercept:.3g}), so 0 is reported.",
                "below_zero",
            )
        )
    if singular or not (intervals or interval):
        return Estimate(max(intercept, 0)).noted(*notes, status="unreliable" if singular else "ok")
    # Means over nested subsets have a covariance of one over the larger size.
    inflation = math.sqrt(weights @ (rows / np.maximum.outer(sizes, sizes)) @ weights)
    margin = inflation * _margin(_influences(sides, first, second))
    low, high = np.add(interval_through_root(distances[-1], margin), intercept - distances[-1])
    low = min(low, intercept - margin)
    return Estimate(max(intercept, 0), (max(low, 0), max(high, 0)), tuple(notes))


def frechet_distance(first: Moments, second: Moments) -> float:
    """Return the squared 2-Wasserstein distance between two Gaussians, singular or not."""
    traces = float(first.covariance.trace() + second.covariance.trace())
    spread = 1 - 2 * float(_cross_roots(first, second, traces or 1.0).sum())
    if spread < 8 * len(first.mean) * _EPSILON:  # what rounding leaves of equal covariances
        spread = 0.0
    return float(np.sum((first.mean - second.mean) ** 2)) + traces * spread


def _cross_roots(first: Moments, second: Moments, unit: float) -> FloatArray:
    """Return the singular values of F₁ᵀF₂, whose sum is tr (Σ₁Σ₂)^½, without any matrix root.

    They are in ``unit``, so that their squares can neither overflow nor vanish.
    """
    if len(first.mean) > _SVD_RANK and first.cholesky is not None and second.cholesky is not None:
        # F₁ᵀΣ₂F₁, for a third of the work of two general products.
        scaled = second.covariance.T / unit, first.cholesky / math.sqrt(unit)
        gram = scipy.linalg.lapack.dsygst(*scaled, itype=2, lower=True, overwrite_a=True)[0]
    else:
        cross = first.factor.T @ second.factor
        cross /= unit
        if min(cross.shape) <= _SVD_RANK:
            return scipy.linalg.svdvals(cross)
        gram = (cross @ cross.T if len(cross) <= cross.shape[1] else cross.T @ cross).T
    return np.sqrt(scipy.linalg.eigvalsh(gram, overwrite_a=True, driver="ev").clip(min=0))


def _influences(sides: tuple[_Side, _Side], first: Moments, second: Moments) -> list[FloatArray]:
    # A centred row x moves FID by 2 x·(μ − μ′) + xᵀ(I − T)x, where T transports its own Gaussian
    # to the other. With F₁ᵀF₂ = U S Vᵀ, T is A Aᵀ for A = F₂ V S^−½ (real) or F₁ U S^−½ (fake).
    left, roots, right = scipy.linalg.svd(first.factor.T @ second.factor, full_matrices=False)
    kept = roots > len(first.mean) * _EPSILON * roots.max(initial=0)
    influences: list[FloatArray] = []
    for samples, own, other, axes in (
        (sides[0], first, second, right.T),
        (sides[1], second, first, left),
    ):
        if isinstance(samples, Moments):
            influences.append(np.empty(0))
            continue
        transport_root = other.factor @ (axes[:, kept] / np.sqrt(roots[kept]))
        effects = np.concatenate(
            [
                np.vecdot(block, block + 2 * (own.mean - other.mean))
                - np.square(block @ transport_root).sum(axis=1)
                for block in centred_blocks(samples, np.arange(len(samples)), own.mean)
            ]
        )
        influences.append(effects - effects.mean())
    return influences


def _margin(influences: list[FloatArray]) -> float:
    largest = max(np.abs(side).max(initial=0) for side in influences)
    if largest and not 1e-140 < largest < 1e140:
        raise InputError(
            "The variance of FID is beyond float64 at this scale. Rescale the features."
        )
    variances = [side.var(ddof=1) / len(side) for side in influences if len(side)]
    if not variances:
        raise InputError("An interval needs the rows of real or fake, but both are statistics.")
    return _NORMAL_QUANTILE * math.sqrt(sum(variances))


def _as_side(samples: Samples, *, min_rows: int) -> _Side:
    stored = samples.statistics or samples.whole_set
    return stored or as_samples(samples, samples.name, min_rows=min_rows, keep_float32=True)


def _moments(side: _Side, name: str) -> Moments:
    return side if isinstance(side, Moments) else Moments.of(side, name)


def _thinned(
    side: _Side, fake_sizes: np.ndarray, generator: np.random.Generator, name: str
) -> Iterator[Moments]:
    if isinstance(side, Moments):
        return itertools.repeat(side, len(fake_sizes))
    sizes = np.maximum(fake_sizes * len(side) // fake_sizes[-1], 2)
    return growing_moments(side, generator.permutation(len(side)), sizes.tolist(), name)


def _rank_notes(real_rows: int | None, fake_rows: int | None, width: int) -> tuple[str, ...]:
    fewest = min((rows for rows in (real_rows, fake_rows) if rows is not None), default=math.inf)
    if fewest > width:
        return ()
    return (
        Note(
            f"With only {fewest:,} rows for {width:,} features, the covariance cannot be estimated "
            "(it is singular) and FID reads far too high. Use more rows, or kid, which has no such "
            "bias.",
            "singular_covariance",
        ),
    )
