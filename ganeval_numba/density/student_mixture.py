"""Mixtures of Student t distributions, of which Gaussian mixtures are the limit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import digamma

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.kernels.student_mixture import squared_mahalanobis

# Above this, a squared distance would overflow single precision.
_FARTHEST = 1e30


@dataclass(frozen=True)
class StudentMixture:
    """The density ``Σ_k w_k t_ν(x; μ_k, Σ_k)``; with infinite ``freedom`` ν it is Gaussian.

    Nothing is checked. Points are given as ``columns``, C-ordered (features, rows).
    """

    weights: FloatArray
    means: FloatArray
    scatters: FloatArray
    freedom: float = math.inf

    @cached_property
    def _factors(self) -> FloatArray:
        return np.linalg.cholesky(self.scatters)

    def log_density(self, columns: FloatArray) -> FloatArray:
        """Return ``log p(x)`` for each point."""
        return self.explain(columns)[0]

    def explain(self, columns: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return ``log p(x)``, each component's share of each point, and the squared distances.

        The last two are (components, rows). Single precision makes the logarithms and
        exponentials several times faster, and its error of 1e-5 nats is far below that of a fit.
        """
        features, freedom = len(columns), self.freedom
        squares = squared_mahalanobis(columns, self.means, np.linalg.inv(self._factors))
        squares = np.minimum(squares, _FARTHEST, out=squares).astype(np.float32)
        if math.isinf(freedom):
            log_norm = -features / 2 * math.log(2 * math.pi)
            terms = squares * -0.5
        else:
            power = (freedom + features) / 2
            log_norm = math.lgamma(power) - math.lgamma(freedom / 2)
            log_norm -= features / 2 * math.log(freedom * math.pi)
            terms = np.log(1 + squares / freedom) * -power
        log_volumes = np.log(np.diagonal(self._factors, axis1=1, axis2=2)).sum(axis=1)
        terms += (np.log(self.weights) - log_volumes).astype(np.float32)[:, np.newaxis]
        largest = terms.max(axis=0)
        terms -= largest
        # Denormal numbers are slow, and add nothing.
        shares = np.exp(np.maximum(terms, -60, out=terms), out=terms)
        totals = shares.sum(axis=0)
        shares /= totals
        return (largest + np.log(totals)).astype(np.float64) + log_norm, shares, squares

    def sample(self, n: int, rng: np.random.Generator) -> FloatArray:
        """Draw ``n`` rows, grouped by component."""
        noise = rng.standard_normal((n, self.means.shape[1]))
        if not math.isinf(self.freedom):
            noise *= np.sqrt(self.freedom / rng.chisquare(self.freedom, (n, 1)))
        groups = np.split(noise, np.cumsum(rng.multinomial(n, self.weights))[:-1])
        parts = zip(self.means, self._factors, groups, strict=True)
        return np.concatenate([mean + group @ factor.T for mean, factor, group in parts])

    def with_freedom(self, freedom: float) -> "StudentMixture":
        """Change the tails, rescaling so that a typical point keeps its distance."""
        scale = math.exp(_mean_log_stretch(self.freedom) - _mean_log_stretch(freedom))
        return replace(self, scatters=self.scatters * scale, freedom=freedom)


def _mean_log_stretch(freedom: float) -> float:
    """Return E log(ν/χ²_ν): how much farther out than a Gaussian's a t's squared distances lie."""
    return 0.0 if math.isinf(freedom) else math.log(freedom / 2) - float(digamma(freedom / 2))
