"""Training a GAN as the report does."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import Seed, as_labels, as_rng, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.models.adversarial import AdversarialGradients, batches, optimiser
from ganeval_numba.models.collapse import warn_if_collapsed
from ganeval_numba.models.config import GANConfig
from ganeval_numba.models.gan import GAN, LossHistory
from ganeval_numba.models.losses import checked_loss
from ganeval_numba.models.pretraining import pretrain_discriminator


class TrainingStep(NamedTuple):
    """What a callback learns after each adversarial step.

    Attributes
    ----------
    step
        Steps done so far, from 1 to ``gan.config.steps``.
    discriminator_loss, generator_loss
        On this step's batch. The generator's is NaN while D trains alone.
    gan
        The live model, which training goes on changing: keep ``gan.copy()``.
    """

    step: int
    discriminator_loss: float
    generator_loss: float
    gan: GAN


def train_gan(
    data: ArrayLike,
    config: GANConfig | None = None,
    rng: Seed = 0,
    *,
    labels: ArrayLike | None = None,
    callback: Callable[[TrainingStep], object] | None = None,
    progress: bool = False,
) -> GAN:
    """Pre-train D on a histogram, then train D and G against each other.

    Parameters
    ----------
    data : (rows, features)
    config
        The report's settings by default. With those, most seeds do not converge.
    labels : (rows,)
        Class labels, which make the GAN class-conditional.
    callback
        Called with a :class:`TrainingStep` after every adversarial step.
    progress
        Show a progress bar on stderr.

    Raises
    ------
    DivergenceError
        As soon as a loss is NaN or beyond 1e12.

    Warns
    -----
    CollapseWarning
        If the trained G misses much of the data. :func:`fit_gan` seldom does.
    """
    config = GANConfig() if config is None else config
    if not isinstance(config, GANConfig):
        raise InputError(f"config must be a GANConfig, not {config!r:.60}.")
    samples, stream = as_samples(data, "data", min_rows=2), as_rng(rng)
    classes = () if labels is None else as_labels(labels, "labels", size=len(samples))
    gan = GAN.untrained(samples.shape[1], config, stream, classes=classes)
    real_batches = batches(gan.with_labels(samples, labels), config, stream)
    gradients = AdversarialGradients(gan)
    discriminator_adam = optimiser(gan.discriminator, config)
    generator_adam = optimiser(gan.generator, config)

    with np.errstate(over="ignore", invalid="ignore"):  # checked_loss reports what these lead to
        gan.history = history = LossHistory(
            pretrain_discriminator(gan, samples, progress),
            np.full(config.steps, np.nan),
            np.full(config.steps, np.nan),
        )
        for step in progress_bar(range(1, config.steps + 1), label="Training", enabled=progress):
            real = next(real_batches)
            discriminator_loss, gradient = gradients.of_discriminator(real, stream)
            history.discriminator[step - 1] = checked_loss(
                discriminator_loss, "discriminator", step
            )
            discriminator_adam.step(gradient)
            generator_loss = math.nan
            if step > config.warmup_steps:
                generator_loss, gradient = gradients.of_generator(real, stream)
                history.generator[step - 1] = checked_loss(generator_loss, "generator", step)
                generator_adam.step(gradient)
            if callback is not None:
                callback(TrainingStep(step, discriminator_loss, generator_loss, gan))
        if config.steps > config.warmup_steps:  # else G was not meant to train
            warn_if_collapsed(gan, samples)
    return gan
