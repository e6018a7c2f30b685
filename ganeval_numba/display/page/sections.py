"""The page's view of a table: its worst columns, and the relations between them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import printable
from ganeval_numba.data.samples import Numbered, Samples
from ganeval_numba.data.sequences import steps_behind
from ganeval_numba.diagnosis.words import FEWEST_HOLDERS
from ganeval_numba.display.page import media
from ganeval_numba.display.page.evidence import Evidence, Selection, class_table
from ganeval_numba.display.plots.curves import prd_plot
from ganeval_numba.display.plots.plane import projection_plot
from ganeval_numba.display.plots.tables import columns_plot, relations_plot, sequence_plot
from ganeval_numba.metrics.novelty.copies import CopiedRows
from ganeval_numba.metrics.precision_recall import PRDCurve
from ganeval_numba.metrics.tabular.relations import pair_relations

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
        real, fake = evidence.whole("real"), evidence.whole("fake")
        figures = [
            media.figure_uri(
                columns_plot(
                    real,
                    fake,
                    [name if real.is_table else int(name)],
                    rare_levels=evidence.real_rows,
                )
            )
            for name in columns.index[:DRAWN]
        ]
    frame = columns.reset_index()
    records = frame.astype(object).where(frame.notna(), None)[:LISTED].to_dict("records")
    return Columns(records, len(frame), figures, media.csv_uri(frame))


def relation_section(evidence: Evidence) -> Relations:
    """Map the relations, whether or not the card scored them."""
    relations = evidence.card.details.get("pair_relations") or pair_relations(
        evidence.whole("real"), evidence.whole("fake")
    )
    worst = relations.pairs[:_PAIRS_LISTED].to_dict("records")
    return Relations(media.figure_uri(relations_plot(relations)), worst)


_LABEL_LENGTH = 28

_Content = TypeVar("_Content")


class Gallery(NamedTuple):
    """Chosen rows of a set, ready to show, by some of its ``width`` columns.

    Copies come with their originals, and with what the search found.
    """

    selection: Selection
    examples: list[media.Example]
    headings: list[str]
    width: int
    copies: CopiedRows | None = None
    originals: list[media.Example] | None = None


class Curves(NamedTuple):
    """One figure of the models that have a PRD curve, and each other model's reason."""

    figure: str | None
    drawn: dict[str, PRDCurve]
    reasons: dict[str, str]


def model_sections(evidence: Evidence) -> dict[str, Any]:
    """Return each section's content, or else a mapping that holds its ``reason``."""
    makers: dict[str, Callable[[Evidence], Any]] = {
        "projection": _projection,
        "classes": class_table,
        "unrealistic": _unrealistic,
        "uncovered": _uncovered,
        "copies": _copies,
    }
    if evidence.is_table:
        makers |= {"columns": column_section, "relations": relation_section}
    if evidence.card.settings.get("sequence"):
        makers["sequences"] = _sequences
    return {name: _or_reason(make, evidence) for name, make in makers.items()}


def curves(models: Mapping[str, Evidence]) -> Curves:
    """Draw the models' PRD curves together."""
    found = {name: _or_reason(Evidence.curve, evidence) for name, evidence in models.items()}
    drawn = {name: curve for name, curve in found.items() if isinstance(curve, PRDCurve)}
    reasons = {name: lack["reason"] for name, lack in found.items() if isinstance(lack, dict)}
    labels = [_label(name) for name in drawn]
    if len(set(labels)) < len(labels):
        labels = [f"{place}. {label}" for place, label in enumerate(labels, 1)]
    labelled = dict(zip(labels, drawn.values(), strict=True))
    return Curves(media.figure_uri(prd_plot(labelled)) if drawn else None, drawn, reasons)


def _or_reason(
    make: Callable[[Evidence], _Content], evidence: Evidence
) -> _Content | dict[str, str]:
    try:
        return make(evidence)
    except InputError as error:
        return {"reason": str(error)}


def _projection(evidence: Evidence) -> str:
    evidence.pair()  # says why if there are no rows
    figure = projection_plot(
        evidence.side("real"), evidence.side("fake"), points=evidence.real_rows, rng=evidence.seed
    )
    return media.figure_uri(figure)


def _unrealistic(evidence: Evidence) -> Gallery:
    return _gallery(evidence, evidence.least_realistic(), "fake", "real")


def _uncovered(evidence: Evidence) -> Gallery:
    found = evidence.uncovered()
    shown = found if evidence.real_rows else found._replace(rows=found.rows[:0])
    return _gallery(evidence, shown, "real", "fake")


def _sequences(evidence: Evidence) -> str:
    real, fake = (steps_behind(evidence.whole(role)) for role in ("real", "fake"))
    return media.figure_uri(sequence_plot(real, fake, series=evidence.real_rows))


def _gallery(evidence: Evidence, selection: Selection, role: str, other: str) -> Gallery:
    samples, rows = evidence.side(role), selection.rows
    if not evidence.real_rows and not samples.texts:  # a row's name may be a real identifier
        samples = replace(
            samples,
            row_names=Numbered(
                "example {}",
                np.argsort(np.r_[rows, np.setdiff1d(np.arange(len(samples.cells)), rows)]) + 1,
            ),
        )
    if evidence.is_table:
        values, width = _table_values(evidence, samples, rows), len(evidence.card.columns)
    else:
        columns = media.telling_columns(samples, rows, evidence.side(other))
        values, width = _feature_values(samples, rows, columns), samples.width
    return Gallery(selection, media.examples(samples, rows, values), list(values), width)


def _copies(evidence: Evidence) -> Gallery:
    found, fake = evidence.copied_rows, evidence.whole("fake")
    train = evidence.whole("train" if "train" in evidence.card.samples else "real")
    pairs, examined = found.closest()[: None if evidence.real_rows else 0], len(found.pairs)
    rows, originals = pairs["fake_row"].to_numpy(), pairs["train_row"].to_numpy()
    columns = np.arange(min(fake.width, media.MAX_COLUMNS))
    values, known = (
        _table_values(evidence, side, own)
        if evidence.is_table
        else _feature_values(side, own, columns)
        for side, own in ((fake, rows), (train, originals))
    )
    return Gallery(
        Selection(rows, pairs["ratio"].to_numpy(), round(found.value * examined), examined),
        media.examples(fake, rows, values),
        list(values),
        fake.width,
        copies=found,
        originals=media.examples(train, originals, known),
    )


def _table_values(evidence: Evidence, samples: Samples, rows: IntArray) -> pd.DataFrame:
    """Return some rows by the worst columns, the very worst first."""
    names = evidence.card.columns.index[: media.MAX_TABLE_COLUMNS]
    values = samples.cells.take_rows(rows).to_frame()[names]
    if evidence.real_rows:
        return values
    known = [evidence.table(role) for role in ("real", "train") if role in evidence.card.samples]
    for name in values.select_dtypes("category"):
        holders = pd.concat([table[name].astype(object) for table in known]).value_counts()
        is_rare = values[name].isin(holders.index[holders < FEWEST_HOLDERS])
        values[name] = values[name].astype(object).mask(is_rare, "(a rare value)")
    return values


def _feature_values(samples: Samples, rows: IntArray, columns: IntArray) -> pd.DataFrame:
    names = samples.column_names
    headings = [(names and names[column]) or f"Feature {column + 1}" for column in columns.tolist()]
    return pd.DataFrame(np.asarray(samples)[np.ix_(rows, columns)], columns=headings)


def _label(name: str) -> str:
    """Fit a name into a figure. Paths differ most at their ends."""
    text = printable(name)
    return text if len(text) <= _LABEL_LENGTH else f"…{text[1 - _LABEL_LENGTH :]}"
