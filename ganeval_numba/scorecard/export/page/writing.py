"""``write_html``: a scorecard or a comparison as one page."""

import re
from collections.abc import Mapping
from typing import Any

import jinja2
from markupsafe import Markup

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.storage import PathLike, check_html_path, write_text
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.export import text_table
from ganeval_numba.scorecard.export.names import without_shared_path
from ganeval_numba.scorecard.export.page import media, sections, standings
from ganeval_numba.scorecard.export.page.evidence import COPY_QUANTILE, Evidence
from ganeval_numba.scorecard.export.page.gauges import scale_of
from ganeval_numba.scorecard.notes import select_notes
from ganeval_numba.scorecard.ranking import Comparison
from ganeval_numba.scorecard.thinning import MAX_ROWS

#: Up to this many models get figures, examples and a table of every pair.
DETAILED_MODELS = 6

# Controls, marks that reverse the text after them, and the bytes of a file name that is not UTF-8.
_UNSHOWABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def write_html(result: Scorecard | Comparison, path: PathLike, *, progress: bool = False) -> None:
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
    progress
        Show progress bars for long work.
    """
    if not isinstance(result, Scorecard | Comparison):
        raise InputError(f"result must come from evaluate or compare, not be {result!r:.60}.")
    check_html_path(path)
    csv = media.csv_uri(result.to_frame().reset_index())
    if isinstance(result, Scorecard):
        template, cards = "scorecard.html", {result.inputs["fake"].name: result}
        context: dict[str, Any] = {"card": result, **_remarks(cards)}
    else:
        names, shared_path = without_shared_path(result.cards)
        result = result.renamed(names)
        order = standings.by_mean_rank(result)
        template = "comparison.html"
        cards = dict(result.examples[model] for model in order[:DETAILED_MODELS])
        context = {
            "comparison": result,
            "order": order,
            "cards": cards,
            "faults": result.faults,
            "shared_path": shared_path,
            "rankings": {metric: result.ranking(metric) for metric in result.metrics},
            "verdicts": standings.conclusions(result),
            **_remarks(result.cards),
        }
    models = {model: Evidence(card, progress) for model, card in cards.items()}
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
        ),
    )


def _remarks(cards: Mapping[str, Scorecard]) -> dict[str, list[str]]:
    """Return the notes and the reasons for absent metrics. Those of all models stand once."""
    selection = select_notes(cards, all_notes=True)
    return {"notes": selection.notes, "reasons": selection.not_computed}


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ganeval_numba.scorecard.export.page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_showable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": lambda value: text_table.number(value).replace("-", "−"),
        "thousands": "{:,}".format,
        "percent": lambda share: f"{100 * share:.3g}\N{NO-BREAK SPACE}%",
    }
    environment.globals |= {
        "MAX_ROWS": MAX_ROWS,
        "COPY_QUANTILE": COPY_QUANTILE,
        "scale_of": scale_of,
    }
    return environment


def _showable(value: Any) -> Any:
    return value if isinstance(value, Markup) else _UNSHOWABLE.sub("\ufffd", str(value))
