"""The rows of a delimited text file, and what their cells may hold."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from ganeval_numba.core.errors import InputError
from ganeval_numba.core.storage import PathLike
from ganeval_numba.inputs.text import stream_lines

NUMBER = re.compile(r"[-+−]?((\d+([.,]\d*)?|[.,]\d+)(e[-+−]?\d+)?|inf|infinity|nan)", re.I | re.A)
#: How pandas, R and spreadsheets write a missing value, in lower case.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "null", "none")
#: How they write no and yes, which are read as 0 and 1.
BOOLEANS = ("false", "true")
#: The layout of a file is taken from this many lines.
HEAD_LINES = 60

_Item = TypeVar("_Item")


class Row(NamedTuple):
    """The cells of one row, and the line of the file on which it starts."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells that are not blank."""
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is not blank."""
        blank = next((n for n, cell in enumerate(reversed(self.cells)) if cell.strip()), None)
        return 0 if blank is None else len(self.cells) - blank

    @property
    def is_comment(self) -> bool:
        """Whether the row starts as those of ``numpy.savetxt``'s header and footer do."""
        # A bare # is also a heading for row numbers, and #N/A is a missing value.
        return self.cells[0].startswith("# ") or self.cells == ["#"]

    def fits(self, width: int) -> bool:
        """Whether the row has ``width`` cells, and at most blanks beyond them."""
        return self.extent <= width <= len(self.cells)


def stream_rows(path: PathLike, separator: str) -> Iterator[Row]:
    """Yield the rows that hold anything."""
    reader = csv.reader(stream_lines(path), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            excel_hint = line == 1 and re.fullmatch(r"sep=.?", "".join(cells))
            if any(map(str.strip, cells)) and not excel_hint:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check its quotation marks.") from error


def later_half(rows: list[_Item]) -> list[_Item]:
    """Return the rows that are most surely data: titles and headers come first."""
    return rows[len(rows) // 2 :]


def mostly(flags: Iterable[bool]) -> bool:
    """Whether more of the flags are true than false."""
    tally = Counter(flags)
    return tally[True] > tally[False]
