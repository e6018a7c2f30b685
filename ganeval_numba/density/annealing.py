"""Chains of Hamiltonian Monte Carlo that anneal between a decoder's prior and its posterior."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.density.decoder import NoisyDecoder

_INFORMATION_ROWS = 256
_TARGET_ACCEPTANCE = 0.65
_ADAPTATION_RATE = 0.3
_LARGEST_STEP = 1.0  # the prior's own scale


class Pass(NamedTuple):
    """One run through the schedule: log weights as (rows, chains), and the share of moves made."""

    log_weights: FloatArray
    acceptance_rate: float


def geometric_schedule(model: NoisyDecoder, steps: int, rng: np.random.Generator) -> FloatArray:
    """Return ``steps`` inverse temperatures β, from 0 to 1, suited to the decoder.

    If a sample carries Fisher information λ about each latent, the precision at β is 1 + βλ. Making
    that grow geometrically narrows the target by the same factor at every step, which is the best
    spacing for a linear decoder. A fixed schedule wastes its steps when the noise is small.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        latents, samples = model.simulate(_INFORMATION_ROWS, rng)
        information = float(np.mean(model.gradient(samples, latents) ** 2))
    if not np.isfinite(information):
        raise InputError("The decoder's output or gradient is not finite. Check its weights.")
    curve = np.expm1(np.linspace(0, np.log1p(max(information, 1e-6)), steps))
    return curve / curve[-1]


@dataclass(frozen=True)
class Annealer:
    """Runs several chains for each row x through the densities p(u) p(x | u)^β."""

    model: NoisyDecoder
    betas: FloatArray
    chains: int
    leapfrog_steps: int
    rng: np.random.Generator
    after_each_step: Callable[[], object]

    def forward(self, samples: FloatArray) -> tuple[Pass, FloatArray]:
        """Anneal from the prior. Also return the step sizes used, as (temperatures, rows).

        A step size tuned on a chain's own past would bias that chain's weight. So each row has one
        more chain, a pilot, which sets the step size for the others and whose weight is dropped.
        """
        rows, width = len(samples), self.chains + 1
        start = self.rng.standard_normal((rows * width, self.model.latent_dim))
        state = _State(self, np.repeat(samples, width, axis=0), start)
        step_sizes = np.full((len(self.betas), rows), _LARGEST_STEP / 2)
        for index in range(1, len(self.betas)):
            state.log_weights += (self.betas[index] - self.betas[index - 1]) * state.log_likelihood
            if index < len(self.betas) - 1:  # a move after the last weight would change nothing
                chances = state.move(self.betas[index], np.repeat(step_sizes[index], width))
                change = np.exp(_ADAPTATION_RATE * (chances[::width] - _TARGET_ACCEPTANCE))
                step_sizes[index + 1] = np.minimum(step_sizes[index] * change, _LARGEST_STEP)
        log_weights = state.log_weights.reshape(rows, width)[:, 1:]
        return Pass(log_weights, state.acceptance_rate), step_sizes

    def backward(self, samples: FloatArray, latents: FloatArray, step_sizes: FloatArray) -> Pass:
        """Anneal back to the prior from ``latents``, exact draws from each row's posterior."""
        state = _State(self, *(np.repeat(rows, self.chains, axis=0) for rows in (samples, latents)))
        for index in range(len(self.betas) - 2, -1, -1):
            state.log_weights += (self.betas[index] - self.betas[index + 1]) * state.log_likelihood
            if index > 0:
                state.move(self.betas[index], np.repeat(step_sizes[index], self.chains))
        return Pass(state.log_weights.reshape(-1, self.chains), state.acceptance_rate)


class _State:
    """The position of every chain, with the likelihood and its gradient there."""

    def __init__(self, annealer: Annealer, samples: FloatArray, latents: FloatArray) -> None:
        self._annealer, self._samples, self._latents = annealer, samples, latents
        self.log_likelihood = annealer.model.log_likelihood(samples, latents)
        if not np.isfinite(self.log_likelihood).all():
            raise InputError(
                "The log-likelihood overflows at a draw from the prior. Check that the decoder and "
                "noise_variance suit the scale of the data."
            )
        self._gradient = annealer.model.gradient(samples, latents)
        self._accepted = self._proposed = 0
        self.log_weights = np.zeros(len(samples))

    @property
    def acceptance_rate(self) -> float:
        return self._accepted / self._proposed

    def move(self, beta: float, step_sizes: FloatArray) -> FloatArray:
        """Make one HMC move that leaves p(u) p(x | u)^β invariant; return its chances."""
        model, rng = self._annealer.model, self._annealer.rng
        # Jitter keeps a trajectory's length from matching the period of a Gaussian direction.
        step = (step_sizes * rng.uniform(0.5, 1.5, len(step_sizes)))[:, np.newaxis]
        momenta = rng.standard_normal(self._latents.shape)
        energy_before = _energy(self._latents, momenta, beta * self.log_likelihood)

        latents, gradient = self._latents.copy(), self._gradient
        with np.errstate(over="ignore", invalid="ignore"):  # a trajectory may fly off
            for leap in range(self._annealer.leapfrog_steps):
                momenta += (step if leap else step / 2) * (beta * gradient - latents)
                latents += step * momenta
                gradient = model.gradient(self._samples, latents)
            momenta += step / 2 * (beta * gradient - latents)
            log_likelihood = model.log_likelihood(self._samples, latents)
            gain = energy_before - _energy(latents, momenta, beta * log_likelihood)
        chances = np.exp(np.minimum(np.nan_to_num(gain, nan=-np.inf), 0))

        accepted = rng.random(len(chances)) < chances
        self._latents[accepted] = latents[accepted]
        self._gradient[accepted] = gradient[accepted]
        self.log_likelihood[accepted] = log_likelihood[accepted]
        self._accepted += int(accepted.sum())
        self._proposed += len(accepted)
        self._annealer.after_each_step()
        return chances


def _energy(latents: FloatArray, momenta: FloatArray, tempered: FloatArray) -> FloatArray:
    return np.sum(latents**2 + momenta**2, axis=1) / 2 - tempered
