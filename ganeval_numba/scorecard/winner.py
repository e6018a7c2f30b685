"""Which model is best overall.

One model beats another if a classifier clearly finds it harder to tell from real rows. Where there
is no such score, or it cannot decide, it must be clearly better on more scores than it is clearly
worse. A model that discloses real data beats none. All those differences hold at once with the
comparison's confidence, so equally good models get a winner no more often than that allows.
"""

from collections.abc import Sequence
from itertools import permutations
from statistics import fmean

from ganeval_numba.base.results import listed
from ganeval_numba.diagnosis import words
from ganeval_numba.display.names import some_of
from ganeval_numba.display.views import ComparisonView

_DECIDING = "detection"


def judged_metrics(comparison: ComparisonView) -> list[str]:
    """Return the metrics that are about how realistic the samples are, and not about copying."""
    rows = [comparison.metric(name) for name in comparison.metrics]
    about_realism = [
        row.name for row in rows if row.group != "generalisation" and not row.floor_suffices
    ]
    return about_realism or comparison.metrics


def standings(comparison: ComparisonView, disclosing: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return all the models, best first, and those that no other one beats."""
    metrics, models = judged_metrics(comparison), list(comparison.cards)
    losses = dict.fromkeys(models, 0)
    for first, second in permutations(models, 2):
        losses[second] += first not in disclosing and _beats(comparison, metrics, first, second)
    places = [
        {each.model: place for place, each in enumerate(comparison.ranking(name))}
        for name in ([_DECIDING] if _DECIDING in metrics else metrics)
    ]
    mean_place = {model: fmean(own.get(model, len(models)) for own in places) for model in models}
    order = sorted(
        models, key=lambda model: (model in disclosing, losses[model], mean_place[model])
    )
    honest = [model for model in order if model not in disclosing]
    return order, [model for model in honest if losses[model] == losses[honest[0]]]


def verdict(comparison: ComparisonView, best: Sequence[str], disclosing: Sequence[str]) -> str:
    """Say which model is best or which cannot be told apart, on what grounds, and which copy."""
    noun, metrics = comparison.noun, judged_metrics(comparison)
    verb = (
        "discloses real data, and so does"
        if len(disclosing) == 1
        else "disclose real data, and so do"
    )
    excluded = f"{some_of(list(disclosing))} {verb} not win." if disclosing else ""
    if not best:
        return f"No {noun} wins, since each one discloses real data."
    if len(best) > 1:
        are_measured = any(
            card[n].interval
            for card in comparison.cards.values()
            for n in metrics
            if n in card.scores
        )
        limit = "from these samples" if are_measured else "without intervals"
        opening = f"There is no clear winner: {some_of(best)} cannot be told apart {limit}."
        return f"{opening} {excluded}".strip()
    (winner,), card = best, comparison.cards[best[0]]
    rivals = [model for model in comparison.order if model != winner and model not in disclosing]
    if not rivals:
        return (
            f"{winner} wins as the only {noun} that was not found to disclose real data. {excluded}"
        )
    wins = [name for name in metrics if _better(comparison, name, winner, rivals[0]) == winner]
    grounds = (
        f"it is clearly better than {rivals[0]}, the next best, on {listed(wins or ['none'], 3)}"
    )
    if _DECIDING in wins:
        own, next_best = (
            words.percent(each[_DECIDING].value) for each in (card, comparison.cards[rivals[0]])
        )
        grounds = (
            f"a classifier picks out its rows {own} of the time, where guessing gives 50 % and "
            f"{rivals[0]}, the next best, gives {next_best}"
        )
    flaw = f"Its largest fault: {faults[0]}" if (faults := comparison.faults[winner]) else ""
    return " ".join(filter(None, [f"{winner} is the best {noun}: {grounds}.", flaw, excluded]))


def _beats(comparison: ComparisonView, metrics: list[str], first: str, second: str) -> bool:
    better = {name: _better(comparison, name, first, second) for name in metrics}
    if better.get(_DECIDING):
        return better[_DECIDING] == first
    return [*better.values()].count(first) > [*better.values()].count(second)


def _better(comparison: ComparisonView, metric: str, first: str, second: str) -> str | None:
    are_scored = all(metric in comparison.cards[model].scores for model in (first, second))
    return comparison.difference(metric, first, second).better if are_scored else None
