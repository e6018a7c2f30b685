"""Executing one notebook through papermill, under the calling interpreter."""

import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from ganeval_numba.companion.runner.catalogue import read_notebook
from ganeval_numba.core.errors import GanevalError, InputError, MissingExtraError

# The number of BLAS threads can change a product's last bits, and with them a figure's bytes.
_ONE_BLAS_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class NotebookError(GanevalError):
    """A notebook did not finish. The message names it and its cell."""


class NotebookInterruptedError(NotebookError):
    """The user stopped a notebook."""


class _OwnInterpreter(AsyncKernelManager):
    """Starts this Python, whatever kernels are registered on the machine."""

    @property
    def kernel_spec(self) -> KernelSpec:
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        options = ["--HistoryManager.enabled=False", "--log-level=CRITICAL"]
        return KernelSpec(argv=command + options, language="python", env=_ONE_BLAS_THREAD)


def execute(
    name: str, parameters: Mapping[str, Any], executed_copy: Path, *, progress: bool = False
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
    executed_copy.parent.mkdir(parents=True, exist_ok=True)
    executed_copy.unlink(missing_ok=True)
    bar = {"desc": name, "leave": False, "unit": "cell"}
    try:
        with tempfile.TemporaryDirectory() as sockets:
            papermill.execute_notebook(
                read_notebook(name),
                # Papermill treats the path as a format string.
                str(executed_copy.absolute()).replace("{", "{{").replace("}", "}}"),
                parameters=dict(parameters),
                kernel_name="python3",
                language="python",
                progress_bar=bar if progress else False,
                start_timeout=300,
                kernel_manager_class=_OwnInterpreter,
                config=_private_sockets(sockets),
            )
    except papermill.PapermillExecutionError as error:
        if error.ename == MissingExtraError.__name__:
            raise MissingExtraError(error.evalue) from error
        kind = InputError if error.ename == InputError.__name__ else NotebookError
        cell = _describe_cell(error.exec_count, error.source)
        raise kind(f"{name} failed in {cell}: {error.ename}: {error.evalue}") from error
    except DeadKernelError as error:
        cell = _last_started_cell(executed_copy)
        raise NotebookError(
            f"{name} lost its kernel in {cell}. Memory may have run out."
        ) from error
    except KeyboardInterrupt as error:
        cell = _last_started_cell(executed_copy)
        raise NotebookInterruptedError(f"{name} was interrupted in {cell}.") from error


def _private_sockets(folder: str) -> Config:
    """Use local sockets where there are any: kernels that start together can race for a port."""
    settings = {"transport": "ipc", "ip": str(Path(folder, "kernel"))} if os.name == "posix" else {}
    return Config({"KernelManager": settings})


def _last_started_cell(executed_copy: Path) -> str:
    try:
        cells = nbformat.read(executed_copy, as_version=4).cells
    except (OSError, ValueError):  # stopped before or during papermill's first save
        cells = []
    started = [c for c in cells if c.cell_type == "code" and c.metadata.papermill.start_time]
    return _describe_cell(len(started), started[-1].source) if started else "its start-up"


def _describe_cell(number: int, source: str) -> str:
    first_line = source.strip().partition("\n")[0]
    return f"code cell {number} (`{first_line}`)"
