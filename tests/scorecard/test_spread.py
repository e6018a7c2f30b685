import numpy as np
import pytest
from scipy.stats import binomtest

from ganeval_numba.base.results import Estimate
from ganeval_numba.scorecard import spread
from ganeval_numba.scorecard.spread import PARTS, SHUFFLES, Spread

R = np.random.default_rng


def test_each_shuffle_deals_every_row_once():
    parts = spread.cut_into_parts(53, R(0))
    assert len(parts) == PARTS * SHUFFLES
    for start in range(0, len(parts), PARTS):
        assert sorted(np.concatenate(parts[start : start + PARTS])) == list(range(53))


def test_parts_give_a_mean_its_textbook_variance():
    values, rng = R(0).exponential(size=100), R(1)
    means = ([values[p].mean() for p in spread.cut_into_parts(100, rng)] for _ in range(300))
    variances = [spread.spread_of_parts(np.array(found)).variance for found in means]
    assert np.mean(variances) == pytest.approx(values.var(ddof=1) / 100, rel=0.06)


def test_what_two_scores_share_cancels_in_their_difference_and_doubles_in_their_sum():
    first, second = Spread(1, np.array([3.0, 4]), 20), Spread(2, np.array([3.0, 4]))
    assert (first - second).variance == 3
    assert (first + second).variance == 3 + 4 * 25
    assert (first - second).margin() == pytest.approx(2.085963 * 3**0.5)


@pytest.mark.parametrize("hits", [0, 30, 200])
def test_a_share_whose_parts_agree_gets_wilsons_interval(hits):
    ends, _ = spread.share_error(hits / 200, 200, np.full(PARTS * 1000, hits / 200))
    assert ends == pytest.approx(binomtest(hits, 200).proportion_ci(method="wilson"), abs=1e-4)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_a_bias_in_the_parts_squares_leaves_the_roots_interval_alone(unit):
    squares = R(0).normal(9, size=PARTS * SHUFFLES)
    margin = spread.spread_of_parts(squares).margin()
    for bias in (0, 50):
        (low, high), error = spread.root_error(3 * unit, unit * np.sqrt(squares + bias))
        assert (low / unit, high / unit) == pytest.approx(np.sqrt([9 - margin, 9 + margin]))
        assert np.linalg.norm(error.shared / unit) * 2.085963 == pytest.approx(margin / 6, rel=0.01)


def test_a_longer_upper_arm_is_headroom_and_no_noise():
    error = spread.spread_of_estimate(Estimate(1.0, (0.8, 1.5)))
    assert (error.margin(), error.headroom) == pytest.approx((0.2, 0.3))


def test_a_lower_arm_that_ends_at_zero_gives_way_to_the_upper():
    error = spread.spread_of_estimate(Estimate(0.1, (0.0, 0.5)))
    assert (error.margin(), error.headroom) == pytest.approx((0.4, 0))
