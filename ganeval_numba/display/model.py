"""A table as plain Unicode text. Each form only has to escape it and lay it out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal, NamedTuple, Self, TypeAlias

from ganeval_numba.base.results import printable

#: The metrics that a table is to show, and what its rows are to be. None leaves each open.
MetricNames: TypeAlias = str | Iterable[str] | None
Rows: TypeAlias = Literal["models", "methods", "metrics"] | None


class Cell(NamedTuple):
    """One entry. Its ``detail``, such as an interval, is set smaller and where possible below."""

    text: str = ""
    detail: str = ""
    is_bold: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header.

    Attributes
    ----------
    rows
        Each begins with its name. A row of one cell is a heading for the rows after it.
    legend
        Sentences that say how to read the table.
    word_columns
        The headers of the columns that hold words. Like the names, they are aligned to the left.
    """

    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    legend: Sequence[str] = ()
    word_columns: Sequence[str] = ()

    @property
    def are_words(self) -> list[bool]:
        """For each column, whether it holds words and not numbers."""
        return [True, *(cell.text in self.word_columns for cell in self.header[1:])]

    @property
    def width(self) -> int:
        """About how many characters wide it is, without headings."""
        columns = zip(self.header, *(row for row in self.rows if len(row) > 1), strict=True)
        # A detail is set smaller.
        return sum(
            2 + max(max(len(cell.text), round(0.7 * len(cell.detail))) for cell in column)
            for column in columns
        )

    def transposed(self, corner: str) -> Self:
        """Return a table without headings, with its rows as columns."""
        header, *rows = zip(self.header, *self.rows, strict=True)
        return replace(self, header=[Cell(corner), *header[1:]], rows=rows)

    def without_empty_columns(self) -> Self:
        """Return the table without the columns that no row fills."""
        body = [row for row in self.rows if len(row) > 1]
        used = [any(cell.text for cell in column) for column in zip(*body, strict=True)]
        rows = [list(compress(row, used)) for row in self.rows]
        return replace(self, header=list(compress(self.header, used)), rows=rows)


def one_line(text: str) -> str:
    """Return text with its line breaks and controls spelt out, and its no-break spaces kept."""
    return "\N{NO-BREAK SPACE}".join(map(printable, text.split("\N{NO-BREAK SPACE}")))
