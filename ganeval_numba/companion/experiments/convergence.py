"""Whether a training run is usable. The rule never looks at acceptance rates."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ganeval_numba.base.checks import Seed
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.mixture import GaussianMixture

_SAMPLES = 5000
_TOLERANCE = 0.05

CONVERGENCE_RULE = (
    f"D averages {0.5 - _TOLERANCE} to {0.5 + _TOLERANCE} on generated samples, "
    "and each mode gets at least half of its fair share of them"
)


@dataclass(frozen=True)
class Convergence:
    """The two measurements behind the rule.

    Attributes
    ----------
    mean_discriminator
        D's mean output on generated samples. The report asks for 0.5.
    least_served_mode
        Over the modes, the smallest ratio of the share of samples nearest to a mode to its
        weight. D can pass through 0.5 while G hops between modes; this catches such runs.
    """

    mean_discriminator: float
    least_served_mode: float

    @property
    def converged(self) -> bool:
        """Whether the run meets the rule."""
        return abs(self.mean_discriminator - 0.5) <= _TOLERANCE and self.least_served_mode >= 0.5


def convergence(gan: GAN, truth: GaussianMixture, rng: Seed = 0) -> Convergence:
    """Measure a GAN that was trained on samples of ``truth``."""
    fake = gan.sample(_SAMPLES, rng)
    counts = np.bincount(truth.mahalanobis(fake).argmin(axis=1), minlength=len(truth.weights))
    return Convergence(
        float(expit(gan.logits(fake)).mean()), float((counts / _SAMPLES / truth.weights).min())
    )
