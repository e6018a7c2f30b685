import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

import ganeval_numba as ge
from ganeval_numba.models.fitting import recipe

pytestmark = pytest.mark.filterwarnings("error")


def orchard(rows, seed=0):
    """Two kinds of tree, with a skewed weight, a count, and a total of two other columns."""
    rng = np.random.default_rng(seed)
    tall = rng.random(rows) < 0.4
    trunk, crown = rng.normal(2 + 6 * tall, 0.4), rng.normal(3 + 2 * tall, 0.5)
    return pd.DataFrame(
        {
            "trunk": trunk,
            "crown": crown,
            "height": trunk + crown,
            "grams": 1e6 * rng.lognormal(trunk / 3, 0.5),
            "nests": rng.poisson(1 + 2 * tall),
        }
    )


@pytest.fixture(scope="module")
def gan():
    return ge.fit_gan(orchard(300))


def test_samples_follow_the_data_in_its_units(gan):
    fake, fresh = pd.DataFrame(gan.sample(3000), columns=gan.columns), orchard(3000, seed=1)

    assert max(stats.ks_2samp(fake[name], fresh[name]).statistic for name in fresh) < 0.15
    np.testing.assert_allclose(fake.corr("spearman"), fresh.corr("spearman"), atol=0.15)
    assert fake["trunk"].between(4, 6).mean() < 0.02  # no bridge
    assert np.isclose(fake["height"], fake["trunk"] + fake["crown"]).mean() > 0.99
    assert set(fake["nests"]) <= set(range(20))
    assert (fake["grams"] > 0).all()


def test_the_generator_has_trained_and_is_judged(gan):
    assert abs(gan.generator(gan.sample_latents(100))).mean() > 1e-3
    assert gan.config.warmup_steps < gan.held_out.step <= len(gan.history.generator)
    assert gan.held_out.rows == 60
    assert gan.held_out.accuracy == pytest.approx(0.5, abs=0.12)
    assert not gan.held_out.poor


def test_samples_are_no_closer_to_the_training_rows_than_new_rows_are(gan):
    search = KDTree(gan.encode(orchard(300).to_numpy()))
    fake, fresh = (
        search.query(gan.encode(rows))[0] for rows in (gan.sample(2000), orchard(2000, 1).values)
    )
    assert np.quantile(fake, 0.1) > 0.8 * np.quantile(fresh, 0.1)


def test_columns_are_matched_by_name(gan):
    table = orchard(20)
    backwards = table[table.columns[::-1]]

    np.testing.assert_array_equal(gan.logits(backwards), gan.logits(table.to_numpy()))
    with pytest.raises(ge.InputError, match="nests"):
        gan.logits(table.drop(columns="nests"))
    with pytest.raises(ge.InputError, match="5 are expected"):
        gan.logits(np.ones((3, 4)))


def test_saving_and_copying_keep_everything(gan, tmp_path):
    gan.save(tmp_path / "model.npz")
    for twin in (ge.GAN.load(tmp_path / "model.npz"), gan.copy()):
        assert (twin.columns, twin.held_out, twin.config) == (gan.columns, gan.held_out, gan.config)
        assert twin.scale.columns == gan.scale.columns
        np.testing.assert_array_equal(twin.sample(50), gan.sample(50))
        np.testing.assert_array_equal(twin.logits(orchard(9)), gan.logits(orchard(9)))
    assert gan.sample(0).shape == (0, 5)


def test_the_exact_density_is_refused(gan):
    with pytest.raises(ge.InputError, match="fit_gan"):
        gan.log_density(gan.sample(2))


def test_refining_d_learns_the_log_ratio_in_the_datas_units():
    rng = np.random.default_rng(0)
    gan = ge.fit_gan(pd.Series(rng.normal(5000, 100, 100), name="volts"))
    # Thinning G's own rows in proportion to exp(x / 100) makes that the exact density ratio.
    pool = gan.sample(200_000, rng)[:, 0]
    ratios = np.exp(pool / 100) / np.exp(pool / 100).mean()
    real = rng.choice(pool, 50_000, p=ratios / ratios.sum())
    refined = ge.models.refine_discriminator(gan, real, steps=500)

    assert gan.columns == ("volts",)
    central = abs(pool[:200] - 5050) < 120
    np.testing.assert_allclose(
        refined.logits(pool[:200][central]), np.log(ratios[:200][central]), atol=0.2
    )
    np.testing.assert_array_equal(refined.sample(5), gan.sample(5))


def test_the_seed_decides_the_model_whatever_the_units_and_threads():
    data = np.random.default_rng(0).normal(size=(50, 30))
    first = ge.fit_gan(data)
    with threadpool_limits(2):
        rescaled = ge.fit_gan(data * 2.0**-300)

    np.testing.assert_allclose(rescaled.sample(5) * 2.0**300, first.sample(5))
    assert first.columns == ()
    assert "only a gross fault" in str(first.held_out)


def test_a_poor_fit_warns(monkeypatch):
    monkeypatch.setattr(recipe, "_MOST_STEPS", 400)
    # Far more tight clusters than the prior has components.
    specks = ge.GaussianMixture(np.ones(150), np.random.default_rng(0).random((150, 4)), 1e-6)
    with pytest.warns(ge.GanevalWarning, match="The fit is poor"):
        assert ge.fit_gan(specks.sample(4000)).held_out.poor


@pytest.mark.slow
def test_all_of_25_turned_gaussians_are_found():
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    law = ge.GaussianMixture(np.ones(25), np.mgrid[:5, :5].reshape(2, -1).T @ turn, 0.05**2)
    distances = law.mahalanobis(ge.fit_gan(law.sample(5000)).sample(10_000))

    assert (distances < 3).sum(axis=0).min() > 200  # half of a fair share
    assert (distances.min(axis=1) < 3).mean() > 0.9


@pytest.mark.slow
def test_the_game_itself_turns_one_gaussian_into_a_ring(monkeypatch):
    monkeypatch.setattr(recipe, "fit_prior", lambda *_: ge.GaussianMixture([1], [[0, 0]], 1))
    rng = np.random.default_rng(0)
    ring = rng.normal(1, 0.1, 3000) * np.exp(2j * np.pi * rng.random(3000))
    radii = np.hypot(*ge.fit_gan(np.column_stack([ring.real, ring.imag])).sample(5000).T)

    assert (abs(radii - 1) < 0.3).mean() > 0.9  # 0.43 before training
