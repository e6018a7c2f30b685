"""The order of image files, and which file of one folder goes with which of another."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath
from posixpath import basename, dirname
from typing import Any, TypeAlias

from numpy.typing import NDArray

from ganeval_numba.base.errors import InputError
from ganeval_numba.data.labels import parse_labels

_NUMBER = re.compile(r"[0-9]+")
_LONGEST_NAME = 255


def in_alphabetical_order(files: Sequence[str]) -> list[str]:
    """Sort character by character, one level of folders at a time. Users' labels rely on it."""
    return sorted(files, key=lambda file: file.split("/"))


def by_number(files: Sequence[str]) -> list[int]:
    """Return the positions of the files in the order of their numbers, 2.png before 10.png."""
    # The digits in names such as hashes are no numbers.
    patterns = {_NUMBER.sub("0", PurePosixPath(file).stem) for file in files}
    if 2 * len(patterns) > len(files):
        return list(range(len(files)))
    return sorted(range(len(files)), key=lambda row: _with_padded_numbers(files[row]))


def surprise_in_order(files: Sequence[str]) -> str:
    """Give an example of files that are not in the order of their numbers, if there are any."""
    for row, expected in enumerate(by_number(files)):
        if row != expected:
            return f"{files[row]} comes before {files[expected]}"
    return ""


def partners(first: Sequence[str], second: Sequence[str], names: tuple[str, str]) -> list[int]:
    """Return, for each of the first files, the position of its partner among the second.

    Names are compared ever more loosely, until each file has exactly one partner.
    """
    problem = ""
    for simplify in _LOOSER_AND_LOOSER:
        ours, theirs = simplify(first), simplify(second)
        if clash := _clash(first, ours, names[0]) or _clash(second, theirs, names[1]):
            problem = clash
            break
        if set(ours) == set(theirs):
            position = {key: index for index, key in enumerate(theirs)}
            return [position[key] for key in ours]
        problem = _alone(first, ours, theirs, names) or _alone(second, theirs, ours, names[::-1])
    raise InputError(
        f"Cannot pair the images by name: {problem}. Give each image the name of its partner, or "
        "pair them by position as plain arrays: np.asarray(load_images(folder))."
    )


def _with_padded_numbers(file: str) -> list[str]:
    *folders, name = file.split("/")
    return [*folders, _NUMBER.sub(lambda number: number[0].zfill(_LONGEST_NAME), name)]


def _stems(files: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFC", file.rpartition(".")[0]) for file in files]


def _plain_stems(files: Sequence[str]) -> list[str]:
    return [_NUMBER.sub(lambda n: n[0].lstrip("0") or "0", s.casefold()) for s in _stems(files)]


def _own_parts(files: Sequence[str]) -> list[str]:
    """Drop the words that all names start or end with, as in ``real_7`` and ``7_x4``."""
    parts = [re.findall(r"[0-9]+|[^0-9\W_]+|.", stem) for stem in _plain_stems(files)]
    if len(parts) > 1:
        start = _shared_length(parts)
        end = _shared_length([own[start:][::-1] for own in parts])
        parts = [own[start : len(own) - end] for own in parts]
    return ["".join(own) for own in parts]


def _shared_length(parts: list[list[str]]) -> int:
    return len([*takewhile(lambda words: len(set(words)) == 1, zip(*parts, strict=False))])


_LOOSER_AND_LOOSER: tuple[Callable[[Sequence[str]], list[str]], ...] = (
    list,
    _stems,
    _plain_stems,
    _own_parts,
)


def _clash(files: Sequence[str], keys: list[str], name: str) -> str:
    seen: dict[str, str] = {}
    for file, key in zip(files, keys, strict=True):
        if (other := seen.setdefault(key, file)) != file:
            return f"{other} and {file} in {name} could be the same image"
    return ""


def _alone(files: Sequence[str], keys: list[str], others: list[str], names: Sequence[str]) -> str:
    known = set(others)
    alone = [file for file, key in zip(files, keys, strict=True) if key not in known]
    more = f" (nor have {len(alone) - 1:,} more)" if len(alone) > 1 else ""
    return f"{alone[0]} in {names[0]} has no partner in {names[1]}{more}" if alone else ""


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
