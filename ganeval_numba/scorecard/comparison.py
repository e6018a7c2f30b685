"""From the scores of several models, or of several methods' runs, to a comparison of them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import deviation
from ganeval_numba.base.results import STATUSES, Note, Score
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.metrics.novelty.copies import COPIES_LEVEL
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.methods import MethodComparison, MethodDifference
from ganeval_numba.scorecard.ranking import Comparison, Difference, shortfall
from ganeval_numba.scorecard.spread import RunSpread, Spread, difference_arms

_NUMBER = re.compile(r"-?\d[\d.,]*(e[+-]\d+)?")


class Entry(NamedTuple):
    """One model's score on one metric, and its sampling error if that is known.

    The score of a method is a mean, and ``between_runs`` is its further error.
    """

    model: str
    score: Score
    spread: Spread | None
    between_runs: RunSpread | None = None


class Scored(NamedTuple):
    """One model's card, and the sampling errors of its scores."""

    card: Scorecard
    spreads: Mapping[str, Spread]

    def entry(self, name: str, metric: str) -> Entry:
        """Return one of its scores as that of ``name``."""
        return Entry(name, self.card[metric], self.spreads.get(metric))


def of_models(models: Mapping[str, Scored], metrics: Sequence[Metric], alpha: float) -> Comparison:
    """Judge every pair of models."""
    entries = [
        (
            row,
            [
                model.entry(name, row.name)
                for name, model in models.items()
                if row.name in model.card
            ],
        )
        for row in metrics
    ]
    cards = {name: model.card for name, model in models.items()}
    return Comparison(cards, differences(entries, _fewest_rows(cards.values()), alpha), alpha)


def of_methods(
    methods: Mapping[str, Sequence[Scored]], metrics: Sequence[Metric], alpha: float
) -> MethodComparison:
    """Judge every pair of methods. A mean needs every run, as one that fails may be the worst."""
    means = {
        method: {
            row.name: mean_of_runs(method, row, [run.entry(method, row.name) for run in scored])
            for row in metrics
            if all(row.name in run.card for run in scored)
        }
        for method, scored in methods.items()
    }
    runs = {method: tuple(run.card for run in scored) for method, scored in methods.items()}
    cards = {method: _mean_card(method, means[method], runs[method]) for method in methods}
    entries = [
        (row, [each[row.name] for each in means.values() if row.name in each]) for row in metrics
    ]
    pairs = differences(entries, _fewest_rows(cards.values()), alpha)
    return MethodComparison(cards, tuple(MethodDifference.of(p, runs) for p in pairs), alpha, runs)


def _fewest_rows(cards: Iterable[Scorecard]) -> int:
    return min(filter(None, (card.inputs["fake"].rows for card in cards)), default=0)


def _mean_card(method: str, means: Mapping[str, Entry], runs: Sequence[Scorecard]) -> Scorecard:
    skipped = {
        name: why if all(name in run.skipped for run in runs) else f"Run {place} lacks it. {why}"
        for place, card in enumerate(runs, 1)
        for name, why in card.skipped.items()
    }
    if not means:
        raise InputError(
            f"No metric can run on every run of {method}. {' '.join(skipped.values())}"
        )
    scores = {
        name: entry.score.noted(*_once_each([run[name].notes for run in runs]))
        for name, entry in means.items()
    }
    first = runs[0]
    return Scorecard(
        scores,
        skipped,
        {**first.inputs, "fake": replace(first.inputs["fake"], name=method)},
        first.settings,
        _once_each([run.notes for run in runs]),
        reading=["These are means over runs. Each run's own card has its reading."],
        verdict="These are means over runs. Each run's own card has its verdict.",
        own_metrics=first.own_metrics,
    )


def _once_each(notes: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Merge the runs' notes. Of those that differ only in their numbers, one stands for all."""
    alike: dict[tuple[str, int], dict[int, str]] = {}
    for place, own in enumerate(notes, 1):
        patterns = [_NUMBER.sub("", note) for note in own]
        for index, (note, pattern) in enumerate(zip(own, patterns, strict=True)):
            # Two notes of one run are about different things, however alike they are.
            alike.setdefault((pattern, patterns[:index].count(pattern)), {})[place] = note
    merged = []
    for said in alike.values():
        (place, note), *others = said.items()
        if len(said) < len(notes) or len(set(said.values())) > 1:
            more = f", and likewise in {len(others)} more" * bool(others)
            text = f"{note} (This is in run {place}{more}.)"
            note = type(note)(text, note.code) if isinstance(note, Note) else text
        merged.append(note)
    return tuple(merged)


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
    headroom = math.inf if score.status == "lower bound" else spread.headroom
    low, high = np.clip([score.value - below, score.value + above + headroom], *metric.bounds)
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
    if not (first.spread and second.spread) or "unreliable" in statuses:
        return undecided
    if math.isinf(min(first.spread.headroom, second.spread.headroom)):
        return undecided
    margin = (first.spread - second.spread).margin(alpha)
    down, up = (math.hypot(margin, arm) for arm in _run_arms(first, second, alpha))
    if down == 0 and value != 0:  # parts that never vary prove nothing
        return undecided
    # The truth behind a lower bound may be any higher, which opens that end of the difference. Two
    # bounds that charge impossible rows alike are compared as they are charged.
    are_charged = metric.name == "reverse_kl" and "ok" not in statuses
    if "ok" not in statuses and not are_charged:
        return undecided
    above, below = (
        math.inf if entry.score.status == "lower bound" and not are_charged else spread.headroom
        for entry, spread in ((first, first.spread), (second, second.spread))
    )
    low, high = value - down - below, value + up + above
    found = replace(undecided, interval=(low, high))
    best, other = sorted((first, second), key=lambda entry: shortfall(metric, entry.score))
    if metric.floor_suffices and not _is_above_the_floor(other, alpha):
        return found
    is_decided = found.is_clear and (
        metric.direction != "match" or _is_nearer_the_floor(best, other, rows, alpha)
    )
    return replace(found, better=best.model) if is_decided else found


def _is_above_the_floor(entry: Entry, alpha: float) -> bool:
    """Whether a score is clearly worse than its floor, which is taken to be as noisy as it is."""
    assert entry.spread is not None
    excess = entry.score.value - (entry.score.floor or 0)
    is_proved = entry.score.pvalue is not None and entry.score.pvalue <= COPIES_LEVEL
    return is_proved or excess > math.sqrt(2) * entry.spread.margin(alpha)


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
