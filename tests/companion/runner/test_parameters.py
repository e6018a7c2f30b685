import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeval_numba.base.errors import InputError
from ganeval_numba.companion.runner.catalogue import resolve, select
from ganeval_numba.companion.runner.parameters import (
    check_computed,
    check_overrides,
    declared_parameters,
    parse_assignments,
    parse_cell,
    read_yaml,
)
from ganeval_numba.companion.runner.regeneration import assign_overrides

DEFAULTS = {"seed": 0, "rate": 0.5, "fast": True, "rule": "exact", "sizes": [1, 2]}


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("seed", "010", 10),
        ("rate", "1e-3", 0.001),
        ("rate", 2, 2.0),
        ("fast", "false", False),
        ("fast", "TRUE", True),
        ("rule", "no", "no"),
        ("sizes", "3, 4", [3, 4]),
        ("sizes", "[3]", [3]),
        ("sizes", 3, [3]),
    ],
)
def test_an_override_takes_the_type_of_its_default(name, typed, expected):
    assert repr(check_overrides({name: typed}, DEFAULTS)) == repr({name: expected})


@pytest.mark.parametrize(
    "override",
    [{"sead": 1}, {"seed": "1.5"}, {"seed": True}, {"fast": "0"}, {"rule": 3}, {"sizes": "[a"}],
)
def test_a_misspelt_or_ill_typed_parameter_lists_the_valid_ones(override):
    with pytest.raises(InputError, match=rf"{next(iter(override))}.*seed=0, rate=0.5, fast=True"):
        check_overrides(override, DEFAULTS)


@given(st.text(), st.floats(allow_nan=False), st.lists(st.integers(), min_size=1))
def test_values_survive_the_command_line(text, number, numbers):
    typed = parse_assignments([f"rule={text}", f"rate={number}", f"sizes={numbers}"])

    assert check_overrides(typed, DEFAULTS) == {"rule": text, "rate": number, "sizes": numbers}


def test_an_assignment_needs_its_equals_sign():
    with pytest.raises(InputError, match="name=value"):
        parse_assignments(["seed"])


def test_the_parameters_cell_may_compute_its_values():
    cell = "from pathlib import Path\na = 3 * 5  # why\nb, c = range(a - 13), Path('x')\nprint(a)"

    assert parse_cell(cell) == {"a": 15, "b": [0, 1], "c": "x"}
    with pytest.raises(InputError, match=r"name 'np' is not defined\. Import what it needs"):
        parse_cell("a = np.pi")


def test_an_override_may_not_leave_a_computed_parameter_behind():
    cell = "a = 1\nb = a + 1\nc = 2"

    check_computed(cell, ["a", "b"])
    check_computed(cell, ["c"])
    with pytest.raises(InputError, match=r"computes b from a.*Set b too"):
        check_computed(cell, ["a"])


def test_a_missing_parameters_tag_is_an_error():
    with pytest.raises(InputError, match="tagged 'parameters'"):
        declared_parameters({"cells": [{"metadata": {}, "source": "a = 1"}]})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_is_read_however_an_editor_saved_it(tmp_path, encoding):
    path = tmp_path / "parameters.yaml"
    path.write_bytes("# mine\r\nrate: 1e-3\r\n\r\nrule: no\r\n".encode(encoding))

    assert check_overrides(read_yaml(path), DEFAULTS) == {"rate": 0.001, "rule": "no"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("seed: 1\nseed: 2", "given twice"), ("- 1", "name: value"), ("seed: [1", "Cannot read")],
)
def test_unclear_yaml_is_refused(tmp_path, text, cause):
    (tmp_path / "parameters.yaml").write_text(text)

    with pytest.raises(InputError, match=cause):
        read_yaml(tmp_path / "parameters.yaml")


def test_each_notebook_gets_the_overrides_that_it_declares():
    names = ["01_dataset", "05_metropolis_hastings"]

    assert assign_overrides(names, {"seed": "3", "rule": "exact"}) == {
        "01_dataset": {"seed": 3},
        "05_metropolis_hastings": {"seed": 3, "rule": "exact"},
    }
    with pytest.raises(InputError, match=r"no parameter 'rules'.*rule='released'"):
        assign_overrides(names, {"rules": "exact"})
    with pytest.raises(InputError, match="--out"):
        assign_overrides(names, {"output_dir": "elsewhere"})


@pytest.mark.parametrize("spelling", ["1", "01", "Dataset", "notebooks/01_dataset.ipynb"])
def test_a_notebook_has_several_spellings(spelling):
    assert resolve(spelling) == "01_dataset"


def test_the_default_selection_is_the_report():
    assert [int(name[:2]) for name in select([], everything=False)] == [1, 2, 3, 4, 5, 6, 7]
    with pytest.raises(InputError, match="Choose from: 01_dataset"):
        select(["nothing"], everything=False)
