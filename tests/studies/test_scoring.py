import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from ganeval_numba.base.errors import InputError
from ganeval_numba.inputs import read_study_answers
from ganeval_numba.metrics import bradley_terry, hype_infinity, hype_time, response_times
from ganeval_numba.studies.observers import simulate_study

KIND = {"r": "real", "g": "generated"}


def judged(**people):
    """Each person's trials as words such as "rg", for a real image called generated."""
    rows = [
        {"participant": name, "truth": KIND[truth], "answer": KIND[answer]}
        for name, trials in people.items()
        for truth, answer in trials.split()
    ]
    return pd.DataFrame(rows).assign(mode="untimed", model="gan")


def timed(**people):
    rows = [
        {"participant": name, "block": block, "trial": trial, "exposure_ms": exposure}
        for name, blocks in people.items()
        for block, exposures in enumerate(blocks)
        for trial, exposure in enumerate(exposures)
    ]
    return pd.DataFrame(rows).assign(mode="timed", model="gan", truth="real", answer="real")


def preferred(wins, participant="p"):
    rows = [pair for pair, count in wins.items() for _ in range(count)]
    frame = pd.DataFrame([tuple(pair) for pair in rows], columns=["left", "right"])
    return frame.assign(mode="pairwise", answer="left", participant=participant)


def drawn_preferences(strengths, participants, trials, taste, rng):
    """Bradley-Terry choices, by people whose own strengths differ by ``taste``."""
    own = strengths + taste * rng.normal(size=(participants, len(strengths)))
    person = np.arange(participants).repeat(trials)
    left, right = rng.random((len(person), len(strengths))).argsort()[:, :2].T
    left_won = rng.random(len(person)) < expit(own[person, left] - own[person, right])
    answer = np.where(left_won, "left", "right")
    return pd.DataFrame(
        {"participant": person, "mode": "pairwise", "left": left, "right": right, "answer": answer}
    )


def test_error_rate_is_the_mean_over_people_with_students_interval():
    answers = judged(ann="rr rg gg gg", bo="rg rg gr gg", cy="rr rr gr gr " * 5)
    score = hype_infinity(answers)["gan"]
    assert (score.value, score.participants) == (0.5, 3)
    assert score.standard_error == pytest.approx(0.25 / np.sqrt(3))
    assert score.interval == (0, 1)
    assert hype_infinity(answers, images="real")["gan"].value == 0.5
    assert hype_infinity(answers[:8], images="generated")["gan"].value == 0.25


def test_the_interval_equals_scipys():
    rates = [0.3, 0.35, 0.42, 0.38]
    table = pd.DataFrame({"participant": range(4), "model": "gan", "error_rate": rates})
    expected = stats.ttest_1samp(rates, 0).confidence_interval()
    assert hype_infinity(table)["gan"].interval == pytest.approx(tuple(expected))


def test_always_answering_real_scores_one_half_even_after_an_early_stop():
    scores = hype_infinity(judged(ann="rr rr rr gr", bo="rr"))
    assert scores["gan"].value == 0.5
    assert scores["gan"].interval is None
    assert "1 of 2 participants were left out" in str(scores)
    assert "One participant" in str(scores)


def test_threshold_is_the_mode_of_each_block_then_the_mean_of_each_person():
    answers = timed(ann=[[500, 490, 500], [500, 530, 520]], bo=[[300, 290, 300]])
    assert hype_time(answers)["gan"].value == pytest.approx(((500 + 1550 / 3) / 2 + 300) / 2)


def test_unfinished_blocks_bounds_and_late_frames_are_reported():
    answers = timed(ann=[[110, 100, 100, 100], [500, 490]]).assign(block_size=4)
    scores = hype_time(answers.assign(shown_ms=answers["exposure_ms"] + [8, 0, 0, 90, 0, -8]))
    assert scores["gan"].value == 100
    for phrase in ("left out: 1 of 2", "in 1 of 6 trials", "33% of trials stayed at a bound"):
        assert phrase in str(scores)


def test_response_time_weighs_people_equally():
    answers = judged(ann="rr gg rr gg", bo="rr gg").assign(response_ms=[1, 3, 1, 3, 10, 30])
    assert response_times(answers)["gan"].value == 11
    assert response_times(answers, images="generated")["gan"].value == 16.5


def test_published_summaries_turn_total_seconds_into_milliseconds_a_trial():
    row = {"id": "p", "model": "gan", "num_correct": 150, "err_rt": 0.25, "f_err_rt": 0.4}
    table = pd.DataFrame([row | {"resp_time": 300, "f_resp_time": 200}])
    assert hype_infinity(table, images="generated")["gan"].value == 0.4
    assert response_times(table)["gan"].value == 1500
    assert response_times(table, images="generated")["gan"].value == 2000


def test_the_published_cifar10_figures_are_reproduced():
    if "GANEVAL_TEST_DATA" not in os.environ:
        pytest.skip("set GANEVAL_TEST_DATA to a folder that holds human-realism-cifar10.csv")
    path = Path(os.environ["GANEVAL_TEST_DATA"], "human-realism-cifar10.csv")
    answers = read_study_answers(path)
    scores = hype_infinity(answers)
    for model, expected in {"BigGAN": (0.3868, 0.0140), "RESFLOW": (0.0880, 0.0084)}.items():
        score = scores[model]
        assert (score.value, score.standard_error) == pytest.approx(expected, abs=5e-5)
    assert scores.to_frame()["participants"].sum() == 328
    assert not scores.simulated
    seconds = pd.read_csv(path).groupby("model")["resp_time"].mean()["BigGAN"]
    assert response_times(answers)["BigGAN"].value == pytest.approx(1000 * seconds / 200)


@settings(max_examples=8)
@given(st.integers(1, 300), st.integers(1, 300))
def test_two_sources_are_apart_by_the_log_odds(wins, losses):
    scores = bradley_terry(preferred({"ab": wins, "ba": losses}))
    assert scores["a"].value == pytest.approx(np.log(wins / losses) / 2, abs=1e-7)
    assert scores["b"].value == pytest.approx(-scores["a"].value, abs=1e-7)
    assert scores["a"].standard_error == pytest.approx(np.sqrt(1 / wins + 1 / losses) / 2)


@pytest.mark.slow
def test_strengths_and_clustered_errors_equal_statsmodels():
    api = pytest.importorskip("statsmodels.api", reason="statsmodels is the oracle")
    answers = drawn_preferences(np.array([1, 0.2, 0, -1.2]), 12, 80, 1, np.random.default_rng(0))
    contrasts = np.vstack([np.eye(3), -np.ones(3)])
    design = contrasts[answers["left"]] - contrasts[answers["right"]]
    fit = api.Logit((answers["answer"] == "left").to_numpy(), design).fit(
        disp=False,
        cov_type="cluster",
        cov_kwds={"groups": answers["participant"], "use_correction": False},
    )
    errors = np.sqrt(np.diag(contrasts @ fit.cov_params() @ contrasts.T) * 12 / 11)
    ours = bradley_terry(answers).to_frame().sort_index()
    np.testing.assert_allclose(ours["value"], contrasts @ fit.params, atol=1e-7)
    np.testing.assert_allclose(ours["standard_error"], errors, rtol=1e-6)


def test_a_source_that_never_loses_gets_a_finite_lead_and_a_note():
    scores = bradley_terry(preferred({"ab": 10}))
    assert scores["a"].value - scores["b"].value == pytest.approx(np.log(10.5 / 0.5))
    assert "never lost" in str(scores)


def assert_nominal_coverage(covered):
    assert abs(np.mean(covered) - 0.95) < 3 * np.sqrt(0.95 * 0.05 / len(covered))


@pytest.mark.slow
def test_error_rate_intervals_cover_the_truth_when_people_differ():
    truth = stats.lognorm(0.25).expect(lambda skill: stats.norm.cdf(-skill * 1.5 / 2))
    answers = simulate_study({"gan": 1.5}, participants=4000)
    studies = hype_infinity(answers.assign(model=answers.index // 1000)).to_frame()
    assert set(studies["participants"]) == {10}
    assert_nominal_coverage((studies["low"] < truth) & (truth < studies["high"]))


@pytest.mark.slow
def test_strength_intervals_cover_the_truth_when_tastes_differ():
    # By symmetry, tastes that differ around equal strengths leave the pooled strengths at zero.
    rng = np.random.default_rng(0)
    studies = (drawn_preferences(np.zeros(3), 10, 60, 0.7, rng) for _ in range(200))
    intervals = [bradley_terry(answers)["0"].interval for answers in studies]
    assert_nominal_coverage([low < 0 < high for low, high in intervals])


def test_names_stay_text_in_a_notebook():
    html = hype_infinity(judged(ann="rr gg").assign(model="<b>gan</b>"))._repr_html_()
    assert "&lt;b&gt;gan" in html


PAIR = judged(ann="rr gg")


@pytest.mark.parametrize(
    ("score", "answers", "message"),
    [
        (hype_infinity, "answers.csv", "read_study_answers"),
        (hype_infinity, PAIR[:0], "no answers"),
        (hype_infinity, PAIR.drop(columns="truth"), "needs a column 'truth'"),
        (hype_infinity, PAIR.drop(columns="answer"), "needs a column 'answer'"),
        (hype_infinity, PAIR.assign(answer=["real", "fake"]), "row 1.*'fake'.*real or generated"),
        (hype_infinity, PAIR.assign(participant=["ann", None]), "row 1.*participant is empty"),
        (hype_infinity, PAIR.assign(observer=["person", "simulated"]), "mixes people"),
        (hype_infinity, PAIR.assign(format_version=3), "Upgrade"),
        (hype_infinity, PAIR.assign(session="s", trial=1), "earlier row"),
        (hype_infinity, pd.DataFrame([{"id": 1, "model": "m", "err_rt": 38.7}]), "from 0 to 1"),
        (hype_time, PAIR, "needs timed trials"),
        (response_times, PAIR, "missing or empty"),
        (response_times, PAIR.assign(response_ms=[1, -1]), "from 0 up"),
        (response_times, pd.concat([PAIR, timed(ann=[[500]])]), "do not compare"),
        (bradley_terry, preferred({"ab": 1, "cd": 1}), "links 'a' with 'c'"),
        (bradley_terry, preferred({"aa": 1}), "must differ"),
    ],
)
def test_unusable_answers_are_refused(score, answers, message):
    with pytest.raises(InputError, match=message):
        score(answers)
