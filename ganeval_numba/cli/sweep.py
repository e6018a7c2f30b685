"""``ganeval sweep``."""

from pathlib import Path

import click

from ganeval_numba.base.errors import GanevalError


@click.command()
@click.argument("grid", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="sweep",
    show_default=True,
    help="Folder for the runs, the table and the figure.",
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="Runs at a time.  [default: one a core, up to four]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
def sweep(grid: Path, out: Path, jobs: int | None, scheduler: str | None) -> None:
    """Run a notebook over a grid of parameters.

    \b
    GRID is a YAML file such as:
      notebook: 05_metropolis_hastings
      grid:
        rule: [released, exact]
        seed: [0, 10, 20]
      parameters: {proposals: 2000}    # optional: the same in every run
      plot: [acceptance_rate]          # optional: what the figure shows

    Run the command again to resume: finished runs are kept, and failed ones are tried again. So are
    those whose notebook, data files or installed packages have changed.
    """  # noqa: D301 (click reads the \b)
    from ganeval_numba.companion.runner.arithmetic import departures, pinned_environment
    from ganeval_numba.companion.runner.sweep import exclusive, is_finished, run_all
    from ganeval_numba.companion.runner.sweep_plan import read_plan
    from ganeval_numba.companion.runner.sweep_summary import gather, write_summary

    plan = read_plan(grid)
    with exclusive(out):
        pending = [run for run in plan.runs if not is_finished(out, run)]
        total, kept = len(plan.runs), len(plan.runs) - len(pending)
        click.echo(f"{total} runs, {kept} already finished", err=True)
        if pending and not scheduler and (reasons := departures(pinned_environment())):
            click.echo(
                f"Note: the numbers may differ from the committed ones: {'; '.join(reasons)}.",
                err=True,
            )
        for count, run in enumerate(
            run_all(pending, out, jobs=jobs, scheduler=scheduler), kept + 1
        ):
            settings = " ".join(f"{name}={run.parameters[name]}" for name in plan.varied)
            status = "done" if is_finished(out, run) else "FAILED"
            click.echo(f"[{count}/{total}] {status} {run.key} {settings}", err=True)
        table = gather(plan, out)
        for path in write_summary(plan, table, out):
            click.echo(path)
    if len(errors := table.loc[table["status"] == "failed", "error"]):
        raise GanevalError(f"{len(errors)} of {total} runs failed. The first: {errors.iloc[0]}")
