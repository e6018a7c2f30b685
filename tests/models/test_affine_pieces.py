import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ganeval_numba as ge
from ganeval_numba.companion.experiments.trained import converged_gan
from ganeval_numba.models.affine_pieces import AffinePieces


def generator_of(first, second, first_bias=0.0):
    config = ge.GANConfig(generator_hidden=(len(first),), latent_mean=0, latent_std=1)
    gan = ge.GAN.untrained(2, config)
    gan.generator.weights[0][:], gan.generator.weights[1][:] = first, second
    gan.generator.biases[0][:] = first_bias
    return gan


BOTH_SIGNS = [[1, 0], [-1, 0], [0, 1], [0, -1]]


def test_a_linear_map_gives_a_gaussian_even_in_the_tails():
    matrix = np.array([[2.0, 1.0], [0.5, -1.0]])
    gan = generator_of(BOTH_SIGNS, matrix @ np.transpose(BOTH_SIGNS))
    points = 50 * np.random.default_rng(0).normal(size=(100, 2))
    expected = stats.multivariate_normal(cov=matrix @ matrix.T).logpdf(points)
    np.testing.assert_allclose(gan.log_density(points), expected, rtol=1e-11)


def test_a_fold_adds_up_its_preimages_and_leaves_the_rest_empty():
    gan = generator_of(BOTH_SIGNS, np.abs(BOTH_SIGNS).T)  # G(z) = |z|
    found = gan.log_density([[0.3, 1.2], [-0.3, 1.2]])
    assert found[0] == pytest.approx(stats.halfnorm.logpdf([0.3, 1.2]).sum())
    assert found[1] == -np.inf


@given(st.integers(0, 2**32), st.integers(1, 12), st.sampled_from([0.0, 1.0]))
def test_piece_masses_match_the_share_of_latents_in_them(seed, units, bias_scale):
    rng = np.random.default_rng(seed)
    first, bias = rng.normal(size=(units, 2)), bias_scale * rng.normal(size=units)
    pieces = AffinePieces(generator_of(first, np.ones((2, units)), bias).generator, 0, 1)
    codes = (rng.normal(size=(20_000, 2)) @ first.T + bias > 0) @ 2 ** np.arange(units)
    shares = np.bincount(codes, minlength=2**units)[pieces.active @ 2 ** np.arange(units)] / 20_000
    assert shares.sum() == pytest.approx(1)
    np.testing.assert_allclose(pieces.masses, shares, atol=0.016)


def test_a_trained_generators_density_matches_a_histogram_of_its_samples():
    gan = converged_gan().gan
    samples = gan.sample(400_000)
    # Cells small enough to resolve the streak, in the frame of one of its stretches.
    centre = samples[np.argsort(samples[:, 0])[len(samples) // 4]]
    nearby = samples[np.linalg.norm(samples - centre, axis=1) < 0.01]
    spreads, axes = np.linalg.eigh(np.cov(nearby.T))
    frame, centre = axes * np.sqrt(spreads), nearby.mean(axis=0)
    local = np.linalg.solve(frame, (samples - centre).T)
    counts = np.histogram2d(*local, bins=6, range=[[-3, 3]] * 2)[0]

    fine = (np.arange(240) + 0.5) / 40 - 3
    points = np.stack(np.meshgrid(fine, fine, indexing="ij"), axis=-1).reshape(-1, 2)
    density = np.exp(gan.log_density(points @ frame.T + centre)).reshape(6, 40, 6, 40)
    expected = len(samples) * density.mean(axis=(1, 3)) * abs(np.linalg.det(frame))
    assert counts.sum() > 5000
    assert (np.abs(counts - expected) <= 4 * np.sqrt(expected + 1) + 0.03 * expected).all()
    assert np.isfinite(gan.log_density(samples[:5000])).all()


def test_flat_pieces_are_reported_with_their_mass():
    gan = generator_of(np.eye(2), np.eye(2))  # three quadrants land on the axes
    with pytest.raises(ge.InputError, match="flat pieces squeeze 75 %"):
        gan.log_density([[1, 1]])


@pytest.mark.parametrize(
    "change", [{"generator_hidden": (4, 4)}, {"latent_dim": 3}, {"activation": "tanh"}]
)
def test_other_networks_get_a_clear_message(change):
    with pytest.raises(ge.InputError, match="one hidden ReLU layer"):
        ge.GAN.untrained(2, ge.GANConfig(**change)).log_density([[0, 0]])
