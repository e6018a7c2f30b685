import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from ganeval_numba import InputError
from ganeval_numba.density import annealed_importance_sampling, bidirectional_monte_carlo
from ganeval_numba.density.ais import NoisyDecoder
from ganeval_numba.models import MLP


def linear(latent_dim, features, variance, latent_mean=0.0, latent_std=1.0):
    decoder = MLP.random((latent_dim, features))
    decoder.biases[0][:] = np.arange(features)
    weights = decoder.weights[0]
    marginal = stats.multivariate_normal(
        decoder.biases[0] + latent_mean * weights.sum(axis=1),
        latent_std**2 * weights @ weights.T + variance * np.eye(features),
        seed=0,
    )
    return decoder, marginal


@pytest.mark.parametrize(
    ("variance", "prior"), [(0.025, {}), (1e-4, {"latent_mean": 0.5, "latent_std": 0.1})]
)
def test_a_linear_decoder_gets_its_gaussian_likelihood(variance, prior):
    decoder, marginal = linear(3, 5, variance, **prior)
    real = marginal.rvs(12)
    found = annealed_importance_sampling(real, decoder, noise_variance=variance, steps=300, **prior)
    np.testing.assert_allclose(found.per_row, marginal.logpdf(real), atol=0.6)
    assert float(found) == pytest.approx(marginal.logpdf(real).mean(), abs=0.15)
    assert found.mean.interval == pytest.approx(
        stats.ttest_1samp(found.per_row, 0).confidence_interval()
    )
    assert found.acceptance_rate == pytest.approx(0.65, abs=0.05)
    assert found.mean.notes == ()


def test_a_curved_decoder_matches_quadrature():
    decoder = MLP.random((2, 16, 3), "tanh", initialisation="normal", scale=0.7)
    rng = np.random.default_rng(0)
    real = decoder(rng.normal(size=(10, 2))) + rng.normal(0, 0.2, (10, 3))
    axis = np.linspace(-6, 6, 301)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    log_cells = stats.norm.logpdf(grid).sum(axis=1) + 2 * np.log(axis[1] - axis[0])
    means = decoder(grid)
    exact = [logsumexp(log_cells + stats.norm.logpdf(x, means, 0.2).sum(axis=1)) for x in real]

    found = annealed_importance_sampling(real, decoder, noise_variance=0.04, steps=200, chains=32)
    np.testing.assert_allclose(found.per_row, exact, atol=0.5)
    assert float(found) == pytest.approx(np.mean(exact), abs=0.15)


def test_the_weights_are_unbiased_in_both_directions_even_for_a_short_schedule():
    decoder, marginal = linear(1, 2, 1.0)
    found = bidirectional_monte_carlo(decoder, 20_000, noise_variance=1.0, steps=5, chains=2)
    exact = marginal.logpdf(found.samples)
    for ratios in (np.exp(found.lower.per_row - exact), np.exp(exact - found.upper.per_row)):
        assert abs(ratios.mean() - 1) < 4 * stats.sem(ratios) < 0.02
    assert float(found.lower) < exact.mean() < float(found.upper)


def test_the_sandwich_holds_the_truth_and_closes_with_more_steps():
    decoder, marginal = linear(6, 10, 0.025)
    short, long = (
        bidirectional_monte_carlo(decoder, 40, noise_variance=0.025, steps=steps, chains=4)
        for steps in (15, 1000)
    )
    assert float(short.lower) < marginal.logpdf(short.samples).mean() < float(short.upper)
    assert long.gap.interval[1] < 0.4 < 3 < short.gap.interval[0]
    assert "Raise steps" in str(short.lower)
    assert "Gap" in str(long)


def test_the_gradient_is_that_of_the_likelihood():
    model = NoisyDecoder(MLP.random((3, 8, 4), "tanh", "sigmoid"), 0.1, 0.5, 2.0)
    latents, samples = model.simulate(5, np.random.default_rng(0))
    rises = [
        model.log_likelihood(samples, latents + shift)
        - model.log_likelihood(samples, latents - shift)
        for shift in 1e-6 * np.eye(3)
    ]
    np.testing.assert_allclose(
        model.gradient(samples, latents), np.transpose(rises) / 2e-6, atol=1e-7
    )


def test_any_object_with_the_protocol_will_do_and_a_runaway_move_is_rejected():
    class Brittle:
        """The identity, except that it has no value far out."""

        sizes = (1, 1)

        def backprop(self, rows):
            return self

        def forward(self, inputs):
            return np.where(np.abs(inputs) < 4.5, inputs, np.nan)

        def input_gradient(self, output_gradient):
            return output_gradient

    found = annealed_importance_sampling([1.0], Brittle(), noise_variance=0.5, steps=100)
    assert float(found) == pytest.approx(stats.norm.logpdf(1, 0, np.sqrt(1.5)), abs=0.1)
    assert found.mean.interval is None


def test_a_decoder_that_ignores_its_latents_is_exact():
    found = annealed_importance_sampling([0.0, 3.0], MLP((2, 1)), noise_variance=4, steps=5)
    np.testing.assert_allclose(found.per_row, stats.norm.logpdf([0, 3], 0, 2))


def test_the_seed_decides_the_result():
    first, again, other = (
        annealed_importance_sampling([1], MLP.random((1, 1)), noise_variance=1, steps=5, rng=seed)
        for seed in (1, 1, 2)
    )
    assert float(first) == float(again) != float(other)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"real": np.zeros((4, 3))}, "real has 3 features per row where 2 are expected"),
        ({"real": np.zeros((0, 2))}, "real has too few rows"),
        ({"real": [[1e200, 0]]}, "overflows"),
        ({"decoder": np.tanh}, "Pass an MLP, such as gan.generator"),
        ({"decoder": MLP((2, 2, 2), parameters=[1e200] * 12)}, "not finite"),
        ({"noise_variance": 0}, "noise_variance must be above zero"),
        ({"steps": 10**9}, "steps must be at most"),
        ({"chains": 1}, "chains must be a whole number of at least 2"),
    ],
)
def test_bad_input_is_named(changes, message):
    arguments = {"real": np.zeros((4, 2)), "decoder": MLP((2, 2)), "noise_variance": 1}
    with pytest.raises(InputError, match=message):
        annealed_importance_sampling(**arguments | changes)
