"""Work out from its first lines where the names and the data of a delimited file are.

Where the lines allow two readings, the file is refused with the option that settles it.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ganeval_numba.core.errors import InputError
from ganeval_numba.core.storage import PathLike
from ganeval_numba.inputs.tables.marks import find_decimal, find_separator
from ganeval_numba.inputs.tables.rows import (
    BOOLEANS,
    HEAD_LINES,
    MISSING,
    NUMBER,
    Row,
    later_half,
    mostly,
    stream_rows,
)

_INTEGER = re.compile(r"[-+]?\d+")
# From this length on, a row 0, 1, 2, … is not data that came out so by chance.
_SURELY_COUNTED = 8


@dataclass(frozen=True)
class Layout:
    """How to read a file: its data are the rows from line ``first_line`` on."""

    separator: str
    decimal: str
    width: int
    names: tuple[str, ...] | None
    first_line: int
    notes: tuple[str, ...]


def detect_layout(path: PathLike, *, header: bool | None, decimal: str | None) -> Layout:
    """Find the separator, the header and the decimal mark; None means 'work it out'."""
    separator, notes = find_separator(path, decimal)
    rows = [
        Row(line, [cell.strip() for cell in cells])
        for line, cells in islice(stream_rows(path, separator), HEAD_LINES)
    ]
    if not rows:
        raise InputError(f"{path} is empty.")
    for _, cells in rows:
        if separator == " " and cells[0] == "#":  # a comment's mark is not a cell of its own
            cells[:2] = [" ".join(cells[:2])]
    usual = _commonest(len(row.cells) for row in later_half(rows))
    width = max(row.extent for row in rows if len(row.cells) == usual)
    names, titles, body = _split_head(path, rows, width, header)
    if not body:
        raise InputError(f"{path} has a header but no rows of data.")
    if titles:
        notes.append(f"Skipped the text above line {rows[titles].line} of {path}.")
    if names and all(NUMBER.fullmatch(name) for name in names):
        notes.append(f"Line {rows[titles].line} of {path} was read as column names, not as data.")
    elif names and header is None and _starts_like_pandas(body):
        notes.append(
            f"The 0 on line {body[0].line} of {path} was read as data. If it is the heading that "
            "pandas writes, delete the title above it."
        )
    decimal = decimal or find_decimal(path, body, separator)
    first_line = rows[titles].line + 1 + "".join(names).count("\n") if names else body[0].line
    return Layout(separator, decimal, width, names, first_line, tuple(notes))


def _split_head(
    path: PathLike, rows: list[Row], width: int, header: bool | None
) -> tuple[tuple[str, ...] | None, int, list[Row]]:
    """Return the column names, the number of title rows above them, and the rows of data."""
    typical = [row for row in later_half(rows) if row.fits(width)]
    numeric = [
        column for column in range(width) if mostly(_is_value(row.cells[column]) for row in typical)
    ]
    start = _first_data_row(rows, width, numeric)
    body = rows[start:]
    if not body:
        return None, 0, []
    names = _names_above(path, rows[:start], body, width) if start and header is not False else None
    # Words set apart by an empty line may be a title above a header of numbers.
    apart = header is None and (not names or body[0].line > rows[start - 1].line + 1)
    if (header and not names) or (apart and _is_numeric_header(path, body, numeric)):
        if not body[0].fits(width):
            raise _mismatch(path, body[0], width)
        return tuple(body[0].cells[:width]), start, body[1:]
    if names and len(set(filter(None, names))) < sum(map(bool, names)):
        numbers = _numbers_by_row(body, numeric)
        if len(numbers) > 1 and _alone_is_whole(numbers):  # pandas' columns in two levels
            raise _two_headers(path, rows[start - 1], body[0])
    return names, start - bool(names), body


def _first_data_row(rows: list[Row], width: int, numeric: list[int]) -> int:
    """Return the position after the last row of words above the first full row of numbers."""
    if not numeric:  # all text: the first row without gaps is the header
        return 1 + next((n for n, row in enumerate(rows) if all(row.cells[1:width])), 0)
    start = 0
    for position, row in enumerate(rows):
        cells = [row.cells[column] for column in numeric] if row.fits(width) else row.cells
        numbers = [bool(NUMBER.fullmatch(cell)) for cell in cells]
        lone_title = row.filled == 1 and width > 1 and _is_word(row.cells[row.extent - 1])
        if row.is_comment or lone_title or (not any(numbers) and any(map(_is_word, cells))):
            start = position + 1
        elif all(map(_is_value, cells)) and row.fits(width):
            break
    return start


def _names_above(
    path: PathLike, above: list[Row], body: list[Row], width: int
) -> tuple[str, ...] | None:
    """Return the names in the last row of ``above``, or None if that is only a title."""
    row = above[-1]
    comment = row.is_comment
    if comment:  # numpy.savetxt writes its header as a comment
        row = Row(row.line, [row.cells[0].removeprefix("#").strip(), *row.cells[1:]])
    is_header = row.fits(width) and (row.filled > 1 or (width <= 2 and row.extent == width))
    earlier = above[-2] if len(above) > 1 else row
    twin = earlier.line == row.line - 1 and earlier.fits(width) and not earlier.is_comment
    # Even a single unit or remark below the names must not make them pass for a title.
    if twin and earlier.filled >= (row.filled if is_header else max(2, width - 1)):
        raise _two_headers(path, earlier, row)
    if is_header:
        return tuple(row.cells[:width])
    if len(row.cells) == row.filled == width - 1 and not comment and _are_row_names(body):
        return ("", *row.cells)  # R's write.table gives the row names no heading
    if comment or row.filled == 1 or body[0].line > row.line + 1:
        return None
    raise _mismatch(path, row, width)


def _is_numeric_header(path: PathLike, body: list[Row], numeric: list[int]) -> bool:
    """Whether the first row holds names that are numbers, such as the 0, 1, 2 of pandas."""
    first, *rest = rows = _numbers_by_row(body, numeric)
    if not rest or not first:
        return False
    if set(first) == set(map(str, range(len(first)))):
        in_order = first == sorted(first, key=int)
        by_chance = len(numeric) == len(first) < _SURELY_COUNTED or first in rest
        if _alone_is_whole(rows) or (in_order and not by_chance):
            return True
        doubtful = in_order
    else:  # years or wavelengths, perhaps
        distinct = len(set(first)) == len(first) > 1 and len(rest) >= 5
        whole = [float(cell) for cell in first] if all(map(str.isdigit, first)) else []
        counts = len(whole) >= _SURELY_COUNTED and set(np.diff(whole)) == {1}
        stands_out = bool(whole) and _alone_is_whole(rows)
        doubtful = distinct and (counts or stands_out or _is_a_far_scale(rows))
    if doubtful:
        raise InputError(
            f"{path}, line {body[0].line} ({_quote(body[0])}) could be column names or a row of "
            "data. Say which with header=True or False (--header, --no-header)."
        )
    return False


def _starts_like_pandas(body: list[Row]) -> bool:
    """Whether a single column starts with 0, its only whole number, so its name may be a title."""
    rows = [row.cells[: row.extent] for row in body]
    return len(rows) > 1 and rows[0] == ["0"] and _alone_is_whole(rows)


def _numbers_by_row(body: list[Row], numeric: list[int]) -> list[list[str]]:
    rows = ([row.cells[n] for n in numeric if n < len(row.cells)] for row in body)
    return [list(filter(NUMBER.fullmatch, cells)) for cells in rows]


def _alone_is_whole(rows: list[list[str]]) -> bool:
    """Whether the first row, and no other, holds only whole numbers."""
    first, *rest = (bool(cells) and all(map(_INTEGER.fullmatch, cells)) for cells in rows)
    return first and not any(rest)


def _is_a_far_scale(rows: list[list[str]]) -> bool:
    """Whether the first row steadily rises or falls, far from all the values below it."""
    first, *rest = (
        [float(cell.replace(",", ".").replace("−", "-")) for cell in cells]
        for cells in rows
        if len(cells) == len(rows[0])
    )
    if not rest or sorted(first) not in (first, first[::-1]):
        return False
    with np.errstate(all="ignore"):  # infinities are refused later, with their place
        return bool(np.all(np.abs(first - np.median(rest, axis=0)) > 3 * np.ptp(rest, axis=0)))


def _are_row_names(body: list[Row]) -> bool:
    names = [row.cells[0] for row in body]
    fractions = any(NUMBER.fullmatch(name) and not name.isdigit() for name in names)
    return len(set(names)) == len(names) and not fractions


def _two_headers(path: PathLike, first: Row, second: Row) -> InputError:
    return InputError(
        f"{path}: line {first.line} ({_quote(first)}) and line {second.line} ({_quote(second)}) "
        "both look like headers. Keep one, with no line of units, and only numbers below it."
    )


def _mismatch(path: PathLike, row: Row, width: int) -> InputError:
    return InputError(
        f"{path}, line {row.line} ({_quote(row)}) has {row.extent} names, but the rows below have "
        f"{width} fields. Mend the header; with decimal commas, separate fields by semicolons."
    )


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or cell.lower() in BOOLEANS


def _is_word(cell: str) -> bool:
    known = cell.lower() in MISSING or _is_value(cell)
    return not known and any(map(str.isalpha, cell))


def _quote(row: Row) -> str:
    return ", ".join(f"{cell!r:.30}" for cell in row.cells[:4]) + ", …" * (len(row.cells) > 4)


def _commonest(counts: Iterable[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]
