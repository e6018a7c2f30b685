import math
from functools import partial

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import kstest, multivariate_normal, multivariate_t, t

from ganeval_numba.density.student_mixture import StudentMixture, grow_mixtures
from ganeval_numba.models.mixture import GaussianMixture

WEIGHTS, MEANS = np.array([0.3, 0.7]), np.array([[0.0, 1], [3, -1]])
SCATTERS = np.array([[[1, 0.8], [0.8, 1]], [[0.2, 0], [0, 2]]])


@pytest.mark.parametrize("freedom", [1.0, 5.5, math.inf])
def test_density_and_shares_match_scipy(freedom):
    points = 3 * np.random.default_rng(0).normal(size=(200, 2))
    law = multivariate_normal if math.isinf(freedom) else partial(multivariate_t, df=freedom)
    terms = [
        math.log(weight) + law(mean, scatter).logpdf(points)
        for weight, mean, scatter in zip(WEIGHTS, MEANS, SCATTERS, strict=True)
    ]

    mixture = StudentMixture(WEIGHTS, MEANS, SCATTERS, freedom)
    log_densities, shares, _ = mixture.explain(np.ascontiguousarray(points.T))

    np.testing.assert_allclose(log_densities, logsumexp(terms, axis=0), rtol=1e-5)
    np.testing.assert_allclose(shares, softmax(terms, axis=0), atol=1e-4)


@pytest.mark.parametrize("freedom", [2.0, math.inf])
def test_samples_follow_the_density(freedom):
    direction = np.array([1.0, 2.0])
    centres, scales = MEANS @ direction, np.sqrt(SCATTERS @ direction @ direction)

    rows = StudentMixture(WEIGHTS, MEANS, SCATTERS, freedom).sample(5000, np.random.default_rng(0))

    def cdf(x):
        return t.cdf(x[:, np.newaxis], freedom, centres, scales) @ WEIGHTS

    assert kstest(rows @ direction, cdf).pvalue > 0.001


def test_changing_the_tails_keeps_the_typical_distance():
    gaussian = StudentMixture(np.ones(1), np.zeros((1, 2)), np.eye(2)[np.newaxis])
    rng = np.random.default_rng(0)

    light, heavy = (
        np.log(np.linalg.norm(mixture.sample(20_000, rng), axis=1)).mean()
        for mixture in (gaussian, gaussian.with_freedom(2.0))
    )

    assert heavy == pytest.approx(light, abs=0.03)


def grow(rows, weights=None):
    weights = np.ones(len(rows)) if weights is None else weights
    return grow_mixtures(rows, weights, np.arange(len(rows)) % 4)


def test_one_gaussian_gets_the_moments_of_the_rows_outside_its_fold():
    rows = np.random.default_rng(0).normal(size=(2000, 3)) @ np.triu(np.ones((3, 3)))

    for fold, mixture in enumerate(grow(rows)):
        training = rows[np.arange(2000) % 4 != fold]
        assert mixture.freedom == math.inf
        np.testing.assert_allclose(mixture.means, [training.mean(axis=0)], atol=1e-5)
        np.testing.assert_allclose(mixture.scatters, [np.cov(training.T, ddof=0)], atol=1e-5)


@pytest.mark.parametrize("features", [2, 8])
def test_separate_clusters_are_found(features):
    truth = GaussianMixture([1, 2, 3], 3 * np.eye(3, features), 0.1)
    fresh = truth.sample(2000, rng=1)

    for mixture in grow(truth.sample(3000, rng=0)):
        shortfall = truth.log_density(fresh) - mixture.log_density(np.ascontiguousarray(fresh.T))
        assert abs(shortfall.mean()) < 0.01 * features


def test_heavy_tails_are_recognised():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4000, 2)) / np.sqrt(rng.chisquare(3, (4000, 1)) / 3)

    assert all(2 <= mixture.freedom <= 4 for mixture in grow(rows))


def test_weights_tilt_the_fit():
    rows = np.random.default_rng(0).normal(size=(4000, 1))
    weights = np.exp(0.5 * rows[:, 0])  # turns N(0, 1) into N(0.5, 1)

    mixture = grow(rows, weights * weights.sum() / (weights**2).sum())[0]

    assert mixture.weights @ mixture.means[:, 0] == pytest.approx(0.5, abs=0.08)
