import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import gaussian_kde

import ganeval_numba as ge
from ganeval_numba.density import kde as kde_module
from ganeval_numba.kernels import threads


def brute_force(samples, points, width, weights=None):
    shares = np.full(len(samples), 1 / len(samples)) if weights is None else weights / weights.sum()
    exponents = np.log(shares) - cdist(points, samples, "sqeuclidean") / (2 * width**2)
    return logsumexp(exponents, axis=1) - samples.shape[1] * np.log(width * np.sqrt(2 * np.pi))


@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(1, 700),
    features=st.sampled_from([1, 2, 3, 8, 65]),
    width=st.sampled_from([0.01, 0.2, 5.0]),
    reach=st.sampled_from([1, 30]),
    weight_range=st.sampled_from([0, 1, 100]),
)
def test_agrees_with_brute_force(seed, rows, features, width, reach, weight_range):
    rng = np.random.default_rng(seed)
    samples, points = rng.normal(size=(rows, features)), reach * rng.normal(size=(150, features))
    weights = np.exp(weight_range * rng.uniform(-3, 0, rows))
    found = ge.GaussianKDE(samples, width, weights=weights).logpdf(points)
    np.testing.assert_allclose(
        found, brute_force(samples, points, width, weights), rtol=1e-13, atol=1e-9
    )


def test_skipped_tiles_do_not_show_in_clustered_data():
    rng = np.random.default_rng(0)
    samples = rng.normal(rng.integers(0, 5, size=(4000, 2)), 0.05)
    points = np.vstack([samples[:500], rng.uniform(-1, 5, size=(500, 2))])
    found = ge.GaussianKDE(samples, 0.03).logpdf(points)
    np.testing.assert_allclose(found, brute_force(samples, points, 0.03), rtol=0, atol=1e-10)


@pytest.mark.parametrize("features", [3, 8, 64])
@pytest.mark.parametrize("offset", [10, 1e2, 1e3, 1e5])
def test_distant_clusters_lose_nothing_to_cancellation(features, offset):
    rng = np.random.default_rng(0)
    places = offset / np.sqrt(features) * rng.integers(-1, 2, size=(2, 400, 1))
    samples, points = rng.normal(places, size=(2, 400, features))
    found = ge.GaussianKDE(samples, 1).logpdf(points)
    np.testing.assert_allclose(found, brute_force(samples, points, 1), rtol=0, atol=1e-9)


def grid_of(xs, ys):
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)


@given(
    seed=st.integers(0, 2**32),
    features=st.sampled_from([1, 2]),
    width=st.sampled_from([0.002, 0.02, 0.2, 5.0]),
    reach=st.sampled_from([0, 1, 6, 1e6]),
    weight_range=st.sampled_from([0, 100]),
    offset=st.sampled_from([0, 1e9]),
    law=st.sampled_from(["standard_normal", "standard_cauchy"]),
)
def test_the_lattice_agrees_with_brute_force(
    seed, features, width, reach, weight_range, offset, law
):
    rng = np.random.default_rng(seed)
    samples = offset + getattr(rng, law)((rng.integers(1, 200), features))
    points = np.vstack([samples, offset + rng.uniform(-reach, reach, (500, features))])
    weights = np.exp(weight_range * rng.uniform(-3, 0, len(samples)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kde_module, "_PAIRS_PER_LATTICE_POINT", 0)
        found = ge.GaussianKDE(samples, width, weights=weights).logpdf(points)
    expected = brute_force(samples, points, width, weights)
    np.testing.assert_allclose(found, expected, rtol=1e-13, atol=1e-9)


def test_queries_with_nothing_at_their_median_are_exact():
    rng = np.random.default_rng(0)
    samples, points = rng.normal(np.tile([[0, 1e3], [1e3, 0], [-1e3, -1e3]], (2, 500, 1)))
    found = ge.GaussianKDE(samples, 0.5).logpdf(points)
    np.testing.assert_allclose(found, brute_force(samples, points, 0.5), rtol=0, atol=1e-9)


def test_a_large_sample_on_a_grid_is_exact_on_any_number_of_threads(monkeypatch):
    samples = np.random.default_rng(0).normal(size=(60_000, 2))
    points = grid_of(np.linspace(-7, 7, 101), np.linspace(-6, 6, 150))
    kde, results = ge.GaussianKDE(samples, 0.1), []
    monkeypatch.setattr(threads, "_STEPS_PER_THREAD", 1)
    for count in (1, 5):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        results.append(kde.logpdf(points))

    np.testing.assert_array_equal(*results)
    expected = brute_force(samples, points[::149], 0.1)
    np.testing.assert_allclose(results[0][::149], expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("rule", ["scott", "silverman"])
@pytest.mark.parametrize("features", [1, 2, 5])
@pytest.mark.parametrize("weighted", [False, True])
def test_rules_match_scipy(rule, features, weighted):
    rng = np.random.default_rng(1)
    samples, points = (
        rng.normal(size=(2, 300, features)) @ rng.normal(size=(features, features)) + 9
    )
    weights = rng.random(300) * (np.arange(300) > 5) if weighted else None
    ours, theirs = (
        ge.GaussianKDE(samples, rule, weights=weights),
        gaussian_kde(samples.T, rule, weights),
    )
    np.testing.assert_allclose(ours.covariance, theirs.covariance, rtol=1e-10)
    np.testing.assert_allclose(ours.pdf(points), theirs.pdf(points.T), rtol=1e-9)


def test_far_tails():
    found = ge.GaussianKDE([0.0], bandwidth=1).logpdf([40, 1e10, 1e200])
    assert found.tolist() == pytest.approx([-800.91893853, -5e19, -np.inf], rel=1e-11)


def test_data_on_a_line():
    line = np.column_stack([np.arange(5), np.zeros(5)])
    assert ge.GaussianKDE(line, 1).logpdf([[2, 0]]).item() == pytest.approx(-2.53755276)
    with pytest.warns(ge.GanevalWarning, match="no spread in 1 of 2"):
        kde = ge.GaussianKDE(line + 0.1)
    # It is still a density: across the line, it integrates to the marginal along it.
    across = np.linspace(-0.02, 0.02, 2001)
    profile = kde.pdf(np.column_stack([np.full(2001, 2.1), 0.1 + across]))
    marginal = gaussian_kde(line[:, 0], 5 ** (-1 / 6)).pdf(2).item()
    assert np.trapezoid(profile, across) == pytest.approx(marginal)


def test_rules_ignore_units_and_origin():
    samples = np.random.default_rng(2).normal(size=(200, 2))
    moved = samples * [1e-9, 1e6] + [0, 1e9]
    expected = ge.GaussianKDE(samples).logpdf(samples) - np.log(1e-3)
    np.testing.assert_allclose(ge.GaussianKDE(moved).logpdf(moved), expected, atol=1e-9)


def test_cross_validation_finds_narrow_modes_and_ignores_copies():
    truth = ge.GaussianMixture([1, 1], [-5, 5], 0.1**2)
    samples, held_out = truth.sample(600, rng=0), truth.sample(2000, rng=1)
    kde = ge.GaussianKDE(samples, "cv")
    best = max(
        ge.GaussianKDE(samples, w).logpdf(held_out).mean() for w in np.geomspace(0.01, 1, 20)
    )
    assert kde.logpdf(held_out).mean() > best - 0.02
    assert ge.GaussianKDE(samples).logpdf(held_out).mean() < best - 1
    repeated = ge.GaussianKDE(np.repeat(samples, 3, axis=0), "cv")
    assert repeated.covariance == pytest.approx(kde.covariance, rel=0.1)


@given(seed=st.integers(0, 2**32 - 1), features=st.integers(1, 4))
def test_cross_validation_ignores_units_and_the_order_of_rows(seed, features):
    rng = np.random.default_rng(seed)
    samples, units = rng.normal(size=(60, features)), 10 ** rng.uniform(-6, 6, features)

    moved = ge.GaussianKDE(rng.permutation(samples + 7) * units, "cv")

    expected = ge.GaussianKDE(samples, "cv").covariance
    np.testing.assert_allclose(moved.covariance / np.outer(units, units), expected, atol=1e-6)


def test_the_thread_count_changes_no_bit(monkeypatch):
    samples = np.random.default_rng(3).normal(size=(3000, 3))
    results = []
    for count in (1, 5):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        results.append(ge.GaussianKDE(samples).logpdf(samples))

    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ge.GaussianKDE([]), "too few rows"),
        (lambda: ge.GaussianKDE([1, np.nan]), "row 1"),
        (lambda: ge.GaussianKDE([1, 2], 0), "above zero"),
        (lambda: ge.GaussianKDE([1, 2], "scot"), "'scott'"),
        (lambda: ge.GaussianKDE([1, 2, 2, 1, 1], "cv"), "distinct rows"),
        (lambda: ge.GaussianKDE([1, 2], weights=[0, 0]), "above zero"),
        (lambda: ge.GaussianKDE(np.eye(2), 1).pdf([0.0, 1.0]), r"shape \(rows, 2\)"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ge.InputError, match=message):
        call()


def test_named_columns_are_matched_by_name():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)) * [1, 9], columns=["a", "b"])
    kde = ge.GaussianKDE(table)

    np.testing.assert_array_equal(kde.logpdf(table[["b", "a"]]), kde.logpdf(table.to_numpy()))
    with pytest.raises(ge.InputError, match="matched by name"):
        kde.logpdf(table.rename(columns={"b": "c"}))


def test_one_far_outlier_costs_the_other_rows_no_digits():
    samples, points = np.random.default_rng(0).normal(size=(2, 300, 2))
    samples[0] = 1e12
    found = ge.GaussianKDE(samples, 0.3).logpdf(points)
    np.testing.assert_allclose(found, brute_force(samples, points, 0.3), rtol=0, atol=1e-9)
