"""The one place where arguments are checked and converted."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.errors import InputError

FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator

_Choice = TypeVar("_Choice")

# Finiteness is checked a block at a time, so that a large input needs no mask of its own size.
_VALUES_PER_BLOCK = 1 << 22


def as_array(values: Any, name: str) -> NDArray[Any]:
    """Convert an array, a tensor or a list, keeping the type of element.

    A tensor may track gradients or lie on any device. A type that NumPy lacks becomes float32.
    """
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries. Fill them or drop their rows.")
    try:
        array = np.asarray(_on_host(values))
        return array.astype(np.float32) if array.dtype.name == "bfloat16" else array  # JAX's
    except InputError:
        raise
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} is not a rectangular array: {error}") from error


def as_numbers(values: ArrayLike, name: str, *, keep_float32: bool = False) -> FloatArray:
    """Convert to a float array of any shape, copying only when the type must change.

    The result is float64, or with ``keep_float32`` float32 where that loses nothing.
    """
    array = as_array(values, name)
    if array.dtype.kind == "O":
        odd = next(
            (item for item in array.flat if not isinstance(item, numbers.Real | np.bool_)), 0
        )
        if not isinstance(odd, int):
            mixed = " Drop such columns; evaluate scores mixed tables." * hasattr(values, "columns")
            raise InputError(f"{name} must hold only numbers, but it holds {odd!r:.60}.{mixed}")
    elif array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, but its type is {array.dtype}.")
    narrow = keep_float32 and np.can_cast(array.dtype, np.float32)
    return array.astype(np.float32 if narrow else np.float64, copy=False)


def as_samples(
    values: ArrayLike,
    name: str,
    *,
    min_rows: int = 1,
    width: int | None = None,
    keep_float32: bool = False,
) -> FloatArray:
    """Return finite, C-ordered samples of shape (rows, features); a 1-D input is one feature."""
    array = as_numbers(values, name, keep_float32=keep_float32)
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2:
        raise InputError(
            f"{name} must have shape (rows, features), not {array.shape}. "
            "Flatten each sample, or extract features from it, first."
        )
    rows, features = array.shape
    if rows < min_rows:
        raise InputError(f"{name} has too few rows: {rows}, where at least {min_rows} are needed.")
    if features == 0:
        raise InputError(f"{name} has no features: its shape is {array.shape}.")
    if width is not None and features != width:
        raise InputError(
            f"{name} has {features} features per row where {width} are expected. "
            f"Pass an array of shape (rows, {width})."
        )
    _check_finite(array, name)
    return np.ascontiguousarray(array)


def as_array_pair(
    first: ArrayLike, second: ArrayLike, names: tuple[str, str], **checks: Any
) -> tuple[FloatArray, FloatArray]:
    """Check two arrays of samples as :func:`as_samples` does, and that they have one width."""
    one, other = as_samples(first, names[0], **checks), as_samples(second, names[1], **checks)
    if one.shape[1] != other.shape[1]:
        raise InputError(
            f"{names[0]} has {one.shape[1]} features per row but {names[1]} has "
            f"{other.shape[1]}. Both need shape (rows, features), with the same features."
        )
    return one, other


def check_squares(*arrays: FloatArray) -> float:
    """Return the largest absolute value of checked samples, if its square fits in float64."""
    magnitude = max(float(max(array.max(), -array.min())) for array in arrays)
    if magnitude and not 1e-150 <= magnitude <= 1e150:
        raise InputError(
            f"The samples' largest value is {magnitude:.3g}, so their squared distances "
            f"{'overflow' if magnitude > 1 else 'underflow'}. Rescale the features."
        )
    return magnitude


def check_same_columns(
    wanted: list[str], found: list[str], names: tuple[str, str], *, remedy: str
) -> None:
    """Refuse two lists of column names unless each has every name of the other, once."""
    for name, labels, counterpart in (
        (names[0], wanted, set(found)),
        (names[1], found, set(wanted)),
    ):
        unmatched = [label for label in labels if label not in counterpart]
        if unmatched:
            raise InputError(
                f"Columns are matched by name, and only {name} has {unmatched[:5]}. {remedy}"
            )
        if len(set(labels)) < len(labels):
            raise InputError(f"{name} repeats a column name, so columns cannot be matched by name.")


def as_vector(
    values: ArrayLike, name: str, *, min_size: int = 1, size: int | None = None
) -> FloatArray:
    """Return finite float64 values of shape (n,); a single column is accepted too."""
    array = as_numbers(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name} must hold one number per row, but its shape is {array.shape}.")
    if size is not None and len(array) != size:
        raise InputError(f"{name} has {len(array)} values where {size} are expected.")
    return as_samples(array, name, min_rows=min_size)[:, 0]


def as_weights(values: ArrayLike, name: str, *, size: int) -> FloatArray:
    """Return ``size`` non-negative weights, scaled to sum to one."""
    weights = as_vector(values, name, size=size)
    if weights.min() < 0 or weights.max() == 0:
        raise InputError(f"{name} must be non-negative, with at least one above zero.")
    weights = weights / weights.max()  # so that the sum cannot overflow
    return weights / weights.sum()


def as_labels(values: ArrayLike, name: str, *, size: int) -> NDArray[Any]:
    """Return one class label, a number or a string, for each of ``size`` rows."""
    labels = as_array(values, name)
    if labels.shape not in ((size,), (size, 1)):
        raise InputError(f"{name} must hold {size} labels, one per row, not shape {labels.shape}.")
    labels = labels.ravel()
    if labels.dtype.kind in "fO":
        missing = [not isinstance(label, str | numbers.Real) or label != label for label in labels]
        if any(missing):
            raise InputError(f"{name} has no label in row {missing.index(True)} (counted from 0).")
    return np.array(labels.tolist()) if labels.dtype.kind == "O" else labels


def as_count(value: Any, name: str, *, minimum: int = 1, maximum: int | None = None) -> int:
    """Return a whole number within the given bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise InputError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    if maximum is not None and int(value) > maximum:
        raise InputError(f"{name} must be at most {maximum:,}, not {int(value):,}.")
    return int(value)


def as_number(
    value: Any, name: str, *, minimum: float = -math.inf, maximum: float = math.inf
) -> float:
    """Return a finite number within the given closed bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    if not minimum <= float(value) <= maximum:
        raise InputError(f"{name} must lie between {minimum:g} and {maximum:g}, not {value!r}.")
    return float(value)


def as_positive(value: Any, name: str) -> float:
    """Return a finite number above zero."""
    number = as_number(value, name)
    if number <= 0:
        raise InputError(f"{name} must be above zero, not {value!r}.")
    return number


def as_choice(value: _Choice, name: str, choices: Collection[Any]) -> _Choice:
    """Return ``value`` if it is one of ``choices``."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def check_functions(**functions: Any) -> None:
    """Refuse any of the named arguments that cannot be called."""
    for name, function in functions.items():
        if not callable(function):
            raise InputError(f"{name} must be a function, not {type(function).__name__}.")


def as_rng(rng: Seed) -> np.random.Generator:
    """Return the caller's Generator, or a new one from a seed."""
    if isinstance(rng, np.random.Generator):
        return rng
    if isinstance(rng, bool) or not isinstance(rng, int | np.integer) or rng < 0:
        raise InputError(f"rng must be a non-negative integer or a NumPy Generator, not {rng!r}.")
    return np.random.default_rng(rng)


def _on_host(values: Any) -> Any:
    """Return a tensor, or a list of them, in a form that NumPy can read."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return [_on_host(each) for each in values]
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach()
    tensor = tensor.cpu() if hasattr(tensor, "cpu") else tensor
    kind = str(getattr(tensor, "dtype", ""))
    return tensor.float() if "bfloat16" in kind or "float8" in kind else tensor


def _check_finite(array: FloatArray, name: str) -> None:
    block_rows = max(1, _VALUES_PER_BLOCK // array.shape[1])
    for start in range(0, len(array), block_rows):
        finite = np.isfinite(array[start : start + block_rows])
        if not finite.all():
            row, column = np.argwhere(~finite)[0] + (start, 0)
            raise InputError(
                f"{name} holds {array[row, column]} at row {row}, column {column} (counted from "
                "0). Every value must be finite: repair or drop such rows."
            )


def as_logits(values: ArrayLike, name: str, *, size: int | None = None) -> FloatArray:
    """Return a vector of logarithms, each of which is finite or minus infinity."""
    numbers = as_numbers(values, name)
    if (
        numbers.ndim == 1
        and numbers.size
        and size in (None, len(numbers))
        and numbers.max() < np.inf
    ):
        return np.ascontiguousarray(numbers, np.float64)  # one pass has ruled out NaN too
    is_zero = np.isneginf(numbers)
    checked = as_vector(np.where(is_zero, 0.0, numbers), name, size=size)
    return np.where(is_zero.ravel(), -np.inf, checked)
