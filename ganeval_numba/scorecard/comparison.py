"""``compare``: score several models against one real set, and say which differences are real."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from ganeval_numba.core.checks import Seed, as_count, as_number
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.progress import progress_bar
from ganeval_numba.core.workers import run_tasks
from ganeval_numba.inputs.extractors.choice import ExtractorLike
from ganeval_numba.inputs.loading import Source
from ganeval_numba.inputs.samples import Samples
from ganeval_numba.metrics.distance.moments import Moments
from ganeval_numba.scorecard.card import Score
from ganeval_numba.scorecard.evaluation import load_all, make_card, make_plan
from ganeval_numba.scorecard.ranking import Comparison, Difference, shortfall
from ganeval_numba.scorecard.reference import Outcome, prepare, score_model
from ganeval_numba.scorecard.spread import Spread
from ganeval_numba.scorecard.table import METRICS


def compare(
    real: Source | Moments,
    models: Mapping[Any, Source | Moments] | Sequence[Source | Moments],
    *,
    metrics: str | Iterable[str] | None = None,
    train: Source | None = None,
    extractor: ExtractorLike | None = None,
    k: int = 5,
    alpha: float = 0.05,
    rng: Seed = 0,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> Comparison:
    """Rank models on each metric, and give the interval of each difference between two of them.

    The real set's features, moments, neighbour radii and floors are computed once. Most metrics
    change with the sample size, so larger samples are thinned at random to the smallest one's size.

    Parameters
    ----------
    real, metrics, train, extractor, k, rng, progress
        As for :func:`evaluate`. Labels and class probabilities come with the loaded samples.
    models
        The samples of at least two models: a mapping from their names, or a list.
    alpha
        The chance of calling any pair different, on any metric, when it is not. Bonferroni's
        correction spreads it over all pairs and metrics, so asking for fewer gives more power.
    jobs
        How many processes score models at once; None starts one per core.
    scheduler
        The address of a Dask scheduler, whose workers then score the models. It needs the
        ``cluster`` extra, and no shared disk.
    """
    plan = make_plan(metrics, k, rng, progress)
    alpha = as_number(alpha, "alpha", minimum=1e-9, maximum=0.5)
    jobs = None if jobs is None else as_count(jobs, "jobs")
    named = _by_name(models)
    sources = {"real": real} | ({} if train is None else {"train": train})
    loaded = load_all([*sources.items(), *named.items()], extractor, progress)
    common = dict(zip(sources, loaded, strict=False))
    fakes = _at_equal_sizes(loaded[len(common) :], plan.seed)
    reference = prepare(
        _portable(common["real"]),
        None if train is None else _portable(common["train"]),
        fakes,
        plan,
        intervals=True,
        floors=True,
    )
    if scheduler is not None or jobs != 1:
        reference = replace(reference, plan=replace(plan, progress=False))
    finished = run_tasks(
        score_model, list(map(_portable, fakes)), shared=reference, jobs=jobs, scheduler=scheduler
    )
    found = dict(progress_bar(finished, label="Models", enabled=progress, total=len(fakes)))
    outcomes = {name: found[index] for index, name in enumerate(named)}
    cards = {
        name: make_card({**common, "fake": fake}, reference, outcomes[name], floors=True)
        for name, fake in zip(named, fakes, strict=True)
    }
    rows = min((fake.rows for fake in fakes if fake.rows), default=0)
    return Comparison(cards, _differences(outcomes, rows, alpha), alpha)


def _by_name(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        labelled = [(str(name), source) for name, source in models.items()]
    elif (
        isinstance(models, Iterable)
        and not isinstance(models, str)
        and not hasattr(models, "shape")
    ):
        labelled = [(_own_name(source, place), source) for place, source in enumerate(models, 1)]
    else:
        raise InputError("models must be a list of the models' samples, or a mapping from names.")
    if len(labelled) < 2:
        raise InputError(f"compare needs at least 2 models, not {len(labelled)}. Use evaluate.")
    named: dict[str, Any] = {}
    for place, (name, source) in enumerate(labelled, 1):
        name = name.encode(errors="replace").decode()  # a file's name need not be valid UTF-8
        while name in named:
            name = f"{name} ({place})"
        named[name] = source
    return named


def _own_name(source: Any, place: int) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return source.name if isinstance(source, Samples) else f"model {place}"


def _at_equal_sizes(models: list[Samples], seed: int) -> list[Samples]:
    sizes = {model.rows for model in models}
    if len(sizes) == 1:
        return models
    fewest = min(size for size in sizes if size is not None)
    return [_thinned(model, fewest, seed) for model in models]


def _thinned(model: Samples, rows: int, seed: int) -> Samples:
    if model.rows == rows:
        return model
    if model.features is None:
        note = "Statistics cannot be thinned to the other models' size, and FID falls with size."
        return replace(model, notes=(*model.notes, note))
    kept = np.sort(np.random.default_rng(seed).choice(len(model.features), rows, replace=False))
    note = (
        f"Scored on a random {rows:,} of its {model.rows:,} rows, as many as the smallest set has."
    )
    picture = model.picture
    return replace(
        model,
        features=model.features[kept],
        labels=None if model.labels is None else model.labels[kept],
        probabilities=None if model.probabilities is None else model.probabilities[kept],
        row_names=[model.row_name(row) for row in kept],
        picture=picture and (lambda row: picture(int(kept[row]))),
        notes=(*model.notes, note),
    )


def _portable(samples: Samples) -> Samples:
    """Leave out what only a report needs: a picture is read from this machine's disk."""
    return replace(samples, picture=None, row_names=None)


def _differences(
    outcomes: Mapping[str, Outcome], rows: int, alpha: float
) -> tuple[Difference, ...]:
    pairs = [
        (metric, {name: outcomes[name] for name in names})
        for metric in METRICS
        for names in combinations(
            [name for name, outcome in outcomes.items() if metric in outcome.scores], 2
        )
    ]
    return tuple(_difference(metric, pair, rows, alpha / len(pairs)) for metric, pair in pairs)


def _difference(metric: str, pair: Mapping[str, Outcome], rows: int, alpha: float) -> Difference:
    first, second = pair
    scores = {name: outcome.scores[metric] for name, outcome in pair.items()}
    spreads = {
        name: found.spreads[metric] for name, found in pair.items() if metric in found.spreads
    }
    value = scores[first].value - scores[second].value
    margin = (spreads[first] - spreads[second]).margin(alpha) if len(spreads) == 2 else None
    if margin is None or (margin == 0 and value != 0):  # parts that never vary prove nothing
        return Difference(metric, first, second, value, None, None)
    ranked = sorted(pair, key=lambda name: shortfall(metric, scores[name]))
    is_decided = abs(value) > margin and (
        METRICS[metric].direction != "match"
        or _is_nearer_the_floor([(scores[name], spreads[name]) for name in ranked], rows, alpha)
    )
    better = ranked[0] if is_decided else None
    return Difference(metric, first, second, value, (value - margin, value + margin), better)


def _is_nearer_the_floor(ranked: list[tuple[Score, Spread]], rows: int, alpha: float) -> bool:
    """Whether the floor lies clearly on one side of the midpoint of two different scores.

    The floor is an estimate too. It is taken to be as noisy as the score nearer to it would be on
    as few rows.
    """
    (near, near_spread), (far, far_spread) = ranked
    if near.floor is None or near.floor_rows is None:
        return False
    floor_variance = near_spread.variance * max(rows / near.floor_rows[1], 1)
    total = near_spread + far_spread + Spread(4 * floor_variance)
    return abs(near.value + far.value - 2 * near.floor) > total.margin(alpha)
