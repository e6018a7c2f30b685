"""One batch of a training loop: finding its samples and labels, and joining it to others."""

import numbers
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ganeval_numba.base.checks import FloatArray, as_array
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.images.pixels import stack_images
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import is_frame

# What torchvision, Hugging Face, WebDataset and people call the entries of a dictionary.
_SAMPLE_KEYS = (
    *("image", "images", "img", "pixel_values", "jpg", "png", "text", "texts"),
    *("sample", "samples", "features", "feats", "data", "x"),
)
_LABEL_KEYS = ("label", "labels", "class", "cls", "target", "targets", "y")
_MEMBERS_SEEN = 8


@dataclass(frozen=True, eq=False)
class Batch:
    """Some samples, as an array, a DataFrame or a list of texts, and what came with them."""

    values: Any
    labels: NDArray[Any] | None = None
    probabilities: FloatArray | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_images(self) -> bool:
        """Whether the samples have more than one axis, other than pooled ones of length 1."""
        shape = getattr(self.values, "shape", ())
        return len(shape) > 2 and not (len(shape) == 4 and (1, 1) in (shape[1:3], shape[2:]))

    @property
    def form(self) -> str:
        """What all the batches of one set must have in common, in words."""
        values = self.values
        if is_frame(values):
            return f"a table of the columns {sorted(map(str, values.columns))}"
        if isinstance(values, list):
            return "texts"
        if self.has_images:  # black and white depend on the type
            return f"images of type {'float' if values.dtype.kind == 'f' else values.dtype}"
        return f"rows of shape {values.shape[1:]}"

    def noted(self, *notes: str) -> "Batch":
        """Return the batch with these notes too."""
        return replace(self, notes=tuple(filter(None, [*self.notes, *notes])))

    def head(self, rows: int) -> "Batch":
        """Return the first rows of a batch that a source gave."""
        labels = None if self.labels is None else self.labels[:rows]
        return replace(self, values=self.values[:rows], labels=labels)

    def annotate(self, samples: Samples) -> Samples:
        """Return the set that was read from ``values``, with what came with those."""
        known: dict[str, Any] = {"labels": self.labels, "probabilities": self.probabilities}
        given = {key: value for key, value in known.items() if value is not None}
        return replace(samples, **given).noted(*self.notes) if given or self.notes else samples


class Parts(NamedTuple):
    """An item's samples, what may be their labels, and a note on any other entries."""

    values: Any
    labels: Any = None
    note: str = ""


def split(item: Any, name: str, options: ReadOptions, *, is_collated: bool = False) -> Parts:
    """Take apart a sample or a batch that is a tuple, a list or a dictionary of several things.

    PyTorch's own collation turns such tuples into lists, and then no list is a list of samples.
    """
    if isinstance(item, Mapping):
        entries: dict[Any, Any] = dict(item)
        label_keys: list[Any] = [key for key in (options.labels, *_LABEL_KEYS) if key in entries]
    elif is_record(item) or (is_collated and _is_sequence(item) and not isinstance(item[0], str)):
        entries, label_keys = dict(enumerate(item)), [1] * (len(item) > 1)
    else:
        return Parts(item)
    named = [key for key in entries if str(key) == str(options.key)]
    chosen = named[0] if named else _samples_key(entries, label_keys, name)
    label_key = next((key for key in label_keys if key != chosen), None)
    unused = [key for key in entries if key not in (chosen, label_key)]
    note = f"The samples of {name} are its entry {chosen!r}. The entries {unused} were not used."
    return Parts(entries[chosen], entries.get(label_key), note if unused else "")


def as_batch(parts: Parts, name: str) -> Batch:
    """Return a copy of a batch's samples and classes, since a loop may use its buffers again."""
    values = copied(parts.values, name)
    if not isinstance(values, list) and not np.ndim(values):
        raise InputError(f"{name} gave {parts.values!r:.60} in place of a batch of samples.")
    classes = None if parts.labels is None else _classes(parts.labels, len(values))
    unused = parts.labels is not None and classes is None
    note = f"What came with the samples of {name} is not one class for each, and was not used."
    return Batch(values, classes).noted(parts.note, note * unused)


def copied(values: Any, name: str) -> Any:
    """Return a sample or a batch as an array, a DataFrame, a text or a list of texts of its own."""
    if is_frame(values):
        return values.copy() if hasattr(values, "iloc") else values.to_pandas()
    if isinstance(values, str):
        return values
    if isinstance(values, Image.Image):
        return stack_images([values], name)[0]
    if _is_sequence(values) and all(isinstance(each, str) for each in values):
        return list(values)
    array = stack_images(values, name)
    return array.tolist() if array.dtype.kind == "U" and array.ndim == 1 else array.copy()


def check_form(batch: Batch, earlier: str, name: str) -> None:
    """Refuse a batch that cannot be of one set with batches of the form ``earlier``."""
    if batch.form != earlier:
        raise InputError(
            f"{name} gave {batch.form} after {earlier}. Give every batch the same form, with the "
            "samples along its first axis."
        )


def joined(batches: Sequence[Batch], name: str, values: Any = None) -> Batch:
    """Put batches of one form end to end, unless their ``values`` have been joined already."""
    notes = list(dict.fromkeys(note for batch in batches for note in batch.notes))
    extras = {}
    for kind in ("labels", "probabilities"):
        given = [each for batch in batches if (each := getattr(batch, kind)) is not None]
        if len(given) == len(batches):
            extras[kind] = _concatenated(given, f"The {kind} of {name}")
        elif given:
            notes.append(f"Only some batches of {name} have {kind}, so none were used.")
    if values is None:
        values = _concatenated([batch.values for batch in batches], f"The batches of {name}")
    return Batch(values, notes=tuple(notes), **extras)


def is_record(item: Any) -> bool:
    """Whether a tuple or a list holds different things, as (images, labels) does, not samples."""
    if not _is_sequence(item):
        return False
    kinds = {_kind(member) for member in item[:_MEMBERS_SEEN]}
    if len(kinds) > 1 or not is_array(item[0]):
        return len(kinds) > 1 or is_frame(item[0])
    return isinstance(item, tuple) or (len(item) <= 2 and item[0].ndim in (2, 4))


def is_array(values: Any) -> bool:
    """Whether it is an array or a tensor, and neither a table nor a NumPy scalar."""
    return hasattr(values, "ndim") and not isinstance(values, np.generic) and not is_frame(values)


def _is_sequence(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) > 0


def _kind(member: Any) -> object:
    if is_array(member):
        return member.ndim, "float" in str(member.dtype)
    if _is_sequence(member):
        return "sequence", _kind(member[0])
    general = (numbers.Number | np.bool_, str, Image.Image)
    return next((kind for kind in general if isinstance(member, kind)), type(member))


def _samples_key(entries: dict[Any, Any], label_keys: list[Any], name: str) -> Hashable:
    known = [key for key in (0, *_SAMPLE_KEYS) if key in entries]
    found = known or [key for key in entries if key not in label_keys]
    # Unlike "image", a first place or an "x" says little of what the other entries are.
    if len(found) == 1 and not (found[0] in (0, "x") and _has_rival(entries, found[0])):
        return found[0]
    shapes = {key: tuple(getattr(each, "shape", ())) for key, each in entries.items()}
    raise InputError(
        f"{name} has entries of the shapes {shapes!s:.200}. Say which holds the samples with key "
        "(--key). If they are the columns of a table, give a DataFrame."
    )


def _has_rival(entries: dict[Any, Any], key: Hashable) -> bool:
    """Whether another entry could as well be the samples, or a further column of them."""
    own, others = entries[key], [entries[other] for other in entries if other != key]
    if isinstance(own, numbers.Number):
        return bool(others)
    return is_array(own) and any(
        other.ndim > own.ndim or (other.shape == own.shape and _kind(other) == _kind(own))
        for other in filter(is_array, others)
    )


def _classes(given: Any, rows: int) -> NDArray[Any] | None:
    """Return one class for each row, or None for anything else, such as masks or measurements."""
    try:
        labels = as_array(given, "labels")
    except InputError:
        return None
    if labels.dtype.kind == "O":
        labels = np.array(labels.tolist())
    if labels.ndim == 2 and labels.shape[1] > 1 and labels.dtype.kind in "biuf":
        is_one_hot = np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all()
        labels = labels.argmax(axis=1) if is_one_hot else labels
    if labels.shape not in ((rows,), (rows, 1)) or labels.dtype.kind not in "biufU":
        return None
    if labels.dtype.kind != "f":
        return labels.flatten()
    are_whole = np.isfinite(labels).all() and (labels == labels.round()).all()
    return labels.ravel().astype(np.int64) if are_whole else None


def _concatenated(parts: list[Any], subject: str) -> Any:
    first = parts[0]
    if isinstance(first, list):
        return [text for part in parts for text in part]
    if is_frame(first):
        import pandas as pd  # slow to import

        # pandas forgets that a column is a category unless every part has the same levels.
        categories = {key: "category" for key, kind in first.dtypes.items() if kind == "category"}
        return pd.concat(parts, ignore_index=True).astype(categories)
    if len(shapes := {part.shape[1:] for part in parts}) > 1:
        raise InputError(f"{subject} differ in shape: {sorted(shapes)[:3]}. Give them one shape.")
    return np.concatenate(parts)
