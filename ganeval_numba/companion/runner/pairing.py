"""Keeping each notebook's ``.py`` source and its ``.ipynb`` twin equal, without losing an edit.

``jupytext --sync`` trusts file times, so a twin that merely looks newer erases an edit to the
source. Here the side that changed is found by content, against the last time the two agreed: at a
sync, in the last commit, or when JupyterLab saved both.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import jupytext
import nbformat
from jupytext.combine import combine_inputs_with_outputs
from nbformat import NotebookNode

from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import write_text
from ganeval_numba.companion.runner import stored_outputs
from ganeval_numba.companion.runner.committed import committed_results, last_commit

_KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
_FORMATS = {".py": "py:percent", ".ipynb": "ipynb"}
_AGREED_FOLDER, _RESULTS_FOLDER = ".synced", "results"


def content(notebook: NotebookNode) -> list[tuple[str, str, list[str]]]:
    """Return what a pair must share: each cell's type, text and tags."""
    return [(cell.cell_type, cell.source, cell.metadata.get("tags", [])) for cell in notebook.cells]


def sync(folder: Path, keep: str | None = None) -> Iterator[Path]:
    """Bring every pair in ``folder`` into agreement, and yield the files written.

    The project's notebooks keep the outputs of their default run, as far as they still apply, and
    any others move to a new file in ``.synced/results``. A user's own keep theirs, and are not
    touched unless their two sides differ.

    Where both sides have changed, ``keep`` says which wins: ``"py"`` or ``"ipynb"``. Without it
    such pairs are left alone, and named in an error once the others are done. A side that loses
    is first copied to ``.synced`` too.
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
            _set_aside(loser)
        elif is_own and losers:
            write_text(record, _fingerprint(sides[winner]))
            continue
        if is_own and twin in sides:
            wanted = _with_own_outputs(source, twin, sides, winner)
        else:
            _keep_copy(twin)
            if twin in sides and stored_outputs.has_other_outputs(sides[twin]):
                yield _keep_results(twin)
            clean = _without_outputs(sides[winner])
            wanted = {twin: stored_outputs.with_outputs(clean, _default_outputs(twin, clean))}
            wanted |= {} if winner == source else {source: clean}
        yield from _write_pair(source, twin, wanted)
        write_text(record, _fingerprint(sides[winner]))
    if conflicts:
        raise InputError(
            f"The .py and the .ipynb have both changed in: {', '.join(conflicts)}. Neither was "
            "touched. Merge the edits into one side, then sync with --keep py or --keep ipynb."
        )


def store_outputs(source: Path, executed_copy: Path) -> list[Path]:
    """Put the outputs of a default run into the twin of ``source``, and return it if it changed.

    The run may be an old one, as long as only comments, layout and Markdown have changed since.

    Raises
    ------
    InputError
        If the run is of other code or parameters, or the twin holds work that would be lost.
    """
    twin, record = source.with_suffix(".ipynb"), source.parent / _AGREED_FOLDER / source.stem
    sides = {path: _read(path) for path in (source, twin) if path.exists()}
    clean = _without_outputs(sides[source])
    outputs = stored_outputs.outputs_of_run(_read(executed_copy), clean)
    if not stored_outputs.covers(outputs, clean):
        raise InputError(
            f"{twin.name} keeps its outputs, since the last run was not a finished default run of "
            f"its present code. Run `invoke figures -n {source.stem}`."
        )
    old = sides.get(twin, clean)
    if source.stem not in committed_results() and stored_outputs.has_other_outputs(old):
        raise InputError(f"{twin.name} keeps your own outputs. This run's are in {executed_copy}.")
    differs = _fingerprint(old) != _fingerprint(clean)
    if differs and _newer_side(source, twin, sides, record) != source:
        raise InputError(
            f"{twin.name} keeps its outputs, since it has edits that {source.name} lacks. Run "
            "`invoke sync --executed`."
        )
    if differs:
        _set_aside(twin)
    written = [_keep_results(twin)] if stored_outputs.has_other_outputs(old) else []
    written += _write_pair(source, twin, {twin: stored_outputs.with_outputs(clean, outputs)})
    write_text(record, _fingerprint(clean))
    _keep_copy(twin)
    return written


def keep_default_outputs(folder: Path) -> None:
    """Copy the default runs' outputs aside, so that a sync can restore them even without git."""
    for name in committed_results():
        _keep_copy(folder / f"{name}.ipynb")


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


def _default_outputs(twin: Path, notebook: NotebookNode) -> list[stored_outputs.Outputs]:
    """Return the most outputs that apply, from the twin, its spare copy or the last commit."""
    best: list[stored_outputs.Outputs] = []
    for read in (twin.read_bytes, _spare_copy(twin).read_bytes, lambda: last_commit(twin)):
        with suppress(OSError, ValueError):
            stored = nbformat.reads(read() or "", as_version=4)
            best = max(best, stored_outputs.sealed_outputs(stored, notebook), key=len)
        if stored_outputs.covers(best, notebook):
            break
    return best


def _set_aside(path: Path) -> Path:
    """Copy a file whose content is about to be replaced, and return the copy."""
    copy = path.parent / _AGREED_FOLDER / path.name
    write_text(copy, path.read_text("utf-8"))
    return copy


def _keep_results(twin: Path) -> Path:
    """Copy a twin that holds a user's outputs to a name that no earlier copy has."""
    folder = twin.parent / _AGREED_FOLDER / _RESULTS_FOLDER
    copies = (folder / f"{twin.stem}-{number}.ipynb" for number in count(1))
    write_text(copy := next(path for path in copies if not path.exists()), twin.read_text("utf-8"))
    return copy


def told(written: Path) -> str:
    """Return what to tell the user about a file that was written."""
    shown = os.path.relpath(written)
    is_results = written.parent.name == _RESULTS_FOLDER
    return f"The outputs of your own run were moved to {shown}" if is_results else shown


def _keep_copy(twin: Path) -> None:
    with suppress(OSError, ValueError):  # a twin that is absent or damaged has nothing to keep
        text = twin.read_text("utf-8")
        if stored_outputs.is_current(nbformat.reads(text, as_version=4)):
            write_text(_spare_copy(twin), text)


def _spare_copy(twin: Path) -> Path:
    return twin.parent / _AGREED_FOLDER / "default-runs" / twin.name


def _with_own_outputs(
    source: Path, twin: Path, sides: dict[Path, NotebookNode], winner: Path
) -> dict[Path, NotebookNode]:
    """Return the side of a user's own notebook that has to be rewritten."""
    if winner == twin:
        return {source: _without_outputs(sides[twin])}
    combined = combine_inputs_with_outputs(sides[source], sides[twin], _FORMATS[".py"])
    combined.metadata.pop("jupytext", None)
    return {twin: combined}


def _write_pair(source: Path, twin: Path, wanted: dict[Path, NotebookNode]) -> Iterator[Path]:
    for path, notebook in wanted.items():
        text = _render(notebook, path.suffix)
        if not path.exists() or path.read_text("utf-8") != text:
            write_text(path, text)
            yield path
    if twin.stat().st_mtime > source.stat().st_mtime:
        source.touch()  # Jupytext's editor refuses a pair whose twin looks the newer


def _read(path: Path) -> NotebookNode:
    try:
        return jupytext.read(path, fmt=_FORMATS[path.suffix])
    except (ValueError, AttributeError) as error:  # the latter is for JSON of another kind
        raise InputError(
            f"Cannot read {path} as a notebook ({error}). If a merge or a crash has damaged it, "
            "move it away and run the command again."
        ) from error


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
