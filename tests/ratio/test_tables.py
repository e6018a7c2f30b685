"""The reverse KL of mixed tables, against laws whose answer is exact."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import rel_entr

import ganeval_numba as ge


def chain_of_levels(seed, stay, rows=4000, width=8):
    rng = np.random.default_rng(seed)
    steps = np.where(rng.random((rows, width)) < stay, 0, rng.integers(1, 4, (rows, width)))
    steps[:, 0] = rng.integers(4, size=rows)
    return pd.DataFrame(np.array([*"abcd"])[steps.cumsum(axis=1) % 4]).add_prefix("c")


@pytest.mark.parametrize("stay", [0.9, 0.6, 0.25])
def test_related_categories_are_read_far_beyond_one_classifier(stay):
    exact = 7 * rel_entr([stay, 1 - stay], [0.9, 1 - 0.9]).sum()

    found = ge.reverse_kl(chain_of_levels(0, 0.9), chain_of_levels(1, stay))

    assert found.value == pytest.approx(exact, rel=0.2, abs=0.1)
    assert found.interval[0] <= exact <= found.interval[1]
    assert found.column_shares.sum() == pytest.approx(found.value)


def test_a_lost_kind_counts_once_although_it_shows_in_many_columns():
    def table(seed, kinds):
        rng = np.random.default_rng(seed)
        kind = rng.integers(kinds, size=3000)
        levels = {name: np.array([*"abc"])[kind] for name in "pq"}
        return pd.DataFrame(rng.normal(9 * kind, size=(2, 3000)).T, columns=[*"xy"]).assign(
            **levels
        )

    found = ge.reverse_kl(table(0, 3), table(1, 2))

    assert found.value == pytest.approx(np.log(1.5), abs=0.1)
    assert found.interval[0] <= np.log(1.5) <= found.interval[1]


def test_wild_counts_on_both_sides_do_not_inflate_it():
    def table(seed, rate):
        rng = np.random.default_rng(seed)
        counts = np.r_[np.round(10 ** rng.uniform(5, 7, 6)), rng.poisson(rate, 594)]
        return np.column_stack([rng.normal(size=(600, 2)), counts])

    low, high = ge.reverse_kl(table(0, 3), table(1, 6)).interval
    assert 0.5 < low < 0.99 * (6 * np.log(2) - 3) < high


def test_invented_codes_are_impossible_rows_and_lose_to_a_sound_value():
    def table(seed, invents):
        rng = np.random.default_rng(seed)
        codes = rng.integers(150, size=1500)
        return pd.DataFrame(
            {
                "code": [f"K{c + 200 * (invents and c > 73)}" for c in codes],
                "x": rng.normal(size=1500),
            }
        )

    real, good, inventive = table(0, False), table(1, False), table(2, True)
    found = ge.reverse_kl(real, inventive)

    assert found.status == "lower bound"
    assert found.impossible_share == pytest.approx(0.51, abs=0.04)
    assert found.possible.value == pytest.approx(np.log(150 / 74), abs=0.3)
    assert (
        ge.compare(real, {"good": good, "inventive": inventive}, metrics="reverse_kl").winner
        == "good"
    )
    assert ge.refine(real, inventive).to_frame()["code"].isin(real["code"]).mean() > 0.98


@pytest.mark.slow
def test_laws_fitted_to_real_synthesisers():
    folder = Path(os.environ.get("GANEVAL_TEST_DATA", "absent"), "known-kl")
    if not folder.is_dir():
        pytest.skip("needs outside data in GANEVAL_TEST_DATA")
    truths = pd.read_csv(folder / "truth.csv", index_col=0)["reverse_kl"]
    within = covered = 0
    for name, truth in truths.items():
        found = ge.reverse_kl(
            *(pd.read_csv(folder / f"{name}_{side}.csv.gz") for side in ("real", "fake"))
        )
        within += abs(found.value - truth) <= max(0.15, 0.2 * truth)
        covered += found.interval[0] <= truth <= found.interval[1]
    assert min(within, covered) >= 7
