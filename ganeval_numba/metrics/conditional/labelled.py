"""Real and generated samples whose labels are put on one numbering."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray, as_labels, as_sample_pair
from ganeval_numba.base.errors import InputError

_CLASSES_NAMED = 10


@dataclass(frozen=True, eq=False)
class LabelledSide:
    """One side's rows, each row's position in the list of classes, and the rows per class."""

    name: str
    rows: FloatArray
    codes: IntArray
    counts: IntArray


def as_labelled_pair(
    real: ArrayLike, fake: ArrayLike, real_labels: ArrayLike, fake_labels: ArrayLike
) -> tuple[LabelledSide, LabelledSide, list[Any]]:
    """Check both sides, and return them with the sorted list of every class that either has."""
    real_rows, fake_rows = as_sample_pair(real, fake, min_rows=1, keep_float32=True)
    first = as_labels(real_labels, "real_labels", size=len(real_rows))
    second = as_labels(fake_labels, "fake_labels", size=len(fake_rows))
    classes, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    real_side, fake_side = (
        LabelledSide(name, rows, part, np.bincount(part, minlength=len(classes)))
        for name, rows, part in (
            ("real", real_rows, codes[: len(first)]),
            ("fake", fake_rows, codes[len(first) :]),
        )
    )
    if not np.any((real_side.counts > 0) & (fake_side.counts > 0)):
        raise InputError(
            f"real_labels and fake_labels share no class: one starts {first[:3].tolist()} and the "
            f"other {second[:3].tolist()}. Name the classes the same way in both."
        )
    return real_side, fake_side, classes.tolist()


def check_classifier(classifier: Any) -> None:
    """Refuse anything but None or a scikit-learn classifier, such as its class without ``()``."""
    is_model = hasattr(classifier, "get_params") and not isinstance(classifier, type)
    if classifier is not None and not (is_model and is_classifier(classifier)):
        raise InputError(
            f"classifier must be a scikit-learn classifier instance, not {classifier!r:.60}."
        )


def name_classes(classes: list[Any], chosen: BoolArray) -> str:
    """List the chosen classes for a message, shortening a long list."""
    names = [str(classes[position]) for position in np.flatnonzero(chosen)]
    hidden = len(names) - _CLASSES_NAMED
    return ", ".join(names[:_CLASSES_NAMED]) + (f" and {hidden} more" if hidden > 0 else "")
