"""Conditional models, sequences, chains and weighted rows."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.signal import lfilter

import ganeval_numba as ge
from ganeval_numba.base.results import codes_of
from ganeval_numba.cli.main import ganeval

R = np.random.default_rng
X = R(0).normal(size=1000)
LONG = ("id", "t")


def regression(seed, spread=1.0, x=X):
    return pd.DataFrame(
        {"x": x, "y": 2 * np.sin(2 * x) + 0.3 * spread * R(seed).normal(size=len(x))}
    )


def series(seed, rho, shape=(100, 24, 1)):
    noise = R(seed).normal(size=(shape[0], shape[1] + 60, *shape[2:]))
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)[:, 60:]


def long_table(windows):
    ids, times = np.indices(windows.shape[:2]).reshape(2, -1)
    channels = dict(zip("xy", windows.reshape(len(ids), -1).T, strict=False))
    return pd.DataFrame({"id": ids, "t": times, **channels})


def faults(card):
    return [(each.fault, *each.columns) for each in card.diagnosis]


@pytest.mark.parametrize("given", [None, "x"])
def test_a_conditional_model_at_the_real_conditions(given):
    perfect, narrow = (ge.evaluate(regression(1), regression(2, s), given=given) for s in (1, 0.5))
    assert faults(perfect) == []
    assert "hold" in perfect.verdict
    assert faults(narrow) == [("narrow", "y")]
    assert narrow["reverse_kl"].value == pytest.approx(np.log(2) - 3 / 8, abs=0.07)


def test_conditions_with_another_law_are_no_fault():
    fake = regression(2, x=0.5 + 0.7 * R(3).normal(size=1000))
    assert faults(ge.evaluate(regression(1), fake, given="x")) == []
    assert ge.reverse_kl(regression(1), fake, given=["x"]).value < 0.05


def test_a_table_that_is_identical_throughout_is_a_copy():
    assert faults(ge.evaluate(regression(1), regression(1), metrics="fid")) == [("copies",)]


@pytest.mark.parametrize("channels", [1, 2])
def test_a_long_table_is_scored_by_its_sequences(channels):
    real, perfect, white = (
        long_table(series(k, rho, (100, 24, channels))) for k, rho in enumerate([0.9, 0.9, 0])
    )
    result = ge.compare(real, {"perfect": perfect, "white": white}, sequence=LONG)
    assert faults(result.cards["perfect"]) == []
    assert faults(result.cards["white"])[0][0] == "lost dependence"
    assert result.winner == "perfect"


def test_the_kl_of_sequences_is_in_nats_a_step():
    exact = (np.log(0.36 / 0.75) + (0.75 + 0.3**2) / 0.36 - 1) / 2
    found = ge.reverse_kl(series(0, 0.8, (200, 40, 1)), series(1, 0.5, (200, 40, 1)), sequence=True)
    assert found.value == pytest.approx(exact, abs=0.06)


def test_a_lost_season_and_wrong_lengths_are_named():
    phases = R(0).uniform(0, 7, (2, 100, 1, 1))
    real, fake = (
        np.sin(np.arange(96)[:, None] * np.pi / 6 + phases) + R(1).normal(size=(2, 100, 96, 2)) / 2
    )
    options = {"sequence": True, "metrics": "column_shapes"}
    assert "lost season" in [
        each[0] for each in faults(ge.evaluate(real, series(2, 0.5, real.shape) * 0.87, **options))
    ]
    ragged = [
        [each[: most - k % 20] for k, each in enumerate(side)]
        for side, most in ((real, 96), (fake, 60))
    ]
    assert faults(ge.evaluate(*ragged, **options))[0] == ("lengths",)


@pytest.mark.parametrize(("shape", "fault"), [(0, "lost season"), (1, "season")])
def test_a_shared_cycle_that_is_gone_is_lost_and_one_that_is_late_is_wrong(shape, fault):
    angles = np.arange(24)[:, None] * np.pi / 12
    real, fake = series(0, 0.9) + np.sin(angles), series(1, 0.9) + shape * np.cos(angles)
    assert (fault, "0") in faults(ge.evaluate(real, fake, sequence=True, metrics="kid"))


@pytest.mark.parametrize(
    "real", [long_table(series(0, 0.9)), series(0, 0.9, (30, 256, 6))], ids=["table", "windows"]
)
def test_sequences_that_are_not_declared_are_refused(real):
    with pytest.raises(ge.InputError, match="sequence="):
        ge.evaluate(real, real)


TABLE = long_table(series(0, 0.9))


@pytest.mark.parametrize(
    ("fake", "options", "message"),
    [
        (TABLE.drop(columns="id"), {"sequence": LONG}, "'id'"),
        (TABLE.assign(t=TABLE["t"] // 2), {"sequence": LONG}, "time"),
        (TABLE, {"sequence": False, "given": ["id", "t", "x"], "keep_index": True}, "every column"),
        (TABLE, {"sequence": False, "weights": -np.ones(2400)}, "negative"),
    ],
)
def test_bad_structure_is_refused_with_its_cause(fake, options, message):
    with pytest.raises(ge.InputError, match=message):
        ge.evaluate(TABLE, fake, **options)


def test_each_column_of_a_chain_is_tested_at_its_own_effective_size():
    chains = np.dstack([series(0, 0.99, (4, 1000)), 0.3 + R(1).normal(size=(4, 1000))])
    assert ("shifted", "1") in faults(ge.evaluate(R(2).normal(size=(2000, 2)), chains, chain=True))


def test_stuck_chains_disagree_and_a_short_one_cannot_be_judged():
    real = R(0).normal(size=(1000, 2)) + 8 * R(1).integers(4, size=(1000, 1))
    stuck = series(0, 0.5, (4, 1000, 2)) + 8 * np.arange(4)[:, None, None]
    assert faults(ge.evaluate(real, stuck, chain=True))[0][0] == "chains disagree"
    card = ge.evaluate(R(0).normal(size=(1000, 2)), series(0, 0.95, (1, 1200, 2)), chain=True)
    assert codes_of(card.reading[:1]) == {"cannot_judge"}


def test_a_correct_chain_is_not_accused_though_it_is_not_declared():
    assert faults(ge.evaluate(R(1).normal(size=(1000, 2)), series(0, 0.9, (1, 8000, 2))[0])) == []


@pytest.mark.parametrize("rho", [0, 0.9, -0.5])
def test_r_hat_and_effective_sizes_are_those_of_arviz(rho):
    arviz = pytest.importorskip("arviz", reason="needs the peers extra")
    draws = series(0, rho, (4, 501, 1)) + np.arange(4)[:, None, None] / 10
    found = ge.metrics.chain_diagnostics(draws).loc[0]
    assert found["r_hat"] == pytest.approx(float(arviz.rhat(draws[..., 0])), rel=1e-3)
    assert found["effective_size"] == pytest.approx(float(arviz.ess(draws[..., 0])), rel=0.02)


def test_a_correct_importance_sampler_is_cleared_weighted_or_resampled():
    real, proposals = R(0).normal(size=(1000, 2)), 2 * R(1).normal(size=(4000, 2))
    weights = np.exp(-3 / 8 * (proposals**2).sum(axis=1))
    resampled = R(2).choice(proposals, 4000, p=weights / weights.sum())
    assert faults(ge.evaluate(real, proposals)) != []
    assert faults(ge.evaluate(real, proposals, weights=weights)) == []
    assert faults(ge.evaluate(real, resampled)) == []


def test_the_command_line_takes_the_same_forms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weighted = regression(2).assign(w=1.0 * (X > 0))
    tables = {"a": regression(1), "b": weighted, "c": TABLE, "d": long_table(series(1, 0.5))}
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)

    def printed(arguments):
        command = f"score {arguments} --metrics reverse_kl --no-intervals --json"
        return json.loads(CliRunner().invoke(ganeval, command).stdout)["metrics"]["reverse_kl"][
            "value"
        ]

    assert printed("a.csv b.csv --weights w") == pytest.approx(np.log(2), abs=0.2)
    assert printed("a.csv b.csv --given x --ignore w") < 0.05
    expected = ge.reverse_kl(TABLE, tables["d"], sequence=LONG).value
    assert printed("c.csv d.csv --sequence id,t") == pytest.approx(expected, rel=0.1)
