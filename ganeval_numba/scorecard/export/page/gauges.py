"""Where to draw values, intervals and floors in the small gauges beside the page's numbers."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ganeval_numba.base.results import Score
from ganeval_numba.metrics.declaration import Metric


class Scale(NamedTuple):
    """The values at the two ends of a gauge."""

    low: float
    high: float

    def percent(self, value: float) -> float:
        """Return a value's distance from the left end."""
        share = (value - self.low) / (self.high - self.low)
        return round(100 * min(max(share, 0), 1), 1)


def scale_of(metric: Metric, scores: Iterable[Score]) -> Scale:
    """Return the metric's whole range if that is finite, or else one that holds zero and these."""
    low, high = metric.bounds
    if math.isfinite(high - low):
        return Scale(low, high)
    marks = [mark for s in scores for mark in (s.value, s.floor, *(s.interval or ()))]
    finite = [max(low, 0), *(mark for mark in marks if mark is not None and math.isfinite(mark))]
    return Scale(min(finite), max(finite) if max(finite) > min(finite) else min(finite) + 1)
