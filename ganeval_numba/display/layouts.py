"""Cards and comparisons as tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ganeval_numba.base.results import Estimate, Score
from ganeval_numba.display import digits, text
from ganeval_numba.display.model import Cell, Rows, Table
from ganeval_numba.display.views import CardView, ComparisonView
from ganeval_numba.metrics.catalogue import Metric

#: The characters that fit across a page in the type of its footnotes.
_PAGE_WIDTH = 80
_NAME_LENGTH = 40

_ARROWS = {"lower": "↓", "higher": "↑", "match": "→"}
_AIMS = {"lower": "lower", "higher": "higher", "match": "nearer to the floor"}
_MARKS = {"ok": "{}", "lower bound": "≥\N{NO-BREAK SPACE}{}", "unreliable": "{}†"}
_CAVEATS = {
    "lower bound": "≥ marks a lower bound: the truth may be far higher.",
    "unreliable": "† marks an unreliable value.",
}


def card_table(card: CardView, labels: Mapping[str, str]) -> Table:
    """Return a row for each metric that has a label, under the card's headings."""
    rows: list[list[Cell]] = []
    for title, members in card.sections().items():
        if shown := [name for name in members if name in labels]:
            rows.append([Cell(title)])
            rows += [_score_row(card[name], card.metric(name), labels[name]) for name in shown]
    header = ["Metric", "Value", "95 % interval", "p", "Floor", "Floor's rows"]
    legend = _key(map(card.metric, labels), [card[name] for name in labels])
    return Table(list(map(Cell, header)), rows, legend).without_empty_columns()


def full_card_table(card: CardView) -> Table:
    """Return every score with four digits and its caveats in words, as a terminal shows them."""
    rows: list[list[Cell]] = []
    for title, members in card.sections().items():
        rows.append([Cell(title)])
        for name in members:
            score, direction = card[name], card.metric(name).direction_text
            pvalue = "" if score.pvalue is None else f"{score.pvalue:.2g}"
            value = text.number(score.value), text.span(score.interval), text.caveat(score.status)
            floor = text.number(score.floor), _floor_rows(score)
            rows.append(list(map(Cell, (name, *value, pvalue, *floor, direction))))
    header = ["", "value", "95 % interval", "status", "p", "floor", "floor's rows", "better"]
    return Table(list(map(Cell, header)), rows).without_empty_columns()


def ranking_table(comparison: ComparisonView) -> Table:
    """Return, metric by metric, each model's rank, value and distance from the first."""
    rows: list[list[Cell]] = []
    for metric in comparison.metrics:
        standings = comparison.ranking(metric)
        leader, _, best = standings[0]
        floor = f"; floor {text.number(best.floor)} at {_floor_rows(best)} rows" * (
            best.floor is not None
        )
        rows.append(
            [Cell(f"{metric} ({comparison.metric(metric).direction_text} is better{floor})")]
        )
        for standing in standings:
            model, _, score = standing
            value = f"{text.number(score.value)} {text.caveat(score.status)}".strip()
            cells = [
                comparison.label(model),
                standing.rank_text,
                value,
                text.span(score.interval),
                "",
                "",
                "",
            ]
            if model != leader:
                pair = comparison.difference(metric, model, leader)
                verdict = "worse" if pair.better == leader else pair.verdict
                cells[-3:] = text.number(pair.value), text.span(pair.interval), verdict
            rows.append(list(map(Cell, cells)))
    header = ["", "rank", "value", "95 % interval", "minus the first", "its interval", "verdict"]
    level = (
        f"A {comparison.noun}'s rank is one more than the number of {comparison.noun}s that are "
        "clearly better. The intervals of the differences all hold at once with "
        f"{100 * (1 - comparison.alpha):g} % confidence."
    )
    return Table(list(map(Cell, header)), rows, [level])


def column_table(records: Sequence[Mapping[str, Any]]) -> Table:
    """Return a row for each of a card's records of a column."""
    keys = ("shape", "shape_floor", "relations", "relations_floor")
    rows = [
        [Cell(str(record["column"])[:_NAME_LENGTH])]
        + [Cell("" if record[key] is None else f"{record[key]:.3f}") for key in keys]
        for record in records
    ]
    header = ["Columns, worst first", "Shape", "Floor", "Relations", "Floor"]
    return Table(list(map(Cell, header)), rows).without_empty_columns()


def comparison_table(
    comparison: ComparisonView, metrics: Mapping[str, str], rows: Rows = None
) -> Table:
    """Return each model's value and interval on each metric that has a label in ``metrics``.

    By default the models are the rows, unless that is too wide and the other way is narrower.
    """
    floors = [_floor(comparison, metric) for metric in metrics]
    header = [Cell("Metric"), *map(Cell, comparison.cards), Cell("Floor")]
    body = [
        [_label(comparison.metric(metric), label), *_standings(comparison, metric), floor]
        for (metric, label), floor in zip(metrics.items(), floors, strict=True)
    ]
    table = Table(header, body, _comparison_key(comparison, list(metrics))).without_empty_columns()
    turned = table.transposed(comparison.noun.capitalize())
    is_too_wide = turned.width > max(_PAGE_WIDTH, table.width)
    return table if rows == "metrics" or (rows is None and is_too_wide) else turned


def difference_table(comparison: ComparisonView) -> Table:
    """Return, metric by metric, how far each model lies from the first, and the verdict."""
    rows: list[list[Cell]] = []
    for metric in comparison.metrics:
        leader, *others = (standing.model for standing in comparison.ranking(metric))
        pairs = [comparison.difference(metric, model, leader) for model in others]
        numbers = digits.rounded(Estimate(pair.value, pair.interval) for pair in pairs)
        rows += [[Cell(f"{metric}, minus that of {leader}")]] if pairs else []
        rows += [
            list(map(Cell, (pair.first, *number, pair.verdict)))
            for pair, number in zip(pairs, numbers, strict=True)
        ]
    header = [comparison.noun.capitalize(), "Difference", "Interval", "Verdict"]
    return Table(list(map(Cell, header)), rows, word_columns=["Verdict"])


def _score_row(score: Score, metric: Metric, label: str) -> list[Cell]:
    (number,) = digits.rounded([score])
    return [
        _label(metric, label),
        Cell(_MARKS[score.status].format(number.value)),
        Cell(number.interval),
        Cell("" if score.pvalue is None else digits.significant(score.pvalue, 2)),
        Cell("" if score.floor is None else digits.beside(score.floor, score)),
        Cell(_floor_rows(score)),
    ]


def _label(metric: Metric, label: str) -> Cell:
    return Cell(f"{label}\N{NO-BREAK SPACE}{_ARROWS[metric.direction]}")


def _standings(comparison: ComparisonView, metric: str) -> list[Cell]:
    scores = {standing.model: standing.score for standing in comparison.ranking(metric)}
    best = comparison.best(metric)
    cells = {
        model: Cell(_MARKS[score.status].format(number.value), number.interval, model in best)
        for (model, score), number in zip(
            scores.items(), digits.rounded(scores.values()), strict=True
        )
    }
    return [cells.get(model, Cell("–")) for model in comparison.cards]


def _floor(comparison: ComparisonView, metric: str) -> Cell:
    score = comparison.cards[comparison.ranking(metric)[0].model][metric]
    if score.floor is None:
        return Cell()
    sizes = _floor_rows(score)
    return Cell(digits.beside(score.floor, score), sizes and f"({sizes})")


def _floor_rows(score: Score) -> str:
    return " v ".join(f"{rows:,}" for rows in score.floor_rows or () if rows)


def _comparison_key(comparison: ComparisonView, metrics: Sequence[str]) -> list[str]:
    scores = [standing.score for metric in metrics for standing in comparison.ranking(metric)]
    are_judged = [bool(comparison.best(metric)) for metric in metrics]
    sentences = ["Brackets hold 95 % intervals."] if any(s.interval for s in scores) else []
    if any(are_judged):
        sentences.append(
            "Bold marks all that cannot be told from the best, with "
            f"{100 * (1 - comparison.alpha):g} % confidence over all pairs and metrics."
        )
    if not all(are_judged):
        sentences.append("Where nothing is bold, the values cannot show which is best.")
    return sentences + _key(map(comparison.metric, metrics), scores)


def _key(metrics: Iterable[Metric], scores: Sequence[Score]) -> list[str]:
    """Explain the arrows and marks that a table of these scores has."""
    directions = {metric.direction for metric in metrics}
    aims = [f"{_ARROWS[key]} {aim} is better" for key, aim in _AIMS.items() if key in directions]
    statuses = {score.status for score in scores}
    caveats = [sentence for status, sentence in _CAVEATS.items() if status in statuses]
    return [f"Arrows: {', '.join(aims)}.", *caveats]
