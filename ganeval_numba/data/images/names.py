"""The order of image files, and which file of one folder goes with which of another."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from ganeval_numba.base.errors import InputError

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
