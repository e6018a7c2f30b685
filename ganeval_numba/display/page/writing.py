"""A card or a comparison as one page."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Score, codes_of, listed
from ganeval_numba.base.storage import PathLike, check_html_path, write_text
from ganeval_numba.display import text
from ganeval_numba.display.names import some_of, without_shared_path
from ganeval_numba.display.notes import select_notes
from ganeval_numba.display.page import media, sections
from ganeval_numba.display.page.evidence import Evidence
from ganeval_numba.display.views import CardView, ComparisonView
from ganeval_numba.metrics.catalogue import Metric


class Scale(NamedTuple):
    """The values at the two ends of a gauge."""

    low: float
    high: float

    def percent(self, value: float) -> float:
        """Return a value's distance from the left end."""
        share = (value - self.low) / (self.high - self.low)
        return round(100 * min(max(share, 0), 1), 1)


def scale_of(metric: Metric, scores: Iterable[Score]) -> Scale:
    """Return the metric's whole range if that is finite, or else one that holds zero and these."""
    low, high = metric.bounds
    if math.isfinite(high - low):
        return Scale(low, high)
    marks = [mark for s in scores for mark in (s.value, s.floor, *(s.interval or ()))]
    finite = [max(low, 0), *(mark for mark in marks if mark is not None and math.isfinite(mark))]
    return Scale(min(finite), max(finite) if max(finite) > min(finite) else min(finite) + 1)


def conclusions(comparison: ComparisonView) -> list[str]:
    """Say who is best on each metric, or among whom the samples cannot tell."""
    outcomes: dict[str, list[str]] = defaultdict(list)
    for metric in comparison.metrics:
        ranks = {standing.model: standing.rank for standing in comparison.ranking(metric)}
        best = [model for model in comparison.cards if ranks.get(model) == 1]
        outcomes[_outcome(comparison, metric, best, len(ranks))].append(metric)
    return [f"On {listed(metrics, len(metrics))}, {said}." for said, metrics in outcomes.items()]


def _outcome(comparison: ComparisonView, metric: str, best: list[str], scored: int) -> str:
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
    return f"we cannot tell{limit} which of {some_of(best)} is best"


#: Up to this many models get figures, examples and a table of every pair.
DETAILED_MODELS = 6
_QUOTE_CELLS = {"words_as_gaps", "numbers_as_text", "alike_spellings", "censored"}

# Controls, marks that reverse the text after them, and the bytes of a file name that is not UTF-8.
_UNSHOWABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def write_html(
    result: CardView | ComparisonView,
    path: PathLike,
    *,
    real_rows: bool = False,
    progress: bool = False,
) -> None:
    """Write a scorecard or a comparison as one page, which needs no other file and no network.

    Beside the scores and what they mean, the page has PRD curves, a 2-D view of the sets, results
    for each class, the least realistic samples, uncovered real ones and suspected copies. For a
    table it has the worst columns and a map of their relations too. These are computed whichever
    metrics were chosen. A section that the inputs do not allow says why.

    Parameters
    ----------
    result
        What :func:`evaluate`, :func:`compare` or :func:`compare_methods` returned.
    path
        The file to write. Its name must end in ``.html``.
    real_rows
        Also show real and training rows, images and texts, and the generated ones that may be
        copies of them. Without it the page holds none, and names no level that only a few real
        rows have.
    progress
        Show progress bars for long work.
    """
    if not hasattr(result, "to_latex"):
        raise InputError(f"result must come from evaluate or compare, not be {result!r:.60}.")
    check_html_path(path)
    csv = media.csv_uri(result.to_frame().reset_index())
    if isinstance(result, CardView):
        template, cards = "scorecard.html", {result.inputs["fake"].name: result}
        context: dict[str, Any] = {"card": result, **_remarks(cards, real_rows)}
    else:
        names, shared_path = without_shared_path(result.cards)
        result = result.renamed(names)
        order = result.order
        template = "comparison.html"
        cards = dict(result.examples[model] for model in order[:DETAILED_MODELS])
        context = {
            "comparison": result,
            "order": order,
            "cards": cards,
            "faults": result.faults,
            "shared_path": shared_path,
            "rankings": {metric: result.ranking(metric) for metric in result.metrics},
            "verdicts": conclusions(result),
            **_remarks(result.cards, real_rows),
        }
    models = {model: Evidence(card, progress, real_rows) for model, card in cards.items()}
    details = {
        model: sections.model_sections(models[model])
        for model in progress_bar(models, label="Page", enabled=progress)
    }
    page = _environment().get_template(template)
    write_text(
        path,
        page.render(
            **context,
            first=next(iter(cards.values())),
            details=details,
            curves=sections.curves(models),
            csv=csv,
            real_rows=real_rows,
        ),
    )


def _remarks(cards: Mapping[str, CardView], real_rows: bool) -> dict[str, list[str]]:
    """Return the notes and the reasons for absent metrics. Those of all models stand once."""
    selection = select_notes(cards, all_notes=True)
    every = (note for card in cards.values() for note in card.notes)
    quoting = [note for note in every if codes_of([note]) & _QUOTE_CELLS and not real_rows]
    notes = [line for line in selection.notes if not any(note in line for note in quoting)]
    notes += ["Some notes on reading quote real cells, and are left out here."] * bool(quoting)
    return {"notes": notes, "reasons": selection.not_computed}


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ganeval_numba.display.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_showable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": lambda value: text.number(value).replace("-", "−"),
        "thousands": "{:,}".format,
        "percent": lambda share: f"{100 * share:.3g}\N{NO-BREAK SPACE}%",
    }
    environment.globals |= {
        "scale_of": scale_of,
    }
    return environment


def _showable(value: Any) -> Any:
    return value if isinstance(value, Markup) else _UNSHOWABLE.sub("\ufffd", str(value))
