"""The generated rows to choose from: as they were given, as they are scored, and to a critic."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ganeval_numba.base.checks import FloatArray, as_vector
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import existing_path
from ganeval_numba.data.arrays import TENSOR_SUFFIXES, read_tensors
from ganeval_numba.data.batches import Batch, joined
from ganeval_numba.data.drawing import Sampler, call_on_rows, is_module, is_sampler
from ganeval_numba.data.limits import MAX_VALUES
from ganeval_numba.data.loading import read
from ganeval_numba.data.matching import make_comparable
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import Reader
from ganeval_numba.data.streams import in_one_batch
from ganeval_numba.data.table import is_frame
from ganeval_numba.refinement.originals import Originals, keep_originals

#: The most rows that are drawn from a generator.
MOST_DRAWN = 2_000_000
# A trial batch finds a wrong shape before a slow generator has been run at length.
_TRIAL_ROWS = 256


class Pool:
    """Generated rows or a generator, with or without a critic.

    Attributes
    ----------
    samples, originals
        The rows so far: matched to the real ones, and as they were given.
    """

    def __init__(
        self,
        fake: Any,
        critic: Callable[[Any], Any] | None,
        reader: Reader,
        rng: np.random.Generator,
    ) -> None:
        self._reader, self._critic = reader, critic
        self._options = replace(reader.options, like=reader.real)
        self._name = "the generator's output" if is_sampler(fake) else "fake"
        self._sampler = Sampler(fake, "The generator", self._options) if is_sampler(fake) else None
        self._given = fake
        if self._sampler is None:
            self._take(held(fake, self._name, self._options))
        else:
            self._take(joined(list(self._sampler.batches(_TRIAL_ROWS, rng)), self._name))

    def __len__(self) -> int:
        return len(self.samples.cells)

    @property
    def generates(self) -> bool:
        """Whether more rows can be drawn."""
        return self._sampler is not None

    def grow(self, rows: int, rng: np.random.Generator) -> bool:
        """Draw until there are so many rows, within the limits; return whether any were drawn."""
        if self._sampler is None:
            return False
        size = max(np.size(self._source.values) // len(self._source), self.samples.width)
        missing = min(rows, MOST_DRAWN, MAX_VALUES // size) - len(self._source)
        if missing > 0:
            self._take(joined([self._source, *self._sampler.batches(missing, rng)], self._name))
        return missing > 0

    def logits(self, samples: Samples | None = None, source: Any = None) -> FloatArray:
        """Return the critic's logits: of the pool, or of a real set that was read from a source."""
        assert self._critic is not None
        example = self._sampler.last if self._sampler else self._given
        if self.samples.medium:
            whole = (
                self.originals
                if samples is None
                else keep_originals(source, samples, self._options)
            )
            rows = whole.contents()
        else:  # the scored columns, in the form and the order of the generated ones
            layout = self._as_read
            rows = (layout if samples is None else make_comparable(layout, samples)).to_frame()
            if is_module(self._critic) or not is_frame(example):
                rows = rows.to_numpy()
                is_flat = getattr(example, "ndim", 2) == 1 and not is_module(self._critic)
                rows = rows[:, 0] if is_flat else rows
        size = self._options.batch_size
        batches = (rows[start : start + size].copy() for start in range(0, len(rows), size))
        return np.concatenate(
            [
                as_vector(
                    call_on_rows(self._critic, batch, "logits(x)", example),
                    "The result of logits(x)",
                    size=len(batch),
                )
                for batch in batches
            ]
        )

    def _take(self, source: Any) -> None:
        self._source = source
        self._as_read = as_read = read(source, self._name, self._options)
        self.samples = self._reader.read(as_read, self._name, changes=_ALREADY_APPLIED)
        originals: Originals = keep_originals(source, as_read, self._options)
        if len(originals) != len(self):
            raise InputError(
                f"{self._name} has {len(originals):,} rows, of which {len(self):,} are samples. "
                f"Remove the others first. {' '.join(as_read.notes)}"
            )
        names = self._reader.real and self._reader.real.column_names
        self.originals = originals if as_read.is_table or not names else originals.named(names)


_ALREADY_APPLIED: dict[str, Any] = {"ignore": (), "columns": (), "types": {}, "extractor": None}


def held(source: Any, name: str, options: ReadOptions) -> Any:
    """Return a source that can be read twice, as a stream cannot."""
    if isinstance(source, str | os.PathLike):
        path = existing_path(source)
        if path.suffix.lower() not in TENSOR_SUFFIXES:
            return source
        source = read_tensors(path)
    if isinstance(source, Samples | Batch):
        return source
    # A Series of text is a column of categories, where a list of it would be texts to embed.
    is_column = hasattr(source, "to_frame") and not is_frame(source) and not options.extractor
    return in_one_batch(source.to_frame() if is_column else source, name, options)
