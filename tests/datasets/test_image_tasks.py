import numpy as np
import pytest
import skimage.data

from ganeval_numba import InputError
from ganeval_numba.datasets.image_tasks import (
    StripSegmenter,
    halve_and_restore,
    join_digits,
    photograph_patches,
)
from ganeval_numba.models import load_digits


def test_patches_come_from_each_photograph_in_turn():
    patches = photograph_patches(100)
    assert patches.shape == (100, 100, 100)
    assert np.array_equal(patches[5], skimage.data.brick()[:100, 100:200] / 255)


@pytest.mark.parametrize("method", ["nearest", "cubic"])
def test_interpolation_restores_a_ramp_in_place(method):
    ramp = np.tile(np.linspace(0, 1, 40), (1, 40, 1))
    errors = (halve_and_restore(ramp, method) - ramp)[..., 12:-12]
    assert np.abs(errors).max() == pytest.approx(0.5 / 39 if method == "nearest" else 0, abs=1e-4)


def test_the_transposed_convolution_turns_flat_grey_into_a_checkerboard():
    restored = halve_and_restore(np.full((1, 8, 8), 0.5), "transposed")[0]
    np.testing.assert_allclose(restored[2:4, 2:4], 0.5 * np.outer([1.04, 0.96], [1.04, 0.96]))


def test_odd_sides_are_refused():
    with pytest.raises(InputError, match="even sides"):
        halve_and_restore(np.zeros((1, 7, 8)), "cubic")


def test_each_digit_lies_under_its_label():
    digits, _ = load_digits().split(7)
    strips, maps = join_digits(digits, 3)
    assert strips.shape == maps.shape == (2, 8, 24)
    assert np.array_equal(strips[1], np.hstack(digits.images[3:6]))
    assert np.all(maps[1] == np.repeat(digits.labels[3:6], 8))


def test_the_segmenter_reads_unseen_strips_far_above_chance():
    train, test = load_digits().split(400)
    segment = StripSegmenter(*join_digits(train, 4), epochs=10)
    strips, maps = join_digits(test, 5)
    assert np.mean(segment(strips) == maps) > 0.6
