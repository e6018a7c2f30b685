import pytest
from scipy.stats import norm

from ganeval_numba.studies.observers import simulate_study


def test_simulated_scores_follow_the_separations(run_notebook, tmp_path):
    numbers = run_notebook("21_human_studies", components=[1, 10], participants=12)

    assert numbers["simulated"]
    for model, separation in numbers["separations"].items():
        assert numbers["error_rate"][model] == pytest.approx(norm.cdf(-separation / 2), abs=0.07)
    for measure in ("error_rate", "threshold_ms", "strength"):
        assert numbers[measure]["Mixture of 10"] > numbers[measure]["Mixture of 1"]
    assert (
        numbers["perfect_model_ms"]["swapped"] < 150 < 950 < numbers["perfect_model_ms"]["default"]
    )
    assert len(list(tmp_path.glob("21_study_*.html"))) == 3


@pytest.mark.slow
def test_the_readers_own_file_is_scored(run_notebook, tmp_path):
    answers = simulate_study({"mine": 1}, participants=1)
    answers.to_csv(path := tmp_path / "answers.csv")

    numbers = run_notebook("21_human_studies", answers_path=str(path), components=[1])

    wrong = (answers["answer"] != answers["truth"]).mean()
    assert numbers["error_rate"] == pytest.approx({"mine": wrong})
    assert "strength" not in numbers
