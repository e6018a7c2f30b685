"""Sampling error, in a form that serves both one score and the difference of two.

Resampling with replacement would repeat rows, and a repeat is a neighbour at distance zero. So a
metric without an interval of its own is computed on disjoint parts of the rows, which are
independent samples, and its variance there is scaled to the full size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate
from ganeval_numba.metrics.catalogue import Direction, Metric

#: For an interval, each shuffle cuts both sets into this many parts.
PARTS = 5
#: With as many shuffles as parts, a metric on all pairs costs as much again as it did.
SHUFFLES = 5
#: Noise that does not shrink comes from fits whose cost does not shrink either.
UNSCALED_SHUFFLES = 2
#: Smaller parts say too little about the whole.
MIN_PART_ROWS = 10


@dataclass(frozen=True, eq=False)
class Spread:
    """The sampling error of a score. Its variance is ``own + shared @ shared``.

    Attributes
    ----------
    own
        The variance that is independent from one model to the next.
    shared
        One deviation for each real row, or each part of them. What two models have in common here
        cancels in their difference.
    freedom
        The degrees of freedom of that variance.
    headroom
        How much higher still the truth may be, through a bias.
    is_own_generated
        Whether ``own`` is known to come from the generated rows alone.
    """

    own: float
    shared: FloatArray = field(default_factory=lambda: np.zeros(1))
    freedom: float = math.inf
    headroom: float = 0.0
    is_own_generated: bool = False

    @property
    def variance(self) -> float:
        """The whole variance."""
        return self.own + float(np.sum(self.shared**2))

    def margin(self, alpha: float = 0.05) -> float:
        """Return the half-width of the interval that misses with chance ``alpha``."""
        return float(stdtrit(self.freedom, 1 - alpha / 2)) * math.sqrt(self.variance)

    @classmethod
    def of_mean(cls, spreads: Sequence["Spread"]) -> "Spread":
        """Return the error of the mean of several models' scores.

        Noise that may come from the real rows does not average out, since the models share them.
        """
        total, count = sum(spreads[1:], start=spreads[0]), len(spreads)
        headroom = sum(spread.headroom for spread in spreads) / count
        independent = count if all(spread.is_own_generated for spread in spreads) else 1
        return cls(total.own / count / independent, total.shared / count, total.freedom, headroom)

    def __add__(self, other: "Spread") -> "Spread":
        freedom = min(self.freedom, other.freedom)
        return Spread(self.own + other.own, self.shared + other.shared, freedom)

    def __sub__(self, other: "Spread") -> "Spread":
        return self + Spread(other.own, -other.shared, other.freedom)


def cut_into_parts(rows: int, generator: np.random.Generator) -> list[IntArray]:
    """Return ``SHUFFLES`` runs of ``PARTS`` disjoint sets of row numbers."""
    shuffles = (generator.permutation(rows) for _ in range(SHUFFLES))
    return [np.sort(part) for order in shuffles for part in np.array_split(order, PARTS)]


def from_parts(
    metric: Metric, value: float, on_parts: FloatArray, rows: tuple[int, int]
) -> tuple[tuple[float, float], Spread]:
    """Return the interval and error of a ``value`` from so many real and generated ``rows``."""
    if metric.is_builtin and (0 < abs(value) < 1e-150 or 1e150 < abs(value) < math.inf):
        raise InputError(
            f"{metric.name} is {value:.3g}, so its variance escapes float64. Rescale the features."
        )
    if metric.uncertainty in ("real share", "fake share"):
        ends, spread = share_error(value, rows[metric.uncertainty == "fake share"], on_parts)
    elif metric.uncertainty == "squares":
        ends, spread = root_error(value, on_parts)
    else:
        spread = spread_of_parts(on_parts, shrinks=metric.uncertainty == "parts")
        ends = value - spread.margin(), value + spread.margin()
    low, high = np.clip(ends, *metric.bounds)
    return (low, high), spread


def spread_of_parts(values: FloatArray, *, shrinks: bool = True) -> Spread:
    """Return the full-size error from a metric's values on parts, listed shuffle by shuffle."""
    table = values.reshape(-1, PARTS)
    freedom = len(table) * (PARTS - 1)
    deviations = (table - table.mean(axis=1, keepdims=True)).ravel()
    return Spread(0.0, deviations / math.sqrt(freedom * (PARTS if shrinks else 1)), freedom)


def spread_of_influences(real: FloatArray, fake: FloatArray) -> Spread:
    """Return the error from each row's first-order effect. Real statistics have no rows."""
    shared = real / math.sqrt(len(real) * (len(real) - 1)) if len(real) else np.zeros(1)
    return Spread(float(fake.var(ddof=1)) / len(fake), shared, is_own_generated=True)


def spread_of_estimate(estimate: Estimate) -> Spread:
    """Return the error that a 95 % interval implies.

    What the upper arm has beyond the lower is an allowance for reading low, and no noise. A lower
    arm that is cut off at zero says too little, so the longer one then stands for both.
    """
    low, high = estimate.interval or (-math.inf, math.inf)
    below, above = estimate.value - low, high - estimate.value
    arm = below if low > 0 or estimate.status == "lower bound" else max(below, above)
    return Spread((arm / Spread(1.0).margin()) ** 2, headroom=max(above - arm, 0))


def root_error(root: float, values: FloatArray) -> tuple[tuple[float, float], Spread]:
    """Return the interval and error of a root mean square, from its ``values`` on parts.

    The parts' larger bias adds to the square. Under the root it would damp their spread.
    """
    unit = max(root, float(values.max())) or 1.0  # so that no square overflows or vanishes
    squares = spread_of_parts((values / unit) ** 2)
    square, margin = (root / unit) ** 2, squares.margin()
    low, high = (unit * math.sqrt(max(square + step, 0)) for step in (-margin, margin))
    slope = (high - low) / (2 * margin) if margin else 0.0
    return (low, high), Spread(0.0, slope * squares.shared, squares.freedom)


def share_error(share: float, rows: int, values: FloatArray) -> tuple[tuple[float, float], Spread]:
    """Return the interval and error of a share of ``rows`` rows, from its ``values`` on parts.

    The parts may lie nearer to 0 or 1 than the whole, where a share varies less. On the arcsine
    scale that makes no difference, so there they give the number of independent rows that the
    share is worth. Wilson's interval for so many rows stays valid at 0 and 1.
    """
    angles = spread_of_parts(np.arcsin(np.sqrt(values)))
    shortfall = max(1 / (4 * rows) - angles.variance, 0)  # never surer than a plain count
    angles = Spread(shortfall, angles.shared, angles.freedom)
    width = 4 * angles.margin() ** 2  # the squared quantile over the effective rows
    centre = (share + width / 2) / (1 + width)
    margin = math.sqrt(width * share * (1 - share) + width**2 / 4) / (1 + width)
    slope = 2 * math.sqrt(centre * (1 - centre))
    spread = Spread(slope**2 * angles.own, slope * angles.shared, angles.freedom)
    return (min(centre - margin, share), max(centre + margin, share)), spread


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
