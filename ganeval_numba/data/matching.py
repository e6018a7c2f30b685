"""The one way in which two sets are made comparable: columns by name, and the same extractor."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ganeval_numba.base.checks import check_same_columns
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note
from ganeval_numba.data.moments import column_names_of
from ganeval_numba.data.rounding import reconciled, settled
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import Table, numbers_the_rows

# Labels that are numbers, or pandas' tuples, may have been made up by a program.
_NUMERAL = re.compile(r"[\d.]*|\(.*\)")
# Fewer rows may count up by chance.
_COUNTED = 20


def make_comparable(reference: Samples, other: Samples) -> Samples:
    """Return ``other`` with its columns in the order and kinds of ``reference``, if it can be.

    Sets from different extractors, with different column names or of different widths are
    refused. Where only one side records its extractor or names its columns, a note says so.
    """
    other = _with_columns_of(reference, other)
    order, notes = _match(reference, other)
    if order is not None:
        other = other.take_columns(order)
    if reference.width != other.width:
        raise InputError(
            f"{reference.name} has {reference.width} features per row but {other.name} has "
            f"{other.width}. Both need the same features. "
            f"{' '.join([*reference.notes, *other.notes])}".strip()
        )
    if other.table is not None:
        table = other.table.renamed(reference.headings)
        if reference.table is not None:
            table = _in_kinds_of(reference, table, other.name, notes)
        other = replace(other, table=_without_rounding(table, reference.table))
    return replace(other, is_table=reference.is_table).noted(*notes)


def match_to_all(earlier: Sequence[Samples], new: Samples) -> Samples:
    """Match a set to the first one, and to the first with names or an extractor if it has those.

    So the other sets agree with one another even where the real set records neither.
    """
    named = [side for side in earlier if side.column_names and new.column_names]
    extracted = [side for side in earlier if side.fingerprint and new.fingerprint]
    for standard in reversed(dict.fromkeys([*earlier[:1], *named[:1], *extracted[:1]])):
        new = make_comparable(standard, new)
    if earlier or new.table is None:
        return new
    return replace(new, table=_without_rounding(new.table, None))


def in_order_of(reference: Any, other: Any, names: tuple[str, str]) -> Any:
    """Put all the columns of ``other`` in the order of those that ``reference`` names."""
    order, _ = _match(outline(reference, names[0]), outline(other, names[1]))
    return other if order is None else np.take(np.asarray(other), order, axis=1)


def outline(source: Any, name: str) -> Samples:
    """Return what a source records about its columns and its extractor, without its values."""
    return Samples(
        name,
        column_names=column_names_of(source),
        extractor=getattr(source, "extractor", None),
        fingerprint=getattr(source, "fingerprint", None),
    )


def is_extractor(name: str | None, fingerprint: str | None, wanted: str) -> bool:
    """Whether an extractor is our ``wanted`` one, from any weights file, and no namesake of it."""
    is_function = (fingerprint or "").startswith("function:")
    return not is_function and re.split("[:@]", name or "")[0] == wanted


def _with_columns_of(reference: Samples, other: Samples) -> Samples:
    """Leave out of ``other`` the columns that ``reference`` leaves out, and no others."""
    other = other.with_every_column()
    if not reference.left_out or other.table is None:
        return other
    every = reference.with_every_column()
    by_position = not (reference.column_names and other.column_names) and every.width == other.width
    unwanted = {name.casefold(): name for name in reference.left_out}
    names = {
        own: unwanted[name.casefold()]
        for own, name in zip(
            other.headings, (every if by_position else other).headings, strict=True
        )
        if name.casefold() in unwanted
    }
    rest = other.leaving_out(list(names))
    unscored = {names.get(own, own): each for own, each in rest.unscored.items()}
    return replace(rest, unscored=unscored, notes=other.notes)  # the real set's note says it


def _in_kinds_of(reference: Samples, table: Table, name: str, notes: list[str]) -> Table:
    wanted = reference.cells
    if reference.is_table:
        _check_not_counting_on(reference, table, name)
    if all(column.kind == "number" for column in (*wanted.columns, *table.columns)):
        return table
    from ganeval_numba.data.tables.kinds import conform  # pandas is slow to import

    pairs = zip(wanted.items(), table.items(), strict=True)
    return Table.of_columns(conform(*pair, (reference.name, name), notes) for pair in pairs)


def _check_not_counting_on(reference: Samples, table: Table, name: str) -> None:
    """Refuse fresh row numbers, which would set every generated row apart."""
    for (column, ours), theirs in zip(reference.cells.items(), table.cells, strict=True):
        is_counted = column.kind == "number" and not column.is_declared and len(ours) >= _COUNTED
        is_fresh = is_counted and theirs.min() > ours.max()
        if is_fresh and all(numbers_the_rows(each, may_count=True) for each in (ours, theirs)):
            raise InputError(
                f"Column {column.name!r} numbers the rows of {reference.name}, and {name} counts "
                "on from there. Leave it out with ignore (--ignore), or to score it, pass "
                f"types={{{column.name!r}: 'number'}}."
            )


def _without_rounding(table: Table, reference: Table | None) -> Table:
    """Give tied values one spelling, that of the matched ``reference`` if it has them too."""
    numbers = [n for n, column in enumerate(table.columns) if column.kind == "number"]
    chosen = slice(None) if len(numbers) == len(table.columns) else numbers
    values = table.cells[chosen].T
    found = settled(values) if reference is None else reconciled(reference.cells[chosen].T, values)
    if found is values:
        return table
    cells = table.cells.astype(np.result_type(table.cells, found))
    cells[chosen] = found.T
    return Table(table.columns, cells)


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
        note = Note(f"{unknown}, so columns are matched by position.", "by_position")
        return None, notes + [note] * bool(named)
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
    text = (
        f"{unknown.name} does not record its extractor. The comparison holds only if that was "
        f"{known.extractor}, as for {known.name}."
    )
    return [Note(text, "unknown_extractor")]
