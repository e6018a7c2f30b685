"""Pixel-by-pixel comparison of each generated image with the real image it should match.

These suit tasks with one right answer, such as denoising or reconstruction. They say nothing about
variety or meaning, they punish a shift of one pixel, and they are meaningless on unpaired sets.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from skimage.metrics import structural_similarity

from ganeval_numba.core.checks import FloatArray, as_count
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.image_checks import ImageBatch, ValueRange, as_image_pair
from ganeval_numba.core.intervals import mean_estimate
from ganeval_numba.core.progress import progress_bar
from ganeval_numba.core.results import Estimate

_GAUSSIAN_WINDOW = 11


def mse(real: ArrayLike, fake: ArrayLike, *, value_range: ValueRange = None) -> Estimate:
    """Mean squared error between paired images, in their own units. From 0 up; lower is better.

    MSE = mean (x − y)² over pixels, channels and pairs. It favours a blurred average over any one
    sharp answer, punishes a shift of one pixel, and sees neither variety nor meaning. Source:
    Beigy's lecture (2024).

    Parameters
    ----------
    real, fake
        Shape (images, height, width) or (images, height, width, channels); ``fake[i]`` is compared
        with ``real[i]``, and every channel counts equally.
    value_range
        The values of (black, white): by default those of uint8 or uint16, or else (0, 1).

    Returns
    -------
    Estimate
        The mean over pairs, with an interval when there are at least two.
    """
    targets, images = _as_pairs(real, fake, value_range)
    if (targets.black, targets.white) != (images.black, images.white):
        raise InputError(
            f"real runs up to {targets.white:g} but fake up to {images.white:g}, so their error "
            "has no one unit. Convert them to one type."
        )
    errors = _unit_errors(targets, images) * (targets.white - targets.black) ** 2
    return mean_estimate(errors, bounds=(0, math.inf))


def psnr(real: ArrayLike, fake: ArrayLike, *, value_range: ValueRange = None) -> Estimate:
    """Peak signal-to-noise ratio in decibels: the mean over pairs of 10 log₁₀(range² / MSE).

    From 0 up; higher is better, and an identical pair makes it infinite. It shares the blind spots,
    the source and the arguments of :func:`mse`.
    """
    errors = _unit_errors(*_as_pairs(real, fake, value_range))
    if errors.all():
        return mean_estimate(-10 * np.log10(errors), bounds=(0, math.inf))
    note = f"{np.count_nonzero(errors == 0)} of the {len(errors)} pairs are identical."
    if errors.any():
        note += f" The others average {-10 * np.log10(errors[errors > 0]).mean():.4g} dB."
    return Estimate(math.inf, notes=(note,))


def ssim(
    real: ArrayLike,
    fake: ArrayLike,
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
    targets, images = _as_pairs(real, fake, value_range)
    side = _GAUSSIAN_WINDOW if window is None else as_count(window, "window", minimum=3)
    height, width = targets.pixels.shape[1:3]
    if side % 2 == 0 or side > min(height, width):
        raise InputError(
            f"A window of {side} pixels cannot be centred in images of {height} × {width}. "
            "Pass an odd window that is no larger than the images."
        )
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
        for index in progress_bar(range(len(targets)), label="SSIM", enabled=progress)
    ]
    return mean_estimate(np.array(similarities), bounds=(-1, 1))


def _as_pairs(
    real: ArrayLike, fake: ArrayLike, value_range: ValueRange
) -> tuple[ImageBatch, ImageBatch]:
    targets, images = as_image_pair(real, fake, value_range=value_range)
    if len(targets) != len(images):
        raise InputError(
            f"real has {len(targets)} images but fake has {len(images)}. Pixel metrics need "
            "pairs; for unpaired sets use fid or spectral_distance."
        )
    return targets, images


def _unit_errors(targets: ImageBatch, images: ImageBatch) -> FloatArray:
    """Return each pair's mean squared error on the scale (0, 1)."""
    return np.concatenate(
        [
            np.mean((targets.scaled(block) - images.scaled(block)) ** 2, axis=(1, 2, 3))
            for block in targets.blocks()
        ]
    )
