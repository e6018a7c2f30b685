import numpy as np
import pytest

from ganeval_numba import InputError
from ganeval_numba.data import moments
from ganeval_numba.data.moments import Moments, growing_moments


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_blocks_far_from_the_origin_give_numpys_moments(monkeypatch, dtype):
    monkeypatch.setattr(moments, "_VALUES_PER_BLOCK", 35)
    samples = (1e5 + np.random.default_rng(0).normal(size=(100, 5))).astype(dtype)
    found = Moments.of(samples)
    assert found.rows == 100
    np.testing.assert_allclose(found.mean, samples.astype(float).mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(found.covariance, np.cov(samples, rowvar=False), atol=1e-12)


def test_growing_moments_equal_those_of_each_subset():
    rng = np.random.default_rng(0)
    samples, order = rng.exponential(size=(50, 3)), rng.permutation(50)
    sizes = [2, 9, 9, 50]
    for size, found in zip(sizes, growing_moments(samples, order, sizes, "x"), strict=True):
        np.testing.assert_allclose(found.mean, samples[order[:size]].mean(axis=0))
        np.testing.assert_allclose(found.covariance, np.cov(samples[order[:size]].T))


def test_the_rank_does_not_depend_on_units():
    samples = np.random.default_rng(0).normal(size=(50, 4)) * [1e9, 1, 1e-9, 0]
    found = Moments.of(samples)
    assert found.factor.shape == (4, 3)
    np.testing.assert_allclose(found.factor @ found.factor.T, found.covariance, rtol=1e-10)


@pytest.mark.parametrize(
    ("mean", "covariance", "message"),
    [
        ([0, 0], np.eye(3), "must have shape"),
        ([0, 0], [[1, 0.5], [0, 1]], "not symmetric"),
        ([0, 0], [[1, 2], [2, 1]], "not positive semi-definite"),
        ([0, 0], [[1, 0], [0, -1]], "not positive semi-definite"),
        ([0, np.nan], np.eye(2), "mean holds nan"),
    ],
)
def test_impossible_statistics_are_refused(mean, covariance, message):
    with pytest.raises(InputError, match=message):
        _ = Moments(mean, covariance).factor


def test_too_many_features_and_overflow_are_refused():
    with pytest.raises(InputError, match="limited to 10,000"):
        Moments.of(np.zeros((2, 10_001)))
    with pytest.raises(InputError, match="overflow"):
        Moments.of([1e200, -1e200])
