"""Trained models, cached by their configuration so that the notebooks share them."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from numpy.typing import ArrayLike

from ganeval_numba.base.checks import as_count, as_labels, as_samples
from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.base.errors import DivergenceError, InputError
from ganeval_numba.companion.experiments.convergence import CONVERGENCE_RULE, convergence
from ganeval_numba.companion.experiments.model_cache import cached_model, is_being_trained
from ganeval_numba.datasets.report_data import report_dataset, report_mixture
from ganeval_numba.models.gan import GAN, GANConfig
from ganeval_numba.models.training import CollapseWarning, train_gan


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
    # Seed searches expect collapses and judge each run themselves, as they must a cached one.
    with ignoring(CollapseWarning):
        return cached_model(
            _description(samples, config, seed, classes),
            lambda: train_gan(samples, config, seed, labels=classes, progress=progress),
            GAN.load,
        )


def converged_gan(
    config: GANConfig | None = None, *, seed: int = 0, max_tries: int = 40
) -> ConvergedRun:
    """Train on the report's data from ``seed`` upward, and return the first run that converges."""
    data, config = as_samples(report_dataset(), "data"), config or GANConfig()
    seeds = range(as_count(seed, "seed", minimum=0), seed + as_count(max_tries, "max_tries"))

    def busy(candidate: int) -> bool:
        return is_being_trained(_description(data, config, candidate))

    for tries, candidate in enumerate(seeds, start=1):
        # Two notebooks that search together take the seeds in pairs, one each.
        following = candidate + 1
        if tries % 2 and following in seeds and busy(candidate) and not busy(following):
            with suppress(DivergenceError):  # it only matters if the search gets that far
                trained_gan(data, config, following)
        gan = trained_gan(data, config, candidate)
        if convergence(gan, report_mixture()).converged:
            return ConvergedRun(gan, candidate, tries)
    raise InputError(
        f"None of the seeds {seed} to {seeds[-1]} met the convergence rule "
        f"({CONVERGENCE_RULE}). Raise max_tries or steps."
    )


def _description(
    samples: ArrayLike, config: GANConfig, seed: int, classes: ArrayLike | None = None
) -> list[Any]:
    return [samples, classes, json.dumps(asdict(config)), seed]
