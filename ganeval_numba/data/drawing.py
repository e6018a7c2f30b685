"""Drawing batches from a user's sampling function, or from a model's method ``sample``."""

import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ganeval_numba.base.concurrency import fork_safe
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.batches import Batch, BatchOptions, Parts, as_batch, is_array, split
from ganeval_numba.data.samples import is_frame

# Two batches are compared by their first rows, of which so many must differ from one another.
_OPENING, _DISTINCT = 64, 16
_MOST_PARTS = 4  # of a batch such as (images, labels, masks)


def is_sampler(source: Any) -> bool:
    """Whether ``source`` makes samples when it is asked, as opposed to holding them."""
    holds_rows = is_frame(source) or hasattr(source, "__array__")  # pandas has a ``sample`` too
    return not holds_rows and (callable(source) or callable(getattr(source, "sample", None)))


def is_module(candidate: Any) -> bool:
    """Whether ``candidate`` is a PyTorch module, which it cannot be if PyTorch is not imported."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(candidate, torch.nn.Module)


def drawn_batches(source: Any, name: str, options: BatchOptions) -> Iterator[Batch]:
    """Yield ``options.n`` new samples, ``options.batch_size`` at a time."""
    sample, takes_count = _sample_function(source, name)
    if options.n is None:
        raise InputError(
            f"{name} draws samples, so say how many with n, as in evaluate(real, sample, n=5000). "
            "For a single metric, draw them first."
        )
    done, previous = 0, None
    while done < options.n:
        size = min(options.batch_size, options.n - done)
        with fork_safe():
            drawn = sample(size, options.rng)
            parts = Parts(drawn) if _lists_samples(drawn, size) else split(drawn, name, options)
            batch = as_batch(parts, name)
        if not len(batch) or (takes_count and len(batch) != size):
            raise InputError(
                f"{name} returned {len(batch)} samples when it was asked for {size}. It must "
                "return that many, along the first axis."
            )
        if previous is not None and repeats(previous.values, batch.values):
            raise InputError(
                f"{name} returned the same samples twice. Do not set its seed in every call: give "
                "it an argument rng, which gets a NumPy Generator, or seed it once beforehand."
            )
        done, previous = done + len(batch), batch
        yield _with_names(batch.head(len(batch) - max(0, done - options.n)), source)


def repeats(first: Any, second: Any) -> bool:
    """Whether a batch opens as the one before did, and not because all its rows are alike."""
    count = min(len(first), len(second), _OPENING)
    earlier, later = (
        [row.tobytes() if row.dtype.kind in "biuf" else repr(row) for row in rows]
        for rows in (np.asarray(batch[:count]).reshape(count, -1) for batch in (first, second))
    )
    return earlier == later and len(set(later)) >= max(min(count, _DISTINCT), _DISTINCT / 2)


def _lists_samples(drawn: Any, count: int) -> bool:
    """Whether it is a list of so many arrays, which cannot be a batch and what comes with it."""
    if not isinstance(drawn, list | tuple) or len(drawn) != count or not all(map(is_array, drawn)):
        return False
    could_be_parts = count <= _MOST_PARTS and drawn[0].shape[:1] == (count,)
    return len({each.shape for each in drawn}) == 1 and not could_be_parts


def _sample_function(source: Any, name: str) -> tuple[Callable[[int, Any], Any], bool]:
    """Return ``sample(n, rng)``, and whether the user's function is told the count."""
    function = source.sample if callable(getattr(source, "sample", None)) else source
    if hasattr(source, "event_shape"):  # a distribution of PyTorch's takes a shape
        return lambda n, _: function((n,)), True
    try:
        signature = inspect.signature(function.forward if is_module(function) else function)
    except ValueError:  # a compiled function need not describe itself
        return lambda n, _: function(n), True
    if "rng" in signature.parameters and _binds(signature, 1, rng=None):
        return lambda n, rng: function(n, rng=rng), True
    # A module takes latents, and a second argument with a default may be a temperature.
    for count in () if is_module(function) else (1, 2, 0):
        if _binds(signature, *range(count)):
            return lambda n, rng: function(*(n, rng)[:count]), count > 0  # noqa: B023
    raise InputError(
        f"{name} is called as sample(n) or sample(n, rng), but it takes other arguments. If it "
        "takes latents, pass a function such as lambda n: generator(torch.randn(n, 64))."
    )


def _binds(signature: inspect.Signature, *arguments: Any, **keywords: Any) -> bool:
    try:
        signature.bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def _with_names(batch: Batch, source: Any) -> Batch:
    """Name the columns as a model that was fitted to a table does."""
    names = getattr(source, "columns", None)
    if not isinstance(names, tuple) or np.shape(batch.values)[1:] != (len(names),):
        return batch
    import pandas as pd  # slow to import

    return replace(batch, values=pd.DataFrame(batch.values, columns=list(names)))
