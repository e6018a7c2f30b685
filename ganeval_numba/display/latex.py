"""A table as LaTeX that needs only the package booktabs, in any engine and font encoding."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from ganeval_numba.base.results import printable
from ganeval_numba.display.model import Cell, Table

#: The characters that surely fit across an article in small type.
_SMALL_WIDTH = 70

_TEXT = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: sign for sign in "ßæÆøØœŒłŁ‘’“”…"},
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "`": r"\`{}",
    '"': r"\texttt{\char34}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "—": "---",
    "\N{NO-BREAK SPACE}": "~",
}
_SMALL_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_GREEK = f"{_SMALL_GREEK} Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split()
_MATHS = {
    **{
        letter: f"\\{name} "
        for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK, strict=True)
    },
    "−": "-",
    "×": r"{\times}",
    "±": r"{\pm}",
    "≥": r"{\geq}",
    "≤": r"{\leq}",
    "∞": r"\infty ",
    "†": r"{}^\dagger ",
    "↑": r"{\uparrow}",
    "↓": r"{\downarrow}",
    "→": r"{\rightarrow}",
}
_LOWERED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", strict=True))
# Letters with one of these accents are built by every font encoding.
_ACCENTS = frozenset("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")
_LIGATURE = re.compile(r"([-',])(?=\1)")


def latex(table: Table, *, caption: bool) -> str:
    """Return a ``table`` whose caption is the legend, or a ``tabular`` with it as comments."""
    kinds = "".join("l" if are_words else "r" for are_words in table.are_words)
    lines = [rf"\begin{{tabular}}{{@{{}}{kinds}@{{}}}}", r"\toprule", *_row(table.header)]
    for place, row in enumerate(table.rows):
        if place == 0 or len(row) == 1:
            lines.append(r"\addlinespace" if place else r"\midrule")
        if len(row) == 1:
            lines.append(rf"\multicolumn{{{len(kinds)}}}{{@{{}}l}}{{\emph{{{_cell(row[0])}}}}} \\")
        else:
            lines += _row(row)
    lines += [r"\bottomrule", r"\end{tabular}"]
    legend = [escaped(sentence.replace(" %", "\N{NO-BREAK SPACE}%")) for sentence in table.legend]
    if caption:
        opening = [r"\begin{table}", r"\centering", r"\caption{" + "\n".join(legend) + "}"]
        size = r"\small" if table.width <= _SMALL_WIDTH else r"\footnotesize"
        spacing = rf"\smallskip{size}\setlength{{\tabcolsep}}{{4pt}}"
        lines = [*opening, spacing, *lines, r"\end{table}"]
    else:
        lines = [*(f"% {sentence}" for sentence in legend), *lines]
    return "\n".join([r"% Needs \usepackage{booktabs}.", *lines, ""])


def escaped(text: str) -> str:
    """Return LaTeX that prints the text."""
    pieces = []
    for kind, group in groupby(unicodedata.normalize("NFC", text), _kind):
        run = "".join(group)
        if kind == "maths":
            pieces.append(f"${''.join(map(_MATHS.__getitem__, run)).rstrip()}$")
        elif kind == "raised":
            pieces.append(f"$^{{{''.join(map(_LOWERED.__getitem__, run))}}}$")
        elif kind == "text":
            parts = _LIGATURE.split(run)  # "--" would become a dash
            signs = ("".join(_TEXT.get(sign, sign) for sign in part) for part in parts)
            pieces += [part + "{}" * (place % 2) for place, part in enumerate(signs)]
        elif kind == "control":
            pieces.append(escaped(printable(run)))
        else:  # pdfLaTeX stops at other scripts, so it gets their code points
            codes = " ".join(f"U+{ord(sign):04X}" for sign in run)
            pieces.append(rf"\ifdefined\Uchar{{{run}}}\else({codes})\fi{{}}")
    return "".join(pieces)


def _kind(sign: str) -> str:
    letter, *accents = list(unicodedata.normalize("NFD", sign))
    if sign in _MATHS:
        return "maths"
    if sign in _LOWERED:
        return "raised"
    if sign not in _TEXT and not sign.isprintable():
        return "control"
    is_latin = letter.isascii() and len(accents) < 2 and _ACCENTS.issuperset(accents)
    return "text" if sign in _TEXT or (is_latin and sign < "\u0180") else "other"


def _row(cells: Sequence[Cell]) -> list[str]:
    """Return a row's line, and one more for its details if it has any."""
    line = " & ".join(map(_cell, cells)) + r" \\"
    if line.lstrip().startswith(("[", "*")):  # the end of the last row would take it as its option
        line = "{}" + line
    if not any(cell.detail for cell in cells):
        return [line]
    details = (cell.detail and rf"{{\scriptsize {escaped(cell.detail)}}}" for cell in cells)
    return [f"{line}[-2pt]", " & ".join(details) + r" \\[2pt]"]


def _cell(cell: Cell) -> str:
    text = escaped(cell.text)
    if not cell.is_bold:
        return text
    return rf"\textbf{{\boldmath {text}}}" if "$" in text else rf"\textbf{{{text}}}"
