"""Activation functions and their derivatives, both working in place."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ganeval_numba.base.checks import FloatArray

LEAK = 0.2


class Activation(NamedTuple):
    """A function applied in place, and its slope given its *output*."""

    apply: Callable[[FloatArray], object]
    slope: Callable[[FloatArray], np.ndarray]


ACTIVATIONS = {
    "relu": Activation(lambda x: x.clip(0.0, np.inf, out=x), lambda y: y > 0.0),
    "leaky_relu": Activation(
        lambda x: np.maximum(x, LEAK * x, out=x), lambda y: LEAK + (1 - LEAK) * (y > 0.0)
    ),
    "tanh": Activation(lambda x: np.tanh(x, out=x), lambda y: 1.0 - y * y),
    "sigmoid": Activation(lambda x: expit(x, out=x), lambda y: y * (1.0 - y)),
    "identity": Activation(lambda x: x, np.ones_like),
}
