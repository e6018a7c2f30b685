import numpy as np
import pytest

from ganeval_numba import InputError
from ganeval_numba.datasets.digits import Digits
from ganeval_numba.datasets.faults import (
    add_outliers,
    blur,
    drop_modes,
    invent_mode,
    memorise,
    mislabel,
    mix_in,
    move,
    thin_modes,
)

# Each picture is a flat grey that gives away its label.
GREYS = Digits(np.arange(10)[:, None, None] * np.full((10, 9, 9), 0.1), np.arange(10))


def test_a_memoriser_uses_every_digit_before_repeating_one():
    copies = memorise(GREYS, 25)
    assert set(np.bincount(copies.labels)) == {2, 3}
    assert np.array_equal(copies.images, GREYS.images[copies.labels])


def test_noise_has_the_stated_size_and_stays_in_range():
    copies = memorise(GREYS, 200, noise=0.05)
    assert copies.images[copies.labels == 5].std() == pytest.approx(0.05, rel=0.06)
    assert copies.images.min() == 0


def test_dropping_modes_keeps_only_the_named_classes():
    kept = drop_modes(GREYS, {2, 7})
    assert kept.labels.tolist() == [2, 7]
    assert np.array_equal(kept.images, GREYS.images[[2, 7]])
    with pytest.raises(InputError, match="at least one"):
        drop_modes(GREYS, [11])


def test_blur_spreads_a_dot_by_sigma_and_never_across_pictures():
    images = np.zeros((2, 21, 21))
    images[0, 10, 10] = 1
    blurred = blur(Digits(images, np.arange(2)), 1.5).images
    assert blurred[0].sum(axis=0) @ np.arange(-10, 11) ** 2 == pytest.approx(1.5**2, rel=1e-3)
    assert not blurred[1].any()


def test_mislabelling_moves_only_its_share_of_the_labels():
    digits = Digits(np.zeros((1000, 5, 5)), np.arange(1000))
    labels = mislabel(digits, 0.3).labels
    assert 290 <= np.count_nonzero(labels != digits.labels) <= 300  # a few may stay by chance
    assert sorted(labels) == list(range(1000))


def test_thinning_empties_one_class_before_it_touches_the_next():
    kept = thin_modes(memorise(GREYS, 100), 0.25)
    assert sorted(np.bincount(kept.labels, minlength=10)) == [0, 0, 5, *[10] * 7]


def test_an_invented_mode_keeps_the_spread_round_its_new_centre():
    digits = Digits(np.array([0.0, 2, 10, 14]).reshape(4, 1, 1), np.array([0, 0, 1, 1]))
    assert invent_mode(digits, 1, np.full((1, 1), 50)).rows.ravel().tolist() == [49, 51, 48, 52]
    assert np.count_nonzero(invent_mode(digits, 0.5, np.full((1, 1), 50)).rows > 40) == 2


def test_outliers_and_mixed_in_rows_replace_only_their_share():
    assert np.count_nonzero(add_outliers(GREYS, 0.3).rows.std(axis=1) > 0.2) == 3
    mixed = mix_in(GREYS, Digits(GREYS.images + 1, GREYS.labels + 10), 0.4)
    assert np.count_nonzero(mixed.labels >= 10) == 4
    assert mixed.rows[:, 0] == pytest.approx(mixed.labels / 10)


def test_a_move_has_the_stated_length_whatever_that_of_its_direction():
    assert move(GREYS, np.full((9, 9), 7.0), 1.8).images == pytest.approx(GREYS.images + 0.2)
