"""Which differences between models, or between methods, the samples can tell from noise."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.intervals import deviation
from ganeval_numba.base.results import STATUSES, Score
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.scorecard.ranking import Difference, shortfall
from ganeval_numba.scorecard.run_spread import RunSpread, difference_arms
from ganeval_numba.scorecard.spread import Spread


class Entry(NamedTuple):
    """One model's score on one metric, and its sampling error if that is known.

    The score of a method is a mean, and ``between_runs`` is its further error.
    """

    model: str
    score: Score
    spread: Spread | None
    between_runs: RunSpread | None = None


def mean_of_runs(method: str, metric: Metric, runs: Sequence[Entry]) -> Entry:
    """Return a method's mean score, with the worst status of its runs and none of their notes.

    The runs share their real rows, so their spread misses that noise. The sampling error is
    therefore added whole, which counts the noise of the generated rows twice and errs on the safe
    side.
    """
    values = [run.score.value for run in runs]
    floors = [run.score.floor for run in runs if run.score.floor is not None]
    score = Score(
        fmean(values),
        floor=fmean(floors) if floors else None,
        floor_rows=runs[0].score.floor_rows,
        status=max((run.score.status for run in runs), key=STATUSES.index),
    )
    spreads = [run.spread for run in runs if run.spread]
    if len(runs) < 2 or len(spreads) < len(runs) or not math.isfinite(score.value):
        return Entry(method, score, None)
    spread = Spread.of_mean(spreads)
    between_runs = RunSpread(deviation(values, ddof=1), len(runs), metric.direction)
    below, above = (math.hypot(spread.margin(), arm) for arm in between_runs.arms(0.05))
    low, high = np.clip(
        [score.value - below, score.value + above + spread.headroom], *metric.bounds
    )
    return Entry(method, replace(score, interval=(low, high)), spread, between_runs)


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
    down, up = (math.hypot(margin, arm) for arm in _run_arms(first, second, alpha))
    if down == 0 and value != 0:  # parts that never vary prove nothing
        return undecided
    # The truth behind a lower bound may be any higher, which opens that end of the difference.
    above, below = (
        math.inf if entry.score.status == "lower bound" else spread.headroom
        for entry, spread in ((first, first.spread), (second, second.spread))
    )
    low, high = value - down - below, value + up + above
    found = replace(undecided, interval=(low, high))
    best, other = sorted((first, second), key=lambda entry: shortfall(metric, entry.score))
    is_decided = found.is_clear and (
        metric.direction != "match" or _is_nearer_the_floor(best, other, rows, alpha)
    )
    return replace(found, better=best.model) if is_decided else found


def _run_arms(first: Entry, second: Entry, alpha: float) -> tuple[float, float]:
    """Return how much lower and higher other training runs could make a difference."""
    if first.between_runs and second.between_runs:
        return difference_arms(first.between_runs, second.between_runs, alpha)
    return 0.0, 0.0


def _is_nearer_the_floor(near: Entry, far: Entry, rows: int, alpha: float) -> bool:
    """Whether the floor lies clearly on one side of the midpoint of two different scores.

    The floor is an estimate too. It is taken to be as noisy as the score nearer to it would be on
    as few rows.
    """
    floor, floor_rows = near.score.floor, near.score.floor_rows
    are_sound = near.score.status == far.score.status == "ok"
    if floor is None or floor_rows is None or not (near.spread and far.spread and are_sound):
        return False
    runs = near.between_runs.runs if near.between_runs else 1  # the floor is not a mean of runs
    floor_variance = runs * near.spread.variance * max(rows / floor_rows[1], 1)
    total = near.spread + far.spread + Spread(4 * floor_variance)
    margin = math.hypot(total.margin(alpha), max(_run_arms(near, far, alpha)))
    return abs(near.score.value + far.score.value - 2 * floor) > margin
