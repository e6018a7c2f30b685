"""Calling other libraries safely from several threads at once, and from a forked process.

``threadpool_limits`` and ``warnings.catch_warnings`` each save a setting of the whole process and
put it back later. Two threads that overlap put back each other's, so use these instead.
"""

import multiprocessing
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache

from threadpoolctl import ThreadpoolController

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
