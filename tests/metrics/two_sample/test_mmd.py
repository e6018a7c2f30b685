from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from ganeval_numba import InputError, mmd_test
from ganeval_numba.metrics import energy_test
from ganeval_numba.metrics.two_sample import mmd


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
