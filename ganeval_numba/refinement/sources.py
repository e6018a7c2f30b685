"""The user's real rows, generated rows or generator, and critic, checked and matched."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, as_vector, check_functions
from ganeval_numba.base.concurrency import fork_safe
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import existing_path
from ganeval_numba.data.arrays import TENSOR_SUFFIXES, read_tensors
from ganeval_numba.data.batches import BatchOptions
from ganeval_numba.data.drawing import is_module, repeats
from ganeval_numba.data.images.sets import holds_images
from ganeval_numba.data.loading import load_samples
from ganeval_numba.data.matching import make_comparable
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.streams import gathered
from ganeval_numba.models.gan import GAN
from ganeval_numba.refinement.originals import Originals, keep_originals
from ganeval_numba.sampling.streamed import as_batch, is_tensor

_NOT_A_TABLE = (
    "refine takes rows of a table. For images or texts, use mh_gan_sample or "
    "discriminator_rejection_sample of ganeval_numba.sampling."
)


@dataclass(frozen=True)
class Batch:
    """Generated rows: whole, as the scored columns in the real order, and as the critic sees them.

    ``notes`` say what was skipped or assumed while they were read.
    """

    originals: Originals
    frame: pd.DataFrame
    logits: FloatArray | None
    notes: tuple[str, ...]


class Model:
    """The generated side: rows or a generator, with or without a critic."""

    def __init__(
        self, fake: Any, logits: Any, real: Samples, options: dict[str, Any], batch_size: int
    ) -> None:
        if logits is not None:
            check_functions(logits=logits)
        self._real, self._options, self._batch_size = real, options, batch_size
        self._sample = _sample_function(fake)
        self._fake = fake if self._sample else _read_once(fake, real, options)
        #: Whether more rows can be drawn.
        self.generates = self._sample is not None
        #: Whether a trained model is in hand, which has probably seen the real rows.
        self.is_trained = logits is not None or isinstance(fake, GAN)
        self._critic = logits
        # The form in which the critic takes rows is that of the generated ones.
        self._example: Any = None
        self._layout = real

    def draw(self, count: int, rng: np.random.Generator) -> Batch:
        """Return ``count`` new rows of a generator, or else all the rows that were given."""
        rows = self._fake if self._sample is None else self._generate(self._sample, count, rng)
        if self._sample is None:
            self._example = rows
        name = "the generator's output" if self.generates else "fake"
        self._layout = loaded = load_table(rows, name, self._options)
        matched = make_comparable(self._real, loaded)
        originals = keep_originals(rows, loaded, self._options)
        names = self._real.column_names
        if not loaded.is_table and names and len(names) == originals.table.shape[1]:
            named = originals.table.set_axis(names, axis=1)
            originals = replace(originals, table=named, has_header=True)
        return Batch(originals, matched.to_frame(), self._score(loaded), matched.notes)

    def score_real(self, real: Samples) -> FloatArray | None:
        """Return the critic's logits of real rows, once some generated ones have been drawn."""
        return None if self._critic is None else self._score(make_comparable(self._layout, real))

    @fork_safe()
    def _generate(self, sample: Callable[..., Any], count: int, rng: np.random.Generator) -> Any:
        parts: list[Any] = []
        for start in range(0, count, self._batch_size):
            size = min(self._batch_size, count - start)
            self._example = part = sample(size, rng)
            if not isinstance(part, pd.DataFrame):
                part = as_batch(part, "The result of the generator").copy()  # it may be a buffer
            if len(part) != size or (parts and part.shape[1:] != parts[0].shape[1:]):
                raise InputError(
                    f"The generator returned shape {part.shape} for n = {size}. It must return n "
                    "rows, with the same columns each time."
                )
            if len(parts) == 1 and repeats(parts[0], part):
                raise InputError(
                    "The generator returned the same rows twice. Draw them from the rng that it "
                    "is given, not from a fixed seed."
                )
            parts.append(part)
        if isinstance(parts[0], pd.DataFrame):
            return pd.concat(parts, ignore_index=True)
        return np.concatenate(parts)

    @fork_safe()
    def _score(self, samples: Samples) -> FloatArray | None:
        if self._critic is None:
            return None
        frame, parts = samples.to_frame(), []
        for start in range(0, len(frame), self._batch_size):
            batch = frame.iloc[start : start + self._batch_size]
            try:
                logits = self._critic(self._in_critics_form(batch))
            except (RuntimeError, ValueError, TypeError, LookupError) as error:
                raise InputError(
                    f"logits(x) failed on rows of {samples.name}, of shape {batch.shape}. It must "
                    f"take a batch of the scored columns. It raised {error!r:.300}"
                ) from error
            parts.append(as_vector(logits, "The result of logits(x)", size=len(batch)))
        return np.concatenate(parts)

    def _in_critics_form(self, batch: pd.DataFrame) -> Any:
        example = self._example
        weights = next(iter(self._critic.parameters()), None) if is_module(self._critic) else None
        if weights is None and isinstance(example, pd.DataFrame):
            return batch.copy()
        rows = batch.to_numpy(copy=True)
        rows = rows[:, 0] if getattr(example, "ndim", 2) == 1 and weights is None else rows
        like = example if weights is None else weights
        return like.new_tensor(rows) if is_tensor(like) else rows


def load_table(source: Any, name: str, options: dict[str, Any]) -> Samples:
    """Load rows, refusing images and texts before any features are extracted from them."""
    if isinstance(source, str | os.PathLike):
        path = existing_path(source)
        is_zip = path.suffix.lower() == ".zip"
        if path.is_dir() or (is_zip and holds_images(path)):
            raise InputError(f"{source} holds images. {_NOT_A_TABLE}")
    elif getattr(source, "ndim", 2) > 2:
        raise InputError(f"{name} has shape {tuple(source.shape)}. {_NOT_A_TABLE}")
    elif isinstance(source, pd.Series):
        source = source.to_frame()
    samples = load_samples(source, name=name, **options)
    if samples.has_images or samples.texts:
        raise InputError(f"{samples.name} holds images or texts. {_NOT_A_TABLE}")
    return samples


def _read_once(fake: Any, real: Samples, options: dict[str, Any]) -> Any:
    """Return batches as one table, since a second reading could give other rows."""
    if isinstance(fake, str | os.PathLike) and Path(fake).suffix.lower() in TENSOR_SUFFIXES:
        fake = read_tensors(existing_path(fake))
    batching = BatchOptions(batched=options.get("batched"), key=options.get("key"))
    return gathered(fake, "fake", replace(batching, width=real.width)).values


def _sample_function(fake: Any) -> Callable[..., Any] | None:
    """Return ``sample(n, rng)`` if ``fake`` is a generator, and None if it is rows."""
    if isinstance(fake, pd.DataFrame | pd.Series):  # these have a method called sample too
        return None
    if isinstance(fake, GAN) and fake.columns:
        return lambda n, rng: pd.DataFrame(fake.sample(n, rng), columns=list(fake.columns))
    sample = getattr(fake, "sample", fake)
    if not callable(sample):
        return None
    try:
        inspect.signature(sample.forward if is_module(sample) else sample).bind(1, None)
    except TypeError as error:
        raise InputError(
            "A generator is called as fake(n, rng), or fake.sample(n, rng), and this one takes "
            "other arguments. If it takes latents, pass a function that draws n of them from the "
            "NumPy Generator rng and returns the generated rows."
        ) from error
    return sample
