"""Log density ratios from a cross-fitted kernel density estimate for each sample."""

from collections.abc import Callable

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.density.kde import GaussianKDE
from ganeval_numba.metrics.divergence.estimator.readings import (
    Reading,
    Terms,
    depth_below_edge,
    js_terms,
)
from ganeval_numba.metrics.divergence.estimator.rows import Side


def read_with_kernels(real: Side, fake: Side, rng: np.random.Generator) -> tuple[Reading, Reading]:
    """Compare kernel density estimates, at the real rows and at the fake rows."""
    sides = (real, fake)
    densities = [_kernel_densities(side, rng) for side in sides]
    at = [[density(side.rows) for side in sides] for density in densities]
    readings = []
    for own, other in ((0, 1), (1, 0)):
        # An outlying row is nearly impossible without its own kernel, which marks no edge.
        lowest = sides[other].seen(at[other][other]).min() - 1
        at_other_rows = np.maximum(sides[other].held_out(at[other][other]), lowest)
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
