import numpy as np
import pytest
from PIL import Image

from ganeval_numba import GanevalWarning, InputError
from ganeval_numba.data.images.pixels import as_image_pair, as_images

BYTES = np.random.default_rng(0).integers(256, size=(3, 6, 5), dtype=np.uint8)


@pytest.mark.parametrize(
    ("images", "value_range"),
    [
        (BYTES, None),
        (list(BYTES), None),
        (list(map(Image.fromarray, BYTES)), None),
        (BYTES.astype(np.uint16) * 257, None),
        ((BYTES.astype(np.uint16) * 257).astype(">u2"), None),
        (BYTES / 255, None),
        (BYTES[..., None], None),
        (BYTES[:, None], None),
        (BYTES, (-1, 1)),
        (BYTES, (0, 1)),
        (BYTES / 127.5 - 1, (-1, 1)),
        (BYTES.tolist(), (0, 255)),
    ],
)
def test_every_encoding_of_a_picture_scales_to_the_same_values(images, value_range):
    scaled = as_images(images, "images", value_range=value_range).scaled()
    np.testing.assert_allclose(scaled, BYTES[..., None] / 255, atol=1e-15)


def test_a_range_that_bytes_can_have_applies_to_them():
    assert as_images(BYTES % 2, "masks", value_range=(0, 1)).scaled().max() == 1


def test_what_may_be_one_transparent_image_is_pointed_out():
    with pytest.warns(GanevalWarning, match="one image with its channels"):
        as_images(np.zeros((8, 8, 4)), "images")


def test_bytes_are_not_copied():
    assert np.shares_memory(as_images(BYTES, "images").pixels, BYTES)


def test_rounding_past_the_range_is_forgiven():
    assert as_images(np.full((1, 5, 5), 1 + 1e-7), "images").scaled().max() == 1


def test_blocks_cover_each_image_once():
    batch = as_images(np.zeros((7, 300, 300), np.uint8), "images")
    assert len(batch.blocks()) > 1
    assert np.concatenate([np.arange(7)[block] for block in batch.blocks()]).tolist() == [*range(7)]


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (BYTES / 127.5 - 1, r"value_range .* \(-1, 1\)"),
        (BYTES.astype(float), "outside 0 to 1"),
        (np.zeros((10, 64)), "Reshape flat rows"),
        (np.zeros((0, 8, 8)), "no images"),
        (np.zeros((8, 8, 3)), "one image with its channels"),
        (np.zeros((2, 5, 8, 8)), "1, 3 or 4 channels"),
        (np.where(np.arange(3)[:, None, None] == 2, np.nan, BYTES / 255), "image 2"),
        ([np.zeros((5, 5), np.uint8), np.zeros((6, 6), np.uint8)], "rectangular"),
        ("folder", "load_images"),
        ([BYTES[0], BYTES[1].astype(np.uint16)], "8-bit and 16-bit"),
        ([Image.fromarray(BYTES[0]).convert("P")], "other modes"),
    ],
)
def test_unusable_images_are_refused_with_the_remedy(images, message):
    with pytest.raises(InputError, match=message):
        as_images(images, "images")


def test_a_backwards_range_and_unequal_sizes_are_refused():
    with pytest.raises(InputError, match="in that order"):
        as_images(BYTES, "images", value_range=(255, 0))
    with pytest.raises(InputError, match="Resize"):
        as_image_pair(BYTES, BYTES[:, 1:])
