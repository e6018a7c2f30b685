"""The package's version, and its public names, which are imported on first use.

A namespace lists its names in its ``__init__.pyi``. A stub may name any module of the package, so
a name stays where users know it, whichever layer implements it.
"""

import ast
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

__version__ = version("ganeval-numba")


def from_stub(
    namespace: str, init_file: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return ``__getattr__``, ``__dir__`` and ``__all__`` for the package ``namespace``."""
    stub = ast.parse(Path(init_file).with_suffix(".pyi").read_bytes())
    homes = {
        alias.name: str(line.module)
        for line in stub.body
        if isinstance(line, ast.ImportFrom)
        for alias in line.names
    }

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {namespace!r} has no attribute {name!r}")
        if homes[name] == namespace:
            return import_module(f"{namespace}.{name}")
        return getattr(import_module(homes[name]), name)

    return load, lambda: sorted(homes), sorted(homes)
