from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import ganeval_numba as ge
from ganeval_numba import InputError, mmd_test
from ganeval_numba.datasets.known_answers import four_modes, perturbed_uniform
from ganeval_numba.metrics import energy_test
from ganeval_numba.metrics import kernel_tests as mmd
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


def pair(n, m, features, shift=0.3):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, features)), rng.normal(shift, size=(m, features))


def naive_mmd(real, fake, bandwidth=None):
    distances = pdist(np.vstack([real, fake]))
    width = bandwidth or np.median(distances[distances > 0])
    means = [
        np.exp(-(found**2) / (2 * width**2)).mean()
        for found in (pdist(real), pdist(fake), cdist(real, fake))
    ]
    return means[0] + means[1] - 2 * means[2]


def naive_energy(real, fake):
    gap = 2 * cdist(real, fake).mean() - cdist(real, real).mean() - cdist(fake, fake).mean()
    return gap * len(real) * len(fake) / (len(real) + len(fake))


TWINS = pytest.mark.parametrize(
    ("test", "twin"), [(mmd_test, naive_mmd), (energy_test, naive_energy)]
)


@TWINS
@pytest.mark.parametrize(("n", "m", "features"), [(30, 11, 2), (11, 30, 40), (2, 2, 1)])
def test_statistics_match_across_tiles_with_copies_far_away(
    monkeypatch, test, twin, n, m, features
):
    monkeypatch.setattr(mmd, "_TILE_ROWS", 7)
    real, fake = ((side + 1e4).astype(np.float32) for side in pair(n, m, features))
    fake[0] = real[1]
    expected = twin(real.astype(float), fake.astype(float))
    assert test(real, fake, permutations=9).statistic == pytest.approx(expected, rel=1e-10)


@TWINS
@pytest.mark.parametrize("decimals", [0, 9])
def test_the_pvalue_approaches_that_of_all_relabellings(test, twin, decimals):
    real, fake = (side.round(decimals) for side in pair(5, 3, 1, shift=0.8))
    pooled = np.vstack([real, fake])
    splits = [list(rows) for rows in combinations(range(8), 5)]
    statistics = np.array([twin(pooled[rows], np.delete(pooled, rows, axis=0)) for rows in splits])
    exact = np.mean(statistics >= statistics[0] - 1e-12)
    assert test(real, fake, permutations=9999).pvalue == pytest.approx(exact, abs=0.015)


def test_a_given_bandwidth_is_the_kernels_standard_deviation():
    real, fake = pair(20, 20, 3)
    assert mmd_test(real, fake, bandwidth=0.7).statistic == pytest.approx(
        naive_mmd(real, fake, 0.7)
    )


@pytest.mark.parametrize("test", [mmd_test, energy_test])
def test_the_extremes(test):
    assert test(*pair(30, 30, 2, shift=9), permutations=99).pvalue == 0.01
    same = test(np.ones((9, 20)), np.ones((5, 20)))
    assert (same.statistic, same.pvalue, same.notes) == (0, 1, ())


@pytest.mark.parametrize("test", [mmd_test, energy_test])
def test_limits_are_stated(test):
    with pytest.raises(InputError, match="at most 100,000"):
        test(np.zeros(60_000), np.zeros(60_000))
    with pytest.raises(InputError, match="permutations times rows"):
        test(np.zeros(9000), np.zeros(9000), permutations=100_000)
    with pytest.raises(InputError, match="overflow"):
        test([0, 1e200], [1, 2])


@pytest.mark.slow
def test_energy_matches_dcor():
    dcor = pytest.importorskip("dcor", reason="dcor is the oracle")
    real, fake = pair(60, 45, 20)
    expected = dcor.homogeneity.energy_test_statistic(real, fake)
    assert energy_test(real, fake).statistic == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("test", [mmd_test, energy_test])
def test_size_is_refused_before_any_value_is_read(test):
    unread = np.broadcast_to(np.nan, (60_000, 100_000))
    with pytest.raises(InputError, match="120,000 rows"):
        test(unread, unread)
    with pytest.raises(InputError, match="permutations times rows"):
        test(unread[:40_000], unread[:40_000], permutations=99_999)
