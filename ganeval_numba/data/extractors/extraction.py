"""Stream images or texts through an extractor."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any, Literal

import numpy as np

from ganeval_numba.base.concurrency import exclusive, fork_safe
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.data.extractors.features import BATCH_SIZE, CacheEntry, Extracted, Gathering
from ganeval_numba.data.images.pixels import Pixels, stack_images
from ganeval_numba.data.images.sets import ImageArray, ImageSet
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Samples

_PIXELS_PER_STACK = 1 << 24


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
    # Raised when its features are corrected, so that those in the cache are no longer found.
    _cache_edition: int = field(default=0, repr=False)
    # Raises if the fingerprint no longer holds. It is told whether the cache is about to be used.
    _verify: Callable[[bool], None] = field(default=lambda _: None, repr=False)
    # Whether image files are read as the published protocols read them: see ``pixels.decode``.
    _is_protocol: bool = field(default=False, repr=False)
    # Makes it again, so that it can be pickled although its parts cannot.
    _recipe: Callable[[], "Extractor"] | None = field(default=None, repr=False, compare=False)

    def __reduce__(self) -> Any:
        return (self._recipe, ()) if self._recipe else super().__reduce__()

    def __call__(self, samples: Any, *, value_range: tuple[float, float] | None = None) -> Any:
        """Return the features of a batch of images or a list of texts, one row for each.

        They are an array, or a DataFrame if the extractor names its measurements.
        """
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
        cache = cache and self._cacheable
        self._verify(cache)
        if not cache:
            return self._run(samples, name, progress, None)
        value_range = samples.value_range if isinstance(samples, ImageSet) else None
        entry = CacheEntry(
            self.fingerprint + "+" * (self._cache_edition + self._is_protocol), value_range
        )
        hashed = entry.hashing(_contents(samples, 0))
        for _ in progress_bar(
            hashed, label=f"Reading {name}", enabled=progress, total=len(samples)
        ):
            pass
        if cached := entry.read():
            return cached
        extracted = self._run(samples, name, progress, entry)
        entry.write(extracted)
        return extracted

    def as_samples(
        self, extracted: Extracted, name: str, options: ReadOptions, **of_rows: Any
    ) -> Samples:
        """Return features as a set, and named measurements as a table read with ``options``.

        ``of_rows`` are further fields of the set, such as ``labels``, ``picture`` and ``notes``.
        """
        known = {"extractor": self.name, "fingerprint": self.fingerprint, **of_rows}
        known["probabilities"] = extracted.probabilities
        if not extracted.is_table:
            return Samples.of_array(name, extracted.features, **known)
        from ganeval_numba.data.tables.frames import from_frame  # pandas is slow to import

        if extracted.features.isna().all(axis=None):
            raise InputError(
                f"The extractor {self.name} measured nothing in any sample of {name}. Check "
                "that it suits them, and the value_range of images that are not 8-bit."
            )
        # Labels are a measurement only if there is one of that name: an npz file has them too.
        has_labels = options.labels in extracted.features.columns
        table = from_frame(
            extracted.features, name, options if has_labels else replace(options, labels=None)
        )
        known["notes"] = (*known.get("notes", ()), *table.notes)
        known |= {"labels": table.labels} if has_labels else {}
        return replace(table, **known)

    def _run(
        self, samples: ImageSet | list[str], name: str, progress: bool, entry: CacheEntry | None
    ) -> Extracted:
        row_names = samples.row_names if isinstance(samples, ImageSet) else samples
        gathering = Gathering(self.name, name, len(samples), row_names, entry)
        contents = _contents(samples, gathering.done)
        if entry:  # hashed again as they are used, in case a training run is still rewriting them
            entry.rewind(gathering.done)
            contents = entry.hashing(contents)
        if isinstance(samples, ImageSet):
            with exclusive("model loading"), fork_safe():
                prepare = self._preparer()
            batches = _decoded_batches(
                samples, enumerate(contents, gathering.done), prepare, self._is_protocol
            )
        else:
            batches = iter(lambda: list(islice(contents, BATCH_SIZE)), [])
        left = len(samples) - gathering.done
        label = f"Features of {name}" + f", resumed after {gathering.done:,}" * bool(gathering.done)
        try:
            with progress_bar(label=label, enabled=progress, total=left) as bar:
                for batch in batches:
                    gathering.add(self._pieces(batch))
                    bar.update(len(batch))
        except BaseException:
            gathering.save()
            raise
        return gathering.result()

    def _pieces(self, batch: list[Any]) -> list[Extracted]:
        # Hooks and tokenisers keep state during a pass, so a network takes one batch at a time.
        with exclusive(f"extractor {self.fingerprint}"), fork_safe():
            return list(self._forward(batch))


def is_texts(samples: Any) -> bool:
    """Whether ``samples`` is a list, tuple or 1-D array of strings."""
    listed = isinstance(samples, list | tuple) or getattr(samples, "ndim", 0) == 1
    return listed and len(samples) > 0 and all(isinstance(item, str) for item in samples)


def stacks_of_one_size(images: Sequence[Pixels]) -> Iterator[Pixels]:
    """Stack neighbours of equal size, in order, but only a few large images at a time."""
    for (height, width, _), group in groupby(images, key=np.shape):
        while stack := list(islice(group, max(1, _PIXELS_PER_STACK // (height * width)))):
            yield np.stack(stack)


def _contents(samples: ImageSet | list[str], start: int) -> Iterator[Any]:
    return samples.contents(start) if isinstance(samples, ImageSet) else iter(samples[start:])


def _decoded_batches(
    images: ImageSet,
    numbered: Iterator[tuple[int, Any]],
    prepare: Callable[[Pixels], Any],
    as_stored: bool,
) -> Iterator[list[Any]]:
    """Yield prepared batches, decoding the next in threads while the caller works on one."""

    def work(item: tuple[int, Any]) -> Any:
        row, content = item
        return prepare(images.decode(content, row, as_stored=as_stored))

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        pending = pool.map(work, list(islice(numbered, BATCH_SIZE)))
        while batch := list(pending):
            pending = pool.map(work, list(islice(numbered, BATCH_SIZE)))
            yield batch
