"""The metrics of pixels as users call them: on folders and files as well as on arrays."""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.results import Estimate
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data.images.names import by_number, partners, surprise_in_order
from ganeval_numba.data.images.pixels import ImageBatch, ValueRange
from ganeval_numba.data.images.sets import (
    ImageArray,
    ImageFiles,
    LoadedImages,
    decode_all,
    open_images,
)
from ganeval_numba.metrics.image import pixels, spectrum

Source: TypeAlias = ArrayLike | PathLike

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _documented_by(metric: Callable[..., Any]) -> Callable[[_Function], _Function]:
    def document(function: _Function) -> _Function:
        function.__doc__ = metric.__doc__
        return function

    return document


@_documented_by(pixels.mse)
def mse(real: Source, fake: Source, *, value_range: ValueRange = None) -> Estimate:
    return pixels.mse(*_pairs(real, fake, value_range), value_range=value_range)


@_documented_by(pixels.psnr)
def psnr(real: Source, fake: Source, *, value_range: ValueRange = None) -> Estimate:
    return pixels.psnr(*_pairs(real, fake, value_range), value_range=value_range)


@_documented_by(pixels.ssim)
def ssim(
    real: Source,
    fake: Source,
    *,
    value_range: ValueRange = None,
    window: int | None = None,
    progress: bool = False,
) -> Estimate:
    pairs = _pairs(real, fake, value_range)
    return pixels.ssim(*pairs, value_range=value_range, window=window, progress=progress)


@_documented_by(spectrum.power_spectrum)
def power_spectrum(
    images: Source, *, value_range: ValueRange = None, floor: float = -60.0
) -> spectrum.PowerSpectrum:
    batch = _batch(images, value_range)
    return spectrum.power_spectrum(batch, value_range=value_range, floor=floor)


@_documented_by(spectrum.spectral_distance)
def spectral_distance(
    real: Source, fake: Source, *, value_range: ValueRange = None, floor: float = -60.0
) -> Estimate:
    batches = _batch(real, value_range), _batch(fake, value_range)
    return spectrum.spectral_distance(*batches, value_range=value_range, floor=floor)


def _pairs(real: Source, fake: Source, value_range: ValueRange) -> tuple[Any, Any]:
    """Read both sets: files are paired by name, and anything else by position."""
    first, second = (_open(source, value_range) for source in (real, fake))
    ours, theirs = _files(first), _files(second)
    if ours is None or theirs is None:
        for images in (first, second):
            if isinstance(images, ImageFiles) and (example := surprise_in_order(images.row_names)):
                raise InputError(
                    f"Cannot pair {images.name} with an array: by the alphabet {example}, but not "
                    "by number. Pad the numbers with zeros, or read the files with load_images "
                    "and put both arrays in one order."
                )
        return _each(first), _each(second)
    order = _partners(first, second, ours, theirs)
    images = _each(second)
    if order == sorted(order):
        return _each(first), images
    return _each(first), [images[row] for row in order]


def _files(images: Any) -> Sequence[str] | None:
    return images.row_names if isinstance(images, ImageFiles | LoadedImages) else None


def _partners(first: Any, second: Any, ours: Sequence[str], theirs: Sequence[str]) -> list[int]:
    """Pair by name. Loaded arrays may go by position if alphabet and numbers agree on the pairs."""
    try:
        names = getattr(first, "name", "real"), getattr(second, "name", "fake")
        return partners(ours, theirs, names)
    except InputError:
        loaded = isinstance(first, LoadedImages) and isinstance(second, LoadedImages)
        if not loaded or by_number(ours) != by_number(theirs):
            raise
    warnings.warn(
        "The names of the files in real and fake do not match, so the images were paired by "
        f"position, beginning with {ours[0]} and {theirs[0]}.",
        GanevalWarning,
        stacklevel=4,
    )
    return list(range(len(theirs)))


def _open(source: Any, value_range: ValueRange) -> Any:
    """Open image files, and read an array's file without rounding its values to bytes."""
    if not isinstance(source, str | os.PathLike):
        return source
    images = open_images(source, value_range)
    return images.load() if isinstance(images, ImageArray) else images


def _each(images: Any) -> Any:
    if not isinstance(images, ImageFiles):
        return images
    return [images.at_full_depth(content, row) for row, content in enumerate(images.contents())]


def _batch(source: Source, value_range: ValueRange) -> Any:
    images = _open(source, value_range)
    if not isinstance(images, ImageFiles):
        return images
    stack = decode_all(images)
    return ImageBatch(stack, 0, 255 if stack.dtype == np.uint8 else 1)
