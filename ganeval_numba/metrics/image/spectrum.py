"""Spectral analysis: how the images' power is spread between coarse and fine detail."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, sparse, stats

from ganeval_numba.base.checks import FloatArray, as_number
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.data.images.pixels import ImageBatch, ValueRange, as_image_pair, as_images

_LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601
_FLOORED_SHARE_WORTH_A_NOTE = 0.05
_MIN_SIDE = 4
_MIN_IMAGES_FOR_INTERVAL = 10


@dataclass(frozen=True, eq=False)
class PowerSpectrum(ShowsAsText):
    """The azimuthal power spectrum of a set of images.

    Attributes
    ----------
    frequencies
        Each ring's radius in cycles per pixel. Past 0.5 only the corners of the plane remain.
    decibels
        Each ring's power, averaged in decibels over the images.
    margin
        Half the width of a 95 % interval at each ring; NaN for a single image.
    notes
        Sentences that a reader needs in order to interpret the spectrum.
    """

    frequencies: FloatArray
    decibels: FloatArray
    margin: FloatArray
    notes: tuple[str, ...]

    def __str__(self) -> str:
        headline = (
            f"{len(self.frequencies)} rings, from {self.decibels[0]:.1f} dB at the coarsest to "
            f"{self.decibels[-1]:.1f} dB at the finest"
        )
        return "\n".join([headline, *(f"Note: {note}" for note in self.notes)])


def power_spectrum(
    images: ArrayLike | ImageBatch, *, value_range: ValueRange = None, floor: float = -60.0
) -> PowerSpectrum:
    """Average each image's Fourier power over rings of equal frequency.

    Images are scaled to (0, 1) and made grey; an alpha channel is ignored. A ring's power is the
    mean of |F|² / pixels, so white noise of variance v is flat at 10 log₁₀ v. Blur lowers the fine
    end; noise and the checkerboards of upsampling layers raise it. Origin: Durall, Keuper and
    Keuper (2020). Their code also rescales each curve to (0, 1), which hides changes of contrast;
    here the curve keeps its unit, and the rings are centred on zero frequency, which is left out.

    Parameters
    ----------
    images
        Shape (N, H, W), (N, H, W, C) or (N, C, H, W), at least 4 × 4; or a folder, zip or npy file.
    value_range
        The values of (black, white): by default those of uint8 or uint16, or else (0, 1).
    floor
        The least power in decibels that a ring can read, so that an empty ring does not outweigh
        the rest. The default is about the rounding noise of 8-bit pixels.
    """
    frequencies, profiles = _profiles(as_images(images, "images", value_range=value_range), floor)
    margin = np.full(len(frequencies), np.nan)
    if len(profiles) > 1:
        margin = stats.t.ppf(0.975, len(profiles) - 1) * stats.sem(profiles)
    return PowerSpectrum(frequencies, profiles.mean(axis=0), margin, _floor_notes(profiles, floor))


def spectral_distance(
    real: ArrayLike | ImageBatch,
    fake: ArrayLike | ImageBatch,
    *,
    value_range: ValueRange = None,
    floor: float = -60.0,
) -> Estimate:
    """Root mean square, over rings, of the gap between two power spectra, in decibels.

    From 0 up; lower is better. It is blind to phase, and so to shape and content, and to
    direction. The sets need not be paired or equal in number, but their images must be of one
    size. The origin and the arguments are those of :func:`power_spectrum`.

    Returns
    -------
    Estimate
        With ten or more images a side, an interval: the value give or take the distance that
        sampling error alone exceeds one time in twenty. It errs on the wide side, and it reaches
        0 when the sets cannot be told apart.
    """
    sides = [
        _profiles(side, floor)[1] for side in as_image_pair(real, fake, value_range=value_range)
    ]
    gap = sides[0].mean(axis=0) - sides[1].mean(axis=0)
    distance = np.sqrt(np.mean(gap**2))
    notes = _floor_notes(np.concatenate(sides), floor)
    if min(map(len, sides)) < _MIN_IMAGES_FOR_INTERVAL:
        return Estimate(distance, notes=notes)
    margin = _error_radius(sides)
    return Estimate(distance, (max(distance - margin, 0), distance + margin), notes)


def _profiles(batch: ImageBatch, floor: float) -> tuple[FloatArray, FloatArray]:
    """Return the rings' frequencies, and each image's power in each ring in decibels."""
    floor = as_number(floor, "floor", maximum=0)
    height, width, channels = batch.pixels.shape[1:]
    side = min(height, width)
    if side < _MIN_SIDE:
        raise InputError(f"Images of {height} × {width} are too small for a spectrum: use 4 × 4.")
    radii = np.hypot(fft.fftfreq(height)[:, np.newaxis], fft.rfftfreq(width))
    rings = np.floor(radii * side + 0.5 + 1e-9).astype(np.intp).ravel()  # halves round up
    # The real transform stores one of each mirrored pair of columns, which therefore counts twice.
    weights = np.tile(np.where(2 * np.arange(radii.shape[1]) % width == 0, 1.0, 2.0), height)
    weights /= np.bincount(rings, weights)[rings] * height * width
    ring_means = sparse.csr_array((weights, (rings, np.arange(len(rings)))))[1:]

    powers = []
    for block in batch.blocks():
        images = batch.scaled(block)
        transform = fft.rfft2(images[..., 0] if channels == 1 else images[..., :3] @ _LUMA)
        power = (transform.real**2 + transform.imag**2).reshape(len(images), -1)
        powers.append((ring_means @ power.T).T)
    with np.errstate(divide="ignore"):
        decibels = np.maximum(10 * np.log10(np.concatenate(powers)), floor)
    return np.arange(1, rings.max() + 1) / side, decibels


def _floor_notes(profiles: FloatArray, floor: float) -> tuple[str, ...]:
    floored = np.mean(profiles == floor)
    if floored < _FLOORED_SHARE_WORTH_A_NOTE:
        return ()
    return (
        f"{floored:.0%} of the rings lie below {floor:g} dB and count as that much. Lower the "
        "argument floor if detail that faint matters.",
    )


def _error_radius(sides: list[FloatArray]) -> float:
    """Return the 95th percentile of the root mean square of the gap's sampling error.

    Its square is a weighted sum of chi-squares, matched here to one (Satterthwaite), over an
    estimate of its own mean: hence an F distribution.
    """
    first, second = (np.cov(side, rowvar=False) / len(side) for side in sides)
    covariance = first + second
    trace = np.trace(covariance)
    if trace == 0:
        return 0.0
    freedom = trace**2 / np.sum(covariance**2)
    quantile = stats.f.ppf(0.95, freedom, freedom * (min(map(len, sides)) - 1))
    return float(np.sqrt(quantile * trace / len(covariance)))
