import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, jensenshannon
from scipy.stats import multivariate_normal

from ganeval_numba import GaussianMixture, InputError
from ganeval_numba.base.results import codes_of
from ganeval_numba.metrics import knn_entropy, mode_coverage, vendi_score

MODES = GaussianMixture([2, 1, 1], [[0, 0], [1, 0], [0, 1]], 0.05**2)


@pytest.mark.parametrize("scales", [[3], [1, 0.5], [1, 2, 1]])
def test_entropy_of_a_gaussian(scales):
    samples = np.random.default_rng(0).normal(size=(10_000, len(scales))) * scales
    expected = multivariate_normal(cov=np.diag(np.square(scales))).entropy()
    assert knn_entropy(samples).value == pytest.approx(expected, abs=0.06)


def test_entropy_counts_a_repeated_row_once_and_says_so():
    samples = np.random.default_rng(0).normal(size=(50, 2))
    repeated = knn_entropy(np.repeat(samples, 9, axis=0))
    assert repeated.value == pytest.approx(knn_entropy(samples).value)
    assert "repeated_rows" in codes_of(repeated.notes)
    with pytest.raises(InputError, match="only 1 distinct"):
        knn_entropy(np.ones((50, 2)))


@given(
    st.integers(1, 6), st.integers(1, 4), st.integers(0, 20), st.sampled_from([1e-200, 1, 1e200])
)
def test_vendi_counts_equally_common_unrelated_kinds(kinds, copies, spare_features, scale):
    samples = np.repeat(np.eye(kinds, kinds + spare_features), copies, axis=0)
    assert vendi_score(scale * samples).value == pytest.approx(kinds)
    assert vendi_score(samples, kernel="gaussian", bandwidth=0.1).value == pytest.approx(kinds)


@pytest.mark.parametrize("shape", [(40, 6), (6, 40)])
def test_vendi_matches_the_authors_package(shape):
    peer = pytest.importorskip("vendi_score.vendi", reason="vendi-score is the oracle")
    samples = np.random.default_rng(0).normal(0.5, size=shape)
    assert vendi_score(samples).value == pytest.approx(peer.score_dual(samples))
    similarities = np.exp(-cdist(samples, samples, "sqeuclidean") / (2 * 3**2))
    far_away = vendi_score(samples + 1e6, kernel="gaussian", bandwidth=3)
    assert far_away.value == pytest.approx(peer.score_K(similarities))


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([[1, 2], [0, 0]], {}, "Row 1 of samples"),
        (np.eye(2), {"bandwidth": 1}, "only with it"),
        (np.eye(2), {"kernel": "gaussian"}, "bandwidth is needed"),
        (np.ones(10_001), {"kernel": "gaussian", "bandwidth": 1}, "limit is 10,000"),
    ],
)
def test_vendi_explains_bad_input(samples, options, message):
    with pytest.raises(InputError, match=message):
        vendi_score(samples, **options)


@pytest.mark.parametrize(
    ("features", "decimals"),
    [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (2, 0), (2, 1), (3, 0), (3, 1)],
)
def test_entropy_of_rounded_values_is_that_of_the_law_behind_them(features, decimals):
    samples = np.random.default_rng(0).normal(size=(4000, features)).round(decimals)
    expected = features / 2 * np.log(2 * np.pi * np.e * (1 + 100.0**-decimals / 12))
    for stored in (samples, samples.astype(np.float32)):
        assert knn_entropy(stored).value == pytest.approx(expected, abs=0.04 * features)


def test_repeats_on_a_fine_grid_are_not_put_down_to_rounding():
    samples = np.random.default_rng(0).normal(size=(500, 2)).round(3)
    repeated = knn_entropy(np.repeat(samples, 3, axis=0))
    assert repeated.value == pytest.approx(knn_entropy(samples).value)


def test_rows_placed_by_hand():
    fake = [[0, 0]] * 6 + [[0.199, 0], [1, 0], [0, 1.201], [0.5, 0.5]]
    found = mode_coverage(MODES, fake)
    assert (found.covered, found.high_quality.value) == (2, 0.8)
    assert found.counts.tolist() == [7, 1, 0]
    assert found.js_divergence == pytest.approx(jensenshannon([7, 1, 0, 2], [2, 1, 1, 0]) ** 2)
    assert "2 of 3 modes" in str(found)
    assert mode_coverage(MODES, fake, min_share=0.5).covered == 1
    assert mode_coverage(MODES, fake, radius=4.1).covered == 3


@pytest.mark.parametrize("features", [1, 2, 10])
def test_the_real_distribution_misses_the_same_share_in_any_dimension(features):
    modes = GaussianMixture([1, 1], [[0] * features, [50] * features], [1, 4])
    found = mode_coverage(modes, modes.sample(600_000 if features == 1 else 200_000))
    assert 1 - found.high_quality.value == pytest.approx(np.exp(-8), rel=0.4)


def test_a_generator_that_reaches_nothing():
    found = mode_coverage(MODES, [[9, 9]])
    assert (found.covered, found.high_quality.value) == (0, 0)
    assert found.js_divergence == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("modes", "fake", "message"),
    [
        (MODES.means, [[0, 0]], "modes must be a GaussianMixture, not ndarray"),
        (MODES, [[0, 0, 0]], "fake has 3 features per row where 2"),
        (MODES, np.empty((0, 2)), "fake has too few rows"),
        (MODES, [[0, np.nan]], "fake holds nan"),
    ],
)
def test_bad_input_is_named(modes, fake, message):
    with pytest.raises(InputError, match=message):
        mode_coverage(modes, fake)
