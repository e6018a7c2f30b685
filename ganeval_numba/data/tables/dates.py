"""Dates, whose order of day and month is read from the column or given, but never guessed."""

from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import BoolArray, IntArray
from ganeval_numba.data.tables.cells import MISSING, Cells

_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?([T ].*)?"
_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)((?:[T ,].*)?)$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SPELT = rf"([a-z]+,? )?(\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -]\d\d(\d\d)?( .*)?"
_LAST_SHORT_YEAR = 68  # as in POSIX, 68 is 2068 and 69 is 1969


def looks_like_dates(cells: Cells, filled: BoolArray) -> bool:
    """Whether most of the ``filled`` cells are written as dates are."""
    codes, texts = cells.distinct
    shapes = f"(?i){_YEAR_FIRST}|{_YEAR_LAST[1:-1]}|{_SPELT}"
    return bool(texts.str.fullmatch(shapes).to_numpy(bool)[codes[filled]].mean() > 0.5)


def read_dates(cells: Cells, order: str | None) -> Any:
    """Return a column as datetime64[ns], with times that name a zone in UTC."""
    codes: IntArray
    if cells.values.dtype.kind == "M":
        dates = pd.to_datetime(cells.values, utc=True)
        codes, filled = np.arange(len(dates)), dates.notna()
    else:
        codes, texts = cells.distinct
        filled = ~texts.str.lower().isin((*MISSING, "nan", "nat"))
        texts = _year_first(cells, texts.where(filled, ""), order)
        dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        # The lenient parser would swap an impossible month with the day.
        lenient = texts.str.fullmatch(rf"(?i)\d{{4}}[-/.](0?\d|1[012])[-/.]\d.*|{_SPELT}")
        if (left := dates.isna() & lenient).any():
            rest = pd.to_datetime(texts[left], format="mixed", utc=True, errors="coerce")
            dates = dates.dt.as_unit("us").fillna(rest.dt.as_unit("us"))
    dates = dates.dt.tz_localize(None)
    usable = dates.dt.year.between(1678, 2261).to_numpy(bool, na_value=False)
    if (faulty := (filled.to_numpy(bool) & ~usable)[codes]).any():
        fault = "is not a date between 1678 and 2261. Mend or empty that cell."
        cells.refuse(faulty, f"{fault} {cells.remedy('category')}")
    return dates.to_numpy("datetime64[ns]", na_value=np.datetime64("NaT"))[codes]


def _year_first(cells: Cells, texts: pd.Series, order: str | None) -> pd.Series:
    """Rewrite such dates as 31/12/1999 as 1999-12-31."""
    found = texts[texts.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST)
    if found.empty:
        return texts
    first, second, third = (found[n].astype(int) for n in (0, 2, 3))
    readings = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if order == "ymd" or (third.max() < 100 and found[1].eq("-").all()):
        readings["ymd"] = (first, second, third)
    valid = [
        key for key, (_, month, day) in readings.items() if month.max() < 13 and day.max() < 32
    ]
    if order not in readings:
        if len(valid) != 1 and not (valid == ["dmy", "mdy"] and first.equals(second)):
            fault = "could be read in more than one order" if valid else "fits no order"
            cells.refuse(
                np.isin(cells.distinct[0], found.index),
                f"starts a column of dates that {fault} of day and month. Say which with "
                f"{cells.option('dmy')}, or likewise 'mdy' or 'ymd'.",
            )
        order = valid[0]
    year, month, day = readings[order]
    year = year.where(year > 99, year + np.where(year > _LAST_SHORT_YEAR, 1900, 2000))
    parts = [part.astype(str).str.zfill(2) for part in (year, month, day)]
    rewritten = parts[0] + "-" + parts[1] + "-" + parts[2] + found[4].str.lstrip(",").astype(str)
    return texts.mask(texts.index.isin(found.index), rewritten)
