"""A card or a comparison as a paper's table, with the metrics and names that the author wants."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.display import layouts
from ganeval_numba.display.model import MetricNames, Rows, Table
from ganeval_numba.display.names import in_words, without_shared_path
from ganeval_numba.display.views import CardView, ComparisonView

_FLOOR = "A floor is what real samples score in a model's place, at the sample sizes shown."


def of_card(card: CardView, metrics: MetricNames, names: Mapping[str, str] | None) -> Table:
    """Return a card's table, with its protocol as the start of the legend."""
    labels = _metric_labels(card, list(card), metrics, _checked(names, card))
    table = layouts.card_table(card, labels)
    floor = [_FLOOR] * any(card[name].floor is not None for name in labels)
    return replace(table, legend=[card.protocol, *table.legend, *floor])


def of_comparison(
    comparison: ComparisonView, metrics: MetricNames, names: Mapping[str, str] | None, rows: Rows
) -> Table:
    """Return a comparison's table, with its protocol as the start of the legend."""
    as_choice(rows, "rows", (None, "models", "methods", "metrics"))
    names = _checked(names, [*comparison.cards, *comparison.metrics])
    short, _ = without_shared_path(comparison.cards)
    models = {model: names.get(model, short[model]) for model in comparison.cards}
    first = next(iter(comparison.cards.values()))
    labels = _metric_labels(first, comparison.metrics, metrics, names)
    shown = comparison.renamed(models)
    table = layouts.comparison_table(shown, labels, rows)
    floor = [_FLOOR] * any(shown.ranking(name)[0].score.floor is not None for name in labels)
    return replace(table, legend=[shown.protocol, *table.legend, *floor, *shown.caveats])


def _checked(names: Mapping[str, str] | None, known: Iterable[str]) -> dict[str, str]:
    if not isinstance(names, Mapping | None):
        raise InputError("names must map present names to new ones, as {'fid': 'FD'} does.")
    known = list(known)
    return {
        as_choice(str(old), "A key of names", known): str(new) for old, new in (names or {}).items()
    }


def _metric_labels(
    card: CardView, scored: list[str], wanted: MetricNames, names: Mapping[str, str]
) -> dict[str, str]:
    if isinstance(wanted, str):
        wanted = [name.strip() for name in wanted.split(",")]
    chosen = scored if wanted is None else [as_choice(name, "metrics", scored) for name in wanted]
    if not chosen:
        raise InputError(f"metrics is empty. Name some of {', '.join(scored)}.")
    return {
        name: names.get(name, name if name in card.own_metrics else in_words(name))
        for name in chosen
    }
