"""A sweep's YAML file, expanded into checked runs."""

import hashlib
import json
import math
import os
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike
from ganeval_numba.companion.runner.catalogue import read_notebook, resolve
from ganeval_numba.companion.runner.parameters import (
    check_overrides,
    declared_parameters,
    read_yaml,
)
from ganeval_numba.companion.runner.regeneration import assign_overrides, settable_parameters
from ganeval_numba.companion.runner.results_file import package_versions

MAX_RUNS = 10_000

_SECTIONS = {"notebook": str, "grid": dict, "parameters": dict, "plot": list}


@dataclass(frozen=True)
class Run:
    """One notebook with every parameter's value. Equal runs share a ``key``, across sweeps too."""

    name: str
    parameters: dict[str, Any]
    key: str


@dataclass(frozen=True)
class SweepPlan:
    """The runs of a sweep, the parameters that vary among them, and the numbers to plot."""

    runs: list[Run]
    varied: list[str]
    plotted: list[str]


def read_plan(path: PathLike) -> SweepPlan:
    """Read a sweep file, and check every parameter before anything runs."""
    document = read_yaml(path)
    for section, value in document.items():
        if section not in _SECTIONS:
            raise InputError(f"{path} has a section {section!r}. Valid: {', '.join(_SECTIONS)}.")
        if not isinstance(value, _SECTIONS[section]):
            shape = {str: "a name", dict: "`name: value` lines", list: "a list"}[_SECTIONS[section]]
            raise InputError(f"In {path}, {section} must be {shape}.")
    if "notebook" not in document or not document.get("grid"):
        raise InputError(f"{path} needs a notebook and a grid, such as `grid: {{seed: [0, 1]}}`.")
    name, grid, fixed = (
        resolve(document["notebook"]),
        document["grid"],
        document.get("parameters", {}),
    )
    for parameter, values in grid.items():
        if not isinstance(values, list) or not values:
            raise InputError(f"In {path}, the grid's {parameter} must be a list of values: [a, b].")
        if parameter in fixed:
            raise InputError(f"In {path}, {parameter} is in both the grid and the parameters.")
    if (size := math.prod(map(len, grid.values()))) > MAX_RUNS:
        raise InputError(f"{path} asks for {size:,} runs, and the limit is {MAX_RUNS:,}.")

    notebook = read_notebook(name)
    first = assign_overrides([name], fixed | {key: values[0] for key, values in grid.items()})
    common, defaults = declared_parameters(notebook) | first[name], settable_parameters(name)
    axes = [[check_overrides({k: v}, defaults)[k] for v in values] for k, values in grid.items()]
    # With other code or other data it is another experiment, and old runs must not count for it.
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    code, content_of = [cells, _library(), package_versions()], cache(_content)
    runs = {}
    for combination in product(*axes):
        parameters = common | dict(zip(grid, combination, strict=True))
        files = [content_of(value) for value in parameters.values() if isinstance(value, str)]
        key = hashlib.sha256(json.dumps([code, parameters, files]).encode()).hexdigest()[:12]
        runs[key] = Run(name, parameters, key)
    return SweepPlan(list(runs.values()), list(grid), document.get("plot", []))


def _library() -> list[str]:
    return [_digest(path) for path in sorted(Path(__file__).parents[2].rglob("*.py"))]


def _content(value: str) -> list[str]:
    """Identify what is in the file or folder that a parameter names, if it names one."""
    path = Path(value).expanduser()
    if not value or not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long text)
        return []
    files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    return [f"{file.relative_to(path)} {_digest(file)}" for file in files]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
