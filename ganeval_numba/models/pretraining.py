"""Pre-training the discriminator on a histogram of the data (Eq. 11)."""

import warnings

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import GanevalWarning
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.models.adversarial import optimiser
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.losses import checked_loss, histogram_loss


def histogram_targets(data: FloatArray, bins: int) -> tuple[FloatArray, FloatArray]:
    """Return each cell's upper corner, and its count scaled to [0, 1] as a column."""
    counts, edges = np.histogramdd(data, bins=bins)
    corners = np.stack(np.meshgrid(*(axis[1:] for axis in edges), indexing="ij"), axis=-1)
    scaled = (counts - counts.min()) / np.ptp(counts) if np.ptp(counts) else np.ones_like(counts)
    return corners.reshape(-1, data.shape[1]), scaled.reshape(-1, 1)


def pretrain_discriminator(gan: GAN, data: FloatArray, progress: bool) -> FloatArray:
    """Fit ``sigmoid(D)`` to the histogram, in place, and return the loss at each step."""
    config = gan.config
    # The margin keeps an exact root, such as 900 ** (1 / 2), from rounding down.
    bins = int(config.histogram_bins ** min(1, 2 / gan.features) + 1e-9)
    if config.pretrain_steps == 0:
        return np.empty(0)
    if bins < 2:
        warnings.warn(
            f"Pre-training is skipped: it fits a histogram, which cannot describe {gan.features} "
            "features. Set pretrain_steps=0 to silence this warning.",
            GanevalWarning,
            stacklevel=3,
        )
        return np.empty(0)
    corners, targets = histogram_targets(data, bins)
    inputs = np.pad(corners, [(0, 0), (0, len(gan.classes))])  # the histogram pools all classes
    passes = gan.discriminator.backprop(len(inputs))
    adam = optimiser(gan.discriminator, config)
    losses = np.empty(config.pretrain_steps)
    for step in progress_bar(range(len(losses)), label="Pre-training", enabled=progress):
        loss, gradient = histogram_loss(passes.forward(inputs), targets)
        losses[step] = checked_loss(loss, "pre-training", step + 1)
        adam.step(passes.parameter_gradient(gradient))
    return losses
