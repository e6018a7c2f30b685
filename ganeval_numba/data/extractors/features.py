"""What an extractor returns: rows of features, or a table of named measurements."""

import hashlib
import json
import numbers
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.base.checks import FloatArray, as_numbers
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.storage import cache_directory, read_arrays, write_arrays
from ganeval_numba.data.images.pixels import ValueRange
from ganeval_numba.data.limits import MAX_VALUES, check_limit
from ganeval_numba.data.table import is_frame


class Extracted(NamedTuple):
    """Features, and class probabilities if the extractor has a classifier head.

    ``features`` is an array of shape (rows, features), or a DataFrame of named measurements.
    """

    features: Any
    probabilities: FloatArray | None = None

    @property
    def is_table(self) -> bool:
        """Whether the features are named measurements."""
        return is_frame(self.features)

    @property
    def arrays(self) -> list[FloatArray]:
        """The parts that are arrays of numbers."""
        return [part for part in self if isinstance(part, np.ndarray)]


def as_extracted(output: Any, rows: int, name: str) -> Extracted:
    """Check what a callable returned: features, or a pair of features and probabilities."""

    def checked(part: Any, *, is_table: bool = False) -> Any:
        label = f"The output of {name}"
        values = _cells(part, label) if is_table else as_numbers(part, label, keep_float32=True)
        if values.shape[:1] != (rows,) or not (is_table or values.size):
            raise InputError(
                f"The extractor {name} must return one row for each of {rows} samples, but it "
                f"returned shape {values.shape}."
            )
        return values if is_table else values.reshape(rows, -1)

    features, *others = output if isinstance(output, tuple) and len(output) == 2 else [output]
    return Extracted(checked(features, is_table=_names_columns(features)), *map(checked, others))


def joined_features(pieces: Sequence[Extracted]) -> Extracted:
    """Put pieces end to end. A measurement that some of them lack has gaps there."""

    def join(parts: Sequence[Any]) -> Any:
        if is_frame(parts[0]):
            return table_of([row for part in parts for row in rows_of(part)])
        return None if parts[0] is None else np.concatenate(parts)

    return Extracted(*map(join, zip(*pieces, strict=True)))


def rows_of(table: Any) -> list[dict[str, Any]]:
    """Return a table's rows as plain Python values, with None for each gap."""
    cells = np.where(table.isna().to_numpy(bool), None, table.astype(object).to_numpy())
    names = list(map(str, table.columns))
    return [dict(zip(names, map(_plain, row), strict=True)) for row in cells]


def table_of(rows: list[dict[str, Any]]) -> Any:
    """Return the DataFrame of :func:`rows_of`, whose kinds of column follow from their values."""
    import pandas as pd  # slow to import

    return pd.DataFrame(rows, index=range(len(rows)))


def _names_columns(output: Any) -> bool:
    # A frame of no columns at all comes from a batch in which nothing could be measured.
    columns = list(output.columns) if is_frame(output) else [0]
    return not columns or columns != list(range(len(columns)))


def _cells(frame: Any, label: str) -> Any:
    """Return the measurements as numbers, truth values and words, which any batch reads alike."""
    frame = frame if hasattr(frame, "iloc") else frame.to_pandas()
    names = list(map(str, frame.columns))
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{label} has two columns called {repeated[0]!r}. Rename one.")
    rows = rows_of(frame)
    for name, cell in (item for row in rows for item in row.items()):
        if not isinstance(cell, numbers.Real | str | None):
            raise InputError(
                f"{label} has {cell!r:.60} in its column {name!r}. A measurement must be one "
                "number, a truth value, a word, or None for a gap."
            )
    return table_of(rows)


def _plain(cell: Any) -> Any:
    return cell.item() if getattr(cell, "ndim", None) == 0 else cell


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
            self._unsaved.append(joined_features(batch))
            if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_PARTS:
                self.save()

    def save(self) -> None:
        """Store the whole batches that are not yet on disk."""
        if self._entry and self._unsaved:
            part = joined_features(self._unsaved)
            end = self._saved + len(part.features)
            self._entry.write_part(part, end)
            self._unsaved, self._saved, self._saved_at = [], end, time.monotonic()

    def result(self) -> Extracted:
        """Return the features of the whole set."""
        tables = [joined_features(self._tables).features] if self._tables else []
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
