import numpy as np
import pytest
from scipy.stats import norm

from ganeval_numba.base.errors import InputError
from ganeval_numba.metrics import bradley_terry, hype_infinity, hype_time
from ganeval_numba.studies.design import Staircase
from ganeval_numba.studies.observers import GATHERING_MS, simulate_study


def test_error_rates_follow_signal_detection_theory_and_are_marked_as_simulated():
    separations = {"perfect": 0, "fair": 1, "poor": 3}
    scores = hype_infinity(simulate_study(separations, participants=100, skill_spread=0))
    for model, separation in separations.items():
        expected = norm.cdf(-separation / 2)
        margin = 4 * np.sqrt(expected * (1 - expected) / 10_000)
        assert scores[model].value == pytest.approx(expected, abs=margin)
        assert "simulated" in str(scores[model])
    assert "simulated" in scores.title
    assert set(scores.to_frame()["observer"]) == {"simulated"}


def test_the_staircase_finds_the_exposure_that_gives_three_right_answers_in_four():
    answers = simulate_study({"gan": 2.5}, mode="timed", trials=600, blocks=1, skill_spread=0)
    expected = -GATHERING_MS * np.log(1 - 2 * norm.ppf(0.75) / 2.5)
    score = hype_time(answers)["gan"]
    assert score.value == pytest.approx(expected, abs=4 * score.standard_error)
    assert (answers["answer"] == answers["truth"]).mean() == pytest.approx(0.75, abs=0.02)


def test_swapped_steps_send_a_guesser_to_the_shortest_exposure():
    swapped = Staircase(down_ms=30, up_ms=10)
    scores = [
        hype_time(simulate_study({"perfect": 0}, mode="timed", blocks=1, staircase=staircase))
        for staircase in (swapped, Staircase())
    ]
    assert scores[0]["perfect"].value < 150
    assert scores[1]["perfect"].value > 950


def test_preferences_follow_thurstones_model_with_balanced_pairs():
    answers = simulate_study({"gan": 1}, mode="pairwise", participants=100, skill_spread=0)
    scores = bradley_terry(answers)
    chance = norm.cdf(1 / np.sqrt(2))
    expected = np.log(chance / (1 - chance)) / 2
    assert scores["real"].value == pytest.approx(expected, abs=4 * scores["real"].standard_error)
    assert (answers["left"] == "real").mean() == pytest.approx(0.5, abs=0.03)


def test_a_seed_repeats_its_answers():
    first, again, other = (simulate_study({"a": 1}, participants=2, rng=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("separations", "options", "message"),
    [
        ([1], {}, "must map"),
        ({}, {}, "no model"),
        ({"real": 1}, {}, "means the real images"),
        ({"a": -1}, {}, "between 0"),
        ({"a": 1}, {"trials": 5}, "even"),
        ({"a": 1}, {"staircase": Staircase()}, "only with mode='timed'"),
        ({"a": 1}, {"participants": 10**9}, "fewer participants"),
    ],
)
def test_bad_designs_are_refused(separations, options, message):
    with pytest.raises(InputError, match=message):
        simulate_study(separations, **options)


def test_a_staircase_must_start_within_its_bounds():
    with pytest.raises(InputError, match="between shortest_ms"):
        Staircase(start_ms=50)
