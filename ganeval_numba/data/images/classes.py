"""The class of each image file, from a StyleGAN ``dataset.json`` or else from its folder."""

import json
import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from posixpath import basename, dirname
from typing import Any, TypeAlias

from numpy.typing import NDArray

from ganeval_numba.data.labels import parse_labels

#: The labels, if there are any, and what to say about them.
Found: TypeAlias = tuple[NDArray[Any] | None, list[str]]

LABEL_FILE = "dataset.json"

_SHARD_SIZE = 1000
_IN_SHARD = re.compile(r"(?:.*/)?([0-9]{5,18})/[^/0-9]*([0-9]{5,18})\.\w+")


def find_label_file(images: Sequence[str], others: Sequence[str]) -> str | None:
    """Return the outermost ``dataset.json`` that has all the images in or below its folder."""
    shared = _shared_folders(images)
    folders = ("/".join(shared[:depth]) for depth in range(len(shared) + 1))
    files = {dirname(name): name for name in others if basename(name).lower() == LABEL_FILE}
    return next((files[folder] for folder in folders if folder in files), None)


def labels_from_file(content: bytes, label_file: str, images: Sequence[str], name: str) -> Found:
    """Read ``{"labels": [[image, class], …]}``, where null means that there are no classes."""
    where = f"{name}/{label_file}"
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        return None, [f"{name} has no labels, since {where} is not valid JSON ({error})."]
    pairs = document.get("labels", {}) if isinstance(document, dict) else {}
    if pairs is None:
        return None, []
    if not isinstance(pairs, list) or not all(map(_is_pair, pairs)):
        labels, notes = labels_from_folders(images, name)
        return labels, [f"{where} is not in StyleGAN's form, so it was not used.", *notes]
    folder = label_file[: -len(LABEL_FILE)]
    listed = {_composed(folder + image.replace("\\", "/")): label for image, label in pairs}
    classes = [_as_class(listed.get(_composed(image))) for image in images]
    if None in classes:
        example = images[classes.index(None)]
        return None, [f"{name} has no labels, since {where} gives no single class for {example}."]
    return parse_labels([str(each) for each in classes]), []


def labels_from_folders(images: Sequence[str], name: str) -> Found:
    """Label each image by the first level of folders at which the images part ways."""
    depth = len(_shared_folders(images))
    classes = [_composed("".join(image.split("/")[depth:-1][:1])) for image in images]
    if not any(classes):
        return None, []
    if not all(classes):
        return None, [f"{name} has images both in and beside its subfolders, so it has no labels."]
    if all(image.count("/") == depth + 1 and _is_in_shard(image) for image in images):
        note = f"The subfolders of {name} only divide its images into thousands: it has no labels."
        return None, [note]
    return parse_labels(classes), []


def _shared_folders(images: Sequence[str]) -> list[str]:
    levels = zip(*(image.split("/")[:-1] for image in images), strict=False)
    return [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]


def _is_in_shard(image: str) -> bool:
    """Whether a folder is named after its images' numbers, as by StyleGAN, or by FFHQ and EDM."""
    if not (match := _IN_SHARD.fullmatch(image)):
        return False
    thousands = int(match[2]) // _SHARD_SIZE
    return int(match[1]) in (thousands, thousands * _SHARD_SIZE)


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], str)


def _as_class(label: Any) -> int | str | None:
    """Return the class that a number, a word or a one-hot list names. A pose names none."""
    if isinstance(label, list):
        is_one_hot = len(label) > 1 and label.count(1) == 1 and label.count(0) == len(label) - 1
        return label.index(1) if is_one_hot else None
    if isinstance(label, int) or (isinstance(label, float) and label.is_integer()):
        return int(label)
    return label if isinstance(label, str) else None


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
