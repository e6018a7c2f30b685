"""Training a GAN as the report does: the losses, pre-training, the game, and more steps for D."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import expit

from ganeval_numba.base.checks import FloatArray, Seed, as_labels, as_rng, as_samples
from ganeval_numba.base.errors import DivergenceError, GanevalWarning, InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.models.gan import GAN, GANConfig, LossHistory
from ganeval_numba.models.mlp import MLP, Adam

# A cross-entropy this large takes logits of the same size: nothing is being learnt any more.
_LARGEST_LOSS = 1e12


_ROWS_FOR_COLLAPSE = 500
_LEAST_SPREAD = 0.5
# Neighbourhoods this wide overlook thin streaks through every mode, which the report accepts.
_NEIGHBOURHOOD = 1 / 3
# A row is neglected if its neighbourhood gets less than this part of its due.
_LEAST_SERVICE = 0.2
_MOST_NEGLECTED = 0.35


_BATCHES_PER_DRAW = 50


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


class CollapseWarning(GanevalWarning):
    """:func:`train_gan` ended with a generator that misses much of its training data."""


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
            _pretrain_discriminator(gan, samples, progress),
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
            _warn_if_collapsed(gan, samples)
    return gan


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


def histogram_loss(logits: FloatArray, targets: FloatArray) -> tuple[float, FloatArray]:
    """Return the mean squared error between D and a scaled histogram (Eq. 11)."""
    outputs = expit(logits)
    errors = outputs - targets
    loss = float(np.vdot(errors, errors)) / len(logits)
    return loss, errors * outputs * (1.0 - outputs) * (2 / len(logits))


def discriminator_loss(logits: FloatArray) -> tuple[float, FloatArray]:
    """Return ``−mean log D(real) − mean log(1 − D(fake))``; the real half comes first.

    This is Eq. 10 with its misprinted inner sign put right.
    """
    half = len(logits) // 2
    wrong_way = logits.copy()
    wrong_way[:half] *= -1.0
    gradient = expit(wrong_way)
    gradient /= half
    gradient[:half] *= -1.0
    return float(np.logaddexp(0.0, wrong_way).sum()) / half, gradient


def generator_loss(logits: FloatArray) -> tuple[float, FloatArray]:
    """Return the non-saturating loss ``−mean log D(fake)``."""
    wrong_way = -logits
    loss = float(np.logaddexp(0.0, wrong_way).sum()) / len(logits)
    return loss, expit(wrong_way) / -len(logits)


def minimax_gradient(logits: FloatArray) -> FloatArray:
    """Return the gradient of ``mean log(1 − D(fake))``, scaled so that it cannot vanish.

    The non-saturating loss pushes hardest on the least real rows, and so shrinks a G that cannot
    match the data. This one keeps more of the data's spread.
    """
    outputs = expit(logits.clip(min=-30))
    return outputs / (-2 * outputs.sum())


def checked_loss(loss: float, name: str, step: int) -> float:
    """Return ``loss``, unless it shows that training has diverged."""
    if not loss < _LARGEST_LOSS:  # NaN fails the comparison too
        raise DivergenceError(
            f"Training diverged at step {step}: the {name} loss is {loss:.3g}. Lower "
            "learning_rate or weight_scale, or scale the data to about unit range."
        )
    return loss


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


def histogram_targets(data: FloatArray, bins: int) -> tuple[FloatArray, FloatArray]:
    """Return each cell's upper corner, and its count scaled to [0, 1] as a column."""
    counts, edges = np.histogramdd(data, bins=bins)
    corners = np.stack(np.meshgrid(*(axis[1:] for axis in edges), indexing="ij"), axis=-1)
    scaled = (counts - counts.min()) / np.ptp(counts) if np.ptp(counts) else np.ones_like(counts)
    return corners.reshape(-1, data.shape[1]), scaled.reshape(-1, 1)


def _pretrain_discriminator(gan: GAN, data: FloatArray, progress: bool) -> FloatArray:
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


def _warn_if_collapsed(gan: GAN, data: FloatArray) -> None:
    """Warn the caller's caller if G's rows are far too alike, or far from much of ``data``."""
    rng = np.random.default_rng(0)  # not the caller's, whose later draws must not depend on this
    real, fake = (
        data[rng.permutation(len(data))[:_ROWS_FOR_COLLAPSE]],
        gan.sample(_ROWS_FOR_COLLAPSE, rng),
    )
    if symptom := collapse_symptom(real, fake):
        warnings.warn(
            f"Training has collapsed: {symptom}. Use fit_gan, which needs no tuning, or try "
            "another seed, more steps, or data scaled to about unit range.",
            CollapseWarning,
            stacklevel=3,
        )


def collapse_symptom(real: FloatArray, fake: FloatArray) -> str | None:
    """Say how ``fake`` fails to span ``real``, if it does."""
    ranges = np.ptp(real, axis=0)
    if not (varying := ranges > 0).any():
        return None
    real, fake = (rows[:, varying] / ranges[varying] for rows in (real, fake))
    spread = np.median(fake.std(axis=0) / real.std(axis=0))
    if spread < _LEAST_SPREAD:
        return f"in a typical column, generated rows have {spread:.1%} of the data's spread"
    # Tied rows would have a radius of zero, which no generator can meet.
    radii = np.quantile(cdist(real, real), _NEIGHBOURHOOD, axis=1, keepdims=True).clip(0.1)
    shares = (cdist(real, fake) <= radii).mean(axis=1)
    if (neglected := np.mean(shares < _LEAST_SERVICE * _NEIGHBOURHOOD)) > _MOST_NEGLECTED:
        return f"{neglected:.0%} of the training rows have next to no generated rows near them"
    return None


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
