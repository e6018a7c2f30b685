"""``ganeval metrics``."""

import click

from ganeval_numba.metrics.catalogue import GROUPS, select


@click.command()
@click.argument("names", nargs=-1)
def metrics(names: tuple[str, ...]) -> None:
    """List the metrics that score and compare offer.

    NAMES narrow the list to some metrics or groups, as --metrics does there.
    """
    chosen = select(",".join(names) or "all")
    width = max(len(metric.name) for metric in chosen)
    for group in GROUPS:
        members = [metric for metric in chosen if metric.group == group]
        if members:
            click.echo(group.capitalize())
        for metric in members:
            mark = "*" if metric.default else "+" if metric.default_for_tables else " "
            click.echo(f"{mark} {metric.name:{width}}  {metric.meaning}")
            click.echo(
                f"  {'':{width}}  Range: {metric.range_text}. Better: {metric.direction_text}. "
                f"Needs: {metric.needs_text}."
            )
    click.echo("\n* runs by default, where its inputs are given, and + does so for tables.")
