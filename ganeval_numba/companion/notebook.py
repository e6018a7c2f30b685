"""What a notebook uses to check its parameters, and to show and keep its results."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from ganeval_numba.base.results import Estimate, listed
from ganeval_numba.base.storage import atomic_path
from ganeval_numba.companion.runner.committed import changed_parameters, committed_results
from ganeval_numba.companion.runner.destination import open_destination
from ganeval_numba.companion.runner.parameters import (
    OUTPUT_PARAMETERS,
    assigned_names,
    check_computed,
    check_overrides,
    parse_cell,
    recordable,
)
from ganeval_numba.companion.runner.results_file import package_versions
from ganeval_numba.display.plots.style import figure_bytes, save_figure

if TYPE_CHECKING:
    from ganeval_numba.companion.experiments.experiment import Experiment
    from ganeval_numba.models.gan import GAN

_INJECTED_HEADING = "# Parameters\n"  # how papermill begins its cell of overrides


class Notebook:
    """Shows a notebook's results, and saves them too if its ``output_dir`` is not empty.

    Create it in the cell after the parameters, as ``Notebook("01_dataset", globals())``. Papermill
    alone only warns of a misspelt parameter and passes ``false`` on as text, so its overrides are
    checked and converted here. Nothing in ``output_dir`` changes until the notebook has run to
    its end without an error.

    Attributes
    ----------
    folder
        Where files go, or None if they are only shown.
    """

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        cell, overridden = _parameter_cells(namespace.get("In", []))
        if overridden:
            check_computed(cell, overridden)
            overrides = {key: namespace[key] for key in overridden}
            namespace.update(check_overrides(overrides, parse_cell(cell)))
        declared = [key for key in assigned_names(cell) if key not in OUTPUT_PARAMETERS]
        self.name = name
        self.folder = Path(folder).expanduser() if (folder := namespace["output_dir"]) else None
        self._destination = open_destination(name, self.folder)
        self._namespace = namespace
        self._pdf = namespace["pdf"]
        self._entry: dict[str, Any] = {
            "parameters": {key: recordable(namespace[key]) for key in declared},
            "numbers": {},
            "files": [],
            "versions": package_versions(),
        }
        for key in declared:
            if (key == "data" or key.endswith("_path")) and isinstance(namespace[key], str):
                namespace[key] = _located(namespace[key])
        self.record()
        self._say_if_not_the_default_run()

    def _say_if_not_the_default_run(self) -> None:
        committed, own = committed_results().get(self.name, {}), self._entry["parameters"]
        if changed := [f"`{key}`" for key in own if changed_parameters({key: own[key]}, committed)]:
            self.say(
                f"**This is not the default run:** it sets {listed(changed)}. The Answer above "
                "describes the default run. The figures and computed sentences below describe this "
                "one."
            )

    def experiment(self) -> "Experiment":
        """Set up the data that the parameters ask for: the report's, or the table in ``data``."""
        from ganeval_numba.companion.experiments import experiment  # only 01 to 07 need it

        declared = self._entry["parameters"] or self._namespace  # outside IPython there is no cell
        chosen = experiment.choose_experiment({key: self._namespace[key] for key in declared})
        if chosen.truth is None:
            for unused in experiment.REPORT_ONLY:
                self._entry["parameters"].pop(unused, None)
        self.say(chosen.description)
        return chosen

    def trained_gan(self, experiment: "Experiment") -> "GAN":
        """Return the experiment's GAN, and say and record how its training went."""
        gan, account, numbers = experiment.train()
        self.record(**numbers)
        self.say(account)
        return gan

    def say(self, markdown: str) -> None:
        """Show a paragraph whose numbers were computed."""
        display(Markdown(markdown))

    def figure(self, figure: Figure, name: str) -> None:
        """Show a figure, and save it as ``NN_name.png`` and on request as PDF."""
        png = figure_bytes(figure)
        display(Image(png, alt=_description(figure) or name.replace("_", " ")))
        if path := self.output_path(f"{name}.png"):
            with atomic_path(path) as temporary:
                temporary.write_bytes(png)
        if self._pdf and (path := self.output_path(f"{name}.pdf")):
            save_figure(figure, path)

    def table(self, frame: pd.DataFrame, name: str) -> None:
        """Show a table, and record its rows under ``name``."""
        labelled = not isinstance(frame.index, pd.RangeIndex)
        with pd.option_context("display.html.use_mathjax", False):  # a $ in a name stays a $
            display(HTML(frame.to_html(index=labelled, float_format="{:.4g}".format, na_rep="")))
        rows = frame.reset_index() if labelled else frame
        columns = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in rows]
        self.record(**{name: rows.set_axis(columns, axis=1).to_dict("records")})

    def estimates(self, estimates: Mapping[str, Estimate], name: str) -> None:
        """Show named estimates with their caveats, and record them under ``name``."""
        lines, subjects = [], defaultdict(list)
        for label, estimate in estimates.items():
            status = "" if estimate.status == "ok" else f", **{estimate.status}**"
            lines.append(f"- {label}: {estimate:.2f}{status}")
            for note in estimate.notes:
                subjects[note].append(label)
        lines += [f"\n*Note ({', '.join(labels)}).* {note}" for note, labels in subjects.items()]
        self.say("\n".join(lines))
        fields = ("value", "interval", "status")
        recorded = {key: {f: getattr(each, f) for f in fields} for key, each in estimates.items()}
        self.record(**{name: recorded})

    def record(self, **numbers: Any) -> None:
        """Add numbers, or lists or dictionaries of them, to ``results.json``."""
        self._entry["numbers"].update(numbers)
        self._destination.update(self._entry)

    def save(self) -> None:
        """Save what there is so far, without waiting for the remaining cells."""
        self._destination.save()

    def output_path(self, file_name: str) -> Path | None:
        """List ``NN_file_name`` among the notebook's files and say where to write it, if saving."""
        if self._destination.staging is None:
            return None
        path = self._destination.staging / f"{self.name[:2]}_{file_name}"
        self._entry["files"] = sorted({*self._entry["files"], path.name})
        self.record()
        return path


def _located(path: str) -> str:
    """Find a file from the working folder or, in Jupyter, from where its server was started."""
    # A kernel of Jupyter's runs in its notebook's folder, but inherits the shell's PWD.
    started = Path(os.environ.get("PWD", "..")) / path
    is_there = "JPY_SESSION_NAME" in os.environ and os.path.exists(started)  # noqa: PTH110
    return str(started) if path and is_there and not os.path.exists(path) else path  # noqa: PTH110


def _description(figure: Figure) -> str:
    """Return a figure's titles and what its first panel plots, for a reader who cannot see it."""
    titles = [
        figure.get_suptitle(),
        *(axes.get_title(at) for axes in figure.axes for at in ("left", "center")),
    ]
    labels = [(axes.get_ylabel(), axes.get_xlabel()) for axes in figure.axes]
    plotted = [" against ".join(filter(None, pair)) for pair in labels if any(pair)][:1]
    return " ".join("; ".join(dict.fromkeys(filter(None, [*titles, *plotted]))).split())[:300]


def _parameter_cells(history: list[str]) -> tuple[str, list[str]]:
    """Find the parameters cell, and the names that papermill injected, in IPython's history."""
    overridden: list[str] = []
    for source in reversed(history):
        if source.startswith(_INJECTED_HEADING):
            overridden = re.findall(r"^(\w+) = ", source, re.MULTILINE)
        elif all(re.search(rf"^{name}\s*=", source, re.MULTILINE) for name in OUTPUT_PARAMETERS):
            return source, overridden
    return "", []
