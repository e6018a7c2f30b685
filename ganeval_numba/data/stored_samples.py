"""Loaded sets in an npz file: their arrays as entries, and the rest as one JSON document.

A file holds only what scoring needs: no identifier, no name of a row, and no text or image but the
one by which an extractor that is code is recognised again.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.base.checks import as_labels
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import MethodNote, Note
from ganeval_numba.base.storage import PathLike, read_arrays, write_arrays
from ganeval_numba.data.arrays import StoredArray
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.samples import Samples, Unscored
from ganeval_numba.data.table import Column, Table

KIND, VERSION = "ganeval evaluator", 2

_PLAIN = ("name", "extractor", "fingerprint", "column_names", "medium", "is_table")
_ARRAYS = ("labels", "probabilities", "groups")
_MOMENTS = ("statistics", "whole_set")

_Arrays = Mapping[str, NDArray[Any]]


def write_sets(
    path: PathLike, sets: Mapping[str, Samples], settings: Mapping[str, Any], *, with_first: bool
) -> None:
    """Save sets by their roles, with settings that JSON can hold, and perhaps the first sample."""
    arrays: dict[str, NDArray[Any]] = {}
    packed = {
        role: _packed(samples, role, arrays, with_first and role == "real")
        for role, samples in sets.items()
    }
    document = json.dumps({"sets": packed, "settings": settings}, default=_plain)
    arrays["document"] = np.frombuffer(document.encode("ascii"), np.uint8)
    write_arrays(path, arrays, kind=KIND, version=VERSION)


def read_stored_sets(path: PathLike) -> tuple[dict[str, Samples], dict[str, Any]]:
    """Undo :func:`write_sets`, of this version or an earlier one."""
    arrays = read_arrays(path, kind=KIND, version=VERSION)
    try:
        document = json.loads(arrays["document"].tobytes())
        entries, settings = document["sets"], dict(document["settings"])
        is_old = int(arrays["format_version"]) == 1
        sets = {
            role: _checked(
                _from_version_1(entries[role]["fields"], arrays)
                if is_old
                else _unpacked(entries[role], role, arrays)
            )
            for role in dict.fromkeys(["real", *entries])
        }
        if is_old:  # it kept a table's units, and said False for an option that was left out
            options = settings["options"]
            options |= {"scale": options["scale"] or "none", "chain": options["chain"] or None}
            options["sequence"] = False
        return sets, settings
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is a damaged {KIND} file: {error!r:.120}.") from error


def holds_sets(path: PathLike, keys: Sequence[str]) -> bool:
    """Whether an npz file with these entries is from :func:`write_sets`."""
    return "format" in keys and str(StoredArray.find(path, "format").load()) == KIND


def read_real_set(path: PathLike) -> Samples:
    """Return the real set of a saved evaluator, for use as any other file of samples."""
    text = f"Only the real rows of {path} were used. Evaluator.load also restores its settings."
    return replace(read_stored_sets(path)[0]["real"], name=str(path)).noted(Note(text, "only_real"))


def _packed(
    samples: Samples, role: str, arrays: dict[str, NDArray[Any]], with_first: bool
) -> dict[str, Any]:
    """Return what stands for a set in the document, and add its arrays to ``arrays``."""
    entry = {key: getattr(samples, key) for key in _PLAIN}
    entry["notes"] = [
        [note, getattr(note, "code", ""), isinstance(note, MethodNote)] for note in samples.notes
    ]
    entry["left_out"] = {name: samples.unscored[name].place for name in samples.left_out}
    own = {key: getattr(samples, key) for key in _ARRAYS}
    if samples.table is not None:
        is_array = samples.table.columns == Table.of_array(samples.table.cells.T).columns
        entry["columns"] = None if is_array else list(map(asdict, samples.table.columns))
        own["cells"] = samples.table.cells
    for key in _MOMENTS:
        if (moments := getattr(samples, key)) is not None:
            own |= {f"{key}_mean": moments.mean, f"{key}_covariance": moments.covariance}
            entry[f"{key}_rows"] = moments.rows
    if with_first:
        own["first_picture"] = samples.picture(0) if samples.picture else samples.first_picture
        entry["first_text"] = samples.texts[0] if samples.texts else None
    arrays |= {f"{role}_{key}": values for key, values in own.items() if values is not None}
    return entry


def _unpacked(entry: Mapping[str, Any], role: str, arrays: _Arrays) -> Samples:
    known = {key: entry[key] for key in _PLAIN}
    known["column_names"] = entry["column_names"] and tuple(entry["column_names"])
    known |= {key: arrays.get(f"{role}_{key}") for key in (*_ARRAYS, "first_picture")}
    for key in _MOMENTS:
        if f"{key}_rows" in entry:
            mean, covariance = (arrays[f"{role}_{key}_{part}"] for part in ("mean", "covariance"))
            known[key] = Moments(mean, covariance, rows=entry[f"{key}_rows"])
    if "columns" in entry:
        table = Table.of_array(arrays[f"{role}_cells"].T)
        columns = [
            Column(**each | {"levels": tuple(each["levels"])}) for each in entry["columns"] or ()
        ]
        known["table"] = replace(table, columns=tuple(columns)) if columns else table
        known["unscored"] = _emptied(entry["left_out"], len(table))
        if (text := entry.get("first_text")) is not None:
            known["row_names"] = [text, *[""] * (len(table) - 1)]
    notes = tuple(
        (MethodNote if routine else Note)(text, code) for text, code, routine in entry["notes"]
    )
    return Samples(notes=notes, **known)


def _emptied(places: Mapping[str, int], rows: int) -> dict[str, Unscored]:
    """Return columns that are left out of other sets too, without their cells."""
    gaps = np.full(rows, np.nan)
    return {name: Unscored(Column(name, "category"), gaps, place) for name, place in places.items()}


def _from_version_1(fields: Mapping[str, Any], arrays: _Arrays) -> Samples:
    """Read a set that was stored field by field, with its table as pandas' columns."""

    def array(entry: Any) -> Any:
        return entry and arrays[entry["array"]]

    known = {key: fields[key] for key in _PLAIN if key in fields}
    known["column_names"] = tuple(fields.get("column_names", ())) or None
    known |= {key: array(fields.get(key)) for key in ("labels", "probabilities", "first_picture")}
    for key in set(_MOMENTS) & set(fields):
        saved = fields[key]["fields"]
        known[key] = Moments(array(saved["mean"]), array(saved["covariance"]), saved.get("rows"))
    if "table" in fields:
        known["table"] = Table.of_columns(
            _column_of_version_1(each, array(each["values"])) for each in fields["table"]["columns"]
        )
    elif "features" in fields:
        known["table"] = Table.of_array(array(fields["features"]))
    if names := known.get("table") and fields.get("headings"):
        are_distinct = len(set(names)) == len(names)
        names = names if are_distinct else [f"{name} ({n + 1})" for n, name in enumerate(names)]
        known["table"] = known["table"].renamed(names)
    if isinstance(fields.get("row_names"), list):
        known["row_names"] = fields["row_names"]
    if "extractor" in fields and "table" in known:
        known["medium"] = "images" if "first_picture" in fields else "texts"
    samples = Samples(
        notes=tuple(
            MethodNote(n["method_note"]) if isinstance(n, dict) else n for n in fields["notes"]
        ),
        **known,
    )
    if "with_texts" not in fields:
        return samples
    every = _from_version_1(fields["with_texts"]["fields"], arrays)
    aside = every.leaving_out([name for name in every.headings if name not in samples.headings])
    return replace(samples, unscored=aside.unscored)


def _column_of_version_1(entry: Mapping[str, Any], values: NDArray[Any]) -> tuple[Column, Any]:
    if "levels" in entry:
        return Column("", "category", tuple(entry["levels"])), np.where(values < 0, np.nan, values)
    if values.dtype.kind == "M":
        return Column("", "date"), (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    is_boolean = entry["dtype"] == "boolean"
    return Column("", "boolean", (False, True)) if is_boolean else Column(""), values


def _checked(samples: Samples) -> Samples:
    if samples.statistics is None:
        cells = samples.cells.cells
        if cells.dtype.kind != "f" or cells.shape[0] != samples.width or np.isinf(cells).any():
            raise ValueError("the cells are not a table of finite numbers")
        if not samples.is_table and samples.is_mixed:
            raise ValueError("the features have gaps")
    if samples.labels is not None:
        as_labels(samples.labels, "labels", size=samples.rows or 0)
    return samples


def _plain(value: Any) -> Any:
    """Return a NumPy value, a mapping or a collection as JSON can hold it."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)
