import numpy as np
import pytest
from PIL import Image


def test_the_example_shows_a_model_that_lacks_one_cluster_of_three(run_notebook):
    numbers = run_notebook("16_score_your_samples")

    scores = numbers["scorecard"]["metrics"]
    assert len(numbers["scorecard"]["columns"]) == 6
    assert scores["exact_copies"]["value"] == 0.1
    copy, original = numbers["copies"][:2]
    assert copy.pop("closest pairs") == "generated.csv, line 2"
    assert original.pop("closest pairs") == "train.csv, line 2"
    assert copy == original
    assert scores["precision"]["value"] > 0.95
    assert scores["coverage"]["value"] == pytest.approx(2 / 3, abs=0.04)
    assert numbers["uncovered_rows"] == round(600 * (1 - scores["coverage"]["value"]))


@pytest.mark.slow
def test_paths_stay_text_and_are_relative_to_the_caller(run_notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "1e3", 'it\'s "$x" {y} \\n <b>'
    images = np.random.default_rng(0).integers(0, 256, size=(20, 4, 4, 3), dtype=np.uint8)
    for name in names:
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            Image.fromarray(image).save(tmp_path / name / f"{number}.png")

    paths = {"real_path": names[0], "fake_path": names[1], "train_path": names[0]}
    card = run_notebook("16_score_your_samples", **paths, extractor="pixels:2")["scorecard"]

    assert (tmp_path / "16_copies.png").exists()
    assert (card["inputs"]["real"]["name"], card["inputs"]["fake"]["name"]) == names
    assert card["metrics"]["fid"]["value"] == pytest.approx(0, abs=1e-9)


@pytest.mark.slow
def test_a_tables_options_reach_the_card(run_notebook):
    options = {"types": "depth=category", "ignore": "packed, weight", "target": "kind"}
    card = run_notebook("16_score_your_samples", **options, scale="standard")["scorecard"]

    kinds = {record["column"]: record["kind"] for record in card["columns"]}
    assert kinds == {"length": "number", "width": "number", "depth": "category", "kind": "category"}
    assert card["metrics"]["usefulness"]["value"] < card["metrics"]["usefulness"]["floor"]
