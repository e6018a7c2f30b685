"""Cutting a text of any script into words, and noticing when a tokeniser has failed to."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Set, Sized
from typing import Any, TypeAlias

import regex

from ganeval_numba.base.errors import InputError

References: TypeAlias = Iterable[str | Iterable[str]]


def as_list(values: Any, name: str, *, minimum: int = 1) -> list[Any]:
    """Return the items of an ordered collection; a string would silently give its letters."""
    misleading = isinstance(values, str | bytes | os.PathLike | Mapping | Set)
    if misleading or hasattr(values, "columns") or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, not a {type(values).__name__}.")
    items = list(values)
    if len(items) < minimum:
        raise InputError(f"{name} has {len(items)} items, where at least {minimum} are needed.")
    return items


def as_texts(values: Any, name: str, *, minimum: int = 1) -> list[str]:
    """Return a list of strings."""
    texts = as_list(values, name, minimum=minimum)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{name}[{row}] must be a string, not {text!r:.60}.")
    return texts


def as_references(references: References, candidates: Sized) -> list[list[str]]:
    """Return one list of references for each candidate."""
    wanted = [
        [item] if isinstance(item, str) else as_texts(item, f"references[{row}]")
        for row, item in enumerate(as_list(references, "references"))
    ]
    check_paired(references=wanted, candidates=candidates)
    for row, options in enumerate(wanted):
        if not all(option.strip() for option in options):
            raise InputError(f"references[{row}] has an empty text. Fill it in or drop it.")
    return wanted


def check_paired(**collections: Sized) -> None:
    """Refuse collections that differ in length."""
    lengths = {name: len(items) for name, items in collections.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"These are paired by position, but their lengths differ: {lengths}.")


# Scripts that put no space between words. Line_Break=SA covers Thai, Lao, Khmer and Burmese.
_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=SA}"
    r"\p{Tibetan}\p{Yi}\p{Javanese}\p{Balinese}]&&\p{L}]"
)
# Persian and the Indic scripts put zero-width joiners inside words.
_MARK = r"[\p{M}\u200c\u200d]"
_SPACED = rf"[[\p{{L}}\p{{N}}_]--{_UNSPACED}]"
_WORD = regex.compile(rf"{_UNSPACED}{_MARK}*|{_SPACED}[{_SPACED}{_MARK}]*", regex.V1)
_SIGN, _BETWEEN_DIGITS = rf"(?<!{_SPACED}|-)-(?=\d)", r"(?<=\d)[.,:/](?=\d)"
_WORD_OR_NUMBER = regex.compile(
    rf"{_UNSPACED}{_MARK}*|(?:{_SIGN})?{_SPACED}(?:{_SPACED}|{_MARK}|{_BETWEEN_DIGITS})*", regex.V1
)
_RUN = regex.compile(rf"{_UNSPACED}[{_UNSPACED}{_MARK}\u0f0b]*", regex.V1)  # Tibetan's syllable dot
_NOT_CHINESE = regex.compile(rf"[{_UNSPACED}--\p{{scx=Han}}]", regex.V1)

# Words average about 4 in width, and the clauses of an unspaced text 15 or more.
_WIDEST_MEAN_WORD = 6
_SHARE_THAT_MATTERS = 0.1

BY_CHARACTER = (
    "A script without spaces was compared character by character, which reads higher than word by "
    "word."
)


def words(text: str) -> list[str]:
    """Return the words in lower case, with their combining marks.

    In a script without spaces, each letter with its marks counts as a word.
    """
    return _WORD.findall(unicodedata.normalize("NFC", text.casefold()))


def words_and_numbers(text: str) -> list[str]:
    """Return the same as :func:`words`, but with numbers such as -3.5 or 10:30 in one piece."""
    return _WORD_OR_NUMBER.findall(unicodedata.normalize("NFC", text.casefold()).replace("−", "-"))


def has_unspaced_script(texts: Iterable[str]) -> bool:
    """Whether any letter is of a script that puts no space between words."""
    return any(map(_RUN.search, texts))


def is_only_chinese(texts: Iterable[str]) -> bool:
    """Whether every such letter is a Chinese character."""
    return not any(map(_NOT_CHINESE.search, texts))


def has_uncut_clauses(texts: Iterable[str]) -> bool:
    """Whether a good part of the texts runs on, without a space, for much longer than words do."""
    runs = width = characters = 0
    for text in texts:
        characters += len(text)
        for run in () if text.isascii() else _RUN.findall(text):
            runs += 1
            width += sum(map(_width, run))
    return width > _WIDEST_MEAN_WORD * runs and width > _SHARE_THAT_MATTERS * characters


def has_two_encodings(texts: Iterable[str]) -> bool:
    """Whether one letter occurs in two forms, as é does whole and as e with an accent."""
    letters = {each for text in texts if not text.isascii() for each in regex.findall(r"\X", text)}
    return len({unicodedata.normalize("NFC", each) for each in letters}) < len(letters)


def _width(character: str) -> int:
    return character.isalpha() * (2 if unicodedata.east_asian_width(character) == "W" else 1)
