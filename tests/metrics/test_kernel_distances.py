import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import t as student
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

import ganeval_numba as ge
from ganeval_numba import InputError, kid
from ganeval_numba.base.results import codes_of
from ganeval_numba.inputs import Samples
from ganeval_numba.metrics import cmmd

R = np.random.default_rng


def naive_kid(real, fake):
    def mean_kernel(first, second, same):
        kernel = (first.astype(float) @ second.T.astype(float) / first.shape[1] + 1) ** 3
        return kernel[~np.eye(len(first), dtype=bool)].mean() if same else kernel.mean()

    within = mean_kernel(real, real, True) + mean_kernel(fake, fake, True)
    return within - 2 * mean_kernel(real, fake, False)


@pytest.mark.parametrize("features", [1, 7, 12])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-8), (np.float32, 1e-5)])
@pytest.mark.parametrize("origin", [0, 100])
def test_it_equals_the_naive_estimate_over_several_tiles(features, dtype, tolerance, origin):
    real = (origin + R(0).normal(size=(700, features))).astype(dtype)
    fake = (origin + 0.3 + R(1).normal(size=(600, features))).astype(dtype)
    fake[:40] = fake[0]
    assert kid(real, fake).value == pytest.approx(naive_kid(real, fake), rel=tolerance)


@pytest.mark.parametrize("features", [2, 12])
def test_the_interval_is_as_wide_as_the_jackknife_says(features):
    real, fake = R(0).normal(size=(20, features)), 3 + R(1).normal(size=(15, features))
    without_real = [naive_kid(np.delete(real, row, axis=0), fake) for row in range(20)]
    without_fake = [naive_kid(real, np.delete(fake, row, axis=0)) for row in range(15)]
    error = np.sqrt(19 * np.var(without_real) + 14 * np.var(without_fake))
    result = kid(real, fake)
    assert np.ptp(result.interval) == pytest.approx(2 * student.ppf(0.975, 14) * error)


def test_fifty_rows_give_the_full_estimate_and_a_negative_value_keeps_its_sign():
    real = R(0).normal(size=(50, 64))
    result = kid(real, real)
    assert result.value == pytest.approx(naive_kid(real, real))
    assert result.interval[0] <= result.value < 0


def test_two_rows_give_a_value_without_an_interval():
    real, fake = R(0).normal(size=(2, 2, 3))
    assert kid(real, fake).value == pytest.approx(naive_kid(real, fake))
    assert kid(real, fake).interval is None


@pytest.mark.parametrize("features", [2, 12])
def test_values_beyond_the_kernels_reach_are_refused(features):
    real, fake = R(0).normal(size=(2, 100, features))
    with pytest.raises(InputError, match="Rescale"):
        kid(1e60 * real, 1e60 * fake)


@pytest.mark.parametrize("features", [2, 9])
@pytest.mark.parametrize(("origin", "unit"), [(1.7e9, 10), (-1e13, 1), (0, 1e-9), (0, 1e-60)])
def test_it_equals_exact_arithmetic_far_from_the_origin_and_near_it(features, origin, unit):
    real, fake = origin + unit * R(0).normal([[[0]], [[0.7]]], size=(2, 12, features))
    x, y = (np.vectorize(Fraction)(side) for side in (real, fake))
    xx, yy, xy = ((a.dot(b.T) / features + 1) ** 3 for a, b in ((x, x), (y, y), (x, y)))
    exact = (xx.sum() - xx.trace() + yy.sum() - yy.trace()) / 132 - xy.sum() / 72
    result = kid(real, fake)
    assert result.value == pytest.approx(float(exact), rel=1e-9, abs=0)
    assert result.interval[0] < result.value < result.interval[1]


@pytest.mark.parametrize("features", [1, 3, 40])
@pytest.mark.parametrize("noise", [0, 1e-9, 1e-4])
def test_copies_get_an_interval_of_the_size_of_their_value(features, noise):
    for real, jitter in R(0).normal(size=(5, 2, 200, features)):
        result = kid(real, (real + noise * jitter)[::-1])
        assert result.interval[0] <= result.value < result.interval[1] < 10 * abs(result.value)


@pytest.mark.slow
def test_it_matches_torchmetrics_on_one_whole_subset():
    torch = pytest.importorskip("torch", reason="the peers extra is not installed")
    peer = pytest.importorskip("torchmetrics.image.kid", reason="as above")
    real, fake = R(0).normal(size=(300, 32)), 0.2 + R(1).normal(size=(300, 32))
    expected = float(peer.poly_mmd(torch.tensor(real), torch.tensor(fake)))
    assert kid(real, fake).value == pytest.approx(expected, rel=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("centre", [0, 5])  # far from 0, one direction dominates the kernel
@pytest.mark.parametrize("shift", [0.0, 0.1, 0.5])
def test_the_interval_covers_the_population_value(centre, shift):
    def raw_moments(mean):
        return np.array([mean, mean**2 + 1, mean**3 + 3 * mean])

    truth = [3, 3, 1] @ (raw_moments(centre + shift) - raw_moments(centre)) ** 2
    draws = R(0).normal([[centre], [centre + shift]], size=(500, 2, 500))
    intervals = [kid(real, fake).interval for real, fake in draws]
    assert np.mean([low <= truth <= high for low, high in intervals]) > 0.92


def by_definition(real, fake):
    real, fake = (normalize(side.astype(float)) for side in (real, fake))
    pairs = (real, real), (fake, fake), (real, fake)
    return 1000 * np.dot([rbf_kernel(*pair, gamma=1 / 200).mean() for pair in pairs], [1, 1, -2])


def embeddings(seed, rows, shift=0.0, width=24):
    return normalize(R(seed).normal(size=(rows, width)) + 1 + shift * np.arange(width) / width)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(2, 30), st.integers(2, 30), st.integers(1, 9), st.integers(0, 99))
def test_it_matches_its_definition_also_with_zero_and_repeated_rows(n, m, width, seed):
    real, fake = np.split(R(seed).integers(-2, 3, size=(n + m, width)), [n])
    assert cmmd(real, fake).value == pytest.approx(by_definition(real, fake), abs=1e-10)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-10), ("float32", 2e-6)])
def test_several_tiles_match_the_definition(dtype, tolerance):
    real, fake = embeddings(0, 2100).astype(dtype), embeddings(1, 1100, 0.5).astype(dtype)
    assert cmmd(real, fake).value == pytest.approx(by_definition(real, fake), abs=tolerance)


def test_memory_does_not_grow_with_the_pairs():
    real, fake = (embeddings(seed, 4000, width=4).astype("float32") for seed in (0, 1))
    cmmd(real[:9], fake[:9])
    tracemalloc.start()
    cmmd(real, fake)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 4000**2 / 5


@pytest.mark.parametrize("shift", [0, 0.5, 2])
def test_the_interval_covers_the_mean(shift):
    found = [cmmd(embeddings(n, 60), embeddings(500 + n, 80, shift)) for n in range(200)]
    values, (low, high) = np.array(found, float), np.transpose([each.interval for each in found])
    assert np.mean((low <= values.mean()) & (values.mean() <= high)) >= 0.92
    assert np.median(high - low) < 1.6 * 3.92 * values.std()


@pytest.mark.parametrize(
    ("extractor", "fingerprint", "scale", "words"),
    [
        ("cmmd-clip", "1f", None, None),
        ("cmmd-clip:folder", "1f", None, "published weights"),
        ("cmmd-clip", "1f", "standard", "rescaled"),
        ("cmmd-clip", "function:cmmd-clip", None, "is not comparable"),
        ("inception", "2f", None, "come from inception"),
        (None, None, None, "only if"),
    ],
)
def test_it_says_when_the_features_are_not_the_published_ones(extractor, fingerprint, scale, words):
    sets = [
        Samples.of_array("set", embeddings(seed, 30), extractor=extractor, fingerprint=fingerprint)
        for seed in (0, 1)
    ]
    notes = ge.evaluate(*sets, metrics="cmmd", scale=scale, intervals=False)["cmmd"].notes
    assert words in notes[0] if words else notes == ()
    assert scale or cmmd(*sets).notes == notes


def test_it_says_that_lengths_are_ignored():
    real = embeddings(0, 30)
    result = cmmd(real, 3 * real)
    assert result.value == pytest.approx(0, abs=1e-12)
    assert "unit_length" in codes_of(result.notes)


def test_a_comparison_tells_a_worse_model_from_a_good_one():
    models = {"good": embeddings(1, 200), "poor": embeddings(2, 200, 2)}
    found = ge.compare(embeddings(0, 200), models, metrics="cmmd").difference("cmmd", *models)
    assert found.interval[1] < 0
