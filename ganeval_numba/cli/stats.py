"""``ganeval stats``."""

from pathlib import Path
from typing import Any

import click

from ganeval_numba.base.errors import InputError
from ganeval_numba.cli.options import SOURCE, reading_options


@click.command()
@click.argument("source", metavar="INPUT", type=SOURCE)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    metavar="FILE.npz",
    help="The file to write.",
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@reading_options
def stats(source: str, out: Path, force: bool, **reading: Any) -> None:
    """Save a set's mean and covariance, for FID.

    INPUT is in any form that 'ganeval score' reads. The file can take its place there, and
    pytorch-fid can read it. It also records the row count and the extractor.
    """
    from ganeval_numba.data.loading import load_samples
    from ganeval_numba.data.sets import write_statistics
    from ganeval_numba.data.statistics import check_statistics_path

    check_statistics_path(out)
    if out.exists() and out.samefile(source):
        raise InputError(f"{out} is the input, and its samples would be lost. Choose another name.")
    if out.exists() and not force:
        raise InputError(f"{out} exists. Choose another name, or replace it with --force.")
    samples = load_samples(source, **reading)
    write_statistics(samples, out)
    click.echo(samples, err=True)
    click.echo(click.format_filename(out))
