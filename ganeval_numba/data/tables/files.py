"""Table files into samples: each becomes a DataFrame, and all then follow the same rules."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note, all_quoted
from ganeval_numba.data.limits import MAX_SHEET_BYTES, MAX_VALUES, check_limit
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Numbered, Samples
from ganeval_numba.data.tables.delimited import HEAD_LINES, TextTable, read_delimited
from ganeval_numba.data.tables.frames import from_frame
from ganeval_numba.data.text import ARROW_FORMATS, stream_lines, table_parts


def read_table_file(path: Path, options: ReadOptions) -> Samples:
    """Read delimited text, a sheet, a Parquet or Feather file, or a folder of a table's parts."""
    cells = read_cells(path, options)
    if isinstance(cells, pd.DataFrame):
        return from_frame(cells, str(path), options)
    unit = "row" if path.suffix.lower() == ".xlsx" or path.is_dir() else "line"
    options = replace(options, decimal=cells.decimal)
    samples = from_frame(cells.frame, str(path), options, Numbered(f"{unit} {{}}", cells.lines))
    return replace(samples, notes=(*cells.notes, *samples.notes))


def read_cells(
    path: Path, options: ReadOptions, *, verbatim: bool = False
) -> TextTable | pd.DataFrame:
    """Return all of a table file's cells. With ``verbatim``, text is not read as numbers."""
    parts = table_parts(path) if path.is_dir() else [path]
    if kind := ARROW_FORMATS.get(parts[0].suffix.lower()):
        return _read_arrow(path, parts, kind)
    if path.suffix.lower() == ".xlsx":
        return _read_sheet(path, options, verbatim)
    return read_delimited(str(path), lambda: _lines_of(parts), options, verbatim=verbatim)


def holds_numbers(path: Path) -> bool:
    """Whether a text file is a table of numbers rather than sentences."""
    head = list(islice(filter(str.strip, stream_lines(path)), HEAD_LINES))
    body = [line for line in head[len(head) // 2 :] if not line.startswith("# ")] or head
    words = re.findall(r'[^\s,;|"]+', " ".join(line[:10_000] for line in body))
    # Half is enough, for one feature beside its label.
    wordy = sum(sum(map(str.isalpha, word)) >= sum(map(str.isdigit, word)) for word in words)
    return 2 * wordy <= len(words)


def _lines_of(parts: list[Path]) -> Iterator[str]:
    """Yield the lines of a table's parts, with a header that each repeats only once."""
    header = None
    for part in parts:
        for number, line in enumerate(stream_lines(part)):
            if number or line != header:
                yield line if line.endswith("\n") else f"{line}\n"
            header = header or line


def _read_sheet(path: Path, options: ReadOptions, verbatim: bool) -> TextTable:
    """Read the sheet that ``key`` names, or else the first."""
    import openpyxl  # slow to import

    check_limit(str(path), path.stat().st_size, MAX_SHEET_BYTES, "bytes")
    with _reading(path, "xlsx"):
        book = openpyxl.load_workbook(path, data_only=True)
        sheets = [each.title for each in book.worksheets]
        sheet = book[str(options.key) if str(options.key) in sheets else sheets[0]]
        rows = [list(row) for row in sheet.iter_rows(values_only=True)]
        if any(None in row for row in rows):
            formulas = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True)
            _check_formulas(formulas[sheet.title], sheet, path)
    for merged in sheet.merged_cells.ranges:
        top = rows[merged.min_row - 1]
        is_title = merged.size["rows"] == 1 and sum(cell is not None for cell in top) == 1
        for row, column in () if is_title else merged.cells:
            rows[row - 1][column - 1] = top[merged.min_col - 1]
    # A sheet has titles, margins and empty rows as a CSV file does, so it is read as one.
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [" ".join(c.splitlines()) if isinstance(c, str) and not verbatim else c for c in row]
        for row in rows
    )
    lines = io.StringIO(text.getvalue()).readlines()
    options = replace(options, decimal=".")
    table = read_delimited(str(path), lambda: lines, options, separator=",", verbatim=verbatim)
    if len(sheets) > 1 and sheet.title != str(options.key):
        note = (
            f"{path} has the sheets {all_quoted(sheets)}, and only the first was read. To read "
            "another, name it in key (--key)."
        )
        table.notes.append(Note(note, "first_sheet"))
    return table


def _check_formulas(formulas: Any, values: Any, path: Path) -> None:
    for cell in (cell for row in formulas.iter_rows() for cell in row if cell.data_type == "f"):
        stored = values[cell.coordinate]
        if stored.value is None and stored.data_type == "n":  # an empty text has another type
            raise InputError(
                f"{path}, cell {cell.coordinate} holds a formula with no stored value. Open the "
                "file in a spreadsheet program and save it, which computes them."
            )


def _read_arrow(path: Path, parts: list[Path], kind: str) -> pd.DataFrame:
    with _reading(path, kind):
        file = pyarrow.dataset.dataset(
            list(map(str, parts)),
            format=kind.lower(),
            partitioning="hive",
            partition_base_dir=str(path),
        )
        width = sum(map(_values_in, file.head(1, batch_size=4096).columns))
        check_limit(str(path), file.count_rows() * width, MAX_VALUES, "values")
        frame = file.to_table().to_pandas()
    # A file's named index is a column like any other, as it would be in a CSV file.
    return frame.reset_index([key for key in frame.index.names if key and key not in frame])


def _values_in(first_cell: pa.ChunkedArray) -> int:
    while hasattr(first_cell.type, "value_field"):  # a list of any kind
        first_cell = pc.list_flatten(first_cell)
    return len(first_cell)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # damage to a file's metadata surfaces as almost any error
        raise InputError(f"Cannot read {path} as {kind}. Is it cut off? {error}") from error
