"""The error in a method's mean score that comes from having trained it only a few times."""

import math
from typing import NamedTuple

from scipy.special import ndtri, stdtrit

from ganeval_numba.metrics.catalogue import Direction

#: With fewer, only differences of many standard deviations can be found.
ENOUGH_RUNS = 5
#: A few runs easily miss the occasional bad one, and cannot show their own skewness. So the
#: interval allows for this much of it, towards the worse side.
_SKEWNESS = 1.0


class RunSpread(NamedTuple):
    """The standard deviation of a score over at least two runs, and which way is better."""

    deviation: float
    runs: int
    direction: Direction

    def arms(self, alpha: float) -> tuple[float, float]:
        """Return how far below and above the runs' mean the method's true mean may lie.

        It is Student's interval, stretched by the first term of the Cornish-Fisher expansion.
        The arms of two methods add in squares, each with its own degrees of freedom (Banerjee,
        1961). Unlike Welch's test, that keeps its level for any counts and spreads of normal runs.
        """
        plain = -stdtrit(self.runs - 1, alpha / 2) / math.sqrt(self.runs)
        stretch = _SKEWNESS * (2 * ndtri(alpha / 2) ** 2 + 1) / (6 * self.runs)
        below = plain + stretch * (self.direction != "lower")
        above = plain + stretch * (self.direction != "higher")
        return float(self.deviation * below), float(self.deviation * above)


def difference_arms(first: RunSpread, second: RunSpread, alpha: float) -> tuple[float, float]:
    """Return how far below and above the difference of two means the true one may lie.

    A few runs may agree by luck, while a rival's many runs show how much training varies. So no
    arm is shorter than in Student's test with the two spreads pooled.
    """
    freedom = first.runs + second.runs - 2
    pooled = math.hypot(*(s.deviation * math.sqrt((s.runs - 1) / freedom) for s in (first, second)))
    least = -stdtrit(freedom, alpha / 2) * pooled * math.sqrt(1 / first.runs + 1 / second.runs)
    (below, above), (other_below, other_above) = first.arms(alpha), second.arms(alpha)
    down, up = math.hypot(below, other_above), math.hypot(above, other_below)
    return float(max(down, least)), float(max(up, least))


def smallest_clear_gap(runs: int, alpha: float) -> float:
    """Return the least difference that so many runs can show, in their standard deviations."""
    return min(RunSpread(1.0, runs, "lower").arms(alpha))
