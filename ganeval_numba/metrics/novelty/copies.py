"""Whether generated rows are copies of training rows, beside how often real rows look like one.

This is the library's one search for copies. ``copied_rows`` reports it, the reading puts it into
words, and ``refine`` drops the rows that it finds. The control is the held-out rows. If there are
none, each training row is held against the other training rows. Either way, values that match by
chance do so for the control too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray, Seed, as_count, as_rng
from ganeval_numba.base.counts import excess_pvalue, excess_strength
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import share_estimate
from ganeval_numba.base.results import MethodNote, Note, Score, Status, listed
from ganeval_numba.data.geometry import embed, row_hashes
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sequences import outlines, steps_behind
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Table, aligned, numbers_the_rows, present
from ganeval_numba.pairwise.neighbours import nearest

#: The chance that a model which copies nothing is said to copy.
COPIES_LEVEL = 0.002
#: A near copy lies at most this share as far from one training row as from the next four.
RATIO = 1 / 3
ONLY_AMONG_REAL = Note(
    "Copies were sought only among the real rows. If the model learnt from other rows, pass those "
    "as train (--train).",
    "only_among_real",
)
_EXACT_ONLY = Note(
    "Only exact copies were sought, since rows with the same conditions may rightly lie close.",
    "exact_only",
)

# Near copies are sought among so many rows of each set, and of the training rows.
_QUERIES, _ORIGINALS = 2000, 100_000
# A row's nearest training row is held against the next ones, up to this many in all.
_NEIGHBOURS = 5
# A random projection onto so many axes keeps a copy far nearer to its original than to the rest.
_AXES = 64
# A few close copies hide in the chance rate at RATIO, and noisy ones lie beyond it. So an excess is
# also sought in these shares of the pooled rows, from the most copy-like on.
_SHARES = 0.4 / 2 ** np.arange(7)
_BLOCK = 4096
_SHARED_CONDITIONS = 0.05
# Fewer held-out rows give a vaguer chance rate than the training rows do.
_MIN_HELD_OUT = 50
# So many exact copies raise a doubt if no real row has a match, and one does among so many columns.
_GLARING, _RICH = 4, 8
# Above this chance rate of exact copies, a copier and a perfect model look too much alike.
_BLIND_CHANCE = 0.8
# A model reuses a column's training values if this share of its own are among them.
_REUSED_SHARE = 0.99
# The excess of gaps that misleads the search, and the share of the training rows that must stay
# distinct for a misleading column to be left out.
_EXCESS_GAPS, _DISTINCT_SHARE = 0.2, 0.8


@dataclass(frozen=True, kw_only=True)
class CopiedRows(Score):
    """The share of generated rows that look like a copy. Its ``floor`` is the chance rate.

    Attributes
    ----------
    pvalue
        The chance of so large an excess, at any ratio, from a model that copies nothing.
    ratio
        The largest ratio at which a row counts. It is a third, unless copies stand out from chance
        far better at another. At 0, only exact copies count.
    exact
        The share of all generated rows that equal a training row, with its own chance rate.
    exact_count, searched
        How many those are, and of how many rows. Rows of nothing but gaps are not searched.
    is_held_out
        Whether held-out rows gave the chance rates, and not the training rows themselves.
    is_doubtful
        Whether there are exact copies that are too few for a test, where no real row has a match.
    rows
        The positions of the generated rows that count as copies, counted from 0.
    pairs
        The generated rows that were examined, the plainest copy first: positions ``fake_row`` and
        ``train_row``, their ``distance``, its ``ratio`` to the mean distance of the next four
        training rows, and whether they are ``exact`` copies.
    """

    ratio: float
    exact: Score
    exact_count: int
    searched: int
    is_held_out: bool
    is_doubtful: bool
    rows: IntArray = field(compare=False, repr=False)
    pairs: pd.DataFrame = field(compare=False, repr=False)

    @property
    def is_copying(self) -> bool:
        """Whether there are more copies than chance explains."""
        return self.pvalue is not None and self.pvalue <= COPIES_LEVEL

    def closest(self, count: int = 6) -> pd.DataFrame:
        """Return the first of ``pairs``, with no training row in more than one of them."""
        return self.pairs.drop_duplicates("train_row").head(as_count(count, "count"))

    def __str__(self) -> str:
        return (
            f"{super().__str__()}\nBy chance: {self.floor:.4g} (p = {self.pvalue:.2g}). "
            f"Exact copies: {self.exact.value:.4g}, and by chance {self.exact.floor:.4g}."
        )


class _Rate(NamedTuple):
    hits: int
    rows: int

    @classmethod
    def of(cls, is_hit: BoolArray) -> "_Rate":
        return cls(int(np.count_nonzero(is_hit)), len(is_hit))

    @property
    def share(self) -> float:
        return self.hits / self.rows


class _Cut(NamedTuple):
    """The generated and the control rows within a ratio, and the p-value of the excess."""

    ratio: float
    found: _Rate
    chance: _Rate
    pvalue: float

    @property
    def excess(self) -> float:
        return self.found.share - self.chance.share


class _Matches(NamedTuple):
    """Each row's nearest training row, the distance to it, and its ratio to that of the next."""

    originals: IntArray
    distances: FloatArray
    ratios: FloatArray


def copied_rows(
    real: pd.DataFrame, fake: pd.DataFrame, *, train: pd.DataFrame | None = None, rng: Seed = 0
) -> CopiedRows:
    """Return the share of generated rows that copy a training row, exactly or nearly.

    A row counts if it lies at least three times as near to one training row as to the next four,
    with each number in units of its range. Some real rows do so too, above all where values are
    rounded or columns are few, so read the share against ``floor``, and see ``is_copying``. A copy
    under noise as large as the space between training rows is not seen, and a low share is no
    guarantee of privacy. A row of nothing but gaps is never a copy.

    Parameters
    ----------
    real, fake
        Tables with the same columns.
    train
        The rows that the model learnt from, if they are not ``real``. Then ``real`` gives the
        chance rate, provided that it has 50 rows and does not overlap ``train``. Otherwise each
        training row is held out from the others in turn.
    rng
        Chooses the rows to examine for near copies if the tables are large.
    """
    if train is None:
        known, generated = read_tables(real=real, fake=fake)
        return find_copies(known, generated, None, as_rng(rng))
    held_out, generated, known = read_tables(real=real, fake=fake, train=train)
    return find_copies(known, generated, held_out, as_rng(rng))


def copies_among(
    real: Samples, fake: Samples, train: Samples | None, seed: int, given: Sequence[int] = ()
) -> CopiedRows:
    """Search a card's matched sets: whole sequences if they are such, and never in conditions."""
    sets = [side for side in (real, fake, train) if side is not None and side.table is not None]
    are_sequences = real.source is not None and real.source.headings != real.headings
    tables = aligned(*(outlines(steps_behind(s)) if are_sequences else s.cells for s in sets))
    exact_only = bool(given)
    if given and not are_sequences:
        exact_only = _shares_conditions(*(table.take_columns(given) for table in tables))
        tables = [table.without_columns(given) for table in tables]
    search = partial(find_copies, generator=as_rng(seed), exact_only=exact_only)
    if len(tables) == 2:
        return search(tables[0], tables[1], None).noted(ONLY_AMONG_REAL)
    return search(tables[2], tables[1], tables[0])


def _shares_conditions(real: Table, fake: Table, train: Table | None = None) -> bool:
    """Whether rows were generated at the very conditions of those that they might copy.

    A row may then lie near the one whose conditions it has, without being a copy of it.
    """
    known = row_hashes(real if train is None else train)
    counts = np.unique(known, return_counts=True)[1]
    by_chance = counts[counts > 1].sum() / len(known)
    return bool(np.isin(row_hashes(fake), known).mean() > by_chance + _SHARED_CONDITIONS)


def find_copies(
    train: Table,
    fake: Table,
    held_out: Table | None,
    generator: np.random.Generator,
    *,
    every_row: bool = False,
    exact_only: bool = False,
) -> CopiedRows:
    """Search aligned tables for exact and near copies of ``train``.

    With ``every_row``, all generated rows are examined for ``rows`` and ``pairs``. That changes no
    share and no p-value. With ``exact_only``, no near copy counts.
    """
    # Rows that hold nothing, as where an extractor found no face, match without being copies.
    train_rows, fake_rows = (np.flatnonzero(table.is_filled) for table in (train, fake))
    if len(train_rows) <= _NEIGHBOURS or not len(fake_rows):
        raise InputError(
            f"The search for copies needs over {_NEIGHBOURS} training rows and a generated row, "
            "not counting empty ones."
        )
    train, fake = train.without_empty_rows(), fake.without_empty_rows()
    unused, notes = _misleading_columns(train, fake)
    train, fake = train.without_columns(unused), fake.without_columns(unused)
    if held_out is not None:
        held_out = held_out.without_empty_rows().without_columns(unused)
    known = row_hashes(train)
    is_exact = np.isin(row_hashes(fake), known)
    held_out, equal_by_chance, on_control = _control(known, held_out)

    examined = generator.permutation(len(fake))[: None if every_row else _QUERIES]
    found, usual = _match(train, fake.take_rows(examined), held_out, generator)
    cuts = _cuts(found, usual, _Rate.of(is_exact), equal_by_chance, train, held_out is not None)
    if cuts[0].chance.share > _BLIND_CHANCE:  # a model that keeps to common rows would be accused
        cuts = [cut._replace(pvalue=1.0) for cut in cuts]
    exact, told = cuts[0], cuts[0] if exact_only else _most_telling(cuts)
    cuts = cuts[:1] if exact_only else cuts
    is_copy = is_exact.copy()
    is_copy[examined] |= (found.ratios <= told.ratio) & (told is not exact)
    pairs = {
        "fake_row": fake_rows[examined],
        "train_row": train_rows[found.originals],
        "distance": found.distances,
        "ratio": found.ratios,
        "exact": is_exact[examined],
    }
    order = np.lexsort((found.originals, np.where(is_exact[examined], -1, found.ratios)))
    notes += [_EXACT_ONLY] * exact_only
    notes += [*on_control, *_about_the_search(told, len(examined), len(fake), len(train))]
    score = _as_score(told, exact.chance, notes)
    return CopiedRows(
        **vars(replace(score, pvalue=min(cut.pvalue for cut in cuts))),
        ratio=told.ratio,
        exact=_as_score(exact, exact.chance, []),
        exact_count=exact.found.hits,
        searched=len(fake),
        is_held_out=held_out is not None,
        is_doubtful=exact.pvalue > COPIES_LEVEL and _is_no_accident(exact, train, known),
        rows=fake_rows[is_copy],
        pairs=pd.DataFrame(pairs).iloc[order].reset_index(drop=True),
    )


def _control(known: IntArray, held_out: Table | None) -> tuple[Table | None, _Rate, list[str]]:
    """Return the held-out rows if they can serve, the chance of an exact match, and notes."""
    counts = np.unique(known, return_counts=True)[1]
    repeated = _Rate(int(counts[counts > 1].sum()), len(known))
    in_turn = MethodNote(
        "The rate of copies by chance was found by treating each training row in turn as a "
        "generated one.",
        "held_out_in_turn",
    )
    if held_out is None or len(held_out) < _MIN_HELD_OUT:
        return None, repeated, [in_turn]
    shared = _Rate.of(np.isin(row_hashes(held_out), known))
    # Repeats within train say how many held-out rows can equal a training row without a leak.
    if shared.hits < shared.rows and excess_pvalue(*shared, *repeated) > 0.001:
        return held_out, shared, []
    overlap = Note(
        f"{shared.hits:,} of {shared.rows:,} real rows are also in train, so they are not held "
        "out. Copying was judged by how near the training rows lie to one another.",
        "not_held_out",
    )
    return None, repeated, [overlap if shared.share > repeated.share else in_turn]


def _match(
    train: Table, fake: Table, held_out: Table | None, generator: np.random.Generator
) -> tuple[_Matches, _Matches]:
    """Match the generated rows, and some control rows, to the training rows.

    Plain distance would not do: a model that keeps to dense regions is near to all of them.
    """
    chosen = generator.permutation(len(train))[:_ORIGINALS]
    guide = control = train.take_rows(chosen[:_QUERIES])
    if held_out is not None:
        control = held_out.take_rows(generator.permutation(len(held_out))[:_QUERIES])
    if len(train.columns) <= _AXES:
        tested = fake.take_rows(np.arange(min(len(fake), _QUERIES)))
        control = _with_reused_values(control, train, tested, from_train=held_out is None)
    width = embed(guide.take_rows(np.arange(1)), guide).shape[1]
    axes = generator.standard_normal((width, _AXES)) if width > _AXES else np.eye(width)

    def points(table: Table, rows: IntArray) -> FloatArray:
        blocks = np.split(rows, range(_BLOCK, len(rows), _BLOCK))
        return np.vstack([embed(table.take_rows(b), guide) @ axes.astype("f4") for b in blocks])

    queries = np.vstack([points(table, np.arange(len(table))) for table in (fake, control)])
    distances, places = nearest(queries, points(train, chosen), _NEIGHBOURS + 1)
    if held_out is None:
        own = np.arange(len(queries)) - len(fake)  # a control row's place among the originals
        distances = np.sort(np.where(places == own[:, np.newaxis], np.inf, distances))
    rounding = 1e-5  # so that a row among its equals is no near copy
    ratios = (distances[:, 0] + rounding) / (distances[:, 1:_NEIGHBOURS].mean(axis=1) + rounding)
    parts = (
        np.split(each, [len(fake)]) for each in (chosen[places[:, 0]], distances[:, 0], ratios)
    )
    found, usual = (_Matches(*side) for side in zip(*parts, strict=True))
    return found, usual


def _cuts(
    found: _Matches, usual: _Matches, equal: _Rate, chance: _Rate, train: Table, is_held_out: bool
) -> list[_Cut]:
    """Test the exact copies at half of the level, then ``RATIO`` and the others at the rest."""

    def cut(ratio: float, fake: _Rate, control: _Rate, tests: int) -> _Cut:
        if is_held_out:
            pvalue = excess_pvalue(*fake, *control)
        else:  # training rows that are near each other come in twos, which doubles the variance
            halved = excess_strength(*fake, control.hits / 2, control.rows // 2)
            pvalue = float(special.ndtr(0.5 - halved))
        return _Cut(float(ratio), fake, control, min(tests * pvalue, 1))

    if len(train.columns) <= _AXES:  # the control then has the values that the model reuses
        chance = max(chance, _Rate.of(usual.distances == 0), key=lambda rate: rate.share)
    sides = found.ratios[:_QUERIES], usual.ratios
    ratios = [RATIO, *np.quantile(np.concatenate(sides), _SHARES, method="lower")]
    return [cut(0, equal, chance, 2)] + [
        cut(ratio, _Rate.of(sides[0] <= ratio), _Rate.of(sides[1] <= ratio), 2 * len(ratios))
        for ratio in ratios
    ]


def _most_telling(cuts: list[_Cut]) -> _Cut:
    """Return the cut at ``RATIO``, unless the copies show at another and mostly escape this one."""
    exact, usual, *others = cuts
    shown = [cut for cut in (usual, exact, *others) if cut.pvalue <= COPIES_LEVEL]
    most = max((cut.excess for cut in shown), default=0)
    return next((cut for cut in shown if cut.excess >= most * 2 / 3), usual)


def _is_no_accident(exact: _Cut, train: Table, known: IntArray) -> bool:
    """Say whether matches stand out though no test can prove it, since no real row repeats."""
    if not exact.found.hits or exact.chance.hits or len(np.unique(known)) < len(known):
        return False
    # If half of the columns tell all rows apart, a match in both halves is no accident.
    halves = [train.take_columns(range(k, len(train.columns), 2)) for k in (0, 1)]
    has_key = any(len(np.unique(cells)) == len(train) for cells in train.cells[:_AXES]) or (
        len(train.columns) >= _RICH
        and all(len(np.unique(row_hashes(h))) == len(train) for h in halves)
    )
    return has_key or exact.found.hits >= _GLARING


def _as_score(cut: _Cut, equal_by_chance: _Rate, notes: list[str]) -> Score:
    status: Status = "ok"
    if equal_by_chance.share > _BLIND_CHANCE:
        blind = "Most real rows equal a training row, so a copy looks like a new row."
        notes, status = [*notes, Note(blind, "copies_look_new")], "unreliable"
    share = share_estimate(*cut.found)
    sizes = 0, cut.chance.rows
    return Score(share.value, share.interval, tuple(notes), cut.chance.share, sizes, status=status)


def _about_the_search(told: _Cut, examined: int, generated: int, originals: int) -> list[str]:
    notes: list[str] = []
    if told.ratio != RATIO:
        which = (
            f"rows at least {1 / told.ratio:,.2f} times as near to one training row as to the next"
            if told.ratio
            else "exact copies only"
        )
        text = f"copied_rows counts {which}, since copies stand out from chance best that way."
        notes.append(MethodNote(text, "other_ratio"))
    if examined < generated:
        text = f"Only a random {examined:,} of the generated rows were checked for near copies."
        notes.append(MethodNote(text, "some_examined"))
    if originals > _ORIGINALS:
        text = f"Near copies were sought among only {_ORIGINALS:,} of the training rows."
        notes.append(Note(text, "some_originals"))
    return notes


def _misleading_columns(train: Table, fake: Table) -> tuple[list[int], list[str]]:
    """Return the places of the columns that the search does better without, and notes on them.

    A new row number hides a copy. Rows with many more gaps than real ones have less to differ in,
    and so look like copies. Such columns stay if it takes them to tell the training rows apart.
    """
    numbering = [
        place
        for place, column in enumerate(train.columns)
        if column.kind == "number" and numbers_the_rows(train.cells[place], may_count=True)
    ]
    excess_gaps = np.isnan(fake.cells).mean(axis=1) - np.isnan(train.cells).mean(axis=1)
    causes: dict[str, list[Any]] = {
        "a new row number would hide a copy": numbering,
        "the generated rows have many more gaps there, which would mislead it": [
            place for place in np.flatnonzero(excess_gaps > _EXCESS_GAPS) if place not in numbering
        ],
    }
    places = [place for found in causes.values() for place in found]
    if not 0 < len(places) < len(train.columns):
        return [], []
    if len(np.unique(row_hashes(train.without_columns(places)))) < _DISTINCT_SHARE * len(train):
        return [], []
    notes: list[str] = []
    for cause, found in causes.items():
        if names := [f"{train.columns[place].name!r:.60}" for place in found]:
            text = f"The search for copies left out {listed(names)}, because {cause}."
            notes.append(Note(text, "left_out_of_copies"))
    return places, notes


def _with_reused_values(real: Table, train: Table, fake: Table, *, from_train: bool) -> Table:
    """Move real numbers to the nearest training value, in columns where the model has no others.

    Such a model meets training rows more often than real rows do, although it may never have put
    a row's values together. Rows ``from_train`` cannot use a value that only they hold.
    """
    cells = real.cells.astype(np.result_type(real.cells, train.cells))
    if len(cells) == 1:  # to reuse the value is then to copy the row
        return real
    for column, moved, known, made in zip(
        real.columns, cells, train.cells, fake.cells, strict=True
    ):
        values, counts = np.unique(present(known), return_counts=True)
        made = present(made)
        if column.is_category or len(values) < 2 or not len(made):
            continue
        if np.mean(values.take(np.searchsorted(values, made), mode="clip") == made) < _REUSED_SHARE:
            continue
        filled = ~np.isnan(moved)
        own = moved[filled]
        below, above = (np.searchsorted(values, own, side) for side in ("left", "right"))
        is_usable = (above > below) & (counts.take(below, mode="clip") > from_train)
        padded = np.concatenate([[-np.inf], values, [np.inf]])
        lower, upper = padded[below], padded[above + 1]
        moved[filled] = np.where(is_usable, own, np.where(own - lower < upper - own, lower, upper))
    return replace(real, cells=cells)
