"""Log density ratios from a cross-fitted density for each sample: mixtures, or kernels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.density.kde import GaussianKDE
from ganeval_numba.density.mixture_growth import grow_mixtures
from ganeval_numba.density.student_mixture import StudentMixture
from ganeval_numba.metrics.divergence.estimator.readings import (
    Reading,
    Terms,
    depth_below_edge,
    js_terms,
)
from ganeval_numba.metrics.divergence.estimator.rows import Side
from ganeval_numba.metrics.divergence.estimator.skew import straighten


@dataclass(frozen=True)
class MixtureFit:
    """One sample's mixtures, a fold each, and their (folds, rows) log-densities in both samples."""

    side: Side
    mixtures: Sequence[StudentMixture]
    at_own: FloatArray
    at_other: FloatArray
    #: What the noise of fitting costs a held-out log-density, at each row of the other sample.
    shortfall_at_other: FloatArray


def read_with_mixtures(real: Side, fake: Side, _: np.random.Generator) -> tuple[Reading, Reading]:
    """Compare mixtures fitted to each sample, at the real rows and at the fake rows."""
    of_real, of_fake = fit_mixtures(real, fake)
    return compare_mixtures(of_real, of_fake), compare_mixtures(of_fake, of_real)


def read_with_kernels(real: Side, fake: Side, rng: np.random.Generator) -> tuple[Reading, Reading]:
    """Compare kernel density estimates, at the real rows and at the fake rows."""
    sides = (real, fake)
    densities = [_kernel_densities(side, rng) for side in sides]
    at = [[density(side.rows) for side in sides] for density in densities]
    readings = []
    for own, other in ((0, 1), (1, 0)):
        at_other_rows = sides[other].held_out(at[other][other])
        log_other = sides[own].held_out(at[other][own])
        log_own = sides[own].held_out(at[own][own])
        # Only the other density varies by fold: a kernel on the row itself says nothing.
        by_fold = log_own - at[other][own]
        readings.append(
            Reading(
                Terms(log_own - log_other, by_fold),
                Terms(js_terms(log_own - log_other), js_terms(by_fold)),
                depth_below_edge(log_other, at_other_rows),
            )
        )
    return readings[0], readings[1]


def fit_mixtures(real: Side, fake: Side) -> tuple[MixtureFit, MixtureFit]:
    """Fit both samples, after straightening their skewed columns."""
    real, fake = straighten(real, fake)
    return _fit(real, fake), _fit(fake, real)


def compare_mixtures(own: MixtureFit, other: MixtureFit) -> Reading:
    """Read the log ratio at the rows of ``own``.

    A fit flatters the rows it has seen by as much as it short-changes new ones, to first order.
    Halfway between the two is therefore unbiased, which matters when there are many parameters.
    """
    side = own.side
    seen, held_out = side.seen(own.at_own), side.held_out(own.at_own)
    log_other = side.held_out(other.at_other)
    log_ratios = (seen + held_out) / 2 - log_other - other.shortfall_at_other
    js = (js_terms(seen - log_other) + js_terms(held_out - log_other)) / 2
    by_fold = own.at_own - other.at_other
    # That correction is only good to first order: allow a tenth of it either way.
    doubt = (side.mean((seen - held_out) / 2) + side.mean(other.shortfall_at_other)) / 10
    return Reading(
        Terms(log_ratios, by_fold, slack=(abs(doubt), abs(doubt))),
        Terms(js, js_terms(by_fold), slack=(abs(doubt) / 4, abs(doubt) / 4)),
        depth_below_edge(log_other, other.side.held_out(other.at_own)),
    )


def _fit(own: Side, other: Side) -> MixtureFit:
    mixtures = grow_mixtures(own.rows, own.weights, own.folds)
    at_own = np.array([mixture.log_density(own.columns) for mixture in mixtures])
    at_other = np.array([mixture.log_density(other.columns) for mixture in mixtures])
    # A stray row is impossible only to the fit that missed it; that is no measure of its density.
    at_own = np.maximum(at_own, own.seen(at_own).min() - 3)
    shortfalls = (own.seen(at_own) - own.held_out(at_own)) / 2
    carried = _carry_shortfalls(shortfalls, mixtures[0], own, other)
    return MixtureFit(own, mixtures, at_own, at_other, carried)


def _carry_shortfalls(
    shortfalls: FloatArray, mixture: StudentMixture, own: Side, other: Side
) -> FloatArray:
    """Carry the cost of fitting noise over from the fit's own rows to the other sample's.

    It is greater in a component with few rows. Within a Gaussian of d features it grows with the
    squared distance m, as ``1 + 2 (d + 1)(m − d) / (d (d + 3))`` times its mean.
    """
    shares: FloatArray = mixture.explain(own.columns)[1] * own.weights
    by_component = shares @ shortfalls / shares.sum(axis=1)
    _, shares, squares = mixture.explain(other.columns)
    d = len(own.columns)
    squares = np.minimum(squares, chdtri(d, 1 / own.size))  # no further than the rows go
    squares *= (1 + d / mixture.freedom) / (1 + squares / mixture.freedom)
    return by_component @ (shares * (1 + 2 * (d + 1) * (squares - d) / (d * (d + 3))))


def _kernel_densities(side: Side, rng: np.random.Generator) -> Callable[[FloatArray], FloatArray]:
    """Choose one kernel by cross-validation; return the (folds, rows) log-densities under it."""
    kernel = GaussianKDE(side.rows, "cv", weights=side.weights, rng=rng).covariance
    whitener = np.linalg.inv(np.linalg.cholesky(kernel)).T
    log_scale = np.log(np.diagonal(whitener)).sum()
    estimates = [
        GaussianKDE(side.rows[~held] @ whitener, 1.0, weights=side.weights[~held])
        for held in side.in_fold
    ]
    return lambda rows: (
        np.array([kde.log_density(rows @ whitener) for kde in estimates]) + log_scale
    )
