"""Our decisions about delimited text: its separator, its header and its decimal mark.

They are taken from the first lines. Where those allow two readings, the file is refused with the
option that settles it.
"""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import mode, multimode
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.tables.cells import BOOLEANS, MISSING, NUMBER

# 1,234 and 1.234 are each a thousand in some countries and a fraction in others.
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_LONE_NUMBER = re.compile(r"-?\d+(,\d+([eE][-+]?\d+)?)?")
# From this length on, a row 0, 1, 2, … is not data that came out so by chance.
_SURELY_COUNTED = 8


class Row(NamedTuple):
    """The line on which a row starts, its cells up to the last filled one, and its full length."""

    line: int
    cells: list[str]
    fields: int

    def __str__(self) -> str:
        return f"line {self.line} ({', '.join(self.cells)!r:.60})"

    def fits(self, width: int) -> bool:
        """Whether the row has ``width`` cells, and at most blanks beyond them."""
        return len(self.cells) <= width <= self.fields

    def padded(self, width: int) -> list[str]:
        """Return at least ``width`` cells."""
        return self.cells + [""] * (width - len(self.cells))


def is_comment(text: str) -> bool:
    """Whether a line starts as the header and the footer of ``numpy.savetxt`` do."""
    # A bare # is also a heading for row numbers, and #N/A is a missing value.
    return text.lstrip().startswith("# ") or text.strip() == "#"


def find_separator(lines: list[str], decimal: str | None) -> tuple[str, list[str]]:
    """Return the mark between fields, and a note if the file could be read with another."""
    plain = [line for line in lines if not is_comment(line)]
    body = [line for line in lines[len(lines) // 2 :] if not is_comment(line)] or plain[-1:]

    def numbers(mark: str) -> list[bool]:
        return [_is_value(cell) for line in body for cell in _split(line, mark)]

    for mark in "\t;|, ":  # in order of precedence: commas and spaces also occur inside cells
        split = [len(cells) > 1 for line in body if any(cells := _split(line, mark))]
        if mark == "," and decimal != "." and any(split) and all(map(_is_lone_number, body)):
            return _read_lone_commas(lines, decimal)
        if not _mostly(split):
            continue
        if mark == ",":
            inside_cells = not all(numbers(",")) and all(numbers(" "))  # 1,5 2,5
        elif mark == " ":
            inside_cells = not any(numbers(" ")) and len(_split(lines[0], " ")) == 1  # New York
        else:
            inside_cells = not any(numbers(mark)) and any(numbers(","))  # 1.5,cat|dog
        if not inside_cells:
            return mark, []
    return ",", []


def find_header(
    name: str, rows: list[Row], header: bool | None
) -> tuple[list[str], list[Row], list[str]]:
    """Return the column names, which are blank without a header, the rows of data, and notes."""
    plain = [row for row in rows if not _is_remark(row)] or rows
    typical = [row for row in rows[len(rows) // 2 :] if not _is_remark(row)] or plain[-1:]
    usual = max(multimode(row.fields for row in typical))
    width = max(len(row.cells) for row in rows if row.fields == usual)
    columns = zip(*(row.padded(width) for row in typical if row.fits(width)), strict=True)
    numeric = [n for n, column in enumerate(columns) if _mostly(map(_is_value, column))]
    start = _first_data_row(rows, width, numeric) - (header is False and not numeric)
    above, body = rows[:start], rows[start:]
    if not body:
        raise InputError(f"{name} has a header but no rows of data.")
    names = _names_above(name, above, body, width) if above and header is not False else None
    grid = ([cells[n] for n in numeric] for cells in (row.padded(width) for row in body))
    numbers = [list(filter(NUMBER.fullmatch, cells)) for cells in grid]
    whole = [bool(row) and all(cell.lstrip("+-").isdigit() for cell in row) for row in numbers]
    stands_out = whole[0] and len(whole) > 1 and not any(whole[1:])
    # Words set apart by an empty line may be a title above a header of numbers.
    apart = header is None and (not names or body[0].line > above[-1].line + 1)
    notes: list[str] = []
    in_doubt = names and 0 not in numeric and (not numeric or _is_remark(above[-1]))
    if names and in_doubt and header is None:
        # Such names are a row of data that starts with #, or that was split at the wrong mark.
        words = re.findall(r"[^\s,;|]+", " ".join(names))
        if _mostly(map(_is_value, words)):
            raise InputError(
                f"{name}, {above[-1]} looks like data, but stands where the header should. "
                "Separate all fields by one mark and start no cell with '# ', or pass "
                "header (--header)."
            )
    if names and not numeric and header is None:  # words above words: names do not recur below
        below = zip(names, *(row.padded(width) for row in body), strict=False)
        if all(first in rest for first, *rest in below):
            raise _names_or_data(name, above[-1])
    if (header and not names) or (
        apart and _is_header(name, body[0], numbers, len(numeric), stands_out)
    ):
        if not body[0].fits(width):
            raise _mismatch(name, body[0], width)
        above, body = [*above, body[0]], body[1:]
        names = [""] * _lacks_corner(above[-1], body, width) + above[-1].cells
        names += [""] * (width - len(names))
        text = f"Line {above[-1].line} of {name} was read as column names, not as data."
        notes.append(Note(text, "numbers_as_header"))
        if not body:
            raise InputError(f"{name} has a header but no rows of data.")
    elif names and stands_out and len(set(names) - {""}) < sum(map(bool, names)):
        raise _two_headers(name, above[-1], body[0])  # pandas' columns in two levels
    elif names and stands_out and header is None and body[0].cells == ["0"]:
        notes.append(
            f"The 0 on line {body[0].line} of {name} was read as data. If it is the heading that "
            "pandas writes, delete the title above it."
        )
    if titles := len(above) - bool(names):
        text = f"The text above line {rows[titles].line} of {name} was skipped."
        notes.append(Note(text, "title"))
    return names or [""] * width, body, notes


def find_decimal(name: str, body: list[Row], separator: str) -> str:
    """Return the decimal mark, unless it could as well be one that separates thousands."""
    cells = [(row, n, cell) for row in body for n, cell in enumerate(row.cells)]
    marked = (each for each in cells if {*",."} & {*each[2]} and NUMBER.fullmatch(each[2]))
    votes = (".,"["," in cell] for *_, cell in marked if not _MAYBE_THOUSANDS.fullmatch(cell))
    if first_votes := list(islice(votes, 1000)):
        return mode(first_votes)
    # A format of three decimals would not write 512 in the same column as 1.024.
    whole = {n for _, n, cell in cells if cell.isdigit() and separator == "\t"}
    for row, n, cell in cells:
        if _MAYBE_THOUSANDS.fullmatch(cell) and ("," in cell or separator == ";" or n in whole):
            raise InputError(
                f"{name}, line {row.line}: {cell} could be a fraction or a number of thousands. "
                "Give the decimal mark with decimal (--decimal), and write no thousands separators."
            )
    return "."


def _read_lone_commas(lines: list[str], decimal: str | None) -> tuple[str, list[str]]:
    """Choose between two columns of integers and one column with decimal commas."""
    body = [",".join(_split(line, ",")) for line in lines if _is_lone_number(line)]
    above = lines[: len(lines) // 2 + 1]
    heading = "".join([line for line in above if not _is_lone_number(line)][-1:])
    # NumPy, whose headers are comments, writes no decimal commas.
    if len(_split(heading, ",")) > 1 or (is_comment(heading) and decimal is None):
        return ",", []
    if decimal == "," or any(re.search(r"^-0,|,0\d", line) for line in body):
        return ";", []
    example = max(body, key=len)
    if heading:
        return ";", [f"{example} was read as one number. If it is two, pass decimal='.'."]
    return ",", [f"{example} was read as two whole numbers. If it is one, pass decimal=','."]


def _first_data_row(rows: list[Row], width: int, numeric: list[int]) -> int:
    """Return the position after the last row of words above the first full row of numbers."""
    if not numeric:  # all text: the first row without gaps is the header
        return 1 + next((n for n, row in enumerate(rows) if all(row.padded(width)[1:width])), 0)
    start = 0
    for position, row in enumerate(rows):
        cells = np.take(row.padded(width), numeric).tolist() if row.fits(width) else row.cells
        lone_title = not any(row.cells[:-1]) and width > 1 and _is_word(row.cells[-1])
        wordy = any(map(_is_word, cells)) and not any(map(NUMBER.fullmatch, cells))
        if _is_remark(row) or lone_title or wordy:
            start = position + 1
        elif row.fits(width) and all(map(_is_value, cells)):
            break
    return start


def _names_above(name: str, above: list[Row], body: list[Row], width: int) -> list[str] | None:
    """Return the names in the last row of ``above``, or None if that is only a title."""
    earlier, row = [above[-1], *above][-2:]
    names = [row.cells[0][1:].strip(), *row.cells[1:]] if _is_remark(row) else row.cells
    filled = sum(map(bool, names))
    is_header = row.fits(width) and (filled > 1 or (width <= 2 and len(names) == width))
    twin = earlier.line == row.line - 1 and earlier.fits(width) and not _is_remark(earlier)
    # Even a single unit or remark below the names must not make them pass for a title.
    if twin and sum(map(bool, earlier.cells)) >= (filled if is_header else max(2, width - 1)):
        raise _two_headers(name, earlier, row)
    if _lacks_corner(row, body, width):
        return ["", *names]
    if is_header and filled:
        return names + [""] * (width - len(names))
    if _is_remark(row) or filled == 1 or body[0].line > row.line + 1:
        return None
    raise _mismatch(name, row, width)


def _lacks_corner(header: Row, body: list[Row], width: int) -> bool:
    """Whether the rows have names with no heading, as R's ``write.table`` leaves them."""
    firsts = {row.cells[0] for row in body}
    one_short = all(header.cells) and len(header.cells) == width - 1 and not _is_remark(header)
    fractions = any(NUMBER.fullmatch(cell) and not cell.isdigit() for cell in firsts)
    shorter = any(header.fields < row.fields for row in body[:1])
    return one_short and shorter and len(firsts) == len(body) and not fractions


def _is_header(name: str, row: Row, numbers: list[list[str]], width: int, stands_out: bool) -> bool:
    """Whether the first row's ``numbers`` are names. It ``stands_out`` if it alone is whole."""
    first, *rest = numbers
    if not rest or not first or any(cell.lower() in BOOLEANS for cell in row.cells):
        return False
    counted = [str(n) for n in range(len(first))]
    if set(first) == set(counted):  # the 0, 1, 2 of pandas
        by_chance = width == len(first) < _SURELY_COUNTED or first in rest
        if stands_out or (first == counted and not by_chance):
            return True
        doubtful = first == counted
    else:  # years or wavelengths, which count up, stand out, or run steadily far from the values
        texts = [cells for cells in numbers if len(cells) == len(first)]
        top, *below = np.char.replace(np.char.replace(texts, ",", "."), "−", "-").astype(float)
        with np.errstate(all="ignore"):  # infinities are refused later, with their place
            steps = np.diff(top)
            far = below and (abs(top - np.median(below, 0)) > 3 * np.ptp(below, 0)).all()
        counts = len(first) >= _SURELY_COUNTED and all(steps == 1) and "".join(first).isdigit()
        scale = counts or stands_out or (far and len(set(np.sign(steps))) == 1)
        doubtful = bool(scale) and len(set(first)) == len(first) > 1 and len(rest) >= 5
    if doubtful:
        raise _names_or_data(name, row)
    return False


def _names_or_data(name: str, row: Row) -> InputError:
    return InputError(
        f"{name}, {row} could be column names or a row of data. Say which with header=True or "
        "False (--header, --no-header)."
    )


def _two_headers(name: str, first: Row, second: Row) -> InputError:
    return InputError(
        f"{name}: {first} and {second} both look like headers. Keep one, with no line of units, "
        "and only data below it."
    )


def _mismatch(name: str, row: Row, width: int) -> InputError:
    return InputError(
        f"{name}, {row} has {len(row.cells)} names, but the rows below have {width} fields. Mend "
        "the header; with decimal commas, separate fields by semicolons."
    )


def _split(line: str, mark: str) -> Sequence[str]:
    try:
        cells = next(csv.reader([line.rstrip(" \n")], delimiter=mark, skipinitialspace=True))
    except csv.Error:  # with the wrong separator, a long line is one oversized cell
        return [line]
    return [cell.strip() for cell in cells]


def _is_lone_number(line: str) -> bool:
    cells = _split(line, ",")
    return len(cells) <= 2 and bool(_LONE_NUMBER.fullmatch(",".join(cells)) or not any(cells))


def _is_remark(row: Row) -> bool:
    return row.cells[0].startswith("# ") or (row.cells == ["#"] and row.fields == 1)


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or cell.lower() in BOOLEANS


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not _is_value(cell) and any(map(str.isalpha, cell))


def _mostly(flags: Iterable[bool]) -> bool:
    return sum(2 * flag - 1 for flag in flags) > 0
