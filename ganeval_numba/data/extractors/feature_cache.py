"""Extracted features on disk, found by the samples' content and the extractor's fingerprint.

A long extraction also leaves parts, from which it resumes if it is interrupted. A part holds some
consecutive rows, and is found by the content of all the samples up to its last one.
"""

import hashlib
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.storage import cache_directory, read_arrays, write_arrays
from ganeval_numba.data.extractors.extracted import Extracted, rows_of, table_of
from ganeval_numba.data.image_checks import ValueRange

#: Samples pass through an extractor this many at a time, so a part ends at a multiple of it.
BATCH_SIZE = 32

_KIND = "ganeval features"
# Raise this whenever the rules for decoding or preprocessing change for every extractor.
_VERSION = 1


class CacheEntry:
    """The place for the features of the samples that have passed through :meth:`hashing`."""

    def __init__(self, identity: str, value_range: ValueRange) -> None:
        self._hash = hashlib.sha256(f"{_VERSION} {identity} {value_range}".encode())
        self._hash_after = {0: self._hash.copy()}  # by the number of samples, at each batch's end
        self._count = 0
        self._is_writable = True

    def hashing(self, contents: Iterable[Any]) -> Iterator[Any]:
        """Yield each array, text or file's bytes after adding it to the key."""
        for content in contents:
            if isinstance(content, np.ndarray):
                form, data = f"{content.dtype.str}{content.shape}", content.tobytes()
            else:
                form, data = "", content.encode() if isinstance(content, str) else content
            self._hash.update(f"{form}{len(data)}:".encode())
            self._hash.update(data)
            self._count += 1
            if self._count % BATCH_SIZE == 0:
                self._hash_after[self._count] = self._hash.copy()
            yield content

    def rewind(self, count: int) -> None:
        """Forget all samples but the first ``count``, which make whole batches."""
        self._hash, self._count = self._hash_after[count].copy(), count

    def read(self) -> Extracted | None:
        """Return the features of all the samples, or None if they are absent or damaged."""
        return _read(self._path())

    def write(self, extracted: Extracted) -> None:
        """Store the features of all the samples in place of their parts."""
        self._write(self._path(), extracted)
        for count in self._hash_after if self._is_writable else ():
            with suppress(OSError):
                self._part_path(count).unlink()

    def read_parts(self) -> Iterator[Extracted]:
        """Yield the stored features of the first samples, for as far as they have no hole."""
        done = 0
        for count in self._hash_after:
            part = _read(self._part_path(count))
            if part and done + len(part.features) == count:
                done = count
                yield part

    def write_part(self, part: Extracted, end: int) -> None:
        """Store the features of the samples just before number ``end``, which ends a batch."""
        self._write(self._part_path(end), part)

    def _write(self, path: Path, extracted: Extracted) -> None:
        arrays = {name: part for name, part in extracted._asdict().items() if part is not None}
        if extracted.is_table:
            text = json.dumps(rows_of(arrays.pop("features")))
            arrays["table"] = np.frombuffer(text.encode(), np.uint8)
        try:
            if self._is_writable:
                write_arrays(path, arrays, kind=_KIND, version=_VERSION)
        except InputError as error:
            self._is_writable = False
            warnings.warn(f"The features were not cached. {error}", GanevalWarning, stacklevel=3)

    def _path(self) -> Path:
        return cache_directory("features") / f"{self._hash.hexdigest()}.npz"

    def _part_path(self, end: int) -> Path:
        return cache_directory("features") / f"{self._hash_after[end].hexdigest()}.part.npz"


def _read(path: Path) -> Extracted | None:
    try:
        arrays = read_arrays(path, kind=_KIND, version=_VERSION)
    except InputError:
        return None
    if "table" in arrays:
        arrays["features"] = table_of(json.loads(arrays["table"].tobytes()))
    return Extracted(arrays["features"], arrays.get("probabilities"))
