import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

from ganeval_numba import InputError, fid
from ganeval_numba.base.results import codes_of
from ganeval_numba.data.moments import Moments
from ganeval_numba.metrics import fid_infinity, frechet


def normal(seed, rows, features):
    return np.random.default_rng(seed).normal(size=(rows, features))


def nuclear_norm_fid(real, fake):
    """A twin that never forms a covariance, so singular cases cost it no accuracy."""
    first, second = ((x - x.mean(axis=0)) / np.sqrt(len(x) - 1) for x in (real, fake))
    spread = np.sum(first**2) + np.sum(second**2) - 2 * np.linalg.norm(first @ second.T, "nuc")
    return np.sum((real.mean(axis=0) - fake.mean(axis=0)) ** 2) + spread


def test_matches_the_textbook_matrix_root():
    real, fake = normal(0, 200, 6) @ normal(1, 6, 6), normal(2, 150, 6) @ normal(3, 6, 6) + 1
    first, second = np.cov(real.T), np.cov(fake.T)
    expected = np.sum((real.mean(axis=0) - fake.mean(axis=0)) ** 2)
    expected += np.trace(first + second - 2 * scipy.linalg.sqrtm(first @ second)).real
    assert fid(real, fake).value == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("svd_rank", [0, 512])
@pytest.mark.parametrize(("n", "m"), [(2, 2), (5, 90), (90, 5), (20, 20), (90, 80)])
def test_both_routes_handle_every_rank(monkeypatch, svd_rank, n, m):
    monkeypatch.setattr(frechet, "_SVD_RANK", svd_rank)
    real, fake = normal(0, n, 30), 2 * normal(1, m, 30)
    real[:, 3], fake[:, 7] = 5.0, fake[:, 8]
    assert fid(real, fake).value == pytest.approx(nuclear_norm_fid(real, fake), rel=1e-8)


@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_the_route_for_wide_regular_covariances(monkeypatch, scale):
    monkeypatch.setattr(frechet, "_SVD_RANK", 0)
    real, fake = normal(0, 90, 30) @ normal(1, 30, 30), normal(2, 80, 30)
    value = fid(scale * real, scale * fake).value / scale**2
    assert value == pytest.approx(nuclear_norm_fid(real, fake), rel=1e-10)
    assert fid(scale * fake, scale * fake).value == 0


@given(st.integers(0, 99), st.integers(2, 20), st.integers(1, 12), st.integers(-100, 100))
def test_is_symmetric_scales_as_a_square_and_is_zero_on_itself(seed, rows, features, exponent):
    real, fake, scale = normal(seed, rows, features), normal(seed + 1, 9, features), 10.0**exponent
    value = fid(scale * fake, scale * real).value
    assert value / scale**2 == pytest.approx(nuclear_norm_fid(real, fake), rel=1e-6)
    assert fid(scale * real, scale * real).value == 0


def test_few_rows_against_themselves_give_exactly_zero():
    assert fid(normal(0, 10, 64), normal(0, 10, 64)).value == 0


def test_few_rows_of_large_values_work_and_say_so():
    result = fid(255 * normal(0, 10, 64), 255 * normal(1, 10, 64))
    assert result.value == pytest.approx(255**2 * 99.17421308, rel=1e-9)
    assert "singular_covariance" in codes_of(result.notes)


@pytest.mark.parametrize(("rows", "biased"), [(100, 21.3), (1000, 2.25), (10_000, 0.23)])
def test_the_bias_of_equal_laws_is_there_and_extrapolation_removes_most(rows, biased):
    real, fake = normal(0, rows, 64), normal(1, rows, 64)
    assert fid(real, fake).value == pytest.approx(biased, rel=0.1)
    assert fid_infinity(real, fake).value < biased / 4


def test_one_row_is_refused():
    with pytest.raises(InputError, match="fake has too few rows: 1"):
        fid(normal(0, 10, 3), normal(1, 1, 3))


def test_constant_samples_leave_the_means_and_the_other_spread():
    assert fid(np.ones((5, 2)), np.zeros((3, 2)), interval=True).interval == pytest.approx((2, 2))
    assert fid([1, 1], [0, 2]).value == pytest.approx(2)


def test_statistics_give_the_closed_form():
    value = fid(Moments([0, 0], np.diag([1, 4])), Moments([3, 4], np.diag([9, 0]))).value
    assert value == pytest.approx(25 + (1 - 3) ** 2 + (2 - 0) ** 2)


def test_singular_statistics_saved_in_single_precision_are_usable():
    real, fake = normal(0, 20, 64), normal(1, 200, 64)
    saved = Moments(real.mean(axis=0), np.cov(real.T).astype(np.float32))
    assert fid(saved, fake).value == pytest.approx(fid(real, fake).value, rel=1e-3)


def test_a_prepared_side_gives_the_same_value_again_and_again():
    real = normal(0, 50, 4)
    prepared = Moments.of(real)
    for seed in (1, 2):
        assert fid(prepared, normal(seed, 40, 4)) == fid(real, normal(seed, 40, 4))


def test_misuse_of_statistics_is_explained():
    statistics = Moments([0, 0], np.eye(2))
    with pytest.raises(InputError, match="real has 2 features per row but fake has 3"):
        fid(statistics, normal(0, 9, 3))
    with pytest.raises(InputError, match="both are statistics"):
        fid(statistics, statistics, interval=True)
    with pytest.raises(InputError, match="needs rows"):
        fid_infinity(normal(0, 9, 2), statistics)


def test_influences_predict_leaving_a_row_out():
    real, fake = normal(0, 3000, 3) @ normal(1, 3, 3), normal(2, 2000, 3) + 0.5
    full, (on_real, on_fake) = frechet.fid_from_moments(
        *map(Moments.of, (real, fake)), (real, fake)
    )
    without_real = [fid(np.delete(real, row, axis=0), fake).value for row in range(8)]
    without_fake = [fid(real, np.delete(fake, row, axis=0)).value for row in range(8)]
    for effects, without in ((on_real, without_real), (on_fake, without_fake)):
        jackknife = (len(effects) - 1) * (full.value - np.array(without))
        # The two differ by a second-order term, of relative size |row|² / rows.
        np.testing.assert_allclose(effects[:8], jackknife, rtol=0.01, atol=0.01)


def test_extrapolation_is_the_intercept_over_nested_subsets():
    fixed, fake = Moments(np.ones(3), np.eye(3)), normal(0, 40, 3)
    shuffled, sizes = fake[np.random.default_rng(5).permutation(40)], np.array([20, 30, 40])
    line = np.polyfit(1 / sizes, [fid(fixed, shuffled[:size]).value for size in sizes], 1)
    result = fid_infinity(fixed, fake, points=3, rng=5)
    assert result.value == pytest.approx(line[1])
    assert "real_statistics" in codes_of(result.notes)


def test_extrapolation_is_never_negative_and_withholds_a_doubtful_interval():
    assert fid_infinity(normal(0, 99, 3), normal(0, 99, 3)).value == 0
    result = fid_infinity(normal(0, 20, 16), normal(1, 20, 16), interval=True)
    assert result.interval is None
    assert "singular_subsets" in codes_of(result.notes)


@pytest.mark.slow
@pytest.mark.parametrize(("features", "change"), [(2, 0.0), (2, 0.3), (16, 0.0), (16, 0.3)])
def test_intervals_cover(features, change):
    rng, truth = np.random.default_rng(0), 2 * features * change**2
    plain, extrapolated = [], []
    for _ in range(200):
        real = rng.normal(size=(300, features))
        fake = rng.normal(change, 1 + change, size=(200, features))
        plain.append(fid(real, fake, interval=True))
        extrapolated.append(fid_infinity(real, fake, points=5, interval=True, rng=rng))
    values = [result.value for result in plain]
    for results, target in ((plain, np.mean(values)), (extrapolated, truth)):
        low, high = np.transpose([result.interval for result in results])
        assert np.mean((low <= target) & (target <= high)) >= 0.91  # 2.6 standard errors under 95 %
    assert np.mean([np.diff(result.interval) for result in plain]) < 1.6 * 3.92 * np.std(values)


@pytest.mark.slow
def test_matches_torchmetrics_on_wide_correlated_features():
    torch = pytest.importorskip("torch", reason="torchmetrics is the oracle")
    peer = pytest.importorskip("torchmetrics.image.fid", reason="torchmetrics is the oracle")
    mixing = normal(0, 600, 600) / np.arange(1, 601)[:, np.newaxis]
    real, fake = (np.maximum(normal(seed, 1500, 600) @ mixing + seed / 9, 0) for seed in (1, 2))
    statistics = [torch.tensor(a) for x in (real, fake) for a in (x.mean(axis=0), np.cov(x.T))]
    assert fid(real, fake).value == pytest.approx(float(peer._compute_fid(*statistics)), rel=1e-7)
