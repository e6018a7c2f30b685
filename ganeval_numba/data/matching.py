"""The one way in which two sets are made comparable: columns by name, and the same extractor."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ganeval_numba.base.checks import as_samples, check_same_columns
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.data.batches import BatchOptions
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.rounding import reconciled, settled
from ganeval_numba.data.samples import Samples, is_frame, values_of
from ganeval_numba.data.streams import gathered
from ganeval_numba.data.swamping import swamping_note
from ganeval_numba.data.tables.columns import TableOptions
from ganeval_numba.data.tables.encoding import Encoding

# Labels that are numbers, or pandas' tuples, may have been made up by a program.
_NUMERAL = re.compile(r"[\d.]*|\(.*\)")
_BY_POSITION = "so columns are matched by position."
_OPTIONS = "Options for reading go to ganeval_numba.inputs.load_samples, whose result is accepted."


def make_comparable(reference: Samples, other: Samples) -> Samples:
    """Return ``other`` with its columns in the order and kinds of ``reference``, if it can be.

    Sets from different extractors, with different column names or of different widths are
    refused. Where only one side records its extractor or names its columns, a note says so.
    """
    other = _without_texts(reference, other)
    order, notes = _match(reference, other)
    if order is not None:
        other = other.take_columns(order)
    if reference.width != other.width:
        raise InputError(
            f"{reference.name} has {reference.width} features per row but {other.name} has "
            f"{other.width}. Both need the same features. "
            f"{' '.join([*reference.notes, *other.notes])}".strip()
        )
    other = replace(other, headings=reference.frame_columns, is_table=reference.is_table)
    if other.statistics is None and not (reference.table is None and other.table is None):
        other = _in_kinds_of(reference, other, notes)
    return _without_rounding(other, reference).noted(*notes)


def match_to_all(earlier: Sequence[Samples], new: Samples) -> Samples:
    """Match a set to the first one, and to the first with names or an extractor if it has those.

    So the other sets agree with one another even where the real set records neither.
    """
    named = [side for side in earlier if side.column_names and new.column_names]
    extracted = [side for side in earlier if side.fingerprint and new.fingerprint]
    for standard in reversed(dict.fromkeys([*earlier[:1], *named[:1], *extracted[:1]])):
        new = make_comparable(standard, new)
    return new if earlier else _without_rounding(new)


def match_sets(*sources: tuple[str, Any], encode: bool = True) -> list[Samples]:
    """Read the named arguments of a direct call as ``evaluate`` does, and match them to the first.

    Such a call has no card for notes, so what it assumes about a table is told in a warning.
    """
    sets: list[Samples] = []
    try:
        for name, source in sources:
            sets.append(match_to_all(sets, as_set(source, name, like=next(iter(sets), None))))
        encoding = Encoding(sets[0])
        sets = [encoding.apply(side) if encode else side for side in sets]
    except InputError as error:
        if any(is_frame(source) for _, source in sources):
            raise InputError(f"{error} {_OPTIONS}") from error
        raise
    frames = [side for side, (_, source) in zip(sets, sources, strict=True) if is_frame(source)]
    notes = [note for side in frames for note in side.notes if not note.endswith(_BY_POSITION)]
    notes += [_OPTIONS] * bool(notes)
    notes += filter(None, [swamping_note(sets[0])] if encode and sets[0].is_table else [])
    if notes:
        warnings.warn(" ".join(notes), GanevalWarning, stacklevel=4)
    return sets


def as_set(source: Any, name: str, like: Samples | None = None) -> Samples:
    """Return a DataFrame, ``Moments``, features or their batches as ``Samples``, not encoded."""
    if isinstance(source, Samples):
        return source.take_columns(range(source.width)) if source.is_encoded else source
    if isinstance(source, Moments):
        return Samples(name, statistics=source)
    batch = gathered(source, name, BatchOptions(width=like.width if like else None))
    if is_frame(batch.values):
        from ganeval_numba.data.tables.frames import from_frame  # pandas is slow to import

        return batch.annotate(from_frame(batch.values, name, TableOptions(like=like)))
    rows = as_samples(batch.values, name, min_rows=0, keep_float32=True)
    return batch.annotate(Samples(name, rows))


def in_order_of(reference: Any, other: Any, names: tuple[str, str]) -> Any:
    """Put all the columns of ``other`` in the order of those that ``reference`` names."""
    order, _ = _match(outline(reference, names[0]), outline(other, names[1]))
    return other if order is None else np.take(np.asarray(other), order, axis=1)


def outline(source: Any, name: str) -> Samples:
    """Return what a source records about its columns and its extractor, without its values."""
    columns = getattr(source, "column_names", None) or getattr(source, "columns", ())
    return Samples(
        name,
        column_names=tuple(str(column).strip() for column in columns) or None,
        extractor=getattr(source, "extractor", None),
        fingerprint=getattr(source, "fingerprint", None),
    )


def is_extractor(name: str | None, fingerprint: str | None, wanted: str) -> bool:
    """Whether an extractor is our ``wanted`` one, from any weights file, and no namesake of it."""
    is_function = (fingerprint or "").startswith("function:")
    return not is_function and re.split("[:@]", name or "")[0] == wanted


def _without_rounding(samples: Samples, reference: Samples | None = None) -> Samples:
    """Give tied values one spelling, that of the matched ``reference`` if it has them too."""
    if reference is not None and reference.statistics is not None:
        reference = None
    if samples.statistics is not None or samples.is_encoded:
        return samples
    if samples.table is None and (reference is None or reference.table is None):
        values = np.asarray(samples)
        found = reconciled(np.asarray(reference), values) if reference else settled(values)
        return samples if found is values else replace(samples, features=found)
    frames = [side.to_frame() for side in (samples, reference) if side]
    columns, is_changed = [values_of(column) for _, column in frames[0].items()], False
    for place in range(len(columns)):
        sides = [frame.iloc[:, place] for frame in frames]
        if all(side.dtype.kind == "f" for side in sides):
            values, *known = (side.to_numpy()[:, np.newaxis] for side in sides)
            found = reconciled(known[0], values) if known else settled(values)
            columns[place], is_changed = found[:, 0], is_changed or found is not values
    return samples.with_columns(columns) if is_changed else samples


def _without_texts(reference: Samples, other: Samples) -> Samples:
    """Leave out of ``other`` the columns that ``reference`` leaves out as text, and no others."""
    if whole := other.with_texts:
        retracted = whole.leaving_out(other.left_out).notes[-1]
        notes = tuple(note for note in other.notes if note != retracted)
        other = replace(whole, labels=other.labels, probabilities=other.probabilities, notes=notes)
    if (every := reference.with_texts) is None:
        return other
    by_position = not (reference.column_names and other.column_names) and every.width == other.width
    names = (every if by_position else other).frame_columns
    unwanted = {name.casefold() for name in reference.left_out}
    return other.take_columns(
        [n for n, name in enumerate(names) if name.casefold() not in unwanted]
    )


def _in_kinds_of(reference: Samples, other: Samples, notes: list[str]) -> Samples:
    from ganeval_numba.data.tables.kinds import conform  # pandas is slow to import

    if reference.statistics is not None:
        return other
    wanted, given, names = reference.to_frame(), other.to_frame(), (reference.name, other.name)
    conformed = other.with_columns(
        [conform(wanted[key], given[key], names, notes) for key in wanted]
    )
    # Numbers keep their values, also where the real column is true or false.
    are_numbers = reference.features is not None and not reference.is_encoded
    if are_numbers and other.features is not None:
        return replace(conformed, features=other.features)
    return conformed


def _match(reference: Samples, other: Samples) -> tuple[list[int] | None, list[str]]:
    """Return where ``other`` has each column of ``reference``, if not in its place, and notes."""
    notes = _check_extractors(reference, other)
    wanted, found = list(reference.column_names or ()), list(other.column_names or ())
    if len({name.casefold() for name in wanted}) == len(wanted):  # unless case tells them apart
        spelling = {name.casefold(): name for name in wanted}
        found = [spelling.get(name.casefold(), name) for name in found]
    if wanted == found:
        return None, notes
    named = [side.name for side in (reference, other) if not _are_stock(side.column_names or ())]
    in_words = [not _are_stock(n) and not all(map(_NUMERAL.fullmatch, n)) for n in (wanted, found)]
    overlap = set(wanted) & set(found) and (any(in_words) or len(named) == 2)
    if not (all(in_words) or overlap or set(wanted) == set(found)):
        unknown = f"Only {named[0]} names its columns" if len(named) == 1 else "No name is shared"
        return None, notes + [f"{unknown}, {_BY_POSITION}"] * bool(named)
    remedy = "Rename them, or leave them out with ignore (--ignore)."
    check_same_columns(wanted, found, (reference.name, other.name), remedy=remedy)
    position = {name: index for index, name in enumerate(found)}
    return [position[name] for name in wanted], notes


def _are_stock(names: Sequence[str]) -> bool:
    """Whether there are no names, or only those that pandas or R make up."""
    stock = (("", 0), ("V", 1), ("X", 1))
    return any([*names] == [f"{stem}{n + one}" for n in range(len(names))] for stem, one in stock)


def _check_extractors(reference: Samples, other: Samples) -> list[str]:
    if reference.fingerprint == other.fingerprint:
        return []
    if reference.fingerprint and other.fingerprint:
        first, second = (f"{side.extractor} ({side.fingerprint})" for side in (reference, other))
        raise InputError(
            f"{reference.name} has features from {first} but {other.name} from {second}. "
            "Features from different extractors do not compare: use one extractor for both."
        )
    known, unknown = (reference, other) if reference.fingerprint else (other, reference)
    return [
        f"{unknown.name} does not record its extractor. The comparison holds only if that was "
        f"{known.extractor}, as for {known.name}."
    ]
