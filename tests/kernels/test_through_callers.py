"""The other kernels against brute force, on so few rows that they can run uncompiled too.

Plain Python checks every index, which compiled code does not.
"""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import gaussian_kde, multivariate_normal

import ganeval_numba as ge
from ganeval_numba.kernels.piecewise import piecewise_log_density
from ganeval_numba.kernels.records import nearest_records
from ganeval_numba.pairwise.neighbours import nearest

R = np.random.default_rng


@pytest.fixture(params=[3, 12], ids=lambda width: f"{width}d")
def pair(request):
    return R(0).normal(size=(41, request.param)), R(1).normal(0.3, size=(30, request.param))


def test_nearest_rows(pair):
    distances, indices = nearest(*pair, k=3)

    exact = cdist(*pair)
    np.testing.assert_array_equal(indices, exact.argsort(axis=1)[:, :3])
    np.testing.assert_allclose(distances, np.sort(exact, axis=1)[:, :3])


def test_counts_in_balls(pair):
    real, fake = pair
    real_radii, fake_radii = (np.sort(cdist(side, side), axis=1)[:, 2] for side in pair)
    in_real, in_fake = cdist(fake, real) < real_radii, cdist(real, fake) < fake_radii

    found = ge.prdc(real, fake, k=2)

    assert found.precision == pytest.approx(in_real.any(axis=1).mean())
    assert found.recall == pytest.approx(in_fake.any(axis=1).mean())
    assert found.density == pytest.approx(in_real.sum(axis=1).mean() / 2)


def test_cubic_sums(pair):
    def kernel(a, b):
        return (a @ b.T / a.shape[1] + 1) ** 3

    within = sum(kernel(side, side)[~np.eye(len(side), dtype=bool)].mean() for side in pair)

    assert ge.kid(*pair).value == pytest.approx(within - 2 * kernel(*pair).mean())


def test_kernel_sums_near_and_far():
    samples, points = R(0).normal(size=(600, 2)), R(1).normal(size=(20, 2)) * [1, 30]

    found = ge.GaussianKDE(samples).log_density(points)

    np.testing.assert_allclose(found, gaussian_kde(samples.T).logpdf(points.T), atol=1e-8)


def test_a_rejection_repeats_the_chains_state_and_shortens_a_filters_output():
    log_ratios = [0, -1000, 0, -1000]

    assert ge.metropolis_hastings(log_ratios).indices.tolist() == [0, 0, 2, 2]
    assert ge.rejection_sample(log_ratios).indices.tolist() == [0, 2]


def test_folding_the_plane_doubles_the_density_on_one_side():
    points, inverses = R(0).normal(size=(20, 2)), np.array([np.eye(2), np.diag([-1.0, 1])])
    pieces = inverses, np.zeros((2, 2)), np.full(2, -np.log(2 * np.pi)), np.array([[True], [False]])

    found = piecewise_log_density(points, *pieces, np.array([[1.0, 0]]), np.zeros(1))

    expected = 2 * multivariate_normal([0, 0]).pdf(points) * (points[:, 0] > 0)
    np.testing.assert_allclose(np.exp(found), expected)


def test_nearest_records_over_two_blocks():
    queries, records = R(0).normal(size=(5, 3)), R(1).normal(size=(600, 3))
    distances, indices = np.full((5, 2), np.inf), np.empty((5, 2), np.int64)

    nearest_records(queries, np.ascontiguousarray(records.T), distances, indices)

    exact = np.minimum(abs(queries[:, np.newaxis] - records), 1).sum(axis=2)
    np.testing.assert_array_equal(indices, exact.argsort(axis=1)[:, :2])
    np.testing.assert_allclose(distances, np.sort(exact, axis=1)[:, :2])
