"""Table files into samples: each becomes a DataFrame, and all then follow the same rules."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.dataset

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import all_quoted
from ganeval_numba.data.limits import MAX_SHEET_BYTES, MAX_VALUES, check_limit
from ganeval_numba.data.samples import Numbered, Samples
from ganeval_numba.data.tables.columns import TableOptions
from ganeval_numba.data.tables.delimited import HEAD_LINES, TextTable, read_delimited
from ganeval_numba.data.tables.doubts import with_doubts
from ganeval_numba.data.tables.frames import from_frame
from ganeval_numba.data.text import stream_lines


def holds_numbers(path: Path) -> bool:
    """Whether a text file is a table of numbers rather than sentences."""
    head = list(islice(filter(str.strip, stream_lines(path)), HEAD_LINES))
    body = [line for line in head[len(head) // 2 :] if not line.startswith("# ")] or head
    words = re.findall(r'[^\s,;|"]+', " ".join(line[:10_000] for line in body))
    # Half is enough, for one feature beside its label.
    wordy = sum(sum(map(str.isalpha, word)) >= sum(map(str.isdigit, word)) for word in words)
    return 2 * wordy <= len(words)


def read_frame(frame: Any, name: str, options: TableOptions) -> Samples:
    """Read a DataFrame."""
    return with_doubts(from_frame(frame, name, options), options)


def read_text_table(path: Path, options: TableOptions) -> Samples:
    """Read a CSV, TSV or space-separated file, which may be compressed."""
    table = read_delimited(str(path), lambda: stream_lines(path), options)
    return _from_text(table, str(path), options, "line {}")


def read_workbook(path: Path, options: TableOptions, key: str | None) -> Samples:
    """Read the sheet called ``key``, or else the first, of an xlsx file."""
    return _from_text(read_sheet(path, options, key), str(path), options, "row {}")


def read_sheet(
    path: Path, options: TableOptions, key: str | None, *, verbatim: bool = False
) -> TextTable:
    """Return that sheet's cells; with ``verbatim``, every column stays text."""
    check_limit(str(path), path.stat().st_size, MAX_SHEET_BYTES, "bytes")
    with _reading(path, "xlsx"), pd.ExcelFile(path, engine="openpyxl") as book:
        sheets = book.sheet_names
        sheet = key if key in sheets else sheets[0]
        cells = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    # A sheet has titles, margins and empty rows as a CSV file does, so it is read as one.
    lines = [
        f"{row}\n"
        for row in cells.to_csv(header=False, index=False, lineterminator="\0").split("\0")
    ]
    options = replace(options, decimal=".")
    table = read_delimited(str(path), lambda: lines, options, separator=",", verbatim=verbatim)
    if len(sheets) > 1 and sheet != key:
        table.notes.append(
            f"{path} has the sheets {all_quoted(sheets)}, and only the first was read. To read "
            "another, name it in key (--key)."
        )
    return table


def read_arrow(path: Path, options: TableOptions, kind: str) -> Samples:
    """Read a Parquet or Feather file, with a column for each feature or one column of vectors."""
    with _reading(path, kind):
        file = pyarrow.dataset.dataset(path, format=kind.lower())
        width = sum(np.size(column.to_pylist()) for column in file.head(1, batch_size=4096))
        check_limit(str(path), file.count_rows() * width, MAX_VALUES, "values")
        frame = file.to_table().to_pandas()
    return read_frame(frame, str(path), options)


def _from_text(table: TextTable, name: str, options: TableOptions, pattern: str) -> Samples:
    lines = Numbered(pattern, table.lines)
    samples = from_frame(table.frame, name, replace(options, decimal=table.decimal), lines)
    return with_doubts(replace(samples, notes=(*table.notes, *samples.notes)), options, lines)


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # damage to a file's metadata surfaces as almost any error
        raise InputError(f"Cannot read {path} as {kind}. Is it cut off? {error}") from error
