"""``ganeval refine``."""

import os
from pathlib import Path
from typing import Any

import click

from ganeval_numba.base.errors import InputError
from ganeval_numba.cli.options import SOURCE, table_options


@click.command()
@click.argument("real", type=SOURCE)
@click.argument("fake", type=SOURCE)
@click.option(
    "--out",
    type=click.Path(),
    metavar="FILE",
    help="Write the refined rows to this csv, tsv, parquet or npy file.",
)
@click.option(
    "-n",
    "--n",
    type=click.IntRange(min=1),
    help="How many rows to keep.  [default: as many as are accepted]",
)
@click.option(
    "--held-out",
    type=SOURCE,
    help="Real rows that the model never saw, to measure on.  [default: a part of REAL]",
)
@click.option(
    "--method",
    type=click.Choice(["rejection", "mh"]),
    default="rejection",
    show_default=True,
    help="Rejection sampling, or exact Metropolis-Hastings, which repeats rows.",
)
@click.option("--figure", type=click.Path(), metavar="FILE", help="Draw a png, pdf or svg figure.")
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Random seed."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
@table_options
def refine(
    real: str,
    fake: str,
    out: str | None,
    held_out: str | None,
    figure: str | None,
    seed: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Keep the generated rows that bring a model closest to the real data.

    REAL and FAKE are tables (csv, tsv, parquet) or npy files. A discriminator is fitted to them,
    FAKE is resampled by it, and the reverse KL before and after is measured on real rows that it
    never saw. The rows that are kept have all of FAKE's columns and cells.
    """
    from ganeval_numba.base.storage import check_writable, to_json
    from ganeval_numba.refinement import pipeline
    from ganeval_numba.refinement.originals import check_output

    if out is not None:
        _check_not_an_input("--out", out, [real, fake, held_out])
        check_output(out)
    if figure is not None:
        if Path(figure).suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"--figure must end in .png, .pdf or .svg, and {figure} does not.")
        check_writable(figure)

    result = pipeline.refine(real, fake, held_out=held_out, rng=seed, **options)

    if as_json:
        click.echo(to_json(result.to_dict()).encode(errors="replace"), nl=False)
    else:
        click.echo(str(result))
    if out is None:
        click.echo("No rows were written; name a file with --out.", err=True)
    else:
        result.save(out)
        click.echo(f"Wrote {len(result.indices):,} rows to {click.format_filename(out)}", err=True)
    if figure is not None:
        from ganeval_numba.display.plots.style import save_figure

        save_figure(result.figure(), figure)
        click.echo(f"Wrote {click.format_filename(figure)}", err=True)


def _check_not_an_input(option: str, target: str, inputs: list[str | None]) -> None:
    # Resolved first, since "missing/../real.csv" does not exist until its folder is made.
    path = Path(os.path.realpath(target))
    for source in inputs:
        if source is not None and os.path.exists(path) and path.samefile(source):  # noqa: PTH110
            raise InputError(f"{option} would overwrite the input {source}. Name another file.")
