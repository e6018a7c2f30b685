"""The one decoder whose likelihood is known, for checking estimates of likelihood."""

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
