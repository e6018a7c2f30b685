import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ganeval_numba.refinement.evidence import likelihood_gain
from ganeval_numba.refinement.selection import cap_for, choose_cap, log_chances, select


@pytest.mark.parametrize("method", ["rejection", "mh"])
def test_both_samplers_draw_the_capped_law_even_from_sorted_rows(method):
    states = np.repeat([0, 1, 2], [60_000, 30_000, 10_000])
    log_ratios = np.log([0.5, 1, 4])[states]
    rng = np.random.default_rng(0)

    chosen = select(log_ratios, np.log(2), method=method, n=None, fewest=50, rng=rng)

    for rows in (chosen.indices, chosen.independent):
        assert np.bincount(states[rows]) / len(rows) == pytest.approx(
            [3 / 8, 3 / 8, 2 / 8], abs=0.01
        )
    assert np.isin(chosen.independent, chosen.indices).all()
    assert len(np.unique(chosen.independent)) == len(chosen.independent)
    assert chosen.effective_rows(np.arange(len(states))) < 0.6 * len(states)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(1, 200), st.floats(0, 8), st.sampled_from(["rejection", "mh"]))
def test_exactly_n_rows_come_out_and_rejection_repeats_none(n, spread, method):
    rng = np.random.default_rng(n)
    log_ratios = spread * rng.normal(size=200)

    chosen = select(
        log_ratios, choose_cap(log_ratios, 1000), method=method, n=n, fewest=50, rng=rng
    )

    assert len(chosen.indices) == n
    assert len(chosen.independent) >= 50
    assert method == "mh" or chosen.effective_rows(np.arange(200)) == pytest.approx(n)


def test_one_towering_ratio_does_not_decide_how_many_rows_are_kept():
    log_ratios = np.append(np.log(np.repeat([0.5, 1.5], 5000)), 7)

    chances = np.exp(log_chances(log_ratios, choose_cap(log_ratios, 5000)))

    assert chances.mean() == pytest.approx(2 / 3, abs=0.05)


def test_the_gain_of_the_ideal_ratio_is_the_forward_kl():
    rng = np.random.default_rng(0)
    real, fake = rng.normal(size=4000), 2 * rng.normal(size=4000)

    low, high = likelihood_gain(-3 / 8 * real**2, -3 / 8 * fake**2).interval

    assert low < np.log(2) - 3 / 8 < high < low + 0.07


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(0.5, 199), st.floats(0, 20))
def test_the_cap_for_n_rows_keeps_n_on_average(n, spread):
    log_ratios = np.append(spread * np.random.default_rng(0).normal(size=200), -np.inf)
    assert np.exp(log_chances(log_ratios, cap_for(log_ratios, n))).sum() == pytest.approx(n)
