import re
import shlex

import numpy as np
import pandas as pd
import pytest

from ganeval_numba import InputError
from ganeval_numba.companion.experiments.own_table import hold_out, read_table
from ganeval_numba.companion.runner.parameters import check_overrides, parse_assignments

GOOD = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), columns=["width [mm]", "Mass"])
GAPPY = GOOD.assign(Mass=GOOD["Mass"].mask(GOOD.index < 3))


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)

    def save(table):
        table.to_csv("table.csv", index=False)
        return "table.csv"

    return save


def test_chosen_columns_come_in_order_whatever_the_others_hold(saved):
    others = {"kind": "a", "id": range(150), "typo": ["7o", *range(149)], "huge": np.inf}
    table, notes = read_table(saved(GOOD.assign(**others)), ["mass", "width [mm]"])
    assert notes == []
    pd.testing.assert_frame_equal(table, GOOD[["Mass", "width [mm]"]])


@pytest.mark.parametrize(
    ("table", "columns", "message"),
    [
        (GOOD.assign(kind=["a", "b"] * 75), [], "not numbers in 'kind'.*columns="),
        (GOOD.assign(day="2020-01-02"), [], "not numbers in 'day'.*columns="),
        (GOOD.assign(same=7), [], "same value in every row in 'same'.*columns="),
        (GAPPY, [], r"gaps in 'Mass'.*drop_gaps=true.*\(3 of 150\).*columns="),
        (GOOD.assign(huge=np.inf), [], "'huge'.*infinite.*columns="),
        (GOOD[:99], [], "too few rows: 99.*takes 100"),
        (GOOD, ["Mas"], r"'Mas'.*'width \[mm\]', 'Mass'.*columns="),
        (GOOD, ["Mass", "mass"], "'Mass' twice"),
        (pd.DataFrame(np.eye(70) + 0.5).add_prefix("c"), [], "70 columns.*columns=c0,c1,c2"),
    ],
)
def test_a_bad_table_is_refused_with_its_column_and_a_remedy(saved, table, columns, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(table), columns)


@pytest.mark.parametrize("name", ["cost ($)", "mass, dry", "a: b"])
def test_the_suggested_remedy_can_be_pasted_into_a_shell(saved, name):
    data = saved(GAPPY.rename(columns={"Mass": name}).assign(kind="a", same=1))
    with pytest.raises(InputError) as refusal:
        read_table(data)

    suggestion = re.search(r"such as (.*)\. Set drop_gaps", str(refusal.value))[1]
    overrides = check_overrides(parse_assignments(shlex.split(suggestion)), {"columns": []})
    table, notes = read_table(data, **overrides, drop_gaps=True)
    np.testing.assert_allclose(table, GOOD[3:])
    assert "3 of 150" in notes[-1]


def test_jupyter_also_looks_where_it_was_started(saved, tmp_path, monkeypatch):
    data = saved(GOOD)
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    monkeypatch.setenv("PWD", str(tmp_path))
    with pytest.raises(InputError, match=r"no file table\.csv in .*notebooks"):
        read_table(data)
    monkeypatch.setenv("JPY_SESSION_NAME", "01_dataset.ipynb")
    assert len(read_table(data)[0]) == 150


@pytest.mark.parametrize(("rows", "held"), [(100, 50), (600, 200), (30_000, 5000)])
def test_held_out_rows_are_a_random_part_that_training_lacks(rows, held):
    table = pd.DataFrame({"row": np.arange(rows)})
    training, held_out = hold_out(table, np.random.default_rng(0))
    assert len(held_out) == held
    assert sorted([*training["row"], *held_out["row"]]) == list(range(rows))
    assert held_out["row"].mean() == pytest.approx(rows / 2, rel=0.25)
