"""The architecture's rules, checked on the source."""

import ast
import graphlib
import importlib
from pathlib import Path

import pytest

import ganeval_numba as ge

PACKAGE = Path(ge.__file__).parent
ROWS = [
    {"base"},
    {"kernels"},
    {"pairwise"},
    {"data"},
    {"models", "sampling", "density"},
    {"ratio"},
    {"metrics"},
    {"diagnosis"},
    {"display"},
    {"scorecard"},
    {"refinement", "studies"},
    {"datasets"},
    {"companion"},
    {"cli"},
    {"__init__", "__main__", "inputs", "plots"},
]
HEIGHTS = {folder: height for height, row in enumerate(ROWS, start=1) for folder in row}
MODULES = sorted(PACKAGE.rglob("*.py"))


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} uses a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def folder_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_every_folder_has_a_layer():
    assert {folder_of(path) for path in MODULES} <= set(HEIGHTS)


def test_modules_import_only_from_their_own_folder_and_from_below():
    upward = []
    for path in MODULES:
        own = folder_of(path)
        for package, *inside in imports(path):
            if package != "ganeval_numba":
                continue
            # The top-level names would be a way round the layers.
            assert inside, f"{path} imports the whole package"
            target = inside[0]
            assert target in HEIGHTS, f"{path}: {target}"
            if target != own and HEIGHTS[target] >= HEIGHTS[own]:
                upward.append((str(path.relative_to(PACKAGE)), target))
    assert upward == []


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those only for type checkers, count too."""
    names = {path: path.relative_to(PACKAGE.parent).with_suffix("").parts for path in MODULES}
    modules = set(names.values())
    needs = {
        names[path]: {tuple(parts[:end]) for parts in imports(path) for end in (-1, None)} & modules
        for path in MODULES
    }
    order = list(graphlib.TopologicalSorter(needs).static_order())  # its error names the circle

    assert len(order) == len(MODULES)


def test_numba_stays_in_the_kernels_and_randomness_out_of_them():
    for path in MODULES:
        if folder_of(path) == "kernels":
            assert "np.random" not in path.read_text("utf-8"), path
        else:
            assert all(parts[0] != "numba" for parts in imports(path)), path


@pytest.mark.parametrize(
    "namespace", ["", *(f".{p.parent.name}" for p in sorted(PACKAGE.glob("*/__init__.pyi")))]
)
def test_every_public_name_exists_and_is_documented(namespace):
    module = importlib.import_module(f"ganeval_numba{namespace}")
    # A module of the same name would hide a function as soon as it was imported.
    assert not set(module.__all__) & {
        path.stem for path in Path(module.__file__).parent.iterdir() if namespace
    }
    assert all(getattr(module, name).__doc__ for name in module.__all__)


def test_every_metric_at_the_top_is_in_the_metrics_namespace_too():
    for name in ge.__all__:
        if getattr(getattr(ge, name), "__module__", "").startswith("ganeval_numba.metrics."):
            assert getattr(ge.metrics, name) is getattr(ge, name)
