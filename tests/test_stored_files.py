"""Files written by each release's formats must keep opening. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.companion.runner.results_file import read_results

STORED = Path(__file__).with_name("stored")
REAL = ge.report_dataset()[:60]  # what all but the results file were made from


def test_model_version_1():
    gan = ge.GAN.load(STORED / "model-1.npz")

    assert gan.config.generator_hidden == (3,)
    assert len(gan.history.discriminator) == 4
    np.testing.assert_allclose(gan.generate([[0.5, 0.5]]), [[1.428360840844, -0.941783911678]])
    np.testing.assert_allclose(gan.logits([[0.5, 0.5]]), [0.378285586650])


def test_model_version_2():
    gan = ge.GAN.load(STORED / "model-2.npz")

    assert gan.columns == ("x", "skewed", "count", "total")
    assert gan.held_out.rows == 12
    assert gan.prior.means.shape[1] == 3
    rows = gan.generate([[0.5, 0.5, 0.5]])
    np.testing.assert_allclose(rows, [[0.5349752685, 158.6825520878, 3.0, 3.5349752685]])
    np.testing.assert_allclose(gan.logits(rows), [0.067875038119])


def test_statistics_version_1():
    card = ge.evaluate(STORED / "statistics-1.npz", REAL + 1, metrics="fid")

    assert card.inputs["real"].rows == 60
    assert card["fid"].value == pytest.approx(2)  # a unit shift along both axes


def test_evaluator_version_1():
    card = ge.Evaluator.load(STORED / "evaluator-1.npz").score(REAL + 1, fake_labels=[0, 1] * 30)

    assert (card.settings["k"], card.inputs["train"].rows) == (3, 40)
    assert (card["fid"].value, card["per_class_fid"].value) == pytest.approx((2, 2))


def test_evaluator_of_a_mixed_table_version_1():
    fake = {"x": REAL[:, 0], "zip": [10115] * 60, "flag": [True, False, None] * 20}
    fake["day"] = pd.date_range("2020-01-01", periods=60)
    card = ge.Evaluator.load(STORED / "evaluator-table-1.npz").score(pd.DataFrame(fake))

    # Half of the real rows have another zip code.
    assert card.columns["shape"].to_dict() == {"zip": 0.5, "x": 1, "flag": 1, "day": 1}


def test_evaluator_of_images_version_1():
    shades = np.arange(60, dtype=np.uint8)[:, None, None] * np.ones((4, 4), np.uint8)
    card = ge.Evaluator.load(STORED / "evaluator-images-1.npz").score(shades + 51)

    assert card["fid"].value == pytest.approx(3 * 0.2**2, rel=1e-4)  # each channel moves by a fifth


def test_scorecard_version_1():
    card = ge.Scorecard.load(STORED / "scorecard-1.json")

    assert (card["fid"].value, card["precision"].value) == pytest.approx((2, 0))
    assert card["fid"].interval[0] < 2 < card["fid"].interval[1]
    assert card.diagnosis[0].headline in card.reading[0]


def test_comparison_version_1(tmp_path):
    comparison = ge.Comparison.load(STORED / "comparison-1.json")

    assert [standing.model for standing in comparison.ranking("fid")] == ["near", "far"]
    assert comparison.difference("fid", "far", "near").value == pytest.approx(2 - 2 * 0.01**2)
    comparison.save(tmp_path / "again.json")
    assert ge.Comparison.load(tmp_path / "again.json") == comparison
    with pytest.raises(ge.InputError, match="not a comparison"):
        ge.Comparison.load(STORED / "scorecard-1.json")


def test_comparison_of_methods_version_1():
    comparison = ge.MethodComparison.load(STORED / "methods-1.json")
    far = [2 * shift**2 for shift in (1, 1.01, 1.02)]  # each run is the real rows, shifted

    assert list(comparison.runs_frame().loc["far", "fid"]) == pytest.approx(far)
    assert comparison.cards["far"]["fid"].value == pytest.approx(np.mean(far))
    assert comparison.difference("fid", "far", "near").verdict == "near is better"
    assert "too few runs" in comparison.cautions[0]


def test_scorecard_version_2(tmp_path):
    card = ge.Scorecard.load(STORED / "scorecard-2.json")  # a table in which "x" is shifted

    assert card["reverse_kl"].status == "unreliable"
    assert card["exact_copies"].value == 0
    assert card.diagnosis[0].columns == ("x",)
    assert list(card.columns.index) == ["x", "y", "kind"]
    card.save(tmp_path / "again.json")
    assert ge.Scorecard.load(tmp_path / "again.json") == card


def test_comparison_version_2():
    comparison = ge.Comparison.load(STORED / "comparison-2.json")

    assert [standing.model for standing in comparison.ranking("fid")] == ["near", "far"]
    assert comparison.difference("fid", "far", "near").value == pytest.approx(2 - 2 * 0.01**2)
    assert comparison.cards["far"]["reverse_kl"].status == "unreliable"


def test_model_version_3():
    rows = pd.DataFrame(ge.GAN.load(STORED / "model-3.npz").sample(200), columns=["start", "end"])

    assert (rows["start"] <= rows["end"]).all()
    np.testing.assert_allclose(rows, rows.round(2))


def test_evaluator_version_2():
    evaluator = ge.Evaluator.load(STORED / "evaluator-2.npz")  # x is given, and email is unscored
    card = evaluator.score(pd.DataFrame({"x": REAL[:, 0], "y": REAL[:, 1] + 9, "email": "a@b"}))

    assert card.settings["given"] == ["x"]
    assert card.columns["shape"].to_dict() == {"y": 0, "x": 1}


def test_scorecard_version_3():
    card = ge.Scorecard.load(STORED / "scorecard-3.json")  # a table in which "x" is shifted

    assert (card.diagnosis[0].columns, card.diagnosis[0].size) == (("x",), 1)
    assert "'x'" in card.verdict


@pytest.mark.parametrize(
    ("kind", "name"), [(ge.Comparison, "comparison-3"), (ge.MethodComparison, "methods-2")]
)
def test_comparisons_that_name_a_winner(kind, name):
    comparison = kind.load(STORED / f"{name}.json")

    assert comparison.winner == "near"
    assert comparison.difference("fid", "far", "near").value == pytest.approx(2, abs=0.3)


def test_results_version_1(tmp_path):
    shutil.copy(STORED / "results-1.json", tmp_path / "results.json")

    assert read_results(tmp_path)["01_dataset"]["numbers"]["rows"] == 4000


def test_study_answers_version_1():
    answers = ge.inputs.read_study_answers(STORED / "answers-1.csv")

    assert list(answers["observer"].unique()) == ["simulated"]
    assert len(answers) == len((STORED / "answers-1.csv").read_text().splitlines()) - 1


def test_study_answers_version_2():
    answers = ge.inputs.read_study_answers(STORED / "answers-2.csv")  # a script took the study

    assert answers.loc[0, ["page", "blocks", "shown_scale"]].tolist() == ["digits", 1, 32]
    assert answers["fingerprint"].str.len().tolist() == [11] * 4
    assert ge.metrics.hype_infinity(answers)["model"].value == 0.5


def test_a_scorecard_of_version_1_gets_each_status_from_its_notes():
    document = json.loads((STORED / "scorecard-1.json").read_text("utf-8"))
    document["metrics"]["fid"]["notes"] = ["Lower bound: 3% of", "Unreliable: 60 rows are too few"]

    card = ge.Scorecard.from_dict(document)
    assert (card["fid"].status, card["precision"].status) == ("unreliable", "ok")
