"""Cards and comparisons as a notebook shows them.

The markup sets no colours and needs no style sheet, so it follows the theme round it and stays
readable where styles are removed, as on GitHub.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from ganeval_numba.display import layouts
from ganeval_numba.display.model import Cell, Table, one_line
from ganeval_numba.display.names import without_shared_path
from ganeval_numba.display.notes import key_to, reading_of, select_notes
from ganeval_numba.display.text import remarks
from ganeval_numba.display.views import CardView, ComparisonView

_LEFT = ' style="text-align:left"'
_RIGHT = ' style="text-align:right;white-space:nowrap"'


def card_html(card: CardView, columns: Sequence[Mapping[str, Any]]) -> str:
    """Return a card's reading, its scores, the records of its worst columns, and its notes."""
    table = layouts.card_table(card, {name: name for name in card})
    return _wrapped(
        f"<p><b>{_text(card.title)}</b></p>",
        f"<p>{_text(card.verdict)}</p>",
        _listing("Reading", reading_of(card)),
        _table(table),
        _small([*table.legend, *key_to([card])]),
        _table(layouts.column_table(columns)) if columns else "",
        *_notes({"": card}),
    )


def comparison_html(comparison: ComparisonView) -> str:
    """Return a comparison's values, its verdicts in a part that unfolds, and its notes."""
    names, shared_path = without_shared_path(comparison.cards)
    comparison = comparison.renamed(names)
    table = layouts.comparison_table(comparison, {name: name for name in comparison.metrics})
    differences = layouts.difference_table(comparison)
    return _wrapped(
        f"<p><b>{_text(comparison.title)}</b></p>",
        f"<p>{_text(comparison.verdict)}</p>",
        *(f"<p>{_text(caution)}</p>" for caution in comparison.cautions),
        _table(table),
        _small([*table.legend, *key_to(comparison.cards.values()), shared_path]),
        f"<details><summary>Differences and verdicts</summary>\n{_table(differences)}</details>",
        _listing(
            "Faults found",
            remarks({m: [" ".join(own)] for m, own in comparison.faults.items() if own}),
        ),
        *_notes(comparison.cards),
    )


def _notes(cards: Mapping[str, CardView]) -> list[str]:
    chosen = select_notes(cards)
    return [
        _listing("Notes", chosen.notes),
        _listing("Not computed", chosen.not_computed),
        _small([chosen.more]),
    ]


def _wrapped(*parts: str) -> str:
    return "\n".join(
        ['<div class="tex2jax_ignore mathjax_ignore">', *filter(None, parts), "</div>"]
    )


def _table(table: Table) -> str:
    styles = [_LEFT if are_words else _RIGHT for are_words in table.are_words]
    # Unlike a number, a long name at the head of a column may wrap.
    header = "".join(
        f"<th{style.replace(';white-space:nowrap', '')}>{_cell(cell)}</th>"
        for cell, style in zip(table.header, styles, strict=True)
    )
    rows = [
        f'<th colspan="{len(styles)}"{_LEFT}>{_cell(row[0])}</th>'
        if len(row) == 1
        else "".join(
            f"<td{style}>{_cell(cell)}</td>" for cell, style in zip(row, styles, strict=True)
        )
        for row in table.rows
    ]
    # Themes of Sphinx books style a table, and give it their dark colours, by this class.
    return "\n".join(
        [
            '<div style="overflow-x:auto">',
            '<table class="dataframe" cellpadding="4" style="margin-left:0">',
            f"<thead><tr>{header}</tr></thead><tbody>",
            *(f"<tr>{row}</tr>" for row in rows),
            "</tbody></table></div>",
        ]
    )


def _cell(cell: Cell) -> str:
    text = f"<b>{_text(cell.text)}</b>" if cell.is_bold else _text(cell.text)
    return f"{text}<br><small>{_text(cell.detail)}</small>" if cell.detail else text


def _listing(title: str, sentences: Iterable[str]) -> str:
    items = "".join(f"<li>{_text(sentence)}</li>\n" for sentence in sentences)
    return items and f'<p style="margin-bottom:0"><b>{title}</b></p><ul>\n{items}</ul>'


def _small(sentences: Iterable[str]) -> str:
    text = " ".join(filter(None, sentences))
    return text and f"<p><small>{_text(text)}</small></p>"


def _text(text: str) -> str:
    """Escape text. MathJax finds no formula across tags, even where our classes are removed."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escape(one_line(text), quote=False))
