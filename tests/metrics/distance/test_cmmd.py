import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

import ganeval_numba as ge
from ganeval_numba.inputs import Samples
from ganeval_numba.metrics import cmmd

R = np.random.default_rng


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
        Samples("set", embeddings(seed, 30), extractor=extractor, fingerprint=fingerprint)
        for seed in (0, 1)
    ]
    notes = ge.evaluate(*sets, metrics="cmmd", scale=scale, intervals=False)["cmmd"].notes
    assert words in notes[0] if words else notes == ()
    assert scale or cmmd(*sets).notes == notes


def test_it_says_that_lengths_are_ignored():
    real = embeddings(0, 30)
    result = cmmd(real, 3 * real)
    assert result.value == pytest.approx(0, abs=1e-12)
    assert "unit length" in result.notes[-1]


def test_a_comparison_tells_a_worse_model_from_a_good_one():
    models = {"good": embeddings(1, 200), "poor": embeddings(2, 200, 2)}
    found = ge.compare(embeddings(0, 200), models, metrics="cmmd").difference("cmmd", *models)
    assert found.interval[1] < 0
