"""Tables on which the strongest sign points away from the fault."""

import re

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge


def passengers(seed, rows=400, first=1):
    rng = np.random.default_rng(seed)
    deck, is_male = rng.choice([1, 2, 3], rows), rng.random(rows) < 0.6
    return pd.DataFrame(
        {
            "Passenger": np.arange(first, first + rows),
            "deck": deck,
            "sex": np.where(is_male, "male", "female"),
            "saved": (rng.random(rows) < np.where(is_male, 0.2, 0.75)).astype(int),
            "age": np.where(rng.random(rows) < 0.2, np.nan, rng.normal(45 - 6 * deck, 9).round()),
            "fare": np.exp(rng.normal(5 - deck, 0.5)),
            "pain": rng.choice(["None", "Mild", None], rows),
        }
    )


def score(real, fake, **options):
    return ge.evaluate(real, fake, metrics=["column_shapes", "copied_rows"], **options)


def faults(card):
    return [(finding.fault, *finding.columns) for finding in card.diagnosis]


def test_new_row_numbers_hide_no_copy_and_are_pointed_out():
    real = passengers(0)
    card = score(real, real.assign(Passenger=real["Passenger"] + len(real) // 2))
    assert ("copies",) in faults(card)
    assert card["copied_rows"].value == 1
    assert any("'Passenger' may only number the rows" in line for line in card.reading)
    assert str(card).splitlines()[0].endswith("7 columns")


def test_row_numbers_stay_if_nothing_else_tells_rows_apart():
    real = passengers(0)[["Passenger", "deck", "sex"]]
    copies = ge.metrics.copied_rows(real, real).exact
    assert (copies.value, copies.floor < 0.5) == (1, True)


@pytest.mark.parametrize("seed", range(3))
def test_an_empty_column_is_not_taken_for_copying(seed):
    card = score(passengers(seed), passengers(seed + 9).assign(age=np.nan), ignore="Passenger")
    assert faults(card)[0] == ("gaps", "age")
    assert ("copies",) not in faults(card)
    assert card["copied_rows"].pvalue > 0.01


def test_the_level_none_is_no_gap():
    fake = passengers(1).fillna({"pain": "None"})
    card = score(passengers(0), fake, ignore="Passenger")
    assert ("gaps", "pain") in faults(card)
    assert card.columns.loc["pain", "fake_gaps"] == 0


def test_the_relation_of_a_flag_is_told_in_shares():
    fake = passengers(1).assign(saved=passengers(2)["saved"])
    (finding,) = score(passengers(0), fake, ignore="Passenger").diagnosis
    assert re.search("'saved' is [01] in", finding.evidence)


def test_a_lost_category_comes_before_what_follows_from_it():
    rng = np.random.default_rng(0)

    def boxes(kinds):
        kind = rng.integers(kinds, size=400)
        depth = np.array([10, 20, 5])[kind] * rng.normal(1, 0.1, 400)
        length = np.array([30, 30, 60])[kind] * rng.normal(1, 0.1, 400)
        return pd.DataFrame({"depth": depth, "length": length, "kind": np.array([*"abc"])[kind]})

    assert faults(score(boxes(3), boxes(2))) == [("lost category", "kind")]


def test_shifted_columns_of_an_array_are_named_whatever_another_shows():
    real, fake = np.random.default_rng(0).normal(size=(2, 400, 4))
    fake[:, 1:] += 5
    card = ge.evaluate(real * [1e5, 1, 1, 1], fake * [1e5, 1, 1, 1], metrics="fid")
    assert sorted(faults(card)) == [("shifted", "1"), ("shifted", "2"), ("shifted", "3")]


def test_a_missing_class_is_named_though_the_generated_table_has_no_labels():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=600)
    rows = pd.DataFrame(rng.normal(size=(600, 3)) + 6 * np.eye(3)[kind], columns=[*"xyz"])
    real, fake = rows.assign(kind=kind)[:300], rows[kind != 2].loc[300:]
    card = ge.evaluate(real, fake, labels="kind", metrics="fid")
    assert "Class 2 is missing" in card.reading[0]
    with pytest.raises(ge.InputError, match="needs one column 'kind'"):
        ge.evaluate(fake, real, labels="kind")


def test_a_comparison_names_the_faulty_column():
    models = {"good": passengers(1), "flat": passengers(2).assign(fare=30)}
    ranking = ge.compare(passengers(0), models, metrics="column_shapes", ignore="Passenger")
    assert "'fare' is constant" in str(ranking)
