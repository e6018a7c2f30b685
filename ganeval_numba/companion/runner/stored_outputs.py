"""The outputs that a committed notebook shows, and whether they still belong to its code.

Each code cell of a default run is sealed: its metadata get a hash of its outputs and of all the
code up to and including it. Comments, layout and Markdown do not enter the hash. A later edit to
the code breaks the seals from that cell on, and so do the outputs of a run in JupyterLab.
"""

import ast
import hashlib
import json
from collections.abc import Iterator
from typing import Any

import nbformat
from nbformat import NotebookNode

from ganeval_numba.companion.runner.output_cleaning import clean_outputs
from ganeval_numba.companion.runner.parameters import OUTPUT_PARAMETERS

#: A cell with this tag shows something that changes from run to run, such as a time.
VARIES = "varies"

Outputs = list[NotebookNode]

_SEAL = "default_run"


def outputs_of_run(executed: NotebookNode, notebook: NotebookNode) -> list[Outputs]:
    """Return the cleaned outputs of a papermill run, for as far as ``notebook`` has its code.

    There are none if the run set a parameter or did not finish.
    """
    run = executed.metadata.get("papermill", {})
    statuses = {cell.metadata.get("papermill", {}).get("status") for cell in executed.cells}
    if set(run.get("parameters", ())) != set(OUTPUT_PARAMETERS) or statuses != {"completed"}:
        return []
    pairs = zip(_code_cells(executed), _code_cells(notebook), strict=False)
    return [
        []
        if VARIES in cell.metadata.get("tags", ())
        else clean_outputs(ran.outputs, run["parameters"]["output_dir"])
        for (ran, code_then), (cell, code_now) in pairs
        if code_then == code_now
    ]


def sealed_outputs(stored: NotebookNode, notebook: NotebookNode) -> list[Outputs]:
    """Return the outputs in ``stored`` that apply to ``notebook``, up to the first that do not."""
    found = []
    for (cell, _), (_, code) in zip(_code_cells(stored), _code_cells(notebook), strict=False):
        if cell.metadata.get(_SEAL) != _seal(code, cell.outputs):
            break
        found.append(cell.outputs)
    return found


def covers(outputs: list[Outputs], notebook: NotebookNode) -> bool:
    """Say whether there are outputs for every code cell."""
    return len(outputs) == len(list(_code_cells(notebook)))


def is_current(notebook: NotebookNode) -> bool:
    """Say whether a notebook holds the outputs of a default run of its present code."""
    return covers(sealed_outputs(notebook, notebook), notebook)


def has_other_outputs(notebook: NotebookNode) -> bool:
    """Say whether a notebook holds outputs that did not come from a default run of its code."""
    later = list(_code_cells(notebook))[len(sealed_outputs(notebook, notebook)) :]
    return any(cell.outputs for cell, _ in later)


def with_outputs(notebook: NotebookNode, outputs: list[Outputs]) -> NotebookNode:
    """Return a copy of a notebook in which the first code cells have these outputs, sealed."""
    filled = nbformat.from_dict(notebook)
    for count, ((cell, code), shown) in enumerate(zip(_code_cells(filled), outputs, strict=False)):
        cell.outputs, cell.execution_count = shown, count + 1
        cell.metadata[_SEAL] = _seal(code, shown)
    return filled


def _code_cells(notebook: NotebookNode) -> Iterator[tuple[NotebookNode, str]]:
    """Yield each cell that does something, with a hash of the code up to and including it."""
    so_far = ""
    for cell in notebook.cells:
        if cell.cell_type != "code" or "injected-parameters" in cell.metadata.get("tags", ()):
            continue
        try:
            meaning = _outline(ast.parse(cell.source).body)
        except SyntaxError:  # IPython's own syntax
            meaning = cell.source.strip()
        if meaning:
            so_far = _hash([so_far, meaning])
            yield cell, so_far


def _outline(node: Any) -> Any:
    """Describe a syntax tree alike in every version of Python, which ``ast.dump`` does not."""
    if isinstance(node, list):
        return [_outline(item) for item in node]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: value for name, value in ast.iter_fields(node) if value not in (None, [])}
    if isinstance(node, ast.JoinedStr):  # some versions leave empty pieces in an f-string
        fields = {"values": [piece for piece in node.values if getattr(piece, "value", 0) != ""]}
    return [type(node).__name__, {name: _outline(value) for name, value in fields.items()}]


def _seal(code: str, outputs: Outputs) -> str:
    return _hash([code, outputs])


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
