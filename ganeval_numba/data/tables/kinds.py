"""The kind of each column, whatever form it was saved in. Nothing else decides a kind."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.table import DAY, Column, Table, present, whole_codes
from ganeval_numba.data.tables.cells import BOOLEANS, Cells, spell, tidy
from ganeval_numba.data.tables.dates import in_century_of, kind_of_times, read_dates, read_times

# Spelt exactly so in a file, these are gaps to pandas too. "Na" and "None" may well be categories.
_GAPS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "NaT")
# Among such levels as EU and AS, NA is one more.
_SHORT_CODE = re.compile(r"[A-Z]{2,5}")
_ANSWERS = {"no": 0, "n": 0, "f": 0, "false": 0, "yes": 1, "y": 1, "t": 1, "true": 1}
# With thousands separators, the other decimal mark, a currency or a per cent sign.
_DRESSED_NUMBER = (
    "[-+−($€£¥ ]*([0-9]+|[0-9]{1,3}([.,'’ \xa0\u202f][0-9]{3})+)([.,][0-9]+)?[- %$€£¥)]*"
)
_WITH_UNIT = r"^[-+−]?[0-9][0-9.,]* ?([^0-9]{1,8})$"
_CENSORED = r"^([<>≤≥])=? ?(-?[0-9]*)(?:[.,]([0-9]+))?$"
_STRAY_SHARE, _STRAY_WORDS, _MANY_NUMBERS = 0.05, 3, 20
_FEW_TEXTS, _SENTENCE_WORDS = 10, 5
# Text names the rows if it has this many distinct values for each of them.
_UNIQUE_SHARE = 0.9
# From here on, float64 cannot hold every whole number.
_LONG_CODE = 2.0**53
# What people call a column of numbers that identify rows.
KEY_NAME = re.compile(r"[ _.](?i:id|key|no|nr|uid)$|[a-z]I[dD]$|^(?i:id)[ _.]")

_Read = tuple[Column, FloatArray]


def read_column(cells: Cells, kind: str | None, notes: list[str]) -> _Read:
    """Return a column of the given kind, or else of the kind that its cells show."""
    dtype = cells.values.dtype
    if kind == "category":
        return _as_category(cells)
    if kind == "time":
        return read_times(cells, are_durations=False)
    is_dated = dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype)
    if kind not in (None, "number", "boolean") or (kind is None and is_dated):
        return read_dates(cells, kind)
    if dtype.kind == "m":
        return Column(cells.handle), cells.values.dt.total_seconds().to_numpy("f8", na_value=np.nan)
    numbers, words = cells.parse_numbers()
    if kind == "boolean" or (kind is None and _says_true_or_false(cells, numbers, words)):
        return _as_boolean(cells, numbers, words)
    if words.any():
        numbers, words = _with_censored(cells, numbers, words, notes)
    if words.any():
        if times := None if kind else kind_of_times(cells, words | ~np.isnan(numbers)):
            is_date, are_durations = times == "date", times == "duration"
            return (
                read_dates(cells, None)
                if is_date
                else read_times(cells, are_durations=are_durations)
            )
        if not _are_numbers(cells, ~np.isnan(numbers), words, kind, notes):
            return _as_category(cells)
    if kind is None and _are_codes(cells, numbers):
        return _as_category(cells)
    if np.isinf(numbers).any():
        place = cells.place(int(np.isinf(numbers).argmax()))
        raise InputError(f"{place}: the value is infinite. Empty that cell, or drop its row.")
    return Column(cells.handle), numbers


def is_identifier(column: Column, cells: FloatArray) -> bool:
    """Whether a column is text or a key that hardly repeats, or sentences that mostly do not."""
    if column.is_declared or not (column.kind == "category" or KEY_NAME.search(str(column.name))):
        return False
    values, counts = np.unique(present(cells), return_counts=True)
    if len(values) > max(_FEW_TEXTS, _UNIQUE_SHARE * counts.sum()):
        return column.kind == "category" or (column.kind == "number" and not np.any(values % 1))
    if column.kind != "category" or not len(values):
        return False
    words = np.mean([column.levels[int(code)].count(" ") + 1 for code in values])
    return bool(words >= _SENTENCE_WORDS and np.sum(counts == 1) >= max(3, len(counts) / 3))


def conform(wanted: _Read, given: _Read, names: tuple[str, str], notes: list[str]) -> _Read:
    """Return another set's column in the kind, and the spelling, of the real one."""
    (real, known), (column, cells) = wanted, given
    title, kinds = f"Column {real.name!r:.60}", (real.kind, column.kind)
    if np.isnan(cells).all():
        return real, cells
    if np.isnan(known).all() and not (real.kind == column.kind or real.is_category):
        text = f"{title} is empty in {names[0]}, so only its gaps are scored."
        notes.append(Note(text, "only_gaps"))
        return real, np.where(np.isnan(cells), np.nan, 1.0)
    if real.kind == "category" and column.kind not in ("date", "time"):
        if found := _in_levels_of(real, column, cells):
            return found
    elif column.kind == "category" and real.kind in ("number", "boolean"):
        values = _values_of(column.levels, with_answers=real.kind == "boolean")
        is_odd = np.isnan(values) & ~np.isin(column.levels, _GAPS)
        odd = np.append(is_odd, False)[whole_codes(cells)]
        if not odd.any():
            numbers = np.append(values, np.nan)[whole_codes(cells)]
            return conform(wanted, (Column(real.name), numbers), names, notes)
        if odd.sum() < len(present(cells)):
            raise InputError(
                f"{title} holds {real.kind}s in {names[0]}, but {odd.sum():,} of its cells in "
                f"{names[1]} are not {real.kind}s, such as {_example(column, cells[odd])}. To "
                f"score those as gaps, pass types={{{real.name!r}: 'number'}} (--type "
                "COLUMN=number)."
            )
    elif kinds == ("boolean", "number") and not np.isin(present(cells), (0, 1)).all():
        return Column(real.name), cells
    elif kinds in (("date", "date"), ("time", "time")):
        return real, _on_one_clock(wanted, given, names)
    elif {*kinds} <= {"number", "boolean"} or {*kinds} == {"number", "time"}:
        return real, cells  # a duration of less than a day is written as a time of day is
    first, second = (
        f"{each.kind.replace('category', 'text value')}s, such as {_example(each, own)}"
        for each, own in (wanted, given)
    )
    raise InputError(
        f"{title} holds {first}, in {names[0]}, but {second}, in {names[1]}. Write it alike in "
        "both, or leave it out with ignore (--ignore)."
    )


def _example(column: Column, cells: FloatArray) -> str:
    first = Table((column,), present(cells)[np.newaxis, :1]).to_frame().iloc[:, 0]
    return f"{spell(first.iloc[0]) if len(first) else ''!r:.40}"


def _in_levels_of(real: Column, column: Column, cells: FloatArray) -> _Read | None:
    """Respell levels as the real ones. Return None for numbers where the real levels are words."""
    if column.kind != "category":
        values = Table((column,), cells[np.newaxis]).to_frame().iloc[:, 0]
        column, cells = _as_category(Cells(values, ".", str))
    if not set(column.levels) <= set(real.levels):
        # 1, 1.0, 01, True and Yes are one level, unless the real column tells them apart.
        known, own = (_values_of(each.levels, with_answers=True) for each in (real, column))
        if real.levels and np.isnan(known).all() and not np.isnan(_values_of(column.levels)).any():
            return None
        is_exact = np.abs(known) < _LONG_CODE
        by_value = dict(zip(known[is_exact], np.array(real.levels)[is_exact].tolist(), strict=True))
        spellings = [
            level
            if level in real.levels
            else None
            if level in _GAPS
            else by_value.get(value, level)
            for level, value in zip(column.levels, own, strict=True)
        ]
        column, cells = _categorical(real.name, whole_codes(cells), [*spellings, None])
    return replace(real, levels=column.levels), cells


def _on_one_clock(wanted: _Read, given: _Read, names: tuple[str, str]) -> FloatArray:
    """Return times that were written in the same zone and century as the real ones, or refuse."""
    (real, known), (column, cells) = wanted, given
    if {real.zone, column.zone} == {"local", ""}:
        zoned, bare = names if real.zone else names[::-1]
        raise InputError(
            f"Column {real.name!r:.60} has a time zone in {zoned} but none in {bare}, so their "
            "clocks cannot be compared. Give both a zone, or neither."
        )
    if column.has_short_years:
        return in_century_of(known, cells)
    apart = abs(np.median(present(cells)) - np.median(present(known)))
    if real.has_short_years and apart > 50 * 365 * DAY:
        raise InputError(
            f"Column {real.name!r:.60} has years of two digits in {names[0]}, and the century that "
            f"was assumed for them is not that of {names[1]}. Write them with four digits."
        )
    return cells


def _says_true_or_false(cells: Cells, numbers: FloatArray, words: BoolArray) -> bool:
    if cells.values.dtype.kind in "biuf" or words.any():
        return cells.values.dtype.kind == "b"
    said = cells.distinct[1].str.lower().isin(BOOLEANS).any()
    return bool(said and np.isin(present(numbers), (0, 1)).all())


def _as_boolean(cells: Cells, numbers: FloatArray, words: BoolArray) -> _Read:
    if words.any():
        codes, texts = cells.distinct
        answers = texts.str.lower().map(_ANSWERS).to_numpy("f8", na_value=np.nan)[codes]
        numbers = np.where(words, answers, numbers)
    if (odd := ~np.isin(numbers, (0, 1)) & (words | ~np.isnan(numbers))).any():
        cells.refuse(odd, f"is neither true nor false. {cells.remedy('category')}")
    return Column(cells.handle, "boolean", (False, True)), numbers.astype(np.float32)


def _with_censored(
    cells: Cells, numbers: FloatArray, words: BoolArray, notes: list[str]
) -> tuple[FloatArray, BoolArray]:
    """Read such a cell as <0.5 among measurements as one step of its last digit past the limit."""
    codes, texts = cells.distinct
    are_limits = texts.str.match(_CENSORED).to_numpy(bool) & texts.str.contains(r"\d").to_numpy(
        bool
    )
    censored = are_limits[codes]
    if not censored.any() or len(np.unique(present(numbers))) <= _FEW_TEXTS:
        return numbers, words
    values = np.full(len(texts), np.nan)
    for place, (sign, whole, decimals) in texts[are_limits].str.extract(_CENSORED).iterrows():
        decimals = "" if pd.isna(decimals) else decimals
        units = int(whole + decimals) + (1 if sign in ">≥" else -1)
        values[place] = units / 10 ** len(decimals)
    first = int(censored.argmax())
    text = (
        f"In {cells.place(first)}, {texts[codes[first]]!r} was read as {values[codes[first]]:g}, "
        f"just past its limit, and likewise in {censored.sum():,} cells in all."
    )
    notes.append(Note(text, "censored"))
    return np.where(censored, values[codes], numbers), words & ~censored


def _are_codes(cells: Cells, numbers: FloatArray) -> bool:
    """Whether whole numbers are codes that would merge as numbers, such as 010 and 10."""
    if cells.values.dtype.kind in "fb":
        return False
    values = present(numbers)
    is_long = bool(np.abs(values).max(initial=0) >= _LONG_CODE)
    if cells.values.dtype.kind in "iu" and not is_long:
        return False
    texts = cells.distinct[1]
    digits = texts[texts.str.fullmatch(r"[0-9]+")].drop_duplicates()
    if is_long:  # such measurements as nanoseconds seldom repeat
        return 0 < len(digits) <= len(values) / 2
    return bool(digits.str.lstrip("0").duplicated().any()) and not np.any(values % 1)


def _are_numbers(
    cells: Cells, filled: BoolArray, words: BoolArray, kind: str | None, notes: list[str]
) -> bool:
    """Whether a column with ``words`` in it is one of numbers, in which they count as gaps."""
    codes, texts = cells.distinct
    dressed = words & texts.str.fullmatch(_DRESSED_NUMBER).to_numpy(bool)[codes]
    with_unit = texts.str.match(_WITH_UNIT)
    # A few such values, as 36 months and 60 months, are categories.
    if with_unit.sum() > _FEW_TEXTS and texts[with_unit].str.extract(_WITH_UNIT)[0].nunique() == 1:
        dressed |= words & with_unit.to_numpy(bool)[codes]
    if dressed.any() and (kind or (filled | dressed).sum() > 10 * (words & ~dressed).sum()):
        cells.refuse(
            dressed,
            "is not a number as it stands. Write no thousands separators or units; the decimal "
            f"mark was taken to be {cells.decimal!r} (decimal, --decimal). "
            f"{cells.remedy('category')}",
        )
    example = (
        f"In {cells.place(int(words.argmax()))}, the cell is {texts[codes[words.argmax()]]!r:.40}"
    )
    if kind and not filled.any():
        cells.refuse(words, "is not a number, and nor is any other cell. Take it out of types.")
    if kind:
        text = f"{example}. Such cells, {words.sum():,} in all, are scored as gaps."
        notes.append(Note(text, "words_as_gaps"))
    elif filled.any():
        spelt = texts[np.unique(codes[filled])]
        are_measured = spelt.str.contains(cells.decimal, regex=False).mean() > 0.5
        few_words = len(set(codes[words])) <= _STRAY_WORDS
        marks_gaps = len(spelt) > _MANY_NUMBERS and (
            few_words or (are_measured and filled.sum() >= words.sum())
        )
        if marks_gaps or words.sum() <= max(1, _STRAY_SHARE * filled.sum()) <= filled.sum():
            cells.refuse(
                words,
                "is not a number, though others in its column are. Mend it, or count such cells "
                f"as gaps with {cells.option('number')}. {cells.remedy('category')}",
            )
        if filled.sum() >= words.sum():
            text = (
                f"{example}, and {words.sum():,} cells of that column are not numbers. So the "
                f"column is read as text, although its other {filled.sum():,} values are numbers. "
                f"To score it as numbers, with those cells as gaps, pass {cells.option('number')}."
            )
            notes.append(Note(text, "numbers_as_text"))
    return bool(kind)


def _as_category(cells: Cells) -> _Read:
    codes, texts = cells.distinct
    levels = [" ".join(tidy(text).split()) for text in texts.tolist()]
    gaps = {""}
    if cells.is_from_text:
        gaps |= set(_GAPS).difference(cells.known_levels)
        others = [level for level in levels if level not in gaps]
        if len(others) > 1 and all(map(_SHORT_CODE.fullmatch, others)):
            gaps.discard("NA")
    return _categorical(cells.handle, codes, [None if each in gaps else each for each in levels])


def _categorical(name: Any, codes: IntArray, levels: list[Any]) -> _Read:
    """Return ``levels[codes]``, where levels may repeat and None is a gap."""
    merged, distinct = pd.factorize(np.array(levels, dtype=object), sort=True)
    return Column(name, "category", tuple(distinct)), np.where(merged < 0, np.nan, merged)[codes]


def _values_of(levels: Sequence[str], *, with_answers: bool = False) -> FloatArray:
    """Return the number that each level spells, or NaN. Answers count only if all are such."""
    answers = [_ANSWERS.get(level.lower()) for level in levels if level not in _GAPS]
    if with_answers and None not in answers:
        return np.array([_ANSWERS.get(level.lower(), np.nan) for level in levels], float)
    return Cells(pd.Series(levels, dtype=object), ".", str).parse_numbers()[0]
