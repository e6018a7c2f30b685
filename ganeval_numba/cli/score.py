"""``ganeval score``."""

from typing import Any

import click

from ganeval_numba.cli.options import (
    SOURCE,
    load_inputs,
    present,
    reading_options,
    scoring_options,
)


@click.command()
@click.argument("real", type=SOURCE)
@click.argument("fake", type=SOURCE)
@scoring_options
@reading_options
def score(
    real: str,
    fake: str,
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
    **reading: Any,
) -> None:
    """Score generated samples against real ones.

    REAL and FAKE are each a table (csv, tsv, parquet), an npy or npz file of features, images or
    statistics, a pt file of tensors, a folder or zip file of images, or a txt file with one text on
    each line.
    """
    loaded = load_inputs([real, fake, train], chains=[fake] if chain else (), **reading)

    from ganeval_numba.scorecard.evaluation import evaluate

    card = evaluate(
        loaded[real],
        loaded[fake],
        metrics=metrics,
        train=loaded.get(train),
        target=target,
        scale=scale,
        chain=chain,
        k=k,
        intervals=intervals,
        rng=seed,
        progress=reading["progress"],
    )
    present(card, as_json=as_json, html=html, all_notes=all_notes, progress=reading["progress"])
