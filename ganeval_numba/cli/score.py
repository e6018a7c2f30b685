"""``ganeval score``."""

from typing import Any

import click

from ganeval_numba.cli.options import (
    SOURCE,
    how_to_show,
    present,
    reading_options,
    scoring_options,
    weights_of,
)


@click.command()
@click.argument("real", type=SOURCE)
@click.argument("fake", type=SOURCE)
@scoring_options
@reading_options
def score(real: str, fake: str, weights: str | None, **options: Any) -> None:
    """Score generated samples against real ones.

    REAL and FAKE are each a table (csv, tsv, parquet), an npy or npz file of features, images or
    statistics, a pt file of tensors, a folder or zip file of images, or a txt file with one text on
    each line.
    """
    from ganeval_numba.scorecard.evaluation import evaluate

    shown, row_weights = how_to_show(options), weights_of(fake, weights, options)
    present(evaluate(real, fake, weights=row_weights, **options), shown, options["progress"])
