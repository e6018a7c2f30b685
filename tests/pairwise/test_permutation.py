"""What all five two-sample tests must do alike."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.neighbors import KNeighborsClassifier

from ganeval_numba import mmd_test
from ganeval_numba.metrics import classifier_test, energy_test, ndb_test, nearest_neighbour_test

EVERY_TEST = pytest.mark.parametrize(
    "test",
    [
        partial(mmd_test, permutations=19),
        partial(energy_test, permutations=19),
        # A classifier that memorises is the hardest case for repeated rows, and it is quick.
        partial(classifier_test, classifier=KNeighborsClassifier(1)),
        partial(nearest_neighbour_test, permutations=19),
        partial(ndb_test, permutations=19, bins=6),
    ],
    ids=lambda test: test.func.__name__,
)


@pytest.mark.slow
@EVERY_TEST
@pytest.mark.parametrize(("n", "m", "decimals"), [(40, 40, 9), (80, 15, 9), (20, 60, 0)])
def test_the_type_one_error_is_held(test, n, m, decimals):
    rng, repeats = np.random.default_rng(0), 300
    rejections = 0
    for _ in range(repeats):
        pooled = rng.normal(scale=2, size=(n + m, 2)).round(decimals)
        rejections += test(pooled[:n], pooled[n:], rng=rng).pvalue <= 0.05
    assert rejections <= binom.ppf(0.999, repeats, 0.05)


@EVERY_TEST
def test_a_clear_difference_is_found_repeatably(test):
    rng = np.random.default_rng(0)
    real, fake = rng.normal(size=(120, 2)), rng.normal(1.5, size=(80, 2))
    first, again = test(real, fake, rng=3), test(real, fake, rng=3)
    assert first.pvalue <= 0.05
    assert (first.statistic, first.pvalue) == (again.statistic, again.pvalue)


@EVERY_TEST
def test_a_chains_repeats_get_a_note_but_ties_in_both_sets_do_not(test):
    real, fake = np.random.default_rng(0).normal(size=(2, 60, 2))
    assert "30 rows repeat" in test(real, np.repeat(fake[:30], 2, axis=0)).notes[0]
    assert test(real.round(), fake.round()).notes == ()
    assert test(real, fake).notes == ()
