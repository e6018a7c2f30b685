"""Intervals for the mean of independent values, and for a share of independent trials."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import ndtri, stdtrit
from scipy.stats import binomtest

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.core.results import Estimate


def mean_estimate(
    values: FloatArray,
    *,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    notes: Iterable[str] = (),
) -> Estimate:
    """Return the mean and its 95 % t interval, cut to ``bounds``; one value has no interval."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return Estimate(mean, None, tuple(notes))
    margin = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values))
    low, high = np.clip([mean - margin, mean + margin], *bounds)
    return Estimate(mean, (low, high), tuple(notes))


def share_estimate(successes: int, trials: int, *, notes: tuple[str, ...] = ()) -> Estimate:
    """Return a share with Wilson's 95 % interval, which stays sound near 0 and 1."""
    wilson = binomtest(int(successes), trials).proportion_ci(method="wilson")
    return Estimate(successes / trials, (wilson.low, wilson.high), notes)


def skewed_mean(values: FloatArray, notes: tuple[str, ...]) -> Estimate:
    """Return a mean distance, with its t interval stretched towards the long tail.

    A sample that happens to lack the rare large values has both a low mean and a small spread.
    The stretch is the first term of the Cornish-Fisher expansion.
    """
    mean = mean_estimate(values, notes=notes)
    deviation = float(values.std())
    if mean.interval is None or deviation == 0:
        return mean
    skewness = float(np.mean(((values - mean.value) / deviation) ** 3))
    shift = deviation * skewness * (2 * ndtri(0.975) ** 2 + 1) / (6 * len(values))
    low, high = mean.interval
    return Estimate(mean.value, (max(low + min(shift, 0), 0), high + max(shift, 0)), notes)
