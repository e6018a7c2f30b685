"""Log density ratios from the rows near each row: kernel estimates, and nearest neighbours."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma
from sklearn.neighbors import NearestNeighbors

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.density.kde import GaussianKDE
from ganeval_numba.ratio.readings import Reading, Terms, depth_below_edge, js_terms
from ganeval_numba.ratio.rows import Side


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


NEIGHBOURS = 5


@dataclass(frozen=True)
class _Balls:
    """Around each query, the smallest ball that holds k rows of a sample besides the query."""

    distances: FloatArray
    members: IntArray
    log_mass: FloatArray  # unbiased for the log of the ball's probability

    @property
    def radii(self) -> FloatArray:
        return np.maximum(self.distances[:, -1], np.finfo(float).tiny)


def read_with_neighbours(real: Side, fake: Side, _: np.random.Generator) -> tuple[Reading, Reading]:
    """Apply the estimator of Wang, Kulkarni and Verdú, at the real rows and at the fake rows."""
    return _read(real, fake), _read(fake, real)


def _variance_from_members(side: Side, members: IntArray, shares: FloatArray) -> float:
    """Return the variance that the rows of ``side`` bring to a weighted sum over their balls."""
    k = members.shape[1]
    influence = np.bincount(members.ravel(), np.repeat(shares / k, k), len(side.rows))
    return float(np.sum((influence - influence.sum() * side.weights / side.size) ** 2))


def _read(own: Side, other: Side) -> Reading:
    near_own, near_other = _balls(own, own.rows), _balls(other, own.rows)
    log_volume_ratio = own.rows.shape[1] * (np.log(near_other.radii) - np.log(near_own.radii))
    log_ratios = near_own.log_mass - near_other.log_mass + log_volume_ratio
    variance = _variance_from_members(other, near_other.members, own.weights / own.size)
    js = _js_terms(own, other, near_own, near_other)
    # Neighbours vote on each other, which about doubles the variance of the mean vote.
    return Reading(
        Terms(log_ratios, variance=variance), Terms(js, variance=own.variance_of_mean(js))
    )


def _js_terms(own: Side, other: Side, near_own: _Balls, near_other: _Balls) -> FloatArray:
    """Estimate log(2 p_own / (p_own + p_other)) from the two masses inside the smaller ball."""
    radii = np.minimum(near_own.radii, near_other.radii)[:, np.newaxis]
    shares = []
    for side, balls in ((own, near_own), (other, near_other)):
        inside: BoolArray = balls.distances <= radii
        shares.append((side.weights[balls.members] * inside).sum(axis=1) / side.size)
    # Counting the row itself, and digamma in place of log, remove the bias of so few votes.
    unit = 1 / own.size
    votes = shares[0] / unit + 1
    return math.log(2) + digamma(votes) - digamma(votes + shares[1] / unit)


def _balls(side: Side, queries: FloatArray) -> _Balls:
    # Uneven weights are noisier, so it takes more rows to learn as much.
    k = min(round(NEIGHBOURS * len(side.rows) / side.size), 4 * NEIGHBOURS)
    distances, members = _nearest(side.rows, queries, k + 1)
    # A query that is one of the rows, or a copy of one, is not its own neighbour.
    is_row = (side.rows[members[:, 0]] == queries).all(axis=1, keepdims=True)
    distances = np.where(is_row, distances[:, 1:], distances[:, :-1])
    members = np.where(is_row, members[:, 1:], members[:, :-1])
    weights = side.weights[members]
    mean = weights.mean(axis=1)
    log_of_mean_bias = weights.var(axis=1, ddof=1) / (2 * k * mean**2)
    return _Balls(distances, members, digamma(k) + np.log(mean / side.size) + log_of_mean_bias)


def _nearest(rows: FloatArray, queries: FloatArray, k: int) -> tuple[FloatArray, IntArray]:
    return NearestNeighbors(n_neighbors=k).fit(rows).kneighbors(queries)
