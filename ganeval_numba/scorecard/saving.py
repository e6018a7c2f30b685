"""What a saved evaluator records beside its samples, so that it can score as it did before."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike, check_writable, existing_path
from ganeval_numba.data.extractors.choice import load_extractor
from ganeval_numba.data.extractors.extraction import Extractor
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import Reader
from ganeval_numba.data.stored_samples import read_stored_sets, write_sets
from ganeval_numba.data.table import is_frame
from ganeval_numba.scorecard.sides import Plan

# The share by which one extractor's features may differ between devices, in half precision.
_TOLERANCE = 0.02
# These were applied as the real samples were read.
_SETTLED = ("real", "train", "real_labels", "types", "ignore", "columns", "sequence")


class ReadSets(NamedTuple):
    """The sets of a saved evaluator, which need no reading or matching."""

    sets: dict[str, Samples]


def save_real_side(path: PathLike, reader: Reader, plan: Plan, options: Mapping[str, Any]) -> None:
    """Write the sets as they were read, and the options that would make the evaluator again."""
    if not str(path).endswith(".npz"):
        raise InputError(f"An evaluator is saved as npz, so {path} must end in .npz.")
    check_writable(path)
    extractor, name = reader.options.extractor, options.get("extractor")
    name = os.fspath(name) if isinstance(name, str | os.PathLike) else None
    checked = {key: getattr(reader.options, key, options[key]) for key in options if key != "rng"}
    metrics = None if plan.is_default else [metric.name for metric in plan.metrics]
    settings: dict[str, Any] = {
        "options": {**options, **checked, "extractor": name, "metrics": metrics},
        "own_metrics": [row.name for row in plan.metrics if row.options or not row.is_builtin],
    }
    is_code = extractor is not None and name is None  # which no name or weights pin down
    if extractor is not None:
        settings["extractor"] = {"name": extractor.name, "fingerprint": extractor.fingerprint}
    if is_code:
        settings["extractor"]["output"] = _trial_output(extractor, reader.kept["real"])
    write_sets(path, reader.kept, settings, with_first=is_code)


def load_real_side(path: PathLike, changes: Mapping[str, Any]) -> tuple[ReadSets, dict[str, Any]]:
    """Return the saved sets, and the evaluator's options with the caller's ``changes``."""
    if settled := [key for key in _SETTLED if key in changes]:
        raise InputError(f"{settled[0]} cannot be changed on loading. Make a new Evaluator.")
    sets, settings = read_stored_sets(existing_path(path))
    if (own := settings.get("own_metrics")) and "metrics" not in changes:
        raise InputError(
            f"{path} was saved with metrics of your own, {own}, and a file holds no code. Give "
            "the metrics again, as in Evaluator.load(path, metrics=['fid', my_function])."
        )
    options = {**settings.get("options", {}), **changes}
    if isinstance(options.get("target"), list):  # JSON has no tuples
        options["target"] = tuple(options["target"])
    real, saved = sets["real"], settings.get("extractor")
    if saved is None and real.fingerprint and options.get("extractor") is not None:
        saved = {"name": real.extractor, "fingerprint": real.fingerprint}
    if saved is not None:
        options["extractor"] = _same_extractor(options.get("extractor"), saved, real, path)
    return ReadSets(sets), options


def _same_extractor(given: Any, saved: Mapping[str, Any], real: Samples, path: PathLike) -> Any:
    if given is None:
        raise InputError(
            f"{path} was saved with the extractor {saved['name']}, and a file holds no code. "
            "Give it again, as in Evaluator.load(path, extractor=...)."
        )
    extractor = load_extractor(given)
    remedy = "Give that one, or make a new Evaluator from the real samples."
    if extractor.fingerprint != saved["fingerprint"]:
        raise InputError(
            f"{path} has features from {saved['name']} ({saved['fingerprint']}), not from "
            f"{extractor.name} ({extractor.fingerprint}). {remedy}"
        )
    if saved.get("output") and not _agree(_trial_output(extractor, real), saved["output"]):
        raise InputError(
            f"The extractor {extractor.name} gives other features for the first real sample than "
            f"the one that {path} was saved with. {remedy}"
        )
    return given if isinstance(given, str) else extractor  # a name can be saved again


def _trial_output(extractor: Extractor, real: Samples) -> list[float]:
    """Return the numbers that the extractor makes of the first real image or text, if any."""
    first: Any = real.picture(0) if real.picture else real.first_picture
    if first is None and not real.texts:
        return []
    # Twice, since a network may squeeze away an axis of length 1.
    output = extractor([real.row_name(0)] * 2 if first is None else np.stack([first] * 2))
    numbers = output.select_dtypes("number").astype(float) if is_frame(output) else output
    return np.nan_to_num(np.asarray(numbers, float)[0]).tolist()


def _agree(found: Sequence[float], saved: Sequence[float]) -> bool:
    if len(found) != len(saved):
        return False
    return bool(np.linalg.norm(np.subtract(found, saved)) <= _TOLERANCE * np.linalg.norm(saved))
