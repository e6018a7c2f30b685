"""The gradients of the two-player game, one batch at a time."""

from collections.abc import Iterator

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.models.adam import Adam
from ganeval_numba.models.config import GANConfig
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.losses import discriminator_loss, generator_loss
from ganeval_numba.models.mlp import MLP


def optimiser(network: MLP, config: GANConfig) -> Adam:
    """Return Adam with fresh state for one network."""
    betas = (config.beta1, config.beta2)
    return Adam(network.parameters, config.learning_rate, betas, config.epsilon)


def batches(rows: FloatArray, config: GANConfig, rng: np.random.Generator) -> Iterator[FloatArray]:
    """Yield batches without end: in order and cycling, or drawn at random."""
    size, start = config.batch_size, 0
    while config.shuffle:
        yield rows[rng.integers(len(rows), size=size)]
    while True:
        stop = start + size
        yield rows[start:stop] if stop <= len(rows) else rows[np.arange(start, stop) % len(rows)]
        start = stop % len(rows)


class AdversarialGradients:
    """Each player's loss and parameter gradient on a batch of real rows and fresh latents.

    A real row ends with its one-hot label if the GAN is conditional, and the generated row that
    faces it gets the same label.
    """

    def __init__(self, gan: GAN) -> None:
        size = gan.config.batch_size
        self._config, self._features = gan.config, gan.features
        self._conditional = len(gan.classes) > 0
        self._generator = gan.generator.backprop(size)
        self._discriminator_on_both = gan.discriminator.backprop(2 * size)
        self._discriminator_on_fake = gan.discriminator.backprop(size)

    def of_discriminator(
        self, real: FloatArray, rng: np.random.Generator
    ) -> tuple[float, FloatArray]:
        """Return D's loss and its gradient with respect to D's parameters."""
        passes = self._discriminator_on_both
        both = np.concatenate([real, self._generate(real, rng)])
        loss, logit_gradient = discriminator_loss(passes.forward(both))
        return loss, passes.parameter_gradient(logit_gradient)

    def of_generator(self, real: FloatArray, rng: np.random.Generator) -> tuple[float, FloatArray]:
        """Return G's loss and its gradient with respect to G's parameters, taken through D."""
        passes = self._discriminator_on_fake
        loss, logit_gradient = generator_loss(passes.forward(self._generate(real, rng)))
        sample_gradient = passes.input_gradient(logit_gradient)[:, : self._features]
        return loss, self._generator.parameter_gradient(sample_gradient)

    def _generate(self, real: FloatArray, rng: np.random.Generator) -> FloatArray:
        config = self._config
        latents = rng.normal(config.latent_mean, config.latent_std, (len(real), config.latent_dim))
        if not self._conditional:
            return self._generator.forward(latents)
        labels = real[:, self._features :]
        return np.hstack([self._generator.forward(np.hstack([latents, labels])), labels])
