"""The training runs of methods as a caller lists them, and telling such a list from one model."""

import os
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ganeval_numba.base.errors import InputError
from ganeval_numba.data.batches import BatchOptions, is_array
from ganeval_numba.data.images.pixels import CHANNELS
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.streams import is_stream, lists_batches
from ganeval_numba.data.table import is_frame
from ganeval_numba.scorecard.entrants import by_name, for_each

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
    rows = [(run.name, run.features) for run in runs if run.features is not None]
    for (first, one), (second, other) in combinations(rows, 2):
        if np.array_equal(one[:2], other[:2]) and np.array_equal(one, other):
            raise _repeated(first, second)


def check_not_runs(models: Mapping[str, Any], real: Samples, options: BatchOptions) -> None:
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
