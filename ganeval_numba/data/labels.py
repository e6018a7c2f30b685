"""Class labels that were stored as text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.base.results import Note, all_quoted


def parse_labels(texts: Sequence[str]) -> NDArray[Any]:
    """Return integers if every label is one, so that a folder '3' matches an array's 3."""
    whole = {text: re.fullmatch(r"(-?[0-9]{1,18})([.,]0*)?", text) for text in set(texts)}
    numbers = {text: int(match[1]) for text, match in whole.items() if match}
    if len(set(numbers.values())) < len(whole):  # some are words, or 7 and 007 would merge
        return np.array(texts)
    return np.array([numbers[text] for text in texts])


def spelling_notes(labels: NDArray[Any], name: str) -> list[str]:
    """Point out labels that differ only in letter case, letter width or closing punctuation."""
    spellings = defaultdict(list)
    for label in np.unique(labels).tolist():
        spellings[unicodedata.normalize("NFKC", str(label)).casefold().rstrip(".")].append(label)
    alike = next((group for group in spellings.values() if len(group) > 1), None)
    if alike is None:
        return []
    text = f"{name} has the values {all_quoted(alike)}, which count as different classes."
    return [Note(text, "alike_spellings")]
