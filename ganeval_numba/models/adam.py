"""The Adam optimiser of Kingma and Ba."""

import math

import numpy as np

from ganeval_numba.base.checks import FloatArray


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
