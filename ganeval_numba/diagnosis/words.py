"""Names, values and shares as a sentence gives them."""

from typing import SupportsFloat

import numpy as np

from ganeval_numba.base.results import listed as listed
from ganeval_numba.base.results import printable
from ganeval_numba.data.table import Column

_DAY = 86_400
_LONGEST_NAME = 60


def name(column: Column) -> str:
    """Return what a sentence calls a column."""
    text = str(column.name)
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
        return str(moment if 0 < abs(beside) < _DAY else moment.astype("datetime64[D]"))
    extra = np.log10(abs(cell / beside)) if cell and beside else 0
    return number(cell, int(np.clip(extra + 2, 3, 12)))


def length(column: Column, difference: float) -> str:
    """Return a difference between two cells."""
    if column.kind != "date":
        return number(difference)
    units = {"days": _DAY, "hours": 3600, "minutes": 60}
    unit = next((unit for unit, seconds in units.items() if difference >= 2 * seconds), "seconds")
    return f"{number(difference / units.get(unit, 1))} {unit}"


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
