"""Running a sweep. Each run's files travel back as bytes, so workers need no shared disk."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ganeval_numba.base.errors import GanevalError, InputError
from ganeval_numba.base.storage import atomic_path, staging_folder
from ganeval_numba.companion.runner.execution import NotebookInterruptedError, execute
from ganeval_numba.companion.runner.kernel import Kernel
from ganeval_numba.companion.runner.regeneration import staged_entry
from ganeval_numba.companion.runner.results_file import FILE_NAME, read_results, update_results
from ganeval_numba.companion.runner.schedule import default_lanes, run_notebooks
from ganeval_numba.companion.runner.sweep_plan import Run

ERROR_FILE = "error.txt"


def run_folder(folder: Path, run: Run) -> Path:
    """Return where a run's figures, executed notebook and results are kept."""
    return folder / "runs" / run.key


def is_finished(folder: Path, run: Run) -> bool:
    """Say whether a run has succeeded. Its results file is written last, so it is the mark."""
    try:
        return run.name in read_results(run_folder(folder, run))
    except InputError:
        return False


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keep a second sweep out of ``folder``. The lock dies with its process."""
    lock = FileLock(folder / ".sweep.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another sweep is writing to {folder}.") from error
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()


def run_all(
    runs: list[Run], folder: Path, *, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Run]:
    """Execute ``runs`` in parallel, and yield each once its files, or its error, are stored."""
    if not runs:
        return
    with closing(run_notebooks(runs, _execute, jobs or default_lanes(), scheduler)) as finished:
        for outcome in finished:
            if outcome.error:
                raise outcome.error
            destination, files = run_folder(folder, outcome.job), outcome.result
            shutil.rmtree(destination, ignore_errors=True)  # what a failed attempt left
            for name in sorted(files, key=lambda name: name == FILE_NAME):
                with atomic_path(destination / Path(name).name) as temporary:
                    temporary.write_bytes(files[name])
            yield outcome.job


def _execute(run: Run, kernel: Kernel) -> dict[str, bytes]:
    with staging_folder() as folder:
        try:
            parameters = run.parameters | {"output_dir": str(folder)}
            execute(run.name, parameters, folder / f"{run.name}.ipynb", kernel)
            update_results(folder, run.name, staged_entry(run.name, folder))  # to round it
        except NotebookInterruptedError:
            raise
        except GanevalError as error:
            kernel.stop()  # it may be in no state for another run
            (folder / FILE_NAME).unlink(missing_ok=True)
            (folder / ERROR_FILE).write_text(f"{error}\n", "utf-8")
        return {file.name: file.read_bytes() for file in folder.glob("[!.]*") if file.is_file()}
