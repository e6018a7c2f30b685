"""Names, values and shares as a sentence gives them."""

import re
from typing import SupportsFloat

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.results import listed as listed
from ganeval_numba.base.results import printable
from ganeval_numba.data.table import DAY, Column, present

#: A level or a value that fewer real rows have could identify someone, and is not printed.
FEWEST_HOLDERS = 5
_LONGEST_NAME = 60


def name(column: Column) -> str:
    """Return what a sentence calls a column."""
    return called(str(column.name))


def called(text: str) -> str:
    """Return what a sentence calls the column of this name."""
    return f"column {text}" if text.isdecimal() else quoted(text)


def quoted(text: object) -> str:
    """Return a user's text in quotation marks, on one line."""
    shown = printable(str(text))
    return f"'{shown}'" if len(shown) <= _LONGEST_NAME else f"'{shown[:_LONGEST_NAME]}…'"


def value(column: Column, cell: SupportsFloat, *, beside: SupportsFloat = 0) -> str:
    """Return a cell in the data's terms, with digits enough to show a difference of ``beside``."""
    cell, beside = float(cell), float(beside)
    if column.is_category:
        return quoted(column.levels[int(cell)])
    if column.kind == "date":
        moment = np.datetime64(round(cell), "s")
        return str(moment if 0 < abs(beside) < DAY else moment.astype("datetime64[D]"))
    if column.kind == "time":
        return str(np.datetime64(round(cell) % DAY, "s"))[11 : 19 if 0 < abs(beside) < 600 else 16]
    extra = np.log10(abs(cell / beside)) if cell and beside else 0
    return number(cell, int(np.clip(extra + 2, 3, 12)))


def among(column: Column, cells: FloatArray) -> str:
    """Return what the cells of one bin have in common: a value, a range, or being empty."""
    found = np.unique(present(cells))
    if len(found) < 2:
        return value(column, found[0], beside=1) if len(found) else "empty"
    if column.is_category:
        return "one of its rarer levels"
    low, high = (value(column, end, beside=np.ptp(found)) for end in found[[0, -1]])
    return f"from {low} to {high}"


def length(column: Column, difference: float) -> str:
    """Return a difference between two cells."""
    if column.kind == "number":
        return number(difference)
    units = {"days": DAY, "hours": 3600, "minutes": 60}
    unit = next((unit for unit, seconds in units.items() if difference >= seconds), "seconds")
    amount = number(difference / units.get(unit, 1))
    return f"{amount} {unit.removesuffix('s' * (amount == '1'))}"


def number(amount: float, digits: int = 3) -> str:
    """Return a number with no exponent unless it is extreme."""
    comma = "," * int(abs(amount) >= 10_000)  # so that a year reads as one
    is_whole = 10 ** (digits - 1) <= abs(amount) < 1e15
    return f"{amount:z{comma}.0f}" if is_whole else f"{amount:z{comma}.{digits}g}"


def percent(share: float) -> str:
    """Return a share that is never rounded to none or all."""
    if 0.995 <= share < 1:
        return "over 99 %"
    return f"{100 * share:.0f} %" if share >= 0.095 else f"{100 * share:.2g} %"


def rows(count: int, total: int, side: str) -> str:
    """Return a count of rows, as in "12 of 1,000 generated rows (1.2 %)"."""
    if count in (0, total):
        return f"every {side} row" if count else f"no {side} row"
    return f"{count:,} of {total:,} {side} rows ({percent(count / total)})"


def sentence(text: str) -> str:
    """Return the text with a capital and a full stop."""
    return f"{text[0].upper()}{text[1:]}."


def continued(text: str) -> str:
    """Return a sentence without its capital, to follow other words."""
    return f"{text[0].lower()}{text[1:]}"


def first_sentence(text: str) -> str:
    """Return a text up to its first full stop outside quotation marks."""
    found = re.match(r"(?:'[^']*'(?!\w)|.)*?\.(?= |$)", text)
    return found[0] if found else text
