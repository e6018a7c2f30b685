"""One Gaussian as the model of a mixture in the plane, where every integral can be done on a grid.

The Gaussian is the generator G(z) = μ + Lz with z ~ N(0, I). Its parameters θ are the two entries
of μ, the logs of the two diagonal entries of L, and the entry below them.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax

from ganeval_numba.base.checks import FloatArray, as_choice, as_count, as_samples
from ganeval_numba.models.mixture import GaussianMixture

DIVERGENCES = ("forward_kl", "reverse_kl", "js_divergence")
_DIFFERENCE_STEP = 1e-5


class SingleGaussianFit:
    """Divergences, best fits and gradients for one Gaussian against the mixture ``real``.

    The grid has ``grid_size`` points a side, and extends ``reach`` of the mixture's standard
    deviations each way. A Gaussian that is much wider than the mixture needs more of both.
    """

    def __init__(self, real: GaussianMixture, grid_size: int = 160, reach: float = 7.0) -> None:
        means = as_samples(real.means, "The mixture", width=2)
        mean = real.weights @ means
        spreads = real.covariances + np.einsum("ki,kj->kij", means - mean, means - mean)
        covariance = np.tensordot(real.weights, spreads, axes=1)
        #: θ for the Gaussian with the mixture's own mean and covariance, and for each component.
        self.moment_match = _parameters(mean, covariance)
        self.components = [_parameters(*pair) for pair in zip(means, real.covariances, strict=True)]

        axis = np.linspace(-reach, reach, as_count(grid_size, "grid_size", minimum=20))
        self._real = real
        self._unit_grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
        self._points = _generate(self.moment_match, self._unit_grid)
        self._log_real = log_softmax(real.log_density(self._points))

    def divergence(self, name: str, theta: FloatArray) -> float:
        """Return one of ``DIVERGENCES`` between the mixture and the Gaussian ``theta``, in nats."""
        # Normalised on the grid, a Gaussian gains nothing by slipping off it or between its points.
        log_real, log_fake = self._log_real, log_softmax(_log_density(theta, self._points))
        if as_choice(name, "name", DIVERGENCES) == "forward_kl":
            return _kl(log_real, log_fake)
        if name == "reverse_kl":
            return _kl(log_fake, log_real)
        log_middle = np.logaddexp(log_real, log_fake) - math.log(2)
        return (_kl(log_real, log_middle) + _kl(log_fake, log_middle)) / 2

    def descend(self, name: str, start: FloatArray) -> FloatArray:
        """Return the local minimum of a divergence that is reached from ``start``."""
        return minimize(lambda theta: self.divergence(name, theta), start).x

    def best(self, name: str) -> FloatArray:
        """Return the θ that minimises a divergence, searching from the whole and from each mode."""
        minima = [self.descend(name, start) for start in (self.moment_match, *self.components)]
        # Rounding makes the first of equally good modes win, whatever the last digits say.
        return min(minima, key=lambda theta: round(self.divergence(name, theta), 6))

    def divergence_gradient(self, name: str, theta: FloatArray) -> FloatArray:
        """Return the gradient of a divergence with respect to θ."""
        return _gradient(lambda moved: self.divergence(name, moved), theta)

    def generator_gradient(self, theta: FloatArray) -> FloatArray:
        """Return ∇θ E_z[−ln D*(G(z))], with D* the optimal discriminator for ``theta``, held fixed.

        This is the gradient that training follows. It integrates over latents, where the
        divergences integrate over samples, so it is an independent calculation.
        """
        prior = np.exp(log_softmax(-np.sum(self._unit_grid**2, axis=1) / 2))

        def loss(moved: FloatArray) -> float:
            fake = _generate(moved, self._unit_grid)
            logits = self._real.log_density(fake) - _log_density(theta, fake)
            return -float(prior @ log_expit(logits))

        return _gradient(loss, theta)


def as_gaussian(theta: FloatArray) -> GaussianMixture:
    """Return the distribution that ``theta`` describes."""
    factor = _factor(theta)
    return GaussianMixture([1], [theta[:2]], factor @ factor.T)


def _parameters(mean: FloatArray, covariance: FloatArray) -> FloatArray:
    factor = np.linalg.cholesky(covariance)
    return np.array([*mean, *np.log(np.diag(factor)), factor[1, 0]])


def _factor(theta: FloatArray) -> FloatArray:
    return np.array([[math.exp(theta[2]), 0.0], [theta[4], math.exp(theta[3])]])


def _generate(theta: FloatArray, latents: FloatArray) -> FloatArray:
    return theta[:2] + latents @ _factor(theta).T


def _log_density(theta: FloatArray, points: FloatArray) -> FloatArray:
    first, second = np.linalg.inv(_factor(theta)) @ (points - theta[:2]).T
    return -(first**2 + second**2) / 2 - theta[2] - theta[3] - math.log(2 * math.pi)


def _kl(log_first: FloatArray, log_second: FloatArray) -> float:
    return float(np.exp(log_first) @ (log_first - log_second))


def _gradient(function: Callable[[FloatArray], float], theta: FloatArray) -> FloatArray:
    shifts = _DIFFERENCE_STEP * np.eye(len(theta))
    rises = [function(theta + shift) - function(theta - shift) for shift in shifts]
    return np.array(rises) / (2 * _DIFFERENCE_STEP)
