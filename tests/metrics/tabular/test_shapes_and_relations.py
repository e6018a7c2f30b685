import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ganeval_numba import InputError
from ganeval_numba.base.counts import chance_variation
from ganeval_numba.metrics import column_shapes, pair_relations
from ganeval_numba.metrics.tabular import relations

CELLS = st.lists(st.sampled_from([0.0, 1.0, 2.5, -1e9, np.nan]), min_size=2, max_size=12)


def pair(result, *names):
    return result.pairs.set_index(["first", "second"]).loc[names]


def test_numbers_score_one_less_the_ks_distance(people):
    real, fake = people(300, 0), people(200, 1)
    shapes = column_shapes(real, fake).columns["shape"]
    for name in ("age", "income"):
        assert shapes[name] == pytest.approx(1 - stats.ks_2samp(real[name], fake[name]).statistic)


def test_a_wrong_rate_of_gaps_costs_its_size():
    real = pd.DataFrame({"x": np.tile([1.0, 2.0], 50), "c": np.tile(["a", "b"], 50)})
    result = column_shapes(real, real.mask(np.tile(np.arange(100)[:, None] < 30, 2)))
    np.testing.assert_allclose(result.columns[["shape", "fake_gaps"]], [[0.7, 0.3]] * 2)


def test_the_worst_column_is_judged_against_its_own_floor(people):
    real, fake = people(500, 0), people(500, 1)
    for seed, side in enumerate((real, fake)):
        side["zip"] = [f"z{n}" for n in np.random.default_rng(seed).integers(200, size=500)]
        side["id"] = [f"{seed}-{row}" for row in range(500)]
    fake["age"] += 4
    columns = column_shapes(real, fake).columns
    assert columns["shape"].idxmin() == "zip"
    assert columns.index[0] == "age"
    assert "id" not in columns.index
    assert columns["unseen"]["age"] == np.mean(
        ~fake["age"].between(*real["age"].agg(["min", "max"]))
    )


def test_floors_are_the_mean_scores_of_random_deals(people):
    table = people(300, 0)
    deals = [table.sample(frac=1, random_state=seed) for seed in range(40)]
    shapes = pd.concat(column_shapes(deal[:100], deal[100:]).columns for deal in deals)
    means = shapes.groupby("column")[["shape", "shape_floor"]].mean()
    np.testing.assert_allclose(means["shape"], means["shape_floor"], atol=0.015)
    pairs = pd.concat(pair_relations(deal[:100], deal[100:]).pairs for deal in deals)
    means = pairs.groupby(["first", "second"])[["score", "floor"]].mean()
    np.testing.assert_allclose(means["score"], means["floor"], atol=0.02)


@pytest.mark.parametrize(("n", "m"), [(7, 13), (10, 10), (19, 1)])
def test_chance_variation_is_the_hypergeometric_sum(n, m):
    expected = [
        sum(stats.hypergeom.pmf(k, n + m, c, n) * abs(k / n - (c - k) / m) / 2 for k in range(21))
        for c in range(21)
    ]
    np.testing.assert_allclose(chance_variation(np.arange(21.0), n, m), expected, atol=1e-12)


@given(CELLS, CELLS)
def test_scores_are_symmetric_bounded_and_one_for_equal_tables(first, second):
    real, fake = (pd.DataFrame({"x": cells, "y": cells[::-1]}) for cells in (first, second))
    for score in (column_shapes, pair_relations):
        assert 0 <= score(real, fake).value <= 1
        assert score(real, fake).value == pytest.approx(score(fake, real).value)
        assert score(real, real).value == pytest.approx(1)


def test_no_score_depends_on_units(people):
    real, fake = people(200, 0), people(200, 1)
    logged = [side.assign(income=np.log(side["income"])) for side in (real, fake)]
    for score in (column_shapes, pair_relations):
        assert score(real, fake).value == score(*logged).value


@pytest.mark.parametrize("is_invented", [False, True])
def test_one_curved_relation_is_not_lost_among_unrelated_pairs(is_invented):
    related, unrelated = map(pd.DataFrame, np.random.default_rng(0).normal(size=(2, 2000, 30)))
    related[1], unrelated[1] = related[0] ** 2, unrelated[1] ** 2
    result = pair_relations(*((unrelated, related) if is_invented else (related, unrelated)))
    assert result.pairs.iloc[0][["first", "second"]].tolist() == [0, 1]
    assert result.pairs["score"].mean() > 0.9
    assert result.value < 0.6


def test_a_shift_within_a_mixed_pair_is_seen(people):
    real = people(1000, 0)[["region", "income"]]
    assert pair_relations(real, real.assign(income=real["income"] + 1e7)).value < 0.25


def test_a_common_value_keeps_a_bin_of_its_own():
    flag = np.arange(200) < 20
    real = pd.DataFrame({"flag": flag, "top": np.where(flag, -np.arange(1, 201), 0)})
    assert pair(pair_relations(real, real), "flag", "top")["real_strength"] == pytest.approx(1)


def test_strength_is_cramers_v_when_rows_are_many(people):
    table = people(50_000, 0)[["owner", "age"]]
    table["age"] = (table["age"] // 15).clip(2, 4).astype(str)
    expected = stats.contingency.association(pd.crosstab(table["owner"], table["age"]))
    found = pair(pair_relations(table, table), "owner", "age")["real_strength"]
    assert found == pytest.approx(expected, abs=0.001)


def test_one_column_is_refused_and_many_are_thinned_with_a_note(people, monkeypatch):
    table = people(50, 0)
    with pytest.raises(InputError, match="two columns"):
        pair_relations(table[["age"]], table[["age"]])
    monkeypatch.setattr(relations, "MAX_COLUMNS", 3)
    result = pair_relations(table, table)
    assert len(result.pairs) == 3
    assert "only 3 of the 6 columns" in result.notes[0]
