"""The architecture's rules, checked on the source."""

import ast
import importlib
import inspect
import typing
from pathlib import Path

import pytest

import ganeval_numba as ge

PACKAGE = Path(ge.__file__).parent
ROWS = [
    {"core"},
    {"kernels"},
    {"pairwise"},
    {"models", "sampling", "density"},
    {"datasets"},
    {"metrics"},
    {"plots", "inputs"},
    {"scorecard"},
    {"refinement", "studies"},
    {"companion"},
    {"cli"},
    {"__init__", "__main__"},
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


def public_members():
    namespaces = [ge, *filter(inspect.ismodule, (getattr(ge, name) for name in ge.__all__))]
    return [getattr(namespace, name) for namespace in namespaces for name in namespace.__all__]


def returned_types(member):
    """The annotations of what a function returns, or of what a class's public parts give."""
    if not inspect.isclass(member):
        return [getattr(member, "__annotations__", {}).get("return")]
    public = {name: part for name, part in vars(member).items() if not name.startswith("_")}
    fields = {n: kind for n, kind in inspect.get_annotations(member).items() if n[0] != "_"}
    parts = [getattr(part, "fget", part) for part in public.values()]
    return [*fields.values(), *(returned_types(part)[0] for part in parts if callable(part))]


def our_classes_in(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("ganeval_numba"):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from our_classes_in(argument)


def test_every_type_that_a_public_name_returns_is_public():
    members = public_members()
    returned = {
        kind
        for member in members
        for annotation in returned_types(member)
        for kind in our_classes_in(annotation)
    }
    assert sorted(f"{k.__module__}.{k.__name__}" for k in returned if k not in members) == []


def test_every_metric_at_the_top_is_in_the_metrics_namespace_too():
    for name in ge.__all__:
        if getattr(getattr(ge, name), "__module__", "").startswith("ganeval_numba.metrics."):
            assert getattr(ge.metrics, name) is getattr(ge, name)
