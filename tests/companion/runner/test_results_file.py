import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeval_numba.base.errors import InputError
from ganeval_numba.companion.runner.committed import committed_results
from ganeval_numba.companion.runner.results_file import agree, read_results, rounded, update_results


def entry(value, seed=0, numpy="2.4"):
    numbers = {"value": np.float64(value), "rows": [123456789, 123456789.0]}
    return {"parameters": {"seed": seed, "rate": 1 / 3}, "numbers": numbers, "versions": numpy}


def test_only_fractions_among_the_numbers_are_rounded(tmp_path):
    update_results(tmp_path, "01_a", entry(2e-30 / 3))

    stored = read_results(tmp_path)["01_a"]
    assert stored["numbers"] == {"value": 6.666667e-31, "rows": [123456789, 123456789]}
    assert stored["parameters"]["rate"] == 1 / 3


@pytest.mark.parametrize(("first", "again"), [(1.00000049, 1.00000051), (6e-17, -3e-16)])
def test_a_rerun_with_noise_and_other_versions_changes_no_byte(tmp_path, first, again):
    update_results(tmp_path, "01_a", entry(first))
    before = (tmp_path / "results.json").read_bytes()

    update_results(tmp_path, "01_a", entry(again, numpy="2.5"))

    assert (tmp_path / "results.json").read_bytes() == before


@pytest.mark.parametrize("changed", [entry(0.50001, numpy="2.5"), entry(0.5, 1, numpy="2.5")])
def test_other_numbers_or_parameters_are_stored_with_their_versions(tmp_path, changed):
    update_results(tmp_path, "01_a", entry(0.5))
    update_results(tmp_path, "01_a", changed)

    assert read_results(tmp_path)["01_a"] == changed


@given(st.floats(-1e300, 1e300), st.floats(-1e-7, 1e-7))
def test_a_value_with_noise_agrees_with_its_rounded_self(value, noise):
    assert agree(value * (1 + noise), rounded(value))


def test_the_committed_numbers_are_rounded():
    numbers = [each["numbers"] for each in committed_results().values()]

    assert numbers
    assert rounded(numbers) == numbers


@pytest.mark.parametrize("text", ["", "{", '{"schema": 1, "notebooks": []}'])
def test_a_damaged_file_comes_with_its_remedy(tmp_path, text):
    (tmp_path / "results.json").write_text(text)

    with pytest.raises(InputError, match=r"results\.json.*delete the file"):
        read_results(tmp_path)
