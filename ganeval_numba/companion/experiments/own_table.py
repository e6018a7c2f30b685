"""Reading a user's table for notebooks 01 to 07. Every remedy is one of their parameters."""

import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data.loading import Source, load_samples
from ganeval_numba.ratio.estimates import MAX_FEATURES, MIN_ROWS

_ROWS_PER_COLUMN = 3  # what reverse_kl needs on each side
_MOST_HELD_OUT = 5000
_MOST_LISTED = 12


def read_table(
    data: Source, columns: Sequence[str] = (), *, drop_gaps: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """Return the chosen columns of a file or DataFrame as finite numbers, with notes on reading."""
    source = _locate(data) if isinstance(data, str | os.PathLike) else data
    wanted = _as_names(columns)
    try:
        samples = load_samples(source, name="the table", columns=wanted)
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
    _check_columns(table, path, drop_gaps)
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


def _locate(data: PathLike) -> Path:
    """Find the file from the working folder or, in Jupyter, from where its server was started."""
    given, folders = Path(data).expanduser(), [Path.cwd()]
    # A kernel of Jupyter's runs in its notebook's folder, but inherits the shell's PWD.
    if "JPY_SESSION_NAME" in os.environ:
        folders.append(Path(os.environ.get("PWD", folders[0].parent)))
    for path in (given, *(folder / given for folder in folders[1:])):
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an over-long name)
            return path
    looked = "" if given.is_absolute() else f" in {' or '.join(map(str, dict.fromkeys(folders)))}"
    raise InputError(f"data must be a table's file, and there is no file {data}{looked}.")


def _fewest_rows(table: pd.DataFrame) -> int:
    return max(MIN_ROWS, _ROWS_PER_COLUMN * table.shape[1])


def _check_columns(table: pd.DataFrame, path: str, drop_gaps: bool) -> None:
    """Name every fault at once, with one choice of parameters that mends them all."""
    empty = table.columns[table.isna().all()]
    numbers = table.drop(columns=empty).select_dtypes(np.float64)
    faults = {
        "no values": empty,
        "text, dates or other values that are not numbers": table.columns.difference(
            [*numbers, *empty], sort=False
        ),
        "the same value in every row": numbers.columns[numbers.nunique() == 1],
    }
    usable = table.drop(columns=[name for names in faults.values() for name in names])
    remedies = []
    if usable.shape[1] < table.shape[1]:
        choice = f", such as {_suggestion(usable.columns)}" if usable.shape[1] else " with columns="
        remedies.append(f"Choose columns of numbers{choice}.")
    if not drop_gaps and (rows := usable.isna().any(axis=1).sum()):
        faults["gaps"] = usable.columns[usable.isna().any()]
        remedies.append(
            f"Set drop_gaps=true to leave out the rows with gaps ({rows:,} of {len(table):,}), or "
            "leave out their columns with columns=."
        )
    if remedies:
        found = "; ".join(f"{fault} in {_listed(at)}" for fault, at in faults.items() if len(at))
        raise InputError(f"data ({path}) has {found}. {' '.join(remedies)}")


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
    """Return a setting of ``columns`` that can be pasted after ``-p`` in a shell."""
    few = list(names[:_MOST_LISTED])
    listed = json.dumps(few, ensure_ascii=False) if "," in "".join(few) else ",".join(few)
    return f"columns={shlex.quote(listed)}"
