"""Dates, times of day and durations. The order of day and month is never guessed."""

import re
from datetime import datetime, timedelta
from typing import Any, Literal

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.data.table import DAY, Column, present
from ganeval_numba.data.tables.cells import MISSING, Cells

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?P<zone>(?:z|utc|gmt)?(?: ?[-+]\d\d?(?::?\d\d)?)?)(?: \(.*\))?"
)
_AFTER = rf"(?:(?:[t :]|, | at ){_CLOCK})?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_AFTER}",
        rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<middle>\d\d?)[-/.]{_YEAR}{_AFTER}",
        rf"{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ]?{_MONTH},?[- ]?{_YEAR}{_AFTER}",
        rf"{_WEEKDAY}{_MONTH} (?P<day>\d\d?)(?:st|nd|rd|th)?,?[- ]{_YEAR}{_AFTER}",
        r"(?P<year>[12]\d{3})(?:-(?P<month>0[1-9]|1[012])|[- ]?q(?P<quarter>[1-4]))",
        rf"{_MONTH}[- ](?P<year>\d{{4}})",
    )
]
_TIME = re.compile(_CLOCK, re.I)
# As pandas, Python, spreadsheets and ISO 8601 write them.
_DURATION = re.compile(
    r"-?\d+ days?(,? \+?\d+:\d\d:[\d.]+)?|-?\d+:\d\d:\d\d(\.\d+)?|PT?\d[\d.DTHMS]+"
)
_SCREENED = 200
# Years of two digits are put in one unbroken run, which ends in this year at the latest.
_LATEST_YEAR = 2049
_EPOCH = datetime(1970, 1, 1)

_Zone = Literal["", "utc", "local"]
_Parts = dict[str, str]


def kind_of_times(cells: Cells, filled: BoolArray) -> str | None:
    """Return ``"date"``, ``"time"`` or ``"duration"`` if most ``filled`` cells are written so."""
    codes, texts = cells.distinct
    rows = codes[filled]
    some = texts.to_numpy(object)[rows[:: 1 + len(rows) // _SCREENED]]
    if np.mean([_date_parts(text) is not None for text in some]) > 0.5:
        # Such labels as 2011-12 and 2012-13 are seasons, and no months.
        are_seasons = texts.str.fullmatch(r"\d{4}-(00|1[3-9]|[2-9]\d)").any()
        return None if are_seasons else "date"
    if np.mean([bool(_TIME.fullmatch(text) or _DURATION.fullmatch(text)) for text in some]) <= 0.5:
        return None
    are_long = texts.str.match(r"(-|P|\d+ day|(2[4-9]|[3-9]\d|\d{3,}):)").any()
    return "duration" if are_long else "time"


def read_dates(cells: Cells, order: str | None) -> tuple[Column, FloatArray]:
    """Return a column as seconds since 1970, in UTC if it names a zone."""
    values = cells.values
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if values.dtype.kind == "M":
        clock, utc = (
            each.dt.tz_localize(None).to_numpy("M8[us]", na_value=np.datetime64("NaT"))
            for each in (values, values.dt.tz_convert("UTC") if values.dt.tz else values)
        )
        zone: _Zone = "utc" if np.array_equal(clock, utc, equal_nan=True) else "local"
        return Column(cells.handle, "date", zone=zone if values.dt.tz else ""), _seconds(utc)
    codes, texts = cells.distinct
    filled = ~texts.str.lower().isin((*MISSING, "nan", "nat")).to_numpy(bool)
    # Most columns are plain ISO 8601, which pandas reads far faster than the patterns do.
    plain = texts.where(texts.str.fullmatch(r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.]+)?"))
    seconds = _seconds(pd.to_datetime(plain, format="ISO8601", errors="coerce").to_numpy("M8[us]"))
    left = np.flatnonzero(filled & np.isnan(seconds))
    parts = {place: found for place in left if (found := _date_parts(texts[place]))}
    _settle_order(cells, parts, order)
    has_short_years = _settle_century(list(parts.values()))
    seconds[list(parts)] = [_moment(each) for each in parts.values()]
    if (faulty := (filled & np.isnan(seconds))[codes]).any():
        cells.refuse(faulty, f"is not a date. Mend or empty that cell. {cells.remedy('category')}")
    zone = _zone_of(list(parts.values()))
    return Column(cells.handle, "date", zone=zone, has_short_years=has_short_years), seconds[codes]


def read_times(cells: Cells, *, are_durations: bool) -> tuple[Column, FloatArray]:
    """Return times of day as seconds since midnight, or durations as a number of seconds."""
    codes, texts = cells.distinct
    filled = ~texts.str.lower().isin((*MISSING, "nan", "nat")).to_numpy(bool)
    if are_durations:
        spelt = texts.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True).where(filled)
        lengths = pd.to_timedelta(spelt.astype(object), errors="coerce")
        column, seconds = Column(cells.handle), lengths.dt.total_seconds().to_numpy("f8")
    else:
        parts = [found.groupdict("") if (found := _TIME.fullmatch(t)) else {} for t in texts]
        seconds = np.array([_clock(each) % DAY if each else np.nan for each in parts])
        column = Column(cells.handle, "time", zone=_zone_of(parts))
    if (faulty := (filled & np.isnan(seconds))[codes]).any():
        cells.refuse(faulty, f"is not a time. Mend or empty that cell. {cells.remedy('category')}")
    return column, seconds[codes]


def in_century_of(real: FloatArray, dates: FloatArray) -> FloatArray:
    """Move each date by whole centuries, to within fifty years of the middle of the real ones."""
    middle = (present(real).min() + present(real).max()) / 2
    centuries = np.nan_to_num(np.round((middle - dates) / (36_525 * DAY))).astype(int)
    months = np.nan_to_num(dates).astype("M8[s]").astype("M8[M]")
    return dates + _seconds(months + 1200 * centuries) - _seconds(months)


def _seconds(moments: np.ndarray) -> FloatArray:
    return (moments.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _date_parts(text: str) -> _Parts | None:
    return next((found.groupdict("") for each in _DATES if (found := each.fullmatch(text))), None)


def _settle_order(cells: Cells, parts: dict[Any, _Parts], order: str | None) -> None:
    """Give such dates as 31/12/1999 their day and month."""
    unsettled = {place: each for place, each in parts.items() if "first" in each}
    if not unsettled:
        return
    first, middle, last = (
        [each[key] for each in unsettled.values()] for key in ("first", "middle", "year")
    )
    readings = {"dmy": (last, middle, first), "mdy": (last, first, middle)}
    has_hyphens = all(each["mark"] == "-" for each in unsettled.values())
    if order == "ymd" or (has_hyphens and max(map(len, last)) == 2):
        readings["ymd"] = (first, middle, last)
    if order not in readings:
        valid = [
            key
            for key, (_, months, days) in readings.items()
            if max(map(int, months)) <= 12 and max(map(int, days)) <= 31
        ]
        is_moot = valid == ["dmy", "mdy"] and [*map(int, first)] == [*map(int, middle)]
        if len(valid) != 1 and not is_moot:
            fault = "could be read in more than one order" if valid else "fits no order"
            cells.refuse(
                np.isin(cells.distinct[0], list(unsettled)),
                f"starts a column of dates that {fault} of day and month. Say which with "
                f"{cells.option('dmy')}, or likewise 'mdy' or 'ymd'.",
            )
        order = valid[0]
    for each, *values in zip(unsettled.values(), *readings[order], strict=True):
        each.update(zip(("year", "month", "day"), values, strict=True))


def _settle_century(parts: list[_Parts]) -> bool:
    """Spell out years of two digits, cut at their widest gap, and say whether there were any."""
    short = [each for each in parts if len(each["year"]) <= 2]
    if not short:
        return False
    years = np.unique([int(each["year"]) for each in short])
    newest = int(years[np.argmax(np.diff(years, append=years[0] + 100))])
    end = _LATEST_YEAR - (_LATEST_YEAR - newest) % 100
    for each in short:
        each["year"] = str(end - (newest - int(each["year"])) % 100)
    return True


def _moment(parts: _Parts) -> float:
    if name := parts.get("name"):
        month = _MONTHS.index(name.lower()) + 1
    else:
        month = int(parts.get("month") or 3 * int(parts["quarter"]) - 2)
    try:
        day = datetime(int(parts["year"]), month, int(parts.get("day", 1)))
    except ValueError:
        return np.nan
    return (day - _EPOCH) / timedelta(seconds=1) + (_clock(parts) if parts.get("hour") else 0)


def _clock(parts: _Parts) -> float:
    """Return the seconds since midnight in UTC, or NaN for a time that does not exist."""
    hour, minute = int(parts["hour"]), int(parts["minute"])
    second = float(parts["second"].replace(",", ".") or 0)
    if hour > (12 if parts["half"] else 24) or minute > 59 or second >= 61:
        return np.nan
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"][0] in "pP")
    return 3600 * hour + 60 * minute + second - _offset(parts["zone"])


def _offset(zone: str) -> int:
    """Return the seconds by which a zone is ahead. As people write it, UTC+2 is two hours ahead."""
    found = re.search(r"([-+])(\d\d?):?(\d\d)?$", zone)
    return int(f"{found[1]}1") * (3600 * int(found[2]) + 60 * int(found[3] or 0)) if found else 0


def _zone_of(parts: list[_Parts]) -> _Zone:
    zones = {each.get("zone", "").strip() for each in parts} - {""}
    return "local" if any(map(_offset, zones)) else "utc" if zones else ""
