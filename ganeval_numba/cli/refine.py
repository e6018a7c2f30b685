"""``ganeval refine``."""

import os
from pathlib import Path
from typing import Any

import click

from ganeval_numba.base.errors import InputError
from ganeval_numba.cli.options import (
    AS_JSON,
    FIGURE,
    SEED,
    SOURCE,
    print_json,
    reading_options,
    write_figure,
)


@click.command()
@click.argument("real", type=SOURCE)
@click.argument("fake", type=SOURCE)
@click.option(
    "--out",
    type=click.Path(),
    metavar="FILE",
    help=(
        "Write the refined rows to this csv, tsv, parquet or npy file; texts to txt, and image "
        "files to zip."
    ),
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
    type=click.Choice(["balanced", "rejection", "mh"]),
    default="balanced",
    show_default=True,
    help="Balanced selection, the report's rejection sampling, or exact Metropolis-Hastings, which "
    "repeats rows.",
)
@FIGURE
@SEED
@AS_JSON
@reading_options
def refine(
    real: str, fake: str, out: str | None, figure: str | None, as_json: bool, **options: Any
) -> None:
    """Keep the generated rows that bring a model closest to the real data.

    REAL and FAKE are samples in any form that 'ganeval score' reads. Copies of real rows are
    dropped, FAKE is resampled by the density ratio, and the reverse KL before and after is measured
    on real rows that no fit saw. The rows that are kept have all of FAKE's columns and cells.
    """
    from ganeval_numba.base.storage import to_json
    from ganeval_numba.refinement import pipeline
    from ganeval_numba.refinement.originals import check_output

    if out is not None:
        _check_not_an_input("--out", out, [real, fake, options["held_out"]])
        check_output(out)

    result = pipeline.refine(real, fake, **options)

    if as_json:
        print_json(to_json(result.to_dict()))
    else:
        click.echo(str(result))
    if out is None:
        click.echo("No rows were written; name a file with --out.", err=True)
    else:
        result.save(out)
        click.echo(f"Wrote {len(result.indices):,} rows to {click.format_filename(out)}", err=True)
    write_figure(result, figure)


def _check_not_an_input(option: str, target: str, inputs: list[str | None]) -> None:
    # Resolved first, since "missing/../real.csv" does not exist until its folder is made.
    path = Path(os.path.realpath(target))
    for source in inputs:
        if source is not None and os.path.exists(path) and path.samefile(source):  # noqa: PTH110
            raise InputError(f"{option} would overwrite the input {source}. Name another file.")
