"""What every declared metric owes its users. A new metric is tested here without a new line."""

import numpy as np
import pytest
from scipy.special import softmax

import ganeval_numba as ge
from ganeval_numba.metrics.catalogue import METRICS, select
from ganeval_numba.scorecard.scorers import SCORERS

R = np.random.default_rng
MEANS = R(0).normal(size=(3, 9))
SETTINGS = {"k": 4, "rng": 7, "permutations": 999, "progress": False, "intervals": True}
SETTINGS["target"] = 2
SLOW = ("neural_net_divergence", "geometry_score", "divergences")


def labelled(seed, rows, shift=0.0):
    labels = R(seed).integers(3, size=rows)
    return MEANS[labels] + R(seed + 1).normal(shift, size=(rows, 9)), labels


def make_inputs(order=slice(None)):
    (real, real_labels), (fake, fake_labels) = labelled(1, 150), labelled(3, 130, shift=0.4)
    inputs = {"real": real, "fake": fake, "train": labelled(5, 140)[0]}
    inputs |= {"real_labels": real_labels, "fake_labels": fake_labels}
    inputs["probabilities"] = softmax(fake @ MEANS.T, axis=1)
    return {name: values[order].copy() for name, values in inputs.items()}


def families():
    for family in dict.fromkeys(metric.family for metric in METRICS.values()):
        yield pytest.param(family, marks=[pytest.mark.slow] if family in SLOW else [])


def on_card(family, inputs, **options):
    try:
        return ge.evaluate(**inputs, metrics=family, k=4, rng=7, target=2, floors=False, **options)
    except ge.InputError as error:
        if "extra" in str(error):
            pytest.skip(str(error))
        raise


def input_for(need):
    return need.removesuffix("_moments").removesuffix("_table")


def directly(metric, inputs):
    arguments = [inputs[input_for(need)] for need in metric.needs]
    function = getattr(ge.metrics, metric.function.__name__)
    return function(*arguments, **{name: (SETTINGS | inputs)[name] for name in metric.takes})


@pytest.mark.parametrize("family", list(families()))
def test_the_card_agrees_with_the_public_function(family):
    inputs = make_inputs()
    card = on_card(family, inputs, intervals=False)
    for metric in select(family):
        result, score = directly(metric, inputs), card[metric.name]
        part = getattr(result, metric.part) if metric.part else result
        assert score.value == pytest.approx(float(getattr(part, "statistic", part)), rel=1e-12)
        assert score.pvalue == getattr(part, "pvalue", getattr(result, "pvalue", None))
        assert score.status == getattr(part, "status", "ok")
        assert (score.interval, score.floor) == (None, None)
    for name, untouched in make_inputs().items():
        np.testing.assert_array_equal(inputs[name], untouched)


@pytest.mark.parametrize("family", list(families()))
def test_only_chance_depends_on_the_order_of_the_rows(family):
    card = on_card(family, make_inputs(), intervals=family not in SLOW[:2])
    backwards = on_card(family, make_inputs(slice(None, None, -1)), intervals=False)
    for metric in select(family):
        score, other = card[metric.name], backwards[metric.name].value
        low, high = score.interval or (0.5 * score.value, 2 * score.value)
        assert metric.bounds[0] <= low <= score.value <= high <= metric.bounds[1]
        leeway = high - low if "rng" in metric.takes else 1e-9
        assert other == pytest.approx(score.value, rel=1e-9, abs=leeway)


@pytest.mark.parametrize("name", [n for n, row in METRICS.items() if row.uncertainty == "own"])
def test_an_interval_of_its_own_is_passed_on(name):
    metric, inputs = METRICS[name], make_inputs()
    result = directly(metric, inputs)
    expected = getattr(getattr(result, metric.part, result), "interval", None)
    interval = on_card(name, inputs)[name].interval
    assert interval is not None
    assert expected is None or interval == pytest.approx(expected)


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("fault", ["not finite", "text", "empty", "narrower"])
def test_bad_input_is_refused(name, fault):
    metric, inputs = METRICS[name], make_inputs()
    first = input_for(metric.needs[0])
    if fault == "narrower" and "fake" not in map(input_for, metric.needs[1:]):
        fault = "empty"  # there is no second set to disagree with
    inputs[first] = {
        "not finite": np.where(inputs[first] == inputs[first][2, 1], np.inf, inputs[first]),
        "text": "absent.npy",
        "empty": inputs[first][:0],
        "narrower": inputs[first][:, :2],
    }[fault]
    with pytest.raises((ge.InputError, ge.MissingExtraError)):
        directly(metric, inputs)


def test_every_scorer_stands_for_a_function_in_the_catalogue():
    assert set(SCORERS) <= {metric.source for metric in METRICS.values()}


def scaled_inputs(scale):
    inputs = make_inputs()
    return inputs | {name: scale * inputs[name] for name in ("real", "fake", "train")}


def value_of(metric, inputs):
    result = directly(metric, inputs)
    part = getattr(result, metric.part) if metric.part else result
    return float(getattr(part, "statistic", part))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", list(families()))
def test_an_extreme_scale_gives_the_right_value_or_a_refusal(family):
    metric = select(family)[0]
    on_card(family, make_inputs(), intervals=False)  # skips without an extra
    usual = value_of(metric, make_inputs())
    for exponent in (495, -565):  # about 1e149 and 1e-170, and no digit changes
        try:
            value = value_of(metric, scaled_inputs(2.0**exponent))
        except ge.InputError as error:
            assert "Rescale" in str(error)  # noqa: PT017
            continue
        # A score is free of units, a length, its square, or the log of a volume.
        right = [np.ldexp(usual, power * exponent) for power in range(3) if power * exponent > -1e3]
        right.append(usual + MEANS.shape[1] * exponent * np.log(2))
        assert any(value == pytest.approx(each, rel=1e-3, abs=0) for each in right)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e100, 1e-100])
def test_a_card_refuses_an_interval_that_float64_cannot_hold(scale):
    card = ge.evaluate(**scaled_inputs(scale), metrics=["fid", "sliced_wasserstein"])
    assert list(card.scores) == ["sliced_wasserstein"]
    with pytest.raises(ge.InputError, match="Rescale"):
        ge.evaluate(**scaled_inputs(scale), metrics="per_class_fid")


@pytest.mark.parametrize("family", list(families()))
@pytest.mark.parametrize("model", ["copy", "far"])
def test_a_perfect_or_hopeless_model_stays_in_range(family, model):
    inputs = make_inputs()
    inputs |= {"fake_labels": inputs["real_labels"], "train": inputs["real"]}
    if family == "membership":  # it refuses real rows that are not held out
        inputs["train"] = make_inputs()["train"]
    inputs["fake"] = inputs["real"] + (0 if model == "copy" else 1e3)
    inputs["probabilities"] = (
        np.eye(3)[inputs["real_labels"]] if model == "copy" else np.full((150, 3), 1 / 3)
    )
    on_card(family, make_inputs(), intervals=False)  # skips without an extra
    for metric in select(family):
        assert metric.bounds[0] <= value_of(metric, inputs) <= metric.bounds[1], metric.name
