import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def test_each_synthesiser_shows_its_own_fault(run_notebook):
    numbers = run_notebook("25_table_synthesisers")

    scores = pd.DataFrame(numbers["scores"]).set_index(["model", "metric"])
    falls_short = scores["high"] < scores["floor"]
    assert not falls_short["Independent columns", "column_shapes"]
    assert falls_short["Independent columns", "pair_relations"]
    assert falls_short["Independent columns", "usefulness"]
    assert not falls_short["Noisy copier"].any()
    assert [row["model"] for row in numbers["copying"] if row["p"] < 0.01] == ["Noisy copier"]


def test_a_file_with_dates_flags_and_gaps_can_take_the_penguins_place(run_notebook, tmp_path):
    # Rows along a single curve would lie closer together than the noise of the copier.
    x, t, y = np.random.default_rng(0).normal(size=(3, 200))
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(50 * t), "D")
    table = pd.DataFrame({"$x$": x, "day": day, "big": x > 0, "y": np.where(x > 1, np.nan, y)})
    table.to_csv(tmp_path / "mine.csv", index=False)

    numbers = run_notebook("25_table_synthesisers", data=str(tmp_path / "mine.csv"))

    assert "copies" in numbers["faults"]["Noisy copier"]
