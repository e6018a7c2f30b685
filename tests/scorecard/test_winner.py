import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.display.page.writing import conclusions

REAL, GOOD, OTHER, TRAIN = np.random.default_rng(0).normal(size=(4, 300, 2))


@pytest.mark.parametrize(
    ("models", "metrics", "winner"),
    [
        ({"far": OTHER + 3, "good": GOOD}, "fid,coverage", "good"),
        ({"a": GOOD, "b": OTHER}, "fid", None),
        ({"narrow": GOOD / 5, "wide": OTHER * 4}, "precision,recall", None),
        ({"copier": TRAIN, "shifted": GOOD + 1}, "fid", "shifted"),
    ],
)
def test_the_winner_is_that_of_the_construction(models, metrics, winner, tmp_path):
    result = ge.compare(REAL, models, train=TRAIN, metrics=metrics)
    assert result.winner == winner
    assert all(name in result.verdict for name in models)
    result.save(tmp_path / "result.json")
    loaded = ge.Comparison.load(tmp_path / "result.json")
    assert (loaded.winner, loaded.verdict) == (winner, result.verdict)


def test_models_at_or_below_chance_tie_on_copying():
    result = ge.compare(
        REAL, {"good": GOOD, "far": OTHER + 9}, train=TRAIN, metrics="copied_rows,fid"
    )
    assert result.difference("copied_rows", "good", "far").better is None
    assert result.order == ["good", "far"]
    assert any("fid" in line and "good" in line for line in conclusions(result))


@pytest.mark.slow
def test_equal_models_seldom_have_a_winner():
    draws = np.random.default_rng(1).normal(size=(60, 4, 200, 2))
    winners = [
        ge.compare(real, list(models), metrics="fid,kid,prdc").winner for real, *models in draws
    ]
    assert sum(winner is not None for winner in winners) <= 6
