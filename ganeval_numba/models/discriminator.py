"""Training the discriminator further while the generator stands still."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.core.checks import Seed, as_rng, as_samples
from ganeval_numba.core.progress import progress_bar
from ganeval_numba.models.adversarial import AdversarialGradients, batches, optimiser
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.losses import checked_loss


def refine_discriminator(
    gan: GAN,
    data: ArrayLike,
    *,
    steps: int = 2000,
    learning_rate: float | None = None,
    labels: ArrayLike | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> GAN:
    """Return a copy of ``gan`` whose D has trained for ``steps`` more batches with G frozen.

    Resampling treats D's logit as ``log p_r − log p_g``, but when training stops D is still
    chasing a moving G. The learning rate, the GAN's own by default, falls linearly to zero so
    that D settles. Hold some real rows back from ``data`` to calibrate the result.
    """
    rate = gan.config.learning_rate if learning_rate is None else learning_rate
    config = replace(gan.config, steps=steps, learning_rate=rate, shuffle=True)
    samples, stream = as_samples(data, "data", min_rows=2, width=gan.features), as_rng(rng)
    refined = gan.copy()
    real_batches = batches(refined.with_labels(samples, labels), config, stream)
    gradients, adam = AdversarialGradients(refined), optimiser(refined.discriminator, config)
    with np.errstate(over="ignore", invalid="ignore"):  # checked_loss reports what these lead to
        for step in progress_bar(range(config.steps), label="Refining D", enabled=progress):
            loss, gradient = gradients.of_discriminator(next(real_batches), stream)
            checked_loss(loss, "discriminator", step + 1)
            adam.learning_rate = config.learning_rate * (1 - step / config.steps)
            adam.step(gradient)
    return refined
