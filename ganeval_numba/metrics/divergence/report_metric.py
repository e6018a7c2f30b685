"""The report's own metric, reproduced as described."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.core.checks import as_sample_pair
from ganeval_numba.core.results import ShowsAsText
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
            f"forward KL {self.forward_kl:.4g}; JSD {self.js_divergence:.4g} (nats)"
        )


def report_divergences(
    retrieved: ArrayLike, generated: ArrayLike, *, bandwidth: float | str = "scott"
) -> ReportDivergences:
    """Compare the KDE of generated samples with the KDE of samples retrieved from them.

    Each expectation is a mean over the samples themselves, such as
    ``KL(p_g ‖ p_r) = mean over generated of (log KDE_generated − log KDE_retrieved)``. The
    divergences are near 0 for equal sets, and lower is better.

    This measures how much resampling changed the generator's output. It never sees a real sample,
    and can read a hundred times below the true divergence: use ``reverse_kl`` to judge a model.

    Source: Saxena, Mathur and Ranka, *Evaluating GANs using Efficient Real-World Estimate*, §7.1.
    """
    from_real, from_fake = as_sample_pair(retrieved, generated, names=("retrieved", "generated"))
    real_kde, fake_kde = GaussianKDE(from_real, bandwidth), GaussianKDE(from_fake, bandwidth)
    log_real = real_kde.logpdf(from_fake)
    towards_fake = fake_kde.logpdf(from_fake) - log_real
    towards_real = real_kde.logpdf(from_real) - fake_kde.logpdf(from_real)
    confusion = np.logaddexp(0, -towards_fake).mean() + np.logaddexp(0, -towards_real).mean()
    return ReportDivergences(
        float(log_real.mean()),
        float(towards_fake.mean()),
        float(towards_real.mean()),
        float(np.log(2) - confusion / 2),
    )
