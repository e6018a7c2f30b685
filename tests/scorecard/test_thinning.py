import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.base.results import codes_of

REAL, FAKE, TRAIN = map(pd.DataFrame, np.random.default_rng(0).normal(size=(3, 300, 3)))


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for limit in ("_PAIRED_ROWS", "_PAIRED_TABLE_ROWS"):
        monkeypatch.setattr(f"ganeval_numba.data.samples.{limit}", 100)


def test_only_the_default_metrics_on_pairs_of_rows_are_thinned(tmp_path):
    card = ge.evaluate(REAL, FAKE, train=TRAIN)
    named = ge.evaluate(REAL, FAKE, train=TRAIN, metrics=list(card))
    assert list(card) == list(named)
    for name in ("column_shapes", "copied_rows", "fid"):
        assert card[name] == named[name]
    assert (card["kid"].floor_rows, named["kid"].floor_rows) == ((50, 50), (150, 150))
    assert "some_rows" in codes_of(card["kid"].notes) - codes_of(named["kid"].notes)
    assert len(card.details["prdc"].covered) == 300

    for each in (card, named):
        ge.write_html(each, tmp_path / "page.html")
        assert "of 100</b> generated rows" in (tmp_path / "page.html").read_text("utf-8")


def test_a_comparison_of_thinned_sets_still_has_verdicts():
    result = ge.compare(REAL.to_numpy(), {"good": FAKE.to_numpy(), "far": FAKE.to_numpy() + 3})
    assert result.difference("precision", "good", "far").better == "good"
    assert result.cards["good"]["precision"].floor_rows == (50, 50)
