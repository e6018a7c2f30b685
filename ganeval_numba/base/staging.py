"""Working folders that are removed after use, or by the next run if their own run was killed."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ganeval_numba.base.errors import InputError

_PREFIX, _LOCK_SUFFIX = ".staging-", ".ganeval"


@contextmanager
def staging_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a new hidden folder in ``parent``, by default the system's temporary folder.

    A lock beside the folder marks it as ours and in use. The lock dies with its process.
    """
    parent = (parent or Path(tempfile.gettempdir())).absolute()
    folder = parent / f"{_PREFIX}{secrets.token_hex(4)}"
    lock = _lock(folder)
    try:
        remove_abandoned(parent)
        lock.acquire()
        folder.mkdir(mode=0o700)
    except OSError as error:
        raise InputError(f"Cannot write to the folder {parent}: {error.strerror}.") from error
    try:
        yield folder
    finally:
        _remove(folder, lock)


def remove_abandoned(parent: Path) -> None:
    """Remove the staging folders in ``parent`` whose processes have ended."""
    for folder in parent.glob(f"{_PREFIX}*"):
        lock = _lock(folder)
        with suppress(OSError):  # in use, or another user's
            if Path(lock.lock_file).exists():
                lock.acquire(blocking=False)
                _remove(folder, lock)


def _lock(folder: Path) -> FileLock:
    return FileLock(f"{folder}{_LOCK_SUFFIX}", thread_local=False)


def _remove(folder: Path, lock: FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()
