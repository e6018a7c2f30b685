"""Cards and comparisons as a terminal shows them."""

from collections.abc import Mapping, Sequence
from typing import Any

from ganeval_numba.base.results import printable
from ganeval_numba.display import layouts
from ganeval_numba.display.model import Table
from ganeval_numba.display.notes import key_to, reading_of, select_notes
from ganeval_numba.display.text import paragraph, remarks, section
from ganeval_numba.display.views import CardView, ComparisonView


def card_text(card: CardView, columns: Sequence[Mapping[str, Any]], *, all_notes: bool) -> str:
    """Return a card's verdict, its reading, its scores, its worst columns and its notes."""
    return "\n".join(
        [
            card.title,
            *paragraph(card.verdict),
            *section("Reading", reading_of(card, all_notes=all_notes)),
            *_lines(layouts.full_card_table(card)),
            *(_lines(layouts.column_table(columns)) if columns else []),
            *paragraph(" ".join(key_to([card]))),
            *select_notes({"": card}, all_notes=all_notes).lines(),
        ]
    )


def comparison_text(comparison: ComparisonView, *, all_notes: bool) -> str:
    """Return a comparison's verdict, each model's faults, the rankings and the notes."""
    cards = {printable(model): card for model, card in comparison.cards.items()}
    faults = {printable(model): comparison.faults[model] for model in comparison.order}
    table = layouts.ranking_table(comparison)
    return "\n".join(
        [
            comparison.title,
            *paragraph(printable(comparison.verdict)),
            *section("Caution", list(map(printable, comparison.cautions))),
            *section(
                "Faults found",
                remarks({model: [" ".join(own)] for model, own in faults.items() if own}),
            ),
            *_lines(table),
            *paragraph(" ".join([*table.legend, *key_to(cards.values())])),
            *select_notes(cards, all_notes=all_notes).lines(),
        ]
    )


def _lines(table: Table) -> list[str]:
    """Return an empty line and one line a row, in columns. A heading sets no width."""
    rows = [[printable(cell.text) for cell in row] for row in (table.header, *table.rows)]
    rows[1:] = [[f"  {row[0]}", *row[1:]] if len(row) > 1 else row for row in rows[1:]]
    widths = [
        max(map(len, column)) for column in zip(*(r for r in rows if len(r) > 1), strict=True)
    ]
    return [
        "",
        *("  ".join(map(str.ljust, row, widths)).rstrip() if row[1:] else row[0] for row in rows),
    ]
