"""A few values side by side in vector registers, for the innermost loops of the kernels.

LLVM vectorises only an innermost loop. A product needs vectors across one loop and running sums
across another, so without this type each sum would be stored and loaded again at every step.
Only ``total`` mixes lanes, so their number changes no result. Uncompiled, they are short arrays.

Numba's cache does not see edits to this file: after one, run ``invoke clean``.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from ganeval_numba.kernels.jit import subroutine

Lanes: TypeAlias = Any

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
#: Two registers' worth. Four sums of this size keep the processor busy, and still fit in it.
BYTES = 128 if "+avx512bw" in _FEATURES else 64
#: The width of a small network's hidden layer, and of a kernel's footprint on a lattice.
UNITS = 32

# 2 ** x on [−1/2, 1/2], to a relative error of 2e-12.
_C0, _C1, _C2, _C3, _C4, _C5, _C6, _C7, _C8 = (
    float(coefficient.real)
    for coefficient in np.polynomial.Chebyshev.interpolate(np.exp2, 8, domain=(-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef
)
# Adding this rounds to a whole number, and leaves in the low bits what an exponent field holds.
_ROUNDER = 1.5 * 2.0**52 + 1023


def load(values: NDArray[Any], at: int) -> Lanes:
    """Return the lanes that start at ``at`` in a flat, contiguous array."""
    return values[np.arange(BYTES // values.itemsize) + int(at)]


def store(values: NDArray[Any], at: int, lanes: Lanes) -> None:
    """Undo :func:`load`."""
    values[np.arange(len(lanes)) + int(at)] = lanes


def load_units(values: NDArray[Any], at: Any) -> Lanes:
    """Return ``UNITS`` lanes, whatever the processor, so that :func:`total` is the same on all."""
    return values[np.arange(UNITS) + int(at)]


def total(lanes: Lanes) -> Any:
    """Add the two halves of the lanes, again and again."""
    return lanes[0] if len(lanes) == 1 else total(np.add(*np.split(lanes, 2)))


def magnitudes(lanes: Lanes) -> Lanes:
    """Return the lanes without their signs."""
    return np.abs(lanes)


def larger(lanes: Lanes, other: Any) -> Lanes:
    """Return the larger value in each lane. ``other`` may be one number, and it replaces a NaN."""
    return np.where(lanes > other, lanes, other)


@subroutine(inline=True)
def exp2(lanes: Lanes) -> Lanes:
    """Return 2 ** x for float64s below 1000, and never less than 2 ** −1000."""
    x = larger(lanes, -1000.0)
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    f2 = f * f
    even = (((f2 * _C8 + _C6) * f2 + _C4) * f2 + _C2) * f2 + _C0
    odd = ((f2 * _C7 + _C5) * f2 + _C3) * f2 + _C1
    return (odd * f + even) * _low_bits_as_exponent(rounded)


def _low_bits_as_exponent(lanes: Lanes) -> Lanes:
    """Return the float64s whose sign and exponent are the twelve lowest bits of these."""
    return (lanes.view(np.uint64) << 52).view(np.float64)


class _LanesType(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        super().__init__(f"Lanes({element}, {count})")
        self.element, self.count = element, count


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _picked(builder: Any, vector: Any, places: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
    return builder.shuffle_vector(vector, vector, mask)


def _spread(builder: Any, value: Any, like: Any) -> Any:
    """Put a number in every lane."""
    if value.type == like.type:
        return value
    first = builder.insert_element(ir.Constant(like.type, None), value, ir.IntType(32)(0))
    return _picked(builder, first, [0] * like.type.count)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(start, vector.as_pointer())


type_callable(load)(
    lambda _: lambda values, at: _LanesType(values.dtype, 8 * BYTES // values.dtype.bitwidth)
)
type_callable(store)(lambda _: lambda values, at, lanes: types.none)
type_callable(load_units)(lambda _: lambda values, at: _LanesType(values.dtype, UNITS))
type_callable(total)(lambda _: lambda lanes: lanes.element)
type_callable(magnitudes)(lambda _: lambda lanes: lanes)
type_callable(larger)(lambda _: lambda lanes, other: lanes)
type_callable(_low_bits_as_exponent)(lambda _: lambda lanes: lanes)


@lower_builtin(load, types.Array, types.int64)
@lower_builtin(load_units, types.Array, types.int64)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (array, at), vector = arguments, context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature.args[0], array, at, vector), align=1)


@lower_builtin(store, types.Array, types.int64, _LanesType)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, at, lanes = arguments
    builder.store(
        lanes, _address(context, builder, signature.args[0], array, at, lanes.type), align=1
    )
    return context.get_dummy_value()


@lower_builtin(total, _LanesType)
def _total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (lanes,) = arguments
    while (half := lanes.type.count // 2) > 0:
        lanes = builder.fadd(*(_picked(builder, lanes, [*range(k, k + half)]) for k in (0, half)))
    return builder.extract_element(lanes, ir.IntType(32)(0))


@lower_builtin(magnitudes, _LanesType)
def _magnitudes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (lanes,), zero = arguments, ir.Constant(arguments[0].type, None)
    return builder.select(builder.fcmp_ordered("<", lanes, zero), builder.fsub(zero, lanes), lanes)


@lower_builtin(larger, _LanesType, types.Any)
def _larger(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    lanes, other = arguments[0], _spread(builder, arguments[1], arguments[0])
    return builder.select(builder.fcmp_ordered(">", lanes, other), lanes, other)


@lower_builtin(_low_bits_as_exponent, _LanesType)
def _shift_to_exponent(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (lanes,) = arguments
    bits = builder.bitcast(lanes, ir.VectorType(ir.IntType(64), lanes.type.count))
    shifted = builder.shl(bits, _spread(builder, ir.IntType(64)(52), bits))
    return builder.bitcast(shifted, lanes.type)


def _define(function: Callable[..., Any], instruction: str) -> None:
    """Give lanes of floats an operator, whose right operand may also be one number."""

    def result_of(left: Any, right: Any) -> Any:
        return left if isinstance(left, _LanesType) and right in (left, left.element) else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        return getattr(builder, instruction)(
            left, _spread(builder, right, left), flags=["contract"]
        )

    type_callable(function)(lambda _: result_of)
    lower_builtin(function, _LanesType, types.Any)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
