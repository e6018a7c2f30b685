"""Pairs of distributions with exact densities, on which divergence estimators can be marked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.stats import multivariate_t, ortho_group

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.models.mixture import GaussianMixture


class Distribution(Protocol):
    """Anything that can be sampled and has an exact density, such as a mixture or a GAN."""

    def sample(self, n: int, rng: Seed = 0) -> FloatArray:
        """Draw ``n`` independent rows."""

    def log_density(self, points: FloatArray, /) -> FloatArray:
        """Return ``log p(x)`` for each row."""


@dataclass(frozen=True)
class KnownPair:
    """Two distributions, seen through an invertible ``warp``, which changes no divergence."""

    name: str
    real: Distribution
    fake: Distribution
    warp: Callable[[FloatArray], FloatArray] = np.asarray

    @property
    def features(self) -> int:
        """The number of columns."""
        return self.real.sample(1).shape[1]

    def sample(self, n: int, rng: Seed = 0) -> tuple[FloatArray, FloatArray]:
        """Draw ``n`` real and ``n`` fake rows."""
        generator = as_rng(rng)
        real, fake = self.real.sample(n, generator), self.fake.sample(n, generator)
        return self.warp(real), self.warp(fake)

    def truth(self, n: int = 200_000, rng: Seed = 0) -> dict[str, float]:
        """Return the three divergences, by averaging the exact log ratio over ``n`` rows a side."""
        generator = as_rng(rng)
        log_ratios = []
        for own, other in ((self.fake, self.real), (self.real, self.fake)):
            rows = own.sample(n, generator)
            log_ratios.append(own.log_density(rows) - other.log_density(rows))
        return {
            "reverse_kl": float(log_ratios[0].mean()),
            "forward_kl": float(log_ratios[1].mean()),
            "js_divergence": float(np.mean(np.log(2) - np.logaddexp(0, -np.array(log_ratios)))),
        }


def known_pairs() -> list[KnownPair]:
    """Return the bench's pairs, in order of dimension. Trained GANs are the caller's to add."""
    modes = np.array([[0.2, 0.8], [0.8, 0.2]])
    two = GaussianMixture([1, 1], modes, 0.1**2)
    grid = np.mgrid[-2:3, -2:3].reshape(2, -1).T
    clusters = 2.5 * np.eye(8)[:4] @ _rotation(8)
    twins = np.outer([3, -3], _rotation(32)[0])
    return [
        KnownPair("heavy-tailed real", _Student(3, np.zeros(1)), _normal(1)),
        KnownPair("log-normal", _normal(1), _normal(1, shift=1), np.exp),
        KnownPair("equal", two, two),
        KnownPair("reweighted", two, GaussianMixture([4, 1], modes, 0.1**2)),
        KnownPair("widened", two, GaussianMixture([1, 1], modes, 0.15**2)),
        KnownPair("narrowed", two, GaussianMixture([1, 1], modes, 0.05**2)),
        KnownPair("shifted", two, GaussianMixture([1, 1], modes + 0.1, 0.1**2)),
        KnownPair("dropped mode", two, GaussianMixture([1], modes[:1], 0.1**2)),
        KnownPair("invented mode", two, GaussianMixture([2, 2, 1], [*modes, [0.5, 0.5]], 0.1**2)),
        KnownPair("heavy tails", _Student(3, np.zeros(2)), _Student(3, np.ones(2))),
        KnownPair("banana", _normal(2), _normal(2, shift=1, width=0.8), _bend),
        KnownPair("swirl", _normal(2), GaussianMixture([1], [[0, 0]], np.diag([1, 0.1])), _swirl),
        KnownPair(
            "25 modes, widened",
            GaussianMixture(np.ones(25), grid, 0.05**2),
            GaussianMixture(np.linspace(1, 4, 25), grid, 0.07**2),
        ),
        KnownPair(
            "four clusters",
            GaussianMixture([1, 1, 1, 1], clusters, 0.5),
            GaussianMixture([8, 4, 2, 1], clusters, 0.35),
        ),
        KnownPair("bananas", _normal(8), _normal(8, shift=1.2, width=0.9), _bend),
        KnownPair("far apart", _normal(8), _normal(8, shift=8)),
        KnownPair("heavy tails, wide", _Student(4, np.zeros(16)), _Student(4, np.full(16, 0.4))),
        KnownPair("skewed columns", _normal(16), _normal(16, shift=1, width=0.85), np.exp),
        KnownPair("Laplace columns", _Laplace(np.zeros(16)), _Laplace(np.full(16, 0.3))),
        KnownPair("equal, wide", _normal(32), _normal(32), _correlate),
        KnownPair("shifted and widened", _normal(32), _normal(32, shift=1, width=1.2), _correlate),
        KnownPair(
            "reweighted, wide", GaussianMixture([1, 1], twins, 1), GaussianMixture([9, 1], twins, 1)
        ),
        KnownPair("bananas, wide", _normal(32), _normal(32, shift=1.5, width=0.95), _bend),
        KnownPair("waves", _normal(32), _normal(32, shift=1.5), _ripple),
    ]


@dataclass(frozen=True)
class _Student:
    freedom: float
    centre: FloatArray

    def sample(self, n: int, rng: Seed = 0) -> FloatArray:
        return multivariate_t.rvs(
            self.centre, df=self.freedom, size=n, random_state=as_rng(rng)
        ).reshape(n, -1)

    def log_density(self, points: FloatArray) -> FloatArray:
        return multivariate_t.logpdf(points, self.centre, df=self.freedom)


@dataclass(frozen=True)
class _Laplace:
    centre: FloatArray

    def sample(self, n: int, rng: Seed = 0) -> FloatArray:
        return as_rng(rng).laplace(self.centre, size=(n, len(self.centre)))

    def log_density(self, points: FloatArray) -> FloatArray:
        return -(np.abs(points - self.centre) + np.log(2)).sum(axis=1)


def _normal(features: int, shift: float = 0, width: float = 1) -> GaussianMixture:
    """Return a round Gaussian whose mean lies ``shift`` along the diagonal."""
    return GaussianMixture([1], np.full((1, features), shift / np.sqrt(features)), width**2)


def _rotation(features: int) -> FloatArray:
    return ortho_group.rvs(features, random_state=0)


def _correlate(rows: FloatArray) -> FloatArray:
    """Stretch the axes by 0.1 to 3, and rotate."""
    return rows * np.geomspace(0.1, 3, rows.shape[1]) @ _rotation(rows.shape[1])


def _bend(rows: FloatArray) -> FloatArray:
    """Bend each pair of columns into a parabola, and rotate."""
    first, second = np.split(rows, 2, axis=1)
    return np.hstack([first, second + 0.7 * first**2]) @ _rotation(rows.shape[1])


def _ripple(rows: FloatArray) -> FloatArray:
    """Bend each pair of columns into a sine wave, and rotate."""
    first, second = np.split(rows, 2, axis=1)
    return np.hstack([first, second + np.sin(2 * first)]) @ _rotation(rows.shape[1])


def _swirl(rows: FloatArray) -> FloatArray:
    """Turn each point of the plane about the origin, by as many radians as it is far from it."""
    points = rows[:, 0] + 1j * rows[:, 1]
    turned = points * np.exp(1j * np.abs(points))
    return np.column_stack([turned.real, turned.imag])
