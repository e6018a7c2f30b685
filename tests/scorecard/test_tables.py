"""The card of a table."""

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.data.samples import Samples


def numbers(seed, rows=200):
    a, b, c, d = np.random.default_rng(seed).normal(size=(4, rows))
    return pd.DataFrame({"a": a, "b": 1e5 * (a + 0.3 * b), "c": np.exp(a + 0.3 * c), "=$d$": d})


@pytest.fixture(scope="module")
def card():
    return ge.evaluate(numbers(0), numbers(1).assign(**{"=$d$": 0.0}), target="c")


def test_a_table_leads_with_its_own_scores_and_keeps_the_others(card):
    of_arrays = ge.evaluate(numbers(0).to_numpy(), numbers(1).to_numpy(), intervals=False)
    ours = ["column_shapes", "pair_relations", "detection", "usefulness"]
    headline, *others = of_arrays
    assert list(card) == [headline, *ours, "copied_rows", "exact_copies", *others]
    for name in list(card)[:7]:
        assert card[name].interval[0] <= card[name].value <= card[name].interval[1]
        assert card[name].floor is not None
    assert card["column_shapes"].interval[1] < card["column_shapes"].floor
    assert "Columns, worst first" in str(card)


def test_columns_come_worst_first_and_survive_saving(card, tmp_path):
    assert card.columns.index[0] == card.columns["detection_clue"].idxmax() == "=$d$"
    card.save(tmp_path / "card.json")
    loaded = ge.Scorecard.load(tmp_path / "card.json")
    pd.testing.assert_frame_equal(loaded.columns, card.columns, check_exact=True)
    assert (loaded, str(loaded)) == (card, str(card))


def test_a_column_that_lost_its_relations_comes_first_in_an_array_too():
    fake = numbers(1, 500).assign(b=numbers(2, 500)["b"])
    columns = ge.evaluate(numbers(0, 500).to_numpy(), fake.to_numpy(), metrics="fid").columns
    assert columns.index[0] == "1"
    assert columns["worst_partner"]["0"] == "1"


def test_extracted_features_have_no_columns():
    real, fake = (
        Samples.of_array("x", numbers(seed).to_numpy(), extractor="pixels") for seed in (0, 1)
    )
    card = ge.evaluate(real, fake, metrics="fid,table", intervals=False)
    assert card.columns.empty
    assert "a real table" in card.skipped["detection"]


@pytest.mark.parametrize("has_train", [False, True])
def test_copies_are_found_without_held_out_rows(has_train):
    real = numbers(0)
    fake = pd.concat([numbers(1)[60:], real[:60]], ignore_index=True)
    card = ge.evaluate(real, fake, train=real if has_train else None, metrics="copied_rows")
    assert (card["exact_copies"].value, card["exact_copies"].floor) == (0.3, 0)
    assert card["copied_rows"].pvalue < 1e-6


def test_the_target_is_asked_for_and_checked_before_any_work():
    table = numbers(0)
    assert "--target" in ge.evaluate(table, table, intervals=False).skipped["usefulness"]
    with pytest.raises(ge.InputError, match="nearest names are 'c'"):
        ge.Evaluator(table, target="cc")


def test_a_comparison_ranks_by_the_table_scores():
    models = {"good": numbers(1), "shuffled": numbers(2).assign(b=numbers(3)["b"])}
    result = ge.compare(numbers(0), models, metrics="table", target="b")
    for name in ("pair_relations", "usefulness"):
        assert result.difference(name, "good", "shuffled").better == "good"
