"""Threads and processes: calling other libraries safely from them, and running tasks on them.

``threadpool_limits`` and ``warnings.catch_warnings`` each save a setting of the whole process and
put it back later. Two threads that overlap put back each other's, so use
:func:`one_thread` and :func:`ignoring` instead.
"""

import multiprocessing
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

import joblib
import psutil
from threadpoolctl import ThreadpoolController

from ganeval_numba.base.checks import as_count
from ganeval_numba.base.errors import InputError, require

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_POLL_SECONDS = 0.25
_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60

_IMPORTING_PROCESS = os.getpid()
_locks: dict[tuple[str, int], AbstractContextManager[bool]] = {}
_ignored: ContextVar[tuple[type[Warning], ...]] = ContextVar("ignored", default=())


def exclusive(resource: str) -> AbstractContextManager[bool]:
    """Return this process's lock on ``resource``. A forked child finds it free."""
    return _locks.setdefault((resource, os.getpid()), threading.RLock())


@contextmanager
def fork_safe() -> Iterator[None]:
    """In a forked process, keep OpenMP and PyTorch on one thread. Elsewhere, do nothing.

    GNU OpenMP would wait for ever for the parent's threads, which a fork does not copy. Put this
    round scikit-learn's neighbours, k-means and boosted trees, and any model of the user's.
    """
    with ExitStack() as restore:
        if _is_forked():
            if torch := sys.modules.get("torch"):
                restore.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(1)
            restore.enter_context(_pools("openmp").limit(limits=1))
        yield


@contextmanager
def one_thread(*, openmp: bool = True) -> Iterator[None]:
    """Keep BLAS, and unless told otherwise OpenMP, on one thread: then no sum depends on cores.

    Most BLAS libraries have one limit for the whole process, so threads take turns in here.
    """
    limited = ["blas", "openmp"] if openmp else ["blas"]
    with exclusive("BLAS"), _pools(*limited).limit(limits=1), fork_safe():
        yield


@contextmanager
def no_openmp() -> Iterator[None]:
    """Keep the calling thread's OpenMP work on that thread. Other threads need not wait for it."""
    with _pools("openmp").limit(limits=1):
        yield


@contextmanager
def ignoring(*categories: type[Warning]) -> Iterator[None]:
    """Ignore these kinds of warning, in the calling thread only."""
    if not warnings.filters or warnings.filters[0][2] is not _IgnoredHere:
        warnings.simplefilter("ignore", _IgnoredHere)
    token = _ignored.set(_ignored.get() + categories)
    try:
        yield
    finally:
        _ignored.reset(token)


class _AskingTheThread(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return issubclass(category, _ignored.get())


class _IgnoredHere(Warning, metaclass=_AskingTheThread):
    """Matches what the calling thread is :func:`ignoring`, so its filter can stay in place."""


# Set before any thread's ``catch_warnings`` can save a list without it.
warnings.simplefilter("ignore", _IgnoredHere)


def _is_forked() -> bool:
    is_worker = multiprocessing.parent_process() is not None
    forks = multiprocessing.get_start_method(allow_none=True) == "fork"
    return os.getpid() != _IMPORTING_PROCESS or (is_worker and forks)


def _pools(*kinds: str) -> ThreadpoolController:
    return _loaded_pools(len(sys.modules)).select(user_api=list(kinds))


@lru_cache(maxsize=1)
def _loaded_pools(_modules: int) -> ThreadpoolController:
    """Search the loaded libraries, which is slow, only after an import may have added one."""
    return ThreadpoolController()


def terminate_tree(pid: int) -> None:
    """End a process and everything that it has started.

    The signal is SIGTERM, which Python's resource trackers outlive for long enough to tidy up.
    """
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.terminate()


def exit_with(owner: int) -> None:
    """End this process and its own helpers once the process ``owner`` is gone, even by SIGKILL."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(owner)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_POLL_SECONDS)
        terminate_tree(os.getpid())
        os._exit(1)  # in case SIGTERM is ignored

    threading.Thread(target=watch, name="exit-with-owner", daemon=True).start()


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
