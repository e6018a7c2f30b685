"""Notebooks 01 to 07 on a table of one's own."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest

from ganeval_numba.companion.runner.catalogue import select

pytestmark = pytest.mark.slow

COST = r"cost $\bad{$"
ABOUT_THE_REPORTS_DATA = r"bridge|streak|ridge|top-left|\bmodes?\b|unit square|\b(501|947)\b"


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Two groups in three columns of unlike units, beside a column of text."""
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=900)
    table = {
        "kind": np.array(["small", "large"])[group],
        COST: rng.normal(3000 + 4000 * group, 600),
        "noise": rng.normal(size=900),
        "width": rng.normal(0.02 + 0.01 * group, 0.002),
    }
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(table).to_csv("table.csv", index=False)
    return "table.csv"


def prose(path):
    cells = nbformat.read(path, as_version=4).cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
    written = [cell.source for cell in cells if cell.cell_type == "markdown"]
    return "\n".join([*written, *(output.get("text/markdown", "") for output in outputs)])


def test_all_seven_run_on_one_fit_and_speak_only_of_this_table(run_notebook, data, tmp_path):
    numbers = {}
    for name in select([], everything=False):
        quick = {"proposals": 1500} if name > "03" else {}
        numbers[name[:2]] = run_notebook(name, data=data, columns=f"{COST},noise,width", **quick)
        text = prose(tmp_path / "executed" / f"{name}.ipynb")
        assert not re.findall(ABOUT_THE_REPORTS_DATA, text), name
        assert f"show `{COST}` and `width`" in text
        assert name < "06" or "`ge.reverse_kl`" in text

    assert (numbers["01"]["training_rows"], numbers["01"]["held_out_rows"]) == (600, 300)
    assert len({numbers[key]["fit_accuracy"] for key in numbers if key != "01"}) == 1
    cost = numbers["03"]["moments"][0]
    assert cost["generated mean"] == pytest.approx(5000, rel=0.1)
    assert cost["generated std"] == pytest.approx(np.hypot(2000, 600), rel=0.1)
    assert numbers["06"]["distance_to_generated"] < numbers["06"]["distance_to_held_out"] < 0.5
    assert numbers["07"]["reverse_kl"]["training rows"]["value"] < 0.1
    assert numbers["07"]["corrected_kl"] < 0.5
    assert "exact_kl" not in numbers["07"]


def test_one_column_works(run_notebook, data):
    numbers = run_notebook("06_densities", data=data, columns="width", proposals=1500)
    assert numbers["distance_to_held_out"] < 0.25
