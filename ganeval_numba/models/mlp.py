"""A multilayer perceptron, backpropagation through it written by hand, and Adam."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.special import expit

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_choice,
    as_count,
    as_positive,
    as_rng,
    as_samples,
    as_vector,
)
from ganeval_numba.base.errors import InputError

_LEAK = 0.2


class Activation(NamedTuple):
    """A function applied in place, and its slope given its *output*."""

    apply: Callable[[FloatArray], object]
    slope: Callable[[FloatArray], np.ndarray]


ACTIVATIONS = {
    "relu": Activation(lambda x: x.clip(0.0, np.inf, out=x), lambda y: y > 0.0),
    "leaky_relu": Activation(
        lambda x: np.maximum(x, _LEAK * x, out=x), lambda y: _LEAK + (1 - _LEAK) * (y > 0.0)
    ),
    "tanh": Activation(lambda x: np.tanh(x, out=x), lambda y: 1.0 - y * y),
    "sigmoid": Activation(lambda x: expit(x, out=x), lambda y: y * (1.0 - y)),
    "identity": Activation(lambda x: x, np.ones_like),
}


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


MAX_PARAMETERS = 100_000_000
_ROWS_PER_PASS = 2048


class MLP:
    """Fully connected layers whose parameters live in one flat vector.

    Parameters
    ----------
    sizes
        Units per layer, inputs first: ``(2, 30, 1)``.
    activation, output_activation
        ``"relu"``, ``"leaky_relu"`` (slope 0.2), ``"tanh"``, ``"sigmoid"`` or ``"identity"``.
    parameters
        The flat vector, which is copied. Zeros by default; see :meth:`random`.

    Attributes
    ----------
    weights, biases
        Per layer, views into ``parameters`` of shape (outputs, inputs) and (outputs,).
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str = "relu",
        output_activation: str = "identity",
        parameters: ArrayLike | None = None,
    ) -> None:
        self.sizes = tuple(as_count(size, "Each of sizes") for size in sizes)
        if len(self.sizes) < 2:
            raise InputError(f"sizes must give at least the inputs and the outputs, not {sizes}.")
        self.activation = as_choice(activation, "activation", ACTIVATIONS)
        self.output_activation = as_choice(output_activation, "output_activation", ACTIVATIONS)
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))
        as_count(count, "The number of parameters", maximum=MAX_PARAMETERS)
        self._adopt(np.zeros(count))
        if parameters is not None:
            self.parameters[:] = as_vector(parameters, "parameters", size=count)

    def _adopt(self, parameters: FloatArray) -> None:
        self.parameters = parameters
        self.weights = [layer[:, :-1] for layer in self.as_layers(parameters)]
        self.biases = [layer[:, -1] for layer in self.as_layers(parameters)]

    @classmethod
    def random(
        cls,
        sizes: Sequence[int],
        activation: str = "relu",
        output_activation: str = "identity",
        *,
        initialisation: str = "xavier",
        scale: float = 1.0,
        rng: Seed = 0,
    ) -> "MLP":
        """Return a network with random weights and zero biases.

        ``scale`` is the standard deviation of ``"normal"`` and ``"truncated_normal"`` (redrawn
        beyond two of them) and the half-width of ``"uniform"``. ``"xavier"`` ignores it.
        """
        draw = INITIALISATIONS[as_choice(initialisation, "initialisation", INITIALISATIONS)]
        scale, generator = as_positive(scale, "scale"), as_rng(rng)
        network = cls(sizes, activation, output_activation)
        for weights in network.weights:
            weights[:] = draw(weights.shape, scale, generator)
        return network

    def __call__(self, inputs: ArrayLike) -> FloatArray:
        """Map (rows, inputs) to (rows, outputs)."""
        rows = as_samples(inputs, "inputs", min_rows=0, width=self.sizes[0])
        outputs = np.empty((len(rows), self.sizes[-1]))
        for start in range(0, len(rows), _ROWS_PER_PASS):
            batch = rows[start : start + _ROWS_PER_PASS]
            outputs[start : start + len(batch)] = Backprop(self, len(batch)).forward(batch)
        return outputs

    def __reduce__(self) -> tuple[Any, ...]:
        # Copies and worker processes must rebuild the views, or they would drift from the vector.
        return MLP, (self.sizes, self.activation, self.output_activation, self.parameters)

    def __repr__(self) -> str:
        return f"MLP({self.sizes}, {self.activation!r}, {self.output_activation!r})"

    def astype(self, dtype: DTypeLike) -> "MLP":
        """Return a copy that computes in another precision; float32 trains twice as fast."""
        network = MLP(self.sizes, self.activation, self.output_activation)
        network._adopt(self.parameters.astype(dtype))
        return network

    def as_layers(self, flat: FloatArray) -> list[FloatArray]:
        """View a vector shaped like ``parameters`` as one matrix per layer, biases last column."""
        layers, start = [], 0
        for inputs, outputs in pairwise(self.sizes):
            stop = start + (inputs + 1) * outputs
            layers.append(flat[start:stop].reshape(outputs, inputs + 1))
            start = stop
        return layers

    def backprop(self, rows: int) -> "Backprop":
        """Return reusable forward and backward passes for batches of ``rows`` rows."""
        return Backprop(self, as_count(rows, "rows"))


class Backprop:
    """Forward and backward passes through one network, for batches of one size.

    Nothing is checked, and every result is a buffer that the next call overwrites: this is the
    inner loop of training. Signals are stored as (units + 1, rows) with a last row of ones, so
    that one matrix product handles a layer's weights and its biases.
    """

    def __init__(self, network: MLP, rows: int) -> None:
        self._gradient = np.empty_like(network.parameters)
        self._layers = network.as_layers(network.parameters)
        self._layer_gradients = network.as_layers(self._gradient)
        self._hidden = ACTIVATIONS[network.activation]
        linear = network.output_activation == "identity"
        self._final = None if linear else ACTIVATIONS[network.output_activation]
        dtype = network.parameters.dtype
        self._padded_signals = [np.empty((size + 1, rows), dtype) for size in network.sizes]
        self._padded_errors = [np.empty((size + 1, rows), dtype) for size in network.sizes]
        for padded in self._padded_signals:
            padded[-1] = 1.0
        #: Each layer's output for the last batch, inputs first, as (units, rows).
        self.signals = [padded[:-1] for padded in self._padded_signals]
        self._errors = [padded[:-1] for padded in self._padded_errors]

    def forward(self, inputs: FloatArray) -> FloatArray:
        """Map (rows, inputs) to (rows, outputs), remembering what the gradients need."""
        signals = self.signals
        signals[0][:] = inputs.T
        for depth, layer in enumerate(self._layers):
            if depth:
                self._hidden.apply(signals[depth])
            np.dot(layer, self._padded_signals[depth], out=signals[depth + 1])
        if self._final:
            self._final.apply(signals[-1])
        return signals[-1].T

    def parameter_gradient(self, output_gradient: FloatArray) -> FloatArray:
        """Turn ∂loss/∂outputs, (rows, outputs), into the flat ∂loss/∂parameters."""
        self._propagate(output_gradient)
        for depth, gradient in enumerate(self._layer_gradients):
            np.dot(self._errors[depth + 1], self._padded_signals[depth].T, out=gradient)
        return self._gradient

    def input_gradient(self, output_gradient: FloatArray) -> FloatArray:
        """Turn ∂loss/∂outputs, (rows, outputs), into ∂loss/∂inputs, (rows, inputs)."""
        self._propagate(output_gradient)
        np.dot(self._layers[0].T, self._errors[1], out=self._padded_errors[0])
        return self._errors[0].T

    def _propagate(self, output_gradient: FloatArray) -> None:
        """Apply the chain rule: fill in ∂loss/∂(pre-activation) for every layer."""
        errors = self._errors
        errors[-1][:] = output_gradient.T
        if self._final:
            errors[-1] *= self._final.slope(self.signals[-1])
        for depth in range(len(self._layers) - 1, 0, -1):
            np.dot(self._layers[depth].T, errors[depth + 1], out=self._padded_errors[depth])
            errors[depth] *= self._hidden.slope(self.signals[depth])


class Adam:
    """Updates a flat parameter vector in place, from running moments of its gradient.

    ``learning_rate`` may be changed between steps.
    """

    def __init__(
        self,
        parameters: FloatArray,
        learning_rate: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-8,
    ) -> None:
        self.parameters = parameters
        self.learning_rate = learning_rate
        self.betas = betas
        self.epsilon = epsilon
        self._steps = 0
        # Decayed sums. Their factors (1 − β) and the bias corrections are scalars, applied last.
        self._sum = np.zeros_like(parameters)
        self._sum_of_squares = np.zeros_like(parameters)

    def step(self, gradient: FloatArray) -> None:
        """Move the parameters one step against ``gradient``."""
        beta1, beta2 = self.betas
        self._steps += 1
        self._sum *= beta1
        self._sum += gradient
        self._sum_of_squares *= beta2
        self._sum_of_squares += gradient * gradient
        to_mean = (1 - beta1) / (1 - beta1**self._steps)
        to_root_mean_square = math.sqrt((1 - beta2) / (1 - beta2**self._steps))
        update = self._sum / (np.sqrt(self._sum_of_squares) + self.epsilon / to_root_mean_square)
        update *= self.learning_rate * to_mean / to_root_mean_square
        self.parameters -= update
