"""The models and runs of a comparison: their names, their labels, and samples of equal size."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.batches import is_array
from ganeval_numba.data.images.pixels import CHANNELS
from ganeval_numba.data.loaders import is_one_set
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.streams import is_stream, lists_batches
from ganeval_numba.data.table import is_frame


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
    return model.thinned(rows, seed).noted(Note(note, "equal_sizes"))


_EXAMPLE = "{'ours': [run1, run2, ...], 'baseline': [...]}"


def by_method(methods: Any) -> dict[str, dict[str, Any]]:
    """Return each method's runs, under names that no other run has."""
    if not isinstance(methods, Mapping) or len(methods) < 2:
        raise InputError(f"methods must map at least 2 names to lists of runs, as {_EXAMPLE} does.")
    named = {}
    for method, runs in by_name(methods).items():
        if not isinstance(runs, list | tuple) or not runs:
            found = "an empty one" if isinstance(runs, list | tuple) else type(runs).__name__
            raise InputError(
                f"{method} must be a list with the samples of each training run, not {found}. To "
                "compare single models, use compare."
            )
        named[method] = {f"{method}, run {place}": run for place, run in enumerate(runs, 1)}
        for (first, one), (second, other) in combinations(named[method].items(), 2):
            if one is other:
                raise _repeated(first, second)
    return named


def for_each_run(
    methods: Mapping[str, Mapping[str, Any]], given: Any, name: str, item_axes: int
) -> dict[str, Any]:
    """Return each run's share of what was given for all runs, for each method or for each run."""
    return {
        run: share
        for method, shares in for_each(methods, given, name, item_axes).items()
        for run, share in for_each(methods[method], shares, name, item_axes).items()
    }


def check_distinct(runs: Sequence[Samples]) -> None:
    """Refuse two runs with the same rows, which would hide the spread between runs."""
    rows = [(run.name, run.table.cells.T) for run in runs if run.table is not None]
    for (first, one), (second, other) in combinations(rows, 2):
        if all(np.array_equal(one[:end], other[:end], equal_nan=True) for end in (2, None)):
            raise _repeated(first, second)


def check_not_runs(models: Mapping[str, Any], real: Samples, options: ReadOptions) -> None:
    """Refuse a model that is a list of whole sets, which would be pooled or read as images."""
    for name, source in models.items():
        is_list = isinstance(source, list | tuple) and len(source) > 1
        if not is_list or not all(_is_a_set(item, real) for item in source):
            continue
        if not is_array(source[0]) or lists_batches(source, options):
            raise InputError(
                f"{name} is a list of {len(source)} sets of samples. If they are training runs of "
                "one method, use compare_methods. If they are batches from one model, pass "
                "batched=True."
            )


def _is_a_set(item: Any, real: Samples) -> bool:
    if isinstance(item, str):
        return real.texts is None and os.path.exists(item)  # noqa: PTH110, which never raises
    if isinstance(item, os.PathLike | Samples | Moments) or is_frame(item) or is_stream(item):
        return True
    shape: Sequence[int] = getattr(item, "shape", ())
    if len(shape) == 1:
        return real.width == 1 and shape[0] > 1
    if len(shape) == 2:
        return shape[1] == real.width
    return len(shape) > 3 or (len(shape) == 3 and not {shape[0], shape[2]} & set(CHANNELS))


def _repeated(first: str, second: str) -> InputError:
    return InputError(
        f"{first} and {second} are the same samples, which would hide the spread between runs. "
        "Give each training run once."
    )
