"""Extracted features on disk, found by the samples' content and the extractor's fingerprint."""

import hashlib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.core.errors import GanevalWarning, InputError
from ganeval_numba.core.image_checks import ValueRange
from ganeval_numba.core.storage import cache_directory, read_arrays, write_arrays

_KIND = "ganeval features"
# Raise this whenever the rules for decoding or preprocessing change.
_VERSION = 1


class CacheEntry:
    """The place for the features of the samples that have passed through :meth:`hashing`."""

    def __init__(self, fingerprint: str, value_range: ValueRange) -> None:
        self._hash = hashlib.sha256(f"{_VERSION} {fingerprint} {value_range}".encode())

    def hashing(self, contents: Iterable[Any]) -> Iterator[Any]:
        """Yield each array, text or file's bytes after adding it to the key."""
        for content in contents:
            if isinstance(content, np.ndarray):
                form, data = f"{content.dtype.str}{content.shape}", content.tobytes()
            else:
                form, data = "", content.encode() if isinstance(content, str) else content
            self._hash.update(f"{form}{len(data)}:".encode())
            self._hash.update(data)
            yield content

    def read(self) -> dict[str, FloatArray] | None:
        """Return the stored arrays, or None if they are absent or damaged."""
        try:
            return read_arrays(self._path(), kind=_KIND, version=_VERSION)
        except InputError:
            return None

    def write(self, arrays: Mapping[str, FloatArray | None]) -> None:
        """Store the arrays that are not None. A failure is only a warning."""
        present = {name: array for name, array in arrays.items() if array is not None}
        try:
            write_arrays(self._path(), present, kind=_KIND, version=_VERSION)
        except InputError as error:
            warnings.warn(f"The features were not cached. {error}", GanevalWarning, stacklevel=2)

    def _path(self) -> Path:
        return cache_directory("features") / f"{self._hash.hexdigest()}.npz"
