"""Log density ratios from nearest neighbours."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma
from sklearn.neighbors import NearestNeighbors

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.metrics.divergence.estimator.readings import Reading, Terms
from ganeval_numba.metrics.divergence.estimator.rows import Side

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
