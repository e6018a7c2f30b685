import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ganeval_numba as ge
from ganeval_numba.companion.experiments.report_checks import two_state_share

RULES = ["printed", "released", "exact", "rejection"]


def draw(log_ratios, rule, rng=0):
    if rule == "rejection":
        return ge.rejection_sample(log_ratios, rng)
    return ge.metropolis_hastings(log_ratios, rule, rng)


def naive(log_ratios, rule, seed):
    uniforms = np.exp(-np.random.default_rng(seed).standard_exponential(len(log_ratios)))
    state, output, accepted, largest = 0, [], [], max(log_ratios)
    for i, ratio in enumerate(log_ratios):
        compared = {"printed": 0, "released": max(i - 1, 0), "exact": state}.get(rule)
        reference = largest if compared is None else log_ratios[compared]
        accepted.append(uniforms[i] <= math.exp(min(0, ratio - reference)))
        state = i if accepted[-1] else state
        if accepted[-1] or rule == "exact":
            output.append(state)
    return output, accepted


def assert_matches_naive(log_ratios, rule, seed):
    draws = draw(log_ratios, rule, seed)
    output, accepted = naive(log_ratios, rule, seed)
    assert draws.indices.tolist() == output
    assert draws.accepted.tolist() == accepted
    assert draws.acceptance_rate == pytest.approx(np.mean(accepted))
    assert draws.rejections == accepted.count(False)
    assert draws.effective_sample_size == pytest.approx(
        len(output) ** 2 / (np.bincount(output) ** 2).sum()
    )


@given(
    st.lists(st.floats(-3, 3) | st.sampled_from([-1000.0, 1000.0]), min_size=1, max_size=60),
    st.sampled_from(RULES),
    st.integers(0, 2**32),
)
def test_matches_a_naive_loop(log_ratios, rule, seed):
    assert_matches_naive(log_ratios, rule, seed)


@pytest.mark.parametrize("rule", RULES)
def test_state_carries_across_batches(rule):
    assert_matches_naive(np.random.default_rng(1).normal(size=70_000).tolist(), rule, 0)


@pytest.mark.parametrize(
    ("rule", "start_in_a", "share"),
    [
        ("printed", True, 0.8),
        ("printed", False, 0.5),
        ("released", True, 0.68 / 0.88),
        ("exact", True, 0.5),
        ("exact", False, 0.5),
    ],
)
def test_two_states_give_the_closed_form_share(rule, start_in_a, share):
    assert two_state_share(rule, 400_000, start_in_a) == pytest.approx(share, abs=0.006)


@pytest.mark.parametrize("rule", ["exact", "rejection"])
def test_the_right_samplers_recover_the_target(rule):
    proposals = np.random.default_rng(2).normal(0, 2, 200_000)
    log_ratios = stats.norm(1, 1).logpdf(proposals) - stats.norm(0, 2).logpdf(proposals)
    output = proposals[draw(log_ratios + 1000, rule).indices]
    assert stats.kstest(output, stats.norm(1, 1).cdf).statistic < 0.01


def test_effective_sample_size_predicts_the_variance_of_a_mean():
    rng, means, sizes = np.random.default_rng(3), [], []
    for _ in range(1000):
        draws = ge.metropolis_hastings(rng.normal(size=500), rng=rng)
        means.append(rng.normal(size=500)[draws.indices].mean())
        sizes.append(draws.effective_sample_size)
    assert np.var(means) == pytest.approx(np.mean(1 / np.array(sizes)), rel=0.15)


@pytest.mark.parametrize(
    ("log_ratios", "rule", "message"),
    [
        ([0, np.nan], "exact", "nan at row 1"),
        ([0, np.inf], "rejection", "inf at row 1"),
        ([], "exact", "too few"),
        (np.eye(2), "exact", "one number per row"),
        ([0], "Exact", "'exact'"),
    ],
)
def test_bad_input_is_named(log_ratios, rule, message):
    with pytest.raises(ge.InputError, match=message):
        draw(log_ratios, rule)
