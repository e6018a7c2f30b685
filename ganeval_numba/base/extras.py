"""Import optional dependencies on use."""

import importlib
from types import ModuleType

from ganeval_numba.base.errors import MissingExtraError


def require(module: str, extra: str) -> ModuleType:
    """Import ``module``, or explain that it comes with the package's ``extra``."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f'In the project\'s folder, run: pip install ".[{extra}]"'
        ) from error
