"""Generated rows as the user gave them, with every column and cell, and writing them out."""

import csv
import io
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ganeval_numba.base.checks import IntArray, as_array
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike, atomic_path, check_writable, write_text
from ganeval_numba.data.arrays import StoredArray, choose_key, list_keys
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import is_frame
from ganeval_numba.data.tables.cells import NUMBER
from ganeval_numba.data.tables.columns import TableOptions
from ganeval_numba.data.tables.delimited import read_delimited
from ganeval_numba.data.tables.reading import read_sheet
from ganeval_numba.data.text import stream_lines

OUTPUT_SUFFIXES = (".csv", ".tsv", ".parquet", ".npy")
_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)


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
    """

    table: pd.DataFrame
    marks: tuple[str, str] | None = None
    has_header: bool = True
    shape: tuple[int, ...] = (-1,)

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
            # A spreadsheet would run these as formulas.
            risky = [bool(_FORMULA.match(c)) and not NUMBER.fullmatch(c.strip()) for c in cells]
            writer.writerow("'" * mark + cell for mark, cell in zip(risky, cells, strict=True))
            marked += sum(risky)
        write_text(path, output.getvalue())
        return marked


def keep_originals(source: Any, loaded: Samples, options: dict[str, Any]) -> Originals:
    """Return all of a source, of which ``loaded`` holds the columns that are scored."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return Originals(pd.DataFrame(source))
    if is_frame(source):
        return Originals(source.to_pandas())
    if isinstance(source, Samples):
        return Originals(source.to_frame(), has_header=source.column_names is not None)
    if not isinstance(source, str | os.PathLike):
        return _from_array(as_array(source, loaded.name))
    path = Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix in (".npy", ".npz"):
        key = None if suffix == ".npy" else choose_key(path, list_keys(path), options.get("key"))
        return _from_array(np.asarray(StoredArray.find(path, key).load()))
    if suffix in (".parquet", ".pq"):
        return Originals(pd.read_parquet(path))
    if suffix in (".feather", ".arrow"):
        return Originals(pd.read_feather(path))
    layout = TableOptions(header=options.get("header"), decimal=options.get("decimal"))
    if suffix == ".xlsx":
        text = read_sheet(path, layout, options.get("key"), verbatim=True)
    else:
        text = read_delimited(str(path), lambda: stream_lines(path), layout, verbatim=True)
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
