"""The reading of tables: single columns, pairs, whole rows and copies."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import ganeval_numba as ge
from ganeval_numba.companion.experiments.table_atlas import diagnose_planted, split
from ganeval_numba.data.loading import load_samples
from ganeval_numba.datasets.synthesisers import gaussian_copula, noisy_copies
from ganeval_numba.datasets.table_faults import TABLE_FAULTS, plant
from ganeval_numba.diagnosis.chance import LEVEL
from ganeval_numba.diagnosis.reading import diagnose


def people(rng, rows=400):
    """A table with units, a long tail, rounding, a category, a boolean, dates and gaps."""
    age = rng.integers(25, 71, rows)
    job = rng.choice(["clerk", "nurse", "pilot"], rows, p=[0.5, 0.3, 0.2])
    income = np.exp(9 + age / 40 + 0.8 * (job == "pilot") + rng.normal(0, 0.2, rows))
    return pd.DataFrame(
        {
            "age": age,
            "income": income,
            "score": rng.normal(0.5, 0.1, rows),
            "job": job,
            "flies": rng.random(rows) < np.where(job == "pilot", 0.95, 0.1),
            "joined": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
            "bonus": np.where((job == "clerk") & (age < 55), np.nan, rng.gamma(2, 50, rows)),
        }
    )


def read(real, fake, train=None, seed=0):
    sets = (None if rows is None else load_samples(rows) for rows in (real, fake, train))
    return diagnose(*sets, seed)


def named(*sets):
    return [(finding.fault, *finding.columns) for finding in read(*sets).findings]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def diamonds():
    return pytest.importorskip("plotnine.data").diamonds


@pytest.mark.parametrize("names", [None, ["age", "income", "score"]])
def test_constant_columns_are_named_beside_a_large_one(rng, names):
    real, fake = rng.uniform([25, 3e4, 0.3], [70, 11e4, 0.7], (2, 300, 3))
    fake[:, [0, 2]] = 45, 0.5
    sets = [pd.DataFrame(rows, columns=names) if names else rows for rows in (real, fake)]
    card = ge.evaluate(*sets, metrics="fid")
    first, _, last = names or "012"
    found = {finding.columns: finding for finding in card.diagnosis}
    assert {key: each.fault for key, each in found.items()} == {
        (first,): "constant",
        (last,): "constant",
    }
    assert "is 45 in every generated row" in found[first,].evidence
    assert ge.Scorecard.from_dict(card.to_dict()).diagnosis == card.diagnosis


def test_shifted_columns_are_named_beside_a_large_one(rng):
    real, fake = rng.normal(size=(2, 300, 4)) * [1e5, 1, 1, 1]
    assert sorted(named(real, fake + np.array([0, 5, 5, 5]))) == [("shifted", n) for n in "123"]


def test_a_constant_column_is_named_among_many_features(rng):
    real, fake = rng.normal(size=(2, 300, 200)) * np.geomspace(1e-4, 1e4, 200)
    fake[:, 7] = 0
    assert named(real, fake) == [("constant", "7")]


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.lists(st.integers(-40, 40), min_size=3, max_size=3), st.booleans())
def test_no_unit_changes_the_findings(powers, is_table):
    real, fake = np.random.default_rng(1).normal(size=(2, 150, 3))
    fake[:, 1] *= 3
    hold = (lambda rows: pd.DataFrame(rows, columns=list("abc"))) if is_table else np.asarray
    units = 2.0 ** np.array(powers)
    expected = [("wide", "b" if is_table else "1")]
    assert named(hold(real * units), hold(fake * units)) == expected


COLUMN_FAULTS = {
    "shifted": ("score", lambda t: t.score + 0.1, "too high by about 0.1"),
    "shifted date": ("joined", lambda t: t.joined - pd.Timedelta(days=300), "too early by about"),
    "scaled": ("income", lambda t: t.income * 100, "times what it should be"),
    "narrow": ("score", lambda t: 0.25 + t.score / 2, "too narrow"),
    "wide": ("score", lambda t: 2 * t.score - 0.5, "too wide"),
    "shape": ("score", lambda t: t.score.mask(t.index < 120, 0.5), "exactly 0.5 in 30 %"),
    "unrounded": ("age", lambda t: t.age + t.score - 0.5, "whole number in real rows"),
    "out of range": ("income", lambda t: t.income.mask(t.index < 12, -5e4), "down to -50,000"),
    "gaps": ("score", lambda t: t.score.mask(t.index < 60), "15 % of generated rows and 0 %"),
    "gaps filled": ("bonus", lambda t: t.bonus.bfill().ffill(), "too few gaps"),
    "lost category": ("job", lambda t: t.job.replace("nurse", "clerk"), "lacks 'nurse'"),
    "invented category": ("job", lambda t: t.job.mask(t.index < 12, "spy"), "'spy'"),
    "shares": ("flies", lambda t: t.flies | (t.index < 160), "of generated rows"),
}


@pytest.mark.parametrize("case", COLUMN_FAULTS)
def test_a_column_fault_is_told_in_the_datas_terms_and_drags_in_nothing(rng, case):
    column, spoil, told = COLUMN_FAULTS[case]
    real, fake = people(rng), people(rng)
    [finding] = read(real, fake.assign(**{column: spoil})).findings
    assert case.startswith(finding.fault)
    assert finding.columns == (column,)
    assert told in finding.evidence


def shuffled(column, rng):
    return rng.permutation(column.to_numpy())


@pytest.mark.parametrize("column", ["age", "income", "flies", "bonus"])
def test_a_lost_relation_is_named_whatever_the_kinds_of_its_columns(rng, column):
    real, fake = people(rng), people(rng)
    [finding] = read(real, fake.assign(**{column: shuffled(fake[column], rng)})).findings
    assert finding.fault == "lost relation"
    assert column in finding.columns
    assert ("is empty" in finding.evidence) == (column == "bonus")


def test_a_curve_an_invented_and_a_reversed_relation_are_told_apart(rng):
    def table(curve):
        x, noise, other = rng.normal(size=(3, 400))
        return pd.DataFrame({"x": x, "y": curve(x) + noise / 3, "other": other})

    bowl = table(np.square)
    apart = table(np.square).assign(y=lambda t: shuffled(t.y, rng))
    assert named(bowl, apart) == [("lost relation", "x", "y")]
    assert named(apart, bowl) == [("invented relation", "x", "y")]
    [finding] = read(table(np.positive), table(np.negative)).findings
    assert finding.fault == "changed relation"
    assert "rank correlation of -0.9" in finding.evidence


def test_a_fault_of_three_columns_together_is_found(rng):
    real, fake = rng.normal(size=(2, 400, 3))
    real[:, 2] = np.abs(real[:, 2]) * np.sign(real[:, 0] * real[:, 1])
    findings = read(*(pd.DataFrame(rows, columns=list("abc")) for rows in (real, fake))).findings
    assert [finding.columns for finding in findings] == [()]


def test_drawing_one_category_is_one_fault_though_it_moves_other_columns(rng):
    findings, reading, _ = read(people(rng), people(rng, 2000).query("job == 'pilot'"))
    assert [(each.fault, *each.columns) for each in findings] == [("lost category", "job")]
    assert "'income'" in reading[1]
    assert "vanish once 'job'" in reading[1]


def test_a_few_foreign_rows_are_found_among_very_many(rng, monkeypatch):
    monkeypatch.setattr("ganeval_numba.diagnosis.mismatch.MAX_ROWS", 100)
    real, fake = people(rng, 10_000), people(rng, 10_000)
    fake.loc[:11, "job"], fake.loc[20:31, "income"] = "spy", -1.0
    assert sorted(named(real, fake)) == [("invented category", "job"), ("out of range", "income")]


def test_too_few_impossible_rows_for_a_finding_still_bar_an_all_clear(rng):
    real, fake = people(rng), people(rng)
    fake.loc[:1, "income"] *= -1
    findings, reading, _ = read(real, fake)
    assert not findings
    assert reading[0].startswith("Possibly a fault")
    assert "'income' is negative" in reading[0]


@pytest.mark.parametrize("train", ["held out", "real", "none"])
def test_exact_and_noisy_copies_are_found_with_or_without_held_out_rows(rng, train):
    learnt = people(rng)
    real = people(rng) if train == "held out" else learnt
    given = None if train == "none" else learnt
    [finding] = read(real, pd.concat([learnt[:120], people(rng, 280)]), given).findings
    assert "120 of 400 generated rows (30 %) are exact copies" in finding.evidence
    assert named(real, noisy_copies(learnt, 400), given)[0] == ("copies",)


def test_rows_that_match_by_chance_are_no_copies(rng):
    real, fake = (people(rng)[["job", "flies", "age"]] for _ in range(2))
    assert len(fake.merge(real.drop_duplicates())) > 200
    assert named(real, fake) == named(real, fake, real) == []


def test_a_users_text_stays_on_one_line(rng):
    real, fake = (people(rng, 100).rename(columns={"score": "a\nb\x1b[2J"}) for _ in range(2))
    [finding] = read(real, fake.assign(**{"a\nb\x1b[2J": 1.0})).findings
    assert finding.evidence.isprintable()


@pytest.mark.slow
def test_diamonds(diamonds):
    rest, train = split(diamonds, 2000, np.random.default_rng(0))
    real, fake = rest[:1000], rest[1000:]
    assert named(real, fake, train) == []
    negated = named(real, fake.assign(carat=-fake.carat))  # which also reverses its relations
    assert negated == [("out of range", "carat"), ("changed relation", "carat", "x")]
    assert named(real, fake.assign(carat=2 * fake.carat)) == [("scaled", "carat")]
    assert named(real, fake.assign(cut="Ideal")) == [("lost category", "cut")]
    assert named(real, noisy_copies(train, 1000), train)[0] == ("copies",)
    for held_out in (real, train):
        assert ("copies",) not in named(held_out, gaussian_copula(train, 2000), train)


@pytest.mark.slow
def test_each_planted_fault_is_named(rng):
    answers = diagnose_planted(people(rng, 5000), 500, 3, seed=0)
    assert set(answers["fault"]) == set(TABLE_FAULTS)
    assert answers["right column"].mean() >= 0.95
    assert answers[["right fault", "nothing else"]].mean().min() >= 0.9


@pytest.mark.slow
def test_false_alarms_keep_to_the_level_with_rare_levels_ties_and_gaps(rng):
    def table(rows):
        drawn = people(rng, rows)[["income", "job", "bonus"]]
        town = pd.Categorical(rng.zipf(1.5, rows).astype(str))
        return plant(drawn, "gaps", "job", rng=rng).assign(town=town, claims=rng.poisson(0.1, rows))

    runs = 150
    alarms = sum(bool(read(table(60), table(150), seed=seed).findings) for seed in range(runs))
    assert binomtest(alarms, runs, LEVEL, alternative="greater").pvalue > 0.01


def test_a_collapse_onto_a_few_rows_is_pointed_out():
    rng = np.random.default_rng(0)
    real, fake = people(rng), people(rng)
    collapsed = fake[:20].sample(len(fake), replace=True, random_state=0)
    assert f"only 20 of {len(fake)} generated rows are distinct" in " ".join(
        read(real, collapsed)[1]
    )
    assert "distinct" not in " ".join(read(real, fake.assign(job="pilot"))[1])


def test_noise_on_whole_numbers_is_not_blamed_on_their_range_alone(rng):
    real, fake = (pd.DataFrame({"years": rng.integers(20, size=1000)}) for _ in range(2))
    assert named(real, fake + rng.normal(0, 0.1, (1000, 1)))[0] == ("unrounded", "years")


def test_a_lost_relation_is_found_among_hundreds_of_columns(rng):
    real, fake = (pd.DataFrame(rng.normal(size=(200, 300))).add_prefix("c") for _ in range(2))
    real["c280"] = (real["c270"] + real["c280"] / 10) / np.hypot(1, 0.1)
    assert {frozenset(each[1:]) for each in named(real, fake)} == {frozenset(["c270", "c280"])}
