import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.base.results import codes_of
from ganeval_numba.data.sets import read_tables
from ganeval_numba.datasets.synthesisers import gaussian_copula, independent_columns, noisy_copies
from ganeval_numba.metrics import closest_records, copied_rows
from ganeval_numba.metrics.novelty import copies


def gower(train, fake):
    total = 0
    for name, known in train.items():
        a, b = fake[name].to_numpy()[:, None], known.to_numpy()[None]
        if known.dtype.kind in "ifM":
            apart = np.minimum(np.abs(a - b) / np.ptp(known.dropna().to_numpy()), 1)
        else:
            apart = a != b
        total = total + np.where(pd.isna(a) | pd.isna(b), pd.isna(a) != pd.isna(b), apart)
    return total / train.shape[1]


def test_closest_records_agree_with_all_pairs(people):
    train, fake = people(1100, 0), people(300, 1)
    found, expected = closest_records(train, fake), gower(train, fake)
    np.testing.assert_allclose(found.distances, expected.min(axis=1), atol=1e-12)
    np.testing.assert_array_equal(found.indices, expected.argmin(axis=1))


@pytest.mark.parametrize("columns", [slice(None), slice(2, 4)], ids=["mixed", "all ties"])
def test_the_share_nearer_to_train_allows_for_unequal_sizes(columns, people):
    train, held_out, fake = (people(n, n).iloc[:, columns] for n in (1600, 400, 1000))
    found = closest_records(train, fake, held_out=held_out)
    assert found.chance == 0.8
    assert found.nearer_train.value == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("held_out", ["none", "fresh", "train", "overlapping"])
def test_exact_copies_are_counted_and_paired(held_out, people):
    train = people(500, 0)
    fake = pd.concat([people(350, 1), train[:150]])
    real = {"fresh": people(500, 2), "train": train, "overlapping": fake}.get(held_out)
    result = copied_rows(train, fake) if real is None else copied_rows(real, fake, train=train)
    assert result.exact.value == 0.3
    assert result.exact.floor == 0
    assert result.value == pytest.approx(0.3 + 0.7 * result.floor, abs=0.03)
    assert result.pvalue < 1e-10
    first = result.pairs[:150]
    assert (first["fake_row"] - 350).tolist() == first["train_row"].tolist() == list(range(150))


def test_noisy_copies_are_found_beside_an_outlier(people):
    train = people(500, 0)
    fake = noisy_copies(train, 500)
    train.loc[0, "income"] *= 100
    result = copied_rows(train, fake)
    assert (result.exact.value, result.value > 0.9, result.pvalue < 1e-10) == (0, True, True)


def test_a_few_close_copies_are_found_under_the_chance_rate():
    train, fake = map(pd.DataFrame, np.random.default_rng(0).normal(size=(2, 1000, 2)))
    result = copied_rows(train, pd.concat([fake[30:], train[:30]]))
    assert result.is_copying
    assert result.ratio < copies.RATIO
    assert result.value > result.floor
    assert set(result.rows) >= set(range(970, 1000))


def test_holding_out_in_turn_gives_the_held_out_rate(people):
    train, held_out = (people(4000, seed)[["age", "joined", "region"]] for seed in (0, 1))
    result = copied_rows(train, held_out)
    assert result.exact.floor == pytest.approx(result.exact.value, abs=0.02)
    assert result.floor == pytest.approx(result.value, abs=0.03)
    assert result.exact.interval[0] > 0  # or the rates would agree for want of matches


@pytest.mark.parametrize("columns", [["income", "owner"], ["age", "joined"], ["age", "region"]])
def test_honest_models_are_not_accused_where_values_match_by_chance(columns, people):
    train, many = people(600, 0)[columns], people(3000, 1)
    crowded = many[many["age"].between(41, 49)][columns]
    for fake in (independent_columns(train, 3000), gaussian_copula(train, 3000), crowded):
        assert copied_rows(train, fake).pvalue > 0.01


def test_rare_levels_do_not_make_copies(people):
    train, fake = people(600, 0), people(600, 1)
    train["town"] = np.random.default_rng(0).integers(2000, size=600).astype(str)
    fake["town"] = train["town"]
    assert copied_rows(train, fake).pvalue > 0.01


def test_a_table_of_few_distinct_rows_cannot_be_judged(people):
    train = people(200, 0)[["region", "owner"]]
    assert copied_rows(train, train).status == "unreliable"
    with pytest.raises(ge.InputError, match="over 5 training rows"):
        copied_rows(train[:5], train)


def test_a_large_table_has_all_its_exact_copies_counted(people, monkeypatch):
    monkeypatch.setattr(copies, "_QUERIES", 50)
    train = people(400, 0)
    result = copied_rows(train, pd.concat([people(399, 1), train[:1]]))
    assert (len(result.pairs), result.exact.value) == (50, 1 / 400)
    assert "some_examined" in codes_of(result.notes)


def test_every_row_can_be_examined_without_changing_the_result(people, monkeypatch):
    monkeypatch.setattr(copies, "_QUERIES", 200)
    train = people(600, 0)
    fake = pd.concat([people(700, 1), noisy_copies(train, 300)])
    fake = fake.astype({"owner": "boolean"}).reset_index(drop=True)
    tables = read_tables(train=train, fake=fake[10:].reindex(fake.index))  # ten empty rows
    some, every = (
        copies.find_copies(*tables, None, np.random.default_rng(0), every_row=every_row)
        for every_row in (False, True)
    )
    assert (some.value, some.pvalue) == (every.value, every.pvalue)
    assert np.isin(np.arange(700, 1000), every.rows).mean() > 0.9
    assert np.isin(np.arange(700), every.rows).mean() < 0.1


@pytest.mark.parametrize("noise", [0.02, 0.1, 0.2, 0.3, 0.5])
@pytest.mark.parametrize("metric", ["copied_rows", "column_shapes"])
def test_the_reading_and_the_score_agree_even_in_borderline_cases(noise, metric):
    rng = np.random.default_rng(0)
    train, real, fake = (pd.DataFrame(rng.normal(size=(150, 5)), columns=[*"abcde"]) for _ in "123")
    fake[:30] = rng.normal(train[:30], noise)
    card, result = (
        ge.evaluate(real, fake, train=train, metrics=metric),
        copied_rows(real, fake, train=train),
    )
    assert ("copies" in [finding.fault for finding in card.diagnosis]) == result.is_copying
    assert result.value > result.floor or not result.is_copying
