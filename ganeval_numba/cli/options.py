"""Arguments and options that the commands which read samples share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ganeval_numba.base.errors import InputError
from ganeval_numba.metrics.catalogue import GROUPS, select

if TYPE_CHECKING:
    from ganeval_numba.scorecard.card import Scorecard
    from ganeval_numba.scorecard.ranking import Comparison

_Command = TypeVar("_Command", bound=Callable[..., Any])

#: Checked as it is parsed, so a mistyped last path does not wait for the first one's features.
SOURCE = click.Path(exists=True)

SEED = click.option(
    "--seed", "rng", type=click.IntRange(min=0), default=0, show_default=True, help="Random seed."
)
AS_JSON = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
FIGURE = click.option(
    "--figure",
    type=click.Path(),
    metavar="FILE",
    callback=lambda _context, _option, given: _figure_path(given),
    help="Draw a png, pdf or svg figure.",
)
SEQUENCE = click.option(
    "--sequence",
    metavar="yes|no|ID,TIME",
    callback=lambda _context, _option, given: _sequence(given),
    help="The samples are sequences: yes for arrays of (sequences, steps, channels), or the id "
    "column and the time column of a long table. With no, a long table is read as plain rows.",
)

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
        "--given",
        metavar="COLUMN",
        multiple=True,
        help="A column that a conditional model was given. The others are scored given those.",
    ),
    click.option(
        "--weights",
        metavar="COLUMN|FILE",
        help="The generated rows' weights: a column of theirs, or a file with one for each row.",
    ),
    click.option(
        "--scale",
        type=click.Choice(["standard", "none"]),
        help="Standardise every column by the real one, or keep the units.  [default: standard for "
        "tables with named columns]",
    ),
    click.option(
        "--chain/--no-chain",
        default=None,
        help="Whether the generated rows are successive draws of a Markov chain, or an array of "
        "(chains, draws, features).  [default: if they look so]",
    ),
    SEQUENCE,
    click.option(
        "-k",
        "--k",
        type=click.IntRange(min=1),
        default=5,
        show_default=True,
        help="The neighbour that sets each radius in precision, recall, density and coverage.",
    ),
    SEED,
    click.option(
        "--intervals/--no-intervals",
        default=True,
        help="Give 95 % intervals and real-against-real floors (the default), or only the values.",
    ),
    click.option("--all-notes", is_flag=True, help="Also print the routine notes on method."),
    AS_JSON,
    click.option(
        "--html",
        type=click.Path(),
        metavar="FILE.html",
        callback=lambda _context, _option, given: _html_path(given),
        help="Also write one self-contained page, with figures and the worst samples.",
    ),
    click.option(
        "--real-rows",
        is_flag=True,
        help="Let that page show real and training rows, and suspected copies of them.",
    ),
]

# Each is named after the argument of load_samples that receives it.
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
    click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out."),
    click.option(
        "--type",
        "--types",
        "types",
        metavar="COLUMN=KIND",
        multiple=True,
        callback=lambda _context, _option, given: _kinds(given),
        help=(
            "Read a column as number, category, boolean, date or time, or as a dmy, mdy or ymd "
            "date."
        ),
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether tables have a header, if in doubt."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if in doubt."),
    click.option("--keep-index", is_flag=True, help="Score even a column that numbers the rows."),
    click.option(
        "--key", metavar="ENTRY", help="The npz or pt entry, or xlsx sheet, that holds the samples."
    ),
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
    """Add the options that ``load_samples`` takes."""
    return with_options(command, _READING)


def present(result: "Scorecard | Comparison", shown: dict[str, Any], progress: bool) -> None:
    """Print a result, and only then write its page, so that a failure there loses nothing."""
    if shown["as_json"]:
        print_json(result.to_json())
    else:
        click.echo(result.to_text(all_notes=shown["all_notes"]))
    if shown["html"] is not None:
        from ganeval_numba.display.page.writing import write_html

        write_html(result, shown["html"], real_rows=shown["real_rows"], progress=progress)
        click.echo(f"Wrote {click.format_filename(shown['html'])}", err=True)


def how_to_show(options: dict[str, Any]) -> dict[str, Any]:
    """Take out the options that :func:`present` needs. The rest are the ``Evaluator``'s."""
    return {key: options.pop(key) for key in ("as_json", "all_notes", "html", "real_rows")}


def print_json(text: str) -> None:
    """Print a document as UTF-8, in any terminal, and fail if any of it is lost."""
    sys.stdout.flush()
    unwritten = memoryview(text.encode(errors="replace"))
    while unwritten:  # unbuffered output takes as much as the disk has room for, and raises later
        unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
    sys.stdout.buffer.flush()


def weights_of(path: str, weights: str | None, options: dict[str, Any]) -> Any:
    """Return the weights of the generated rows at ``path``, from a file or from a column."""
    if weights is None:
        return None
    from ganeval_numba.data.loading import load_samples

    layout = {key: options[key] for key in ("header", "decimal")}
    if Path(weights).is_file():
        return load_samples(weights, **layout).cells.cells.T
    layout |= {"key": options["key"], "columns": [weights], "types": {weights: "number"}}
    options["ignore"] = (*options["ignore"], weights)
    return load_samples(path, **layout).cells.cells[0]


def write_figure(result: Any, path: str | None) -> None:
    """Write a result's figure, if one was asked for."""
    if path is not None:
        from ganeval_numba.display.plots.style import save_figure

        save_figure(result.figure(), path)
        click.echo(f"Wrote {click.format_filename(path)}", err=True)


def _figure_path(path: str | None) -> str | None:
    if path is not None:
        from ganeval_numba.base.storage import check_writable

        if Path(path).suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"--figure must end in .png, .pdf or .svg, and {path} does not.")
        check_writable(path)
    return path


def _sequence(given: str | None) -> bool | tuple[str, ...] | None:
    if given is None or given.lower() in ("yes", "no"):
        return None if given is None else given.lower() == "yes"
    if given.count(",") != 1:
        raise click.BadParameter(f"{given!r} is not yes, no, or two columns such as patient,visit.")
    return tuple(map(str.strip, given.split(",")))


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
