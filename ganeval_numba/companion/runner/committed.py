"""The committed results, and what to say when a run departs from them."""

import json
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ganeval_numba.base.storage import write_text
from ganeval_numba.companion.runner.arithmetic import departures
from ganeval_numba.companion.runner.results_file import FILE_NAME, package_versions, plain

_PACKAGE = Path(__file__).parents[2]
_IN_WHEEL = _PACKAGE / "companion" / "committed_results.json"
_FIGURES = _PACKAGE.parent / "figures"
_AS_DOWNLOADED = ".committed.json"


def last_commit(path: Path) -> str | None:
    """Return a file's text in git's last commit, or None if git or the file is not there."""
    command = ["git", "-C", str(path.parent), "show", f"HEAD:./{path.name}"]
    try:
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None


def committed_results() -> dict[str, Any]:
    """Return the entries that the project came with, whatever runs have written since."""
    with suppress(OSError, ValueError, KeyError):
        if _IN_WHEEL.exists():
            return json.loads(_IN_WHEEL.read_bytes())["notebooks"]
        kept, current = _FIGURES / _AS_DOWNLOADED, _FIGURES / FILE_NAME
        text = last_commit(current) or (kept if kept.exists() else current).read_text("utf-8")
        return json.loads(text)["notebooks"]
    return {}


def keep_committed_results(folder: Path) -> None:
    """Before ``folder`` changes, copy the committed results if it holds the only ones."""
    kept, current = folder / _AS_DOWNLOADED, folder / FILE_NAME
    at_risk = folder.resolve() == _FIGURES.resolve() and current.exists() and not kept.exists()
    if at_risk and last_commit(current) is None:
        write_text(kept, current.read_text("utf-8"))


def changed_parameters(values: Mapping[str, Any], committed: Mapping[str, Any]) -> list[str]:
    """Describe each of ``values`` that differs from its value in a committed entry."""
    original = committed.get("parameters", {})
    return [
        f"{name} = {value!r} instead of {original[name]!r}"
        for name, value in plain(values).items()
        if name in original and value != original[name]
    ]


def why_different(committed: Mapping[str, Any], environment: Mapping[str, str]) -> str:
    """Explain why a run under ``environment`` missed the numbers of a committed entry."""
    installed = package_versions()
    versions = [
        f"{name} {installed[name]} instead of {original}"
        for name, original in committed.get("versions", {}).items()
        if installed.get(name, original) != original
    ]
    reasons = departures(environment) + [f"you have {', '.join(versions)}"] * bool(versions)
    if not reasons:
        return (
            "The arithmetic and the main packages' versions are those of the committed run, so "
            "the likely cause is a change to the notebook or to the library."
        )
    return (
        f"Unless you have changed the code, the cause is that {'; or that '.join(reasons)}. "
        "Training magnifies rounding errors, so the same seed can then give another GAN."
    )
