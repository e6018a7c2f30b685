"""From whatever holds a set of samples to its features."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.checks import Seed, as_labels, as_rng, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Note
from ganeval_numba.base.storage import PathLike, existing_path
from ganeval_numba.data.arrays import (
    LABEL_KEYS,
    PROBABILITY_KEYS,
    TENSOR_SUFFIXES,
    StoredArray,
    choose_key,
    list_keys,
    read_tensors,
)
from ganeval_numba.data.batches import Batch
from ganeval_numba.data.chains import from_chains
from ganeval_numba.data.collecting import Collector, ImageFeatures, check_grey_images
from ganeval_numba.data.extractors.choice import (
    DEFAULT_FOR_IMAGES,
    DEFAULT_FOR_TEXTS,
    load_extractor,
)
from ganeval_numba.data.extractors.extraction import is_texts
from ganeval_numba.data.images.pixels import IMAGE_SUFFIXES, stack_images
from ganeval_numba.data.images.sets import ImageArray, ImageFiles, ImageSet, holds_images
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.reference_batch import statistics_alone, with_statistics
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sequences import from_long_table, steps_of
from ganeval_numba.data.stored_samples import holds_sets, read_real_set
from ganeval_numba.data.streams import batches_of, in_one_batch, is_stream
from ganeval_numba.data.table import is_frame
from ganeval_numba.data.text import (
    ARROW_FORMATS,
    DECOMPRESSORS,
    TEXT_SUFFIXES,
    read_lines,
    table_parts,
    zipped_texts,
)

Source: TypeAlias = PathLike | Samples | ArrayLike | Iterable[Any] | Callable[..., Any] | Batch

_ADVICE = {
    **dict.fromkeys((".xls", ".ods"), "Save the sheet as xlsx or CSV UTF-8."),
    **dict.fromkeys((".pkl", ".pickle"), "Pickles can run code: save the array with numpy.save."),
    **dict.fromkeys(IMAGE_SUFFIXES, "One image is not a set: give the folder that holds them."),
}


def load_samples(
    source: Source | Moments,
    *,
    name: str | None = None,
    like: Samples | None = None,
    rng: Seed = 0,
    **options: Any,
) -> Samples:
    """Load a set of samples as features. Options that do not concern the source are unused.

    Parameters
    ----------
    source
        A table (CSV or TSV, perhaps compressed; Parquet, Feather, xlsx, or a folder of
        parts), an npy or npz file of
        features, images or statistics, a folder or zip file of images, or a txt file with one text
        on each line. Or data in memory: an array, a tensor, a DataFrame, ``Moments`` or a list of
        strings. Three or four axes mean images. Or what a training loop has: a DataLoader, a
        Dataset, any iterable of batches, a function ``sample(n)`` or ``sample(n, rng)``, or a file
        of tensors from ``torch.save``. A batch may be a pair with labels, or a dictionary.
    name
        What messages call data in memory. A file is called by its path.
    extractor
        What turns images or texts into features; see :func:`load_extractor`. The default is
        ``"pixels"`` for images and ``"sentence-transformers/all-MiniLM-L6-v2"`` for texts.
    labels
        The column of a table, or the entry of an npz file or a batch, that holds class labels.
    ignore
        Columns to leave out. A table without a header calls its columns ``"1"``, ``"2"``, ….
    columns
        If given, the only columns of a table to read. They keep the table's order.
    types
        The kinds of columns that would be read otherwise: ``"number"``, ``"category"``,
        ``"boolean"``, ``"date"``, ``"time"``, or for dates
        such as 01/02/03, ``"dmy"``, ``"mdy"`` or ``"ymd"``.
    like
        The real set, which decides what is a category here and what text is left out.
    header, decimal
        Whether delimited text has a header, and its decimal mark, where the file leaves it open.
    keep_index
        Score even a column that seems to number the rows.
    key
        The entry of an npz file or a batch, or the sheet of an xlsx file, that holds the samples.
    value_range
        The values of black and white in images that are not 8-bit. The default is (0, 65535)
        for 16 bits and otherwise (0, 1). A value outside the range is refused.
    chain
        The rows are successive draws of a Markov chain, or of several, shaped (chains, draws,
        features). A score thins them until they count as independent. By default it does so if
        the generated rows look like a chain; with False it never does.
    sequence
        True for (sequences, steps, channels) or a list of sequences, and the id column and the time
        column for a long table. With False, a long table is read as independent rows.
    n
        How many samples to draw from a function, and the most to take from an iterable that has
        no length. Whatever has a length is read whole.
    batch_size
        The most samples that a function is asked for at once.
    batched
        Whether each item of a list or an iterator is a batch, where its shape leaves that open.
    rng
        Seeds the Generator that a function ``sample(n, rng)`` is given.
    cache
        Keep the features extracted from files, and reuse them while the content is unchanged.
    progress
        Show a progress bar during long work.
    """
    checked = replace(ReadOptions.of(options, ("name", "like", "rng")), like=like, rng=as_rng(rng))
    return read(source, name or "samples", checked)


def read(source: Source | Moments, name: str, options: ReadOptions) -> Samples:
    """Do what :func:`load_samples` says, with checked options."""
    if isinstance(source, Moments):
        return Samples(name, statistics=source)
    if isinstance(source, Samples):
        samples = _revised(replace(source, encoded=None), options)
        return samples if samples.groups is not None else _as_declared(samples, options)
    if isinstance(source, str | os.PathLike):
        samples = _Loader(options).from_path(source)
    else:
        samples = _Loader(replace(options, cache=False)).from_memory(source, name)
    if not samples.is_table and options.types and not (options.like and options.like.column_names):
        samples = _revised(samples, options)  # an array's columns count from 0
    samples = samples if samples.groups is not None else _as_declared(samples, options)
    extractor = options.extractor
    if extractor is not None and samples.statistics is not None and samples.fingerprint:
        # Refused now, and not after the other set's long extraction.
        chosen = load_extractor(extractor)
        if chosen.fingerprint != samples.fingerprint:
            raise InputError(
                f"{samples.name} has statistics from {samples.extractor} ({samples.fingerprint}), "
                f"not from {chosen.name} ({chosen.fingerprint}). Features from different "
                "extractors do not compare."
            )
    if extractor is not None and samples.table is not None and samples.extractor is None:
        note = f"{samples.name} holds features already, so the extractor was not applied to it."
        return samples.noted(Note(note, "extractor_unused"))
    return samples


def _as_declared(samples: Samples, options: ReadOptions) -> Samples:
    """Find the sequences in a table, if it is said to hold some."""
    if not options.sequence:
        return samples
    return from_long_table(samples, None if options.sequence is True else options.sequence)


def _lists_files(data: Any) -> bool:
    def is_file(item: Any) -> bool:
        # Unlike Path.is_file, it does not raise on a long text.
        return isinstance(item, str | os.PathLike) and os.path.isfile(item)  # noqa: PTH113

    return isinstance(data, list | tuple) and bool(data) and all(map(is_file, data))


def _revised(samples: Samples, options: ReadOptions) -> Samples:
    """Apply ``ignore``, ``columns`` and ``types`` to a set that has been read without them."""
    revising = options.ignore or options.columns or options.types
    if not revising or samples.is_embedding or samples.statistics:
        return samples
    from ganeval_numba.data.tables.frames import revise  # pandas is slow to import

    return revise(samples, options)


@dataclass(frozen=True)
class _Loader:
    """The options of one call, and a method for each kind of source."""

    options: ReadOptions

    @property
    def key(self) -> str | None:
        return None if self.options.key is None else str(self.options.key)

    @property
    def _has_own_extractor(self) -> bool:
        """Whether the extractor is the caller's code, which may open the files it is told of."""
        extractor = self.options.extractor
        return extractor is not None and load_extractor(extractor).takes is None

    def from_path(self, source: PathLike) -> Samples:
        path = existing_path(source)
        suffix = path.suffix.lower()
        if path.is_dir() and table_parts(path):
            return self._from_table_file(path, ".csv")
        if path.is_dir() or (suffix == ".zip" and (holds_images(path) or not zipped_texts(path))):
            return self._extract(ImageFiles(path, self.options.value_range), str(path))
        if suffix == ".npy":
            return self._from_array(StoredArray.find(path), str(path))
        if suffix == ".npz":
            return self._from_npz(path)
        if suffix in TENSOR_SUFFIXES:
            return self.from_memory(read_tensors(path), str(path))
        return self._from_table_file(path, suffix)

    def from_memory(self, data: Any, name: str) -> Samples:
        options = self.options
        lists_series = options.has_steps and isinstance(data, list | tuple) and not options.batched
        if is_stream(data):
            batch = self._collect(data, name)
        else:
            batch = Batch(data) if lists_series else in_one_batch(data, name, options)
        samples = self._from_values(batch.values, name)
        return samples.noted(*batch.notes) if options.sequence else batch.annotate(samples)

    def _collect(self, stream: Any, name: str) -> Batch:
        collector, batches = Collector(name, self.options), batches_of(stream, name, self.options)
        for batch in progress_bar(
            batches, label=f"Batches of {name}", enabled=self.options.progress
        ):
            collector.add(batch)
        return collector.whole()

    def _from_values(self, data: Any, name: str) -> Samples:
        if isinstance(data, ImageFeatures):
            of_rows = {"first_picture": data.first_picture, "notes": self._on_images(data.notes)}
            return data.extractor.as_samples(
                data.output, name, self.options, medium="images", **of_rows
            )
        if hasattr(data, "to_frame") and data.ndim == 1 and not is_texts(data):  # a Series
            data = data.to_frame() if data.name is not None else data
        if is_frame(data):
            from ganeval_numba.data.tables.frames import from_frame  # pandas is slow to import

            return from_frame(data, name, self.options)
        if self.options.sequence:
            return self._from_sequences(data, name)
        if _lists_files(data) and not self._has_own_extractor:
            raise InputError(
                f"{name} is a list of files, such as {data[0]}, whose names would be scored as "
                "texts. Give the folder that holds the images, or the files' contents as a list. "
                "If each file is a training run, use compare_methods."
            )
        if is_texts(data):
            return self._extract(list(data), name)
        return self._from_array(stack_images(data, name), name)

    def _from_sequences(self, data: Any, name: str) -> Samples:
        steps, groups = steps_of(data, name)
        plain = replace(self.options, sequence=None, keep_index=True)
        samples = _Loader(plain).from_memory(steps, name)
        return replace(samples, groups=groups, row_names=None)

    def _from_table_file(self, path: Path, suffix: str) -> Samples:
        from ganeval_numba.data.tables import files  # pandas is slow to import

        extractor = self.options.extractor
        if suffix in DECOMPRESSORS:
            suffix = Path(path.stem).suffix.lower() or ".csv"
        elif suffix == ".zip":
            inside, *others = zipped_texts(path)
            if others:
                raise InputError(
                    f"{path} holds both {inside} and {others[0]}. Unpack the one meant."
                )
            suffix = Path(inside).suffix.lower()
        if suffix not in (*TEXT_SUFFIXES, *ARROW_FORMATS, ".xlsx"):
            usual = "Give an npy, npz, pt, csv, parquet, xlsx, txt or zip file, or an image folder."
            raise InputError(f"Cannot read a file such as {path}. {_ADVICE.get(suffix, usual)}")
        if suffix == ".txt":
            embeds = extractor is not None and load_extractor(extractor).takes == "texts"
            if embeds or not (self.options.concerns_columns or files.holds_numbers(path)):
                texts, notes = read_lines(path)
                return self._extract(texts, str(path)).noted(*notes)
        return files.read_table_file(path, self.options)

    def _from_array(self, array: NDArray[Any] | StoredArray, name: str) -> Samples:
        options = self.options
        if options.sequence:
            return self._from_sequences(
                array.load() if isinstance(array, StoredArray) else array, name
            )
        if options.has_steps and len(array.shape) == 3 and not _are_real_images(array, options):
            return from_chains(array.load() if isinstance(array, StoredArray) else array, name)
        # Pooled activations are often saved with their two spatial axes of length 1.
        pooled = len(array.shape) == 4 and (1, 1) in (array.shape[1:3], array.shape[2:])
        if len(array.shape) == 3 and 1 in array.shape[1:]:
            raise InputError(
                f"{name} has shape {array.shape}. Features need (rows, features): drop the axis "
                "of length 1. For (sequences, steps, channels), pass sequence=True (--sequence "
                "yes). Images need (N, H, W), (N, H, W, C) or (N, C, H, W)."
            )
        if len(array.shape) == 3:
            check_grey_images(array, name, options)
        if len(array.shape) > 2 and not pooled:
            return self._extract(ImageArray(array, name, options.value_range), name)
        values = array.load() if isinstance(array, StoredArray) else array
        if values.dtype.names and values.ndim == 1:
            import pandas as pd  # slow to import, and needed only for arrays of records

            return self.from_memory(pd.DataFrame(values), name)
        if pooled:
            values = values.reshape(len(values), max(values.shape[1:]))
        return Samples.of_array(name, as_samples(values, name, keep_float32=True))

    def _from_npz(self, path: Path) -> Samples:
        keys = list_keys(path)
        if holds_sets(path, keys):
            return _revised(read_real_set(path), self.options)
        key = choose_key(path, [name for name in keys if name != self.options.labels], self.key)
        has_statistics = {"mu", "sigma"} <= set(keys)
        if key == "mu" and has_statistics:
            return statistics_alone(path, keys, self.options.extractor)
        samples = self._from_array(StoredArray.find(path, key), str(path))
        label_keys = [self.options.labels] if self.options.labels in keys else list(LABEL_KEYS)
        if key == "arr_0" and samples.picture:
            label_keys.append("arr_1")  # guided-diffusion's place for them
        rows = samples.rows or 0
        if found := next((name for name in label_keys if name in keys), None):
            values = StoredArray.find(path, found).load()
            if values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(1) == 1).all():
                values = values.argmax(axis=1)  # one-hot rows
            samples = replace(samples, labels=as_labels(values, f"{found} in {path}", size=rows))
        if found := next((name for name in PROBABILITY_KEYS if name in keys), None):
            values = as_samples(StoredArray.find(path, found).load(), f"{found} in {path}")
            if len(values) != rows:
                raise InputError(f"{found} in {path} has {len(values)} rows, but {key} has {rows}.")
            samples = replace(samples, probabilities=values)
        if samples.labels is None and self.options.labels is not None:
            note = f"{path} has no entry {self.options.labels!r}, so it has no labels."
            samples = samples.noted(note)
        return with_statistics(samples, path, keys) if has_statistics and not self.key else samples

    def _extract(self, raw: ImageSet | list[str], name: str) -> Samples:
        options = self.options
        default = DEFAULT_FOR_IMAGES if isinstance(raw, ImageSet) else DEFAULT_FOR_TEXTS
        extractor = load_extractor(default if options.extractor is None else options.extractor)
        extracted = extractor.extract(raw, name, cache=options.cache, progress=options.progress)
        if not isinstance(raw, ImageSet):
            return extractor.as_samples(extracted, name, options, medium="texts", row_names=raw)
        of_rows = {"labels": raw.labels, "row_names": raw.row_names, "picture": raw.picture}
        notes = self._on_images(raw.notes)
        return extractor.as_samples(
            extracted, name, options, medium="images", notes=notes, **of_rows
        )

    def _on_images(self, notes: tuple[str, ...]) -> tuple[str, ...]:
        advice = (
            "Images are compared as 32 × 32 pixels, which shows colour and layout but little "
            "of content. For photographs, choose the extractor fd-dinov2 or inception. dinov2 is "
            "quicker, but as a small model with a centre crop it matches no published figure."
        )
        return notes if self.options.extractor is not None else (*notes, Note(advice, "pixels"))


def _are_real_images(array: NDArray[Any] | StoredArray, options: ReadOptions) -> bool:
    """Whether three axes on the real side are grey images, beside a chain of generated ones."""
    is_real = options.like is None
    return is_real and (options.extracts or array.dtype.kind == "u" or len(array) > array.shape[1])
