"""Generated rows as the user gave them, with every column and cell, and writing them out."""

import csv
import io
import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ganeval_numba.base.checks import IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike, atomic_path, check_writable, write_text
from ganeval_numba.data.arrays import StoredArray, choose_key, list_keys
from ganeval_numba.data.batches import Batch
from ganeval_numba.data.images.pixels import stack_images
from ganeval_numba.data.images.sets import ImageFiles, decode_all
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import is_frame
from ganeval_numba.data.tables.cells import is_formula
from ganeval_numba.data.tables.files import read_cells

OUTPUT_SUFFIXES = (".csv", ".tsv", ".parquet", ".npy", ".txt", ".zip")


@dataclass(frozen=True)
class Originals:
    """Rows that are only ever selected, never converted.

    Attributes
    ----------
    table
        All the columns. Those of a delimited file hold its cells as text.
    marks
        That file's separator and decimal mark; None for any other source.
    has_header
        Whether the names are the user's.
    shape
        The shape of one row: ``()`` for a one-dimensional array.
    images
        The folder or zip file that holds the samples, of which ``table`` then has the names.
    """

    table: pd.DataFrame
    marks: tuple[str, str] | None = None
    has_header: bool = True
    shape: tuple[int, ...] = (-1,)
    images: ImageFiles | None = None

    def __len__(self) -> int:
        return len(self.table)

    def named(self, names: Sequence[str]) -> "Originals":
        """Give the columns of an array these names, if there are as many."""
        if len(names) != self.table.shape[1]:
            return self
        return replace(self, table=self.table.set_axis(list(names), axis=1), has_header=True)

    def contents(self) -> Any:
        """Return all the images as an array, or all the texts as a list."""
        if self.images is not None:
            return decode_all(self.images)
        return self.to_array() if self.shape else self.to_array().tolist()

    def take(self, rows: IntArray) -> "Originals":
        """Return the chosen rows. Row numbers start afresh, but an index of names is kept."""
        chosen = self.table.iloc[rows]
        if _only_counts(chosen.index):
            chosen = chosen.reset_index(drop=True)
        return replace(self, table=chosen)

    def to_frame(self) -> pd.DataFrame:
        """Return a new DataFrame; a file's cells take the types that pandas would read."""
        if self.marks is None:
            return self.table.copy()
        cells = self.table.set_axis(range(self.table.shape[1]), axis=1)
        padded = {name: str for name in cells if cells[name].str.fullmatch(r"0\d+").any()}
        text = io.StringIO(cells.to_csv(index=False, header=False))
        frame = pd.read_csv(text, header=None, dtype=padded, decimal=self.marks[1])
        return frame.set_axis(self.table.columns, axis=1)

    def to_array(self) -> NDArray[Any]:
        """Return the rows as an array, of objects unless every column holds numbers."""
        return self.to_frame().to_numpy().reshape(len(self.table), *self.shape)

    def write(self, path: PathLike) -> int:
        """Write the rows atomically; return how many cells were marked as text."""
        suffix = check_output(path)
        if suffix == ".zip":
            return self._write_images(path)
        if suffix == ".txt":
            texts = self.table.iloc[:, 0].astype(str)
            if self.table.shape[1] > 1 or texts.str.contains("[\r\n]").any():
                raise InputError(f"{path} can hold only texts of one line each; use a .csv file.")
            write_text(path, "".join(texts + "\n"))
            return 0
        if suffix in (".csv", ".tsv"):
            return self._write_text(path, tabs=suffix == ".tsv")
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            try:
                if suffix == ".npy":
                    np.save(file, self.to_array(), allow_pickle=False)
                else:
                    self.to_frame().rename(columns=str).to_parquet(file)
            except (ValueError, TypeError) as error:
                raise InputError(f"Cannot write {path}; use a .csv file. {error}") from error
        return 0

    def _write_images(self, path: PathLike) -> int:
        if self.images is None:
            raise InputError(f"{path} can hold only images that came as files; use a .npy file.")
        kept = set(self.table["file"])
        with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, content in zip(self.images.row_names, self.images.contents(), strict=True):
                if name in kept:
                    archive.writestr(name, content)
        return 0

    def _write_text(self, path: PathLike, *, tabs: bool) -> int:
        separator, decimal = self.marks or (",", ".")
        separator = "\t" if tabs else ";" if separator == ";" or decimal == "," else ","
        table = self.table
        if not _only_counts(table.index):
            table = table.reset_index(allow_duplicates=True)
        text = table.to_csv(index=False, header=self.has_header, quoting=csv.QUOTE_ALL)
        output, marked = io.StringIO(), 0
        writer = csv.writer(output, delimiter=separator, lineterminator="\n")
        for cells in csv.reader(io.StringIO(text, newline="")):
            risky = list(map(is_formula, cells))
            writer.writerow("'" * mark + cell for mark, cell in zip(risky, cells, strict=True))
            marked += sum(risky)
        write_text(path, output.getvalue())
        return marked


def keep_originals(source: Any, loaded: Samples, options: ReadOptions) -> Originals:
    """Return all of a batch, a set or a file, of which ``loaded`` holds what is scored."""
    values = source.values if isinstance(source, Batch) else source
    if loaded.texts is not None:
        return Originals(pd.DataFrame({"text": list(loaded.texts)}), shape=())
    if is_frame(values):
        return Originals(values if isinstance(values, pd.DataFrame) else values.to_pandas())
    if isinstance(values, Samples):
        whole = values.with_every_column()
        return Originals(whole.to_frame(), has_header=values.column_names is not None)
    if not isinstance(values, str | os.PathLike):
        return _from_array(stack_images(values, loaded.name))
    path = Path(values).expanduser()
    suffix, key = path.suffix.lower(), None if options.key is None else str(options.key)
    if suffix in (".npy", ".npz"):
        key = None if suffix == ".npy" else choose_key(path, list_keys(path), key)
        return _from_array(StoredArray.find(path, key).load())
    if loaded.medium == "images":
        images = ImageFiles(path, options.value_range)
        return Originals(pd.DataFrame({"file": images.row_names}), shape=(), images=images)
    text = read_cells(path, options, verbatim=True)
    if isinstance(text, pd.DataFrame):
        return Originals(text)
    if not (named := any(text.frame.columns)):
        text.frame.columns = range(1, text.frame.shape[1] + 1)
    return Originals(text.frame, (text.separator, text.decimal), named)


def check_output(path: PathLike) -> str:
    """Return the suffix of a file that can be written, in a format that holds rows."""
    suffix = Path(path).suffix.lower()
    if suffix not in OUTPUT_SUFFIXES:
        raise InputError(f"Cannot write rows to {path}: end it in {', '.join(OUTPUT_SUFFIXES)}.")
    check_writable(path)
    return suffix


def _from_array(array: NDArray[Any]) -> Originals:
    if array.dtype.names:
        return Originals(pd.DataFrame(array))
    table = pd.DataFrame(array.reshape(len(array), -1))
    return Originals(table, has_header=False, shape=array.shape[1:])


def _only_counts(index: pd.Index) -> bool:
    return index.name is None and index.dtype.kind in "iu"
