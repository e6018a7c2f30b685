"""Executing one notebook through papermill, under the calling interpreter."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbformat import NotebookNode

from ganeval_numba.base.errors import GanevalError, InputError, MissingExtraError
from ganeval_numba.base.storage import write_text
from ganeval_numba.companion.runner.catalogue import read_notebook
from ganeval_numba.companion.runner.kernel import Kernel


class NotebookError(GanevalError):
    """A notebook did not finish. The message names it and its cell."""


class NotebookInterruptedError(NotebookError):
    """The user stopped a notebook."""


def execute(
    name: str,
    parameters: Mapping[str, Any],
    executed_copy: Path,
    kernel: Kernel,
    *,
    progress: bool = False,
) -> None:
    """Run a notebook with checked parameters, keeping the executed copy even if it fails.

    Raises
    ------
    MissingExtraError
        If the notebook needs an extra that is not installed.
    InputError
        If the library refused a parameter's value or a file.
    NotebookError
        For any other failure, and for an interruption.
    """
    # Papermill would save after every cell. We hold on to its notebook, and save that once.
    started: list[NotebookNode] = []
    bar = {"desc": name, "leave": False, "unit": "cell"}
    try:
        papermill.execute_notebook(
            read_notebook(name),
            None,
            parameters=dict(parameters),
            kernel_name="python3",
            language="python",
            request_save_on_cell_execute=False,
            progress_bar=bar if progress else False,
            start_timeout=300,
            km=kernel,
            on_notebook_start=lambda notebook: started.append(notebook),
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == MissingExtraError.__name__:
            raise MissingExtraError(error.evalue) from error
        kind = InputError if error.ename == InputError.__name__ else NotebookError
        cell = _describe_cell(error.exec_count, error.source)
        raise kind(f"{name} failed in {cell}: {error.ename}: {error.evalue}") from error
    except (KeyboardInterrupt, RuntimeError) as error:  # the latter is how a dead kernel shows
        cell = _last_started_cell(started[0]) if started else "its start-up"
        if isinstance(error, KeyboardInterrupt) or kernel.was_stopped:
            kernel.stop()
            raise NotebookInterruptedError(f"{name} was interrupted in {cell}.") from error
        cause = "Memory may have run out" if started else error
        raise NotebookError(f"{name} lost its kernel in {cell}. {cause}.") from error
    finally:
        if started:
            write_text(executed_copy, nbformat.writes(started[0]) + "\n")


def _last_started_cell(notebook: NotebookNode) -> str:
    cells = [c for c in notebook.cells if c.cell_type == "code" and c.metadata.papermill.start_time]
    return _describe_cell(len(cells), cells[-1].source) if cells else "its start-up"


def _describe_cell(number: int, source: str) -> str:
    first_line = source.strip().partition("\n")[0]
    return f"code cell {number} (`{first_line}`)"
