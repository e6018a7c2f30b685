import numpy as np
import pandas as pd
import pytest
from scipy.special import rel_entr

import ganeval_numba as ge
from ganeval_numba.display.plots.style import figure_bytes

EVEN, UNEVEN = np.full(3, 1 / 3), np.array([0.7, 0.2, 0.1])


def table(rows, shares=EVEN, gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, rows, p=shares)
    return pd.DataFrame(
        {
            "kind": np.array(["$a^$", "b", "=c"])[kind],
            "size": np.where(rng.random(rows) < gaps, np.nan, 1e4 * rng.normal(kind)),
            "flag": rng.random(rows) < 0.3,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "ticket": [f"T-{seed}-{row}" for row in range(rows)],
        }
    )


@pytest.mark.slow
def test_wrong_category_shares_are_measured_and_repaired(tmp_path):
    fake = table(3000, UNEVEN, seed=1)

    result = ge.refine(table(1500), fake)

    rows = result.to_frame()
    pd.testing.assert_frame_equal(rows, fake.iloc[result.indices].reset_index(drop=True))
    assert result.before.interval[0] < rel_entr(UNEVEN, EVEN).sum() < result.before.interval[1]
    assert rel_entr(rows["kind"].value_counts(normalize=True), EVEN).sum() < 0.03
    assert result.after.value < 0.06
    assert (result.verdict, result.mode_lost) == ("helped", False)
    assert any("'ticket'" in note for note in result.notes)
    assert figure_bytes(result.figure())
    with pytest.warns(ge.GanevalWarning, match="apostrophe"):
        result.save(tmp_path / "rows.csv")
    assert set(pd.read_csv(tmp_path / "rows.csv")["kind"]) == {"$a^$", "b", "'=c"}


@pytest.mark.slow
def test_gaps_are_part_of_the_law_of_a_generator():
    def generator(n, rng):
        return table(n, gaps=0.5, seed=rng.integers(10**9))

    result = ge.refine(table(3000, gaps=0.2), generator, n=15_000)

    exact = rel_entr([0.5, 0.5], [0.2, 0.8]).sum()
    assert result.before.interval[0] < exact < result.before.interval[1]
    assert result.to_frame()["size"].isna().mean() == pytest.approx(0.2, abs=0.04)


def test_an_invented_category_goes_and_a_lost_one_is_reported():
    rng = np.random.default_rng(0)
    real = pd.DataFrame({"zip": rng.choice([10, 20, 30], 600, p=[0.45, 0.45, 0.1])})
    fake = pd.DataFrame({"zip": rng.choice([10, 20, 25], 1500)})

    result = ge.refine(real, fake, types={"zip": "category"}, method="mh")

    assert (result.samples == 25).mean() < 0.02
    assert result.mode_lost
    assert result.lost_share == pytest.approx((real["zip"] == 30).mean())


def test_a_column_of_numbers_on_one_side_and_text_on_the_other_is_named():
    with pytest.raises(ge.InputError, match="'size'"):
        ge.refine(table(200), table(200).assign(size="large"))
