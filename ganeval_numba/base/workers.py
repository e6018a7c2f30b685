"""Running independent tasks here, in local processes, or on a Dask cluster."""

import os
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

import joblib

from ganeval_numba.base.checks import as_count
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.extras import require
from ganeval_numba.base.processes import exit_with

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60


def run_tasks(
    function: Callable[[Any, _Task], _Result],
    tasks: Sequence[_Task],
    *,
    shared: Any = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
) -> Generator[tuple[int, _Result], None, None]:
    """Yield ``(index, function(shared, tasks[index]))`` for every task, as each finishes.

    Parameters
    ----------
    shared
        What all tasks need. A cluster is sent it once.
    jobs
        Local processes: 1 stays in this one, and None starts one per core. They end with this
        process, even if it is killed.
    scheduler
        The address of a Dask scheduler, whose workers then do the work. Tasks and results travel
        over the network, and a lost worker's tasks are run again elsewhere.
    """
    if scheduler is not None:
        return _on_cluster(function, tasks, shared, scheduler)
    processes = joblib.cpu_count() if jobs is None else as_count(jobs, "jobs")
    pool = joblib.Parallel(
        max(1, min(processes, len(tasks))),
        return_as="generator_unordered",
        initializer=exit_with,
        initargs=(os.getpid(),),
    )
    call = joblib.delayed(_indexed)
    return pool(call(function, shared, index, task) for index, task in enumerate(tasks))


def _indexed(
    function: Callable[[Any, _Task], _Result], shared: Any, index: int, task: _Task
) -> tuple[int, _Result]:
    return index, function(shared, task)


class _Opaque:
    """Hides a value from Dask, which would look for its own keys and tasks inside containers."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return _Opaque, (self.value,)


def _unwrapped(
    function: Callable[[Any, Any], _Result], shared: _Opaque, index: int, task: _Opaque
) -> tuple[int, _Result]:
    return index, function(shared.value, task.value)


def _on_cluster(
    function: Callable[[Any, _Task], _Result], tasks: Sequence[_Task], shared: Any, address: str
) -> Generator[tuple[int, _Result], None, None]:
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {address} has no workers.") from error
        # A task's result, unlike scattered data, can be rebuilt when its worker dies.
        common = client.submit(lambda held: held, _Opaque(shared), pure=False)
        pending = distributed.as_completed(
            [
                client.submit(_unwrapped, function, common, index, _Opaque(task), pure=False)
                for index, task in enumerate(tasks)
            ],
            loop=client.loop,
        )
        for future in pending:
            yield future.result()
