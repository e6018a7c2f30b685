from types import SimpleNamespace

import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.companion.experiments.report_checks import correction_ladder

TRUTH = ge.GaussianMixture([1], [[0, 0]], np.eye(2))
SHIFTED = ge.GaussianMixture([1], [[0.6, 0]], np.eye(2))
# Its discriminator sees half of the log ratio, and so half of the shift.
GAN = SimpleNamespace(
    sample=SHIFTED.sample,
    log_density=SHIFTED.log_density,
    logits=lambda x: (TRUTH.log_density(x) - SHIFTED.log_density(x)) / 2,
)


def test_the_upper_rungs_match_the_closed_forms_for_shifted_gaussians():
    *_, unblurred, ideal, exact = correction_ladder(GAN, TRUTH, 4000).values()
    assert unblurred == pytest.approx(0.3**2 / 2, abs=0.005)
    assert [ideal, exact] == pytest.approx([0.6**2 / 2] * 2, abs=0.03)


def test_the_first_rung_is_the_reports_metric_and_needs_no_truth():
    rng = np.random.default_rng(0)
    fake = GAN.sample(500, rng)
    retrieved = fake[ge.metropolis_hastings(GAN.logits(fake), "released", rng).indices]
    first, _, _ = correction_ladder(GAN, None, 500).values()
    assert first == pytest.approx(ge.metrics.report_divergences(retrieved, fake).reverse_kl)
