import numpy as np
import pytest
from scipy.stats import gaussian_kde

import ganeval_numba as ge
from ganeval_numba.companion.experiments.report_checks import near_a_mode, streak_width
from ganeval_numba.companion.experiments.trained import Convergence, convergence


def test_matches_the_same_pipeline_on_scipy():
    rng = np.random.default_rng(0)
    retrieved, generated = rng.normal(size=(300, 2)), rng.normal(0.5, 1.3, size=(400, 2))
    p_r, p_g = gaussian_kde(retrieved.T), gaussian_kde(generated.T)
    r_on_r, g_on_r, r_on_g, g_on_g = (p(x.T) for x in (retrieved, generated) for p in (p_r, p_g))
    js = (
        np.log(2 * r_on_r / (r_on_r + g_on_r)).mean()
        + np.log(2 * g_on_g / (r_on_g + g_on_g)).mean()
    )

    found = ge.metrics.report_divergences(retrieved, generated)
    assert found.expected_log_real == pytest.approx(np.log(r_on_g).mean())
    assert found.reverse_kl == pytest.approx(np.log(g_on_g / r_on_g).mean())
    assert found.forward_kl == pytest.approx(np.log(r_on_r / g_on_r).mean())
    assert found.js_divergence == pytest.approx(js / 2)


@pytest.mark.parametrize("features", [1, 5, 20])
@pytest.mark.parametrize("rule", ["released", "exact"])
def test_js_stays_in_range_when_resampling_changes_the_kernel(features, rule):
    # Rejecting a few wild rows narrows the retrieved rows' kernel, which offsets every log ratio.
    rows = np.random.default_rng(0).normal(size=(600, features))
    rows[:12] *= 300
    logits = -np.abs(rows).max(axis=1) / 2
    found = ge.metrics.report_divergences(rows[ge.metropolis_hastings(logits, rule).indices], rows)
    assert 0 < found.js_divergence < np.log(2)


def test_js_reaches_both_ends_of_its_range_and_the_text_admits_what_it_lacks():
    rows = np.random.default_rng(0).normal(size=(200, 5))
    same, apart = (ge.metrics.report_divergences(other, rows) for other in (rows[::-1], rows + 50))
    assert 0 <= same.js_divergence < 1e-12
    assert np.log(2) - 1e-9 < apart.js_divergence <= np.log(2)
    assert "has seen no real sample" in str(same)


def test_the_pipeline_cannot_see_a_dropped_mode():
    truth, rng = ge.report_mixture(), np.random.default_rng(1)
    one_mode = ge.GaussianMixture([1, 0], truth.means, truth.covariances)
    fake = one_mode.sample(2000, rng)
    ideal_logits = truth.log_density(fake) - one_mode.log_density(fake)
    retrieved = fake[ge.metropolis_hastings(ideal_logits, "exact", rng).indices]
    assert -ideal_logits.mean() == pytest.approx(np.log(2), abs=0.001)
    assert ge.metrics.report_divergences(retrieved, fake).reverse_kl == pytest.approx(0, abs=0.001)


def test_nearness_and_width_match_closed_forms():
    truth = ge.GaussianMixture([1, 1], [[0, 0], [20, 0]], 1.0)
    assert near_a_mode(truth, truth.sample(20_000)).mean() == pytest.approx(
        1 - np.exp(-2), abs=0.01
    )
    thin = ge.GaussianMixture([1, 1], truth.means, np.diag([1, 0.01**2]))
    assert streak_width(truth, thin.sample(20_000)) == pytest.approx(0.01, rel=0.03)


def test_convergence_needs_a_fooled_d_and_every_mode():
    gan = ge.GAN.untrained(2, ge.GANConfig())
    gan.discriminator.parameters[:] = gan.generator.parameters[:] = 0
    gan.generator.biases[-1][:] = 0.2, 0.8
    assert convergence(gan, ge.report_mixture()) == Convergence(0.5, 0.0)
    assert not Convergence(0.5, 0.0).converged
    assert not Convergence(0.44, 1.0).converged
    assert Convergence(0.47, 0.8).converged
