"""Fitting a GAN to a table from start to finish."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.base.concurrency import one_thread
from ganeval_numba.base.errors import GanevalWarning
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.models.config import GANConfig
from ganeval_numba.models.discriminator import discriminator_steps
from ganeval_numba.models.fitting.game import Game
from ganeval_numba.models.fitting.judging import Judge
from ganeval_numba.models.fitting.prior import fit_prior
from ganeval_numba.models.fitting.table import as_table
from ganeval_numba.models.gan import GAN, LossHistory
from ganeval_numba.models.held_out import HeldOutFit
from ganeval_numba.models.table_scale import TableScale

_MOST_HELD_OUT = 2000
_STEPS_PER_ROW, _FEWEST_STEPS, _MOST_STEPS = 3, 400, 6000
_CHECKS = 8


def fit_gan(data: ArrayLike, rng: Seed = 0, *, progress: bool = False) -> GAN:
    """Fit a GAN to a numeric table in any units, with no tuning.

    A fifth of the rows, up to 2,000, are held out. They choose the best state of each network,
    and judge the result in ``gan.held_out``. The model's ``sample`` and ``logits`` work in the
    data's units. For the report's own recipe, see :func:`train_gan`.

    Parameters
    ----------
    data : (rows, columns)
        An array or a DataFrame of numbers, with at least 30 rows, at most 200 columns and no
        gaps. A 1-D array is one column. A DataFrame's names are kept in ``gan.columns``.
    progress
        Show a progress bar on stderr.

    Warns
    -----
    GanevalWarning
        If held-out rows are easy to tell from generated ones (``gan.held_out.poor``).

    Examples
    --------
    >>> heights = np.random.default_rng(0).normal(170, 8, size=300)
    >>> generated = fit_gan(heights).sample(1000, rng=1)
    >>> generated.shape, bool(abs(generated.mean() - 170) < 3)
    ((1000, 1), True)
    """
    stream = as_rng(rng)
    rows, names = as_table(data)
    rows, held = stream.permutation(rows), min(len(rows) // 5, _MOST_HELD_OUT)
    with one_thread():  # the thread count can change a product's last bits
        scale, codes = TableScale.fit(rows, stream)
        gan = _starting_gan(codes[held:], stream)
        gan.scale, gan.columns = scale, names
        judge, steps_alone = Judge(gan, rows[:held], stream), gan.config.steps // 5
        total = gan.config.steps + steps_alone
        with progress_bar(label="Fitting", enabled=progress, total=total) as bar:
            step = _train_both(gan, codes[held:], judge, stream, bar)
            _settle_discriminator(gan, rows[held:], steps_alone, judge, stream, bar)
        # New latents, since the first judge's have helped to choose both networks.
        judge = Judge(gan, rows[:held], stream)
        accuracy = judge.neighbour_accuracy(gan)
        gan.held_out = HeldOutFit(accuracy, judge.discriminator_accuracy(gan), held, step)
    if gan.held_out.poor:
        warnings.warn(
            f"{gan.held_out} It may help to leave out columns, above all any that only number the "
            "rows or that follow from other columns.",
            GanevalWarning,
            stacklevel=2,
        )
    return gan


def _starting_gan(codes: FloatArray, rng: np.random.Generator) -> GAN:
    """Return a GAN whose generator leaves its prior, a rough fit to ``codes``, as it is."""
    rows, features = codes.shape
    # Many passes over a small table would only teach the networks its rows by heart.
    steps = max(_STEPS_PER_ROW * rows, _FEWEST_STEPS)
    # A step costs about features + 60, so a wide table gets fewer steps in the same time.
    steps = min(steps, _MOST_STEPS, _MOST_STEPS * 70 // (features + 60))
    config = GANConfig(
        generator_hidden=(64, 64),
        discriminator_hidden=(64, 64, 64),
        latent_dim=features,
        latent_mean=0.0,
        latent_std=1.0,
        initialisation="xavier",
        learning_rate=2e-3,
        beta1=0.5,
        beta2=0.99,
        pretrain_steps=0,
        steps=steps,
        warmup_steps=steps // 20,
        batch_size=128,
        shuffle=True,
    )
    gan = GAN.untrained(features, config, rng)
    gan.prior = fit_prior(codes, rng)
    for network in (gan.generator, gan.discriminator):
        # Spread the first layer's creases over the data. With no bias all would meet at its mean.
        network.weights[0][:] = rng.normal(0, np.sqrt(2 / features), network.weights[0].shape)
        network.biases[0][:] = rng.normal(size=network.sizes[1])
        network.weights[-1][:] = 0
    return gan


def _train_both(
    gan: GAN, codes: FloatArray, judge: Judge, rng: np.random.Generator, bar: tqdm
) -> int:
    """Play the game, leave its best state in ``gan``, and return that state's step."""
    game, steps, states = Game(gan, codes, rng), gan.config.steps, []
    losses, checks = np.empty((2, steps)), _check_steps(steps)
    for step in range(1, steps + 1):
        losses[:, step - 1] = game.play(step)
        bar.update()
        if step in checks:
            gan.generator = game.averaged.astype(np.float64)
            score = judge.segregation(gan)
            states.append((score, step, gan.generator, game.discriminator.astype(np.float64)))
    _, step, gan.generator, gan.discriminator = min(states, key=lambda state: state[0])
    gan.history = LossHistory(np.empty(0), *losses)
    return step


def _settle_discriminator(
    gan: GAN, rows: FloatArray, steps: int, judge: Judge, rng: np.random.Generator, bar: tqdm
) -> None:
    """Train D against the kept G, which it has never faced, and leave its best state in ``gan``."""
    states, checks = [], _check_steps(steps)
    gan.discriminator = gan.discriminator.astype(np.float32)
    for step in discriminator_steps(gan, rows, steps, gan.config.learning_rate, rng):
        bar.update()
        if step in checks:
            states.append((*judge.best_shrinkage(gan), gan.discriminator.astype(np.float64)))
    _, factor, gan.discriminator = min(states, key=lambda state: state[0])
    gan.discriminator.weights[-1] *= factor
    gan.discriminator.biases[-1] *= factor


def _check_steps(steps: int) -> set[int]:
    return {steps * check // _CHECKS for check in range(1, _CHECKS + 1)}
