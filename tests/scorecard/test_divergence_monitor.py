from dataclasses import replace

import numpy as np
import pytest

from ganeval_numba import (
    GANConfig,
    GaussianMixture,
    InputError,
    Score,
    evaluate,
    report_mixture,
    train_gan,
)
from ganeval_numba.metrics import DivergenceMonitor
from ganeval_numba.metrics.divergence.divergences import estimate_divergences
from ganeval_numba.models import TrainingStep

MIXTURE = report_mixture()
pytestmark = pytest.mark.filterwarnings("ignore:Training has collapsed")  # the runs are short

REAL = MIXTURE.sample(600, rng=1)
CONFIG = GANConfig(pretrain_steps=0, warmup_steps=0, steps=250, initialisation="xavier")
COLLAPSED = GaussianMixture([1, 0], MIXTURE.means, MIXTURE.covariances).sample(600)
THIN = GaussianMixture([1, 1], MIXTURE.means, np.diag([6e-3, 1e-6])).sample(600)


def test_it_measures_on_schedule_keeps_the_best_and_leaves_training_alone():
    monitor, seen = DivergenceMonitor(REAL, every=100, rows=200), {}

    def callback(state):
        monitor(state)
        seen[state.step] = state.gan.generator.parameters.copy()

    watched = train_gan(REAL, CONFIG, callback=callback)
    frame = monitor.to_frame()
    assert frame.index.tolist() == [100, 200, 250]
    assert "modes_covered" not in frame
    assert monitor.best_record.step == frame["js_divergence"].idxmin()
    np.testing.assert_array_equal(
        watched.generator.parameters, train_gan(REAL, CONFIG).generator.parameters
    )
    watched.generator.parameters[:] = 0
    np.testing.assert_array_equal(
        monitor.best_gan.generator.parameters, seen[monitor.best_record.step]
    )


def test_a_dropped_mode_reads_ln_2_in_reverse_and_far_more_forward():
    monitor = DivergenceMonitor(REAL, modes=MIXTURE)
    assert [monitor.record(0, MIXTURE.sample(600)), monitor.record(1, COLLAPSED)] == [True, False]
    frame = monitor.to_frame()
    assert frame["modes_covered"].tolist() == [2, 1]
    assert frame["reverse_kl"].tolist() == pytest.approx([0, np.log(2)], abs=0.15)
    assert frame["forward_kl"][1] > 2
    expected = estimate_divergences(REAL, COLLAPSED).forward_kl
    ends = frame.loc[1, ["forward_kl_low", "forward_kl_high"]]
    assert ends.tolist() == pytest.approx(expected.interval, rel=0.2)


@pytest.mark.parametrize(("modes", "best_step"), [(None, 0), (MIXTURE, 1), (2, 1)])
def test_covering_more_modes_outranks_a_lower_divergence(modes, best_step):
    monitor = DivergenceMonitor(REAL, modes=modes, keep="reverse_kl")
    monitor.record(0, COLLAPSED)
    monitor.record(1, THIN)
    assert monitor.best_record.step == best_step


def test_fitted_modes_do_not_depend_on_units_and_ignore_stray_rows():
    monitor = DivergenceMonitor(1e-6 * REAL, modes=2)
    monitor.record(0, 1e-6 * np.vstack([COLLAPSED, MIXTURE.means]))
    monitor.record(1, 1e-6 * THIN)
    assert [record.modes_covered for record in monitor.records] == [1, 2]


def test_a_generator_collapsed_to_one_point_does_not_stop_training():
    monitor = DivergenceMonitor(REAL, modes=MIXTURE)
    monitor.record(0, np.tile(MIXTURE.means[0], (600, 1)))
    assert monitor.records[0].modes_covered == 1
    assert monitor.record(1, THIN)


def test_an_unreliable_first_reading_gives_way_to_a_sound_one_even_if_that_is_higher():
    metrics = ["reverse_kl", "forward_kl", "js_divergence"]
    card = evaluate(REAL, THIN, metrics=metrics, floors=False)
    monitor = DivergenceMonitor(REAL)
    readings = [(0.0, "unreliable"), (0.5, "ok"), (0.0, "unreliable")]
    scores = ({"js_divergence": Score(value, status=status)} for value, status in readings)
    cards = (replace(card, scores={**card, **changed}) for changed in scores)
    assert [monitor.record(*each) for each in enumerate(cards)] == [True, True, False]


def test_a_conditional_gan_is_sampled_in_the_real_proportions():
    labels = np.where(np.arange(600) < 540, "common", "rare")
    gan = train_gan(REAL, CONFIG, labels=labels)
    for layer in gan.generator.weights + gan.generator.biases:
        layer *= 1e-3
    gan.generator.weights[0][:2, 2:] = np.eye(2)  # each class goes to its own mode
    gan.generator.weights[1][:, :2] = MIXTURE.means.T
    covered = []
    for given in (None, labels):
        monitor = DivergenceMonitor(REAL, modes=MIXTURE, labels=given)
        monitor(TrainingStep(500, 0.0, 0.0, gan))
        covered.append(monitor.records[0].modes_covered)
    assert covered == [2, 1]


def test_a_second_run_needs_its_own_monitor():
    monitor = DivergenceMonitor(REAL)
    assert monitor.to_frame().empty
    monitor.record(5, THIN)
    with pytest.raises(InputError, match="a monitor of its own"):
        monitor.record(5, THIN)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"real": REAL[:5]}, "real has too few rows"),
        ({"modes": GaussianMixture([1], [[0]], 1)}, "modes has 1 features per row where 2"),
        ({"modes": [[0, 0]]}, "modes, unless a GaussianMixture, must be a whole number"),
        ({"keep": "fid"}, "keep must be one of"),
        ({"method": "guess"}, "method must be one of"),
        ({"every": 0}, "every must be"),
    ],
)
def test_bad_settings_are_refused_before_training(changes, message):
    with pytest.raises(InputError, match=message):
        DivergenceMonitor(**{"real": REAL} | changes)
