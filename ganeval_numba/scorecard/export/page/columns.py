"""The page's view of a table: its worst columns, and the relations between them."""

from typing import Any, NamedTuple

from ganeval_numba.display.plots.tables import columns_plot, relations_plot
from ganeval_numba.metrics.tabular.relations import pair_relations
from ganeval_numba.scorecard.export.page import media
from ganeval_numba.scorecard.export.page.evidence import Evidence

#: So many columns are drawn, and so many listed.
DRAWN, LISTED = 6, 200
_PAIRS_LISTED = 5


class Columns(NamedTuple):
    """The columns' records, worst first, with figures of the first few and all of them as CSV."""

    records: list[dict[str, Any]]
    total: int
    figures: list[str]
    csv: str


class Relations(NamedTuple):
    """The map of relations, and the records of the worst pairs."""

    figure: str
    worst: list[dict[str, Any]]


def column_section(evidence: Evidence) -> Columns:
    """Describe the columns. A saved scorecard has their scores, but no rows to draw."""
    columns, figures = evidence.card.columns, []
    if evidence.card.samples:
        real, fake = evidence.table("real"), evidence.table("fake")
        figures = [
            media.figure_uri(columns_plot(real[[name]], fake[[name]], [name]))
            for name in columns.index[:DRAWN]
        ]
    frame = columns.reset_index()
    records = frame.astype(object).where(frame.notna(), None)[:LISTED].to_dict("records")
    return Columns(records, len(frame), figures, media.csv_uri(frame))


def relation_section(evidence: Evidence) -> Relations:
    """Map the relations, whether or not the card scored them."""
    relations = evidence.card.details.get("pair_relations") or pair_relations(
        evidence.table("real"), evidence.table("fake")
    )
    worst = relations.pairs[:_PAIRS_LISTED].to_dict("records")
    return Relations(media.figure_uri(relations_plot(relations)), worst)
