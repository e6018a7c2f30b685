import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.matching import make_comparable
from ganeval_numba.inputs import load_samples


def read(cells, **options):
    return load_samples(pd.DataFrame({"c": cells}), **options).to_frame()["c"]


def matched(real, fake, **options):
    real = load_samples(pd.DataFrame({"c": real}), name="real", **options)
    fake = load_samples(pd.DataFrame({"c": fake}), name="fake")
    return make_comparable(real, fake).to_frame()["c"]


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        (["1", " 2.5", "NA"], "float64", [1, 2.5, None]),
        (pd.array([1, None], "Int8"), "float64", [1, None]),
        (pd.arrays.SparseArray([0, 1.5]), "float64", [0, 1.5]),
        ([None, None], "float64", [None, None]),
        (pd.to_timedelta(["1min", None]), "float64", [60, None]),
        (["TRUE", "false", "", "1"], "boolean", [True, False, None, True]),
        ([True, None], "boolean", [True, None]),
        (["a ", "none", "NA", None], "category", ["a", "none", "NA", None]),
        (["1", "2", "3+", "3+", "1"], "category", ["1", "2", "3+", "3+", "1"]),
    ],
)
def test_cells_show_their_kind(cells, dtype, expected):
    column = read(cells)
    assert column.dtype == dtype
    assert [None if pd.isna(value) else value for value in column] == expected


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["2024-02-01", "2024-01-31 15:00", ""], None),
        (["2024-02-01T01:00+01:00", "2024-01-31T15:00Z", None], None),
        (["1/2/2024", "31/1/2024 15:00", "NA"], None),
        (["2/1/24", "1/31/24 3:00 PM", ""], None),
        (["01.02.2024", "31.01.2024 15:00:00", ""], None),
        (["1 Feb 2024", "January 31, 2024 15:00", ""], None),
        (["24-02-01", "24-01-31 15:00", ""], "ymd"),
        (pd.to_datetime(["2024-02-01 01:00", "2024-01-31 16:00", None]).tz_localize("CET"), None),
    ],
)
def test_dates_are_read_in_any_form(cells, kind):
    expected = np.array(["2024-02-01", "2024-01-31T15", "NaT"], "datetime64[us]")
    column = read(cells, types=kind and {"c": kind})
    assert column.dtype == expected.dtype
    np.testing.assert_array_equal(column, expected)


@pytest.mark.parametrize(
    ("cells", "message", "kind"),
    [
        (["01/02/2024", "03/04/2024"], "more than one order", "mdy"),
        (["13/02/2024", "02/13/2024"], "fits no order", "category"),
        (["2024-01-02", "2024-13-01", "2024-01-03"], "'2024-13-01' is not a date", "category"),
        (["2024-01-02", "soon", "2024-01-03"], "'soon' is not a date", "category"),
        ([*"1234", "?"], "row 4 .*'\\?' is not a number", "number"),
        ([*map(str, range(30)), *["?"] * 40], "'\\?' is not a number", "number"),
        ([f"{n} mm" for n in range(12)], "separators or units", "category"),
        (["3\xa0475", "512"], "separators or units", "category"),
        (["$5", "$7.50"], "separators or units", "category"),
    ],
)
def test_a_doubtful_column_is_refused_until_types_settles_it(cells, message, kind):
    with pytest.raises(InputError, match=f"column 'c': .*{message}|{message}") as error:
        read(cells)
    assert "types={'c':" in str(error.value)
    assert len(read(cells, types={"c": kind})) == len(cells)


def test_many_words_among_numbers_are_not_passed_over():
    frame = pd.DataFrame({"c": ["1", "2", "2", "1", "3+", "many"]})
    assert "read as text" in load_samples(frame).notes[0]
    assert "'Male' and 'male'" in load_samples(pd.DataFrame({"c": ["male", "Male"]})).notes[0]


@pytest.mark.parametrize(
    ("real", "fake", "options", "expected"),
    [
        ([True, False], [1, 0], {}, [True, False]),
        ([1, 0], ["true", "False"], {}, [1.0, 0.0]),
        (["true", "false", "unsure", "unsure"], [True, False], {}, ["true", "false"]),
        (["02134", "10115"], [2134.0, 999.0], {"types": {"c": "category"}}, ["02134", "999"]),
        (["7", "007"], ["007", "x", "x"], {"types": {"c": "category"}}, ["007", "x", "x"]),
    ],
)
def test_the_other_side_takes_the_real_kind_and_spelling(real, fake, options, expected):
    column = matched(real, fake, **options)
    assert column.tolist() == expected
    assert column.dtype.name == read(real, **options).dtype.name


@pytest.mark.parametrize("real", [["a", "b"], [True, False], ["2024-01-31"] * 2, [0.5, 1.5]])
def test_a_column_of_gaps_has_any_kind(real):
    column = matched(real, [None] * 3)
    assert column.isna().all()
    assert column.dtype.name == read(real).dtype.name
    assert matched([None] * 3, real).notna().all()


@pytest.mark.parametrize("pair", [([1, 2], ["a", "b"]), (["2024-01-31"] * 2, [1, 2])])
def test_different_kinds_are_refused_by_name(pair):
    for real, fake in (pair, pair[::-1]):
        with pytest.raises(InputError, match=r"Column 'c' holds .* in real, but .* in fake"):
            matched(real, fake)


@pytest.mark.parametrize(
    ("types", "message"),
    [({"d": "number"}, "types names 'd'"), ({"c": "text"}, "one of"), ("c", "must map")],
)
def test_types_is_checked(types, message):
    with pytest.raises(InputError, match=message):
        read([1, 2], types=types)


def test_malformed_numbers_are_counted_and_the_advice_scores_them_as_gaps():
    sound = pd.DataFrame({"c": np.arange(100) / 7, "d": np.arange(100) % 3})
    broken = sound.assign(c=["12..5", "1O0", "3-4", "7,7,7"] * 5 + list(sound["c"][20:]))
    with pytest.raises(InputError, match=r"'12\.\.5' is not a number.* types=\{'c': 'number'\}"):
        ge.evaluate(sound, broken, metrics="column_shapes")
    card = ge.evaluate(sound, broken, metrics="column_shapes", types={"c": "number"})
    assert card.columns.loc["c", "fake_gaps"] == 0.2
