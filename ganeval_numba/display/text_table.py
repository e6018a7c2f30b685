"""Plain-text layout that the scorecard and the comparison share."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

from ganeval_numba.base.results import printable as printable

_WIDTH = 100


def align(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return one line a row, in columns. A row of one cell is a heading, and sets no width."""
    body = [row for row in rows if len(row) > 1]
    widths = [max(map(len, column)) for column in zip(*body, strict=True)]
    return ["  ".join(map(str.ljust, row, widths or [0])).rstrip() for row in rows]


def number(value: float | None) -> str:
    """Return four significant digits, or nothing for None."""
    return "" if value is None else f"{value:z.4g}"


def span(interval: tuple[float, float] | None) -> str:
    """Return an interval in words, or nothing for None."""
    return "" if interval is None else f"{number(interval[0])} to {number(interval[1])}"


def caveat(status: str) -> str:
    """Return an estimate's status if it needs saying."""
    return "" if status == "ok" else status


def remarks(by_name: Mapping[str, Iterable[str]], *, name_all: bool = True) -> list[str]:
    """Return each distinct sentence once, after the names that it applies to.

    Without ``name_all``, a sentence that applies to every name stands alone.
    """
    owners: dict[str, list[str]] = {}
    for name, sentences in by_name.items():
        for sentence in sentences:
            owners.setdefault(sentence, []).append(name)
    lines = []
    for sentence, names in owners.items():
        subject = ", ".join(names)
        is_general = not name_all and len(names) == len(by_name)
        is_named = sentence.startswith(f"{subject} has ")
        lines.append(sentence if is_general or is_named else f"{subject}: {sentence}")
    return lines


def section(title: str, items: Sequence[str]) -> list[str]:
    """Return a titled list with its lines wrapped, or nothing if it is empty."""
    wrapper = textwrap.TextWrapper(
        _WIDTH,
        initial_indent="- ",
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return ["", title, *map(wrapper.fill, items)] if items else []


def paragraph(text: str) -> list[str]:
    """Return wrapped text after an empty line, or nothing if there is none."""
    lines = textwrap.wrap(text, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return ["", *lines] if lines else []
