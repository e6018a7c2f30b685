"""Reading a user's table for the notebooks that fit a GAN. Every remedy is a parameter."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ganeval_numba.base.errors import InputError
from ganeval_numba.data.loading import Source, load_samples
from ganeval_numba.ratio.estimates import MAX_FEATURES, MIN_ROWS

_ROWS_PER_COLUMN = 3  # what reverse_kl needs on each side
_MOST_HELD_OUT = 5000
_MOST_LISTED = 12
# A column with a larger share of gaps would cost too many rows, unless it is asked for.
_MOST_GAPS = 0.3


def read_table(
    data: Source, columns: Sequence[str] = (), *, drop_gaps: bool = True
) -> tuple[pd.DataFrame, list[str]]:
    """Return the usable or the chosen columns as finite numbers, and notes on what was left out.

    Rows with gaps are left out, or without ``drop_gaps`` the columns that have them.
    """
    wanted = _as_names(columns)
    try:
        samples = load_samples(data, name="the table", columns=wanted, sequence=False)
    except InputError as error:
        raise InputError(
            f"data cannot be read. {error} Of the options for reading, these notebooks take only "
            "columns=. Choose with that, or mend the file."
        ) from error
    path = samples.name
    if samples.extractor or samples.statistics is not None:
        raise InputError(f"data must be a table of numbers, and {path} is not. See notebook 16.")
    whole, notes = samples.to_frame(), list(samples.notes)
    if notes:  # they may name options of the command line
        notes.append("In these notebooks, it is columns= that takes a column in or leaves it out.")
    table = whole[find_columns(wanted, list(whole), "columns")] if wanted else whole
    faults = _faults(table, (1.0 if wanted else _MOST_GAPS) * drop_gaps)
    found = "; ".join(f"{fault} in {_listed(names)}" for fault, names in faults.items())
    table = table.drop(columns=[name for names in faults.values() for name in names])
    if faults and (wanted or table.empty):
        choice = f", as in {_suggestion(table.columns)}" if len(table.columns) else ""
        raise InputError(f"data ({path}) has {found}. Choose columns of numbers{choice}.")
    if faults:
        notes.append(f"The GAN learns numbers, so columns were left out that have {found}.")
    complete = table.dropna()
    if dropped := len(table) - len(complete):
        notes.append(f"Rows left out because they have gaps: {dropped:,} of {len(table):,}.")
    if complete.shape[1] > MAX_FEATURES:
        raise InputError(
            f"data has {complete.shape[1]} columns, and a density cannot be estimated in more than "
            f"{MAX_FEATURES}. Choose a few, as in {_suggestion(complete.columns[:3])}."
        )
    if len(complete) < (needed := 2 * _fewest_rows(complete)):
        fewer = ", or choose fewer columns with columns=" * (dropped > 0 or needed > 2 * MIN_ROWS)
        raise InputError(
            f"data has too few rows: {len(complete)}{' without gaps' * (dropped > 0)} in {path}. "
            f"Training a GAN and holding out rows to judge it takes {needed}. Add rows{fewer}."
        )
    _check_spread(complete, "every row")
    return complete, notes


def hold_out(table: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return training rows and held-out ones, in random order. About a third are held out."""
    held = min(max(len(table) // 3, _fewest_rows(table)), _MOST_HELD_OUT)
    shuffled = table.iloc[rng.permutation(len(table))]
    _check_spread(shuffled.iloc[held:], "every training row")
    return shuffled.iloc[held:], shuffled.iloc[:held]


def find_columns(wanted: Sequence[str], names: Sequence[str], parameter: str) -> list[str]:
    """Return the names that a parameter means. Letter case counts only where it has to."""
    found = []
    for name in _as_names(wanted):
        alike = [each for each in names if each.strip().casefold() == name.strip().casefold()]
        if name not in names and len(alike) != 1:
            raise InputError(
                f"{parameter} names {name!r}, which is not among the columns that can be used: "
                f"{_listed(names)}. Choose from those with {parameter}=."
            )
        found.append(name if name in names else alike[0])
        if found.count(found[-1]) > 1:
            raise InputError(f"{parameter} names {found[-1]!r} twice. Give each column once.")
    return found


def _as_names(wanted: Sequence[str]) -> list[str]:
    """Return a list of names, also if someone has typed them into the cell as one text."""
    if isinstance(wanted, str):
        return [name.strip() for name in wanted.split(",") if name.strip()]
    return list(map(str, wanted))


def _fewest_rows(table: pd.DataFrame) -> int:
    return max(MIN_ROWS, _ROWS_PER_COLUMN * table.shape[1])


def _faults(table: pd.DataFrame, most_gaps: float) -> dict[str, list[str]]:
    """Return the columns that a GAN cannot learn, by what they have."""
    faults: dict[str, list[str]] = {}
    for name, column in table.items():
        tests = {
            "no values": column.isna().all(),
            "text, dates or other values that are not numbers": column.dtype != np.float64,
            "the same value in every row": column.nunique() == 1,
            "many gaps" if most_gaps else "gaps": column.isna().mean() > most_gaps,
        }
        if fault := next((fault for fault, is_so in tests.items() if is_so), None):
            faults.setdefault(fault, []).append(name)
    return faults


def _check_spread(table: pd.DataFrame, where: str) -> None:
    constant = table.nunique() == 1
    if constant.any():
        raise InputError(
            f"data has the same value in {where} of {_listed(table.columns[constant])}. "
            "Choose other columns with columns=."
        )


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
    return ", ".join(map(repr, names[:_MOST_LISTED])) + more


def _suggestion(names: Sequence[str]) -> str:
    """Return a setting of ``columns`` that works in a cell, and after ``-p`` in a shell."""
    few = json.dumps(list(names[:_MOST_LISTED]), ensure_ascii=False, separators=(",", ":"))
    return f"columns={few}"
