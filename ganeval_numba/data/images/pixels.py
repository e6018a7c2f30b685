"""The one rule for arrays of images, which metrics, plots, studies and extractors share."""

import io
import os
import re
import warnings
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from ganeval_numba.base.checks import FloatArray, as_array, as_numbers, as_vector
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.data.limits import MAX_IMAGE_PIXELS, check_limit

ValueRange: TypeAlias = tuple[float, float] | None

CHANNELS = (1, 3, 4)
_TYPE_RANGES = {"uint8": (0.0, 255.0), "uint16": (0.0, 65535.0)}
# Resizing or filtering in float32 oversteps the range by rounding alone.
ROUNDING = 1e-5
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

    def in_rgb(self) -> "ImageBatch":
        """Return the images with three channels: grey is repeated, transparency lies on white."""
        pixels = self.pixels
        if pixels.shape[3] == 4:
            wide = pixels.astype(np.result_type(pixels, np.float32))
            opacity = (wide[..., 3:] - self.black) / (self.white - self.black)
            blend = self.white + (wide[..., :3] - self.white) * opacity
            pixels = blend if pixels.dtype.kind == "f" else np.rint(blend).astype(pixels.dtype)
        return replace(self, pixels=np.broadcast_to(pixels, (*pixels.shape[:3], 3)))

    def first_in_bytes(self) -> NDArray[np.uint8]:
        """Return the first image with 8 bits, as networks and pages take it."""
        is_bytes = self.pixels.dtype == np.uint8 and (self.black, self.white) == (0, 255)
        return self.pixels[0].copy() if is_bytes else np.rint(255 * self.scaled(0)).astype(np.uint8)

    def blocks(self) -> list[slice]:
        """Return slices that cover the images, each small enough to scale at once."""
        step = max(1, _VALUES_PER_BLOCK // self.pixels[0].size)
        return [slice(start, start + step) for start in range(0, len(self), step)]


def as_images(
    values: ArrayLike | ImageBatch, name: str, *, value_range: ValueRange = None
) -> ImageBatch:
    """Check images in any layout that :func:`has_channels_first` accepts.

    ``value_range`` is the pair (black, white). By default it is the whole range of uint8 or
    uint16, and (0, 1) for any other type. A value outside it is an error.
    """
    if isinstance(values, ImageBatch):
        return values
    pixels = stack_images(values, name)
    if has_channels_first(pixels.shape, name):
        pixels = np.moveaxis(pixels, 1, -1)
    return with_value_range(pixels if pixels.ndim == 4 else pixels[..., None], name, value_range)


def with_value_range(pixels: NDArray[Any], name: str, value_range: ValueRange) -> ImageBatch:
    """Check the values of images whose shape is known to be (n, height, width, channels)."""
    whole_range = _TYPE_RANGES.get(pixels.dtype.name)
    # Integer images stay as they are: as floats they would take four times the memory.
    if whole_range is None:
        pixels = as_numbers(pixels, name, keep_float32=True)
    darkest, brightest = float(pixels.min()), float(pixels.max())
    declared = as_value_range(value_range)
    # One range serves a whole call, and a range of floats was not meant for its 8-bit images.
    for_floats = declared and (declared[0] < 0 or declared[1] == 1 < brightest)
    if for_floats and pixels.dtype == np.uint8:
        declared = None
    black, white = declared or whole_range or (0.0, 1.0)

    if not np.isfinite([darkest, brightest]).all():
        first = next(index for index, image in enumerate(pixels) if not np.isfinite(image).all())
        raise InputError(f"{name} holds NaN or infinity in image {first} (counted from 0).")
    slack = ROUNDING * (white - black)
    if darkest < black - slack or brightest > white + slack:
        raise InputError(
            f"{name} has values from {darkest:g} to {brightest:g}, outside {black:g} to "
            f"{white:g}. Declare black and white with value_range (--value-range), such as "
            "(-1, 1) or (0, 255), or clip the images."
        )
    return ImageBatch(pixels, black, white)


def as_image_pair(
    first: ArrayLike | ImageBatch,
    second: ArrayLike | ImageBatch,
    *,
    value_range: ValueRange = None,
    names: tuple[str, str] = ("real", "fake"),
) -> tuple[ImageBatch, ImageBatch]:
    """Check two sets of images of one size. If their channels differ, both become RGB."""
    one = as_images(first, names[0], value_range=value_range)
    other = as_images(second, names[1], value_range=value_range)
    if one.pixels.shape[1:3] != other.pixels.shape[1:3]:
        raise InputError(
            f"{names[0]} has images of (height, width) {one.pixels.shape[1:3]} but "
            f"{names[1]} has {other.pixels.shape[1:3]}. Resize one set."
        )
    if one.pixels.shape[3] != other.pixels.shape[3]:
        return one.in_rgb(), other.in_rgb()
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


def has_channels_first(shape: tuple[int, ...], name: str) -> bool:
    """Check the shape of a batch of images, and tell PyTorch's order from NumPy's."""
    layouts = "(N, H, W), (N, H, W, C) or (N, C, H, W), with 1, 3 or 4 channels"
    if len(shape) not in (3, 4):
        raise InputError(
            f"{name} has shape {shape}, but images must have shape {layouts}. Reshape flat rows; "
            "put a single image in a list."
        )
    if 0 in shape:
        raise InputError(f"{name} holds no images: its shape is {shape}.")
    if len(shape) == 4:
        if shape[3] not in CHANNELS and shape[1] not in CHANNELS:
            raise InputError(f"{name} has shape {shape}, but images need {layouts}.")
        return shape[3] not in CHANNELS or (shape[1] in (1, 3) and shape[2:] == (4, 4))
    doubt = (
        f"{name} has shape {shape}, which may be one image with its channels. If so, pass "
        "image[None]; if it is a batch of narrow grey images, pass images[..., None]."
    )
    if shape[2] in (1, 3):
        raise InputError(f"{doubt} Sets of images need {layouts}.")
    if shape[2] == 4 and shape[1] > 4:
        warnings.warn(f"{doubt} It was read as a batch.", GanevalWarning, stacklevel=2)
    return False


Pixels: TypeAlias = NDArray[np.uint8]

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff"),
    *(".ppm", ".pgm", ".pbm", ".pnm"),
)
# Pillow picks a decoder by content, and some of its others start external programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")


def decode(content: bytes, name: str, value_range: ValueRange, *, as_stored: bool) -> ImageBatch:
    """Decode the first frame of an image file to RGB, at the depth that it has.

    It is turned upright as its EXIF tag asks, and transparency lies on white. The code behind the
    published scores does neither, and ``as_stored`` follows it.
    """
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            check_limit(name, image.width * image.height, MAX_IMAGE_PIXELS, "pixels")
            low_bytes = None if as_stored else _low_bytes(image, content)
            if not as_stored:
                ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
                values = np.asarray(image)
                value_range = value_range or (None if image.mode == "F" else (0, 65535))
            elif low_bytes is not None:
                values = 256 * np.asarray(image).astype(np.uint16) + low_bytes
            else:
                has_alpha = image.has_transparency_data and not as_stored
                values = np.asarray(image.convert("RGBA" if has_alpha else "RGB"))
    except InputError:
        raise
    except Exception as error:  # each of Pillow's decoders fails in ways of its own
        cause = "it is not an image" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"Cannot read the image {name}: {cause}. Remove or replace it.") from error
    return in_rgb(values, name, value_range, as_stored=as_stored)


def _low_bytes(image: Any, content: bytes) -> Pixels | None:
    """Return the less significant bytes of 16-bit colours, which Pillow drops."""

    def swapped(arguments: Any) -> Any:
        layout = arguments if isinstance(arguments, str) else arguments[0]
        other = layout[:-1] + ("L" if layout.endswith("B") else "B")
        return other if isinstance(arguments, str) else (other, *arguments[1:])

    layouts = [
        str(each.args if isinstance(each.args, str) else (each.args or [""])[0])
        for each in image.tile
    ]
    if not layouts or not all(re.fullmatch("RGBA?;16[BLN]", layout) for layout in layouts):
        return None
    with Image.open(io.BytesIO(content), formats=_FORMATS) as twin:
        twin.tile = [each._replace(args=swapped(each.args)) for each in twin.tile]
        return np.asarray(ImageOps.exif_transpose(twin))


def in_rgb(
    values: NDArray[Any], name: str, value_range: ValueRange, *, as_stored: bool
) -> ImageBatch:
    """Check (H, W) or (H, W, C) values, and return them as a batch of one RGB image."""
    pixels = np.atleast_3d(values)[np.newaxis, ..., : 3 if as_stored else None]
    is_bytes = pixels.dtype == np.uint8
    return (
        ImageBatch(pixels, 0, 255) if is_bytes else with_value_range(pixels, name, value_range)
    ).in_rgb()


def resize(pixels: Pixels, height: int, width: int) -> Pixels:
    """Stretch to the given size with an antialiased bicubic filter; nothing is cropped."""
    return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC))
