"""Which differences between models the samples can tell from noise."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from ganeval_numba.core.results import Score
from ganeval_numba.metrics.declaration import Metric
from ganeval_numba.scorecard.ranking import Difference, shortfall
from ganeval_numba.scorecard.spread import Spread


class Entry(NamedTuple):
    """One model's score on one metric, and its sampling error if that is known."""

    model: str
    score: Score
    spread: Spread | None


def differences(
    entries: Sequence[tuple[Metric, Sequence[Entry]]], rows: int, alpha: float
) -> tuple[Difference, ...]:
    """Judge every pair of models on every metric, sharing ``alpha`` among all the judgements."""
    pairs = [(metric, *pair) for metric, models in entries for pair in combinations(models, 2)]
    return tuple(_difference(*pair, rows, alpha / len(pairs)) for pair in pairs)


def _difference(metric: Metric, first: Entry, second: Entry, rows: int, alpha: float) -> Difference:
    value = first.score.value - second.score.value
    statuses = first.score.status, second.score.status
    undecided = Difference(metric.name, first.model, second.model, value, None, None, statuses)
    if not (first.spread and second.spread) or "unreliable" in statuses or "ok" not in statuses:
        return undecided
    margin = (first.spread - second.spread).margin(alpha)
    if margin == 0 and value != 0:  # parts that never vary prove nothing
        return undecided
    # The truth behind a lower bound may be any higher, which opens that end of the difference.
    above, below = (
        math.inf if entry.score.status == "lower bound" else spread.headroom
        for entry, spread in ((first, first.spread), (second, second.spread))
    )
    low, high = value - margin - below, value + margin + above
    found = replace(undecided, interval=(low, high))
    best, other = sorted((first, second), key=lambda entry: shortfall(metric, entry.score))
    is_decided = found.is_clear and (
        metric.direction != "match" or _is_nearer_the_floor(best, other, rows, alpha)
    )
    return replace(found, better=best.model) if is_decided else found


def _is_nearer_the_floor(near: Entry, far: Entry, rows: int, alpha: float) -> bool:
    """Whether the floor lies clearly on one side of the midpoint of two different scores.

    The floor is an estimate too. It is taken to be as noisy as the score nearer to it would be on
    as few rows.
    """
    floor, floor_rows = near.score.floor, near.score.floor_rows
    are_sound = near.score.status == far.score.status == "ok"
    if floor is None or floor_rows is None or not (near.spread and far.spread and are_sound):
        return False
    floor_variance = near.spread.variance * max(rows / floor_rows[1], 1)
    total = near.spread + far.spread + Spread(4 * floor_variance)
    return abs(near.score.value + far.score.value - 2 * floor) > total.margin(alpha)
