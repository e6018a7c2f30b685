import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import expit, logsumexp

from ganeval_numba import InputError
from ganeval_numba.datasets.known_answers import LinearGaussian
from ganeval_numba.metrics import average_log_likelihood, elbo, parzen_log_likelihood

MODEL = LinearGaussian(3, 4, 0.2)
REAL = MODEL.marginal.sample(2000, rng=1)


def brute_parzen(real, fake, width):
    exponents = -cdist(real, fake, "sqeuclidean") / (2 * width**2)
    norm = np.log(len(fake)) + fake.shape[1] * np.log(width * np.sqrt(2 * np.pi))
    return logsumexp(exponents, axis=1).mean() - norm


def test_average_log_likelihood_of_the_true_model_is_minus_the_entropy():
    weights = MODEL.decoder.weights[0]
    law = stats.multivariate_normal(cov=weights @ weights.T + 0.2 * np.eye(4))
    found = average_log_likelihood(REAL, MODEL.marginal.log_density)
    assert found.value == pytest.approx(law.logpdf(REAL).mean())
    half_width = found.interval[1] - found.value
    assert half_width == pytest.approx(1.96 * np.sqrt(2 / 2000), rel=0.1)  # half a χ² with 4 dof
    assert abs(found.value + law.entropy()) < 2 * half_width


def test_rows_without_density_give_minus_infinity_and_are_counted():
    found = average_log_likelihood([0.5, 1.5, 7.0], stats.uniform(0, 2).logpdf)
    assert (found.value, found.interval) == (-np.inf, None)
    assert found.notes == (
        "The model gives no density to 1 of the 3 rows. The mean over the others is -0.6931.",
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [([0, np.nan], "holds nan"), ([0, np.inf], "holds inf"), ([0], "has 1 values where 2")],
)
def test_a_broken_density_is_named(values, message):
    with pytest.raises(InputError, match=rf"log_density\(real\) {message}"):
        average_log_likelihood([1, 2], lambda rows: values)


@given(st.integers(0, 2**32), st.integers(1, 9), st.floats(0.01, 10))
def test_parzen_with_a_fixed_bandwidth_is_the_brute_force_sum(seed, features, width):
    real, fake = np.split(np.random.default_rng(seed).normal(size=(50, features)), [20])
    found = parzen_log_likelihood(real, fake, bandwidth=width)
    assert found.value == pytest.approx(brute_parzen(real, fake, width), rel=1e-9)
    assert found.bandwidth == width


def test_the_search_finds_the_best_bandwidth_for_the_validation_rows():
    test, validation, fake = np.split(REAL[:700], [100, 300])
    widths = np.geomspace(0.1, 2, 200)
    best = widths[np.argmax([brute_parzen(validation, fake, width) for width in widths])]
    found = parzen_log_likelihood(test, fake, validation=validation)
    assert found.bandwidth == pytest.approx(best, rel=0.02)
    assert found.value == pytest.approx(brute_parzen(test, fake, found.bandwidth))

    listed = parzen_log_likelihood(test, fake, validation=validation, bandwidth=[9, best, 0.01])
    assert (listed.bandwidth, listed.notes) == (best, ())
    assert "end of the list" in str(parzen_log_likelihood(test, fake, bandwidth=[5, 9]))


def test_parzen_is_close_in_two_dimensions_and_says_when_it_cannot_be():
    errors, notes = [], []
    for features in (2, 24):
        marginal = LinearGaussian(features // 2, features, 0.05).marginal
        real, validation, fake = np.split(marginal.sample(3500), [300, 500])
        found = parzen_log_likelihood(real, fake, validation=validation)
        errors.append(found.value - marginal.log_density(real).mean())
        notes.append(found.notes)
        assert found.status == ("ok" if features == 2 else "unreliable")
    assert abs(errors[0]) < 0.05
    assert errors[1] < -3
    assert notes[0] == ()
    assert "cannot fill 24 dimensions" in notes[1][0]


def test_parzen_follows_the_units_and_the_names_of_the_columns():
    real, fake = (pd.DataFrame(rows, columns=list("abcd")) for rows in np.split(REAL[:400], 2))
    plain = parzen_log_likelihood(real, fake, validation=real[:50])
    moved = parzen_log_likelihood(
        1e6 * real, 1e6 * fake[list("dcba")], validation=1e6 * real[list("badc")][:50]
    )
    assert moved.value == pytest.approx(plain.value - 4 * np.log(1e6))


def test_a_generator_that_copies_the_real_rows_is_reported():
    assert "repeat real ones" in str(parzen_log_likelihood(REAL[:100], REAL[:100]))


@pytest.mark.parametrize(
    ("real", "options", "message"),
    [
        (REAL[:9], {}, "real has too few rows: 9, where at least 10"),
        (REAL[:, :2], {}, "real has 2 features per row but fake has 4"),
        (REAL, {"validation": REAL[:, :2]}, "but validation has 2"),
        (REAL, {"bandwidth": [1, 0]}, "bandwidth must be above zero"),
        (REAL, {"bandwidth": "scott"}, "bandwidth must hold real numbers"),
    ],
)
def test_bad_parzen_input_is_named(real, options, message):
    with pytest.raises(InputError, match=message):
        parzen_log_likelihood(real, REAL, **options)


def test_the_elbo_falls_short_by_the_encoders_kl_and_importance_weights_close_the_gap():
    exact = MODEL.marginal.log_density(REAL).mean()
    weights = MODEL.decoder.weights[0]
    precision = np.eye(3) + weights.T @ weights / 0.2
    product = precision * np.exp(MODEL.encode(REAL)[1][0])
    kl = (np.trace(product) - 3 - np.log(np.linalg.det(product))) / 2

    bounds = [
        elbo(REAL, MODEL.encode, MODEL.decoder, noise_variance=0.2, importance_samples=k).value
        for k in (1, 5, 50)
    ]
    assert kl > 0.2
    assert bounds[0] == pytest.approx(exact - kl, abs=0.07)
    assert bounds[0] < bounds[1] < bounds[2] < exact

    # That encoder is narrower than the posterior, so its weights have no variance and the bound
    # closes slowly. The prior is wider than any posterior.
    def prior(rows):
        return np.zeros((len(rows), 3)), np.zeros((len(rows), 3))

    wide = elbo(REAL[:50], prior, MODEL.decoder, noise_variance=0.2, importance_samples=10_000)
    assert wide.value == pytest.approx(MODEL.marginal.log_density(REAL[:50]).mean(), abs=0.05)


@pytest.mark.parametrize(("draws", "batch_size"), [(1, 7), (13, 7), (13, 100)])
def test_the_exact_posterior_makes_every_bound_exact(draws, batch_size):
    model, sizes = LinearGaussian(1, 4, 0.2), []
    found = elbo(
        REAL[:20],
        model.encode,
        lambda z: sizes.append(len(z)) or model.decoder(z),
        noise_variance=0.2,
        importance_samples=draws,
        batch_size=batch_size,
    )
    assert found.value == pytest.approx(model.marginal.log_density(REAL[:20]).mean())
    assert max(sizes) <= batch_size
    assert sum(sizes) == 20 * draws


def prior_encoder(rows):
    return np.zeros(len(rows)), np.zeros(len(rows))


def test_a_bernoulli_decoder_matches_quadrature():
    exact = np.log(stats.norm.expect(lambda z: expit(2 * z + 1) * expit(z)))
    options = {"likelihood": "bernoulli", "importance_samples": 100_000}
    found = elbo([[1, 0]], prior_encoder, lambda z: z * [2, -1] + [1, 0], **options)
    assert (found.value, found.notes) == (pytest.approx(exact, abs=0.01), ())
    assert "not binary" in str(elbo([0.3], prior_encoder, np.sin, likelihood="bernoulli"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"noise_variance": None}, "Pass noise_variance"),
        ({"likelihood": "bernoulli"}, "has no noise_variance"),
        ({"likelihood": "bernoulli", "noise_variance": None}, "between 0 and 1"),
        ({"encoder": lambda x: x}, "must return a pair"),
        ({"encoder": lambda x: (x[:, :3], x)}, r"shapes \(2, 3\) and \(2, 4\) for 2 rows"),
        ({"encoder": lambda x: (x, x * np.nan)}, "log variance holds nan"),
        ({"decoder": lambda z: z}, r"shape \(2, 3\) where \(2, 4\) is expected"),
    ],
)
def test_bad_elbo_input_is_named(changes, message):
    arguments = {"encoder": MODEL.encode, "decoder": MODEL.decoder, "noise_variance": 0.2}
    with pytest.raises(InputError, match=message):
        elbo(REAL[:2], **arguments | changes)
