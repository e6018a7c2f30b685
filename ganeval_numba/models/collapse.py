"""Noticing that a generator makes only a small part of its training data."""

import warnings

import numpy as np
from scipy.spatial.distance import cdist

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import GanevalWarning
from ganeval_numba.models.gan import GAN

_ROWS = 500
_LEAST_SPREAD = 0.5
# Neighbourhoods this wide overlook thin streaks through every mode, which the report accepts.
_NEIGHBOURHOOD = 1 / 3
# A row is neglected if its neighbourhood gets less than this part of its due.
_LEAST_SERVICE = 0.2
_MOST_NEGLECTED = 0.35


class CollapseWarning(GanevalWarning):
    """:func:`train_gan` ended with a generator that misses much of its training data."""


def warn_if_collapsed(gan: GAN, data: FloatArray) -> None:
    """Warn the caller's caller if G's rows are far too alike, or far from much of ``data``."""
    rng = np.random.default_rng(0)  # not the caller's, whose later draws must not depend on this
    real, fake = data[rng.permutation(len(data))[:_ROWS]], gan.sample(_ROWS, rng)
    if symptom := collapse_symptom(real, fake):
        warnings.warn(
            f"Training has collapsed: {symptom}. Use fit_gan, which needs no tuning, or try "
            "another seed, more steps, or data scaled to about unit range.",
            CollapseWarning,
            stacklevel=3,
        )


def collapse_symptom(real: FloatArray, fake: FloatArray) -> str | None:
    """Say how ``fake`` fails to span ``real``, if it does."""
    ranges = np.ptp(real, axis=0)
    if not (varying := ranges > 0).any():
        return None
    real, fake = (rows[:, varying] / ranges[varying] for rows in (real, fake))
    spread = np.median(fake.std(axis=0) / real.std(axis=0))
    if spread < _LEAST_SPREAD:
        return f"in a typical column, generated rows have {spread:.1%} of the data's spread"
    # Tied rows would have a radius of zero, which no generator can meet.
    radii = np.quantile(cdist(real, real), _NEIGHBOURHOOD, axis=1, keepdims=True).clip(0.1)
    shares = (cdist(real, fake) <= radii).mean(axis=1)
    if (neglected := np.mean(shares < _LEAST_SERVICE * _NEIGHBOURHOOD)) > _MOST_NEGLECTED:
        return f"{neglected:.0%} of the training rows have next to no generated rows near them"
    return None
