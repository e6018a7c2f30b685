"""The kind of each column: number, boolean, date or category, whatever form it was saved in."""

from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import BoolArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.tables.cells import BOOLEANS, Cells, spell, tidy
from ganeval_numba.data.tables.dates import looks_like_dates, read_dates

# Spelt exactly so, these are gaps to pandas too. "Na" and "None" may well be categories.
_GAPS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "NaT")
_ANSWERS = {"no": 0, "n": 0, "f": 0, "yes": 1, "y": 1, "t": 1}
# With thousands separators, the other decimal mark, a currency or a per cent sign.
_DRESSED_NUMBER = (
    "[-+−($€£¥ ]*([0-9]+|[0-9]{1,3}([.,'’ \xa0\u202f][0-9]{3})+)([.,][0-9]+)?[- %$€£¥)]*"
)
_WITH_UNIT = r"^[-+−]?[0-9][0-9.,]* ?([^0-9]{1,8})$"
_STRAY_SHARE, _STRAY_WORDS, _MANY_NUMBERS = 0.05, 3, 20
_FEW_TEXTS, _SENTENCE_WORDS = 10, 5


def kind_of(column: Any) -> str:
    """Return the kind of a column that :func:`read_column` made."""
    return {"f": "number", "b": "boolean", "M": "date"}.get(column.dtype.kind, "category")


def read_column(cells: Cells, kind: str | None, notes: list[str]) -> Any:
    """Return a column as an array of the given kind, or else of the kind that its cells show."""
    dtype = cells.values.dtype
    if kind == "category":
        return _as_category(cells)
    if kind not in (None, "number", "boolean") or (kind is None and dtype.kind == "M"):
        return read_dates(cells, kind)
    if dtype.kind == "m":
        return cells.values.dt.total_seconds().to_numpy("f8", na_value=np.nan)
    numbers, words = cells.parse_numbers()
    if kind == "boolean" or (kind is None and _says_true_or_false(cells, numbers, words)):
        codes, texts = cells.distinct
        answers = texts.str.lower().map(_ANSWERS).to_numpy("f8", na_value=np.nan)[codes]
        numbers = np.where(words, answers, numbers)
        if (odd := ~np.isin(numbers, (0, 1)) & (words | ~np.isnan(numbers))).any():
            cells.refuse(odd, f"is neither true nor false. {cells.remedy('category')}")
        return pd.array(numbers, dtype="boolean")
    if words.any() and not _are_numbers(cells, ~np.isnan(numbers), words, kind, notes):
        return read_dates(cells, None) if looks_like_dates(cells, words) else _as_category(cells)
    if np.isinf(numbers).any():
        place = cells.place(int(np.isinf(numbers).argmax()))
        raise InputError(f"{place}: the value is infinite. Empty that cell, or drop its row.")
    return numbers


def is_identifier(column: pd.Series) -> bool:
    """Whether a column is text that seldom repeats, or sentences of which many occur once."""
    if kind_of(column) != "category" or (counts := column.value_counts()).empty:
        return False
    if len(counts) > max(_FEW_TEXTS, counts.sum() / 2):
        return True
    words = pd.Series(counts.index.astype(str)).str.count(" ").mean() + 1
    return words >= _SENTENCE_WORDS and (counts == 1).sum() >= max(3, len(counts) / 3)


def conform(wanted: pd.Series, given: pd.Series, names: tuple[str, str], notes: list[str]) -> Any:
    """Return another set's column in the kind, and the spelling, of the real one."""
    kind, found, title = kind_of(wanted), kind_of(given), f"Column {wanted.name!r:.60}"
    if given.isna().all():
        return wanted.iloc[:0].reindex(range(len(given))).array
    if kind == "category" and found != "date":
        levels = _as_category(Cells(given, ".", str)) if found != kind else given.array
        if levels.categories.isin(wanted.cat.categories).all():  # so none needs respelling
            return _categorical(levels.codes, [*levels.categories, None])
        spellings, own = _by_number(wanted.cat.categories), _by_number(levels.categories)
        if any(map(pd.notna, spellings.values())) or any(map(pd.isna, own.values())):
            # 1, 1.0, 01 and True are one level, unless the real column tells them apart.
            by_value = {number: level for level, number in spellings.items()}
            alike = {
                level: by_value.get(n, level) if pd.notna(n) and level not in spellings else level
                for level, n in own.items()
            }
            return _categorical(levels.codes, [*alike.values(), None])
        found = "number" if found == kind else found
    if kind == found or (kind, found) == ("number", "boolean"):
        return given.to_numpy("f8", na_value=np.nan) if kind == "number" else given.array
    if wanted.isna().all():
        notes.append(f"{title} is empty in {names[0]}, so only its gaps are scored.")
        return np.where(given.isna(), np.nan, 1.0)
    if (kind, found) == ("boolean", "number"):
        if odd := int((given.notna() & ~given.isin((0, 1))).sum()):
            notes.append(
                f"{title} is true or false in {names[0]}, but {odd:,} values of {names[1]} are "
                "neither 0 nor 1. Scores of columns count those as gaps."
            )
        return pd.array(given.where(given.isin((0, 1))).to_numpy(), dtype="boolean")
    first, second = (
        f"{side.replace('category', 'text value')}s, such as {spell(column.dropna().iloc[0])!r:.40}"
        for side, column in ((kind, wanted), (found, given))
    )
    remedy = "Write it alike in both, or leave it out with ignore (--ignore)."
    if (kind, found) == ("number", "category"):
        numbers = _by_number(given.cat.categories)
        odd_cells = given[given.isin([level for level, n in numbers.items() if pd.isna(n)])]
        if 0 < len(odd_cells) < given.count():
            raise InputError(
                f"{title} holds numbers in {names[0]}, but {len(odd_cells):,} of its cells in "
                f"{names[1]} are not numbers, such as {odd_cells.iloc[0]!r:.40}. To score those as "
                f"gaps, pass types={{{wanted.name!r}: 'number'}} (--type COLUMN=number)."
            )
    raise InputError(f"{title} holds {first}, in {names[0]}, but {second}, in {names[1]}. {remedy}")


def _says_true_or_false(cells: Cells, numbers: Any, words: BoolArray) -> bool:
    if cells.values.dtype.kind in "biuf" or words.any():
        return cells.values.dtype.kind == "b"
    said = cells.distinct[1].str.lower().isin(BOOLEANS).any()
    return bool(said and np.isin(numbers[~np.isnan(numbers)], (0, 1)).all())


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
        notes.append(f"{example}. Such cells, {words.sum():,} in all, are scored as gaps.")
    elif filled.any():
        few_words = len(set(codes[words])) <= _STRAY_WORDS
        marks_gaps = few_words and len(np.unique(codes[filled])) > _MANY_NUMBERS
        if marks_gaps or words.sum() <= max(1, _STRAY_SHARE * filled.sum()) <= filled.sum():
            cells.refuse(
                words,
                "is not a number, though others in its column are. Mend it, or count such cells "
                f"as gaps with {cells.option('number')}. {cells.remedy('category')}",
            )
        if filled.sum() >= words.sum():
            notes.append(
                f"{example}, and {words.sum():,} cells of that column are not numbers. So the "
                f"column is read as text, although its other {filled.sum():,} values are numbers. "
                f"To score it as numbers, with those cells as gaps, pass {cells.option('number')}."
            )
    return bool(kind)


def _as_category(cells: Cells) -> pd.Categorical:
    codes, texts = cells.distinct
    levels = [" ".join(tidy(text).split()) for text in texts.tolist()]
    return _categorical(codes, [None if level in _GAPS else level for level in levels])


def _categorical(codes: Any, levels: list[Any]) -> pd.Categorical:
    """Return ``levels[codes]``, where levels may repeat and None is a gap."""
    merged, distinct = pd.factorize(np.array(levels, dtype=object), sort=True)
    return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=str))


def _by_number(levels: pd.Index) -> dict[str, float]:
    """Return the number that each level spells, or NaN."""
    numbers = Cells(pd.Series(levels, dtype=object), ".", str).parse_numbers()[0]
    return dict(zip(levels, numbers.tolist(), strict=True))
