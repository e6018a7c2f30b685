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
        (GOOD.assign(kind=["a", "b"] * 75), ["Mass", "kind"], "not numbers in 'kind'.*columns="),
        (GOOD.assign(same=7), ["Mass", "same"], "same value in every row in 'same'.*columns="),
        (GOOD.assign(huge=np.inf), [], "'huge'.*infinite.*columns="),
        (GOOD[:99], [], "too few rows: 99.*takes 100"),
        (GOOD, ["Mas"], r"'Mas'.*'width \[mm\]', 'Mass'.*columns="),
        (GOOD, ["Mass", "mass"], "'Mass' twice"),
        (pd.DataFrame(np.eye(70) + 0.5).add_prefix("c"), [], '70 columns.*"c0","c1"'),
    ],
)
def test_a_bad_table_is_refused_with_its_column_and_a_remedy(saved, table, columns, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(table), columns)


@pytest.mark.parametrize("name", ["cost ($)", "width [cm]", "größe"])
def test_the_suggested_remedy_works_in_a_cell_and_in_a_shell(saved, name):
    data = saved(GOOD.rename(columns={"Mass": name}).assign(kind="a"))
    with pytest.raises(InputError) as refusal:
        read_table(data, [name, "kind"])

    suggestion, in_cell = re.search(r"as in (.*)\.$", str(refusal.value))[1], {}
    exec(suggestion, in_cell)
    in_shell = check_overrides(parse_assignments(shlex.split(suggestion)), {"columns": []})
    assert in_cell["columns"] == in_shell["columns"] == [name]


@pytest.mark.parametrize(("drop_gaps", "shape"), [(True, (147, 2)), (False, (150, 1))])
def test_a_table_is_taken_as_it_comes_and_what_is_left_out_is_named(saved, drop_gaps, shape):
    sparse = np.where(np.arange(150) < 20, np.arange(150.0), np.nan)
    data = saved(GAPPY.assign(kind=["a", "b"] * 75, day="2020-01-02", same=7, sparse=sparse))

    table, notes = read_table(data, drop_gaps=drop_gaps)

    assert table.shape == shape
    assert all(repr(name) in " ".join(notes) for name in ("kind", "day", "same", "sparse"))


@pytest.mark.parametrize(("rows", "held"), [(100, 50), (600, 200), (30_000, 5000)])
def test_held_out_rows_are_a_random_part_that_training_lacks(rows, held):
    table = pd.DataFrame({"row": np.arange(rows)})
    training, held_out = hold_out(table, np.random.default_rng(0))
    assert len(held_out) == held
    assert sorted([*training["row"], *held_out["row"]]) == list(range(rows))
    assert held_out["row"].mean() == pytest.approx(rows / 2, rel=0.25)
