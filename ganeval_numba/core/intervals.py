"""Intervals for the mean of independent values, and for a share of independent trials."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import stdtrit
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
