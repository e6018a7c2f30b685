"""``ganeval compare`` and ``ganeval compare-methods``."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from ganeval_numba.base.errors import InputError
from ganeval_numba.cli.options import (
    SOURCE,
    how_to_show,
    present,
    reading_options,
    scoring_options,
    weights_of,
    with_options,
)

_OPTIONS = [
    scoring_options,
    click.option(
        "--alpha",
        type=click.FloatRange(0, 0.5, min_open=True),
        default=0.05,
        show_default=True,
        help="The accepted chance of calling equals different.",
    ),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(min=1),
        default=1,
        show_default=True,
        help="Models to score at a time on this machine.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Score the models on this Dask cluster."),
    reading_options,
]


def _options(command: Callable[..., None]) -> Callable[..., None]:
    return with_options(command, _OPTIONS)


@click.command()
@click.argument("real", type=SOURCE)
@click.argument("models", type=SOURCE, nargs=-1, required=True)
@_options
def compare(real: str, models: tuple[str, ...], **options: Any) -> None:
    """Rank several models or checkpoints against one real set.

    REAL and each of the MODELS are samples in any form that 'ganeval score' reads. Differences
    that these samples cannot resolve are reported as such. For several training runs of each
    model, use 'ganeval compare-methods'.
    """
    if len(models) < 2:
        raise InputError("Give at least two models to compare, or use 'ganeval score' for one.")
    _run(real, models, None, **options)


@click.command(
    "compare-methods",
    epilog="\b\nganeval compare-methods real.npy ours: ours/*.npy baseline: base/*.npy",
)
@click.argument("real", type=SOURCE)
@click.argument("words", metavar="NAME: RUN... NAME: RUN...", nargs=-1, required=True)
@_options
def compare_methods(real: str, words: tuple[str, ...], **options: Any) -> None:
    """Rank training methods, each by several runs.

    A word that ends in a colon names a method, and the paths after it hold the samples of its
    training runs. Intervals and verdicts include the spread between runs, so give 5 or more.
    """
    methods = _grouped(words)
    _run(real, [path for runs in methods.values() for path in runs], methods, **options)


def _grouped(words: Sequence[str]) -> dict[str, list[str]]:
    form = "Write each method as a name with a colon, a space and its runs: ours: a.npy b.npy"
    methods: dict[str, list[str]] = {}
    for word in words:
        if (name := word.removesuffix(":")) != word:
            if not name or name in methods:
                raise InputError(f"{word!r} does not give a new name. {form}")
            runs = methods[name] = []
        elif methods:
            runs.append(str(SOURCE(word)))
        else:
            raise InputError(f"{word} belongs to no method. {form}")
    if empty := [name for name, runs in methods.items() if not runs]:
        raise InputError(f"{empty[0]} has no runs. {form}")
    if len(methods) < 2:
        raise InputError(f"Give at least two methods. {form}")
    return methods


def _run(
    real: str,
    paths: Sequence[str],
    methods: Mapping[str, Sequence[str]] | None,
    weights: str | None,
    **options: Any,
) -> None:
    from ganeval_numba.scorecard import evaluation
    from ganeval_numba.scorecard.ranking import Comparison

    if repeated := [path for path in paths if paths.count(path) > 1]:
        raise InputError(f"{repeated[0]} is given more than once. Name each model once.")
    if weights is not None and Path(weights).is_file():
        raise InputError("Each model has weights of its own, so --weights must name a column.")
    shown = how_to_show(options)
    of_each = {path: weights_of(path, weights, options) for path in paths}
    result: Comparison
    if methods is None:
        result = evaluation.compare(
            real, {path: path for path in paths}, weights=of_each if weights else None, **options
        )
    else:
        of_runs = {name: [of_each[path] for path in runs] for name, runs in methods.items()}
        result = evaluation.compare_methods(
            real, methods, weights=of_runs if weights else None, **options
        )
    present(result, shown, options["progress"])
