"""Checks for arrays of images, whose layout and value range are never guessed from the values."""

import os
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ganeval_numba.core.checks import FloatArray, as_array, as_numbers, as_vector
from ganeval_numba.core.errors import InputError

ValueRange: TypeAlias = tuple[float, float] | None

CHANNELS = (1, 3, 4)
_TYPE_RANGES = {"uint8": (0.0, 255.0), "uint16": (0.0, 65535.0)}
# Resizing or filtering in float32 oversteps the range by rounding alone.
_ROUNDING = 1e-5
_VALUES_PER_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class ImageBatch:
    """Checked images of shape (n, height, width, channels), with the values of black and white."""

    pixels: NDArray[Any]
    black: float
    white: float

    def __len__(self) -> int:
        return len(self.pixels)

    def scaled(self, index: Any = slice(None)) -> FloatArray:
        """Return the images at ``index`` as float64, from 0 (black) to 1 (white)."""
        shifted = self.pixels[index].astype(np.float64) - self.black
        return np.clip(shifted / (self.white - self.black), 0, 1)

    def blocks(self) -> list[slice]:
        """Return slices that cover the images, each small enough to scale at once."""
        step = max(1, _VALUES_PER_BLOCK // self.pixels[0].size)
        return [slice(start, start + step) for start in range(0, len(self), step)]


def as_images(values: ArrayLike, name: str, *, value_range: ValueRange = None) -> ImageBatch:
    """Check images of shape (n, height, width) or (n, height, width, 1, 3 or 4 channels).

    ``value_range`` is the pair (black, white). By default it is the whole range of uint8 or
    uint16, and (0, 1) for any other type. A value outside it is an error.
    """
    pixels = stack_images(values, name)
    whole_range = _TYPE_RANGES.get(pixels.dtype.name)
    # Integer images stay as they are: as floats they would take four times the memory.
    if whole_range is None:
        pixels = as_numbers(pixels, name, keep_float32=True)
    pixels = _with_channel_axis(pixels, name)
    black, white = as_value_range(value_range) or whole_range or (0.0, 1.0)

    darkest, brightest = float(pixels.min()), float(pixels.max())
    if not np.isfinite([darkest, brightest]).all():
        first = next(index for index, image in enumerate(pixels) if not np.isfinite(image).all())
        raise InputError(f"{name} holds NaN or infinity in image {first} (counted from 0).")
    slack = _ROUNDING * (white - black)
    if darkest < black - slack or brightest > white + slack:
        raise InputError(
            f"{name} has values from {darkest:g} to {brightest:g}, outside {black:g} to "
            f"{white:g}. Declare black and white with value_range (--value-range), such as "
            "(-1, 1) or (0, 255), or clip the images."
        )
    return ImageBatch(pixels, black, white)


def as_image_pair(
    first: ArrayLike,
    second: ArrayLike,
    *,
    value_range: ValueRange = None,
    names: tuple[str, str] = ("real", "fake"),
) -> tuple[ImageBatch, ImageBatch]:
    """Check two sets of images of one size and one number of channels."""
    one = as_images(first, names[0], value_range=value_range)
    other = as_images(second, names[1], value_range=value_range)
    if one.pixels.shape[1:] != other.pixels.shape[1:]:
        raise InputError(
            f"{names[0]} has images of (height, width, channels) {one.pixels.shape[1:]} but "
            f"{names[1]} has {other.pixels.shape[1:]}. Resize or convert one set."
        )
    return one, other


def as_value_range(value_range: ValueRange) -> ValueRange:
    """Check the values of black and white, if they are given."""
    if value_range is None:
        return None
    black, white = as_vector(np.ravel(value_range), "value_range", size=2).tolist()
    if black >= white:
        raise InputError(f"value_range must be (black, white), in that order: {value_range}.")
    return black, white


def stack_images(values: Any, name: str) -> NDArray[Any]:
    """Convert an array, a tensor, or a list of these or of Pillow images, keeping its type."""
    if isinstance(values, str | os.PathLike):
        raise InputError(f"{name} is a path. Read it with ganeval_numba.inputs.load_images first.")
    items = values if isinstance(values, list | tuple) else ()
    # NumPy would take palette indices or CMYK inks for colours, and widen bytes to 16 bits.
    if {item.mode for item in items if isinstance(item, Image.Image)} - {"L", "RGB", "RGBA"}:
        raise InputError(f"{name} holds Pillow images in other modes than RGB. Convert them first.")
    if {"uint8", "uint16"} <= {item.dtype.name for item in items if isinstance(item, np.ndarray)}:
        raise InputError(f"{name} mixes 8-bit and 16-bit images. Convert them to one type.")
    return as_array(values, name)


def _with_channel_axis(pixels: NDArray[Any], name: str) -> NDArray[Any]:
    shape = pixels.shape
    if pixels.ndim not in (3, 4) or pixels.size == 0:
        raise InputError(
            f"{name} must have shape (images, height, width) or (images, height, width, "
            f"channels), not {shape}. Reshape flat rows; put a single image in a list."
        )
    if pixels.ndim == 3 and shape[2] in CHANNELS:
        raise InputError(
            f"{name} has shape {shape}, which may be one image with its channels. If so, pass "
            "image[None]; if it is a batch of narrow grey images, pass images[..., None]."
        )
    if pixels.ndim == 4 and shape[3] not in CHANNELS:
        raise InputError(
            f"{name} must have 1, 3 or 4 channels on its last axis, but its shape is {shape}. "
            "If the channels come first, pass np.moveaxis(images, 1, -1)."
        )
    return pixels if pixels.ndim == 4 else pixels[..., np.newaxis]
