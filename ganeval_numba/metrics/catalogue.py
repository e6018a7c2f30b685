"""Finding the package's metrics, and choosing among them and a user's own.

The ``@Metric(...)`` declarations are read from the source files without running them. So the help
is instant, and an evaluation imports only the metrics that it uses. In return, a declaration may
hold only literals, ``inf`` and ``log``.
"""

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from math import inf, log
from pathlib import Path
from typing import Any, TypeAlias

from ganeval_numba.base.errors import InputError
from ganeval_numba.metrics.declaration import GROUPS, Metric

_Choice: TypeAlias = str | Callable[..., Any]
MetricChoices: TypeAlias = _Choice | Iterable[_Choice] | None


@cache
def catalogue() -> Mapping[str, Metric]:
    """Return every metric of the package by name, in the order of a scorecard."""
    found = [row for path in Path(__file__).parent.glob("*/*.py") for row in _declared_in(path)]
    found.sort(key=lambda metric: (GROUPS.index(metric.group), metric.place, metric.name))
    return {metric.name: metric for metric in found}


def select(metrics: MetricChoices, *, for_table: bool = False) -> list[Metric]:
    """Return the metrics that are asked for, each once and in the order of a scorecard.

    A name is that of a metric, a family or a group, or ``"default"`` or ``"all"``. One string may
    hold several, separated by commas. A function is a user's own metric. The default is larger
    ``for_table``.
    """
    if metrics is None:
        metrics = "default"
    if isinstance(metrics, str) or callable(metrics):
        metrics = [metrics]
    if not isinstance(metrics, Iterable):
        raise InputError(f"metrics must be a name, a function or a list of them, not {metrics!r}.")
    chosen: dict[str, Metric] = {}
    for metric in (row for choice in metrics for row in _meant_by(choice, for_table)):
        if chosen.setdefault(metric.name, metric).source != metric.source:
            raise InputError(
                f"Two of the metrics are called {metric.name!r}. Give each function its own name."
            )
    if not chosen:
        raise InputError(f"metrics is empty. Choose from: {', '.join(sorted(_choices()))}.")
    order = {name: place for place, name in enumerate(catalogue())}
    return sorted(
        chosen.values(),
        key=lambda row: (not row.leads, GROUPS.index(row.group), order.get(row.name, inf)),
    )


def _declared_in(path: Path) -> Iterator[Metric]:
    source = path.read_text("utf-8")
    for node in ast.parse(source).body if "@Metric(" in source else ():
        if isinstance(node, ast.FunctionDef):
            home = f"{__package__}.{path.parent.name}.{path.stem}:{node.name}"
            for call in map(ast.unparse, node.decorator_list):
                if call.startswith("Metric("):
                    metric = eval(call, {"Metric": Metric, "inf": inf, "log": log})
                    yield metric.bound_to(home, node.name)


@cache
def _choices(for_table: bool = False) -> dict[str, list[Metric]]:
    choices: dict[str, list[Metric]] = {}
    for metric in catalogue().values():
        for key in {metric.name, metric.family, metric.group, "all"}:
            choices.setdefault(key, []).append(metric)
    usual = [row for row in choices["all"] if row.default or (for_table and row.default_for_tables)]
    return choices | {"default": usual}


def _meant_by(choice: Any, for_table: bool) -> list[Metric]:
    if isinstance(choice, Metric) and choice.source:
        return [choice]
    if callable(choice):
        return _of_function(choice)
    keys = [key for word in str(choice).split(",") if (key := word.strip().lower())]
    try:
        return [metric for key in keys for metric in _choices(for_table)[key.replace("-", "_")]]
    except KeyError as unknown:
        names = ", ".join(sorted(_choices()))
        raise InputError(f"There is no metric {unknown!s:.60}. Choose from: {names}.") from None


def _of_function(function: Callable[..., Any]) -> list[Metric]:
    described = getattr(function, "func", function)  # a partial has no name of its own
    name = getattr(described, "__name__", type(described).__name__)
    if getattr(function, "__module__", "").startswith(f"{__package__}."):
        ours = [row for row in catalogue().values() if str(row.source).endswith(f":{name}")]
        if ours := ours or _choices().get(name, []):
            return ours
    summary = (inspect.getdoc(described) or "A function of your own").partition("\n")[0]
    declared = getattr(function, "declarations", [Metric(meaning=summary.rstrip("."))])
    return [metric.bound_to(function, name) for metric in declared]
