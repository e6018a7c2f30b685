"""Notebook parameters: reading the declared ones, and checking overrides against them."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import yaml

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike

#: Every notebook declares these, and the runner sets them.
OUTPUT_PARAMETERS = ("output_dir", "pdf")

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def parse_cell(source: str) -> dict[str, Any]:
    """Return the names that a parameters cell assigns, and their values, by running it alone."""
    namespace: dict[str, Any] = {}
    try:
        with redirect_stdout(None):
            exec(compile(source, "parameters", "exec"), namespace)  # the user's own notebook
    except Exception as error:
        raise InputError(
            f"The parameters cell must run on its own, and it stops with {type(error).__name__}: "
            f"{error}. Import what it needs inside it, or move that line to a later cell."
        ) from error
    return {name: recordable(namespace[name]) for name in assigned_names(source)}


def assigned_names(source: str) -> dict[str, set[str]]:
    """Return each name that a parameters cell assigns, with the names that it is computed from."""

    def names(node: ast.AST, context: type) -> list[str]:
        found = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        return [each.id for each in found if isinstance(each.ctx, context)]

    assigned: dict[str, set[str]] = {}
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            for name in (name for target in targets for name in names(target, ast.Store)):
                assigned[name] = set(names(statement.value, ast.Load))
    return assigned


def check_computed(source: str, overridden: Collection[str]) -> None:
    """Refuse to override a parameter that another is computed from, which would not follow."""
    for name, inputs in assigned_names(source).items():
        if name not in overridden and (stale := inputs.intersection(overridden)):
            raise InputError(
                f"The parameters cell computes {name} from {min(stale)}, and your value for "
                f"{min(stale)} arrives after that cell. Set {name} too, or compute it in a later "
                "cell."
            )


def recordable(value: Any) -> Any:
    """Return a parameter's value as numbers, text and lists: a path as text, an array as a list."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple | range):
        return [recordable(item) for item in value]
    return value if isinstance(value, int | float | str | None) else str(value)


def parameters_cell(notebook: Mapping[str, Any]) -> str:
    """Return the text of a notebook's parameters cell."""
    cells = [cell for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", ())]
    if len(cells) != 1:
        raise InputError(f"A notebook needs one cell tagged 'parameters', not {len(cells)}.")
    return cells[0]["source"]


def declared_parameters(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """Return a notebook's parameters with their defaults."""
    return parse_cell(parameters_cell(notebook))


def check_overrides(overrides: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Convert each override to the type of its default, or fail and list the valid ones."""
    valid = ", ".join(f"{name}={default!r}" for name, default in defaults.items())
    checked = {}
    for name, value in overrides.items():
        if name not in defaults:
            raise InputError(f"There is no parameter {name!r}. Valid parameters: {valid}.")
        try:
            checked[name] = _convert(value, defaults[name])
        except (ValueError, yaml.YAMLError) as error:
            raise InputError(
                f"Parameter {name} must be {_describe(defaults[name])}, not {value!r}. "
                f"Valid parameters: {valid}."
            ) from error
    return checked


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """Split ``name=value`` arguments."""
    overrides = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"Write a parameter as name=value, not {assignment!r}.")
        overrides[name.strip()] = value
    return overrides


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so that only a parameter's own type interprets it.

    YAML 1.1 would read ``1e-3`` as text, ``010`` as eight and a file called ``no`` as false.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"{repeated[0]!r} is given twice")
        return super().construct_mapping(node, deep)


def read_yaml(path: PathLike) -> dict[str, Any]:
    """Read a YAML file of ``name: value`` lines, with every value left as text."""
    try:
        document = yaml.load(Path(path).read_bytes(), _TextLoader)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
    if not isinstance(document, dict | None):
        raise InputError(f"{path} must hold `name: value` lines.")
    return document or {}


def _convert(value: Any, default: Any) -> Any:
    if isinstance(default, list | tuple):
        if isinstance(value, str) and not (default or value.startswith(("[", "'", '"'))):
            # Names such as "width [mm]" are not YAML.
            value = [name.strip() for name in value.split(",") if name.strip()]
        elif isinstance(value, str) and not default and re.fullmatch(r"\[[^'\"].*\]", value):
            value = [name.strip() for name in value[1:-1].split(",")]  # a shell took the quotes
        elif isinstance(value, str):
            value = yaml.load(value if value.startswith("[") else f"[{value}]", _TextLoader)
        items = value if isinstance(value, list | tuple) else [value]
        return [_convert(item, default[0] if default else "") for item in items]
    kind = type(default)
    if type(value) is kind:
        return value
    if kind is bool and isinstance(value, str):
        return bool(("false", "true").index(value.strip().lower()))
    if (kind is int and isinstance(value, str)) or (kind is float and type(value) in (str, int)):
        return kind(value)
    raise ValueError(value)


def _describe(default: Any) -> str:
    if isinstance(default, list | tuple):
        return f"a list, each item {_describe(default[0] if default else '')}"
    return _KINDS.get(type(default), f"like {default!r}")
