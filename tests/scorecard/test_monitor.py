"""Following any metric over training, and a card's numbers for a logger."""

import json
import pickle

import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.metrics import Metric

REAL, FAKE = np.random.default_rng(0).normal(size=(2, 200, 2))


def monitor_of(metrics, keep=None, **options):
    return ge.Monitor(ge.Evaluator(REAL, metrics=metrics, intervals=False, **options), keep)


def scripted(*readings):
    """Return a metric that gives these values and statuses, one for each call."""
    remaining = iter(readings)

    @Metric(direction="lower", uncertainty="own")
    def loss(real, fake):
        value, status = next(remaining)
        return ge.Estimate(value, notes=("The reason.",), status=status)

    return loss


def spread(real, fake):
    return fake.std()


@pytest.mark.parametrize(("keep", "best"), [("fid", 1), ("precision", 0), ("spread", 1)])
def test_the_declaration_says_which_step_is_best(keep, best):
    monitor = monitor_of(["fid", "precision", spread], keep, floors=True)
    for step, scale in enumerate([0.1, 1, 3]):  # too narrow, right, too wide
        monitor.record(step, scale * FAKE, state=scale)

    assert (monitor.best_record.step, monitor.best_state) == (best, [0.1, 1][best])
    assert monitor.to_frame()["spread"].tolist() == pytest.approx(FAKE.std() * np.r_[0.1, 1, 3])
    assert not any(record.card.samples or record.card.details for record in monitor.records)
    assert [axes.get_ylabel() for axes in ge.plots.monitor_plot({"run": monitor}).axes] == [
        "fid",
        "spread",
        "precision",
    ]


def test_a_doubtful_value_is_not_taken_for_the_best():
    readings = [(0, "unreliable"), (np.nan, "ok"), (5, "lower bound"), (4, "ok")]
    readings += [(1, "unreliable"), (1, "lower bound"), (4, "ok"), (3, "ok")]
    monitor = monitor_of(scripted(*readings))

    with pytest.warns(ge.GanevalWarning, match="No checkpoint .* loss is unreliable. The reason"):
        assert not monitor.record(0, FAKE, state="untrained")
    assert (monitor.best_record, monitor.best_state) == (None, None)
    assert [step for step in range(1, 8) if monitor.record(step, FAKE)] == [2, 3, 7]
    assert monitor.to_frame()["loss_status"].tolist() == [status for _, status in readings]


def test_a_metric_that_cannot_run_is_reported_at_once():
    monitor = monitor_of(["fid", "gan_test"], "gan_test")

    with pytest.warns(ge.GanevalWarning, match="gan_test was not computed. It needs real labels"):
        assert not monitor.record(0, FAKE)
    assert monitor.to_frame().loc[0, "gan_test_status"] == "skipped"


def test_cards_and_sampling_functions_are_recorded_unless_they_do_not_compare():
    evaluator = ge.Evaluator(REAL, metrics="fid", intervals=False)
    monitor = ge.Monitor(evaluator)
    evaluator.update(FAKE + 1)
    monitor.record(0, evaluator.compute())

    assert monitor.record(1, lambda n: FAKE[:n], n=200)
    with pytest.raises(ge.InputError, match="other real samples or settings"):
        monitor.record(2, ge.evaluate(REAL[:100], FAKE, metrics="fid", intervals=False))
    with pytest.warns(ge.GanevalWarning, match="100 generated rows, but step 1 had 200"):
        monitor.record(2, FAKE[:100])


def test_the_kept_state_does_not_follow_further_training():
    torch = pytest.importorskip("torch")
    model = torch.nn.Linear(2, 2)
    for state, weights_in in [
        (model, lambda kept: kept),
        (model.state_dict(), lambda kept: kept),
        ({"model": model, "epoch": 3}, lambda kept: kept["model"]),
    ]:
        monitor, before = monitor_of("fid"), model.weight.tolist()
        monitor.record(0, FAKE, state)
        model.weight.data += 1
        monitor.record(1, FAKE + 1, state)
        assert weights_in(monitor.best_state)["weight"].tolist() == before


@pytest.mark.parametrize(
    ("metrics", "keep", "message"),
    [
        ("prdc", None, "keep must be one of .*precision"),
        ("fid", "kid", "keep must be one of"),
        (spread, None, "best near its floor, but the evaluator computes no floors"),
    ],
)
def test_a_choice_that_cannot_be_made_is_refused_before_training(metrics, keep, message):
    with pytest.raises(ge.InputError, match=message):
        monitor_of(metrics, keep)


def test_a_card_gives_a_logger_finite_floats_and_its_statuses():
    @Metric(direction="lower", uncertainty="own")
    def bound(real, fake):
        return ge.Estimate(2, (1, np.inf), status="lower bound")

    card = ge.evaluate(REAL, FAKE, metrics=["fid", bound])
    scalars, fid = card.to_scalars("eval/"), card["fid"]

    assert json.loads(json.dumps(scalars, allow_nan=False)) == {
        **{"eval/fid": fid.value, "eval/fid_floor": fid.floor, "eval/fid_ok": 1},
        **{"eval/fid_low": fid.interval[0], "eval/fid_high": fid.interval[1]},
        **{"eval/bound": 2, "eval/bound_low": 1, "eval/bound_floor": 2, "eval/bound_ok": 0},
    }
    assert {type(number) for number in scalars.values()} == {float}


def test_a_monitor_goes_into_a_checkpoint_and_carries_on():
    real, *fakes = np.random.default_rng(0).normal(size=(3, 60, 2))
    monitor, restored = (ge.Monitor(ge.Evaluator(real, metrics="fid")) for _ in range(2))
    monitor.record(1, fakes[0])
    restored.load_state_dict(json.loads(json.dumps(monitor.state_dict())))
    pickled = pickle.loads(pickle.dumps(monitor))
    for each in (monitor, restored, pickled):
        each.record(2, fakes[1] + 1)
    assert restored.records == pickled.records == monitor.records
