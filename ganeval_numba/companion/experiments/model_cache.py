"""A cache of trained models, in which processes that need the same model train it once."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

import joblib
import numpy as np
import scipy
from filelock import FileLock, Timeout

from ganeval_numba import models
from ganeval_numba.base.concurrency import one_thread
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.storage import cache_directory
from ganeval_numba.companion.runner.arithmetic import fingerprint


class _Storable(Protocol):
    def save(self, path: Path) -> None: ...


_Model = TypeVar("_Model", bound=_Storable)


def cached_model(
    description: list[Any], train: Callable[[], _Model], load: Callable[[Path], _Model]
) -> _Model:
    """Return ``train()``, from the cache unless it is absent or damaged.

    ``description`` holds the data and the settings. The key adds the training code and the
    arithmetic. If another process is training the same model, this one waits for it.
    """
    key = _key(description)
    path = cache_directory("models") / f"{key}.npz"
    with ExitStack() as held:
        with suppress(OSError):  # a read-only cache can still be read
            held.enter_context(_lock(key))
        with suppress(Exception):  # a damaged archive can fail in many ways, and none matters here
            return load(path)
        with one_thread():  # the thread count can change a product's last bits
            model = train()
        try:
            model.save(path)
        except InputError as error:
            warnings.warn(f"The model is not cached. {error}", GanevalWarning, stacklevel=3)
        return model


def is_being_trained(description: list[Any]) -> bool:
    """Say whether another process is training this model."""
    key = _key(description)
    try:
        with _lock(key).acquire(timeout=0):
            return False
    except OSError as error:
        cached = (cache_directory("models") / f"{key}.npz").exists()
        return isinstance(error, Timeout) and not cached


def _key(description: list[Any]) -> str:
    # Hashed as text, since a pickle also depends on which equal strings are one object.
    return joblib.hash([description, _training_code(), repr(fingerprint())])


def _lock(key: str) -> FileLock:
    return FileLock(cache_directory("locks") / key)


@cache
def _training_code() -> str:
    sources = sorted(Path(models.__file__).parent.rglob("*.py"))
    return repr([np.__version__, scipy.__version__, *(path.read_text("utf-8") for path in sources)])
