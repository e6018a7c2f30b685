"""Gaussian mixtures: the distributions whose density we know exactly."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular
from scipy.special import logsumexp

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_count,
    as_numbers,
    as_rng,
    as_samples,
    as_weights,
)
from ganeval_numba.base.errors import InputError


class GaussianMixture:
    """The density ``p(x) = Σ_k w_k N(x; μ_k, Σ_k)``.

    Parameters
    ----------
    weights : (components,)
        Non-negative; they are scaled to sum to one.
    means : (components, features)
    covariances
        One variance for all components, one variance each (components,), one matrix for all
        (features, features), or one matrix each (components, features, features).
    """

    def __init__(self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        self.means = as_samples(means, "means").copy()
        self.weights = as_weights(weights, "weights", size=len(self.means))
        self.covariances = _as_covariances(covariances, *self.means.shape)
        try:
            self._factors = np.linalg.cholesky(self.covariances)
        except np.linalg.LinAlgError as error:
            raise InputError("covariances must be positive definite.") from error

    def __repr__(self) -> str:
        return "GaussianMixture({} components, {} features)".format(*self.means.shape)

    def sample(self, n: int, rng: Seed = 0) -> FloatArray:
        """Draw ``n`` independent rows."""
        n, generator = as_count(n, "n", minimum=0), as_rng(rng)
        components = generator.choice(len(self.weights), size=n, p=self.weights)
        points = generator.standard_normal((n, self.means.shape[1]))
        for component, (mean, factor) in enumerate(zip(self.means, self._factors, strict=True)):
            chosen = components == component
            points[chosen] = mean + points[chosen] @ factor.T
        return points

    def log_density(self, points: ArrayLike) -> FloatArray:
        """Return the exact ``log p(x)`` of each row."""
        features = self.means.shape[1]
        log_determinants = np.log(np.diagonal(self._factors, axis1=1, axis2=2)).sum(axis=1)
        with np.errstate(divide="ignore"):  # a weight may be zero
            log_peaks = np.log(self.weights) - log_determinants - features * np.log(2 * np.pi) / 2
        return logsumexp(log_peaks - self.mahalanobis(points) ** 2 / 2, axis=1)

    def mahalanobis(self, points: ArrayLike) -> FloatArray:
        """Return each row's distance from each mean, in that component's standard deviations."""
        rows = as_samples(points, "points", min_rows=0, width=self.means.shape[1])
        return np.column_stack(
            [
                np.linalg.norm(solve_triangular(factor, (rows - mean).T, lower=True), axis=0)
                for mean, factor in zip(self.means, self._factors, strict=True)
            ]
        )


def _as_covariances(values: ArrayLike, components: int, features: int) -> FloatArray:
    given = as_numbers(values, "covariances")
    shape = (components, features, features)
    if given.shape not in ((), shape[:1], shape[1:], shape):
        raise InputError(
            f"covariances must be one number or have shape {shape[:1]}, {shape[1:]} or {shape}, "
            f"not {given.shape}."
        )
    if not np.isfinite(given).all():
        raise InputError("covariances must be finite.")
    if given.ndim < 2:
        given = given[..., np.newaxis, np.newaxis] * np.eye(features)
    matrices = np.broadcast_to(given, shape).copy()
    if not np.allclose(matrices, matrices.mT, atol=1e-9 * np.abs(matrices).max()):
        raise InputError("covariances must be symmetric.")
    return matrices
