"""From the scores of several models, or of several methods' runs, to a comparison of them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ganeval_numba.base.errors import InputError
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.differences import Entry, differences, mean_of_runs
from ganeval_numba.scorecard.methods import MethodComparison, MethodDifference
from ganeval_numba.scorecard.ranking import Comparison
from ganeval_numba.scorecard.spread import Spread

_NUMBER = re.compile(r"-?\d[\d.,]*(e[+-]\d+)?")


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
            note = type(note)(f"{note} (This is in run {place}{more}.)")
        merged.append(note)
    return tuple(merged)
