"""What the page shows of each model. A section that cannot be made gives its reason instead."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ganeval_numba.core.checks import IntArray
from ganeval_numba.core.errors import InputError
from ganeval_numba.inputs.samples import Samples
from ganeval_numba.metrics.support.prd import PRDCurve
from ganeval_numba.plots.prd import prd_plot
from ganeval_numba.plots.projection import projection_plot
from ganeval_numba.scorecard.export.page import media
from ganeval_numba.scorecard.export.page.classes import class_table
from ganeval_numba.scorecard.export.page.evidence import Copies, Evidence, Selection
from ganeval_numba.scorecard.export.text_table import printable

_LABEL_LENGTH = 28

_Content = TypeVar("_Content")


class Gallery(NamedTuple):
    """Chosen rows of a set, ready to show. Copies come with their originals."""

    selection: Selection
    examples: list[media.Example]
    headings: list[str]
    copies: Copies | None = None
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
    real, fake = evidence.pair()
    names = [_label(name) for name in (evidence.side("real").column_names or ())[:2]]
    return media.figure_uri(projection_plot(real, fake, names=names, rng=evidence.seed))


def _unrealistic(evidence: Evidence) -> Gallery:
    return _gallery(evidence.side("fake"), evidence.least_realistic(), evidence.side("real"))


def _uncovered(evidence: Evidence) -> Gallery:
    return _gallery(evidence.side("real"), evidence.uncovered(), evidence.side("fake"))


def _gallery(samples: Samples, selection: Selection, other: Samples) -> Gallery:
    columns = media.telling_columns(samples, selection.rows, other)
    shown = media.examples(samples, selection.rows, columns)
    return Gallery(selection, shown, _headings(samples, columns))


def _copies(evidence: Evidence) -> Gallery:
    copies, fake, train = evidence.copies(), evidence.side("fake"), evidence.side("train")
    columns = np.arange(min(fake.width, media.MAX_COLUMNS))
    return Gallery(
        copies.closest,
        media.examples(fake, copies.closest.rows, columns),
        _headings(fake, columns),
        copies,
        media.examples(train, copies.originals, columns),
    )


def _headings(samples: Samples, columns: IntArray) -> list[str]:
    names = samples.column_names
    return [(names and names[column]) or f"Feature {column + 1}" for column in columns.tolist()]


def _label(name: str) -> str:
    """Fit a name into a figure. Paths differ most at their ends."""
    text = printable(name)
    return text if len(text) <= _LABEL_LENGTH else f"…{text[1 - _LABEL_LENGTH :]}"
