import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeval_numba import InputError
from ganeval_numba.metrics.support.prd import histogram_curve, prd

COUNTS = st.lists(st.integers(0, 9), min_size=4, max_size=4).filter(any)


def modes(counts, seed):
    centres = np.repeat(100.0 * np.eye(len(counts)), counts, axis=0)
    return centres + np.random.default_rng(seed).normal(size=centres.shape)


@given(COUNTS, COUNTS)
def test_the_ends_are_the_shared_support_and_the_middle_is_total_variation(real, fake):
    p, q = np.divide(real, sum(real)), np.divide(fake, sum(fake))
    precision, recall = histogram_curve(p, q)
    assert precision[-1] == pytest.approx(q[p > 0].sum())
    assert recall[0] == pytest.approx(p[q > 0].sum())
    assert precision[500] == pytest.approx(1 - np.abs(p - q).sum() / 2)


def test_a_dropped_mode_costs_recall_and_an_invented_one_precision():
    both, one = modes([300, 300], 0), modes([150, 0], 1)
    dropped, invented = prd(both, one, clusters=2, runs=2), prd(one, both, clusters=2, runs=2)
    assert (dropped.precision.max(), dropped.recall.max()) == pytest.approx((1, 0.5))
    assert dropped.f8 == pytest.approx(65 * 0.5 / 64.5, abs=1e-3)
    assert dropped.f1_8 == pytest.approx(65 * 0.5 / 33, abs=1e-3)
    assert (invented.f8, invented.f1_8) == pytest.approx((dropped.f1_8, dropped.f8))


def test_disjoint_samples_score_zero_and_repeated_rows_one():
    assert prd(modes([50, 0], 0), modes([0, 50], 1), clusters=4, runs=1).f_score(1) == 0
    same = prd(np.ones((30, 3)), np.ones((40, 3)), runs=1)
    assert (same.f8, same.f1_8) == pytest.approx((1, 1))
    assert "few for 20 clusters" in str(same)


def test_the_seed_fixes_the_curve():
    real, fake = np.random.default_rng(0).normal(size=(2, 200, 2))
    first, again, other = (prd(real, fake, runs=2, rng=seed).recall for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_fewer_rows_than_clusters_are_refused():
    with pytest.raises(InputError, match="too few rows: 5, where at least 20"):
        prd(np.eye(5), np.eye(5))


@pytest.mark.parametrize("unit", [2.0**-100, 2.0**100])
def test_float32_rows_whose_squares_overflow_or_vanish_score_as_in_other_units(unit):
    both, one = (rows.astype(np.float32) for rows in (modes([60, 60], 0), modes([120, 0], 1)))
    assert prd(unit * both, unit * one, runs=1).f8 == prd(both, one, runs=1).f8 < 0.6


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("outlier", [1e3, 1e6, 1e20])
@pytest.mark.parametrize("side", [0, 1])
def test_an_outlier_leaves_recall_as_it_was(outlier, side, dtype):
    sides = [rows.astype(dtype) for rows in (modes([100, 100], 0), modes([200, 0], 1))]
    usual = prd(*sides, runs=3).f8
    sides[side][0] = outlier
    assert prd(*sides, runs=3).f8 == pytest.approx(usual, abs=0.02)
