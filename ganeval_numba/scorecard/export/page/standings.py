"""A comparison in a few sentences."""

from collections import defaultdict
from statistics import fmean

from ganeval_numba.diagnosis.words import listed
from ganeval_numba.scorecard.ranking import Comparison

_NAMES_LISTED = 5


def by_mean_rank(comparison: Comparison) -> list[str]:
    """Return the models from the best mean rank to the worst."""
    ranks = defaultdict(list)
    for metric in comparison.metrics:
        for standing in comparison.ranking(metric):
            is_sound = standing.score.status == "ok"
            ranks[standing.model].append(standing.rank if is_sound else len(comparison.cards))
    return sorted(comparison.cards, key=lambda model: fmean(ranks[model]))


def conclusions(comparison: Comparison) -> list[str]:
    """Say who is best overall and then on each metric, or among whom the samples cannot tell."""
    unbeaten = list(comparison.cards)
    outcomes: dict[str, list[str]] = defaultdict(list)
    for metric in comparison.metrics:
        ranks = {standing.model: standing.rank for standing in comparison.ranking(metric)}
        unbeaten = [model for model in unbeaten if ranks.get(model, 1) == 1]
        best = [model for model in comparison.cards if ranks.get(model) == 1]
        outcomes[_outcome(comparison, metric, best, len(ranks))].append(metric)
    return [
        _overall(unbeaten, len(comparison.cards), comparison.noun),
        *(f"On {listed(metrics, len(metrics))}, {text}." for text, metrics in outcomes.items()),
    ]


def _overall(unbeaten: list[str], models: int, noun: str) -> str:
    if not unbeaten:
        return f"No {noun} is best throughout: each is clearly beaten on some metric."
    if len(unbeaten) == models:
        return f"No {noun} is clearly better than another, on any metric."
    verb = "is" if len(unbeaten) == 1 else "are"
    return f"Only {_some_of(unbeaten)} {verb} not clearly beaten on any metric."


def _outcome(comparison: Comparison, metric: str, best: list[str], scored: int) -> str:
    if scored == 1:
        return f"only {best[0]} could be scored"
    if len(best) == 1:
        among = "" if scored == len(comparison.cards) else " of those that could be scored"
        return f"{best[0]} is clearly the best{among}"
    pairs = [comparison.difference(metric, best[0], rival) for rival in best[1:]]
    is_noise = all(
        pair.interval and not pair.is_clear and set(pair.statuses) == {"ok"} for pair in pairs
    )
    limit = f" {pairs[0].shortage}" if is_noise else ""
    return f"we cannot tell{limit} which of {_some_of(best)} is best"


def _some_of(models: list[str]) -> str:
    """List the models. A count of the others takes the last place, and so is never one."""
    return listed(models, _NAMES_LISTED - (len(models) > _NAMES_LISTED))
