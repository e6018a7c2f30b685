import datetime

import numpy as np
import pandas as pd
import pytest

from ganeval_numba import InputError
from ganeval_numba.data.table import code_tables


def test_what_holds_the_values_makes_no_difference(people):
    table = people(50, 0)
    held_otherwise = table.assign(
        age=table["age"].astype("Int16"),
        income=table["income"].astype(object),
        region=pd.Categorical(table["region"], ["west", "unused", "south", "north"], ordered=True),
        owner=table["owner"].astype(object),
        joined=[day.date() for day in table["joined"]],
        score=table["score"].astype("Float64"),
    ).iloc[:, ::-1]
    first, second = code_tables(real=table, fake=held_otherwise)
    np.testing.assert_array_equal(first.cells, second.cells)
    kinds = [column.kind for column in first.columns]
    assert kinds == ["number", "number", "category", "category", "date", "number"]


def test_a_side_of_gaps_takes_the_other_sides_kind():
    real = pd.DataFrame({"word": ["a", "b"], "day": [datetime.date(1970, 1, 2)] * 2})
    first, second = code_tables(real=real, fake=pd.DataFrame({"word": np.nan, "day": [None] * 2}))
    assert first.cells.tolist() == [[0, 1], [86400, 86400]]
    assert np.isnan(second.cells).all()


@pytest.mark.parametrize(
    ("fake", "message"),
    [
        (pd.DataFrame({"x": ["1", "2"]}), "'x' is a number in real and a category in fake"),
        (pd.DataFrame({"y": [1, 2]}), "only real has"),
        (pd.DataFrame({"x": [1, np.inf]}), "'x' of fake holds an infinite"),
        (pd.DataFrame({"x": [1]}), "too few rows"),
        (pd.DataFrame([[1, 2]] * 2, columns=["x", "x"]), "repeats a column name"),
        ("fake.csv", "must be a DataFrame"),
    ],
)
def test_bad_tables_are_refused(fake, message):
    with pytest.raises(InputError, match=message):
        code_tables(real=pd.DataFrame({"x": [1, 2]}), fake=fake)
