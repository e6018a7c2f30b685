"""The one way in which a user's sampling function, model or distribution is asked for samples."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from ganeval_numba.base.concurrency import fork_safe
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.batches import Batch, Parts, as_batch, is_array, split
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.table import is_frame

# Two batches are compared by their first rows, of which so many must differ from one another.
_OPENING, _DISTINCT = 64, 16
_MOST_PARTS = 4  # of a batch such as (images, labels, masks)

_Draw = Callable[[int, np.random.Generator], Any]


def is_sampler(source: Any) -> bool:
    """Whether ``source`` makes samples when it is asked, as opposed to holding them."""
    holds_rows = is_frame(source) or hasattr(source, "__array__")  # pandas has a ``sample`` too
    methods = (getattr(source, name, None) for name in ("sample", "rvs"))
    return not holds_rows and (callable(source) or any(map(callable, methods)))


def is_module(candidate: Any) -> bool:
    """Whether ``candidate`` is a PyTorch module, which it cannot be if PyTorch is not imported."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(candidate, torch.nn.Module)


class Sampler:
    """Draws checked batches from whatever :func:`is_sampler` accepts.

    Attributes
    ----------
    last
        The samples of the latest batch as they came, such as a tensor on its device.
    """

    def __init__(self, source: Any, name: str, options: ReadOptions | None = None) -> None:
        self._source, self._name, self._options = source, name, options or ReadOptions()
        self._draw, self._takes_count = _sample_function(source, name)
        self._opening: Any = None
        self.last: Any = None

    def draw(self, count: int, rng: np.random.Generator) -> Batch:
        """Return ``count`` samples; or of a function that takes no count, its next batch."""
        with fork_safe():
            drawn = self._draw(count, rng)
            is_plain = _lists_samples(drawn, count) or self._options.sequence
            parts = Parts(drawn) if is_plain else split(drawn, self._name, self._options)
            is_ragged = self._options.sequence and isinstance(drawn, list)
            batch = Batch(list(drawn)) if is_ragged else as_batch(parts, self._name)
        is_long_table = self._options.sequence and is_frame(drawn)
        if not len(batch) or (self._takes_count and len(batch) != count and not is_long_table):
            raise InputError(
                f"{self._name} returned {len(batch)} samples when it was asked for {count}. It "
                "must return that many, along the first axis."
            )
        opening = None if is_ragged else _opening(batch.values)
        shared = min(len(opening or ()), len(self._opening or ()))
        if opening and shared and opening[:shared] == self._opening[:shared]:
            raise InputError(
                f"{self._name} returned the same samples twice. Do not set its seed in every call: "
                "give it an argument rng, which gets a NumPy Generator, or seed it once beforehand."
            )
        self._opening, self.last = opening, parts.values
        return _with_names(batch, self._source)

    def batches(self, count: int, rng: np.random.Generator) -> Iterator[Batch]:
        """Yield ``count`` samples in all, a batch at a time."""
        if isinstance(self._options.sequence, tuple):  # ids would start again in every batch
            yield self.draw(count, rng)
            return
        while count > 0:
            batch = self.draw(min(self._options.batch_size, count), rng)
            yield batch.head(count)
            count -= len(batch)


def drawn_batches(source: Any, name: str, options: ReadOptions) -> Iterator[Batch]:
    """Yield ``options.n`` new samples, ``options.batch_size`` at a time."""
    sampler = Sampler(source, name, options)
    if options.n is None:
        raise InputError(
            f"{name} draws samples, so say how many with n, as in evaluate(real, sample, n=5000). "
            "For a single metric, draw them first with ge.inputs.load_samples(sample, n=5000)."
        )
    return sampler.batches(options.n, options.rng)


def call_on_rows(function: Callable[[Any], Any], rows: Any, name: str, like: Any = None) -> Any:
    """Call a user's function on rows: as a tensor if it is PyTorch's, or if ``like`` is one."""
    owner: Any = getattr(function, "__self__", function)
    torch = sys.modules.get("torch")
    own = owner.parameters() if is_module(owner) else ()
    example = next(iter(own), like)
    if (
        torch
        and not torch.is_tensor(example)
        and (is_module(owner) or hasattr(owner, "event_shape"))
    ):
        example = torch.empty(0)
    with fork_safe():
        if torch and torch.is_tensor(example) and not isinstance(rows, list):
            rows = example.new_tensor(np.array(rows, np.float64))
        try:
            return function(rows)
        except (TypeError, AttributeError, ValueError, RuntimeError, LookupError) as error:
            if isinstance(error, InputError):
                raise
            if torch and isinstance(rows, np.ndarray) and rows.dtype.kind == "f":
                with suppress(TypeError, AttributeError, ValueError, RuntimeError):
                    return function(torch.tensor(rows, dtype=torch.get_default_dtype()))
            raise InputError(
                f"{name} failed on rows of shape {np.shape(rows)}, given as {type(rows).__name__}. "
                f"It raised {error!r:.300}"
            ) from error


def _opening(values: Any) -> list[Any] | None:
    """Return a batch's first rows, unless they are so alike that they could recur by chance."""
    count = min(len(values), _OPENING)
    rows = np.asarray(values[:count]).reshape(count, -1)
    opening = [row.tobytes() if row.dtype.kind in "biuf" else repr(row) for row in rows]
    return opening if len(set(opening)) >= max(min(count, _DISTINCT), _DISTINCT / 2) else None


def _lists_samples(drawn: Any, count: int) -> bool:
    """Whether it is a list of so many arrays, which cannot be a batch and what comes with it."""
    if not isinstance(drawn, list | tuple) or len(drawn) != count or not all(map(is_array, drawn)):
        return False
    could_be_parts = count <= _MOST_PARTS and drawn[0].shape[:1] == (count,)
    return len({each.shape for each in drawn}) == 1 and not could_be_parts


def _sample_function(source: Any, name: str) -> tuple[_Draw, bool]:
    """Return ``sample(n, rng)``, and whether the user's function is told the count."""
    if hasattr(source, "rvs"):  # SciPy's, which drops the axis of a single sample
        return lambda n, rng: source.rvs(size=max(n, 2), random_state=rng)[:n], True
    function = source.sample if callable(getattr(source, "sample", None)) else source
    owner = getattr(function, "__self__", None)
    if hasattr(owner, "event_shape"):  # a distribution of PyTorch's takes a shape
        return lambda n, _: function((n,)), True
    try:
        signature = inspect.signature(function.forward if is_module(function) else function)
    except ValueError:  # a compiled function need not describe itself
        return lambda n, _: function(n), True
    if "rng" in signature.parameters and _binds(signature, 1, rng=None):
        return lambda n, rng: function(n, rng=rng), True
    if "random_state" in signature.parameters and _binds(signature, 1, random_state=0):
        return lambda n, rng: function(n, random_state=int(rng.integers(2**32))), True
    if hasattr(owner, "get_params") and hasattr(owner, "random_state"):
        return lambda n, rng: _reseeded(owner, function.__name__, n, rng), True
    # A module takes latents, and a second argument with a default may be a temperature.
    for count in (2,) if is_module(function) else (1, 2, 0):
        is_told = not is_module(function) or not _binds(signature, 1)
        if is_told and _binds(signature, *range(count)):
            return lambda n, rng: function(*(n, rng)[:count]), count > 0  # noqa: B023
    raise InputError(
        f"{name} is called as sample(n) or sample(n, rng), but it takes other arguments. If it "
        "takes latents, pass a function such as lambda n: generator(torch.randn(n, 64))."
    )


def _reseeded(model: Any, method: str, count: int, rng: np.random.Generator) -> Any:
    """Sample scikit-learn's model, which seeds itself anew in each call and sorts its rows."""
    fresh = copy(model)
    fresh.random_state = int(rng.integers(2**32))
    drawn = getattr(fresh, method)(count)
    return (drawn[0] if isinstance(drawn, tuple) else drawn)[rng.permutation(count)]


def _binds(signature: inspect.Signature, *arguments: Any, **keywords: Any) -> bool:
    try:
        signature.bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def _with_names(batch: Batch, source: Any) -> Batch:
    """Name the columns as a model that was fitted to a table does."""
    names = getattr(source, "columns", None)
    if not isinstance(names, tuple) or getattr(batch.values, "shape", ())[1:] != (len(names),):
        return batch
    import pandas as pd  # slow to import

    return replace(batch, values=pd.DataFrame(np.asarray(batch.values), columns=list(names)))
