"""The one decoder whose likelihood is known, for checking estimates of likelihood."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, Seed, as_positive, as_samples
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.models.mlp import MLP


class LinearGaussian:
    """The model z ~ N(0, I), x ~ N(Wz, noise_variance × I), for a random matrix W.

    Attributes
    ----------
    decoder
        The map z → Wz, as a network of one layer.
    marginal
        The distribution of x, which is N(0, WWᵀ + noise_variance × I).
    """

    def __init__(
        self, latent_dim: int, features: int, noise_variance: float, rng: Seed = 0
    ) -> None:
        variance = as_positive(noise_variance, "noise_variance")
        self.decoder = MLP.random((latent_dim, features), rng=rng)
        weights = self.decoder.weights[0]
        covariance = weights @ weights.T + variance * np.eye(features)
        self.marginal = GaussianMixture([1], np.zeros((1, features)), covariance)

        posterior_precision = np.eye(latent_dim) + weights.T @ weights / variance
        self._to_posterior_mean = np.linalg.solve(posterior_precision, weights.T / variance).T
        self._log_variances = -np.log(np.diag(posterior_precision))

    def encode(self, points: ArrayLike) -> tuple[FloatArray, FloatArray]:
        """Return the means and log variances of the diagonal Gaussian with the highest ELBO."""
        rows = as_samples(points, "points", width=len(self._to_posterior_mean))
        return rows @ self._to_posterior_mean, np.tile(self._log_variances, (len(rows), 1))


#: The rows a side, the level and the number of runs behind the published power.
ROWS, LEVEL, RUNS = 500, 0.05, 200

_CORNERS = 20.0 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])


class PowerSetting(NamedTuple):
    """``draw(generator, rows)`` gives two samples, and ``published`` is the best test's power."""

    draw: Callable[..., tuple[FloatArray, FloatArray]]
    published: float


def four_modes(
    generator: np.random.Generator, rows: int = ROWS, *, width: float
) -> tuple[FloatArray, FloatArray]:
    """Draw four unit Gaussians twice; in the second sample, one has deviation ``width``."""
    modes = generator.integers(4, size=(2, rows))
    noise = generator.normal(size=(2, rows, 2))
    noise[1, modes[1] == 0] *= width
    real, fake = _CORNERS[modes] + noise
    return real, fake


def perturbed_uniform(
    generator: np.random.Generator, rows: int = ROWS, *, features: int, amplitude: float
) -> tuple[FloatArray, FloatArray]:
    """Draw from the unit cube, and from it with four bumps or dips along each axis."""
    signs = generator.choice([-1, 1], size=(2,) * features)
    fake = np.empty((0, features))
    while len(fake) < rows:
        proposals = generator.random((3 * rows, features))
        quarters, within = np.divmod(4 * proposals, 1)
        bumps = (-1) ** quarters * np.exp(1 - 1 / np.maximum(4 * within * (1 - within), 1e-9))
        density = 1 + amplitude * signs[tuple(quarters.T.astype(int) // 2)] * bumps.prod(axis=1)
        fake = np.vstack([fake, proposals[(1 + amplitude) * generator.random(3 * rows) < density]])
    return generator.random((rows, features)), fake[:rows]


#: The power is the best of MMD-FUSE, MMDAgg, AutoML and the median bandwidth in their results.
POWER_SETTINGS = {
    f"One mode of four {width:g} times as wide": PowerSetting(
        partial(four_modes, width=width), power
    )
    for width, power in ((0.7, 0.51), (1.6, 0.675), (2, 0.945))
} | {
    f"Bumps of {amplitude:g} in {features}-D": PowerSetting(
        partial(perturbed_uniform, features=features, amplitude=amplitude), power
    )
    for features, amplitude, power in (
        (1, 0.3, 0.605),
        (1, 0.5, 0.985),
        (2, 0.6, 0.485),
        (2, 1, 0.995),
    )
}
