"""What the cells of one column hold, whether they come as text or already typed."""

import re
import shlex
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.errors import InputError

NUMBER = re.compile(
    r"(?i)[-+−]?(([0-9]+([.,][0-9]*)?|[.,][0-9]+)(e[-+−]?[0-9]+)?|inf|infinity|nan)"
)
#: How pandas, R and spreadsheets write a missing value, in lower case.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "null", "none")
#: How they write no and yes.
BOOLEANS = ("false", "true")


@dataclass(frozen=True)
class Cells:
    """One column, the decimal mark of its text, and what messages call its cells and itself.

    Only in a file's text can a word such as NA mark a gap, and not if it is a known level.
    """

    values: pd.Series
    decimal: str
    place: Callable[[int], str]
    handle: str = ""
    is_from_text: bool = False
    known_levels: Sequence[str] = ()

    @cached_property
    def distinct(self) -> tuple[IntArray, pd.Series]:
        """Each row's position among the distinct texts, and those. The last stands for NA."""
        try:
            codes, found = pd.factorize(self.values)
        except TypeError as error:
            raise InputError(
                f"{self.place(0)}: the column holds lists or the like, which cannot be scored. "
                "Leave it out with ignore (--ignore)."
            ) from error
        texts = found if isinstance(found.dtype, pd.StringDtype) else map(spell, found)
        texts = pd.concat([pd.Series(part, dtype="string[pyarrow]") for part in (texts, [""])])
        return codes, texts.str.strip().reset_index(drop=True)

    def texts(self) -> list[str]:
        """Return every cell as text, which is blank for NA."""
        codes, texts = self.distinct
        return np.array([tidy(text) for text in texts], dtype=object)[codes].tolist()

    def parse_numbers(self) -> tuple[FloatArray, BoolArray]:
        """Return the numbers, with NaN in gaps and for words, and which cells hold such words."""
        if self.values.dtype.kind in "biuf":
            held = getattr(self.values.dtype, "numpy_dtype", None) or self.values.dtype.type
            exact = np.can_cast(held, "f4")
            numbers = self.values.to_numpy("f4" if exact else "f8", na_value=np.nan)
            return numbers, np.zeros(len(numbers), bool)
        codes, texts = self.distinct
        # pandas' methods would cost more than the work itself, on a column of a few categories.
        lower = pc.replace_substring(pc.utf8_lower(pa.array(texts)), "−", "-")
        for number, word in enumerate(BOOLEANS):
            lower = pc.if_else(pc.equal(lower, word), str(number), lower)
        # A mark other than the decimal one could only separate thousands.
        other_mark = pc.match_substring(lower, ",."[self.decimal == ","])
        is_number = pc.and_not(pc.match_substring_regex(lower, f"^({NUMBER.pattern})$"), other_mark)
        numbers = pc.replace_substring(pc.if_else(is_number, lower, "nan"), ",", ".").cast("f8")
        words = ~np.asarray(pc.or_(is_number, pc.is_in(lower, pa.array(MISSING))))
        return np.asarray(numbers)[codes], words[codes]

    def option(self, kind: str) -> str:
        """Spell out the option that gives the column this kind."""
        return (
            f"types={{{self.handle!r}: {kind!r}}} (--type {shlex.quote(f'{self.handle}={kind}')})"
        )

    def remedy(self, kind: str) -> str:
        """Say how to read the column as this kind, or to leave it out."""
        return f"If the column is a {kind}, pass {self.option(kind)}; or else ignore it (--ignore)."

    def refuse(self, faulty: BoolArray, fault: str) -> NoReturn:
        """Raise an error about the first of the ``faulty`` cells."""
        row = int(faulty.argmax())
        cell = spell(self.values.iloc[row]).strip()
        raise InputError(f"{self.place(row)}: {cell!r:.60} {fault}".strip())


def spell(value: Any) -> str:
    """Return a value as text, with 3.0 as 3."""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def tidy(text: str) -> str:
    """Strip spaces and a guarding apostrophe, and store é as one character, as macOS does not."""
    text = unicodedata.normalize("NFC", text.strip())
    return text[1:] if text.startswith("'") and is_formula(text[1:]) else text


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run a cell, unless an apostrophe is put before it."""
    return bool(re.match(r"(?s)\s*[=+\-@].", text)) and not NUMBER.fullmatch(text.strip())


def find_columns(names: Sequence[str], wanted: str) -> list[int]:
    """Return the columns of that name, in any letter case if need be, or of that number."""
    handles = names if any(names) else [str(n + 1) for n in range(len(names))]
    exact = [n for n, name in enumerate(handles) if name == wanted]
    return exact or [n for n, name in enumerate(handles) if name.casefold() == wanted.casefold()]
