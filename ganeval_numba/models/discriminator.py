"""Training the discriminator further while the generator stands still."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.models.adversarial import AdversarialGradients, batches, optimiser
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.losses import checked_loss, discriminator_loss

_BATCHES_PER_DRAW = 50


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
    config = replace(gan.config, steps=steps, learning_rate=rate)  # which checks both
    rows, refined = gan.with_labels(gan.as_rows(data, "data", min_rows=2), labels), gan.copy()
    updates = discriminator_steps(refined, rows, config.steps, config.learning_rate, as_rng(rng))
    with np.errstate(over="ignore", invalid="ignore"):  # checked_loss reports what these lead to
        for _ in progress_bar(updates, label="Refining D", enabled=progress, total=config.steps):
            pass
    return refined


def discriminator_steps(
    gan: GAN, rows: FloatArray, steps: int, rate: float, rng: np.random.Generator
) -> Iterator[int]:
    """Train ``gan``'s D in place at a falling rate, and yield the count after each step."""
    adam, gradients = optimiser(gan.discriminator, gan.config), _gradients(gan, rows, rng)
    for step in range(steps):
        loss, gradient = next(gradients)
        checked_loss(loss, "discriminator", step + 1)
        adam.learning_rate = rate * (1 - step / steps)
        adam.step(gradient)
        yield step + 1


def _gradients(
    gan: GAN, rows: FloatArray, rng: np.random.Generator
) -> Iterator[tuple[float, FloatArray]]:
    """Yield D's loss and gradient on random batches, without end."""
    real_batches = batches(gan.encode(rows), replace(gan.config, shuffle=True), rng)
    if gan.scale is None:
        gradients = AdversarialGradients(gan)
        yield from (gradients.of_discriminator(real, rng) for real in real_batches)
    # D must face the rows that sample gives, which are rounded and kept within bounds.
    passes = gan.discriminator.backprop(2 * gan.config.batch_size)
    while True:
        generated = gan.encode(gan.sample(_BATCHES_PER_DRAW * gan.config.batch_size, rng))
        for fake in np.split(generated, _BATCHES_PER_DRAW):
            logits = passes.forward(np.concatenate([next(real_batches), fake]))
            loss, logit_gradient = discriminator_loss(logits)
            yield loss, passes.parameter_gradient(logit_gradient)
