"""The report's data set and the exact distribution behind it."""

from functools import cache

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.models.mixture import GaussianMixture

_MEANS = ((0.2, 0.8), (0.8, 0.2))
_VARIANCE = 0.01
_ROWS = 4000
_AUTHORS_SEED = 7


def report_dataset() -> FloatArray:
    """Return the authors' own 4,000 points, with each column scaled to [0, 1]."""
    points = _unscaled_points()
    return (points - points.min(axis=0)) / np.ptp(points, axis=0)


def report_mixture() -> GaussianMixture:
    """Return p_r: the report's two Gaussians, under the scaling of :func:`report_dataset`."""
    points = _unscaled_points()
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    return GaussianMixture([0.5, 0.5], (_MEANS - low) / span, np.diag(_VARIANCE / span**2))


@cache
def _unscaled_points() -> FloatArray:
    # Algorithm 2, a point at a time: only this order of draws from the legacy generator, whose
    # stream NumPy has frozen, gives the authors' points.
    legacy = np.random.RandomState(_AUTHORS_SEED)
    points = np.empty((_ROWS, 2))
    for point in points:
        mean = _MEANS[0] if legacy.random_sample() < 0.5 else _MEANS[1]
        point[:] = mean + np.sqrt(_VARIANCE) * legacy.standard_normal(2)
    return points
