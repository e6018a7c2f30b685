import pickle
from functools import partial

import numpy as np
import pytest

import ganeval_numba as ge

REAL, FAKE = np.random.default_rng(0).normal(size=(2, 1000, 2))


def mean_gap(real, fake):
    """The gap between the first columns' means."""
    return fake[:, 0].mean() - real[:, 0].mean()


def test_a_function_gets_the_interval_and_the_floor_of_its_closed_form():
    card = ge.evaluate(REAL, FAKE + 1, metrics=["fid", mean_gap])
    score, error = card["mean_gap"], np.sqrt(2 / 1000)
    assert list(card) == ["fid", "mean_gap"]
    assert score.value == mean_gap(REAL, FAKE + 1)
    assert np.diff(score.interval) == pytest.approx(2 * 1.96 * error, rel=0.35)
    assert abs(score.floor) < 3 * np.sqrt(2 / 500)
    assert card.metric("mean_gap").meaning == "The gap between the first columns' means"


def test_its_card_is_saved_pickled_and_shown_without_the_function(tmp_path):
    card = ge.evaluate(REAL, FAKE, metrics=lambda real, fake: fake.std())
    card.save(tmp_path / "card.json")
    loaded = ge.Scorecard.load(tmp_path / "card.json")
    assert loaded == pickle.loads(pickle.dumps(card)) == card
    assert str(loaded) == str(card)
    ge.write_html(loaded, tmp_path / "card.html")
    assert "&lt;lambda&gt;" in (tmp_path / "card.html").read_text("utf-8")


def test_nearer_to_the_floor_is_better_unless_it_declares_otherwise():
    models = {"low": FAKE - 3, "near": FAKE}
    assert ge.compare(REAL, models, metrics=[mean_gap]).differences[0].better == "near"
    declared = ge.metrics.Metric(direction="lower")(partial(mean_gap))
    assert ge.compare(REAL, models, metrics=[declared]).differences[0].better == "low"


def test_a_function_that_changes_its_arguments_harms_nothing():
    def careless(real, fake):
        real -= 100
        return 0.0

    real = REAL.copy()
    card = ge.evaluate(real, FAKE, metrics=[careless, "recall"])
    assert card["recall"] == ge.evaluate(REAL, FAKE, metrics="recall")["recall"]
    np.testing.assert_array_equal(real, REAL)


def test_its_own_error_comes_through_but_one_on_other_sizes_costs_only_the_floor():
    def paired(real, fake):
        return np.abs(real - fake).mean()

    with pytest.raises(ValueError, match="broadcast"):
        ge.evaluate(REAL, FAKE[:500], metrics=paired)
    score = ge.evaluate(REAL[:999], FAKE[:999], metrics=paired)["paired"]
    assert score.floor is None
    assert "paired raised ValueError" in score.notes[-1]


@pytest.mark.parametrize("result", [None, np.nan, [1.0], np.ones(2), "1"])
def test_a_result_that_is_no_number_is_named(result):
    with pytest.raises(ge.InputError, match="must return one finite number"):
        ge.evaluate(REAL, FAKE, metrics=lambda real, fake: result)


def test_our_functions_stand_for_their_metrics():
    card = ge.evaluate(REAL, FAKE, metrics=[ge.prdc, ge.fid, "fid"], intervals=False)
    assert card == ge.evaluate(REAL, FAKE, metrics="fid,prdc", intervals=False)


def test_two_functions_of_one_name_and_a_misspelt_declaration_are_refused():
    with pytest.raises(ge.InputError, match="Two of the metrics are called '<lambda>'"):
        ge.evaluate(REAL, FAKE, metrics=[lambda r, f: 0, lambda r, f: 1])
    with pytest.raises(ge.InputError, match="direction takes"):
        ge.metrics.Metric(direction="smaller")


@pytest.mark.parametrize(("uncertainty", "rows"), [("real share", 400), ("fake share", 100)])
def test_a_share_is_as_sure_as_the_rows_of_its_own_side_allow(uncertainty, rows):
    @ge.metrics.Metric(bounds=(0, 1), uncertainty=uncertainty)
    def everything(real, fake):
        return 1.0

    card = ge.evaluate(np.arange(400.0), np.arange(100.0), metrics=everything, floors=False)

    # Wilson's interval for all hits, with Student's quantile at 20 degrees of freedom.
    assert card["everything"].interval == pytest.approx((rows / (rows + 2.085963**2), 1))
