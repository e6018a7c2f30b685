import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import fisher_exact, norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression

from ganeval_numba import InputError
from ganeval_numba.metrics import classifier_test, nearest_neighbour_test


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
