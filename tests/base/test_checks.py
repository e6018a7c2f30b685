import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.base import checks
from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.data.sets import as_sample_pair


def test_lists_frames_and_vectors_become_rows():
    assert checks.as_samples([1, 2], "x").tolist() == [[1.0], [2.0]]
    mixed = pd.DataFrame({"a": [1, 2], "b": [True, False], "c": pd.array([3, 4], "Int64")})
    assert checks.as_samples(mixed, "x").tolist() == [[1, 1, 3], [2, 0, 4]]


def test_float32_is_kept_without_a_copy_only_on_request():
    narrow = np.ones((2, 2), np.float32)
    assert checks.as_samples(narrow, "x", keep_float32=True) is narrow
    assert checks.as_samples(narrow, "x").dtype == np.float64
    assert checks.as_samples(narrow.astype(int), "x", keep_float32=True).dtype == np.float64


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[1, 2], [3, np.inf]], "inf at row 1, column 1"),
        ([[1, 2], [3]], "rectangular"),
        (["1", "2"], "real numbers"),
        ([1j], "real numbers"),
        (pd.DataFrame({"a": [1], "b": ["cat"]}), "'cat'.*evaluate"),
        ([1, None], "None"),
        (np.ma.masked_equal([1, 2], 2), "masked"),
        (np.ones((2, 2, 2)), "Flatten"),
        (np.ones((2, 0)), "no features"),
    ],
)
def test_unusable_samples_are_named(values, message):
    with pytest.raises(ge.InputError, match=f"^fake .*{message}"):
        checks.as_samples(values, "fake")


def test_the_row_of_a_bad_value_is_right_beyond_the_first_block():
    values = np.zeros((3000, 2048), np.float32)
    values[2500, 7] = np.nan
    with pytest.raises(ge.InputError, match="row 2500, column 7"):
        checks.as_samples(values, "x", keep_float32=True)


def test_frames_are_matched_by_column_name():
    real = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    first, second = as_sample_pair(real, real[["b", "a"]])
    np.testing.assert_array_equal(first, second)
    with pytest.raises(ge.InputError, match=r"only real has \['b'\]"):
        as_sample_pair(real, real.rename(columns={"b": "c"}))


@pytest.mark.parametrize("labels", [[0, 1], [2001, 2002], [("a", 1), ("a", 2)]])
def test_column_labels_need_not_be_text(labels):
    real = pd.DataFrame([[1, 2], [3, 4]], columns=labels)
    for fake in (real.iloc[:, ::-1], real.set_axis([7, 6], axis=1)):
        with ignoring(ge.GanevalWarning):
            np.testing.assert_array_equal(*as_sample_pair(real, fake))


@pytest.mark.parametrize("rng", [None, -1, 0.5, True])
def test_only_seeds_and_generators_are_randomness(rng):
    with pytest.raises(ge.InputError, match="rng must be"):
        checks.as_rng(rng)
