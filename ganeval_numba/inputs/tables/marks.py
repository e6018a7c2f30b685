"""Which marks separate a text file's fields and its decimals, if it is a table at all."""

import csv
import re
from collections import Counter
from itertools import islice, zip_longest

from ganeval_numba.core.errors import InputError
from ganeval_numba.core.storage import PathLike
from ganeval_numba.inputs.tables.rows import HEAD_LINES, NUMBER, Row, later_half, mostly
from ganeval_numba.inputs.text import stream_lines

# 1,234 and 1.234 are each a thousand in some countries and a fraction in others.
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
# In order of precedence: commas and spaces also occur inside cells.
_SEPARATORS = "\t;|, "


def holds_numbers(path: PathLike) -> bool:
    """Whether a text file is a table of numbers rather than sentences."""
    words = re.findall(r'[^\s,;|"]+', " ".join(later_half(_head_lines(path))))
    # Half is enough, for one feature beside its label.
    return not mostly(sum(map(str.isalpha, word)) >= sum(map(str.isdigit, word)) for word in words)


def find_separator(path: PathLike, decimal: str | None) -> tuple[str, list[str]]:
    """Return the mark between fields, and a note if the file could be read with another."""
    lines = _head_lines(path)
    for separator in _SEPARATORS:
        rows = [_split(line, separator) for line in lines]
        rows = [cells for cells in rows if any(cells)]
        body = later_half(rows)
        split = [len(cells) > 1 for cells in body]
        if (
            separator == ","
            and decimal != "."
            and any(split)
            and all(map(_is_split_fraction, body))
        ):
            return _read_lone_commas(rows, decimal)
        if mostly(split) and not _lies_inside_cells(separator, later_half(lines)):
            return separator, []
    return ",", []


def find_decimal(path: PathLike, body: list[Row], separator: str) -> str:
    """Return the decimal mark, unless it could as well be one that separates thousands."""
    numbers = [(row.line, cell) for row in body for cell in row.cells if NUMBER.fullmatch(cell)]
    marked = [(line, cell) for line, cell in numbers if "," in cell or "." in cell]
    votes = [
        "," if "," in cell else "." for _, cell in marked if not _MAYBE_THOUSANDS.fullmatch(cell)
    ]
    if votes:
        return Counter(votes).most_common(1)[0][0]
    # A format of three decimals would not write 512 in the same column as 1.024.
    columns = zip_longest(*(row.cells for row in body), fillvalue="")
    grouped = separator == "\t" and any(
        any(map(_MAYBE_THOUSANDS.fullmatch, column)) and any(map(str.isdigit, column))
        for column in columns
    )
    for line, cell in marked:
        if "," in cell or separator == ";" or grouped:
            raise InputError(
                f"{path}, line {line}: {cell} could be a fraction or a number of thousands. Give "
                "the decimal mark with decimal (--decimal), and write no thousands separators."
            )
    return "."


def _head_lines(path: PathLike) -> list[str]:
    return list(islice(filter(str.strip, stream_lines(path)), HEAD_LINES))


def _lies_inside_cells(separator: str, lines: list[str]) -> bool:
    """Whether a mark of high precedence only occurs within the cells that a later one sets off."""

    def numbers(mark: str) -> list[bool]:
        return [bool(NUMBER.fullmatch(cell)) for line in lines for cell in _split(line, mark)]

    if separator == ",":  # 1,5 2,5
        return not all(numbers(",")) and all(numbers(" "))
    return separator != " " and not any(numbers(separator)) and any(numbers(","))  # 1.5,cat|dog


def _read_lone_commas(rows: list[list[str]], decimal: str | None) -> tuple[str, list[str]]:
    """Choose between two columns of integers and one column with decimal commas."""
    body = [cells for cells in rows if _is_split_fraction(cells)]
    heading = [cells for cells in rows if not _is_split_fraction(cells)][-1:]
    # NumPy, whose headers are comments, writes no decimal commas.
    if heading and (len(heading[0]) > 1 or (heading[0][0].startswith("# ") and decimal is None)):
        return ",", []
    lines = [",".join(cells) for cells in body]
    if decimal == "," or any(re.search(r"^-0,|,0\d", line) for line in lines):
        return ";", []
    example = max(lines, key=len)
    if heading:
        return ";", [f"{example} was read as one number. If it is two, pass decimal='.'."]
    return ",", [f"{example} was read as two whole numbers. If it is one, pass decimal=','."]


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line.rstrip(" \n")], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # with the wrong separator, a long line is one oversized cell
        return [line]
    return [cell.strip() for cell in cells]


def _is_split_fraction(cells: list[str]) -> bool:
    return len(cells) <= 2 and bool(re.fullmatch(r"-?\d+(,\d+([eE][-+]?\d+)?)?", ",".join(cells)))
