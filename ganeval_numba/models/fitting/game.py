"""The two-player game of ``fit_gan``, played on codes in single precision."""

from collections.abc import Callable, Iterator

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.models.adversarial import optimiser
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.losses import (
    checked_loss,
    discriminator_loss,
    generator_loss,
    minimax_gradient,
)

_BATCHES_PER_DRAW = 100
# G takes much smaller steps than D, so that it always faces a D that has caught up.
_GENERATOR_RATE = 0.15
# Its rate rises over this share of the steps, since a good prior needs only a light touch.
_RISING_SHARE = 0.25
# The average of its weights looks back over about this share of the steps.
_AVERAGED_SHARE = 0.03


class Game:
    """Trains single-precision copies of a GAN's networks, one step at a time.

    Attributes
    ----------
    generator, discriminator
        The live networks.
    averaged
        A running average of G's weights, which is free of the game's oscillations.
    """

    def __init__(self, gan: GAN, codes: FloatArray, rng: np.random.Generator) -> None:
        self.generator = gan.generator.astype(np.float32)
        self.discriminator = gan.discriminator.astype(np.float32)
        self.averaged = gan.generator.astype(np.float32)
        self._config, size = gan.config, gan.config.batch_size
        self._real = self._batches(lambda n: codes[rng.integers(len(codes), size=n)])
        self._latents = self._batches(lambda n: gan.sample_latents(n, rng))
        self._generator_passes = self.generator.backprop(size)
        self._passes_on_both = self.discriminator.backprop(2 * size)
        self._passes_on_fake = self.discriminator.backprop(size)
        self._generator_adam = optimiser(self.generator, gan.config)
        self._discriminator_adam = optimiser(self.discriminator, gan.config)

    def play(self, step: int) -> tuple[float, float]:
        """Update D and then G, and return their losses. ``step`` counts from 1."""
        config, done = self._config, (step - 1) / self._config.steps
        rate = config.learning_rate * min(1, 2 * (1 - done))
        latents = next(self._latents)
        both = np.concatenate([next(self._real), latents + self._generator_passes.forward(latents)])

        loss_of_d, gradient = discriminator_loss(self._passes_on_both.forward(both))
        checked_loss(loss_of_d, "discriminator", step)
        self._discriminator_adam.learning_rate = rate
        self._discriminator_adam.step(self._passes_on_both.parameter_gradient(gradient))
        if step <= config.warmup_steps:
            return loss_of_d, np.nan

        logits = self._passes_on_fake.forward(both[len(latents) :])
        gradient = self._passes_on_fake.input_gradient(minimax_gradient(logits))
        rise = min(1, done / _RISING_SHARE) ** 2
        self._generator_adam.learning_rate = rate * _GENERATOR_RATE * rise
        self._generator_adam.step(self._generator_passes.parameter_gradient(gradient))
        lag = self.generator.parameters - self.averaged.parameters
        self.averaged.parameters += lag / (_AVERAGED_SHARE * config.steps)
        return loss_of_d, generator_loss(logits)[0]  # the report's, so that histories compare

    def _batches(self, draw: Callable[[int], FloatArray]) -> Iterator[FloatArray]:
        while True:
            rows = draw(_BATCHES_PER_DRAW * self._config.batch_size)
            yield from np.split(rows.astype(np.float32), _BATCHES_PER_DRAW)
