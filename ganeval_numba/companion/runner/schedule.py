"""Running several notebooks at a time, for the figures and for a sweep."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Generic, Protocol, TypeVar

from ganeval_numba.base.concurrency import run_tasks
from ganeval_numba.companion.runner.catalogue import is_of_report
from ganeval_numba.companion.runner.execution import NotebookInterruptedError
from ganeval_numba.companion.runner.kernel import Kernel, running_kernel

_MOST_BY_DEFAULT = 4  # each kernel takes half a gigabyte, and some notebooks use every core


class _Named(Protocol):
    @property
    def name(self) -> str: ...


_Job = TypeVar("_Job", bound=_Named)


@dataclass(frozen=True)
class Outcome(Generic[_Job]):
    """How a job ended: with a result, or with an error."""

    job: _Job
    result: Any = None
    error: Exception | None = None


def default_lanes() -> int:
    """Return how many notebooks run at a time unless the user says otherwise."""
    import joblib  # slow to import, and it knows a container's share of the cores

    return min(joblib.cpu_count(), _MOST_BY_DEFAULT)


def run_notebooks(
    jobs: Sequence[_Job],
    run: Callable[[_Job, Kernel], Any],
    lanes: int,
    scheduler: str | None = None,
) -> Generator[Outcome[_Job], None, None]:
    """Run the jobs, ``lanes`` at a time or on a Dask cluster, and yield each outcome as it arrives.

    Closing the generator stops the notebooks that are running. So does Ctrl-C, which raises a
    :class:`NotebookInterruptedError` that names their cells.
    """
    if scheduler is not None:
        with closing(run_tasks(_in_own_kernel, jobs, shared=run, scheduler=scheduler)) as finished:
            yield from (Outcome(jobs[index], result) for index, result in finished)
        return
    work = _Work(jobs, run)
    try:
        with ThreadPoolExecutor(lanes) as threads:  # they only wait for their kernels
            try:
                for _ in range(min(lanes, len(jobs))):
                    threads.submit(work.run_lane)
                for _ in jobs:
                    yield work.next_outcome()
            finally:
                work.stop()
    except KeyboardInterrupt as interruption:
        unread = [work.next_outcome() for _ in range(work.outcomes.qsize())]
        cells = " ".join(sorted(str(outcome.error) for outcome in unread if outcome.error))
        raise NotebookInterruptedError(cells or "Interrupted.") from interruption


def _in_own_kernel(run: Callable[[_Job, Kernel], Any], job: _Job) -> Any:
    with running_kernel() as kernel:
        return run(job, kernel)


class _Work(Generic[_Job]):
    """The jobs that are waiting, and the kernels that are running others."""

    def __init__(self, jobs: Sequence[_Job], run: Callable[[_Job, Kernel], Any]) -> None:
        # Later notebooks take longer. Starting with them keeps every lane busy to the end.
        self._waiting = deque(sorted(jobs, key=lambda job: job.name, reverse=True))
        self._run = run
        self._busy: set[Kernel] = set()
        self._lock = threading.Lock()
        self.outcomes: SimpleQueue[Outcome[_Job]] = SimpleQueue()

    def run_lane(self) -> None:
        """Run jobs until none is left."""
        while self._waiting:
            try:
                with running_kernel() as kernel:
                    self._use(kernel)
            except Exception as error:  # no kernel could be started
                with suppress(IndexError):
                    self.outcomes.put(Outcome(self._waiting.popleft(), error=error))

    def next_outcome(self) -> Outcome[_Job]:
        """Wait for a job to end."""
        while True:
            with suppress(Empty):  # on Windows, Ctrl-C cannot break an endless wait
                return self.outcomes.get(timeout=1)

    def stop(self) -> None:
        """Drop the waiting jobs and end the running ones."""
        with self._lock:
            self._waiting.clear()
            for kernel in self._busy:
                kernel.stop()

    def _use(self, kernel: Kernel) -> None:
        """Run one job, and further ones for as long as the kernel is fit for them.

        The report's notebooks are short and import and compile the same things, so they share a
        kernel. The others may leave large models or worker pools behind, and get a new one.
        """
        while job := self._take(kernel):
            try:
                outcome = Outcome(job, self._run(job, kernel))
            except Exception as error:
                outcome = Outcome(job, error=error)
            with self._lock:
                self._busy.discard(kernel)
            self.outcomes.put(outcome)
            if not outcome.error and not kernel.was_stopped and is_of_report(job.name):
                kernel.forget()
            if not kernel.is_blank:
                return

    def _take(self, kernel: Kernel) -> _Job | None:
        with self._lock:
            if not self._waiting:
                return None
            self._busy.add(kernel)
            return self._waiting.popleft()
