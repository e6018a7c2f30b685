"""Keeping each notebook's ``.py`` source and its ``.ipynb`` twin equal, without losing an edit.

``jupytext --sync`` trusts file times, so a twin that merely looks newer erases an edit to the
source. Here the side that changed is found by content, against the last time the two agreed.
"""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode

from ganeval_numba.core.checks import as_choice
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.storage import write_text

_KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
_FORMATS = {".py": "py:percent", ".ipynb": "ipynb"}
_AGREED_FOLDER = ".synced"


def content(notebook: NotebookNode) -> list[tuple[str, str, list[str]]]:
    """Return what a pair must share: each cell's type, text and tags."""
    return [(cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in notebook.cells]


def sync(folder: Path, keep: str | None = None) -> Iterator[Path]:
    """Bring every pair in ``folder`` into agreement, strip outputs, and yield the files written.

    Where both sides have changed, ``keep`` says which wins: ``"py"`` or ``"ipynb"``. Without it
    such pairs are left alone, and named in an error once the others are done.
    """
    as_choice(keep, "keep", (None, "py", "ipynb"))
    conflicts = []
    for stem in sorted({path.stem for path in folder.iterdir() if path.suffix in _FORMATS}):
        source, twin = folder / f"{stem}.py", folder / f"{stem}.ipynb"
        sides = {path: _read(path) for path in (source, twin) if path.exists()}
        fingerprints = {path: _fingerprint(notebook) for path, notebook in sides.items()}
        record = folder / _AGREED_FOLDER / stem
        winner = next(iter(sides))
        if len(set(fingerprints.values())) > 1:
            agreed = record.read_text() if record.exists() else _committed_fingerprint(source)
            changed = [path for path in sides if fingerprints[path] != agreed]
            if len(changed) == 2 and keep is None:
                conflicts.append(stem)
                continue
            winner = changed[0] if len(changed) == 1 else folder / f"{stem}.{keep}"
        clean = _without_outputs(sides[winner])
        for path in {twin} | ({source} - {winner}):
            text = _render(clean, path.suffix)
            if not path.exists() or path.read_text("utf-8") != text:
                write_text(path, text)
                yield path
        if twin.stat().st_mtime > source.stat().st_mtime:
            source.touch()  # Jupytext's editor refuses a pair whose twin looks the newer
        write_text(record, fingerprints[winner])
    if conflicts:
        raise InputError(
            f"The .py and the .ipynb have both changed in: {', '.join(conflicts)}. Neither was "
            "touched. Merge the edits into one side, then sync with --keep py or --keep ipynb."
        )


def _read(path: Path) -> NotebookNode:
    try:
        return jupytext.read(path, fmt=_FORMATS[path.suffix])
    except ValueError as error:
        raise InputError(f"Cannot read {path} as a notebook: {error}") from error


def _fingerprint(notebook: NotebookNode) -> str:
    return hashlib.sha256(json.dumps(content(notebook)).encode()).hexdigest()


def _committed_fingerprint(source: Path) -> str | None:
    """Before the first sync in a clone, go by the last commit, if the two sides agreed in it."""
    if shutil.which("git") is None:
        return None
    fingerprints = set()
    for suffix, form in _FORMATS.items():
        command = ["git", "-C", str(source.parent), "show", f"HEAD:./{source.stem}{suffix}"]
        shown = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if shown.returncode:
            return None
        fingerprints.add(_fingerprint(jupytext.reads(shown.stdout, form)))
    return fingerprints.pop() if len(fingerprints) == 1 else None


def _without_outputs(notebook: NotebookNode) -> NotebookNode:
    new_cell = {
        "code": nbformat.v4.new_code_cell,
        "markdown": nbformat.v4.new_markdown_cell,
        "raw": nbformat.v4.new_raw_cell,
    }
    cells = [
        new_cell[kind](source, id=f"cell-{number}", metadata={"tags": tags} if tags else {})
        for number, (kind, source, tags) in enumerate(content(notebook))
    ]
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})


def _render(notebook: NotebookNode, suffix: str) -> str:
    if suffix == ".ipynb":
        return nbformat.writes(notebook) + "\n"
    header = {"extension": ".py", "format_name": "percent"}
    return jupytext.writes(notebook, header | {"notebook_metadata_filter": "kernelspec,-jupytext"})
