"""Whether a shift, a factor or a change of spread turns the real values into the generated ones."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from ganeval_numba.base.checks import FloatArray

_SHARES = special.ndtr(np.linspace(-2, 2, 21))
# In squared standard errors a quantile: the misfit that chance explains, and a clear change.
_NOISE, _CLEAR = 2.0, 3.0
# The share of the whole difference that a good account may leave unexplained.
_UNEXPLAINED = 0.1


class QuantileFit(NamedTuple):
    """The simplest straight line through the generated quantiles against the real ones.

    Attributes
    ----------
    amount
        The shift, or the factor.
    slope
        That of the best line of any kind.
    is_good, is_clear
        Whether the line leaves little unexplained, and whether it explains more than chance would.
    is_large
        Whether the shift or the change of spread is more than slight.
    size
        The root mean square difference of the quantiles, as a share of the real ones' deviation.
    """

    kind: Literal["shift", "scale", "spread"]
    amount: float
    slope: float
    is_good: bool
    is_clear: bool
    is_large: bool
    size: float


def fit_quantiles(real: FloatArray, fake: FloatArray, *, has_zero: bool) -> QuantileFit:
    """Fit sorted values. Only for those that have a zero does a factor mean anything."""
    before, after = (np.quantile(side, _SHARES) for side in (real, fake))
    unit = np.ptp(before)
    if not unit:
        return QuantileFit("spread", 1, 1, is_good=False, is_clear=False, is_large=False, size=0)
    before, after = before / unit, after / unit
    errors = np.hypot(_errors(real), _errors(fake)) / unit
    # Rounded values give a quantile no error or a whole step, so each borrows from the others.
    weights = 1 / (
        errors**2 + np.mean(np.minimum(errors, np.median(errors) + 0.01) ** 2) / 2 + 1e-8
    )

    def mean(values: FloatArray) -> float:
        return float(np.average(values, weights=weights))

    def misfit(line: FloatArray) -> float:
        return float(np.mean(weights * (after - line) ** 2))

    centred = before - mean(before)
    shift, factor = mean(after - before), mean(after * before) / mean(before**2)
    slope = mean(centred * after) / mean(centred**2)
    whole, best = misfit(before), misfit(mean(after) + slope * centred)
    by_shift = misfit(before + shift)
    by_factor = misfit(factor * before) if has_zero and factor > 0 and before[0] >= 0 else np.inf
    enough = best + min(_NOISE, (whole - best) / 3) + (whole - best) * 0.02
    own = misfit(np.full_like(after, mean(after)))
    is_large = bool(abs(shift) > 0.1 * before.std() or not 0.85 < slope < 1 / 0.85)
    kind: Literal["shift", "scale", "spread"] = "spread"
    if by_shift <= enough and by_shift <= by_factor + _NOISE / 2:
        kind = "shift"
    elif by_factor <= enough:
        kind = "scale"
    return QuantileFit(
        kind,
        shift * unit if kind == "shift" else factor,
        slope,
        is_good=best <= _NOISE or (is_large and best <= _NOISE + _UNEXPLAINED * min(whole, own)),
        is_clear=whole - best > _CLEAR,
        is_large=is_large,
        size=float(np.sqrt(np.mean((after - before) ** 2)) / before.std()),
    )


def _errors(ascending: FloatArray) -> FloatArray:
    """Return each quantile's standard error, from the values two standard errors of rank away."""
    step = 2 * np.sqrt(_SHARES * (1 - _SHARES) / len(ascending))
    low, high = np.quantile(ascending, np.clip([_SHARES - step, _SHARES + step], 0, 1))
    return (high - low) / 4
