import numpy as np
import pytest
from scipy.spatial.distance import cdist, jensenshannon
from scipy.stats import chi2_contingency

from ganeval_numba import InputError
from ganeval_numba.metrics import ndb_test


def test_bins_match_scipys_tests_of_each_two_by_two_table():
    rng = np.random.default_rng(0)
    real, fake = rng.normal(size=(600, 2)), rng.normal(0.4, size=(450, 2))
    result = ndb_test(real, fake, bins=12, permutations=99)
    fake_counts = np.bincount(cdist(fake, result.centres).argmin(axis=1), minlength=12)
    np.testing.assert_allclose(result.fake_shares, fake_counts / 450)
    expected = [
        chi2_contingency([[a, 300 - a], [b, 450 - b]], correction=False).pvalue < 0.05
        for a, b in zip(300 * result.real_shares, fake_counts, strict=True)
    ]
    assert result.different.tolist() == expected
    assert 0 < result.statistic == np.mean(expected) < 1
    assert result.js_divergence == pytest.approx(
        jensenshannon(result.real_shares, fake_counts) ** 2
    )
    assert result.pvalue == 0.01


def test_every_model_is_judged_on_the_same_bins():
    real, *models = np.random.default_rng(0).normal(size=(3, 200, 2))
    first, second = (ndb_test(real, fake).centres for fake in models)
    assert first.shape == (10, 2)
    np.testing.assert_array_equal(first, second)


def test_constant_samples_have_one_bin_and_no_difference():
    result = ndb_test(np.ones((40, 2)), np.ones((30, 2)))
    assert (result.statistic, result.pvalue) == (0, 1)
    assert "1 were used" in result.notes[0]


def test_more_bins_than_rows_to_fit_them_are_refused():
    with pytest.raises(InputError, match="bins must be at most 10"):
        ndb_test(np.arange(20), np.arange(20), bins=11)
