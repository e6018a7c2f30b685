import numpy as np
import pytest
from scipy.stats import norm

import ganeval_numba as ge
from ganeval_numba.metrics import density_kl

NOISE = np.random.default_rng(0).normal(size=20_000)


def logs(spread, centre=0):
    x = centre + spread * NOISE
    return norm.logpdf(x), norm(centre, spread).logpdf(x)


@pytest.mark.parametrize(("spread", "centre"), [(2, 0), (0.3, 0), (1, 8)])
def test_a_normalised_target_gives_the_closed_form_however_large(spread, centre):
    found = density_kl(*logs(spread, centre), normalised=True)
    exact = (spread**2 + centre**2 - 1) / 2 - np.log(spread)
    assert found.status == "ok"
    assert found.interval[0] < exact < found.interval[1] < 1.05 * exact


def test_log_z_is_found_and_the_status_follows_the_tail():
    wide, narrow = (density_kl(real + 7, fake) for real, fake in (logs(2), logs(0.1)))
    assert (wide.status, narrow.status) == ("ok", "lower bound")
    assert wide.log_z.interval[0] < 7 < wide.log_z.interval[1]
    assert wide.elbo.value == pytest.approx(7 - 1.5 + np.log(2), abs=0.05)
    assert narrow.value < np.log(10) - 0.495


@pytest.mark.parametrize("spread", [0.3, 0.8, 1.2])
def test_paretos_k_is_that_of_arviz(spread):
    arviz = pytest.importorskip("arviz", reason="needs the peers extra")
    real, fake = logs(spread, 0.5)
    assert density_kl(real, fake).pareto_k == pytest.approx(
        float(arviz.psislw(real - fake)[1]), abs=0.01
    )


def test_rows_without_density_and_a_false_claim_of_normalisation():
    real, fake = logs(2)
    assert density_kl(np.where(NOISE > 3, -np.inf, real), fake).value == np.inf
    with pytest.raises(ge.InputError, match="normalised=False"):
        density_kl(real + 7, fake, normalised=True)


@pytest.mark.parametrize("rule", ["printed", "released", "exact", "rejection"])
def test_the_samplers_never_put_out_a_row_whose_logit_is_minus_infinity(rule):
    ratios = np.where(np.arange(999) % 3 < 2, -np.inf, NOISE[:999])
    draws = (
        ge.rejection_sample(ratios) if rule == "rejection" else ge.metropolis_hastings(ratios, rule)
    )
    assert set(draws.indices % 3) == {2}


def test_the_streamed_samplers_draw_a_truncated_law():
    def sample(n, rng):
        return rng.normal(size=n)

    def logits(x):
        return np.where(x > 0, 0, -np.inf)

    kept = ge.sampling.discriminator_rejection_sample(sample, logits, 2000)
    chains = ge.sampling.mh_gan_sample(sample, logits, [1.0], 2000, steps=30)
    for result in (kept, chains):
        assert result.samples.mean() == pytest.approx(np.sqrt(2 / np.pi), abs=0.05)
