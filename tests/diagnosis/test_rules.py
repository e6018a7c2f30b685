"""What holds in every real row, and what the verdict says when a model breaks it."""

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.base.results import codes_of
from ganeval_numba.datasets.synthesisers import independent_columns

ROWS = 1000


def orders(seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    start = pd.Series(rng.choice(pd.bdate_range("2021", "2024"), rows))
    a, b = rng.gamma(4, 20, (2, rows))
    return pd.DataFrame(
        {
            "start": start,
            "end": start + pd.to_timedelta(rng.integers(1, 8, rows), "D"),
            "a": a,
            "b": b,
            "total": a + b,
            "price": rng.gamma(3, 5, rows).round(2),
        }
    )


def any_day(t):
    days = pd.to_timedelta(np.arange(ROWS) % 7 - 3, "D")
    return t.assign(start=t.start + days, end=t.end + days)


BREACHES = {
    "order": (
        lambda t: t.assign(end=t.end.mask(t.index < 50, t.start - pd.Timedelta(days=2))),
        "broken rule",
        "end",
        0.05,
    ),
    "total": (
        lambda t: t.assign(total=t.total + (t.index < 100) * np.cos(t.index)),
        "broken rule",
        "total",
        0.1,
    ),
    "working days": (any_day, "calendar", "start", 2 / 7),
    "cents": (lambda t: t.assign(price=t.price + np.cos(t.index) / 300), "unrounded", "price", 1),
}


@pytest.mark.parametrize(("spoil", "fault", "column", "share"), BREACHES.values(), ids=BREACHES)
def test_a_broken_rule_is_the_one_finding_and_the_kl_sees_it(spoil, fault, column, share):
    card = ge.evaluate(orders(0), spoil(orders(1)), metrics="reverse_kl")

    (finding,) = card.diagnosis
    assert (finding.fault, column in finding.columns) == (fault, True)
    assert finding.size == pytest.approx(share, abs=0.03)
    assert repr(column) in card.verdict
    assert card["reverse_kl"].value > share


def test_a_narrowed_column_comes_before_the_rounding_that_it_spoils():
    real, fake = (
        pd.DataFrame({"mass": np.random.default_rng(k).normal(90, 20, 500)}) for k in (0, 1)
    )
    card = ge.evaluate(real.round(), 45 + fake / 2, metrics="column_shapes")
    assert [each.fault for each in card.diagnosis] == ["narrow", "unrounded"]


def test_rows_that_keep_the_rules_are_cleared_but_not_of_copying():
    card = ge.evaluate(orders(0), orders(1), metrics="detection")
    assert (card.diagnosis, codes_of(card.reading[:1])) == ((), {"no_fault"})
    assert "copying was not checked" in card.verdict
    assert card.verdict.split(".")[0] in " ".join(str(card).split())[:200]


def test_independent_columns_are_one_finding():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(
        rng.normal(size=(600, 1)) + rng.normal(size=(600, 5)) / 2, columns=[*"abcde"]
    )
    card = ge.evaluate(real[:300], independent_columns(real[300:], 300), metrics="detection")
    assert [finding.fault for finding in card.diagnosis] == ["independent"]


def test_findings_come_in_order_of_size_and_the_largest_fault_of_a_column_is_told():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(
        {"land": rng.choice([*"abc"], ROWS, p=[0.9, 0.06, 0.04]), "x": rng.normal(size=ROWS)}
    )
    fake = pd.DataFrame({"land": rng.choice([*"ab"], ROWS), "x": rng.normal(0.4, 1, ROWS)})

    first, second = ge.evaluate(real, fake, metrics="column_shapes").diagnosis

    assert (first.fault, first.columns, second.columns) == ("shares", ("land",), ("x",))
    assert first.size == pytest.approx(0.44, abs=0.04)


def test_a_level_of_the_training_rows_is_not_invented():
    real, fake, train = (orders(seed, 300).assign(land=["a", "b"] * 150) for seed in range(3))
    fake.loc[:12, "land"] = train.loc[:5, "land"] = "z"
    faults = [
        [each.fault for each in ge.evaluate(real, fake, train=known, metrics="fid").diagnosis]
        for known in (None, train)
    ]
    assert ["invented category" in each for each in faults] == [True, False]


def test_outliers_do_not_turn_the_evidence_of_a_shift_against_it():
    real, fake = np.random.default_rng(0).normal([[100], [105]], 10, (2, ROWS))
    real[:10] = 1000
    sides = (pd.DataFrame({"x": values}) for values in (real, fake))
    finding = ge.evaluate(*sides, metrics="fid").diagnosis[0]
    assert (finding.fault, "median" in finding.evidence) == ("shifted", True)


def test_a_column_that_is_not_scored_is_still_checked():
    real, fake, train = (
        orders(seed, 200).assign(email=[f"p{seed}-{row}@example.org" for row in range(200)])
        for seed in range(3)
    )

    def faults(emails):
        card = ge.evaluate(real, fake.assign(email=emails), train=train, metrics="fid")
        assert "'email'" in card.verdict
        return [(each.fault, *each.columns) for each in card.diagnosis]

    assert faults(fake["email"]) == []
    assert faults(train["email"]) == [("copies", "email")]
    assert faults("nobody@example.org") == [("constant", "email")]


def test_a_fitted_gan_keeps_decimals_and_order(tmp_path):
    rng = np.random.default_rng(0)
    low = rng.normal(50, 10, 200).round(2)
    ge.fit_gan(pd.DataFrame({"low": low, "high": (low + rng.exponential(1, 200)).round(2)})).save(
        tmp_path / "gan.npz"
    )

    rows = ge.GAN.load(tmp_path / "gan.npz").sample(5000)

    np.testing.assert_allclose(rows, rows.round(2), rtol=0, atol=1e-9)
    assert (rows[:, 1] >= rows[:, 0]).all()


@pytest.mark.slow
def test_refine_drops_the_rows_that_break_a_rule():
    fake = orders(1, 4000)
    fake.loc[:399, "total"] += 0.5
    fake.loc[400:599, "end"] -= pd.Timedelta(days=9)
    result = ge.refine(orders(0), fake, n=1500)
    assert result.indices.min() >= 600


def test_rows_are_not_called_close_when_only_the_classifier_misses_their_fault():
    real, fake = np.random.default_rng(0).integers(10, size=(2, 3000, 5))
    real[:, 4] = real[:, :4].sum(axis=1) % 10  # a checksum, which trees cannot learn
    tables = (pd.DataFrame(rows, columns=list("abcde")) for rows in (real, fake))
    card = ge.evaluate(*tables, metrics="detection,prdc")
    assert card["detection"].value < 0.6
    assert card.verdict.startswith("The generated rows differ from real ones: 6")
