"""``ganeval figures``."""

import sys
from pathlib import Path

import click

from ganeval_numba.core.errors import MissingExtraError


@click.command()
@click.argument("notebooks", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Run every notebook.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="figures",
    show_default=True,
    help="Folder for the figures and results.json.",
)
@click.option(
    "-p", "--parameter", "assignments", multiple=True, metavar="NAME=VALUE", help="Set a parameter."
)
@click.option(
    "-f",
    "--parameters-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="YAML file of parameters; -p overrides it.",
)
@click.option("--pdf", is_flag=True, help="Write each figure as PDF too.")
def figures(
    notebooks: tuple[str, ...],
    everything: bool,
    out: Path,
    assignments: tuple[str, ...],
    parameters_file: Path | None,
    pdf: bool,
) -> None:
    """Regenerate figures by running notebooks.

    Name NOTEBOOKS as 05, 05_metropolis_hastings or metropolis_hastings. With none, 01 to 07 run:
    the report's figures and numbers. The files written are listed on stdout.
    """
    from ganeval_numba.companion.runner.catalogue import select
    from ganeval_numba.companion.runner.parameters import parse_assignments, read_yaml
    from ganeval_numba.companion.runner.regeneration import assign_overrides, regenerate
    from ganeval_numba.companion.runner.results_file import FILE_NAME

    from_file = read_yaml(parameters_file) if parameters_file else {}
    plan = assign_overrides(
        select(notebooks, everything), from_file | parse_assignments(assignments)
    )
    for position, (name, parameters) in enumerate(plan.items(), start=1):
        click.echo(f"[{position}/{len(plan)}] {name}", err=True)
        try:
            entry = regenerate(name, parameters, out, pdf=pdf, progress=sys.stderr.isatty())
        except MissingExtraError as error:
            click.echo(f"Skipped {name}. {error}", err=True)
            continue
        for file in entry["files"]:
            click.echo(out / file)
    if (out / FILE_NAME).exists():
        click.echo(out / FILE_NAME)
