"""Measurements that put the report's statements about its figures into numbers."""

import numpy as np
from scipy.special import logsumexp

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.density.kde import GaussianKDE
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.sampling.resampling import Draws, metropolis_hastings

#: A point is near a mode within this many standard deviations of its centre.
NEAR = 2.0


def near_a_mode(truth: GaussianMixture, points: FloatArray) -> np.ndarray:
    """Return which points lie near a mode."""
    return truth.mahalanobis(points).min(axis=1) <= NEAR


def rejected_near_modes(truth: GaussianMixture, proposals: FloatArray, draws: Draws) -> int:
    """Count the rejected proposals that lie near a mode."""
    return int(near_a_mode(truth, proposals[~draws.accepted]).sum())


def streak_width(truth: GaussianMixture, points: FloatArray) -> float:
    """Return the spread of points near a mode along their narrowest direction, over the modes."""
    distances = truth.mahalanobis(points)
    clouds = [points[near] for near in (distances <= NEAR).T if near.sum() > 2]
    spreads = [np.sqrt(max(np.linalg.eigvalsh(np.cov(cloud.T))[0], 0)) for cloud in clouds]
    return float(np.mean(spreads)) if spreads else np.nan


def two_state_share(rule: str, proposals: int, start_in_a: bool, rng: Seed = 0) -> float:
    """Return the share of state A in a rule's output, where p_g(A) = 0.8 and p_r(A) = 0.5.

    The ratios are exact, so a sampler of p_r must give 0.5 from either start.
    """
    generator = as_rng(rng)
    in_a = generator.random(proposals) < 0.8
    in_a[0] = start_in_a
    log_ratios = np.log(np.where(in_a, 0.5 / 0.8, 0.5 / 0.2))
    return float(in_a[metropolis_hastings(log_ratios, rule, generator).indices].mean())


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
