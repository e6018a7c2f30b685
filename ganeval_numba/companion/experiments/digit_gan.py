"""A class-conditional GAN of digits, in the forms that the methods for images take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_rng
from ganeval_numba.datasets.digits import Digits
from ganeval_numba.models.gan import GAN, GANConfig


def digit_gan_config(steps: int = 8000) -> GANConfig:
    """Return settings under which a class-conditional GAN draws recognisable digits."""
    return GANConfig(
        generator_hidden=(128,),
        discriminator_hidden=(128,),
        activation="leaky_relu",
        output_activation="sigmoid",
        latent_dim=8,
        latent_mean=0.0,
        latent_std=1.0,
        initialisation="xavier",
        weight_scale=1.0,
        learning_rate=2e-3,
        beta1=0.5,
        pretrain_steps=0,
        warmup_steps=0,
        steps=steps,
        batch_size=64,
        shuffle=True,
    )


@dataclass(frozen=True, eq=False)
class DigitGAN:
    """A class-conditional GAN whose rows are square pictures."""

    gan: GAN

    def images(self, latents: ArrayLike, labels: ArrayLike) -> FloatArray:
        """Return the picture of each latent, for one label each or one for all."""
        return self._as_images(self.gan.generate(latents, labels=labels))

    def draw(self, labels: IntArray, rng: Seed = 0) -> Digits:
        """Draw a digit for each label."""
        return Digits(self.images(self.gan.sample_latents(len(labels), rng), labels), labels)

    def sample(self, n: int, rng: Seed = 0, *, label: int | None = None) -> FloatArray:
        """Draw ``n`` labelled rows of one ``label``, or else picking classes evenly.

        Samplers and contests pass one array from generator to discriminator, and a conditional
        discriminator needs the label too: so it travels as the last column.
        """
        generator = as_rng(rng)
        labels = generator.choice(self.gan.classes, n) if label is None else np.full(n, label)
        return self.draw(labels, generator).labelled_rows

    def logits(self, labelled_rows: FloatArray) -> FloatArray:
        """Return the discriminator's logit for each labelled row."""
        return self.gan.logits(labelled_rows[:, :-1], labels=labelled_rows[:, -1])

    def as_digits(self, labelled_rows: FloatArray) -> Digits:
        """Turn labelled rows back into digits."""
        return Digits(self._as_images(labelled_rows[:, :-1]), labelled_rows[:, -1].astype(np.int64))

    def _as_images(self, rows: FloatArray) -> FloatArray:
        side = round(self.gan.features**0.5)
        return rows.reshape(len(rows), side, side)
