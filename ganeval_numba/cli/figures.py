"""``ganeval figures``."""

import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ganeval_numba.base.errors import GanevalError, InputError, MissingExtraError

if TYPE_CHECKING:
    from ganeval_numba.companion.runner.plan import Job


@click.command()
@click.argument("notebooks", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Run every notebook.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the figures and results.json.  [default: figures]",
)
@click.option("--default-out", type=click.Path(path_type=Path), default="figures", hidden=True)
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
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    help="Notebooks to run at a time.  [default: one a core, up to four]",
)
def figures(
    notebooks: tuple[str, ...],
    everything: bool,
    out: Path | None,
    default_out: Path,
    assignments: tuple[str, ...],
    parameters_file: Path | None,
    pdf: bool,
    jobs: int | None,
) -> None:
    """Regenerate figures by running notebooks.

    Name NOTEBOOKS as 05, 05_metropolis_hastings or metropolis_hastings. With none, 01 to 07 run:
    the report's figures and numbers. The files written are listed on stdout.
    """
    # If it can, jsonschema spends seconds loading this, to check IRIs. Notebooks need none checked.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

    from ganeval_numba.companion.runner.catalogue import select
    from ganeval_numba.companion.runner.parameters import parse_assignments, read_yaml
    from ganeval_numba.companion.runner.plan import plan_jobs
    from ganeval_numba.companion.runner.schedule import default_lanes

    from_file = read_yaml(parameters_file) if parameters_file else {}
    overrides = from_file | parse_assignments(assignments)
    plan = plan_jobs(select(notebooks, everything), overrides, out or default_out, chosen=bool(out))
    _run(plan, min(jobs or default_lanes(), len(plan)), pdf)


def _run(plan: "list[Job]", lanes: int, pdf: bool) -> None:
    """Run every job. Bad input stops them all, and any other failure only its own notebook."""
    from tqdm import tqdm

    from ganeval_numba.companion.runner.kernel import Kernel
    from ganeval_numba.companion.runner.regeneration import regenerate
    from ganeval_numba.companion.runner.schedule import run_notebooks

    def run(job: "Job", kernel: Kernel) -> dict[str, Any]:
        options = {"pdf": pdf, "progress": sys.stderr.isatty()}
        return regenerate(job.name, job.overrides, job.folder, kernel=kernel, **options)

    entries: dict[str, Any] = {}
    failures = []
    if len(plan) > 1:
        click.echo(f"Running {len(plan)} notebooks, {lanes} at a time", err=True)
    try:
        with closing(run_notebooks(plan, run, lanes)) as ended:
            for count, outcome in enumerate(ended, start=1):
                name, error = outcome.job.name, outcome.error
                if error is None:
                    entries[name], status = outcome.result, name + _store_outputs(outcome.job)
                elif isinstance(error, MissingExtraError):
                    status = f"Skipped {name}. {error}"
                elif isinstance(error, GanevalError) and not isinstance(error, InputError):
                    failures.append(str(error))
                    status = f"FAILED {name}"
                else:
                    raise error
                with tqdm.external_write_mode(sys.stderr):
                    click.echo(f"[{count}/{len(plan)}] {status}", err=True)
    finally:
        _report([(job, entry) for job in plan if (entry := entries.get(job.name))])
    if failures:
        raise GanevalError("\n".join(sorted(failures)))


def _store_outputs(job: "Job") -> str:
    """Put a default run's outputs into its notebook. Return anything that the user should know."""
    from ganeval_numba.companion.runner.catalogue import notebook_folder
    from ganeval_numba.companion.runner.pairing import store_outputs, told
    from ganeval_numba.companion.runner.regeneration import executed_copy

    source, executed = notebook_folder() / f"{job.name}.py", job.folder / executed_copy(job.name)
    try:
        written = store_outputs(source, executed) if job.is_default_run else []
    except InputError as error:
        return f". {error}"
    return "".join(f". {told(path)}" for path in written if path.parent != source.parent)


def _report(finished: "list[tuple[Job, dict[str, Any]]]") -> None:
    from ganeval_numba.companion.runner.plan import closing_notes
    from ganeval_numba.companion.runner.results_file import FILE_NAME

    files = [job.folder / file for job, entry in finished for file in entry["files"]]
    for path in [*files, *dict.fromkeys(job.folder / FILE_NAME for job, _ in finished)]:
        click.echo(path)
    for note in closing_notes(finished):
        click.echo(f"Note: {note}", err=True)
