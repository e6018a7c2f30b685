import numpy as np
import pytest
from scipy import special, stats

from ganeval_numba import InputError
from ganeval_numba.metrics import generative_adversarial_metric

# Evenly spaced quantiles, so that every share equals its probability. Fakes are shifted down.
REAL = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)


def judge(samples):
    return samples + 1


def test_the_model_nearer_the_data_wins_from_either_seat():
    result = generative_adversarial_metric(REAL, REAL - 0.5, REAL - 2, judge, judge)
    expected = stats.norm.cdf(1) / stats.norm.cdf(-0.5)
    assert result.sample_ratio.value == pytest.approx(expected, rel=5e-3)
    assert (result.test_ratio.value, result.winner) == (1, "first")
    katz = stats.contingency.relative_risk(841, 1000, 309, 1000).confidence_interval()
    assert result.sample_ratio.interval == pytest.approx(katz, rel=5e-3)

    swapped = generative_adversarial_metric(REAL, REAL - 2, REAL - 0.5, judge, judge)
    assert swapped.winner == "second"
    assert swapped.sample_ratio.value == pytest.approx(1 / result.sample_ratio.value)


def test_a_harsh_discriminator_cannot_win_for_its_generator():
    result = generative_adversarial_metric(REAL, REAL - 1, REAL - 1, lambda x: x - 1, judge)
    assert result.sample_ratio.interval[0] > 1
    assert result.winner == "tie"
    assert "16% and 84%" in str(result)


def test_a_lead_within_the_noise_is_a_tie():
    result = generative_adversarial_metric(REAL, REAL - 1, REAL - 1.02, judge, judge)
    assert result.sample_ratio.value > 1
    assert result.winner == "tie"


def test_accuracies_of_zero_give_no_crash():
    both = generative_adversarial_metric(REAL, REAL + 9, REAL + 9, judge, judge)
    assert np.isnan(both.sample_ratio.value)
    assert both.winner == "tie"
    one = generative_adversarial_metric(REAL, REAL + 9, REAL - 9, judge, judge)
    assert (one.sample_ratio.value, one.winner) == (np.inf, "first")


def test_probabilities_need_their_threshold():
    def probability(samples):
        return special.expit(judge(samples))

    samples = (REAL, REAL - 0.5, REAL - 2)
    with pytest.raises(InputError, match=r"threshold=0\.5"):
        generative_adversarial_metric(*samples, probability, probability)
    result = generative_adversarial_metric(*samples, probability, probability, threshold=0.5)
    assert result == generative_adversarial_metric(*samples, judge, judge)


def test_a_discriminator_must_score_each_sample():
    with pytest.raises(InputError, match="second_discriminator has 3 values"):
        generative_adversarial_metric(REAL, REAL, REAL, judge, lambda x: x[:3])
    with pytest.raises(InputError, match="must be a function"):
        generative_adversarial_metric(REAL, REAL, judge, REAL, judge)


@pytest.mark.slow
def test_equal_models_tie_and_the_paired_interval_covers():
    rng = np.random.default_rng(0)
    results = [
        generative_adversarial_metric(
            *rng.normal([[[0]], [[-1]], [[-1]]], 1, (3, 400, 3)),
            lambda x: x[:, 0] + 0.5 * x[:, 1] + 1.5,
            lambda x: x[:, 0] + 0.5 * x[:, 2] + 1.5,
        )
        for _ in range(1000)
    ]
    assert 0.93 < np.mean([result.winner == "tie" for result in results]) < 0.98
    low, high = np.transpose([result.test_ratio.interval for result in results])
    assert 0.93 < np.mean((low <= 1) & (high >= 1)) < 0.98
