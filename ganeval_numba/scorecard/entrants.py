"""The models of a comparison: their names, their labels, and samples of equal size."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.loaders import is_one_set
from ganeval_numba.data.samples import Samples


def by_name(models: Any) -> dict[str, Any]:
    """Return the models under distinct names: their keys, their paths or their places."""
    if isinstance(models, Mapping):
        labelled = [(str(name), source) for name, source in models.items()]
    elif (
        isinstance(models, Iterable)
        and not isinstance(models, str)
        and not hasattr(models, "shape")
        and not is_one_set(models)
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


def for_each(named: Mapping[str, Any], given: Any, name: str, item_axes: int) -> dict[str, Any]:
    """Return each model's share of a mapping, of a list with an item a model, or of one item."""
    if isinstance(given, Mapping):
        return {as_choice(str(key), f"A key of {name}", named): given[key] for key in given}
    is_list = isinstance(given, list | tuple) and len(given) == len(named)
    if is_list and all(np.ndim(item) == item_axes for item in given):
        return dict(zip(named, given, strict=True))
    if given is not None and item_axes > 1:
        raise InputError(f"{name} must map the models' names to tables, or list one for each.")
    return dict.fromkeys(named, given)


def _own_name(source: Any, place: int) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return source.name if isinstance(source, Samples) else f"model {place}"


def at_equal_sizes(models: list[Samples], seed: int) -> list[Samples]:
    """Thin each model's rows at random to as many as the smallest has."""
    sizes = {model.rows for model in models}
    if len(sizes) == 1:
        return models
    fewest = min(size for size in sizes if size is not None)
    return [_thinned(model, fewest, seed) for model in models]


def _thinned(model: Samples, rows: int, seed: int) -> Samples:
    if model.rows == rows:
        return model
    if model.statistics is not None:
        note = (
            "This model is given as statistics, which cannot be cut down to the other models' "
            "number of rows. FID falls as rows are added, so the comparison may be unfair."
        )
        return model.noted(note)
    note = (
        f"It was scored on a random {rows:,} of its {model.rows:,} rows, so that all models have "
        "the same number."
    )
    return thinned(model, rows, seed).noted(note)


def thinned(model: Samples, rows: int, seed: int) -> Samples:
    """Return so many random rows of a set, which keep their names."""
    kept = np.random.default_rng(seed).choice(model.rows or 0, rows, replace=False)
    return model.take_rows(np.sort(kept))
