"""A table as the Markdown that GitHub and Jupyter read, padded to be read as text too."""

import re

from ganeval_numba.display.model import Cell, Table, one_line

# An underscore inside a word is no markup.
_MARKUP = re.compile(r"[`*<>|&~]|(?<![^\W_])_|_(?![^\W_])")
# A backslash before a bracket or a lone "\$" would still begin a formula in Jupyter.
_SPELT_OUT = {"\\": "&#92;", "$": r"<span>\$</span>", "](": "]&#40;", "][": "]&#91;"}
_SPECIAL = re.compile("|".join([*map(re.escape, _SPELT_OUT), _MARKUP.pattern]))


def markdown(table: Table, *, caption: bool) -> str:
    """Return a pipe table, with its legend below it if there is to be a ``caption``."""
    columns = len(table.header)
    rows = [
        [f"*{_cell(row[0])}*", *[""] * (columns - 1)] if len(row) == 1 else list(map(_cell, row))
        for row in [table.header, *table.rows]
    ]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    layout = list(zip(widths, table.are_words, strict=True))
    rows.insert(
        1, [":".ljust(size, "-") if left else ":".rjust(size, "-") for size, left in layout]
    )
    padded = (
        [
            text.ljust(size) if left else text.rjust(size)
            for text, (size, left) in zip(row, layout, strict=True)
        ]
        for row in rows
    )
    lines = [f"| {' | '.join(row)} |" for row in padded]
    return "\n".join([*lines, *(["", *map(_escaped, table.legend)] if caption else []), ""])


def _cell(cell: Cell) -> str:
    text = f"**{_escaped(cell.text)}**" if cell.is_bold else _escaped(cell.text)
    return f"{text} {_escaped(cell.detail)}" if cell.detail else text


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _SPELT_OUT.get(found[0], f"\\{found[0]}"), one_line(text))
