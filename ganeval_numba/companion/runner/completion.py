"""Telling, from inside a kernel, when a notebook has run to its end.

In JupyterLab nobody announces the end, so each cell that succeeds is ticked off against the
notebook's file. A program such as papermill ends the kernel when it is done.
"""

import atexit
import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython import get_ipython

_CREATES_NOTEBOOK = re.compile(r"^[^#\n]*\bNotebook\(", re.MULTILINE)


class Completion:
    """Calls ``on_success`` once every cell from the current one on has run without an error.

    It is called again after each later cell that succeeds, since that may have drawn anew.
    """

    def __init__(
        self, name: str, on_success: Callable[[], None], on_gaps: Callable[[], None]
    ) -> None:
        self._name, self._on_success, self._on_gaps = name, on_success, on_gaps
        self._succeeded: set[str] = set()  # the cells' ids, and their texts
        self._failed = False
        self._shell = get_ipython()
        if self._shell:
            self._shell.events.register("post_run_cell", self._after_cell)
        atexit.register(self._at_exit)

    @property
    def is_interactive(self) -> bool:
        """Whether a person runs the cells, and so may stop anywhere."""
        request = getattr(self._shell, "parent_header", None) or {}
        return bool(self._shell and request.get("content", {}).get("allow_stdin", True))

    def cancel(self) -> None:
        """Stop watching."""
        atexit.unregister(self._at_exit)
        if self._shell:
            self._shell.events.unregister("post_run_cell", self._after_cell)

    def _after_cell(self, result: Any) -> None:
        marks = _marks(result.info.cell_id, result.info.raw_cell)
        if not result.success:
            self._failed = True
            self._succeeded -= marks
            return
        self._succeeded |= marks
        if not (cells := _cells_to_run(self._name)):
            return
        if all(cell & self._succeeded for cell in cells):
            self._on_success()
        elif cells[-1] & marks and self.is_interactive:
            self._on_gaps()

    def _at_exit(self) -> None:
        if not self._failed and not self.is_interactive and not _script_has_failed():
            self._on_success()


def _marks(cell_id: str | None, source: str) -> set[str]:
    """Return what identifies a cell: its id survives an edit, and its text a change of format."""
    return {mark for mark in (cell_id, source.strip()) if mark}


def _script_has_failed() -> bool:
    return hasattr(sys, "last_value")  # Python sets it on an exception that nothing caught


def _cells_to_run(name: str) -> list[set[str]]:
    """Return the marks of each code cell from the one that creates the ``Notebook`` on."""
    code = [cell for cell in _saved_cells(name) if cell["cell_type"] == "code"]
    sources = [(cell.get("id"), "".join(cell["source"])) for cell in code]
    first = next((i for i, (_, text) in enumerate(sources) if _CREATES_NOTEBOOK.search(text)), 0)
    return [_marks(cell_id, text) for cell_id, text in sources[first:] if text.strip()]


def _saved_cells(name: str) -> list[Any]:
    """Return the cells of the file that JupyterLab has open, or else of the project's notebook."""
    with suppress(OSError, ValueError, KeyError):
        opened = Path(os.environ["JPY_SESSION_NAME"]).with_suffix(".ipynb")
        cells = json.loads(opened.read_bytes())["cells"]
        if any(name in "".join(cell["source"]) for cell in cells):  # the variable may be inherited
            return cells
    from ganeval_numba.companion.runner import catalogue  # Jupytext takes seconds to import

    return catalogue.read_notebook(name).cells if name in catalogue.notebook_names() else []
