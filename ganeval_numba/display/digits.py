"""Numbers rounded to the digits that their intervals support."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from ganeval_numba.base.results import Estimate

#: Significant digits where there is no interval to go by, and the most that an interval can ask.
_PLAIN_DIGITS, _MOST_DIGITS = 4, 10
#: A number gets a power of ten past so many decimals, or so many zeros before the point.
_MOST_DECIMALS, _MOST_ZEROS = 6, 4
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


class Rounded(NamedTuple):
    """An estimate as text. The interval is empty if there is none."""

    value: str
    interval: str


def rounded(estimates: Iterable[Estimate]) -> list[Rounded]:
    """Round estimates of one quantity. Those within one decimal of the finest all take its."""
    own = [(estimate, decimals_for(estimate)) for estimate in estimates]
    finest = max((decimals for estimate, decimals in own if _margin(estimate)), default=math.inf)
    return [_rounded(estimate, decimals + (decimals + 1 == finest)) for estimate, decimals in own]


def decimals_for(estimate: Estimate) -> int:
    """Return the decimals at which the interval's half-width is 3 to 30 units of the last one."""
    if not (margin := _margin(estimate)):
        return _decimals_at(estimate.value, _PLAIN_DIGITS)
    most = _decimals_at(max(abs(estimate.value), margin), _MOST_DIGITS)
    return min(-math.floor(math.log10(margin) - math.log10(3)), most)


def beside(value: float, estimate: Estimate) -> str:
    """Return a value to hold against an estimate, with two digits of its own unless it is tiny."""
    decimals = decimals_for(estimate)
    own = min(_decimals_at(value, 2), max(decimals + 2, _PLAIN_DIGITS)) if value else decimals
    return fixed(value, max(decimals, own))


def significant(value: float, digits: int) -> str:
    """Return a value with so many significant digits."""
    return fixed(value, _decimals_at(value, digits))


def fixed(value: float, decimals: int) -> str:
    """Return a value with so many decimals, which may be fewer than none."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if -_MOST_ZEROS <= decimals <= _MOST_DECIMALS:
        return f"{round(value, decimals):z.{max(decimals, 0)}f}".replace("-", "−")
    if not (units := round(Decimal(value).scaleb(decimals))):
        return "0"
    mantissa, _, power = f"{Decimal(units).scaleb(-decimals):e}".partition("e")
    return f"{mantissa.replace('-', '−')}×10{str(int(power)).translate(_RAISED)}"


def _rounded(estimate: Estimate, decimals: int) -> Rounded:
    ends = ", ".join(fixed(end, decimals) for end in estimate.interval or ())
    return Rounded(fixed(estimate.value, decimals), ends and f"[{ends}]")


def _margin(estimate: Estimate) -> float:
    """Return the mean length of the interval's finite arms, or 0 if it has none."""
    arms = [abs(end - estimate.value) for end in estimate.interval or ()]
    finite = [arm for arm in arms if math.isfinite(arm)]
    return sum(arm / len(finite) for arm in finite)


def _decimals_at(value: float, digits: int) -> int:
    is_plain = math.isfinite(value) and value != 0
    return digits - 1 - (math.floor(math.log10(abs(value))) if is_plain else 0)
