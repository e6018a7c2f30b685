import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def test_refining_repairs_the_crude_model_of_the_example(run_notebook):
    crude = run_notebook("24_your_own_table")["gaussian"]

    assert crude["verdict"] == "helped"
    assert crude["after"]["value"] < crude["before"]["value"] / 2


def test_a_users_table_comes_back_in_its_own_names_and_units(run_notebook, tmp_path):
    values = np.random.default_rng(0).normal([1e6, 0, 5], [1e4, 1, 0.01], size=(200, 3))
    pd.DataFrame(values, columns=["cost $", "unused", "dose"]).to_csv(tmp_path / "mine.csv")

    run_notebook(
        "24_your_own_table", data=str(tmp_path / "mine.csv"), columns=["dose", "cost $"], rows=300
    )

    refined = pd.read_csv(tmp_path / "24_refined.csv")
    assert refined.shape == (300, 2)
    assert refined.mean().to_dict() == pytest.approx({"dose": 5, "cost $": 1e6}, rel=0.01)
