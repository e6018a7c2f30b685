"""Checks of the texts that the text metrics take."""

import os
from collections.abc import Iterable, Mapping, Set, Sized
from typing import Any, TypeAlias

from ganeval_numba.base.errors import InputError

References: TypeAlias = Iterable[str | Iterable[str]]


def as_list(values: Any, name: str, *, minimum: int = 1) -> list[Any]:
    """Return the items of an ordered collection; a string would silently give its letters."""
    misleading = isinstance(values, str | bytes | os.PathLike | Mapping | Set)
    if misleading or hasattr(values, "columns") or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, not a {type(values).__name__}.")
    items = list(values)
    if len(items) < minimum:
        raise InputError(f"{name} has {len(items)} items, where at least {minimum} are needed.")
    return items


def as_texts(values: Any, name: str, *, minimum: int = 1) -> list[str]:
    """Return a list of strings."""
    texts = as_list(values, name, minimum=minimum)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{name}[{row}] must be a string, not {text!r:.60}.")
    return texts


def as_references(references: References, candidates: Sized) -> list[list[str]]:
    """Return one list of references for each candidate."""
    wanted = [
        [item] if isinstance(item, str) else as_texts(item, f"references[{row}]")
        for row, item in enumerate(as_list(references, "references"))
    ]
    check_paired(references=wanted, candidates=candidates)
    for row, options in enumerate(wanted):
        if not all(option.strip() for option in options):
            raise InputError(f"references[{row}] has an empty text. Fill it in or drop it.")
    return wanted


def check_paired(**collections: Sized) -> None:
    """Refuse collections that differ in length."""
    lengths = {name: len(items) for name, items in collections.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"These are paired by position, but their lengths differ: {lengths}.")
