"""Collect a set's features batch by batch, check them, and keep them safe from an interruption."""

import time
from collections.abc import Sequence

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.extractors.extracted import Extracted, joined
from ganeval_numba.data.extractors.feature_cache import BATCH_SIZE, CacheEntry
from ganeval_numba.data.limits import MAX_VALUES, check_limit

#: A process that is killed outright loses this much work at most, and the batch in hand.
SECONDS_BETWEEN_PARTS = 10.0


class Gathering:
    """The features of a set of ``rows`` samples so far, starting with the parts in ``entry``."""

    def __init__(
        self,
        extractor: str,
        name: str,
        rows: int,
        row_names: Sequence[str] | None,
        entry: CacheEntry | None,
    ) -> None:
        self._extractor, self._name, self._rows, self._row_names = extractor, name, rows, row_names
        self._entry = entry
        # Arrays are filled in place, since joining them at the end would double the memory.
        self._arrays: list[FloatArray] = []
        self._tables: list[Extracted] = []
        self._unsaved: list[Extracted] = []
        self._saved_at = time.monotonic()
        self.done = 0
        for part in entry.read_parts() if entry else ():
            self._take(part)
        self._saved = self.done

    def add(self, batch: Sequence[Extracted]) -> None:
        """Take the pieces of one batch."""
        for piece in batch:
            self._take(piece)
        if self._entry and self.done % BATCH_SIZE == 0:
            self._unsaved.append(joined(batch))
            if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_PARTS:
                self.save()

    def save(self) -> None:
        """Store the whole batches that are not yet on disk."""
        if self._entry and self._unsaved:
            part = joined(self._unsaved)
            end = self._saved + len(part.features)
            self._entry.write_part(part, end)
            self._unsaved, self._saved, self._saved_at = [], end, time.monotonic()

    def result(self) -> Extracted:
        """Return the features of the whole set."""
        tables = [joined(self._tables).features] if self._tables else []
        return Extracted(*tables, *self._arrays)

    def _take(self, piece: Extracted) -> None:
        if not self.done:
            values = self._rows * piece.features.shape[1]
            check_limit(self._name, values, MAX_VALUES, "feature values")
            self._arrays = [np.empty((self._rows, p.shape[1]), p.dtype) for p in piece.arrays]
        elif piece.is_table != bool(self._tables):
            raise InputError(
                f"The extractor {self._extractor} gave named columns for only a part of "
                f"{self._name}. It must return a DataFrame of them every time, or never."
            )
        self._check(piece.arrays)
        end = self.done + len(piece.features)
        for array, part in zip(self._arrays, piece.arrays, strict=True):
            array[self.done : end] = part
        if piece.is_table:
            self._tables.append(Extracted(piece.features))
        self.done = end

    def _check(self, parts: list[FloatArray]) -> None:
        widths, expected = ([part.shape[1] for part in group] for group in (parts, self._arrays))
        finite = np.logical_and.reduce([np.isfinite(part).all(axis=1) for part in parts])
        if widths == expected and finite.all():
            return
        row, names = self.done + int(np.argmin(finite)), self._row_names
        sample = f"{names[row]!r:.80} in {self._name}" if names else f"image {row} of {self._name}"
        if widths != expected:
            now, before = (" and ".join(map(str, each)) for each in (widths, expected))
            raise InputError(
                f"The extractor {self._extractor} gave {now} features for {sample} after "
                f"{before} for earlier ones. It must resize images of different sizes."
            )
        raise InputError(
            f"The extractor {self._extractor} gave NaN or infinity for {sample}. Only a DataFrame "
            "of named measurements may have gaps."
        )
