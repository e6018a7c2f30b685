"""What separates the report's reverse KL from the true one, a cause at a time."""

import numpy as np
from scipy.special import logsumexp

from ganeval_numba.core.checks import FloatArray, Seed, as_rng
from ganeval_numba.metrics.divergence.report_metric import report_divergences
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.sampling.resampling import metropolis_hastings


def correction_ladder(
    gan: GAN, truth: GaussianMixture, proposals: int, rng: Seed = 0
) -> dict[str, float]:
    """Read the reverse KL on one batch of proposals, removing one cause of error at each rung.

    The first rung is the report's pipeline. The last is the mean of the exact log ratio.
    """
    generator = as_rng(rng)
    fake = gan.sample(proposals, generator)
    logits, ideal_logits = gan.logits(fake), truth.log_density(fake) - gan.log_density(fake)

    def through_kde(rule: str) -> float:
        retrieved = fake[metropolis_hastings(logits, rule, generator).indices]
        return report_divergences(retrieved, fake).reverse_kl

    return {
        "the report's pipeline": through_kde("released"),
        "with exact Metropolis-Hastings": through_kde("exact"),
        "and no KDE blur": _kl_to_reweighted(logits),
        "and the ideal discriminator": _kl_to_reweighted(ideal_logits),
        "and what G never proposes": float(-ideal_logits.mean()),
    }


def _kl_to_reweighted(logits: FloatArray) -> float:
    """Return the KL from equally weighted proposals to the same ones weighted by exp(logit)."""
    return float(logsumexp(logits) - np.log(len(logits)) - logits.mean())
