"""Collecting a set batch by batch, such that of images only the features are kept."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.base.checks import as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.arrays import StoredArray
from ganeval_numba.data.batches import Batch, check_form, is_array, joined
from ganeval_numba.data.extractors.choice import DEFAULT_FOR_IMAGES, load_extractor
from ganeval_numba.data.extractors.extraction import Extractor
from ganeval_numba.data.extractors.features import Extracted, joined_features
from ganeval_numba.data.images.pixels import Pixels, ValueRange
from ganeval_numba.data.images.sets import ImageArray
from ganeval_numba.data.limits import MAX_VALUES, check_limit
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.sequences import check_not_windows

_ITEMS_SEEN = 32


@dataclass(frozen=True, eq=False)
class ImageFeatures:
    """What is left of some images once the extractor has seen them."""

    extractor: Extractor
    output: Extracted
    first_picture: Pixels | None
    notes: tuple[str, ...]


class Collector:
    """The batches of one set so far. A batch that is refused leaves no trace."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self._name, self._options = name, options
        self._batches: list[Batch] = []
        self._form = ""
        self._values = 0
        self._could_be_channels = True

    def __len__(self) -> int:
        return len(self._batches)

    def add(self, batch: Batch, value_range: ValueRange = None) -> None:
        """Check and keep a batch whose memory nobody else holds, and whose range may be its own."""
        if not len(batch):
            return
        check_form(batch, self._form or batch.form, self._name)
        try:
            kept = self._reduced(
                batch, self._options.value_range if value_range is None else value_range
            )
        except InputError as error:
            where = f"Batch {len(self)} of {self._name} (counted from 0) cannot be used."
            raise InputError(f"{where} {error}") from error
        rows = kept.output.features if isinstance(kept, ImageFeatures) else kept
        values = self._values + getattr(rows, "size", 0)
        check_limit(self._name, values, MAX_VALUES, "values")
        self._batches.append(replace(batch, values=kept))
        self._form, self._values = batch.form, values
        self._could_be_channels &= _has_three_axes(batch) and len(batch) == 3

    def whole(self) -> Batch:
        """Return everything so far as one batch, of ``ImageFeatures`` if it was images."""
        first, *others = pieces = [batch.values for batch in self._batches]
        if not isinstance(first, ImageFeatures):
            return joined(self._batches, self._name)
        # One batch may happen to be bright, so a doubt about the range stands if all raise it.
        notes = tuple(note for note in first.notes if all(note in each.notes for each in others))
        output = joined_features([piece.output for piece in pieces])
        doubt = (
            f"Each batch of {self._name} was read as 3 grey images. If it is one colour image, the "
            "scores are wrong: give it as image[None]."
        )
        whole = joined(self._batches, self._name, replace(first, output=output, notes=notes))
        return whole.noted(doubt * self._could_be_channels)

    def _reduced(self, batch: Batch, value_range: ValueRange) -> Any:
        values = batch.values
        if self._options.sequence:
            return values
        if batch.has_images and not (self._options.has_steps and _has_three_axes(batch)):
            if _has_three_axes(batch) and not self._batches:
                check_grey_images(values, self._name, self._options)
            return self._features_of(ImageArray(values, self._name, value_range))
        if is_array(values) and not values.dtype.names:
            as_samples(values.reshape(len(values), -1), "It", keep_float32=True)
        return values

    def _features_of(self, images: ImageArray) -> ImageFeatures:
        if not self._batches:
            chosen = self._options.extractor
            extractor = load_extractor(DEFAULT_FOR_IMAGES if chosen is None else chosen)
            output = extractor.extract(images, self._name)
            return ImageFeatures(extractor, output, images.picture(0), images.notes)
        first = self._batches[0].values
        output = first.extractor.extract(images, self._name)
        found, expected = ([part.shape[1] for part in e.arrays] for e in (output, first.output))
        if found != expected:
            raise InputError(
                f"The extractor {first.extractor.name} gave rows of widths {found} after "
                f"{expected} for earlier batches. It must resize images of different sizes."
            )
        return ImageFeatures(first.extractor, output, None, images.notes)


def _has_three_axes(batch: Batch) -> bool:
    return getattr(batch.values, "ndim", 0) == 3


def check_grey_images(array: NDArray[Any] | StoredArray, name: str, options: ReadOptions) -> None:
    """Refuse three axes that may be series, unless images were asked for."""
    if options.extractor is None and not (options.like and options.like.medium):
        items = array.rows() if isinstance(array, StoredArray) else iter(array)
        check_not_windows(np.array(list(islice(items, _ITEMS_SEEN))), array.shape, name)
