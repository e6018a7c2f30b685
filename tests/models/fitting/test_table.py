import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.models.fitting.table import as_table

COUNT = np.arange(40)
TABLE = pd.DataFrame({"size": COUNT / 7})


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["a", "b"] * 20, "text.* column 'odd'"),
        (pd.Categorical(["a", "b"] * 20), "text.* column 'odd'"),
        (pd.date_range("2020", periods=40), "dates.* column 'odd'"),
        (COUNT * 1j, "not real numbers in column 'odd'"),
        (np.where(COUNT < 3, np.nan, COUNT), r"gaps in column 'odd'.*3 of 40"),
        (pd.array([None, *COUNT[1:]], "Int64"), "gaps in column 'odd'"),
        (np.nan, "no values in column 'odd'"),
        (np.where(COUNT < 3, np.inf, COUNT), "infinite.* column 'odd'"),
        (2.5, "same value in every row in column 'odd'"),
    ],
)
def test_a_faulty_column_is_named(column, message):
    with pytest.raises(ge.InputError, match=message):
        ge.fit_gan(TABLE.assign(odd=column))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TABLE[:29], "too few rows: 29.*at least 30"),
        (np.eye(40), "at least 60 are needed for 40 columns"),
        (np.eye(300), "300 columns"),
        (np.ones((40, 2, 2)), r"shape \(40, 2, 2\)"),
        ("table.csv", "Read a file with pandas"),
        (TABLE[["size", "size"]], "more than one column named 'size'"),
        (np.column_stack([COUNT, COUNT * 0]), r"column 1 \(counted from 0\)"),
        ([[row, "word"] for row in range(40)], r"text.* column 1 \("),
    ],
)
def test_a_faulty_table_is_refused(data, message):
    with pytest.raises(ge.InputError, match=message):
        ge.fit_gan(data)


@pytest.mark.parametrize("dtype", ["Int64", "category", object, "float32", "int64[pyarrow]", bool])
def test_numbers_of_any_type_are_taken(dtype):
    rows, names = as_table(TABLE.assign(flag=pd.Series(COUNT % 2).astype(dtype)))

    assert names == ("size", "flag")
    np.testing.assert_array_equal(rows[:, 1], COUNT % 2)
