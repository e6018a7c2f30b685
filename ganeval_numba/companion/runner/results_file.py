"""``results.json``: each notebook's parameters, numbers, files and package versions."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from ganeval_numba.core.storage import read_json, to_json, write_text

FILE_NAME = "results.json"
SCHEMA = 1

_PACKAGES = ("ganeval-numba", "numpy", "numba", "scipy", "scikit-learn", "matplotlib")


def package_versions() -> dict[str, str]:
    """Return the versions that numbers and figures depend on."""
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def read_results(folder: Path) -> dict[str, Any]:
    """Return the entries of a folder's results file by notebook; none if there is no file."""
    path = folder / FILE_NAME
    if not path.exists():
        return {}
    return read_json(path, kind="results", schema=SCHEMA).get("notebooks", {})


def update_results(folder: Path, name: str, entry: dict[str, Any]) -> None:
    """Replace one notebook's entry and keep the others, even those being written meanwhile."""
    with FileLock(folder / ".results.lock"):
        entries = dict(sorted({**read_results(folder), name: entry}.items()))
        write_text(folder / FILE_NAME, to_json({"schema": SCHEMA, "notebooks": entries}))
