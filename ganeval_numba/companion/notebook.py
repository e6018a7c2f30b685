"""What a notebook uses to check its parameters, and to show and keep its results."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from ganeval_numba.companion.runner.parameters import OUTPUT_PARAMETERS, check_overrides, parse_cell
from ganeval_numba.companion.runner.publishing import UNDER_RUNNER
from ganeval_numba.companion.runner.results_file import (
    package_versions,
    update_results,
    write_results,
)
from ganeval_numba.core.storage import atomic_path
from ganeval_numba.plots.style import figure_bytes, save_figure

_INJECTED_HEADING = "# Parameters\n"  # how papermill begins its cell of overrides


class Notebook:
    """Shows a notebook's results, and saves them too if its ``output_dir`` is not empty.

    Create it in the cell after the parameters, as ``Notebook("01_dataset", globals())``. Papermill
    alone only warns of a misspelt parameter and passes ``false`` on as text, so its overrides are
    checked and converted here.

    Attributes
    ----------
    folder
        Where files go, or None if they are only shown.
    """

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        defaults, overrides = _parameter_cells(namespace.get("In", []))
        namespace.update(check_overrides({key: namespace[key] for key in overrides}, defaults))
        self.name = name
        self.folder = Path(namespace["output_dir"]) if namespace["output_dir"] else None
        self._pdf = namespace["pdf"]
        self._entry: dict[str, Any] = {
            "parameters": {key: namespace[key] for key in defaults if key not in OUTPUT_PARAMETERS},
            "numbers": {},
            "files": [],
            "versions": package_versions(),
        }
        self.record()

    def say(self, markdown: str) -> None:
        """Show a paragraph whose numbers were computed."""
        display(Markdown(markdown))

    def figure(self, figure: Figure, name: str) -> None:
        """Show a figure, and save it as ``NN_name.png`` and on request as PDF."""
        png = figure_bytes(figure)
        display(Image(png, alt=name.replace("_", " ")))
        if path := self.output_path(f"{name}.png"):
            with atomic_path(path) as temporary:
                temporary.write_bytes(png)
        if self._pdf and (path := self.output_path(f"{name}.pdf")):
            save_figure(figure, path)

    def table(self, frame: pd.DataFrame, name: str) -> None:
        """Show a table, and record its rows under ``name``."""
        labelled = not isinstance(frame.index, pd.RangeIndex)
        display(HTML(frame.to_html(index=labelled, float_format="{:.4g}".format, na_rep="")))
        rows = frame.reset_index() if labelled else frame
        columns = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in rows]
        self.record(**{name: rows.set_axis(columns, axis=1).to_dict("records")})

    def record(self, **numbers: Any) -> None:
        """Add numbers, or lists or dictionaries of them, to ``results.json``."""
        self._entry["numbers"].update(numbers)
        if self.folder is not None:
            if os.environ.get(UNDER_RUNNER):
                write_results(self.folder, {self.name: self._entry})
            else:
                update_results(self.folder, self.name, self._entry)

    def output_path(self, file_name: str) -> Path | None:
        """List ``NN_file_name`` among this notebook's files and return its path, if saving."""
        if self.folder is None:
            return None
        path = self.folder / f"{self.name[:2]}_{file_name}"
        self._entry["files"] = sorted({*self._entry["files"], path.name})
        self.record()
        return path


def _parameter_cells(history: list[str]) -> tuple[dict[str, Any], list[str]]:
    """Find the declared defaults, and the names that papermill injected, in IPython's history."""
    overridden: list[str] = []
    for source in reversed(history):
        if source.startswith(_INJECTED_HEADING):
            overridden = re.findall(r"^(\w+) = ", source, re.MULTILINE)
        elif re.search(r"^output_dir = ", source, re.MULTILINE):
            return parse_cell(source), overridden
    return {}, []
