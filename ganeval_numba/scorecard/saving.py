"""What a saved evaluator records beside its samples, so that it can score as it did before."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike, check_writable, existing_path
from ganeval_numba.data.extractors.choice import load_extractor
from ganeval_numba.data.extractors.extraction import Extractor
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import read_sets
from ganeval_numba.data.stored_samples import write_sets
from ganeval_numba.data.table import is_frame
from ganeval_numba.scorecard.intake import Intake, ReadSets
from ganeval_numba.scorecard.sides import Plan

# The share by which one extractor's features may differ between devices, in half precision.
_TOLERANCE = 0.02
# These were applied as the real samples were read.
_SETTLED = ("real", "train", "real_labels", "types", "ignore", "columns")


def save_real_side(path: PathLike, intake: Intake, plan: Plan, **options: Any) -> None:
    """Write the sets as they were read, and the options that would make the evaluator again."""
    if not str(path).endswith(".npz"):
        raise InputError(f"An evaluator is saved as npz, so {path} must end in .npz.")
    check_writable(path)
    names = [metric.name for metric in plan.metrics]
    options |= intake.options | {"k": plan.k, "rng": plan.seed, "target": plan.target}
    options["metrics"] = None if plan.is_default else names
    settings: dict[str, Any] = {
        "options": options,
        "own_metrics": [row.name for row in plan.metrics if row.options or not row.is_builtin],
    }
    if (extractor := intake.extractor) is not None:
        settings["extractor"] = {"name": extractor.name, "fingerprint": extractor.fingerprint}
        if options["extractor"] is None:  # it is code, which a name or weights do not pin down
            settings["extractor"]["output"] = _trial_output(extractor, intake.real)
    write_sets(path, intake.as_read, settings)


def load_real_side(path: PathLike, changes: Mapping[str, Any]) -> tuple[ReadSets, dict[str, Any]]:
    """Return the saved sets, and the evaluator's options with the caller's ``changes``."""
    if settled := [key for key in _SETTLED if key in changes]:
        raise InputError(f"{settled[0]} cannot be changed on loading. Make a new Evaluator.")
    sets, settings = read_sets(existing_path(path))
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
