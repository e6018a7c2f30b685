"""Marking the divergence estimators on pairs whose divergences are known."""

import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import as_choice, as_count
from ganeval_numba.base.concurrency import run_tasks
from ganeval_numba.datasets.known_pairs import KnownPair
from ganeval_numba.metrics.divergence.divergences import estimate_divergences
from ganeval_numba.ratio.estimates import METHODS, MIN_ROWS


def run_bench(
    pairs: Sequence[KnownPair],
    repeats: Mapping[str, int],
    *,
    rows: int,
    seed: int = 0,
    jobs: int | None = 1,
) -> pd.DataFrame:
    """Return a row per pair, method, repeat and divergence, with the truth beside the estimate.

    ``repeats`` maps each method to its number of repeats. Within a repeat all methods see the same
    samples, and a pair's results do not depend on which other pairs are run.
    """
    for method, count in repeats.items():
        as_choice(method, "Each method", METHODS)
        as_count(count, "repeats")
    settings = (
        repeats,
        as_count(rows, "rows", minimum=MIN_ROWS),
        as_count(seed, "seed", minimum=0),
    )
    finished = dict(run_tasks(_run_pair, pairs, shared=settings, jobs=jobs))
    return pd.DataFrame([trial for index in sorted(finished) for trial in finished[index]])


def allowed_error(truth: float, features: int) -> float:
    """Return the mean absolute error that the default aims for, or NaN where it has no target."""
    if features <= 2:
        return max(0.05, 0.1 * truth) if math.isfinite(truth) else math.nan
    return max(0.1, 0.2 * truth) if truth < 3 else math.nan


def mark(trials: pd.DataFrame) -> pd.DataFrame:
    """Average the repeats of :func:`run_bench`; ``covered`` and ``warned`` become shares."""
    groups = trials.groupby(["pair", "features", "method", "divergence"], sort=False)
    marks = groups[["truth", "estimate", "error", "covered", "warned"]].mean().reset_index()
    marks["allowed"] = list(map(allowed_error, marks["truth"], marks["features"]))
    marks["missed"] = marks["error"] > marks["allowed"]
    return marks


def _run_pair(
    settings: tuple[Mapping[str, int], int, int], pair: KnownPair
) -> list[dict[str, Any]]:
    repeats, rows, seed = settings
    key = [seed, zlib.crc32(pair.name.encode())]
    truths = pair.truth(rng=np.random.default_rng([*key, 0]))
    trials = []
    for method, count in repeats.items():
        for repeat in range(1, count + 1):
            rng = np.random.default_rng([*key, repeat])
            real, fake = pair.sample(rows, rng)
            found = estimate_divergences(real, fake, method=method, rng=rng)
            for divergence, estimate in vars(found).items():
                truth, (low, high) = truths[divergence], estimate.interval
                trials.append(
                    {
                        "pair": pair.name,
                        "features": real.shape[1],
                        "method": method,
                        "divergence": divergence,
                        "truth": truth,
                        "estimate": estimate.value,
                        "error": abs(estimate.value - truth),
                        "covered": low <= truth <= high,
                        "warned": estimate.status != "ok",
                    }
                )
    return trials
