"""``ganeval compare``."""

from typing import Any

import click

from ganeval_numba.cli.options import (
    SOURCE,
    load_inputs,
    present,
    reading_options,
    scoring_options,
)
from ganeval_numba.core.errors import InputError


@click.command()
@click.argument("real", type=SOURCE)
@click.argument("models", type=SOURCE, nargs=-1, required=True)
@scoring_options
@click.option(
    "--alpha",
    type=click.FloatRange(0, 0.5, min_open=True),
    default=0.05,
    show_default=True,
    help="The accepted chance of calling equal models different.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="Models to score at a time on this machine.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Score the models on this Dask cluster.")
@reading_options
def compare(
    real: str,
    models: tuple[str, ...],
    metrics: str | None,
    train: str | None,
    target: str | None,
    scale: str | None,
    chain: bool,
    k: int,
    seed: int,
    all_notes: bool,
    as_json: bool,
    html: str | None,
    intervals: bool,
    alpha: float,
    jobs: int,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Rank several models or checkpoints against one real set.

    REAL and each of the MODELS are samples in any form that 'ganeval score' reads. Differences
    that these samples cannot resolve are reported as such.
    """
    if repeated := [path for path in models if models.count(path) > 1]:
        raise InputError(f"{repeated[0]} is given more than once. Name each model once.")
    if len(models) < 2:
        raise InputError("Give at least two models to compare, or use 'ganeval score' for one.")
    loaded = load_inputs([real, *models, train], chains=models if chain else (), **reading)

    from ganeval_numba.scorecard import evaluation

    result = evaluation.compare(
        loaded[real],
        {path: loaded[path] for path in models},
        metrics=metrics,
        train=loaded.get(train),
        target=target,
        scale=scale,
        chain=chain,
        k=k,
        intervals=intervals,
        alpha=alpha,
        rng=seed,
        jobs=jobs,
        scheduler=scheduler,
        progress=reading["progress"],
    )
    present(result, as_json=as_json, html=html, all_notes=all_notes, progress=reading["progress"])
