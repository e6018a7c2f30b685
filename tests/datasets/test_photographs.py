import numpy as np
import pytest
import skimage.data

from ganeval_numba import InputError
from ganeval_numba.datasets.photographs import halve_and_restore, photograph_patches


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
