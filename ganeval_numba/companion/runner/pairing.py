"""Keeping each notebook's ``.py`` source and its ``.ipynb`` twin equal, without losing an edit.

``jupytext --sync`` trusts file times, so a twin that merely looks newer erases an edit to the
source. Here the side that changed is found by content, against the last time the two agreed: at a
sync, in the last commit, or when JupyterLab saved both.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import jupytext
import nbformat
from jupytext.combine import combine_inputs_with_outputs
from nbformat import NotebookNode

from ganeval_numba.companion.runner.committed import committed_results, last_commit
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
    """Bring every pair in ``folder`` into agreement, and yield the files written.

    The project's notebooks lose their outputs, which a run restores. A user's own keep theirs, and
    are not touched unless their two sides differ.

    Where both sides have changed, ``keep`` says which wins: ``"py"`` or ``"ipynb"``. Without it
    such pairs are left alone, and named in an error once the others are done. A side that loses
    is first copied to the folder ``.synced``.
    """
    as_choice(keep, "keep", (None, "py", "ipynb"))
    projects, conflicts = committed_results(), []
    for stem in sorted({path.stem for path in folder.iterdir() if path.suffix in _FORMATS}):
        source, twin = folder / f"{stem}.py", folder / f"{stem}.ipynb"
        is_own = stem not in projects
        if is_own and not (source.exists() and b"# %%" in source.read_bytes()):
            continue  # a notebook without a source, or a script
        sides = {path: _read(path) for path in (source, twin) if path.exists()}
        record = folder / _AGREED_FOLDER / stem
        winner, *losers = sides
        if len({_fingerprint(notebook) for notebook in sides.values()}) > 1:
            newer = _newer_side(source, twin, sides, record)
            if newer is None and keep is None:
                conflicts.append(stem)
                continue
            winner = newer or source.with_suffix(f".{keep}")
            (loser,) = set(sides) - {winner}
            write_text(record.with_name(loser.name), loser.read_text("utf-8"))
        elif is_own and losers:
            write_text(record, _fingerprint(sides[winner]))
            continue
        yield from _write_pair(source, twin, sides, winner, keep_outputs=is_own)
        write_text(record, _fingerprint(sides[winner]))
    if conflicts:
        raise InputError(
            f"The .py and the .ipynb have both changed in: {', '.join(conflicts)}. Neither was "
            "touched. Merge the edits into one side, then sync with --keep py or --keep ipynb."
        )


def _newer_side(
    source: Path, twin: Path, sides: dict[Path, NotebookNode], record: Path
) -> Path | None:
    """Of two sides that differ, return the one that was edited, or None if both may have been."""
    of_source, of_twin = _fingerprint(sides[source]), _fingerprint(sides[twin])
    synced = record.read_text() if record.exists() else None
    if of_twin == synced:
        return source
    agreed = {synced, _committed_fingerprint(source)}
    if of_twin in agreed:
        return None if of_source in agreed else source
    # JupyterLab leaves this entry in the twin, and a sync removes it. Lab writes the twin and then
    # the source, so they agreed then, and the source was edited unless the twin was written later.
    if "jupytext" in json.loads(twin.read_bytes())["metadata"]:
        return source if source.stat().st_mtime >= twin.stat().st_mtime else None
    return twin if of_source in agreed else None


def _write_pair(
    source: Path, twin: Path, sides: dict[Path, NotebookNode], winner: Path, *, keep_outputs: bool
) -> Iterator[Path]:
    clean = _without_outputs(sides[winner])
    versions = {source: clean, twin: clean}
    if keep_outputs and twin in sides:
        versions[twin] = combine_inputs_with_outputs(sides[source], sides[twin], _FORMATS[".py"])
        versions[twin].metadata.pop("jupytext", None)
    for path in (twin, source):
        if path == winner and (path == source or keep_outputs):
            continue
        text = _render(versions[path], path.suffix)
        if not path.exists() or path.read_text("utf-8") != text:
            write_text(path, text)
            yield path
    if twin.stat().st_mtime > source.stat().st_mtime:
        source.touch()  # Jupytext's editor refuses a pair whose twin looks the newer


def _read(path: Path) -> NotebookNode:
    try:
        return jupytext.read(path, fmt=_FORMATS[path.suffix])
    except ValueError as error:
        raise InputError(f"Cannot read {path} as a notebook: {error}") from error


def _fingerprint(notebook: NotebookNode) -> str:
    """Hash the content, less the blank space around a cell, which the ``.py`` does not keep."""
    cells = [(kind, text.strip(), tags) for kind, text, tags in content(notebook)]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()


def _committed_fingerprint(source: Path) -> str | None:
    """Return the last commit's content, if the two sides agreed in it."""
    fingerprints = set()
    for suffix, form in _FORMATS.items():
        if (text := last_commit(source.with_suffix(suffix))) is None:
            return None
        fingerprints.add(_fingerprint(jupytext.reads(text, form)))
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
