"""From a DataLoader, a Dataset, a list or any other iterable to batches.

An item of shape (64, 64) may be a batch of rows or one grey image. Where the source does not say
which, the first item decides for all, and a note reports any reading that was open to doubt.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ganeval_numba.base.checks import as_array
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.batches import (
    Batch,
    Parts,
    as_batch,
    check_form,
    copied,
    is_array,
    is_record,
    joined,
    split,
)
from ganeval_numba.data.drawing import drawn_batches, is_sampler
from ganeval_numba.data.images.pixels import CHANNELS, ROUNDING
from ganeval_numba.data.loaders import for_scoring, is_one_set
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.table import is_frame

#: Beyond these, an iterable without a length is taken for endless, unless ``n`` is given.
MAX_UNCOUNTED_ROWS, MAX_UNCOUNTED_WIDE_ROWS = 1_000_000, 100_000
_WIDE_ROW = 256  # values
_SMALLEST_USUAL_IMAGE = 16  # pixels a side


class _Reading(NamedTuple):
    """Whether each item is a batch, and a note if that is a guess."""

    is_batched: bool
    note: str = ""


def is_stream(source: Any) -> bool:
    """Whether samples must be drawn from ``source``, or read from it one item after another."""
    protocols = ("__array__", "__array_interface__", "detach", "toarray")
    if isinstance(source, Sequence | Mapping | Set | Batch) or is_frame(source):
        return False
    if any(hasattr(source, protocol) for protocol in protocols):
        return False
    return isinstance(source, Iterable) or _is_indexed(source) or is_sampler(source)


def batches_of(source: Any, name: str, options: ReadOptions) -> Iterator[Batch]:
    """Yield one or more batches, none of them empty, that share no memory with the source."""
    if is_sampler(source) and not (isinstance(source, Iterable) or _is_indexed(source)):
        return drawn_batches(source, name, options)
    source, note = for_scoring(source, name)
    batches = _counted(_read(source, name, options), name, options.n, _has_length(source))
    return (batch.noted(note) for batch in batches)


def in_one_batch(source: Any, name: str, options: ReadOptions) -> Batch:
    """Return all of a source. An array, a table or a plain list of samples is left as it is."""
    if isinstance(source, Batch):
        return source
    if isinstance(source, Mapping) or _is_labelled_batch(source):
        return as_batch(split(source, name, options), name)
    if not is_stream(source):
        reading = _read_list(source, name, options)
        if not reading.is_batched:
            return Batch(source).noted(reading.note)
    batches: list[Batch] = []
    for batch in batches_of(source, name, options):
        batches.append(batch)
        check_form(batch, batches[0].form, name)
    return joined(batches, name)


def lists_batches(source: Sequence[Any], options: ReadOptions) -> bool:
    """Whether the items of a list would be read as batches, and not as single samples."""
    return _read_list(source, "The list", options).is_batched


def _is_indexed(source: Any) -> bool:
    """Whether it is a map-style Dataset, whose items are single samples."""
    return _has_items(source) and not isinstance(source, Iterable)


def _has_items(source: Any) -> bool:
    return hasattr(source, "__getitem__") and hasattr(source, "__len__")


def _is_bare_list(source: Any) -> bool:
    """Whether its items can be read a second time, and have no labels with them."""
    if not _has_items(source) or is_one_set(source) or isinstance(source, Iterator):
        return False
    first = next(iter(source))
    return not (is_record(first) or isinstance(first, Mapping))


def _has_length(source: Any) -> bool:
    try:
        len(source)
    except TypeError:  # also from a DataLoader over a Dataset without one
        return False
    return True


def _is_labelled_batch(source: Any) -> bool:
    """Whether it is one batch as a DataLoader gives it: (samples, labels)."""
    if not is_record(source) or len(source) != 2:
        return False
    samples, labels = source
    if not getattr(samples, "shape", ())[1:] or not hasattr(labels, "__len__"):
        return False
    return len(getattr(labels, "shape", [0])) == 1 and len(labels) == len(samples)


def _read_list(source: Any, name: str, options: ReadOptions) -> _Reading:
    """Say whether a list must be read item by item: it holds batches, or labelled samples."""
    if not isinstance(source, Sequence) or isinstance(source, str | memoryview) or not source:
        return _Reading(False)
    first = source[0]
    if is_array(first):
        return _guess(copied(first, name), name, options, source)
    if isinstance(first, list | tuple) and first:
        if isinstance(first[0], str):  # texts, or else a table's row
            return _Reading(bool(options.batched or options.extracts))
        if is_array(first[0]) and not first[0].ndim:  # a row of numbers, each a tensor
            return _Reading(bool(options.batched))
        holds_samples = is_array(first[0]) or isinstance(first[0], Image.Image)
        return _Reading(is_frame(first[0]) or holds_samples or bool(options.batched))
    return _Reading(isinstance(first, Mapping) or is_frame(first))


def _read(source: Any, name: str, options: ReadOptions) -> Iterator[Batch]:
    is_loader = getattr(source, "batch_sampler", None) is not None
    collation = getattr(getattr(source, "collate_fn", None), "__name__", "")
    is_collated = is_loader and collation in ("default_collate", "collate_rows")
    items = map(source.__getitem__, range(len(source))) if _is_indexed(source) else source
    parts: Iterator[Parts] = (split(item, name, options, is_collated=is_collated) for item in items)
    if (first := next(parts, None)) is None:
        return
    parts, example = chain([first], parts), copied(first.values, name)
    if is_loader or isinstance(first.values, Image.Image):
        reading = _Reading(is_loader)
    elif _is_indexed(source):
        reading = _Reading(is_frame(example) or np.ndim(example) > 3)
    elif isinstance(first.values, list) and any(isinstance(x, Image.Image) for x in first.values):
        reading = _Reading(True)
    else:
        reading = _guess(example, name, options, source if _is_bare_list(source) else ())
    batches: Iterator[Batch]
    if reading.is_batched:
        batches = (as_batch(each, name) for each in parts)
    else:
        batches = _collated(parts, name, options, np.shape(example) if reading.note else None)
    yield from (batch.noted(reading.note) for batch in batches if len(batch))


def _guess(first: Any, name: str, options: ReadOptions, listed: Sequence[Any]) -> _Reading:
    """Tell batches from single samples by the first item, and by all if they are ``listed``."""
    if not is_array(first):
        return _Reading(not isinstance(first, str))
    shape = first.shape
    if len(shape) not in (1, 2, 3):
        return _Reading(len(shape) > 3)
    if options.batched is not None:
        return _Reading(options.batched)
    if options.sequence:
        return _Reading(len(shape) == 3)
    if len(shape) < 3 and shape[-1] == options.width:
        # An image may happen to be as wide as its extractor's rows of features.
        if len(shape) == 1 or not (options.extracts and _has_pixels(first, options, listed)):
            return _Reading(len(shape) == 2)
        is_batched, is_doubtful = False, not _has_image_type(first)
    elif len(shape) == 1:
        is_batched = options.width == 1
        is_doubtful = is_batched or not listed
    elif len(shape) == 2:
        is_batched = not _is_grey_image(first, options, listed)
        could_be_one = min(shape) >= _SMALLEST_USUAL_IMAGE or shape[1] == 1
        could_be_one |= bool(listed) and _has_pixels(first, options, listed)
        is_doubtful = could_be_one if is_batched else not options.extracts
    else:
        is_batched = shape[0] not in CHANNELS and shape[2] not in CHANNELS
        is_doubtful = shape[0] in CHANNELS[1:] and not listed
    reading = "a batch" if is_batched else "one row" if len(shape) == 1 else "one image"
    note = (
        f"The first item of {name} has shape {shape}, and each item was read as {reading}. If each "
        f"is {'one sample' if is_batched else 'a batch'}, pass batched={not is_batched}."
    )
    return _Reading(is_batched, Note(note, "batches_guessed") if is_doubtful else "")


def _is_grey_image(first: NDArray[Any], options: ReadOptions, listed: Sequence[Any]) -> bool:
    if not _could_be_grey(first, listed):
        return False
    is_declared = options.extracts or _has_image_type(first)
    if listed and _has_pixels(first, options, listed):
        return is_declared or first.shape[1] > 2  # two columns are points in the plane
    is_square = first.shape[0] == first.shape[1]
    if min(first.shape) < (4 if is_square else 5):
        return False
    if options.value_range is not None or _has_image_type(first):
        return True
    return (is_square or options.extracts) and bool(first.min() >= -1)


def _could_be_grey(first: NDArray[Any], listed: Sequence[Any]) -> bool:
    """Whether it holds numbers, in a list that has no short last batch."""
    is_even = all(len(item) == len(first) for item in listed if hasattr(item, "__len__"))
    return first.dtype.kind in "biuf" and is_even


def _has_pixels(first: NDArray[Any], options: ReadOptions, listed: Sequence[Any]) -> bool:
    """Whether the items, stacked, are grey images that need no further option to be read."""
    if first.shape[1] in CHANNELS or not _could_be_grey(first, listed):
        return False
    if options.value_range is not None or _has_image_type(first):
        return True
    items = (as_array(item, "An item of the list") for item in listed or [first])
    return all(item.dtype.kind in "biuf" and _is_from_0_to_1(item) for item in items)


def _has_image_type(item: NDArray[Any]) -> bool:
    return item.dtype.name in ("uint8", "uint16")


def _is_from_0_to_1(item: NDArray[Any]) -> bool:
    return bool(item.size) and bool(item.min() >= -ROUNDING and item.max() <= 1 + ROUNDING)


def _collated(
    samples: Iterator[Parts], name: str, options: ReadOptions, guessed: tuple[int, ...] | None
) -> Iterator[Batch]:
    """Stack neighbours of one shape and type. ``guessed`` is the shape taken for one sample."""

    def kept(sample: Parts) -> Parts:
        label = sample.labels
        label = copied(label, name) if is_array(label) else label
        return Parts(copied(sample.values, name), label, sample.note)

    def form(sample: Parts) -> tuple[tuple[int, ...], Any]:
        return getattr(sample.values, "shape", ()), getattr(sample.values, "dtype", None)

    for (shape, _), group in groupby(map(kept, samples), key=form):
        if guessed and shape != guessed and shape[1:] == guessed[1:]:
            raise InputError(
                f"{name} gave an item of shape {shape} after {guessed}. Pass batched=True if each "
                "is a batch, or batched=False if each is one sample."
            )
        while some := list(islice(group, options.batch_size)):
            values, labels, notes = zip(*some, strict=True)
            has_labels = any(label is not None for label in labels)
            yield as_batch(Parts(values, labels if has_labels else None, notes[0]), name)


def _counted(
    batches: Iterator[Batch], name: str, n: int | None, has_length: bool
) -> Iterator[Batch]:
    """Read all of a source that has a length. Of any other, read ``n`` rows or to its end."""
    rows, last = 0, None
    for last in batches:
        rows += len(last)
        if not has_length and n is not None and rows >= n:
            note = f"Of {name}, the first {n:,} samples were used."
            yield last.head(len(last) - (rows - n)).noted(Note(note, "first_samples"))
            return
        if not has_length and n is None:
            _check_not_endless(last, rows, name)
        yield last
    if last is None:
        raise InputError(
            f"{name} gave no samples. An iterator can be read only once: if this one has been "
            "used, make a new one."
        )


def _check_not_endless(batch: Batch, rows: int, name: str) -> None:
    is_wide = isinstance(batch.values, list) or batch.values.size > _WIDE_ROW * len(batch)
    if rows > (limit := MAX_UNCOUNTED_WIDE_ROWS if is_wide else MAX_UNCOUNTED_ROWS):
        raise InputError(
            f"{name} has no length and gave more than {limit:,} samples, so it may be endless. "
            "Pass the most that you want as n, to evaluate or to load_samples."
        )
