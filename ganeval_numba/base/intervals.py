"""Intervals for the mean of independent values, and for a share of independent trials."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit
from scipy.stats import binomtest

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.results import Estimate


@dataclass(frozen=True)
class InfluencedEstimate(Estimate):
    """An estimate with each real and each generated row's influence on it, for ``compare``."""

    influences: list[FloatArray] = field(default_factory=list, compare=False)


def deviation(values: ArrayLike, *, ddof: int = 0) -> float:
    """Return the standard deviation, also of values whose squares overflow or vanish."""
    exponent = np.frexp(np.abs(values).max())[1]  # a power of two changes no digit
    return float(np.ldexp(np.std(np.ldexp(values, -exponent), ddof=ddof), exponent))


def mean_estimate(
    values: FloatArray,
    *,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    notes: Iterable[str] = (),
) -> Estimate:
    """Return the mean and its 95 % t interval, cut to ``bounds``; one value has no interval."""
    mean = float(np.clip(np.mean(values), *bounds))  # rounding can step outside
    if len(values) < 2:
        return Estimate(mean, None, tuple(notes))
    margin = stdtrit(len(values) - 1, 0.975) * deviation(values, ddof=1) / math.sqrt(len(values))
    low, high = np.clip([mean - margin, mean + margin], *bounds)
    return Estimate(mean, (low, high), tuple(notes))


def share_estimate(successes: int, trials: int, *, notes: tuple[str, ...] = ()) -> Estimate:
    """Return a share with Wilson's 95 % interval, which stays sound near 0 and 1."""
    wilson = binomtest(int(successes), trials).proportion_ci(method="wilson")
    return Estimate(successes / trials, (wilson.low, wilson.high), notes)


def interval_through_root(value: float, margin: float) -> tuple[float, float]:
    """Form the interval for the root of a squared distance, which is nearer to normal."""
    if value == 0:
        return 0.0, margin
    root = math.sqrt(value)
    return max(root - margin / (2 * root), 0) ** 2, (root + margin / (2 * root)) ** 2


def skewed_mean(values: FloatArray, notes: tuple[str, ...]) -> Estimate:
    """Return a mean distance, with its t interval stretched towards the long tail.

    A sample that happens to lack the rare large values has both a low mean and a small spread.
    The stretch is the first term of the Cornish-Fisher expansion.
    """
    mean = mean_estimate(values, notes=notes)
    spread = deviation(values)
    if mean.interval is None or spread == 0:
        return mean
    skewness = float(np.mean(((values - mean.value) / spread) ** 3))
    shift = spread * skewness * (2 * ndtri(0.975) ** 2 + 1) / (6 * len(values))
    low, high = mean.interval
    return Estimate(mean.value, (max(low + min(shift, 0), 0), high + max(shift, 0)), notes)
