"""What a table calls models and metrics."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from ganeval_numba.base.results import listed

# "DiT-XL/2" is a name and not a path: a path has two separators, or one and a file's ending.
_PATH = re.compile(r"[/\\].*([/\\]|\.[A-Za-z]\w{1,6}$)")
_PIECES = re.compile(r"([/\\])")
_ACRONYMS = frozenset({"cmmd", "fid", "fld", "gan", "is", "js", "kid", "kl", "mmd", "ndb", "prd"})
_SPELLINGS = {"knn": "k-NN", "wasserstein": "Wasserstein"}
_NAMES_LISTED = 5


def without_shared_path(names: Iterable[str]) -> tuple[dict[str, str], str]:
    """Return each name without the folders and file name that all share, and a sentence on those.

    The sentence is empty, and the names are unchanged, unless they are all paths.
    """
    pieces = {name: _PIECES.split(name.rstrip("/\\")) for name in names}
    unchanged = {name: name for name in pieces}, ""
    if len(pieces) < 2 or not all(map(_PATH.search, pieces)):
        return unchanged
    start = _shared_start(each[:-1] for each in pieces.values())
    end = _shared_start(each[: len(start) : -1] for each in pieces.values())[::-1]
    short = {
        name: "".join(each[len(start) : len(each) - len(end)]) for name, each in pieces.items()
    }
    if not (start or end) or len(set(short.values()) - {""}) < len(short):
        return unchanged
    return short, f"Each name stands for the … in {''.join(start)}…{''.join(end)}"


def in_words(metric: str) -> str:
    """Return a built-in metric's name as a paper prints it, such as "Reverse KL"."""
    words = " ".join(
        word.upper() if word in _ACRONYMS else _SPELLINGS.get(word, word)
        for word in metric.split("_")
    )
    return words if words.startswith("k-") else words[0].upper() + words[1:]


def _shared_start(lists: Iterable[list[str]]) -> list[str]:
    places = zip(*lists, strict=False)
    return [same[0] for same in takewhile(lambda pieces: len(set(pieces)) == 1, places)]


def some_of(models: Sequence[str]) -> str:
    """List the models. A count of the others takes the last place, and so is never one."""
    return listed(models, _NAMES_LISTED - (len(models) > _NAMES_LISTED))
