import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import mannwhitneyu
from sklearn.decomposition import PCA

from ganeval_numba import InputError
from ganeval_numba.metrics import authenticity, data_copying, nearest_training_rows

TRAIN, HELD_OUT, FRESH = np.random.default_rng(0).normal(size=(3, 300, 3))


def test_nearest_rows_match_brute_force_and_list_copies_first():
    fake = FRESH.copy()
    fake[7], fake[2] = TRAIN[11], TRAIN[5] + [1e-6, 0, 0]
    result, distances = nearest_training_rows(TRAIN, fake), cdist(fake, TRAIN)
    np.testing.assert_allclose(result.distances, distances.min(axis=1))
    np.testing.assert_array_equal(result.indices, distances.argmin(axis=1))
    closest = result.closest(2)
    assert closest.to_dict("list") == {
        "fake_row": [7, 2],
        "train_row": [11, 5],
        "distance": pytest.approx([0, 1e-6]),
    }
    assert "Exact copies: 1 of 300" in str(result)


def test_authenticity_matches_brute_force():
    across, spacing = cdist(FRESH, TRAIN), np.sort(cdist(TRAIN, TRAIN), axis=1)[:, 1]
    result = authenticity(TRAIN, FRESH)
    assert result.value == pytest.approx(100 * np.mean(across.min(1) > spacing[across.argmin(1)]))
    assert np.diff(result.interval)[0] == pytest.approx(392 * np.sqrt(0.24 / 300), rel=0.05)


def test_authenticity_at_its_ends_and_with_repeated_training_rows():
    assert authenticity(TRAIN, TRAIN + 1e-6).value == 0
    assert authenticity(TRAIN, FRESH + 100).value == 100
    assert "is repeated" in authenticity(np.vstack([TRAIN, TRAIN]), TRAIN + 1e-6).notes[0]


@pytest.mark.parametrize("decimals", [0, 9])
def test_data_copying_weighs_scipys_mann_whitney_by_held_out_share(decimals):
    near = [
        side[:size].round(decimals) for side, size in ((TRAIN, 99), (HELD_OUT, 90), (FRESH, 40))
    ]
    far = [
        side[-size:].round(decimals) for side, size in ((TRAIN, 99), (HELD_OUT, 30), (FRESH, 70))
    ]
    scores = []
    for train, held_out, fake in (near, far):
        u = mannwhitneyu(cdist(fake, train).min(axis=1), cdist(held_out, train).min(axis=1))[0]
        m, n = len(fake), len(held_out)
        scores.append((u - m * n / 2 + 0.5) / np.sqrt(m * n * (m + n + 1) / 12))
    sides = [np.vstack([first, second + 64]) for first, second in zip(near, far, strict=True)]
    assert data_copying(*sides, cells=2).value == pytest.approx(np.dot([0.75, 0.25], scores))


def test_data_copying_has_the_right_sign():
    assert data_copying(TRAIN, HELD_OUT, TRAIN + 1e-3).value < -10
    assert data_copying(TRAIN, HELD_OUT, 2 * FRESH).value > 4


@pytest.mark.slow
def test_the_stated_range_of_a_perfect_model_holds():
    rng, inside = np.random.default_rng(0), []
    for _ in range(300):
        result = data_copying(*rng.normal(size=(3, 150, 2)), rng=rng)
        inside.append(abs(result.value) <= float(result.notes[0].split("±")[1].split(",")[0]))
    assert 0.92 <= np.mean(inside) <= 0.98


def test_named_columns_are_matched_in_all_three_tables():
    train, held_out, fake = (pd.DataFrame(x, columns=list("abc")) for x in (TRAIN, HELD_OUT, FRESH))
    mixed = data_copying(train, held_out[list("cab")], fake[list("bca")])
    assert mixed == data_copying(TRAIN, HELD_OUT, FRESH)


def test_too_few_generated_rows_are_explained():
    with pytest.raises(InputError, match="more rows, or fewer cells"):
        data_copying(TRAIN, HELD_OUT, FRESH[:20])


def test_held_out_and_generated_columns_are_matched_when_train_names_none():
    held_out, fake = (pd.DataFrame(rows, columns=list("abc")) for rows in (HELD_OUT, FRESH))
    assert data_copying(TRAIN, held_out, fake[list("cab")]) == data_copying(TRAIN, HELD_OUT, FRESH)


def test_the_projection_is_scikit_learns_and_is_off_by_default():
    rng = np.random.default_rng(1)
    train, held_out, fake = rng.normal(size=(3, 200, 12)) * np.linspace(3, 1, 12) + 5
    fake[:, 6:] += rng.normal(size=(200, 6)) * 2  # a fault in the minor directions only
    analysis = PCA(4).fit(train)
    expected = data_copying(*map(analysis.transform, (train, held_out, fake)))
    assert data_copying(train, held_out, fake, components=4).value == pytest.approx(expected.value)
    whole = data_copying(train, held_out, fake)
    assert whole == data_copying(train, held_out, fake, components=64)
    assert whole.value > expected.value + 3


@pytest.mark.parametrize("components", [0, 2.5, 30])
def test_an_impossible_number_of_components_is_refused(components):
    with pytest.raises(InputError, match="components must be"):
        data_copying(*np.random.default_rng(0).normal(size=(3, 30, 40)), components=components)
