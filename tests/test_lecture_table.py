"""docs/metrics.md promises that each method exists, and that its notebook runs it."""

import ast
import re
from functools import cache
from operator import attrgetter
from pathlib import Path

import pytest

import ganeval_numba
from ganeval_numba.metrics.catalogue import select

DOCS = Path(__file__).parents[1] / "docs"
LINES = (DOCS / "metrics.md").read_text("utf-8").splitlines()
ROWS = [line.split("|")[2:5] for line in LINES if line.startswith("|") and ".ipynb) |" in line]


@cache
def names_and_strings(notebook):
    """What a notebook's code refers to. Imports and prose do not count."""
    nodes = list(ast.walk(ast.parse(notebook.read_text("utf-8"))))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return names, {node.value for node in nodes if isinstance(node, ast.Constant)}


def test_the_table_was_found():
    assert len(ROWS) > 14  # the lecture's closing list alone


@pytest.mark.parametrize(("method", "functions", "link"), ROWS, ids=[r[0].strip() for r in ROWS])
def test_the_function_exists_and_its_notebook_uses_it(method, functions, link):
    label, target = re.fullmatch(r" \[(\w+)\]\((.+)\) ", link).groups()
    notebook = (DOCS / target).with_suffix(".py")
    assert notebook.stem == label
    names, strings = names_and_strings(notebook)

    entries = re.findall(r"`([\w.]+)`(?:, as `(\w+)`)?", functions)
    assert entries, f"{method} names no function"
    for function, scorecard_name in entries:
        assert callable(attrgetter(function)(ganeval_numba))
        if scorecard_name:
            assert select(scorecard_name)
            assert "evaluate" in names
            assert scorecard_name in strings
        else:
            assert function.rpartition(".")[2] in names, f"{label} does not use {function}"
