"""The errors and the warning that this package raises, also for an extra that is missing."""

import importlib
from types import ModuleType


class GanevalError(Exception):
    """Base of every error that the command line reports in a line instead of a traceback."""


class InputError(GanevalError, ValueError):
    """An argument or a file cannot be used. The message gives the cause and the remedy."""


class DivergenceError(GanevalError, ArithmeticError):
    """Training produced a loss or a weight that is no longer a usable number."""


class MissingExtraError(GanevalError, ImportError):
    """An optional dependency is absent. The message gives the install command."""


class GanevalWarning(UserWarning):
    """A result was computed, but with a caveat that the caller should read."""


def require(module: str, extra: str) -> ModuleType:
    """Import ``module``, or explain that it comes with the package's ``extra``."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f'In the project\'s folder, run: pip install ".[{extra}]"'
        ) from error
