"""Gathering a sweep's runs into one table and one figure."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ganeval_numba.base.errors import GanevalWarning
from ganeval_numba.base.storage import write_csv
from ganeval_numba.companion.figures.runs import sweep_figure
from ganeval_numba.companion.runner.results_file import read_results
from ganeval_numba.companion.runner.sweep import ERROR_FILE, is_finished, run_folder
from ganeval_numba.companion.runner.sweep_plan import SweepPlan
from ganeval_numba.display.plots.style import save_figure

_DEFAULT_PANELS = 6


def gather(plan: SweepPlan, folder: Path) -> pd.DataFrame:
    """Return a row for each run: its key, status and varied parameters, then its numbers.

    Nested numbers get dotted names, such as ``samplers.exact.rejected``.
    """
    rows = []
    for run in plan.runs:
        row = {"run": run.key, "status": "done", "error": ""}
        row |= {name: _cell(run.parameters[name]) for name in plan.varied}
        if is_finished(folder, run):
            numbers = read_results(run_folder(folder, run))[run.name]["numbers"]
            row |= {f"result.{k}" if k in row else k: v for k, v in _flatten(numbers)}
        else:
            message = (run_folder(folder, run) / ERROR_FILE).read_text("utf-8")
            row |= {"status": "failed", "error": message.strip()}
        rows.append(row)
    table = pd.DataFrame(rows)
    # A failed run's gaps would turn counts and seeds into floats.
    whole = [name for name in table if all(type(row.get(name, 0)) is int for row in rows)]
    return table.astype({name: "Int64" for name in whole if table[name].hasnans})


def write_summary(plan: SweepPlan, table: pd.DataFrame, folder: Path) -> list[Path]:
    """Write ``sweep.csv``, and ``sweep.png`` if there is anything to draw; return their paths."""
    csv, png = folder / "sweep.csv", folder / "sweep.png"
    write_csv(csv, table)
    done = table[table["status"] == "done"]
    numbers = done.drop(columns=plan.varied).select_dtypes("number").dropna(axis=1, how="all")
    if unknown := [name for name in plan.plotted if name not in numbers]:
        valid = ", ".join(numbers.columns)
        warnings.warn(f"Cannot plot {unknown}. Recorded: {valid}.", GanevalWarning, stacklevel=2)
    changing = sorted(numbers, key=lambda name: numbers[name].nunique() == 1)[:_DEFAULT_PANELS]
    if measures := [name for name in plan.plotted if name in numbers] or changing:
        save_figure(sweep_figure(done, plan.varied, measures), png)
        return [csv, png]
    png.unlink(missing_ok=True)  # it would show another sweep than the table does
    return [csv]


def _cell(value: Any) -> Any:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else value


def _flatten(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        value = _by_label(value) or {str(index): item for index, item in enumerate(value)}
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten(item, (*path, str(key)))
    else:
        yield ".".join(path), value


def _by_label(rows: list[Any]) -> dict[str, Any] | None:
    """Key a recorded table's rows by their first column, if that names each row once."""
    if not all(isinstance(row, dict) and row for row in rows):
        return None
    labelled = {str(next(iter(row.values()))): dict(list(row.items())[1:]) for row in rows}
    named = all(isinstance(next(iter(row.values())), str) for row in rows)
    return labelled if named and len(labelled) == len(rows) else None
