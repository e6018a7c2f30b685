"""Pixel-by-pixel comparison of each generated image with the real image it should match.

These suit tasks with one right answer, such as denoising or reconstruction. They say nothing about
variety or meaning, they punish a shift of one pixel, and they are meaningless on unpaired sets.
"""

import math
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from skimage.metrics import structural_similarity

from ganeval_numba.base.checks import FloatArray, as_count, check_squares
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate
from ganeval_numba.data.images.pixels import ImageBatch, ValueRange, as_image_pair, as_images

#: One batch, or a list of images that may differ in size.
Images: TypeAlias = ArrayLike | ImageBatch | list[ImageBatch]

_GAUSSIAN_WINDOW = 11


def mse(real: Images, fake: Images, *, value_range: ValueRange = None) -> Estimate:
    """Mean squared error between paired images, in their own units. From 0 up; lower is better.

    MSE = mean (x − y)² over pixels, channels and pairs. It favours a blurred average over any one
    sharp answer, punishes a shift of one pixel, and sees neither variety nor meaning. Source:
    Beigy's lecture (2024).

    Parameters
    ----------
    real, fake
        Arrays of shape (N, H, W), (N, H, W, C) or (N, C, H, W), or lists of images of any sizes:
        ``fake[i]`` is compared with ``real[i]``, and every channel counts equally. Or folders, zip
        files or npy files; two sets of image files are paired by name, even after ``load_images``.
    value_range
        The values of (black, white): by default those of uint8 or uint16, or else (0, 1).

    Returns
    -------
    Estimate
        The mean over pairs, with an interval when there are at least two.
    """
    errors = []
    for targets, images in _as_pairs(real, fake, value_range):
        if (targets.black, targets.white) != (images.black, images.white):
            raise InputError(
                f"real runs up to {targets.white:g} but fake up to {images.white:g}, so their "
                "error has no one unit. Convert them to one type, or use psnr."
            )
        span = check_squares(np.array([targets.white - targets.black]))
        errors.append(_unit_errors(targets, images) * span**2)
    return mean_estimate(np.concatenate(errors), bounds=(0, math.inf))


def psnr(real: Images, fake: Images, *, value_range: ValueRange = None) -> Estimate:
    """Peak signal-to-noise ratio in decibels: the mean over pairs of 10 log₁₀(range² / MSE).

    From 0 up; higher is better, and an identical pair makes it infinite. It shares the blind spots,
    the source and the arguments of :func:`mse`.
    """
    errors = np.concatenate([_unit_errors(*pair) for pair in _as_pairs(real, fake, value_range)])
    if errors.all():
        return mean_estimate(-10 * np.log10(errors), bounds=(0, math.inf))
    note = f"{np.count_nonzero(errors == 0)} of the {len(errors)} pairs are identical."
    if errors.any():
        note += f" The others average {-10 * np.log10(errors[errors > 0]).mean():.4g} dB."
    return Estimate(math.inf, notes=(note,))


def ssim(
    real: Images,
    fake: Images,
    *,
    value_range: ValueRange = None,
    window: int | None = None,
    progress: bool = False,
) -> Estimate:
    """Structural similarity of paired images, by scikit-image. From -1 to 1; higher is better.

    The mean, over windows, channels and pairs, of::

        (2 μx μy + C1) (2 σxy + C2) / ((μx² + μy² + C1) (σx² + σy² + C2))

    on images scaled to (0, 1), with C1 = 0.01² and C2 = 0.03². Large flat areas that agree raise
    it whatever happens elsewhere. Origin: Wang, Bovik, Sheikh and Simoncelli (2004).

    Parameters
    ----------
    real, fake, value_range
        As for :func:`mse`.
    window
        None gives the paper's 11 × 11 Gaussian window. An odd number gives a flat window of that
        side, for smaller images. Either way the variances are the paper's population ones.
    progress
        Show a progress bar.
    """
    pairs = _as_pairs(real, fake, value_range)
    side = _GAUSSIAN_WINDOW if window is None else as_count(window, "window", minimum=3)
    height, width = min((targets.pixels.shape[1:3] for targets, _ in pairs), key=min)
    if side % 2 == 0 or side > min(height, width):
        raise InputError(
            f"A window of {side} pixels cannot be centred in images of {height} × {width}. "
            "Pass an odd window that is no larger than the images."
        )
    each = [(*pair, index) for pair in pairs for index in range(len(pair[0]))]
    similarities = [
        structural_similarity(
            targets.scaled(index),
            images.scaled(index),
            win_size=side,
            gaussian_weights=window is None,
            use_sample_covariance=False,
            data_range=1,
            channel_axis=-1,
        )
        for targets, images, index in progress_bar(each, label="SSIM", enabled=progress)
    ]
    return mean_estimate(np.array(similarities), bounds=(-1, 1))


def _as_pairs(real: Any, fake: Any, value_range: ValueRange) -> list[tuple[ImageBatch, ImageBatch]]:
    """Return one pair of batches, or where the images come singly a pair for each."""
    if not (_come_singly(real) or _come_singly(fake)):
        targets, images = as_image_pair(real, fake, value_range=value_range)
        _check_counts(len(targets), len(images))
        return [(targets, images)]
    real, fake = _singly(real, "real", value_range), _singly(fake, "fake", value_range)
    _check_counts(len(real), len(fake))
    return [
        as_image_pair(*pair, names=(f"real[{row}]", f"fake[{row}]"))
        for row, pair in enumerate(zip(real, fake, strict=True))
    ]


def _come_singly(images: Any) -> bool:
    if not isinstance(images, list | tuple):
        return False
    return (
        any(isinstance(image, ImageBatch) for image in images)
        or len({getattr(image, "shape", getattr(image, "size", None)) for image in images}) > 1
    )


def _singly(images: Any, name: str, value_range: ValueRange) -> list[ImageBatch]:
    if not _come_singly(images):
        batch = as_images(images, name, value_range=value_range)
        return [replace(batch, pixels=image[np.newaxis]) for image in batch.pixels]
    return [
        image
        if isinstance(image, ImageBatch)
        else as_images([image], f"{name}[{row}]", value_range=value_range)
        for row, image in enumerate(images)
    ]


def _check_counts(real: int, fake: int) -> None:
    if real != fake:
        raise InputError(
            f"real has {real} images but fake has {fake}. Pixel metrics need pairs; for unpaired "
            "sets use fid or spectral_distance."
        )


def _unit_errors(targets: ImageBatch, images: ImageBatch) -> FloatArray:
    """Return each pair's mean squared error on the scale (0, 1)."""
    return np.concatenate(
        [
            np.mean((targets.scaled(block) - images.scaled(block)) ** 2, axis=(1, 2, 3))
            for block in targets.blocks()
        ]
    )
