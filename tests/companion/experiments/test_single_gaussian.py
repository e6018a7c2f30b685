import numpy as np
import pytest

from ganeval_numba import GaussianMixture, report_mixture
from ganeval_numba.companion.experiments.single_gaussian import SingleGaussianFit, as_gaussian


def test_divergences_between_two_gaussians_have_their_closed_forms():
    fit = SingleGaussianFit(GaussianMixture([1], [[0, 0]], 1.0))
    theta = np.array([0.5, 0, np.log(0.6), 0, 0])
    reverse = -np.log(0.6) + (0.36 + 0.25 - 1) / 2
    forward = np.log(0.6) + ((1 + 0.25) / 0.36 - 1) / 2
    assert fit.divergence("reverse_kl", theta) == pytest.approx(reverse, abs=1e-8)
    assert fit.divergence("forward_kl", theta) == pytest.approx(forward, abs=1e-8)


def test_forward_kl_matches_moments_and_reverse_kl_takes_the_heavier_mode():
    fit = SingleGaussianFit(GaussianMixture([0.3, 0.7], [[0, 0], [10, 0]], 1.0), grid_size=100)
    covering = as_gaussian(fit.descend("forward_kl", fit.components[0]))
    np.testing.assert_allclose(covering.means, [[7, 0]], atol=1e-3)
    np.testing.assert_allclose(covering.covariances[0], np.diag([22, 1]), atol=1e-2)

    seeking = fit.best("reverse_kl")
    np.testing.assert_allclose(seeking, [10, 0, 0, 0, 0], atol=1e-3)
    assert fit.divergence("reverse_kl", seeking) == pytest.approx(-np.log(0.7), abs=1e-4)
    js = (0.3 * np.log(2) + 0.7 * np.log(0.7 / 0.85) + np.log(1 / 0.85)) / 2
    assert fit.divergence("js_divergence", seeking) == pytest.approx(js, abs=1e-4)


def test_the_generators_gradient_is_that_of_reverse_kl_less_twice_js():
    fit = SingleGaussianFit(report_mixture())
    theta = (fit.moment_match + fit.components[0]) / 2
    reverse, js = (fit.divergence_gradient(name, theta) for name in ("reverse_kl", "js_divergence"))
    assert np.abs(js).max() > 0.1
    np.testing.assert_allclose(fit.generator_gradient(theta), reverse - 2 * js, atol=1e-5)
