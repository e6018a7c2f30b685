import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import ganeval_numba as ge
from ganeval_numba.models.training import batches, collapse_symptom, histogram_targets

pytestmark = pytest.mark.filterwarnings("ignore:Training has collapsed")  # the runs are short

SHORT = ge.GANConfig(pretrain_steps=20, steps=30, warmup_steps=10)
TAME = ge.GANConfig(
    initialisation="xavier",
    latent_mean=0,
    latent_std=1,
    pretrain_steps=0,
    warmup_steps=0,
    beta1=0.5,
)


@pytest.fixture(scope="module")
def gan():
    return ge.train_gan(ge.report_dataset(), SHORT)


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("truncated_normal", stats.truncnorm(-2, 2, scale=2)),
        ("normal", stats.norm(0, 2)),
        ("uniform", stats.uniform(-2, 4)),
        ("xavier", stats.uniform(-0.2, 0.4)),
    ],
)
def test_initial_weights_follow_their_law(name, law):
    network = ge.models.MLP.random((100, 50), initialisation=name, scale=2)
    assert stats.kstest(network.weights[0].ravel(), law.cdf).pvalue > 0.001
    assert not network.biases[0].any()


def test_histogram_targets_sit_at_upper_corners():
    corners, targets = histogram_targets(np.array([[0, 0], [0, 0.1], [0, 4.0], [2, 4.0]]), bins=2)
    assert corners.tolist() == [[1, 2], [1, 4], [2, 2], [2, 4]]
    assert targets.ravel().tolist() == [1, 0.5, 0, 0.5]


def test_pretraining_fits_the_histogram():
    data = ge.report_dataset()
    config = replace(TAME, pretrain_steps=600, steps=0, histogram_bins=10, learning_rate=0.03)
    gan = ge.train_gan(data, config)
    corners, targets = histogram_targets(data, 10)
    error = ((expit(gan.logits(corners)) - targets.ravel()) ** 2).mean()
    assert error < targets.var() / 4
    assert gan.history.pretraining[-1] == pytest.approx(error, rel=0.2)


def test_pretraining_is_skipped_with_a_warning_in_many_dimensions():
    with pytest.warns(ge.GanevalWarning, match="20 features"):
        gan = ge.train_gan(np.eye(20), SHORT)
    assert gan.sample(3).shape == (3, 20)


def test_batches_cycle_in_order():
    stream = batches(np.arange(5)[:, None], ge.GANConfig(batch_size=3), np.random.default_rng(0))
    assert [next(stream).ravel().tolist() for _ in range(3)] == [[0, 1, 2], [3, 4, 0], [1, 2, 3]]


def test_callback_sees_every_step_and_g_rests_during_warmup():
    seen = []
    gan = ge.train_gan(
        ge.report_dataset(), SHORT, callback=lambda s: seen.append((s, s.gan.copy()))
    )
    assert [step.step for step, _ in seen] == list(range(1, 31))
    np.testing.assert_array_equal([step.generator_loss for step, _ in seen], gan.history.generator)
    weights = [copy.generator.weights[0] for _, copy in seen]
    assert np.array_equal(weights[0], weights[9])
    assert not np.array_equal(weights[9], weights[10])


def test_the_seed_decides_the_model(gan):
    again, other = (ge.train_gan(ge.report_dataset(), SHORT, rng) for rng in (0, 1))
    np.testing.assert_array_equal(again.sample(5), gan.sample(5))
    assert not np.array_equal(other.sample(5), gan.sample(5))


def test_a_conditional_gan_learns_where_each_class_lies():
    labels = np.tile(["left", "right"], 200)
    data = np.random.default_rng(0).normal(np.where(labels == "left", -2, 2), 0.5)
    gan = ge.train_gan(data, replace(TAME, steps=1500), labels=labels)
    assert gan.sample(500, labels="left").mean() == pytest.approx(-2, abs=0.5)
    assert gan.sample(500, labels="right").mean() == pytest.approx(2, abs=0.5)
    with pytest.raises(ge.InputError, match="not one of"):
        gan.sample(1, labels="up")
    with pytest.raises(ge.InputError, match="pass labels"):
        gan.logits([0.0])


def test_refining_d_learns_the_log_ratio_and_leaves_g_alone():
    config = replace(TAME, generator_hidden=(), latent_dim=1)
    gan = ge.GAN.untrained(1, config)
    gan.generator.weights[0][:] = 1  # p_g = N(0, 1), p_r = N(1, 1): the log ratio is x − 1/2
    before = gan.discriminator.parameters.copy()
    data = np.random.default_rng(0).normal(1, 1, 20_000)
    refined = ge.models.refine_discriminator(gan, data, steps=1500, learning_rate=0.01)
    points = np.linspace(-1, 2, 7)
    np.testing.assert_allclose(refined.logits(points), points - 0.5, atol=0.15)
    np.testing.assert_array_equal(refined.sample(4), gan.sample(4))
    np.testing.assert_array_equal(gan.discriminator.parameters, before)


@pytest.mark.parametrize("rate", [1e6, 1e300])
def test_divergence_stops_with_a_clear_error(rate):
    with pytest.raises(ge.DivergenceError, match=r"diverged at step \d+.*learning_rate"):
        ge.train_gan(ge.report_dataset(), replace(SHORT, learning_rate=rate))


@pytest.mark.parametrize(
    "setting",
    [
        {"steps": -1},
        {"steps": 1.5},
        {"beta1": 1},
        {"generator_hidden": 30},
        {"initialisation": "he"},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ge.InputError, match=next(iter(setting))):
        ge.GANConfig(**setting)


def test_save_and_load_keep_everything(tmp_path):
    gan = ge.train_gan(np.eye(4), SHORT, labels=list("abab"))
    gan.save(tmp_path / "model")
    loaded = ge.GAN.load(tmp_path / "model")
    assert loaded.config == SHORT
    np.testing.assert_array_equal(loaded.sample(9), gan.sample(9))
    np.testing.assert_array_equal(
        loaded.logits(np.eye(4), labels="b"), gan.logits(np.eye(4), labels="b")
    )
    np.testing.assert_equal(vars(loaded.history), vars(gan.history))


def test_format_1_stays_readable(tmp_path):
    """This file is spelt out, not saved, so that a change to the format cannot pass unnoticed."""
    np.savez(
        tmp_path / "old.npz",
        format="ganeval GAN",
        format_version=1,
        config='{"generator_hidden": [], "discriminator_hidden": [], "latent_dim": 2}',
        features=1,
        classes=[],
        generator=[2.0, 3.0, 1.0],
        discriminator=[-1.0, 0.5],
        pretraining_loss=[],
        discriminator_loss=[1.4],
        generator_loss=[0.7],
    )
    gan = ge.GAN.load(tmp_path / "old.npz")
    assert gan.generate([[1, 10]]).item() == 33
    assert gan.logits([2]).item() == -1.5
    assert gan.history.generator.tolist() == [0.7]


def test_damaged_and_foreign_files_are_refused(gan, tmp_path):
    path = tmp_path / "model.npz"
    gan.save(path)
    with np.load(path) as archive:
        arrays = dict(archive)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(ge.InputError, match="Cannot read"):
        ge.GAN.load(path)
    for change, message in [
        ({"format_version": 4}, "Upgrade"),
        ({"format": "other"}, "not a ganeval GAN"),
        ({"generator": np.ones(3)}, "damaged"),
        ({"classes": np.array([{}])}, "pickle"),
    ]:
        np.savez(path, **arrays | change)
        with pytest.raises(ge.InputError, match=message):
            ge.GAN.load(path)


def test_a_network_sent_to_a_worker_keeps_its_views(gan):
    received = pickle.loads(pickle.dumps(gan.generator))
    received.parameters[:] = 7
    assert (received.weights[0] == 7).all()


@pytest.mark.slow
def test_training_follows_pytorch_step_for_step(monkeypatch, request):
    torch = pytest.importorskip("torch", reason="needs the 'peers' extra")
    monkeypatch.syspath_prepend(request.config.rootpath / "benchmarks")
    from training import train_in_torch

    config = ge.GANConfig(pretrain_steps=100, steps=200, warmup_steps=50)
    ours = ge.train_gan(ge.report_dataset(), config).history.generator[50:]
    np.testing.assert_allclose(
        ours, train_in_torch(ge.report_dataset(), config, torch.float64), rtol=1e-6
    )


REAL = ge.report_dataset()[:500]
FRESH = ge.report_mixture().sample(1000, rng=1)


def test_a_point_and_a_lost_mode_are_collapses():
    assert "3.0% of the data's spread" in collapse_symptom(REAL, 0.5 + 0.03 * REAL)
    one_mode = FRESH[FRESH[:, 0] < FRESH[:, 1]]
    assert collapse_symptom(REAL, one_mode)
    # A few far rows restore the spread, but not the mode.
    assert "no generated rows" in collapse_symptom(REAL, np.vstack([one_mode, 10 * FRESH[:5]]))


def test_good_rows_streaks_ties_and_constants_are_not():
    streaks = np.linspace([0.1, 0.9], [0.9, 0.1], 500)
    flags = np.arange(500.0)[:, np.newaxis] % 2
    wide = np.random.default_rng(0).normal(size=(2, 500, 100))

    for real, fake in [
        (REAL, FRESH),
        (REAL, streaks),
        (flags, flags + 0.02),
        (0 * REAL, REAL),
        wide,
    ]:
        assert collapse_symptom(real, fake) is None


def test_train_gan_warns_without_drawing_from_the_callers_stream(monkeypatch):
    config = ge.GANConfig(pretrain_steps=0, steps=20, warmup_steps=0)
    checked, unchecked = np.random.default_rng(0), np.random.default_rng(0)
    with pytest.warns(ge.models.CollapseWarning, match="fit_gan") as caught:
        ge.train_gan(1000 * REAL, config, checked)
    monkeypatch.setattr("ganeval_numba.models.training._warn_if_collapsed", lambda *_: None)
    ge.train_gan(1000 * REAL, config, unchecked)

    assert caught[0].filename == __file__
    assert checked.random() == unchecked.random()
