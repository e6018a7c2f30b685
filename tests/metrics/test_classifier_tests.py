import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from scipy.spatial.distance import cdist, jensenshannon
from scipy.stats import chi2_contingency, fisher_exact, norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression

from ganeval_numba import InputError
from ganeval_numba.base.results import codes_of
from ganeval_numba.metrics import (
    classifier_test,
    generative_adversarial_metric,
    ndb_test,
    nearest_neighbour_test,
)

# Evenly spaced quantiles, so that every share equals its probability. Fakes are shifted down.
REAL = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)


def test_the_default_classifier_nears_the_best_possible_accuracy():
    rng = np.random.default_rng(0)
    result = classifier_test(1e3 * rng.normal(size=(1000, 1)), 1e3 * rng.normal(2, size=(3000, 1)))
    assert result.statistic == pytest.approx(norm.cdf(1), abs=0.03)
    assert result.pvalue < 1e-50


def test_the_pvalue_is_fishers_on_the_rows_not_trained_on():
    rng = np.random.default_rng(0)
    real, fake = rng.normal(size=40), rng.normal(0.7, size=70)
    result = classifier_test(real, fake, classifier=LinearDiscriminantAnalysis())
    right = round(20 * result.real_accuracy), round(50 * result.fake_accuracy)
    table = [[right[0], 20 - right[0]], [50 - right[1], right[1]]]
    assert result.pvalue == pytest.approx(fisher_exact(table, alternative="greater").pvalue)


def test_always_guessing_one_set_earns_nothing():
    result = classifier_test(np.arange(10), np.arange(500), classifier=DummyClassifier())
    assert (result.statistic, result.pvalue) == (0.5, 1)


@pytest.mark.parametrize("classifier", ["forest", LinearRegression(), DummyClassifier])
def test_anything_but_a_classifier_is_refused(classifier):
    with pytest.raises(InputError, match="scikit-learn classifier"):
        classifier_test(np.arange(9), np.arange(9), classifier=classifier)


@given(st.integers(0, 99), st.integers(2, 20), st.integers(2, 20), st.integers(1, 40))
def test_neighbour_accuracies_match_brute_force_with_shared_votes(seed, n, m, distinct):
    rng = np.random.default_rng(seed)
    pooled, is_real = rng.choice(rng.normal(size=(distinct, 2)), n + m), np.arange(n + m) < n
    distances = cdist(pooled, pooled) + np.diag(np.full(n + m, np.inf))
    voters = distances == distances.min(axis=1, keepdims=True)
    right = (voters & (is_real[:, np.newaxis] == is_real)).sum(axis=1) / voters.sum(axis=1)
    result = nearest_neighbour_test(pooled[:n], pooled[n:], permutations=1)
    assert result.real_accuracy == pytest.approx(right[:n].mean())
    assert result.fake_accuracy == pytest.approx(right[n:].mean())


def test_both_copying_and_separation_are_significant():
    real = np.random.default_rng(0).normal(size=(50, 2))
    copied, apart = (nearest_neighbour_test(real, real + gap, permutations=99) for gap in (0, 99))
    assert (copied.statistic, copied.pvalue) == (0, 0.01)
    assert (apart.statistic, apart.pvalue) == (1, 0.01)


def test_bins_match_scipys_tests_of_each_two_by_two_table():
    rng = np.random.default_rng(0)
    real, fake = rng.normal(size=(600, 2)), rng.normal(0.4, size=(450, 2))
    result = ndb_test(real, fake, bins=12, permutations=99)
    fake_counts = np.bincount(cdist(fake, result.centres).argmin(axis=1), minlength=12)
    np.testing.assert_allclose(result.fake_shares, fake_counts / 450)
    expected = [
        chi2_contingency([[a, 300 - a], [b, 450 - b]], correction=False).pvalue < 0.05
        for a, b in zip(300 * result.real_shares, fake_counts, strict=True)
    ]
    assert result.different.tolist() == expected
    assert 0 < result.statistic == np.mean(expected) < 1
    assert result.js_divergence == pytest.approx(
        jensenshannon(result.real_shares, fake_counts) ** 2
    )
    assert result.pvalue == 0.01


def test_every_model_is_judged_on_the_same_bins():
    real, *models = np.random.default_rng(0).normal(size=(3, 200, 2))
    first, second = (ndb_test(real, fake).centres for fake in models)
    assert first.shape == (10, 2)
    np.testing.assert_array_equal(first, second)


def test_constant_samples_have_one_bin_and_no_difference():
    result = ndb_test(np.ones((40, 2)), np.ones((30, 2)))
    assert (result.statistic, result.pvalue) == (0, 1)
    assert "few_bins" in codes_of(result.notes)


def test_more_bins_than_rows_to_fit_them_are_refused():
    with pytest.raises(InputError, match="bins must be at most 10"):
        ndb_test(np.arange(20), np.arange(20), bins=11)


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
