import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.spatial import KDTree
from scipy.special import expit
from threadpoolctl import threadpool_limits

import ganeval_numba as ge
from ganeval_numba.models import fitting
from ganeval_numba.models.fitting import as_table
from ganeval_numba.models.training import minimax_gradient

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
    monkeypatch.setattr(fitting, "_MOST_STEPS", 400)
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
    monkeypatch.setattr(fitting, "fit_prior", lambda *_: ge.GaussianMixture([1], [[0, 0]], 1))
    rng = np.random.default_rng(0)
    ring = rng.normal(1, 0.1, 3000) * np.exp(2j * np.pi * rng.random(3000))
    radii = np.hypot(*ge.fit_gan(np.column_stack([ring.real, ring.imag])).sample(5000).T)

    assert (abs(radii - 1) < 0.3).mean() > 0.9  # 0.43 before training


COUNT = np.arange(40)
TABLE = pd.DataFrame({"size": COUNT / 7})


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["a", "b"] * 20, "text.* column 'odd'"),
        (pd.Categorical(["a", "b"] * 20), "text.* column 'odd'"),
        (pd.date_range("2020", periods=40), "dates.* column 'odd'"),
        (COUNT * 1j, "not real numbers in column 'odd'"),
        (np.where(COUNT < 3, np.nan, COUNT), r"gaps in column 'odd'.*3 of 40"),
        (pd.array([None, *COUNT[1:]], "Int64"), "gaps in column 'odd'"),
        (np.nan, "no values in column 'odd'"),
        (np.where(COUNT < 3, np.inf, COUNT), "infinite.* column 'odd'"),
        (2.5, "same value in every row in column 'odd'"),
    ],
)
def test_a_faulty_column_is_named(column, message):
    with pytest.raises(ge.InputError, match=message):
        ge.fit_gan(TABLE.assign(odd=column))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TABLE[:29], "too few rows: 29.*at least 30"),
        (np.eye(40), "at least 60 are needed for 40 columns"),
        (np.eye(300), "300 columns"),
        (np.ones((40, 2, 2)), r"shape \(40, 2, 2\)"),
        ("table.csv", "no file or folder"),
        (TABLE[["size", "size"]], "more than one column named 'size'"),
        (np.column_stack([COUNT, COUNT * 0]), r"column 1 \(counted from 0\)"),
        ([[row, "word"] for row in range(40)], r"text.* column 1 \("),
    ],
)
def test_a_faulty_table_is_refused(data, message):
    with pytest.raises(ge.InputError, match=message):
        ge.fit_gan(data)


@pytest.mark.parametrize("dtype", ["Int64", "category", object, "float32", "int64[pyarrow]", bool])
def test_numbers_of_any_type_are_taken(dtype):
    rows, names = as_table(TABLE.assign(flag=pd.Series(COUNT % 2).astype(dtype)))

    assert names == ("size", "flag")
    np.testing.assert_array_equal(rows[:, 1], COUNT % 2)


def test_the_generator_descends_the_minimax_loss():
    logits = np.random.default_rng(0).normal(-2, 2, 9)
    slope = approx_fprime(logits, lambda values: np.log1p(-expit(values)).mean())

    np.testing.assert_allclose(minimax_gradient(logits), slope / (-2 * slope.sum()), rtol=1e-4)
    assert minimax_gradient(np.full(4, -1e4, np.float32)).sum() == -0.5


def test_single_precision_backprop_agrees_with_double():
    network, rows = ge.models.MLP.random((3, 8, 2)), np.random.default_rng(0).normal(size=(5, 3))
    gradients = []
    for passes in (network.backprop(5), network.astype(np.float32).backprop(5)):
        gradients.append(passes.parameter_gradient(passes.forward(rows).copy()))

    assert gradients[1].dtype == np.float32
    np.testing.assert_allclose(*gradients, atol=1e-5)
