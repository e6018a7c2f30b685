import pytest

from ganeval_numba import Estimate, HypothesisTest
from ganeval_numba.companion.experiments.repetition import mean_scores, rejection_rates


def uniform_pair(rng):
    return rng.random(1), rng.random(1)


def test_uniform_pvalues_are_rejected_at_the_level_and_a_tie_rejects():
    tests = {
        "uniform": lambda real, fake, rng: HypothesisTest(0, real[0]),
        "at the level": lambda real, fake, rng: HypothesisTest(0, 0.2),
    }
    rates = rejection_rates(uniform_pair, tests, repeats=1000, level=0.2)
    assert rates["uniform"].value == pytest.approx(0.2, abs=0.04)
    assert rates["at the level"].interval == pytest.approx((0.025 ** (1 / 1000), 1))


def test_scores_share_their_samples():
    scores = {
        "gap": lambda real, fake: Estimate(abs(real[0] - fake[0])),
        "twice": lambda real, fake: Estimate(2 * abs(real[0] - fake[0])),
    }
    means = mean_scores(uniform_pair, scores, repeats=1000)
    assert means["gap"].value == pytest.approx(1 / 3, abs=0.025)
    assert means["twice"].value == pytest.approx(2 * means["gap"].value)
