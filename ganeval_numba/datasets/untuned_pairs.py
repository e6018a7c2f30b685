"""Pairs with exact densities that played no part in the design of the divergence estimators.

They measure how well those do on laws that they were not made for. Never tune on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit, softmax

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.datasets.known_pairs import KnownPair
from ganeval_numba.models.mixture import GaussianMixture


def untuned_pairs() -> list[KnownPair]:
    """Return the pairs, in order of dimension."""
    columns, turn = _Columns, stats.ortho_group.rvs(6, random_state=1)
    line = np.outer(np.arange(6), np.ones(4))
    return [
        KnownPair("gamma", columns([stats.gamma(2)]), columns([stats.gamma(4, scale=0.7)])),
        KnownPair("Pareto", columns([stats.pareto(1.5)]), columns([stats.pareto(4)])),
        KnownPair("beta", columns([stats.beta(0.7, 0.7)] * 2), columns([stats.beta(2, 3)] * 2)),
        KnownPair("ring", _chain(2, 0), _chain(2, 0.6, shift=0.5), _ring),
        KnownPair("counts", columns([stats.poisson(4)] * 3), columns([stats.poisson(3)] * 3)),
        KnownPair("proportions", _chain(3, 0), _chain(3, 0.5, shift=0.4), _proportions),
        KnownPair(
            "six in a line",
            GaussianMixture(np.ones(6), line, 0.4),
            GaussianMixture([5, 1, 3, 1, 1, 4], line + 0.2, 0.3),
        ),
        KnownPair("funnel", _chain(5, 0), _chain(5, 0.4, shift=0.3), _funnel),
        KnownPair(
            "turned exponentials",
            columns([stats.expon()] * 6),
            columns([stats.expon(scale=0.65)] * 6),
            lambda rows: rows @ turn,
        ),
        KnownPair(
            "unlike columns",
            columns([stats.gumbel_r(), stats.lognorm(1), stats.uniform(), stats.t(3)] * 2),
            columns([stats.gumbel_r(0.4), stats.lognorm(0.7), stats.beta(2, 2), stats.t(8)] * 2),
        ),
        KnownPair("running products", _chain(8, 0), _chain(8, 0.4), _running_products),
        KnownPair("squashed series", _chain(12, 0.8), _chain(12, 0.9), lambda x: expit(2 * x)),
        KnownPair("random network", _chain(12, 0), _chain(12, 0.2, shift=0.35), _network),
        KnownPair("cubed series", _chain(20, 0.3), _chain(20, 0.5), lambda rows: rows + rows**3),
        KnownPair(
            "Weibull",
            columns([stats.weibull_min(1.2)] * 24),
            columns([stats.weibull_min(1.5)] * 24),
        ),
        KnownPair("long series", _chain(40, 0.5), _chain(40, 0.35)),
    ]


@dataclass(frozen=True)
class _Columns:
    """Independent columns, each with one of SciPy's frozen laws."""

    laws: Sequence[Any]

    def sample(self, n: int, rng: Seed = 0) -> FloatArray:
        generator = as_rng(rng)
        return np.array([law.rvs(n, generator) for law in self.laws], float).T

    def log_density(self, points: FloatArray) -> FloatArray:
        logs = [
            getattr(law, "logpmf" if hasattr(law.dist, "pmf") else "logpdf") for law in self.laws
        ]
        return np.sum([log(column) for log, column in zip(logs, points.T, strict=True)], axis=0)


def _chain(features: int, correlation: float, shift: float = 0) -> GaussianMixture:
    """Return standard normal columns, each with this correlation to the next."""
    apart = np.abs(np.subtract.outer(range(features), range(features)))
    return GaussianMixture([1], np.full((1, features), shift), [correlation**apart])


def _ring(rows: FloatArray) -> FloatArray:
    points = np.exp(0.15 * rows[:, 0] + 2j * np.pi * stats.norm.cdf(rows[:, 1]))
    return np.column_stack([points.real, points.imag])


def _proportions(rows: FloatArray) -> FloatArray:
    return softmax(np.column_stack([rows, np.zeros(len(rows))]), axis=1)


def _funnel(rows: FloatArray) -> FloatArray:
    return np.column_stack([rows[:, 0], rows[:, 1:] * np.exp(rows[:, :1] * 0.7)])


def _running_products(rows: FloatArray) -> FloatArray:
    return np.exp(0.3 * rows.cumsum(axis=1))


def _network(rows: FloatArray) -> FloatArray:
    for layer in range(2):
        rows = rows @ stats.ortho_group.rvs(rows.shape[1], random_state=layer)
        rows = np.maximum(rows, 0.5 * rows)
    return rows
