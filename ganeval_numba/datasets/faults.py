"""Stand-ins for generators with one known fault each, made from real digits.

A mode is a class. A ``distance`` is a root mean square over the pictures, in pixel values.
"""

from collections.abc import Collection

import numpy as np
from scipy import ndimage

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_count, as_number, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.datasets.digits import Digits


def memorise(digits: Digits, n: int, *, noise: float = 0.0, rng: Seed = 0) -> Digits:
    """Return ``n`` copies of the digits, repeating none until all have been used.

    ``noise`` is the standard deviation of Gaussian noise on each pixel, which hides the copies
    from a search for exact matches.
    """
    n = as_count(n, "n")
    noise = as_number(noise, "noise", minimum=0)
    generator = as_rng(rng)
    chosen = np.resize(generator.permutation(len(digits)), n)
    images = generator.normal(digits.images[chosen], noise)
    return Digits(np.clip(images, 0, 1), digits.labels[chosen])


def drop_modes(digits: Digits, keep: Collection[int]) -> Digits:
    """Return only the digits whose label is in ``keep``."""
    kept = np.isin(digits.labels, list(keep))
    if not kept.any():
        raise InputError(f"keep must name at least one of the digits' labels, not {keep!r}.")
    return Digits(digits.images[kept], digits.labels[kept])


def blur(digits: Digits, sigma: float) -> Digits:
    """Return the digits under a Gaussian blur whose standard deviation is ``sigma`` pixels."""
    sigma = as_number(sigma, "sigma", minimum=0, maximum=max(digits.images.shape[1:]))
    return Digits(ndimage.gaussian_filter(digits.images, (0, sigma, sigma)), digits.labels)


def mislabel(digits: Digits, share: float, *, rng: Seed = 0) -> Digits:
    """Return the same pictures, with the labels of a random ``share`` of them shuffled."""
    chosen = _choose(digits, share, rng)
    labels = digits.labels.copy()
    labels[np.sort(chosen)] = digits.labels[chosen]
    return Digits(digits.images, labels)


def thin_modes(digits: Digits, share: float, *, rng: Seed = 0) -> Digits:
    """Return the digits less a ``share`` of them, taken from one random class after another."""
    lost = _count(digits, share)
    turn = as_rng(rng).permutation(digits.labels.max() + 1)[digits.labels]
    kept = np.sort(np.argsort(turn, kind="stable")[lost:])
    return Digits(digits.images[kept], digits.labels[kept])


def invent_mode(digits: Digits, share: float, centre: FloatArray, *, rng: Seed = 0) -> Digits:
    """Move a random ``share`` of the digits from round their class's mean to round ``centre``."""
    chosen, images = _choose(digits, share, rng), digits.images.copy()
    images[chosen] = centre + within_modes(digits)[chosen]
    return Digits(images, digits.labels)


def add_outliers(digits: Digits, share: float, *, rng: Seed = 0) -> Digits:
    """Replace a random ``share`` of the pictures with uniformly random pixels."""
    generator = as_rng(rng)
    chosen, images = _choose(digits, share, generator), digits.images.copy()
    images[chosen] = generator.random(images[chosen].shape)
    return Digits(images, digits.labels)


def mix_in(digits: Digits, others: Digits, share: float, *, rng: Seed = 0) -> Digits:
    """Replace a random ``share`` of the digits with those in the same places of ``others``."""
    chosen = _choose(digits, share, rng)
    images, labels = digits.images.copy(), digits.labels.copy()
    images[chosen], labels[chosen] = others.images[chosen], others.labels[chosen]
    return Digits(images, labels)


def move(digits: Digits, directions: FloatArray, distance: float) -> Digits:
    """Move the pictures by ``distance`` along one direction each, or along one for all."""
    steps = np.broadcast_to(directions, digits.images.shape)
    scale = as_number(distance, "distance", minimum=0) / typical_length(steps)
    return Digits(digits.images + scale * steps, digits.labels)


def within_modes(digits: Digits) -> FloatArray:
    """Return each picture less the mean of its class."""
    offsets = digits.images.copy()
    for label in np.unique(digits.labels):
        offsets[digits.labels == label] -= digits.images[digits.labels == label].mean(axis=0)
    return offsets


def typical_length(images: FloatArray) -> float:
    """Return the root mean square of the pictures' Euclidean lengths."""
    return float(np.sqrt(np.sum(images**2) / len(images)))


def _choose(digits: Digits, share: float, rng: Seed) -> IntArray:
    return as_rng(rng).choice(len(digits), _count(digits, share), replace=False)


def _count(digits: Digits, share: float) -> int:
    return round(as_number(share, "share", minimum=0, maximum=1) * len(digits))
