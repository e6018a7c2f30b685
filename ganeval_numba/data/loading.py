"""From whatever holds a set of samples to its features."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.checks import Seed, as_choice, as_count, as_labels, as_rng, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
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
from ganeval_numba.data.batches import Batch, BatchOptions
from ganeval_numba.data.chains import end_to_end
from ganeval_numba.data.collecting import Collector, ImageFeatures
from ganeval_numba.data.extractors.choice import (
    DEFAULT_FOR_IMAGES,
    DEFAULT_FOR_TEXTS,
    ExtractorLike,
    load_extractor,
)
from ganeval_numba.data.extractors.extraction import is_texts
from ganeval_numba.data.images.pixels import IMAGE_SUFFIXES, ValueRange, stack_images
from ganeval_numba.data.images.sets import ImageArray, ImageFiles, ImageSet, holds_images
from ganeval_numba.data.matching import as_set
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.reference_batch import statistics_alone, with_statistics
from ganeval_numba.data.samples import Samples, is_frame
from ganeval_numba.data.stored_samples import holds_sets, read_real_set
from ganeval_numba.data.streams import batches_of, in_one_batch, is_stream
from ganeval_numba.data.tables.columns import KINDS, TableOptions
from ganeval_numba.data.text import DECOMPRESSORS, TEXT_SUFFIXES, read_lines, zipped_texts

Source: TypeAlias = PathLike | Samples | ArrayLike | Iterable[Any] | Callable[..., Any] | Batch

_ARROW_FORMATS = {
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".feather": "Feather",
    ".arrow": "Feather",
}
_ADVICE = {
    **dict.fromkeys((".xls", ".ods"), "Save the sheet as xlsx or CSV UTF-8."),
    **dict.fromkeys((".pkl", ".pickle"), "Pickles can run code: save the array with numpy.save."),
    **dict.fromkeys(IMAGE_SUFFIXES, "One image is not a set: give the folder that holds them."),
}


def load_samples(
    source: Source | Moments,
    *,
    name: str | None = None,
    extractor: ExtractorLike | None = None,
    labels: str | None = None,
    ignore: Iterable[str] | None = (),
    columns: Iterable[str] = (),
    types: Mapping[Any, str] | None = None,
    like: Samples | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    keep_index: bool = False,
    key: str | int | None = None,
    value_range: tuple[float, float] | None = None,
    chain: bool = False,
    n: int | None = None,
    batch_size: int = 256,
    batched: bool | None = None,
    rng: Seed = 0,
    cache: bool = True,
    progress: bool = False,
) -> Samples:
    """Load a set of samples as features. Options that do not concern the source are unused.

    Parameters
    ----------
    source
        A table (CSV or TSV, perhaps compressed; Parquet, Feather, xlsx), an npy or npz file of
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
        ``"boolean"``, ``"date"``, or for dates such as 01/02/03, ``"dmy"``, ``"mdy"`` or ``"ymd"``.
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
        Read three axes as (chains, draws, features), and put the chains end to end.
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
        Show a progress bar during extraction.
    """
    ignored = () if ignore is None else [ignore] if isinstance(ignore, str | int) else ignore
    if not isinstance(types or {}, Mapping):
        raise InputError(
            f"types must map columns to kinds, as {{'zip': 'category'}} does: {types!r}."
        )
    kinds = {str(n): as_choice(kind, f"types[{n!r}]", KINDS) for n, kind in (types or {}).items()}
    labels = None if labels is None else str(labels)
    only = tuple(map(str, [columns] if isinstance(columns, str | int) else columns))
    table = TableOptions(
        labels, tuple(map(str, ignored)), header, decimal, keep_index, kinds, like, only
    )
    if isinstance(source, Samples | Moments):
        return _revised(as_set(source, name or "samples"), table)
    from_file = isinstance(source, str | os.PathLike)
    batching = BatchOptions(
        n=None if n is None else as_count(n, "n"),
        batch_size=as_count(batch_size, "batch_size"),
        batched=as_choice(batched, "batched", (None, True, False)),
        key=key,
        labels=labels,
        width=like.width if like else None,
        extracts=any(
            each is not None for each in (extractor, value_range, like and like.extractor)
        ),
        has_range=value_range is not None,
        rng=as_rng(rng),
    )
    loader = _Loader(extractor, table, batching, value_range, cache and from_file, progress, chain)
    if isinstance(source, str | os.PathLike):
        samples = loader.from_path(source)
    else:
        samples = loader.from_memory(source, name or "samples")
    if (
        samples.headings is None and kinds and not (like and like.column_names)
    ):  # an array's columns count from 0
        samples = _revised(samples, table)
    if extractor is not None and samples.statistics is not None and samples.fingerprint:
        # Refused now, and not after the other set's long extraction.
        chosen = load_extractor(extractor)
        if chosen.fingerprint != samples.fingerprint:
            raise InputError(
                f"{samples.name} has statistics from {samples.extractor} ({samples.fingerprint}), "
                f"not from {chosen.name} ({chosen.fingerprint}). Features from different "
                "extractors do not compare."
            )
    if extractor is not None and samples.features is not None and samples.extractor is None:
        note = f"{samples.name} holds features already, so the extractor was not applied to it."
        return samples.noted(note)
    return samples


def _lists_files(data: Any) -> bool:
    def is_file(item: Any) -> bool:
        # Unlike Path.is_file, it does not raise on a long text.
        return isinstance(item, str | os.PathLike) and os.path.isfile(item)  # noqa: PTH113

    return isinstance(data, list | tuple) and bool(data) and all(map(is_file, data))


def _revised(samples: Samples, options: TableOptions) -> Samples:
    """Apply ``ignore``, ``columns`` and ``types`` to a set that has been read without them."""
    revising = options.ignore or options.columns or options.types
    if not revising or samples.is_embedding or samples.statistics:
        return samples
    from ganeval_numba.data.tables.frames import revise  # pandas is slow to import

    return revise(samples, options)


@dataclass(frozen=True)
class _Loader:
    """The options of one call, and a method for each kind of source."""

    extractor: ExtractorLike | None
    table: TableOptions
    batching: BatchOptions
    value_range: ValueRange
    cache: bool
    progress: bool
    chain: bool

    @property
    def key(self) -> str | None:
        return None if self.batching.key is None else str(self.batching.key)

    @property
    def _has_own_extractor(self) -> bool:
        """Whether the extractor is the caller's code, which may open the files it is told of."""
        return self.extractor is not None and load_extractor(self.extractor).takes is None

    def from_path(self, source: PathLike) -> Samples:
        path = existing_path(source)
        suffix = path.suffix.lower()
        if path.is_dir() or (suffix == ".zip" and (holds_images(path) or not zipped_texts(path))):
            return self._extract(ImageFiles(path, self.value_range), str(path))
        if suffix == ".npy":
            return self._from_array(StoredArray.find(path), str(path))
        if suffix == ".npz":
            return self._from_npz(path)
        if suffix in TENSOR_SUFFIXES:
            return self.from_memory(read_tensors(path), str(path))
        return self._from_table_file(path, suffix)

    def from_memory(self, data: Any, name: str) -> Samples:
        if is_stream(data):
            batch = self._collect(data, name)
        elif self.chain and isinstance(data, list | tuple) and self.batching.batched is None:
            batch = Batch(data)  # a list of chains
        else:
            batch = in_one_batch(data, name, self.batching)
        return batch.annotate(self._from_values(batch.values, name))

    def _collect(self, stream: Any, name: str) -> Batch:
        collector = Collector(name, self.extractor, self.value_range, self.chain)
        batches = batches_of(stream, name, self.batching)
        for batch in progress_bar(batches, label=f"Batches of {name}", enabled=self.progress):
            collector.add(batch)
        return collector.whole()

    def _from_values(self, data: Any, name: str) -> Samples:
        if isinstance(data, ImageFeatures):
            of_rows = {"first_picture": data.first_picture, "notes": self._on_images(data.notes)}
            return data.extractor.as_samples(data.output, name, self.table, **of_rows)
        if is_frame(data):
            from ganeval_numba.data.tables.reading import read_frame  # pandas is slow to import

            return read_frame(data, name, self.table)
        if _lists_files(data) and not self._has_own_extractor:
            raise InputError(
                f"{name} is a list of files, such as {data[0]}, whose names would be scored as "
                "texts. Give the folder that holds the images, or the files' contents as a list. "
                "If each file is a training run, use compare_methods."
            )
        if is_texts(data):
            return self._extract(list(data), name)
        rows = end_to_end(data, name) if self.chain else data
        return self._from_array(stack_images(rows, name), name)

    def _from_table_file(self, path: Path, suffix: str) -> Samples:
        from ganeval_numba.data.tables import reading  # pandas is slow to import

        if suffix in _ARROW_FORMATS:
            return reading.read_arrow(path, self.table, _ARROW_FORMATS[suffix])
        if suffix == ".xlsx":
            return reading.read_workbook(path, self.table, self.key)
        if suffix in DECOMPRESSORS:
            suffix = Path(path.stem).suffix.lower() or ".csv"
        elif suffix == ".zip":
            inside, *others = zipped_texts(path)
            if others:
                raise InputError(
                    f"{path} holds both {inside} and {others[0]}. Unpack the one meant."
                )
            suffix = Path(inside).suffix.lower()
        if suffix not in TEXT_SUFFIXES:
            usual = "Give an npy, npz, pt, csv, parquet, xlsx, txt or zip file, or an image folder."
            raise InputError(f"Cannot read a file such as {path}. {_ADVICE.get(suffix, usual)}")
        if suffix == ".txt":
            embeds = self.extractor is not None and load_extractor(self.extractor).takes == "texts"
            if embeds or (self.table == TableOptions() and not reading.holds_numbers(path)):
                return self._extract(read_lines(path), str(path))
        return reading.read_text_table(path, self.table)

    def _from_array(self, array: NDArray[Any] | StoredArray, name: str) -> Samples:
        if self.chain and len(array.shape) == 3:
            array = end_to_end(array.load() if isinstance(array, StoredArray) else array, name)
        # Pooled activations are often saved with their two spatial axes of length 1.
        pooled = len(array.shape) == 4 and (1, 1) in (array.shape[1:3], array.shape[2:])
        if len(array.shape) == 3 and 1 in array.shape[1:]:
            raise InputError(
                f"{name} has shape {array.shape}. Features need (rows, features): drop the axis "
                "of length 1. Images need (N, H, W), (N, H, W, C) or (N, C, H, W)."
            )
        if len(array.shape) > 2 and not pooled:
            return self._extract(ImageArray(array, name, self.value_range), name)
        values = array.load() if isinstance(array, StoredArray) else array
        if values.dtype.names and values.ndim == 1:
            import pandas as pd  # slow to import, and needed only for arrays of records

            return self.from_memory(pd.DataFrame(values), name)
        if pooled:
            values = values.reshape(len(values), max(values.shape[1:]))
        return Samples(name, as_samples(values, name, keep_float32=True))

    def _from_npz(self, path: Path) -> Samples:
        keys = list_keys(path)
        if holds_sets(path, keys):
            return _revised(read_real_set(path), self.table)
        key = choose_key(path, [name for name in keys if name != self.table.labels], self.key)
        has_statistics = {"mu", "sigma"} <= set(keys)
        if key == "mu" and has_statistics:
            return statistics_alone(path, keys, self.extractor)
        samples = self._from_array(StoredArray.find(path, key), str(path))
        label_keys = [self.table.labels] if self.table.labels in keys else list(LABEL_KEYS)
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
        if samples.labels is None and self.table.labels is not None:
            note = f"{path} has no entry {self.table.labels!r}, so it has no labels."
            samples = samples.noted(note)
        return with_statistics(samples, path, keys) if has_statistics and not self.key else samples

    def _extract(self, raw: ImageSet | list[str], name: str) -> Samples:
        default = DEFAULT_FOR_IMAGES if isinstance(raw, ImageSet) else DEFAULT_FOR_TEXTS
        extractor = load_extractor(default if self.extractor is None else self.extractor)
        extracted = extractor.extract(raw, name, cache=self.cache, progress=self.progress)
        if not isinstance(raw, ImageSet):
            return extractor.as_samples(extracted, name, self.table, row_names=raw)
        notes = self._on_images(raw.notes)
        of_rows = {"labels": raw.labels, "row_names": raw.row_names, "picture": raw.picture}
        return extractor.as_samples(extracted, name, self.table, notes=notes, **of_rows)

    def _on_images(self, notes: tuple[str, ...]) -> tuple[str, ...]:
        if self.extractor is not None:
            return notes
        return (
            *notes,
            "Images are compared as 32 × 32 pixels, which shows colour and layout but little "
            "of content. For photographs, choose the extractor fd-dinov2 or inception. dinov2 is "
            "quicker, but as a small model with a centre crop it matches no published figure.",
        )
