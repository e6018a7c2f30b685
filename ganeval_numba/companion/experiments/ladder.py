"""What separates the report's reverse KL from the true one, a cause at a time."""

import numpy as np
from scipy.special import logsumexp

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.density.kde import GaussianKDE
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.sampling.resampling import metropolis_hastings


def correction_ladder(
    gan: GAN, truth: GaussianMixture | None, proposals: int, rng: Seed = 0
) -> dict[str, float]:
    """Read the reverse KL on one batch of proposals, removing one cause of error at each rung.

    The first rung is the report's pipeline. The last two need both exact densities, and are left
    out without a ``truth``. The very last is the mean of the exact log ratio.
    """
    generator = as_rng(rng)
    fake = gan.sample(proposals, generator)
    logits, log_generated = gan.logits(fake), GaussianKDE(fake).logpdf(fake)

    def through_kde(rule: str) -> float:
        # The reverse KL of report_divergences, without the work for its other numbers.
        retrieved = fake[metropolis_hastings(logits, rule, generator).indices]
        return float(np.mean(log_generated - GaussianKDE(retrieved).logpdf(fake)))

    rungs = {
        "the report's pipeline": through_kde("released"),
        "with exact Metropolis-Hastings": through_kde("exact"),
        "and no KDE blur": _kl_to_reweighted(logits),
    }
    if truth is not None:
        ideal_logits = truth.log_density(fake) - gan.log_density(fake)
        rungs["and the ideal discriminator"] = _kl_to_reweighted(ideal_logits)
        rungs["and what G never proposes"] = float(-ideal_logits.mean())
    return rungs


def _kl_to_reweighted(logits: FloatArray) -> float:
    """Return the KL from equally weighted proposals to the same ones weighted by exp(logit)."""
    return float(logsumexp(logits) - np.log(len(logits)) - logits.mean())
