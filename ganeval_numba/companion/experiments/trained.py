"""Trained models, cached by their configuration so that the notebooks share them."""

import json
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import joblib
import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ganeval_numba import models
from ganeval_numba.companion.experiments.convergence import CONVERGENCE_RULE, convergence
from ganeval_numba.core.checks import as_count, as_labels, as_samples
from ganeval_numba.core.errors import GanevalWarning, InputError
from ganeval_numba.core.storage import cache_directory
from ganeval_numba.datasets.report_data import report_dataset, report_mixture
from ganeval_numba.models.collapse import CollapseWarning
from ganeval_numba.models.config import GANConfig
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.training import train_gan

# An edit to any of these may change a trained model.
_TRAINING_MODULES = (
    "activations", "adam", "adversarial", "gan", "initialisations", "losses", "mlp", "pretraining",
    "training",
)  # fmt: skip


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
) -> GAN:
    """Return ``train_gan(data, config, seed)``, from the cache unless it is absent or damaged."""
    samples, seed = as_samples(data, "data"), as_count(seed, "seed", minimum=0)
    classes = None if labels is None else as_labels(labels, "labels", size=len(samples))
    key = joblib.hash([samples, classes, json.dumps(asdict(config)), seed, _training_code()])
    path = cache_directory("models") / f"{key}.npz"
    with suppress(Exception):  # a damaged archive can fail in many ways, and none matters here
        return GAN.load(path)
    # Seed searches expect collapses and judge each run themselves, as they must a cached one.
    quiet = warnings.catch_warnings(action="ignore", category=CollapseWarning)
    with quiet, threadpool_limits(1):  # the thread count can change a product's last bits
        gan = train_gan(samples, config, seed, labels=classes, progress=progress)
    try:
        gan.save(path)
    except InputError as error:
        warnings.warn(f"The model is not cached. {error}", GanevalWarning, stacklevel=2)
    return gan


def converged_gan(
    config: GANConfig | None = None, *, seed: int = 0, max_tries: int = 40
) -> ConvergedRun:
    """Train on the report's data from ``seed`` upward, and return the first run that converges."""
    data, config = report_dataset(), config or GANConfig()
    for tries in range(1, as_count(max_tries, "max_tries") + 1):
        gan = trained_gan(data, config, seed + tries - 1)
        if convergence(gan, report_mixture()).converged:
            return ConvergedRun(gan, seed + tries - 1, tries)
    raise InputError(
        f"None of the seeds {seed} to {seed + max_tries - 1} met the convergence rule "
        f"({CONVERGENCE_RULE}). Raise max_tries or steps."
    )


@cache
def _training_code() -> list[str]:
    folder = Path(models.__file__).parent
    return [np.__version__, *((folder / f"{m}.py").read_text("utf-8") for m in _TRAINING_MODULES)]
