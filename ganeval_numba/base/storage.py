"""Files that appear whole or not at all, carry a format version, and are never pickles."""

import json
import os
import secrets
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tokenize import TokenError
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import platformdirs
from filelock import FileLock
from numpy.lib.npyio import NpzFile
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

PathLike: TypeAlias = str | os.PathLike[str]

#: What NumPy raises on a missing, truncated, corrupt or pickled npy or npz file.
NUMPY_READ_ERRORS = (
    *(OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error),
    RuntimeError,  # a zip file's password or compression
    *(SyntaxError, TokenError, TypeError),  # a garbled npy header
)

_PREFIX, _LOCK_SUFFIX = ".staging-", ".ganeval"


def cache_directory(kind: str) -> Path:
    """Return the folder for one kind of cached file, under ``GANEVAL_CACHE_DIR`` if that is set."""
    root = os.environ.get("GANEVAL_CACHE_DIR") or platformdirs.user_cache_dir("ganeval_numba")
    return Path(root).expanduser() / kind


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces ``path``, and takes its mode, if the block succeeds."""
    target = Path(path)
    temporary = target.parent / f".{secrets.token_hex(6)}{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            if target.is_file():  # from the start, so that private content is never readable
                temporary.touch(0o600)
            yield temporary
            if target.is_file():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}.") from error


def existing_path(source: PathLike) -> Path:
    """Return the path of a folder, or of an ordinary file that holds something."""
    path = Path(source).expanduser()
    # os.path answers False where pathlib raises, as for a name that is too long.
    if not os.fspath(source) or not os.path.exists(path):  # noqa: PTH110
        start = "" if path.is_absolute() else f" Relative paths start at {Path.cwd()}."
        raise InputError(f"There is no file or folder {os.fspath(source)!r}.{start}")
    if not path.is_dir() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Save its content to a file first.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    return path


def check_writable(path: PathLike) -> None:
    """Refuse, before any long work and without leaving a trace, a file that cannot be written."""
    target = Path(path).absolute()
    try:
        with suppress(FileNotFoundError):  # Path.is_dir would hide a name that is too long
            if stat.S_ISDIR(target.stat().st_mode):
                raise InputError(f"Cannot write {path}: it is a folder.")
        # Missing folders are made when the file is written, in the nearest one that exists.
        tempfile.TemporaryFile(dir=next(filter(Path.exists, target.parents))).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_html_path(path: PathLike) -> None:
    """Refuse a path that cannot be written, or that may be a file of samples named by mistake."""
    if not str(path).lower().endswith((".html", ".htm")):
        raise InputError(f"The page is HTML, so {path} must end in .html.")
    check_writable(path)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def write_csv(path: PathLike, table: "pd.DataFrame") -> None:
    """Write :func:`to_csv` atomically."""
    write_text(path, to_csv(table))


def to_csv(table: "pd.DataFrame") -> str:
    """Return a table without its index, quoting text that a spreadsheet would run as a formula."""

    def as_text(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    safe = table.astype(object).map(as_text).rename(columns=as_text)
    return safe.to_csv(index=False, lineterminator="\n")


def to_json(document: Any) -> str:
    """Return strict JSON: NumPy values become plain ones, and NaN and infinities become null."""
    lenient = json.dumps(document, default=lambda value: value.tolist())
    strict = json.loads(lenient, parse_constant=lambda _: None)
    return json.dumps(strict, indent=2, ensure_ascii=False) + "\n"


def read_json(path: PathLike, *, kind: str, schema: int) -> dict[str, Any]:
    """Read a JSON document of ours, whose ``schema`` entry may be at most ``schema``."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as a {kind} file: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("schema"), int):
        raise InputError(f"{path} is not a {kind} file: it has no schema number.")
    _check_version(path, document["schema"], schema)
    return document


def write_arrays(
    path: PathLike, arrays: Mapping[str, ArrayLike], *, kind: str, version: int
) -> None:
    """Write an npz file, at exactly ``path``, that records its kind and format version."""
    entries: dict[str, Any] = {"format": kind, "format_version": version, **arrays}
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **entries)


def read_arrays(path: PathLike, *, kind: str, version: int) -> dict[str, NDArray[Any]]:
    """Read a file from :func:`write_arrays`, whose format version may be at most ``version``."""
    try:
        with Path(path).open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            arrays = dict(archive)
    except NUMPY_READ_ERRORS as error:
        raise InputError(f"Cannot read {path} as a {kind} file: {error}") from error
    if str(arrays.get("format")) != kind or "format_version" not in arrays:
        raise InputError(f"{path} is not a {kind} file.")
    _check_version(path, int(arrays["format_version"]), version)
    return arrays


def _check_version(path: PathLike, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(
            f"{path} has format version {found}, and this release reads up to {newest}. "
            "Upgrade ganeval_numba."
        )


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
