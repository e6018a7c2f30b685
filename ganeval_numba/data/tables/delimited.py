"""Delimited text as NumPy, pandas, R and spreadsheets save it, read by pyarrow."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ganeval_numba.base.checks import IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.tables import layout
from ganeval_numba.data.tables.cells import NUMBER, find_columns, tidy

#: The layout of a file is taken from this many lines.
HEAD_LINES = 60
_CHARACTERS_PER_BLOCK = 1 << 24
# Leading zeros and long codes would not survive as floats.
_CODE = re.compile(r"0\d+|\d{16,}")


@dataclass(frozen=True, eq=False)
class TextTable:
    """A file's cells, the line on which each row starts, its decimal mark, and notes.

    Columns of plain numbers are floats and the others text. Without a header, names are blank.
    """

    frame: pd.DataFrame
    lines: IntArray
    decimal: str
    notes: list[str]
    separator: str


def read_delimited(
    name: str,
    text: Callable[[], Iterable[str]],
    options: ReadOptions,
    *,
    separator: str = "",
    verbatim: bool = False,
) -> TextTable:
    """Read the lines that ``text()`` yields, and work out whatever the options leave open.

    With ``verbatim``, every column stays text.
    """
    notes: list[str] = []
    if not separator:
        head = list(islice((line for line in text() if line.strip('\t;|, "\n')), HEAD_LINES))
        separator, notes = layout.find_separator(head, options.decimal)
    rows = list(islice(_split(name, enumerate(text(), 1), separator), HEAD_LINES))
    if not rows:
        raise InputError(f"{name} is empty.")
    names, body, header_notes = layout.find_header(name, rows, options.header)
    decimal = options.decimal or layout.find_decimal(name, body, separator)
    as_text = {
        n
        for key in filter(None, [options.labels, *options.types])
        for n in find_columns(names, key)
    }
    columns = zip(*(row.padded(len(names)) for row in body if row.fits(len(names))), strict=False)
    numeric = [
        n not in as_text and all(NUMBER.fullmatch(c) and not _CODE.fullmatch(c) for c in cells if c)
        for n, cells in enumerate(columns)
    ] or [False] * len(names)
    first_line = rows[-len(body) - 1].line + 1 + "".join(names).count("\n") if any(names) else 0
    # A first column of text may hold a cell that starts as a comment does.
    worded = separator != " " and not any(NUMBER.fullmatch(row.cells[0]) for row in body)
    has_whole = any(cell.isdigit() for cell in body[0].cells)
    start = first_line or body[0].line
    reader = _Body(name, text, start, separator, decimal, worded, body[0].fields, has_whole)
    try:
        table, lines, skipped = reader.read([flag and not verbatim for flag in numeric])
    except pa.ArrowInvalid:  # further down, a column of numbers holds something else
        table, lines, skipped = reader.read([False] * len(names))
    # pandas writes a row of NaN as an empty row, so these are not passed over in silence.
    if empty := sum(line < lines[-1] for line in skipped):
        said = f"Empty rows or comments lie among the data of {name}, {empty:,} in all."
        notes.append(Note(f"{said} They were skipped.", "empty_rows"))
    frame = table.to_pandas(self_destruct=True)
    frame.columns = list(map(tidy, names))
    return TextTable(frame, lines, decimal, notes + header_notes, separator)


@dataclass(frozen=True)
class _Body:
    """The rows of data, which start on ``first_line``."""

    name: str
    text: Callable[[], Iterable[str]]
    first_line: int
    separator: str
    decimal: str
    starts_with_text: bool
    fields: int
    has_whole_numbers: bool

    def read(self, numeric: list[bool]) -> tuple[pa.Table, IntArray, list[int]]:
        """Return the cells, each row's line, and the lines that hold no row."""
        types = {str(n): pa.float64() if flag else pa.string() for n, flag in enumerate(numeric)}
        tables, lines, skipped = [], [], list[int]()
        width = len(types)
        types |= {str(n): pa.null() for n in range(width, self.fields)}  # separators at the end
        for block in self._blocks(width, skipped):
            text = "".join(block.values())
            padded = f'{self.separator} "' in text or (self.separator == " " and "  " in text)
            try:
                table = None if padded else self._parse(text, types)
            except pa.ArrowInvalid:
                table = None
            # Padding, ragged ends and cells that span lines are first written out plainly.
            if table is None or len(table) != len(block):
                block = self._plain_rows(block, width)
                table = self._parse("".join(block.values()), types)
            if any(numeric) and self._hides_codes(block, table.select(range(width))):
                raise pa.ArrowInvalid("A code was read as a number.")
            tables.append(table.select(range(width)))
            lines.append(np.fromiter(block, int))
        if not tables:
            raise InputError(f"{self.name} has a header but no rows of data.")
        return pa.concat_tables(tables), np.concatenate(lines), skipped

    def _hides_codes(self, block: dict[int, str], table: pa.Table) -> bool:
        """Whether the lines hold more codes than the columns that were read as text."""
        if not self.has_whole_numbers:
            return False
        # Doubled, so that neighbouring cells do not share the mark between them.
        mark = re.escape(self.separator)
        lines = pc.replace_substring(pa.array(block.values()), self.separator, 2 * self.separator)
        cell = rf'(^|{mark})"?({_CODE.pattern})"?({mark}|\r?\n|$)'
        texts = [column for column in table.columns if pa.types.is_string(column.type)]
        kept = [pc.match_substring_regex(each, f"^({_CODE.pattern})$") for each in texts]
        found = pc.sum(pc.count_substring_regex(lines, cell)).as_py()
        return bool(found > sum(pc.sum(each).as_py() or 0 for each in kept))

    def _blocks(self, width: int, skipped: list[int]) -> Iterator[dict[int, str]]:
        """Yield the filled lines by their numbers, in blocks that end outside quotation marks."""
        block, size, quotes, blank = dict[int, str](), 0, 0, f"{self.separator} \t\n\xa0"
        for number, line in islice(enumerate(self.text(), 1), self.first_line - 1, None):
            if size > _CHARACTERS_PER_BLOCK and not quotes % 2 and line.strip(blank + '"#'):
                yield block
                block, size = {}, 0
            remark = "#" in line[:9] and layout.is_comment(line) and not quotes % 2
            if remark and self.starts_with_text:
                remark = not line.count(self.separator) >= width - 1 > 0
            in_a_cell = quotes % 2 and line == "\n"
            if remark or not (in_a_cell or line.replace('""', "").strip(blank)):
                skipped.append(number)
                continue
            block[number], size, quotes = line, size + len(line), quotes + line.count('"')
        yield from filter(None, [block])

    def _parse(self, text: str, types: dict[str, pa.DataType]) -> pa.Table:
        data = text.encode()
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=[""], decimal_point=self.decimal
            ),
        )

    def _plain_rows(self, block: dict[int, str], width: int) -> dict[int, str]:
        rows = {}
        for row in _split(self.name, block.items(), self.separator):
            if not row.fits(width):
                raise InputError(
                    f"{self.name}, {row} does not have {width} fields like the other rows, but "
                    f"{row.fields}. Is the file cut off?"
                )
            csv.writer(line := io.StringIO(), delimiter=self.separator).writerow(
                row.padded(max(width, self.fields))
            )
            rows[row.line] = line.getvalue()
        return rows


def _split(name: str, lines: Iterable[tuple[int, str]], separator: str) -> Iterator[layout.Row]:
    """Yield the rows that hold anything."""
    taken: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            taken.append(number)
            yield line

    try:
        for cells in csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=True):
            cells = list(map(str.strip, cells))
            if separator == " " and cells[:1] == ["#"]:  # a comment's mark is no cell of its own
                cells[:2] = [" ".join(cells[:2])]
            fields = len(cells)
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (taken[0] == 1 and re.fullmatch(r"sep=.?", "".join(cells))):
                yield layout.Row(taken[0], cells, fields)
            taken.clear()
    except csv.Error as error:
        raise InputError(f"{name}, line {taken[0]}: {error}. Check its quotation marks.") from error
