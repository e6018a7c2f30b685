import numpy as np
import pytest

from ganeval_numba.base.intervals import skewed_mean


def test_a_skewed_means_interval_covers_where_students_falls_short():
    draws = np.random.default_rng(0).lognormal(
        size=(2000, 200)
    )  # Student's covers about 93 % of these
    low, high = np.transpose([skewed_mean(values, ()).interval for values in draws])
    assert np.mean((low <= np.exp(0.5)) & (np.exp(0.5) <= high)) == pytest.approx(0.955, abs=0.015)
