"""A decoder with a Gaussian prior and Gaussian noise, as far as AIS needs to know it."""

import math
from typing import Protocol, runtime_checkable

import numpy as np

from ganeval_numba.base.checks import FloatArray, as_number, as_positive
from ganeval_numba.base.errors import InputError


class DecoderPasses(Protocol):
    """Forward and backward passes for batches of one size. Results may be reused buffers."""

    def forward(self, inputs: FloatArray) -> FloatArray:
        """Map latents, (rows, latent dimensions), to means, (rows, features)."""

    def input_gradient(self, output_gradient: FloatArray) -> FloatArray:
        """Turn a gradient with respect to the last means into one with respect to their latents."""


@runtime_checkable
class Decoder(Protocol):
    """A differentiable map from latents to samples. An ``MLP``, such as a GAN's G, is one."""

    @property
    def sizes(self) -> tuple[int, ...]:
        """Begins with the number of latent dimensions and ends with the number of features."""

    def backprop(self, rows: int) -> DecoderPasses:
        """Return passes for batches of ``rows`` rows."""


class NoisyDecoder:
    """The model z = latent_mean + latent_std × u, u ~ N(0, I), x ~ N(G(z), noise_variance × I).

    Methods work on the standardised latents u, so a sampler's step size does not depend on the
    prior's scale.
    """

    def __init__(
        self, decoder: Decoder, noise_variance: float, latent_mean: float, latent_std: float
    ) -> None:
        if not isinstance(decoder, Decoder):
            raise InputError(
                f"decoder needs sizes and backprop(rows), which {type(decoder).__name__} lacks. "
                "Pass an MLP, such as gan.generator."
            )
        self._decoder = decoder
        self._variance = as_positive(noise_variance, "noise_variance")
        self._mean = as_number(latent_mean, "latent_mean")
        self._std = as_positive(latent_std, "latent_std")
        self._passes: dict[int, DecoderPasses] = {}
        self.latent_dim, self.features = decoder.sizes[0], decoder.sizes[-1]

    def simulate(self, rows: int, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        """Draw latents u and the samples x that they give."""
        latents = rng.standard_normal((rows, self.latent_dim))
        noise = rng.normal(0, math.sqrt(self._variance), (rows, self.features))
        return latents, self._means(latents) + noise

    def log_likelihood(self, samples: FloatArray, latents: FloatArray) -> FloatArray:
        """Return ln p(x | u) for each pair of rows."""
        return gaussian_log_likelihood(samples - self._means(latents), self._variance)

    def gradient(self, samples: FloatArray, latents: FloatArray) -> FloatArray:
        """Return ∇ᵤ ln p(x | u) for each pair of rows."""
        residuals = samples - self._means(latents)
        return self._passes[len(latents)].input_gradient(residuals) * (self._std / self._variance)

    def _means(self, latents: FloatArray) -> FloatArray:
        rows = len(latents)
        if rows not in self._passes:
            self._passes = {rows: self._decoder.backprop(rows)}
        return self._passes[rows].forward(self._mean + self._std * latents)


def gaussian_log_likelihood(residuals: FloatArray, variance: float) -> FloatArray:
    """Return ln N(r; 0, variance × I) for each row r."""
    squares = np.einsum("ij,ij->i", residuals, residuals)
    return -(squares / variance + residuals.shape[1] * math.log(2 * math.pi * variance)) / 2
