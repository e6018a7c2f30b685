"""Planning ``ganeval figures``: each notebook's parameters, its folder, and what to point out."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ganeval_numba.companion.runner.arithmetic import pinned_environment
from ganeval_numba.companion.runner.catalogue import notebook_folder
from ganeval_numba.companion.runner.committed import (
    changed_parameters,
    committed_results,
    why_different,
)
from ganeval_numba.companion.runner.publishing import check_destination
from ganeval_numba.companion.runner.regeneration import (
    assign_overrides,
    executed_copy,
    settable_parameters,
)
from ganeval_numba.companion.runner.results_file import agree

_OWN_FOLDER = "mine"


@dataclass(frozen=True)
class Job:
    """One notebook to run.

    Attributes
    ----------
    overrides
        The parameters that the user set for this run, checked.
    expected
        The committed entry, if this run has its parameters and so should repeat its numbers.
    notes
        What the user should know about the parameters and the folder.
    is_default_run
        Whether it makes the checkout's own figures, so that its outputs belong in the notebook.
    """

    name: str
    overrides: dict[str, Any]
    folder: Path
    expected: dict[str, Any] | None = None
    notes: tuple[str, ...] = ()
    is_default_run: bool = False


def plan_jobs(
    names: Sequence[str], overrides: Mapping[str, Any], folder: Path, *, chosen: bool
) -> list[Job]:
    """Check the parameters and the output folder, and return a job for each notebook.

    Unless the user has ``chosen`` the folder, a run with any other parameters than the committed
    ones is kept away from the committed figures.
    """
    committed = committed_results()
    jobs = [
        _plan_job(name, own, folder, chosen, committed.get(name, {}))
        for name, own in assign_overrides(names, overrides).items()
    ]
    for job in jobs:
        check_destination(job.folder, executed_copy(job.name))
    return jobs


def closing_notes(finished: Sequence[tuple[Job, dict[str, Any]]]) -> Iterator[str]:
    """Say which of the finished jobs departed from the committed run and why, or fitted poorly."""
    yield from dict.fromkeys(note for job, _ in finished for note in job.notes)
    if any(entry["numbers"].get("poor_fit") for _, entry in finished):
        yield (
            "The GAN fits your table poorly: held-out rows are easy to tell from its own. The "
            "figures show that model. Try fewer columns with -p columns=, or another -p seed=."
        )
    missed = {
        job.name: job.expected
        for job, entry in finished
        if job.expected and not agree(entry["numbers"], job.expected["numbers"])
    }
    if missed:
        cause = why_different(missed[min(missed)], pinned_environment())
        yield f"The numbers of {', '.join(missed)} differ from the committed ones. {cause}"


def _plan_job(
    name: str, overrides: dict[str, Any], folder: Path, chosen: bool, committed: dict[str, Any]
) -> Job:
    defaults = settable_parameters(name)
    edited = changed_parameters({k: defaults[k] for k in defaults if k not in overrides}, committed)
    set_now = [key for key in overrides if overrides[key] != defaults[key]]
    holds_committed = (folder.absolute().parent / "notebooks" / f"{name}.py").exists()
    holds_committed &= folder.name == "figures"
    notes = []
    if edited:
        pair = [_shown(notebook_folder() / f"{name}{suffix}") for suffix in (".py", ".ipynb")]
        notes.append(
            f"{name} has been edited: its parameters cell has {', '.join(edited)}, so its numbers "
            "differ from the committed ones. To get the report's back, undo that edit, or run "
            f"`git restore {' '.join(pair)}`, which drops all your edits to this notebook."
        )
    if holds_committed and not chosen and (edited or set_now):
        notes.append(
            f"Results for your own data or parameters go to {folder / _OWN_FOLDER}, so the "
            "committed figures stay as they are. Choose another folder with --out."
        )
        return Job(name, overrides, folder / _OWN_FOLDER, notes=tuple(notes))
    overridden = changed_parameters({key: overrides[key] for key in set_now}, committed)
    if holds_committed and overridden:
        notes.append(
            f"With {', '.join(overridden)}, this run replaces committed figures in {folder}. To "
            "get the report's back, run the same notebooks again without setting parameters."
        )
    comparable = committed and not edited and not set_now
    into_checkout = folder.resolve() == (notebook_folder().parent / "figures").resolve()
    expected = committed if comparable else None
    return Job(name, overrides, folder, expected, tuple(notes), into_checkout and not overrides)


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
