"""Stream images or texts through an extractor."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any, Literal, NamedTuple

import numpy as np

from ganeval_numba.core.checks import FloatArray, as_numbers
from ganeval_numba.core.concurrency import exclusive, fork_safe
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.image_checks import stack_images
from ganeval_numba.core.progress import progress_bar
from ganeval_numba.inputs.extractors.feature_cache import CacheEntry
from ganeval_numba.inputs.images.pictures import Pixels
from ganeval_numba.inputs.images.sets import ImageArray, ImageSet
from ganeval_numba.inputs.limits import MAX_VALUES, check_limit

BATCH_SIZE = 32
_PIXELS_PER_STACK = 1 << 24


class Extracted(NamedTuple):
    """Features, and class probabilities if the extractor has a classifier head."""

    features: FloatArray
    probabilities: FloatArray | None = None


@dataclass(frozen=True)
class Extractor:
    """Turns images or texts into features. Get one from :func:`load_extractor`.

    Attributes
    ----------
    name
        What results call it.
    fingerprint
        Equal for two extractors only if their features compare.
    takes
        ``"images"`` or ``"texts"``; None for a callable, which gets whichever is loaded.
    """

    name: str
    fingerprint: str
    takes: Literal["images", "texts"] | None
    # From a list of prepared samples to their features, in one piece or several.
    _forward: Callable[[list[Any]], Iterable[Extracted]] = field(repr=False)
    # Loads the model, if need be, and returns the step that worker threads apply to each image.
    _preparer: Callable[[], Callable[[Pixels], Any]] = field(default=lambda: np.asarray, repr=False)
    _cacheable: bool = field(default=True, repr=False)

    def __call__(
        self, samples: Any, *, value_range: tuple[float, float] | None = None
    ) -> FloatArray:
        """Return the features, shape (rows, features), of a batch of images or a list of texts."""
        if is_texts(samples):
            return self.extract(list(samples), "texts").features
        images = ImageArray(stack_images(samples, "images"), "images", value_range)
        return self.extract(images, "images").features

    def extract(
        self,
        samples: ImageSet | list[str],
        name: str,
        *,
        cache: bool = False,
        progress: bool = False,
    ) -> Extracted:
        """Return a set's features, from the cache if it holds those of the same content."""
        kind = "images" if isinstance(samples, ImageSet) else "texts"
        if self.takes not in (None, kind):
            raise InputError(
                f"{name} holds {kind}, but the extractor {self.name} is for {self.takes}."
            )
        if not (cache and self._cacheable):
            return self._run(samples, _contents(samples), name, progress)
        value_range = samples.value_range if isinstance(samples, ImageSet) else None
        entry = CacheEntry(self.fingerprint, value_range)
        hashed = entry.hashing(_contents(samples))
        for _ in progress_bar(
            hashed, label=f"Reading {name}", enabled=progress, total=len(samples)
        ):
            pass
        if cached := entry.read():
            return Extracted(cached["features"], cached.get("probabilities"))
        # Hashed again as they are used, in case a training run is still rewriting the files.
        entry = CacheEntry(self.fingerprint, value_range)
        extracted = self._run(samples, entry.hashing(_contents(samples)), name, progress)
        entry.write(extracted._asdict())
        return extracted

    def _run(
        self, samples: ImageSet | list[str], contents: Iterator[Any], name: str, progress: bool
    ) -> Extracted:
        if isinstance(samples, ImageSet):
            with exclusive("model loading"), fork_safe():
                batches = _decoded_batches(samples, contents, self._preparer())
        else:
            batches = iter(lambda: list(islice(contents, BATCH_SIZE)), [])
        outputs: list[FloatArray] = []
        done = 0
        with progress_bar(label=f"Features of {name}", enabled=progress, total=len(samples)) as bar:
            for piece in (piece for batch in batches for piece in self._pieces(batch)):
                parts = [part for part in piece if part is not None]
                if not outputs:
                    check_limit(
                        name, len(samples) * parts[0].shape[1], MAX_VALUES, "feature values"
                    )
                    outputs = [np.empty((len(samples), p.shape[1]), p.dtype) for p in parts]
                self._check(parts, outputs, samples, name, done)
                for output, part in zip(outputs, parts, strict=True):
                    output[done : done + len(part)] = part
                done += len(parts[0])
                bar.update(len(parts[0]))
        return Extracted(*outputs)

    def _pieces(self, batch: list[Any]) -> list[Extracted]:
        # Hooks and tokenisers keep state during a pass, so a network takes one batch at a time.
        with exclusive(f"extractor {self.fingerprint}"), fork_safe():
            return list(self._forward(batch))

    def _check(
        self,
        parts: list[FloatArray],
        outputs: list[FloatArray],
        samples: ImageSet | list[str],
        name: str,
        done: int,
    ) -> None:
        widths, expected = ([part.shape[1] for part in group] for group in (parts, outputs))
        finite = np.logical_and.reduce([np.isfinite(part).all(axis=1) for part in parts])
        if widths == expected and finite.all():
            return
        row = done + int(np.argmin(finite))
        names = samples.row_names if isinstance(samples, ImageSet) else samples
        sample = f"{names[row]!r:.80} in {name}" if names else f"image {row} of {name}"
        if widths != expected:
            raise InputError(
                f"The extractor {self.name} gave {widths[0]} features for {sample} after "
                f"{expected[0]} for earlier ones. It must resize images of different sizes."
            )
        raise InputError(f"The extractor {self.name} gave NaN or infinity for {sample}.")


def is_texts(samples: Any) -> bool:
    """Whether ``samples`` is a list, tuple or 1-D array of strings."""
    listed = isinstance(samples, list | tuple) or getattr(samples, "ndim", 0) == 1
    return listed and len(samples) > 0 and all(isinstance(item, str) for item in samples)


def stacks_of_one_size(images: Sequence[Pixels]) -> Iterator[Pixels]:
    """Stack neighbours of equal size, in order, but only a few large images at a time."""
    for (height, width, _), group in groupby(images, key=np.shape):
        while stack := list(islice(group, max(1, _PIXELS_PER_STACK // (height * width)))):
            yield np.stack(stack)


def as_extracted(output: Any, rows: int, name: str) -> Extracted:
    """Check what a callable returned: features, or a pair of features and probabilities."""
    pair = isinstance(output, tuple) and len(output) == 2
    arrays = [
        as_numbers(part, f"The output of {name}", keep_float32=True)
        for part in (output if pair else [output])
    ]
    for array in arrays:
        if array.shape[:1] != (rows,) or not array.size:
            raise InputError(
                f"The extractor {name} must return one row for each of {rows} samples, but it "
                f"returned shape {array.shape}."
            )
    return Extracted(*(array.reshape(rows, -1) for array in arrays))


def _contents(samples: ImageSet | list[str]) -> Iterator[Any]:
    return samples.contents() if isinstance(samples, ImageSet) else iter(samples)


def _decoded_batches(
    images: ImageSet, contents: Iterator[Any], prepare: Callable[[Pixels], Any]
) -> Iterator[list[Any]]:
    """Yield prepared batches, decoding the next in threads while the caller works on one."""

    def work(item: tuple[int, Any]) -> Any:
        row, content = item
        return prepare(images.decode(content, row))

    numbered = enumerate(contents)
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        pending = pool.map(work, list(islice(numbered, BATCH_SIZE)))
        while batch := list(pending):
            pending = pool.map(work, list(islice(numbered, BATCH_SIZE)))
            yield batch
