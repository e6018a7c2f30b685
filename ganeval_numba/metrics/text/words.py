"""Cutting a text of any script into words, and noticing when a tokeniser has failed to."""

import unicodedata
from collections.abc import Iterable

import regex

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
