"""Loaded sets in an npz file: their arrays as entries, and the rest as one JSON document.

The document records the fields of ``Samples`` and ``Moments`` by name, so a field that is renamed
or changes its meaning needs a new ``VERSION``. A new field with a default does not.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.base.checks import as_labels, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import MethodNote
from ganeval_numba.base.storage import PathLike, read_arrays, write_arrays
from ganeval_numba.data.arrays import StoredArray
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.samples import Numbered, Samples, is_frame

KIND, VERSION = "ganeval evaluator", 1

# The only classes that a file can ask for.
_CLASSES: dict[str, Any] = {"Samples": Samples, "Moments": Moments, "Numbered": Numbered}


def write_sets(path: PathLike, sets: Mapping[str, Samples], settings: Mapping[str, Any]) -> None:
    """Save sets by their roles, with settings that JSON can hold. Of images, only the first."""
    arrays: dict[str, NDArray[Any]] = {}
    packed = {role: _packed(samples, arrays) for role, samples in sets.items()}
    document = json.dumps({"sets": packed, "settings": settings}, default=_plain)
    arrays["document"] = np.frombuffer(document.encode("ascii"), np.uint8)
    write_arrays(path, arrays, kind=KIND, version=VERSION)


def read_sets(path: PathLike) -> tuple[dict[str, Samples], dict[str, Any]]:
    """Undo :func:`write_sets`."""
    arrays = read_arrays(path, kind=KIND, version=VERSION)
    try:
        document = json.loads(arrays["document"].tobytes())
        roles = dict.fromkeys(["real", *document["sets"]])
        sets = {role: _checked(_unpacked(document["sets"][role], arrays)) for role in roles}
        return sets, dict(document["settings"])
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is a damaged {KIND} file: {error!r:.120}.") from error


def holds_sets(path: PathLike, keys: Sequence[str]) -> bool:
    """Whether an npz file with these entries is from :func:`write_sets`."""
    return "format" in keys and str(StoredArray.find(path, "format").load()) == KIND


def read_real_set(path: PathLike) -> Samples:
    """Return the real set of a saved evaluator, for use as any other file of samples."""
    note = f"Only the real rows of {path} were used. Evaluator.load also restores its settings."
    return replace(read_sets(path)[0]["real"], name=str(path)).noted(note)


def _packed(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """Return what stands for ``value`` in the document, and add its arrays to ``arrays``."""
    if isinstance(value, Samples) and value.picture:
        value = replace(value, picture=None, first_picture=value.picture(0))
    if isinstance(value, Numbered) and value.numbers.dtype.kind not in "iu":
        value = list(value)
    if type(value) in _CLASSES.values():
        given = {each.name: getattr(value, each.name) for each in fields(value)}
        members = {key: _packed(each, arrays) for key, each in given.items() if each is not None}
        return {"class": type(value).__name__, "fields": members}
    if isinstance(value, np.ndarray):
        arrays[key := f"array_{len(arrays)}"] = value
        return {"array": key}
    if is_frame(value):
        return {"columns": [_packed_column(column, arrays) for _, column in value.items()]}
    if isinstance(value, list | tuple):
        return [{"method_note": each} if isinstance(each, MethodNote) else each for each in value]
    return value


def _packed_column(column: Any, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    if column.dtype == "category":
        codes = column.cat.codes.to_numpy()
        return {"levels": list(column.cat.categories), "values": _packed(codes, arrays)}
    is_boolean = column.dtype.kind == "b"  # which may have gaps
    values = column.to_numpy(np.float32, na_value=np.nan) if is_boolean else column.to_numpy()
    return {"dtype": str(column.dtype), "values": _packed(values, arrays)}


def _unpacked(entry: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if not isinstance(entry, dict):
        return tuple(_unpacked(each, arrays) for each in entry) if type(entry) is list else entry
    if "method_note" in entry:
        return MethodNote(entry["method_note"])
    if "array" in entry:
        return arrays[entry["array"]]
    if "class" in entry:
        members = {key: _unpacked(each, arrays) for key, each in entry["fields"].items()}
        return _CLASSES[entry["class"]](**members)
    import pandas as pd  # slow to import

    def column(packed: dict[str, Any]) -> Any:
        values = _unpacked(packed["values"], arrays)
        if "levels" in packed:
            return pd.Categorical.from_codes(values, packed["levels"])
        return pd.Series(values).astype(packed["dtype"])

    return pd.DataFrame(dict(enumerate(map(column, entry["columns"]))), copy=False)


def _checked(samples: Samples) -> Samples:
    if samples.statistics is None and not samples.is_mixed:
        as_samples(samples, samples.name, keep_float32=True)
    if samples.labels is not None:
        as_labels(samples.labels, "labels", size=samples.rows or 0)
    return samples


def _plain(value: Any) -> Any:
    """Return a NumPy value, a mapping or a collection as JSON can hold it."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else list(value)
