import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist

import ganeval_numba as ge
from ganeval_numba.cli.main import ganeval
from ganeval_numba.inputs import load_samples

QUICK = {"metrics": ["fid", "sliced_wasserstein"], "intervals": False}


def table(seed, rows=150):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "name": [f"Doe, No. {seed}-{n}" for n in range(rows)],
            "age": np.where(rng.random(rows) < 0.2, np.nan, rng.integers(1, 80, rows)),
            "fare": rng.lognormal(3, 1, rows).round(2),
            "port": rng.choice(np.array(["Cobh", "Le Havre", "Hull", None]), rows),
            "street": [f"s{n}" for n in rng.integers(40, size=rows)],
            "alone": rng.random(rows) < 0.4,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(300, size=rows), "D"),
            "unused": None,
        }
    )


def values(real, fake, **options):
    return [score.value for score in ge.evaluate(real, fake, **QUICK, **options).scores.values()]


REAL, FAKE = table(0), table(1)


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("a.csv", {"index": False}),
        ("a.csv", {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "na_rep": "NA"}),
        ("a.parquet", {}),
        ("a.xlsx", {"index": False}),
    ],
)
def test_a_file_scores_as_its_frame_does(tmp_path, file, options):
    path = tmp_path / file
    getattr(FAKE, f"to_{path.suffix[1:].replace('xlsx', 'excel')}")(path, **options)
    pd.testing.assert_frame_equal(load_samples(path).to_frame(), load_samples(FAKE).to_frame())
    assert values(REAL, path) == values(REAL, FAKE)
    assert values(path, REAL) == values(FAKE, REAL)


def test_spelling_order_and_units_change_nothing():
    def disguised(frame):
        streets = "x" + frame["street"].str[::-1]
        ports = frame["port"].map({"Cobh": "z", "Le Havre": "m", "Hull": "a"})
        ordered = pd.Categorical(ports, ["m", "unused", "z", "a"], ordered=True)
        return frame.assign(street=streets, port=ordered, fare=frame["fare"] * 1000 + 5)

    assert values(disguised(REAL), disguised(FAKE)) == pytest.approx(values(REAL, FAKE), rel=1e-5)
    assert values(REAL[::-1], FAKE[::-1])[0] == pytest.approx(values(REAL, FAKE)[0], rel=1e-5)


def test_a_direct_call_agrees_and_warns_of_what_it_leaves_out():
    with pytest.warns(ge.GanevalWarning, match="'name' was taken for.*load_samples"):
        assert ge.fid(REAL, FAKE).value == values(REAL, FAKE)[0]
    assert ge.fid(load_samples(REAL), load_samples(FAKE)).value == values(REAL, FAKE)[0]
    card = ge.evaluate(REAL, FAKE, metrics="column_shapes", intervals=False)
    with pytest.warns(ge.GanevalWarning, match="'name' was taken for"):
        assert ge.metrics.column_shapes(REAL, FAKE).value == card["column_shapes"].value
    with pytest.raises(ge.InputError, match=r"gaps in \['age', 'port'.*evaluate"):
        ge.metrics.Moments.of(load_samples(REAL))


def test_the_real_side_decides_what_is_left_out():
    for fake in (FAKE.assign(name="x"), FAKE.assign(name=3), FAKE.drop(columns="name")):
        assert values(REAL, fake) == values(REAL, load_samples(fake)) == values(REAL, FAKE)
    scattered = load_samples(FAKE.assign(street=FAKE["name"]))
    card = ge.evaluate(REAL, scattered, **QUICK)
    assert "street" in card.samples["fake"].to_frame()
    assert sum("not scored" in note for note in card.notes) == 1


def test_types_and_ignore_also_apply_to_loaded_samples():
    options = {"types": {"name": "category", "age": "category"}, "ignore": ["day"]}
    expected = values(REAL, FAKE, **options)
    assert values(load_samples(REAL), load_samples(FAKE), **options) == expected
    assert expected != values(REAL, FAKE)


def test_levels_and_gaps_on_one_side_are_as_far_as_any_other():
    real, fake = pd.DataFrame({"c": [*"aab", "c"]}), pd.DataFrame({"c": ["a", "b", "c", "new"]})
    features = ge.evaluate(real, fake, **QUICK).samples["fake"].features
    np.testing.assert_allclose(pdist(features), np.sqrt(2), rtol=1e-6)
    numbers = pd.DataFrame({"x": [10.0, 30.0]})
    card = ge.evaluate(numbers, pd.DataFrame({"x": [20, np.nan]}), scale="none", **QUICK)
    assert card.samples["fake"].features.tolist() == [[20], [-20]]
    assert "has gaps in 'x'" in " ".join(card.notes)


def test_thousands_of_levels_take_little_room_and_copies_stay_copies():
    rng = np.random.default_rng(0)
    real, fresh, train = (pd.DataFrame({"c": rng.integers(3000, size=1000)}) for _ in "123")
    options = {"types": {"c": "category"}, "metrics": "mmd_test", "intervals": False}
    card = ge.evaluate(real, fresh, **options)
    assert card.samples["fake"].features.shape == (1000, 16)
    assert card["mmd_test"].pvalue > 0.01
    assert ge.evaluate(real, fresh % 50, **options)["mmd_test"].pvalue < 0.01
    sets = ge.evaluate(real, train[:99], train=train, **options).samples
    np.testing.assert_array_equal(sets["fake"].features, sets["train"].features[:99])


def test_compare_thins_a_table_with_its_rows():
    result = ge.compare(REAL, {"long": table(2, 200), "short": FAKE}, **QUICK)
    thinned = result.cards["long"].samples["fake"]
    rows = [int(name.removeprefix("row ")) for name in thinned.row_names]
    assert thinned.to_frame()["fare"].tolist() == table(2, 200)["fare"][rows].tolist()


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, ge.metrics.Moments.of])
def test_swamped_metrics_are_marked_until_the_columns_are_scaled(wrap):
    real, fake = np.random.default_rng(0).normal(size=(2, 300, 4)) * [1, 1e5, 1, 1]
    fake[:, 0] += 5
    card = ge.evaluate(wrap(real), fake, metrics=["fid", "classifier_test"], intervals=False)
    assert card["fid"].value == ge.fid(real, fake).value
    assert [name for name, score in card.scores.items() if score.status != "ok"] == ["fid"]
    assert "column '1'" in card["fid"].notes[-1]
    scaled = ge.evaluate(wrap(real), fake, scale="standard", **QUICK)["fid"]
    expected = ge.fid(*((side - real.mean(axis=0)) / real.std(axis=0) for side in (real, fake)))
    assert (scaled.value, scaled.status) == (pytest.approx(expected.value), "ok")


def test_pixels_and_comparable_columns_are_not_marked():
    from sklearn.datasets import load_digits, load_iris

    digits, classes = load_digits(return_X_y=True)
    for real in (digits, digits[classes == 1], load_iris().data, np.ones((9, 2))):
        assert ge.evaluate(real, real + 1, **QUICK)["fid"].status == "ok"


def test_a_random_identifier_is_pointed_out():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"pay": rng.lognormal(11, 1, 300).round(), "n": rng.integers(10**9, size=300)}
    )
    (note,) = load_samples(frame).notes
    assert "'n' holds whole numbers, as an index or an identifier" in note


def test_the_command_line_takes_the_same_options(tmp_path):
    REAL.to_csv(tmp_path / "a.csv")
    FAKE.to_parquet(tmp_path / "b.parquet")
    flags = "--metrics fid --no-intervals --json --type age=category --ignore day --scale standard"
    paths = [str(tmp_path / name) for name in ("a.csv", "b.parquet")]
    result = CliRunner().invoke(ganeval, ["score", *paths, *flags.split()])
    expected = values(REAL, FAKE, types={"age": "category"}, ignore="day")[0]
    assert repr(expected) in result.stdout
