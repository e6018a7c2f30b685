"""``fit_gan``: a GAN for any numeric table, with no tuning."""

import os
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_complex_dtype, is_numeric_dtype
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import NearestNeighbors
from tqdm import tqdm

from ganeval_numba.base.checks import BoolArray, FloatArray, Seed, as_array, as_rng
from ganeval_numba.base.concurrency import ignoring, one_thread
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import Reader, read_direct
from ganeval_numba.models.gan import GAN, GANConfig, HeldOutFit, LossHistory, column_names
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.models.scales import TableScale
from ganeval_numba.models.training import (
    checked_loss,
    discriminator_loss,
    discriminator_steps,
    generator_loss,
    minimax_gradient,
    optimiser,
)

_MOST_HELD_OUT = 2000
_STEPS_PER_ROW, _FEWEST_STEPS, _MOST_STEPS = 3, 400, 6000
_CHECKS = 8


FEWEST_ROWS = 30
MOST_COLUMNS = 200
_LARGEST_VALUE = 1e150


_PRIOR_SIZES = (1, 2, 3, 4, 6, 9, 14, 22, 34, 52)
_ROWS_FOR_PRIOR = 3000
_ROWS_PER_COMPONENT = 15
# Each component is widened as if it also had this many rows of an average one. Else a component
# could shrink onto a row or two, and the GAN would copy them.
_BORROWED_ROWS = 3


_BATCHES_PER_DRAW = 100
# G takes much smaller steps than D, so that it always faces a D that has caught up.
_GENERATOR_RATE = 0.15
# Its rate rises over this share of the steps, since a good prior needs only a light touch.
_RISING_SHARE = 0.25
# The average of its weights looks back over about this share of the steps.
_AVERAGED_SHARE = 0.03


_NEIGHBOURS = 15
_GENERATED_ROWS = 2000
_MOST_DRAWS = 20
_SHRINKAGES = (1.0, 0.8, 0.6, 0.4, 0.2, 0.05)


def fit_gan(data: ArrayLike | PathLike | Samples, rng: Seed = 0, *, progress: bool = False) -> GAN:
    """Fit a GAN to a numeric table in any units, with no tuning.

    A fifth of the rows, up to 2,000, are held out. They choose the best state of each network,
    and judge the result in ``gan.held_out``. The model's ``sample`` and ``logits`` work in the
    data's units. Samples keep each column's decimals, exact totals, and the order between columns.
    For the report's own recipe, see :func:`train_gan`.

    Parameters
    ----------
    data : (rows, columns)
        An array, a DataFrame or a file of numbers, with at least 30 rows, at most 200 columns and
        no gaps. A 1-D array is one column. A table's names are kept in ``gan.columns``.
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
        judge, steps_alone = _Judge(gan, rows[:held], stream), gan.config.steps // 5
        total = gan.config.steps + steps_alone
        with progress_bar(label="Fitting", enabled=progress, total=total) as bar:
            step = _train_both(gan, codes[held:], judge, stream, bar)
            _settle_discriminator(gan, rows[held:], steps_alone, judge, stream, bar)
        # New latents, since the first judge's have helped to choose both networks.
        judge = _Judge(gan, rows[:held], stream)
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


def as_table(data: Any) -> tuple[FloatArray, tuple[str, ...]]:
    """Return the rows, and the columns' names if they have any."""
    if isinstance(data, str | os.PathLike | Samples):
        (samples,) = read_direct(Reader(ReadOptions(sequence=False)), {"data": data})
        data = samples.to_frame() if samples.column_names or samples.is_mixed else samples.features
    if isinstance(data, pd.Series):
        data = data.to_frame()
    names = column_names(data)
    table = data if isinstance(data, pd.DataFrame) else _as_frame(data)
    _check_size(*table.shape)
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"data has more than one column named {repeated[0]!r}. Rename them.")

    def refuse(faulty: Any, fault: str, remedy: str) -> None:
        if len(found := np.flatnonzero(faulty)):
            listed = ", ".join(repr(names[j]) if names else str(j) for j in found[:8])
            more = f" and {len(found) - 8} more" if len(found) > 8 else ""
            where = f"column{'s' * (len(found) > 1)} {listed}{more}"
            raise InputError(
                f"data has {fault} in {where}{'' if names else ' (counted from 0)'}. {remedy}"
            )

    gaps = table.isna()
    refuse(gaps.all(), "no values", "Leave out such columns.")
    refuse(
        [not _holds_numbers(values) for _, values in table.items()],
        "text, dates or other values that are not real numbers",
        "fit_gan models numbers only: convert such columns, or leave them out.",
    )
    refuse(
        gaps.any(),
        "gaps",
        f"Fill them, or drop their rows ({gaps.any(axis=1).sum():,} of {len(table):,}).",
    )
    rows = table.to_numpy(np.float64)
    lowest, highest = rows.min(axis=0), rows.max(axis=0)
    refuse(
        np.maximum(highest, -lowest) > _LARGEST_VALUE,
        f"values that are infinite or beyond {_LARGEST_VALUE:g}",
        "Drop their rows, or rescale.",
    )
    refuse(lowest == highest, "the same value in every row", "Leave out such columns.")
    return rows, names


def _as_frame(data: Any) -> pd.DataFrame:
    array = as_array(data, "data")
    if array.dtype.kind in "US":  # one word in a list of rows turns all its numbers into text
        array = np.array(data, dtype=object)
    if array.ndim not in (1, 2):
        found = f"shape {array.shape}" if array.ndim else f"a single {type(data).__name__}"
        raise InputError(
            f"data must be an array of shape (rows, columns) or a DataFrame, not {found}. "
            "Flatten samples of any other shape."
        )
    return pd.DataFrame(array, copy=False)


def _check_size(rows: int, columns: int) -> None:
    if not 1 <= columns <= MOST_COLUMNS:
        raise InputError(
            f"data has {columns:,} columns, and fit_gan takes 1 to {MOST_COLUMNS}. Pass one row "
            "for each sample, with the columns that matter."
        )
    if rows < (needed := max(FEWEST_ROWS, columns * 3 // 2)):
        raise InputError(
            f"data has too few rows: {rows}. To fit a GAN and hold out some rows to judge it, "
            f"at least {needed} are needed{f' for {columns} columns' * (needed > FEWEST_ROWS)}."
        )


def _holds_numbers(values: pd.Series) -> bool:
    if not is_numeric_dtype(values):  # numbers may sit in categories or in objects
        values = values.dropna().astype(object).infer_objects()
    return is_numeric_dtype(values) and not is_complex_dtype(values)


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


def fit_prior(codes: FloatArray, rng: np.random.Generator) -> GaussianMixture:
    """Return the mixture of shuffled codes with the best penalised likelihood.

    A continuous generator cannot tear one Gaussian into separate modes. It either drops some or
    joins them by a bridge, as the report's does. A prior that already has the modes spares it that.
    """
    rows, features = codes[:_ROWS_FOR_PRIOR], codes.shape[1]
    parameters = (features + 1) * (features + 2) // 2  # of one component
    most = max(1, len(rows) // max(parameters, _ROWS_PER_COMPONENT))

    def criterion(prior: GaussianMixture) -> float:
        # Half of the Bayesian criterion's: a spare component harms less than a missing one.
        penalty = len(prior.weights) * parameters * np.log(len(rows)) / 4
        return float(prior.log_density(rows).sum() - penalty)

    return max((_mixture(rows, size, rng) for size in _PRIOR_SIZES if size <= most), key=criterion)


def _mixture(rows: FloatArray, components: int, rng: np.random.Generator) -> GaussianMixture:
    model = mixture.GaussianMixture(
        components,
        max_iter=max(8, 120 // components),
        tol=2e-3,
        random_state=int(rng.integers(2**31)),
    )
    with ignoring(ConvergenceWarning):
        model.fit(rows)  # only a start: adversarial training does the rest
    counts = (model.weights_ * len(rows))[:, np.newaxis, np.newaxis]
    average = (counts * model.covariances_).sum(axis=0) / len(rows)
    widened = (counts * model.covariances_ + _BORROWED_ROWS * average) / (counts + _BORROWED_ROWS)
    return GaussianMixture(model.weights_, model.means_, widened)


class _Game:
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


class _Judge:
    """Compares held-out rows with generated ones, always from the same latents.

    Few held-out rows face several equally large generated sets, which takes out some noise.
    """

    def __init__(self, gan: GAN, held_out: FloatArray, rng: np.random.Generator) -> None:
        self._real = gan.encode(held_out)
        self._draws = min(max(1, _GENERATED_ROWS // len(held_out)), _MOST_DRAWS)
        self._latents = gan.sample_latents(self._draws * len(held_out), rng)
        # Without this the search would break ties by position, and so by side.
        self._tie_breaks = rng.normal(0, 1e-4, (2 * len(held_out), self._real.shape[1]))

    def segregation(self, gan: GAN) -> float:
        """Return how often neighbours come from a row's own side, counting near ones most.

        This varies less than an accuracy does, so it is better at ranking similar states.
        """
        shares = self._same_side(gan).mean(axis=0)
        return float(np.average(shares, weights=1 / np.arange(1, len(shares) + 1)))

    def neighbour_accuracy(self, gan: GAN) -> float:
        """Return the accuracy of the nearest neighbour or of the vote, whichever is higher."""
        same = self._same_side(gan)
        return float(max(same[:, 0].mean(), (same.mean(axis=1) > 0.5).mean()))

    def logits(self, gan: GAN) -> FloatArray:
        """Return D's logits of the held-out rows, and then of as many generated ones."""
        real = np.tile(self._real, (self._draws, 1))
        return gan.discriminator(np.concatenate([real, self._generated(gan)]))[:, 0]

    def best_shrinkage(self, gan: GAN) -> tuple[float, float]:
        """Return D's lowest loss if its logits may be scaled down, and the factor that gives it.

        A D that has learnt its training rows by heart is too sure of itself on any others.
        """
        logits = self.logits(gan)
        return min((discriminator_loss(factor * logits)[0], factor) for factor in _SHRINKAGES)

    def discriminator_accuracy(self, gan: GAN) -> float:
        """Return the share of rows, real and generated, whose logit has the right sign."""
        real, fake = np.split(self.logits(gan), 2)
        return float((real > 0).mean() + (fake <= 0).mean()) / 2

    def _same_side(self, gan: GAN) -> BoolArray:
        """Return, for each real and generated row, whether each neighbour is from its side."""
        rows = len(self._real)
        search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, rows // 2 | 1))
        is_real, same = np.arange(2 * rows) < rows, []
        for fake in np.split(self._generated(gan), self._draws):
            search.fit(np.concatenate([self._real, fake]) + self._tie_breaks)
            same.append(is_real[search.kneighbors(return_distance=False)] == is_real[:, np.newaxis])
        return np.concatenate(same)

    def _generated(self, gan: GAN) -> FloatArray:
        return gan.encode(gan.generate(self._latents))


def _train_both(
    gan: GAN, codes: FloatArray, judge: _Judge, rng: np.random.Generator, bar: tqdm
) -> int:
    """Play the game, leave its best state in ``gan``, and return that state's step."""
    game, steps, states = _Game(gan, codes, rng), gan.config.steps, []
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
    gan: GAN, rows: FloatArray, steps: int, judge: _Judge, rng: np.random.Generator, bar: tqdm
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
