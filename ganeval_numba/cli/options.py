"""Arguments and options that the commands which read samples share."""

import sys
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ganeval_numba.metrics.catalogue import GROUPS, select

if TYPE_CHECKING:
    from ganeval_numba.data.samples import Samples
    from ganeval_numba.scorecard.card import Scorecard
    from ganeval_numba.scorecard.ranking import Comparison

_Command = TypeVar("_Command", bound=Callable[..., Any])

#: Checked as it is parsed, so a mistyped last path does not wait for the first one's features.
SOURCE = click.Path(exists=True)

_SCORING = [
    click.option(
        "--metrics",
        metavar="NAMES",
        multiple=True,
        callback=lambda _context, _option, given: _metric_names(given),
        help=f"Metrics or groups ({', '.join(GROUPS)}, all), separated by commas; see "
        f"'ganeval metrics'.  [default: {', '.join(metric.name for metric in select(None))}; "
        "for tables, the group table too]",
    ),
    click.option(
        "--train",
        type=SOURCE,
        help="The samples that the model learnt from, to check for copies. REAL should then be "
        "held out from training.",
    ),
    click.option(
        "--target",
        metavar="COLUMN",
        help="A column of a table, to score how useful the generated rows are for predicting it.",
    ),
    click.option(
        "--scale",
        type=click.Choice(["standard"]),
        help="Standardise every column by the real one, as is always done for mixed tables.",
    ),
    click.option(
        "--chain",
        is_flag=True,
        help="The generated rows are successive draws of a Markov chain, or an array of (chains, "
        "draws, features). They are thinned until they count as independent.",
    ),
    click.option(
        "-k",
        "--k",
        type=click.IntRange(min=1),
        default=5,
        show_default=True,
        help="The neighbour that sets each radius in precision, recall, density and coverage.",
    ),
    click.option(
        "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Random seed."
    ),
    click.option(
        "--intervals/--no-intervals",
        default=True,
        help="Give 95 % intervals and real-against-real floors (the default), or only the values.",
    ),
    click.option("--all-notes", is_flag=True, help="Also print the routine notes on method."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table."),
    click.option(
        "--html",
        type=click.Path(),
        metavar="FILE.html",
        callback=lambda _context, _option, given: _html_path(given),
        help="Also write one self-contained page, with figures and the worst samples.",
    ),
]

# Each is named after the argument of load_samples that receives it.
_TABLES = [
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out."),
    click.option(
        "--type",
        "--types",
        "types",
        metavar="COLUMN=KIND",
        multiple=True,
        callback=lambda _context, _option, given: _kinds(given),
        help="Read a column as number, category, boolean or date, or as a dmy, mdy or ymd date.",
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether tables have a header, if in doubt."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if in doubt."),
    click.option("--keep-index", is_flag=True, help="Score even a column that numbers the rows."),
    click.option(
        "--key", metavar="ENTRY", help="The npz or pt entry, or xlsx sheet, that holds the samples."
    ),
]
_READING = [
    click.option(
        "--extractor",
        metavar="NAME",
        help="Features for images or texts: pixels; inception, fd-dinov2, fld-dinov2 or "
        "cmmd-clip, as in published scores; dinov2, the small model with a centre crop, which does "
        "not compare with those; inception:WEIGHTS_FILE; or a Hugging Face or timm model's folder "
        "or name[@revision].  [default: pixels; for texts, all-MiniLM-L6-v2]",
    ),
    click.option("--labels", metavar="COLUMN", help="The column or npz entry of class labels."),
    *_TABLES,
    click.option(
        "--value-range",
        type=(float, float),
        metavar="BLACK WHITE",
        help="The range of images that are not 8-bit, such as -1 1.",
    ),
    click.option(
        "--cache/--no-cache", default=True, help="Reuse extracted features (the default)."
    ),
    click.option(
        "--progress/--no-progress",
        default=lambda: sys.stderr.isatty(),
        help="Show progress on stderr (the default in a terminal).",
    ),
]


def scoring_options(command: _Command) -> _Command:
    """Add the options that say what to compute and how to print it."""
    return with_options(command, _SCORING)


def reading_options(command: _Command) -> _Command:
    """Add the options that :func:`load_inputs` takes."""
    return with_options(command, _READING)


def table_options(command: _Command) -> _Command:
    """Add those of the reading options that concern tables and arrays."""
    return with_options(command, _TABLES)


def load_inputs(
    paths: Iterable[str | None],
    *,
    extractor: str | None,
    chains: Collection[str] = (),
    **options: Any,
) -> dict[str | None, "Samples"]:
    """Load each path once, after the first, which is real. None stands for an option left out."""
    from ganeval_numba.data.extractors.choice import load_extractor
    from ganeval_numba.data.loading import load_samples

    shared = None if extractor is None else load_extractor(extractor)
    loaded: dict[str | None, Samples] = {}
    for path in filter(None, dict.fromkeys(paths)):
        real = next(iter(loaded.values()), None)
        chain = path in chains and not (real and real.has_images)
        loaded[path] = load_samples(path, extractor=shared, like=real, chain=chain, **options)
    return loaded


def present(
    result: "Scorecard | Comparison",
    *,
    as_json: bool,
    html: str | None,
    progress: bool,
    all_notes: bool = False,
) -> None:
    """Print a result, and only then write its page, so that a failure there loses nothing."""
    if as_json:  # always UTF-8, whatever the terminal's encoding
        click.echo(result.to_json().encode(errors="replace"), nl=False)
    else:
        click.echo(result.to_text(all_notes=all_notes))
    if html is not None:
        from ganeval_numba.display.page.writing import write_html

        write_html(result, html, progress=progress)
        click.echo(f"Wrote {click.format_filename(html)}", err=True)


def _html_path(path: str | None) -> str | None:
    if path is not None:
        from ganeval_numba.base.storage import check_html_path

        check_html_path(path)  # before any file is read
    return path


def _kinds(given: tuple[str, ...]) -> dict[str, str]:
    if odd := [pair for pair in given if "=" not in pair]:
        raise click.BadParameter(f"{odd[0]!r} is not COLUMN=KIND, such as zip=category.")
    return {column: kind for column, _, kind in (pair.rpartition("=") for pair in given)}


def _metric_names(given: tuple[str, ...]) -> str | None:
    names = ",".join(given) if given else None
    select(names)  # refuses a misspelt name before any file is read
    return names


def with_options(command: _Command, options: list[Callable[[Any], Any]]) -> _Command:
    """Add options to a command, in the order that its help lists them."""
    for option in reversed(options):
        command = option(command)
    return command
