"""Write ``api.md`` from the docstrings, and the tables of ``metrics.md`` from the declarations."""

import inspect
import re
from pathlib import Path
from types import ModuleType
from typing import Any

import ganeval_numba as ge
from ganeval_numba.metrics.catalogue import select
from ganeval_numba.metrics.declaration import GROUPS

INTRODUCTION = """\
# API reference

With `import ganeval_numba as ge`, these names are public and keep working in later releases.
Everything else is internal, including what the notebooks import from deeper modules. Each name
links to its source, and `help(ge.fid)` shows the same docstring: formula, range, direction, blind
spots and origin. `python docs/write_api.py` writes this page.

- Samples are (rows, features), real first. Lists, DataFrames and CPU tensors are accepted, and a
  1-D array is one feature.
- A scalar result is an `Estimate`, with `value`, `interval` (95 %, or None), `status` and `notes`.
- Randomness enters by `rng`, an integer or a NumPy `Generator`. There is no global state.
- Bad input raises `InputError`, a `ValueError` that names the argument, the cause and the remedy.
"""


def reference() -> str:
    """Return the page."""
    namespaces = {f"ge.{name}": each for name, each in _members(ge) if inspect.ismodule(each)}
    lines = [INTRODUCTION]
    for title, namespace in {"ge": ge, **namespaces}.items():
        lines += [f"## `{title}`\n", "| Name | What it does |", "|---|---|"]
        lines += [_row(name, each) for name, each in _members(namespace) if callable(each)]
        lines.append("")
    return "\n".join(lines)


def with_metric_tables(page: str) -> str:
    """Return ``page`` with the table under each group's heading brought up to date."""
    for group in GROUPS:
        rows = [
            f"| `{row.name}` | {row.meaning} | {row.range_text} | {row.direction_text} | "
            f"{row.needs_text} | `{row.call_text}` |\n"
            for row in select(group)
        ]
        head = f"## {group.capitalize()}\n\n| Metric | What it is | Range | Better | Needs | "
        table = f"{head}In `ge.metrics` |\n{'|---' * 6}|\n{''.join(rows)}"
        page = re.sub(rf"## {group.capitalize()}\n\n(\|.*\n)*", table, page)
    return page


def _members(namespace: ModuleType) -> list[tuple[str, Any]]:
    return [(name, getattr(namespace, name)) for name in sorted(namespace.__all__, key=str.lower)]


def _row(name: str, member: Any) -> str:
    summary = _summary(member)
    if inspect.isclass(member):
        methods = [
            f"`{key}{_arguments(getattr(member, key))}`"
            for key in vars(member)
            if not key.startswith("_") and callable(getattr(member, key))
        ]
        summary += f" Methods: {', '.join(methods)}." if methods else ""
    is_error = inspect.isclass(member) and issubclass(member, Exception)
    arguments = "" if is_error else f"`{_arguments(member)}`"
    return f"| [`{name}`](../{member.__module__.replace('.', '/')}.py){arguments} | {summary} |"


def _summary(member: Any) -> str:
    first_line = (inspect.getdoc(member) or "").partition("\n")[0]
    for role in (":class:", ":func:", ":meth:"):
        first_line = first_line.replace(role, "")
    return first_line.replace("``", "`").replace("|", r"\|")


def _arguments(function: Any) -> str:
    """Return the signature without annotations, and with only those defaults that read well."""
    parameters = [
        each.replace(annotation=each.empty, default=_readable(each.default))
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def _readable(default: Any) -> Any:
    plain = isinstance(default, int | float | str | tuple | None)
    return default if plain or default is inspect.Parameter.empty else ...


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(reference(), "utf-8", newline="\n")
    metrics = Path(__file__).with_name("metrics.md")
    metrics.write_text(with_metric_tables(metrics.read_text("utf-8")), "utf-8", newline="\n")
