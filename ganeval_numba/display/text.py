"""Numbers, sentences and lists as plain text."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence

_WIDTH = 100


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
