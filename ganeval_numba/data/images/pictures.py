"""The rules that turn any one image into 8-bit RGB pixels."""

import io
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from ganeval_numba.base.errors import InputError
from ganeval_numba.data.image_checks import ImageBatch, ValueRange, with_value_range
from ganeval_numba.data.limits import MAX_IMAGE_PIXELS, check_limit

Pixels: TypeAlias = NDArray[np.uint8]

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff"),
    *(".ppm", ".pgm", ".pbm", ".pnm"),
)
# Pillow picks a decoder by content, and some of its others start external programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")


def decode(content: bytes, name: str, value_range: ValueRange) -> Pixels:
    """Decode the first frame of an image file, turned upright as its EXIF tag asks."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            check_limit(name, image.width * image.height, MAX_IMAGE_PIXELS, "pixels")
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
                values = np.asarray(image)
                if image.mode != "F":
                    value_range = value_range or (0, 65535)
            else:
                values = np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    except InputError:
        raise
    except Exception as error:  # each of Pillow's decoders fails in ways of its own
        cause = "it is not an image" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"Cannot read the image {name}: {cause}. Remove or replace it.") from error
    return to_rgb(values, name, value_range)


def to_rgb(values: NDArray[Any], name: str, value_range: ValueRange) -> Pixels:
    """Convert (H, W) or (H, W, C) values: grey is repeated, and transparency lies on white."""
    pixels = _to_bytes(np.atleast_3d(values), name, value_range)
    return ImageBatch(pixels[np.newaxis], 0, 255).in_rgb().pixels[0].copy()


def resize(pixels: Pixels, height: int, width: int) -> Pixels:
    """Stretch to the given size with an antialiased bicubic filter; nothing is cropped."""
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC))


def _to_bytes(values: NDArray[Any], name: str, value_range: ValueRange) -> Pixels:
    if values.dtype == np.uint8:
        return values
    scaled = with_value_range(values[np.newaxis], name, value_range).scaled(0)
    return np.rint(255 * scaled).astype(np.uint8)
