"""The four ways to draw initial weights that the report tried."""

from collections.abc import Callable

import numpy as np

from ganeval_numba.base.checks import FloatArray

_Shape = tuple[int, ...]


def _truncated_normal(shape: _Shape, scale: float, rng: np.random.Generator) -> FloatArray:
    weights = rng.standard_normal(shape)
    while (outside := np.abs(weights) > 2).any():
        weights[outside] = rng.standard_normal(outside.sum())
    return scale * weights


def _xavier(shape: _Shape, scale: float, rng: np.random.Generator) -> FloatArray:
    limit = np.sqrt(6 / sum(shape))  # set by the layer's size, so the scale plays no part
    return rng.uniform(-limit, limit, shape)


INITIALISATIONS: dict[str, Callable[[_Shape, float, np.random.Generator], FloatArray]] = {
    "truncated_normal": _truncated_normal,
    "normal": lambda shape, scale, rng: rng.normal(0, scale, shape),
    "uniform": lambda shape, scale, rng: rng.uniform(-scale, scale, shape),
    "xavier": _xavier,
}
