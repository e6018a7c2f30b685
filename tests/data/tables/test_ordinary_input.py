"""Tables as people really have them."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.inputs import load_samples

ROWS = 300


def noise(seed):
    return np.random.default_rng(seed).normal(size=ROWS)


def card(real, fake, **options):
    sides = (
        pd.DataFrame({"c": cells, "x": noise(seed)}) for seed, cells in enumerate((real, fake))
    )
    return ge.evaluate(*sides, metrics="column_shapes", **options)


def faults(*sides):
    return [(each.fault, *each.columns) for each in card(*sides).diagnosis]


def first(cells, **options):
    return load_samples(pd.DataFrame({"c": cells}), **options).to_frame()["c"]


def around(hour, seed):
    return pd.Timestamp("2020") + pd.to_timedelta(np.round(3600 * (hour + noise(seed))), "s")


@pytest.mark.parametrize(
    "spell",
    [
        lambda stamps: stamps.strftime("%H:%M:%S"),
        lambda stamps: stamps.strftime("%I:%M %p"),
        lambda stamps: stamps.time,
        lambda stamps: (stamps - pd.Timestamp("2019-12-30")).astype(str),
    ],
)
def test_clock_times_and_durations_are_scored(spell):
    assert faults(spell(around(9, 2)), spell(around(17, 3))) == [("shifted", "c")]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["21MAY2023", "01JAN2020"], "2023-05-21"),
        (pd.period_range("2023-05", periods=2, freq="M"), "2023-05-01"),
        (["2023-05-21 10:00 UTC+02:00", "2023-05-22 10:00 UTC+02:00"], "2023-05-21 08:00"),
        (["2023-05-21 10:00 GMT+0200", "2023-05-22 10:00 GMT+0200"], "2023-05-21 08:00"),
        (["9999-12-31", "1555-01-01"], datetime.datetime(9999, 12, 31)),
        ([f"3/25/{year}" for year in range(40, 100, 9)], "1940-03-25"),
        (["05-Mar-70", "25-Mar-99"], "1970-03-05"),
    ],
)
def test_dates_in_other_spellings(cells, expected):
    assert first(cells)[0] == pd.Timestamp(expected)


def test_times_without_a_zone_are_not_blamed_for_it():
    real, fake = around(9, 2).tz_localize("America/Denver"), around(9, 3)
    with pytest.raises(ge.InputError, match="zone"):
        card(real, fake)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: [f"K{code}" for code in rng.integers(500, size=ROWS)],
        lambda rng: ["<0.5" if v < 0.5 else f"{v:.3f}" for v in rng.uniform(0, 5, ROWS)],
    ],
    ids=["many codes", "lab values"],
)
def test_a_constant_in_the_place_of_a_varied_column_is_a_fault(draw):
    real = draw(np.random.default_rng(0))
    assert faults(real, [real[0]] * ROWS)[0][1] == "c"
    assert faults(real, draw(np.random.default_rng(1))) == []


@pytest.mark.parametrize(
    ("levels", "shape"),
    [(["10", "010", "0010"], 1 / 3), ([f"{10**17 + k}" for k in range(6)], 1 / 6)],
)
def test_codes_that_look_like_numbers_stay_distinct(levels, shape, tmp_path):
    for name, cells in {"real": np.resize(levels, ROWS), "fake": levels[0]}.items():
        pd.DataFrame({"c": cells, "x": noise(len(name))}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    found = ge.evaluate(tmp_path / "real.csv", tmp_path / "fake.csv", metrics="column_shapes")
    assert found.columns.loc["c", "shape"] == pytest.approx(shape)


def test_north_america_is_no_gap(tmp_path):
    table = pd.DataFrame({"c": ["NA", "EU", "AS"] * 5, "x": range(15)})
    table.to_csv(tmp_path / "a.csv", index=False)
    for source in (table, tmp_path / "a.csv"):
        assert load_samples(source).to_frame()["c"].tolist() == table["c"].tolist()


@pytest.mark.parametrize(
    ("real", "fake"),
    [
        (["Yes", "No"], [True, False]),
        ([True, False], ["t", "f"]),
        (pd.Categorical(["1", "2"]), ["1", "2"]),
        (["1", "2"], pd.Categorical(["1", "2"])),
    ],
)
def test_two_spellings_of_one_column_match(real, fake):
    sides = (
        pd.Series(cells).sample(ROWS, replace=True, random_state=k).reset_index(drop=True)
        for k, cells in enumerate((real, fake))
    )
    assert card(*sides).columns.loc["c", "shape"] > 0.9


def test_usefulness_does_not_depend_on_how_classes_are_numbered():
    def table(seed, numbers):
        classes = np.random.default_rng(seed).integers(4, size=ROWS)
        return pd.DataFrame({"x": classes + noise(seed) / 2, "y": np.take(numbers, classes)})

    values = [
        ge.metrics.usefulness(table(0, numbers), table(1, numbers), target="y").value
        for numbers in ([0, 1, 2, 3], [2, 0, 3, 1])
    ]
    assert values[0] == pytest.approx(values[1], abs=0.02)


def test_a_total_row_and_an_id_that_counts_on_are_not_scored():
    real, fake = (
        pd.DataFrame(
            {"customer_id": np.arange(ROWS) + k * ROWS, "x": noise(k) + 9, "y": noise(k + 2) + 5}
        )
        for k in (0, 1)
    )
    with_total = pd.concat([real[["x", "y"]], real[["x", "y"]].sum().to_frame().T])
    assert load_samples(with_total).rows == ROWS
    found = ge.evaluate(real, fake, metrics="fid")
    assert (found["fid"].value < 0.1, found.diagnosis) == (True, ())


def test_parquet_with_a_named_index_in_parts_or_with_a_ragged_column(tmp_path):
    table = pd.DataFrame({"kind": ["a", "b"] * 3, "x": np.arange(6) / 7, "tags": [[1], [1, 2]] * 3})
    table.set_index("kind").to_parquet(tmp_path / "indexed.parquet")
    table.to_parquet(tmp_path / "parts", partition_cols=["kind"])
    (tmp_path / "parts/_SUCCESS").touch()
    for name in ("indexed.parquet", "parts"):
        found = load_samples(tmp_path / name, ignore="tags").to_frame().sort_values("x")
        assert found["kind"].tolist() == table["kind"].tolist()


def test_a_sheet_with_line_breaks_merged_cells_and_formulas(tmp_path):
    book = openpyxl.Workbook()
    for row in [["kind", "x"], ["two\nlines", 1.5], ["b", 2.5], [None, 3.5]]:
        book.active.append(row)
    book.active.merge_cells("A3:A4")
    book.save(path := tmp_path / "a.xlsx")
    assert load_samples(path).to_frame()["kind"].tolist() == ["two lines", "b", "b"]

    book.active["B2"] = "=1+1"
    book.save(path)
    with pytest.raises(ge.InputError, match="B2 holds a formula"):
        load_samples(path)


def test_units_do_not_reverse_a_ranking_of_tables():
    real, flat, shifted = (
        pd.DataFrame(rows * [15, 1, 1], columns=[*"abc"])
        for rows in np.random.default_rng(0).normal(size=(3, 1000, 3))
    )
    models = {"flat": flat.assign(b=0.0, c=0.0), "shifted": shifted + np.array([6, 0.4, 0.4])}
    best = [
        ge.compare(real, models, metrics="fid", scale=scale).difference("fid", *models).better
        for scale in (None, "none")
    ]
    assert best == ["shifted", "flat"]


def test_the_floor_of_fid_holds_on_nearly_constant_rows():
    real, fake = np.ones((2, 200, 5), np.float32) * np.float32(0.1)
    real[0], fake[1] = noise(0)[:5], noise(1)[:5]
    assert ge.evaluate(real, fake, metrics="fid")["fid"].floor is not None


def test_a_mixed_table_past_the_limit_is_refused_before_its_columns_are_read():
    table = pd.DataFrame(np.zeros((2, 10_000))).assign(kind="a")
    with pytest.raises(ge.InputError, match="10,001 mixed columns"):
        ge.inputs.load_samples(table)
