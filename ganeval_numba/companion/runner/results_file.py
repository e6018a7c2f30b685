"""``results.json``: each notebook's parameters, numbers, files and package versions."""

import json
import math
import platform
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import read_json, to_json, write_text

FILE_NAME = "results.json"
SCHEMA = 1

_PACKAGES = ("ganeval-numba", "numpy", "numba", "scipy", "scikit-learn", "matplotlib")
_LOCK = ".results.lock"
_DIGITS = 7
# Any noise can tip the last digit that is kept, and a value that should be 0 is all noise.
_NOISE = {"rel_tol": 2e-6, "abs_tol": 1e-9}


def package_versions() -> dict[str, str]:
    """Return the versions that numbers and figures depend on."""
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def read_results(folder: Path) -> dict[str, Any]:
    """Return the entries of a folder's results file by notebook; none if there is no file."""
    with ExitStack() as held:
        # On Windows, a file that is open for reading cannot be replaced.
        if (folder / _LOCK).exists():
            with suppress(OSError):  # a folder that is read-only has no writers
                held.enter_context(FileLock(folder / _LOCK))
        return _read(folder)


def _read(folder: Path) -> dict[str, Any]:
    path = folder / FILE_NAME
    if not path.exists():
        return {}
    try:
        entries = read_json(path, kind="results", schema=SCHEMA).get("notebooks", {})
        if not isinstance(entries, dict) or any(type(e) is not dict for e in entries.values()):
            raise InputError(f"{path} is not a results file: it has no entries by notebook.")
    except InputError as error:
        empty = path.is_file() and not path.stat().st_size
        cause = f"{path} is empty" if empty else str(error).rstrip(".")
        raise InputError(
            f"{cause}. To go on, delete the file (each notebook writes its entry again), restore "
            "it with `git restore`, or choose another output folder."
        ) from error
    return entries


def update_results(folder: Path, name: str, entry: dict[str, Any]) -> None:
    """Replace one notebook's entry and keep the others, even those being written meanwhile.

    Numbers are rounded. An entry that only repeats the stored one, up to noise and under whatever
    versions, leaves it as it is, so that a rerun changes nothing.
    """
    with FileLock(folder / _LOCK):
        entries, entry = _read(folder), plain(entry)
        if name in entries and _repeats(entry, entries[name]):
            entry = entries[name]
        entries[name] = entry | {"numbers": rounded(entry.get("numbers", {}))}
        write_results(folder, entries)


def write_results(folder: Path, entries: dict[str, Any]) -> None:
    """Write a results file with exactly these entries."""
    document = {"schema": SCHEMA, "notebooks": dict(sorted(entries.items()))}
    write_text(folder / FILE_NAME, to_json(document))


def plain(value: Any) -> Any:
    """Return a value as it would be read back from the file."""
    return json.loads(to_json(value))


def rounded(value: Any) -> Any:
    """Round every fraction in a plain value to seven significant digits."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    if isinstance(value, float) and not value.is_integer():
        return float(f"{value:.{_DIGITS}g}")
    return value


def agree(first: Any, second: Any) -> bool:
    """Say whether two plain values are equal, but for rounding noise in their fractions."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(agree(first[k], second[k]) for k in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(agree, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, **_NOISE)
    return bool(first == second)


def _repeats(entry: dict[str, Any], stored: dict[str, Any]) -> bool:
    same_run = all(entry.get(key) == stored.get(key) for key in ("parameters", "files"))
    return same_run and agree(entry.get("numbers"), stored.get("numbers"))
