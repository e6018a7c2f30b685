"""The report's own metric, reproduced as described."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.results import ShowsAsText
from ganeval_numba.data.sets import as_sample_pair
from ganeval_numba.density.kde import GaussianKDE


@dataclass(frozen=True)
class ReportDivergences(ShowsAsText):
    """The report's quantities in nats, with p_r as the discriminator sees it.

    Attributes
    ----------
    expected_log_real
        ``E_{p_g} log p_r``.
    reverse_kl, forward_kl, js_divergence
        ``KL(p_g ‖ p_r)``, ``KL(p_r ‖ p_g)`` and their Jensen-Shannon divergence.
    """

    expected_log_real: float
    reverse_kl: float
    forward_kl: float
    js_divergence: float

    def __str__(self) -> str:
        return (
            f"E log p_r {self.expected_log_real:.4g}; reverse KL {self.reverse_kl:.4g}; "
            f"forward KL {self.forward_kl:.4g}; JSD {self.js_divergence:.4g} (nats)\n"
            "Note: The report's metric has seen no real sample. It measures how much resampling "
            "changed the generated ones; to judge a model, use reverse_kl(real, fake)."
        )


def report_divergences(
    retrieved: ArrayLike, generated: ArrayLike, *, bandwidth: float | str = "scott"
) -> ReportDivergences:
    """Compare the KDE of generated samples with the KDE of samples retrieved from them.

    Each expectation is a mean over the samples themselves, such as
    ``KL(p_g ‖ p_r) = mean over generated of (log KDE_generated − log KDE_retrieved)``. The
    divergences are near 0 for equal sets, and lower is better.

    The JS divergence is ``ln 2`` less the log loss of telling the sets apart by the two KDEs. Where
    those are too sure of themselves, their log ratio is first scaled down as far as lowers that
    loss, so the value lies between 0 and ``ln 2`` in any dimension. The two KL values are plain
    means, as in the report, and can be negative.

    This measures how much resampling changed the generator's output. It never sees a real sample,
    and can read a hundred times below the true divergence: use ``reverse_kl`` to judge a model.

    Source: Saxena, Mathur and Ranka, *Evaluating GANs using Efficient Real-World Estimate*, §7.1.
    """
    from_real, from_fake = as_sample_pair(retrieved, generated, names=("retrieved", "generated"))
    real_kde, fake_kde = GaussianKDE(from_real, bandwidth), GaussianKDE(from_fake, bandwidth)
    log_real = real_kde.logpdf(from_fake)
    towards_fake = fake_kde.logpdf(from_fake) - log_real
    towards_real = real_kde.logpdf(from_real) - fake_kde.logpdf(from_real)
    return ReportDivergences(
        float(log_real.mean()),
        float(towards_fake.mean()),
        float(towards_real.mean()),
        _js_divergence(towards_fake, towards_real),
    )


def _js_divergence(*log_ratios: FloatArray) -> float:
    """Return the best bound on the JS divergence that the KDEs' log ratio gives, trusted in part.

    For any logit l, ``ln 2`` less its log loss is at most the JS divergence, and equals it if l is
    the true log ratio. The bound is concave in t for the logits ``t × l``, and is 0 at t = 0.
    """

    def slope(trust: float) -> float:
        return sum(np.mean(side * expit(-trust * side)) for side in log_ratios)

    trust = 1.0 if slope(1) >= 0 else 0.0 if slope(0) <= 0 else brentq(slope, 0, 1)
    gains = [np.mean(np.log(2) - np.logaddexp(0, -trust * side)) for side in log_ratios]
    return float(np.clip(np.mean(gains), 0, np.log(2)))  # only rounding can pass these ends
