"""Trained models, cached by their configuration so that the notebooks share them."""

import json
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

import joblib
import numpy as np
import scipy
from filelock import FileLock, Timeout
from numpy.typing import ArrayLike
from scipy.special import expit

from ganeval_numba import models
from ganeval_numba.base.checks import Seed, as_count, as_labels, as_samples
from ganeval_numba.base.concurrency import ignoring, one_thread
from ganeval_numba.base.errors import DivergenceError, GanevalWarning, InputError
from ganeval_numba.base.storage import cache_directory
from ganeval_numba.companion.runner.arithmetic import fingerprint
from ganeval_numba.datasets.report_data import report_dataset, report_mixture
from ganeval_numba.models.gan import GAN, GANConfig
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.models.training import CollapseWarning, train_gan


class _Storable(Protocol):
    def save(self, path: Path) -> None: ...


_Model = TypeVar("_Model", bound=_Storable)


class _BeingTrainedError(Exception):
    """Another process is training the model, and the caller would rather not wait."""


def cached_model(
    description: list[Any],
    train: Callable[[], _Model],
    load: Callable[[Path], _Model],
    *,
    wait: bool = True,
) -> _Model:
    """Return ``train()``, from the cache unless it is absent or damaged.

    ``description`` holds the data and the settings. The key adds the training code and the
    arithmetic. If another process is training the same model, this one waits for it.
    """
    key = _key(description)
    path = cache_directory("models") / f"{key}.npz"
    with ExitStack() as held:
        if not path.exists():
            try:
                held.enter_context(FileLock(cache_directory("locks") / key).acquire(blocking=wait))
            except Timeout as error:
                raise _BeingTrainedError from error
            except OSError:  # a read-only cache costs only repeated work
                pass
        with suppress(Exception):  # a damaged archive can fail in many ways, and none matters here
            return load(path)
        with one_thread():  # the thread count can change a product's last bits
            model = train()
        try:
            model.save(path)
        except InputError as error:
            warnings.warn(f"The model is not cached. {error}", GanevalWarning, stacklevel=3)
        return model


def _key(description: list[Any]) -> str:
    # Hashed as text, since a pickle also depends on which equal strings are one object.
    return joblib.hash([description, _training_code(), repr(fingerprint())])


@cache
def _training_code() -> str:
    sources = sorted(Path(models.__file__).parent.rglob("*.py"))
    return repr([np.__version__, scipy.__version__, *(path.read_text("utf-8") for path in sources)])


_SAMPLES = 5000
_TOLERANCE = 0.05

CONVERGENCE_RULE = (
    f"D averages {0.5 - _TOLERANCE} to {0.5 + _TOLERANCE} on generated samples, "
    "and each mode gets at least half of its fair share of them"
)


@dataclass(frozen=True)
class Convergence:
    """The two measurements behind the rule.

    Attributes
    ----------
    mean_discriminator
        D's mean output on generated samples. The report asks for 0.5.
    least_served_mode
        Over the modes, the smallest ratio of the share of samples nearest to a mode to its
        weight. D can pass through 0.5 while G hops between modes; this catches such runs.
    """

    mean_discriminator: float
    least_served_mode: float

    @property
    def converged(self) -> bool:
        """Whether the run meets the rule."""
        return abs(self.mean_discriminator - 0.5) <= _TOLERANCE and self.least_served_mode >= 0.5


def convergence(gan: GAN, truth: GaussianMixture, rng: Seed = 0) -> Convergence:
    """Measure a GAN that was trained on samples of ``truth``."""
    fake = gan.sample(_SAMPLES, rng)
    counts = np.bincount(truth.mahalanobis(fake).argmin(axis=1), minlength=len(truth.weights))
    return Convergence(
        float(expit(gan.logits(fake)).mean()), float((counts / _SAMPLES / truth.weights).min())
    )


@dataclass(frozen=True)
class ConvergedRun:
    """The first run that met the convergence rule, its seed, and how many seeds were tried."""

    gan: GAN
    seed: int
    tries: int

    def __str__(self) -> str:
        tries = "at the first try" if self.tries == 1 else f"after {self.tries} tries"
        return f"Seed {self.seed} met the convergence rule, {tries}. The rule: {CONVERGENCE_RULE}."


def trained_gan(
    data: ArrayLike,
    config: GANConfig,
    seed: int,
    labels: ArrayLike | None = None,
    *,
    progress: bool = True,
    wait: bool = True,
) -> GAN:
    """Return ``train_gan(data, config, seed)``, from the cache unless it is absent or damaged."""
    samples, seed = as_samples(data, "data"), as_count(seed, "seed", minimum=0)
    classes = None if labels is None else as_labels(labels, "labels", size=len(samples))
    # Seed searches expect collapses and judge each run themselves, as they must a cached one.
    with ignoring(CollapseWarning):
        return cached_model(
            [samples, classes, json.dumps(asdict(config)), seed],
            lambda: train_gan(samples, config, seed, labels=classes, progress=progress),
            GAN.load,
            wait=wait,
        )


def converged_gan(
    config: GANConfig | None = None, *, seed: int = 0, max_tries: int = 40
) -> ConvergedRun:
    """Train on the report's data from ``seed`` upward, and return the first run that converges."""
    data, config = as_samples(report_dataset(), "data"), config or GANConfig()
    seeds = range(as_count(seed, "seed", minimum=0), seed + as_count(max_tries, "max_tries"))
    for tries, candidate in enumerate(seeds, start=1):
        # Two notebooks that search together take the seeds in pairs, one each.
        try:
            gan = trained_gan(data, config, candidate, wait=tries % 2 == 0 or tries == len(seeds))
        except _BeingTrainedError:
            # Whether the next seed diverges only matters if the search gets that far.
            with suppress(_BeingTrainedError, DivergenceError):
                trained_gan(data, config, candidate + 1, wait=False)
            gan = trained_gan(data, config, candidate)
        if convergence(gan, report_mixture()).converged:
            return ConvergedRun(gan, candidate, tries)
    raise InputError(
        f"None of the seeds {seed} to {seeds[-1]} met the convergence rule "
        f"({CONVERGENCE_RULE}). Raise max_tries or steps."
    )
