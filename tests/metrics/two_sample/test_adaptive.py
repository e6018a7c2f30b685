from itertools import combinations

import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.datasets.power_settings import four_modes, perturbed_uniform
from ganeval_numba.pairwise.kernel_ladder import climb
from ganeval_numba.pairwise.tiles import PointSet

R = np.random.default_rng


@pytest.mark.parametrize("features", [1, 20])
def test_each_kernel_agrees_with_mmd_test_over_several_tiles(features):
    real, fake = R(0).normal(size=(400, features)), R(1).normal(0.5, size=(200, features))
    labels = np.array([np.arange(600) < 400])
    ladder = climb(PointSet.of(np.vstack([real, fake])), labels, R(0))
    for width, effect in zip(ladder.bandwidths[::4], ladder.effects[::4, 0], strict=True):
        pooled = np.vstack([real, fake])
        kernel = np.exp(-np.sum((pooled[:, None] - pooled) ** 2, axis=2) / (2 * width**2))
        np.fill_diagonal(kernel, 0)
        sums = kernel.sum(axis=0)
        centred = kernel - np.add.outer(sums, sums) / 598 + sums.sum() / (599 * 598)
        spread = np.sqrt(np.sum(centred[~np.eye(600, dtype=bool)] ** 2) / (600 * 597))
        mmd = ge.mmd_test(real, fake, bandwidth=width, permutations=1).statistic
        assert effect == pytest.approx(mmd / spread, rel=1e-3)


@pytest.mark.parametrize("decimals", [0, 9])
def test_over_all_labellings_the_scores_are_standard_and_the_level_is_exact(decimals):
    pooled = PointSet.of(R(0).normal(size=(11, 2)).round(decimals))
    labels = np.array([np.isin(range(11), real) for real in combinations(range(11), 4)])
    ladder = climb(pooled, labels, R(0))
    np.testing.assert_allclose(ladder.scores.mean(axis=1), 0, atol=1e-9)
    np.testing.assert_allclose(ladder.scores.std(axis=1), 1, rtol=1e-6)
    np.testing.assert_allclose(np.diag(np.corrcoef(ladder.scores), 1), ladder.likeness, rtol=1e-6)
    # No labelling is treated as the true one.
    backwards = climb(pooled, labels[::-1], R(0))
    np.testing.assert_allclose(backwards.strengths()[::-1], ladder.strengths(), atol=1e-9)


@pytest.mark.filterwarnings("error")
def test_degenerate_samples_get_a_p_value():
    assert ge.two_sample_test(np.ones(9), np.ones(5)).pvalue == 1
    assert ge.two_sample_test(np.zeros(30), np.ones(30)).pvalue == 0.001
    assert ge.two_sample_test([0, 1], [2, 3]).pvalue > 0.25


def test_it_sees_inside_a_mode_whatever_an_outlier_does():
    real, fake = four_modes(R(0), width=2)
    real[0] = 1e30
    assert ge.two_sample_test(real, fake, permutations=99).pvalue == 0.01
    assert ge.mmd_test(real, fake, permutations=99).pvalue > 0.05


def test_the_bumps_have_the_published_density():
    fake = perturbed_uniform(R(0), 100_000, features=1, amplitude=0.5)[1]
    heights = np.histogram(fake, 4, (0, 1), density=True)[0]
    np.testing.assert_allclose(np.abs(heights - 1), 0.5 * np.e * 0.443994 / 2, atol=0.02)


@pytest.mark.parametrize("seed", range(2))
def test_the_reading_does_not_clear_one_wide_mode_of_four(seed):
    card = ge.evaluate(*four_modes(R(seed), width=2), metrics="fid", intervals=False, floors=True)
    assert card.diagnosis


@pytest.mark.slow
def test_false_alarms_keep_to_the_level_with_ties_and_unequal_sizes():
    pairs = [np.split(rng.normal(size=(70, 2)).round(), [55]) for rng in R(0).spawn(600)]
    pvalues = np.array([ge.two_sample_test(*pair, permutations=99).pvalue for pair in pairs])
    assert 0.025 < np.mean(pvalues <= 0.05) < 0.075
