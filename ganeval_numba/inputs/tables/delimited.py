"""Delimited text as NumPy, pandas, R and spreadsheets save it, read into cells."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ganeval_numba.core.checks import FloatArray, IntArray, as_choice
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.storage import PathLike
from ganeval_numba.inputs.tables.layout import Layout, detect_layout
from ganeval_numba.inputs.tables.rows import BOOLEANS, MISSING, NUMBER, stream_rows

_GROUPED = re.compile(r"[-−(]?\d[\d.,'’\s]*\)?")
_WORDS = dict.fromkeys(MISSING, "nan") | dict(zip(BOOLEANS, "01", strict=True))


@dataclass(frozen=True, eq=False)
class TextTable:
    """Rows of a delimited file, still as text.

    Attributes
    ----------
    path
        The file, for messages.
    layout
        What was found out about the file, with notes on what was skipped.
    lines
        The line of the file on which each row starts, counted from 1.
    cells
        Strings of shape (rows, columns).
    """

    path: PathLike
    layout: Layout
    lines: IntArray
    cells: NDArray[np.object_]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The header's cells; all blank if there is no header."""
        return tuple(map(_tidy, self.layout.names or [""] * self.layout.width))

    def text(self, column: int) -> list[str]:
        """Return one column, without surrounding spaces."""
        return [_tidy(cell) for cell in self.cells[:, column]]

    def numbers(self, columns: Sequence[int], *, remedy: str = "") -> FloatArray:
        """Return columns as numbers, with NaN for missing values; refuse any other text."""
        cells = pc.utf8_trim_whitespace(pa.array(self.cells[:, columns].ravel(), pa.large_string()))
        if self.layout.decimal == ",":
            # A point is made unreadable, since here it could only separate thousands.
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
        try:
            values = cells.cast(pa.float64())
        except pa.ArrowInvalid:
            self._check_spelling(columns, remedy)
            cells = pc.replace_substring(pc.utf8_lower(cells), "−", "-")
            words = pc.index_in(cells, pa.array(_WORDS.keys()))
            meanings = pa.array(_WORDS.values(), pa.large_string()).take(words)
            values = pc.coalesce(meanings, cells).cast(pa.float64())
        return np.array(values).reshape(len(self.cells), len(columns))

    def _check_spelling(self, columns: Sequence[int], remedy: str) -> None:
        other_mark = "." if self.layout.decimal == "," else ","
        for line, row in zip(self.lines, self.cells, strict=True):
            for column in columns:
                cell = row[column].strip()
                if cell.lower() in _WORDS or (NUMBER.fullmatch(cell) and other_mark not in cell):
                    continue
                if _GROUPED.fullmatch(cell):
                    remedy = (
                        "Write plain numbers with no thousands separators; the decimal mark was "
                        f"taken to be {self.layout.decimal!r}. {remedy}"
                    )
                raise InputError(
                    f"{self.path}, line {line}, {describe_column(self.names, column)}: "
                    f"{cell!r:.60} is not a number. {remedy}".strip()
                )


def describe_column(names: Sequence[str], column: int) -> str:
    """Return a column's name, or else its number counted from 1, for a message."""
    return f"column {names[column]!r:.60}" if names[column] else f"column {column + 1}"


def read_delimited(
    path: PathLike, *, header: bool | None = None, decimal: str | None = None
) -> TextTable:
    """Read a whole file. The header and the decimal mark are worked out unless they are given."""
    return next(read_blocks(path, header=header, decimal=decimal, cells_per_block=None))


def read_blocks(
    path: PathLike, *, header: bool | None, decimal: str | None, cells_per_block: int | None
) -> Iterator[TextTable]:
    """Read a file a block of rows at a time, so that its text is never all in memory."""
    as_choice(header, "header", (None, True, False))
    as_choice(decimal, "decimal", (None, ".", ","))
    layout = detect_layout(path, header=header, decimal=decimal)
    rows = (
        row
        for row in stream_rows(path, layout.separator)
        if row.line >= layout.first_line and (not row.is_comment or row.fits(layout.width))
    )
    block_rows = None if cells_per_block is None else max(1, cells_per_block // layout.width)
    while block := list(islice(rows, block_rows)):
        for row in block:
            if len(row.cells) != layout.width and not row.fits(layout.width):
                raise InputError(
                    f"{path}, line {row.line} ({row.cells[0]!r:.30}…) does not have {layout.width} "
                    f"fields like the other rows, but {len(row.cells)}. Is the file cut off?"
                )
        cells = np.array([row.cells[: layout.width] for row in block], dtype=object)
        yield TextTable(path, layout, np.array([row.line for row in block]), cells)


def _tidy(cell: str) -> str:
    # macOS stores é as two characters and other systems as one.
    return unicodedata.normalize("NFC", cell.strip())
