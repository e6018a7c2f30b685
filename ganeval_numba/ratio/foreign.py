"""Values that one side has and the other never or hardly ever. Counts measure these best.

A fit cannot learn how rare something is that it has never seen. So each such kind of value is one
yes-or-no question with a term of its own, and half a row of the other side is assumed to say yes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.base.counts import excess_pvalue
from ganeval_numba.data.geometry import without_copies
from ganeval_numba.data.rules import Calendar, Grid, Lookup, Order, Rule
from ganeval_numba.data.table import Table, present

#: A ``"value"`` takes the place of its cell, which then says nothing more, and so does a
#: ``"tail"``, beyond the last row of a column that thins out. A ``"detail"`` is finer than any
#: cell. A fit may notice an ``"overlap"`` too, so that only the larger of the two counts.
Role: TypeAlias = Literal["value", "tail", "detail", "overlap"]

# The chance, for each question, that a perfect model is found to have such values.
_LEVEL = 1e-5
# A column has shown most of its values if, heaps apart, under this share of its rows are alone.
_CLOSED, _HEAP = 0.2, 0.05
# A value that the other side lacks is a spike from this share, and so many rows, if it is so many
# times as common as the values beside it.
_SPIKE_SHARE, _SPIKE_ROWS, _STANDS_OUT = 0.02, 10, 5
# Such values are impossible, and not merely too common, from this ratio of their shares.
_IMPOSSIBLE = 20


class _Question(NamedTuple):
    """``usual`` is how many rows of the side that sets it say yes, when each is held out."""

    place: int
    role: Role
    marks: Callable[[Table], BoolArray]
    usual: int


@dataclass(frozen=True)
class Foreign:
    """One kind of value in one column, and the shares of the real and generated rows with it."""

    place: int
    role: Role
    marks: Callable[[Table], BoolArray]
    real_share: float
    fake_share: float

    def is_impossible(self, *, in_fake: bool) -> bool:
        """Whether that side has such values, and the other gives no sign that they can occur."""
        own, other = (self.fake_share, self.real_share)[:: 1 if in_fake else -1]
        return self.role != "tail" and own > _IMPOSSIBLE * other


class Answers(NamedTuple):
    """What some rows say to the questions. The arrays of two axes are (rows, columns).

    Attributes
    ----------
    hidden
        The cells that a question has taken the place of.
    coarse, fine
        The terms of the log ratio for those cells, and for details that no cell shows.
    least
        The least that a column's term can be, through a question that overlaps with it.
    impossible
        Whether a row is impossible under the real law, and under the generated one, as (2, rows).
    """

    hidden: BoolArray
    coarse: FloatArray
    fine: FloatArray
    least: FloatArray
    impossible: BoolArray


def find_foreign(real: Table, fake: Table, rules: Sequence[Rule], given: int) -> list[Foreign]:
    """Return the kinds of value that only one side has, past the ``given`` columns."""
    # Copies of rows would make every value look common, and a column look closed.
    found, sides = [], (without_copies(real), without_copies(fake))
    is_open = [np.ones(side.cells.shape, bool) for side in sides]
    for known, other in ((0, 1), (1, 0)):
        for place, role, marks, usual in _questions(sides[known], sides[other], rules):
            if place < given or (known and role not in ("value", "tail")):
                continue
            marked = marks(sides[other]) & is_open[other][place]
            count = int(np.count_nonzero(marked))
            rows = [int(np.count_nonzero(is_open[side][place])) for side in (known, other)]
            if count * rows[0] <= 2 * usual * rows[1] or usual > rows[0]:
                continue
            if excess_pvalue(count, rows[1], usual, rows[0]) < _LEVEL:
                shares = (usual + 0.5) / (rows[0] + 1), count / (rows[1] + 0.5)
                found.append(Foreign(place, role, marks, shares[known], shares[other]))
                is_open[other][place] &= ~marked | (role not in ("value", "tail"))
    return found


def answers(questions: Sequence[Foreign], table: Table) -> Answers:
    """Put the questions to some rows, each only where no earlier one has hidden the cell."""
    shape = table.cells.shape[::-1]
    found = Answers(
        np.zeros(shape, bool),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
        np.full(shape, -np.inf, np.float32),
        np.zeros((2, len(table)), bool),
    )
    for each in questions:
        is_open = ~found.hidden[:, each.place]
        marked, shares = each.marks(table) & is_open, np.c_[[each.fake_share, each.real_share]]
        terms = np.subtract(*np.log(np.where(marked, shares, 1 - shares))) * is_open
        if each.role == "overlap":
            found.least[marked, each.place] = terms[marked]
        elif each.role == "detail":
            found.fine[:, each.place] += terms
        else:
            # What a no is worth depends on the earlier columns, so the networks read that. Here a
            # lost mode would count once for each column in which it shows.
            found.coarse[marked, each.place] = terms[marked]
            found.hidden[:, each.place] |= marked
        for side, in_fake in enumerate((True, False)):
            found.impossible[side] |= marked & each.is_impossible(in_fake=in_fake)
    return found


def _questions(known: Table, other: Table, rules: Sequence[Rule]) -> Iterator[_Question]:
    rounded = {rule.places[0] for rule in rules if isinstance(rule, Grid | Calendar)}
    for place, (column, cells) in enumerate(known.items()):
        values, counts = np.unique(present(cells), return_counts=True)
        alone, ask = counts == 1, partial(_Question, place)
        if counts.sum() == len(cells):
            yield ask("value", partial(_are_gaps, place), 0)
        if column.is_category or len(values) < 2:
            yield ask("value", partial(_are_unseen, place, values), int(alone.sum()))
            continue
        theirs, repeats = np.unique(present(other.cells[place]), return_counts=True)
        is_spike = (repeats >= max(_SPIKE_ROWS, _SPIKE_SHARE * len(other))) & ~np.isin(
            theirs, values
        )
        is_spike &= repeats > _STANDS_OUT * np.maximum(
            np.r_[repeats[1:], 0], np.r_[0, repeats[:-1]]
        )
        if is_spike.any():
            yield ask("value", partial(_are_among, place, theirs[is_spike]), 0)
        for end, beyond in ((0, np.less), (-1, np.greater)):
            role: Role = "value" if counts[end] >= _SPIKE_ROWS else "tail"
            yield ask(role, partial(_are_beyond, place, beyond, values[end]), int(alone[end]))
        rest = counts[counts < _HEAP * len(cells)].sum()
        if alone.sum() <= _CLOSED * rest and place not in rounded:
            yield ask("overlap", partial(_are_unseen, place, values), int(alone.sum()))
    for rule in rules:
        if not isinstance(rule, Lookup):  # the network's tables see those
            role = "overlap" if isinstance(rule, Order) else "detail"
            yield _Question(max(rule.places), role, rule.broken, int(rule.broken(known).sum()))


def _are_gaps(place: int, table: Table) -> BoolArray:
    return np.isnan(table.cells[place])


def _are_beyond(place: int, beyond: np.ufunc, end: float, table: Table) -> BoolArray:
    return beyond(table.cells[place], end)


def _are_among(place: int, values: FloatArray, table: Table) -> BoolArray:
    return np.isin(table.cells[place], values)


def _are_unseen(place: int, values: FloatArray, table: Table) -> BoolArray:
    return ~np.isin(table.cells[place], values) & ~np.isnan(table.cells[place])
