"""The training row that a row could be a copy of, and how much nearer it lies than any other."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import beta, binom, hypergeom

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_count, as_rng
from ganeval_numba.base.intervals import share_estimate
from ganeval_numba.base.results import MethodNote, Score, Status, listed
from ganeval_numba.data.table import Table, read_tables, some_rows
from ganeval_numba.data.tables.columns import numbers_the_rows
from ganeval_numba.metrics.tabular.records import gower_cells, nearest

# An honest model can only repeat the levels that it saw, and a rare one would single out its row.
_RARE_LEVEL_ROWS = 5
# About two standard deviations. The range would let one outlier mute its column.
_SPAN_IN_MEAN_DEVIATIONS = 2.5
_REUSED_SHARE = 0.99
_EXCESS_GAPS, _DISTINCT_SHARE = 0.2, 0.8


class Matches(NamedTuple):
    """For each row: its nearest training row, how often train holds that row, and how near it is.

    A ratio is the distance over that of the nearest different training row.
    """

    originals: IntArray
    repeats: IntArray
    distances: FloatArray
    ratios: FloatArray


class Originals:
    """The distinct rows of a training table, ready to be searched."""

    def __init__(self, train: Table, progress: bool = False) -> None:
        self._train, self._progress = train, progress
        cells = self._cells(train)
        _, self._firsts, self._groups, self.repeats = np.unique(
            row_keys(cells), return_index=True, return_inverse=True, return_counts=True
        )
        self._records = cells.take(self._firsts, axis=1)

    def match(self, table: Table, without: IntArray | None = None) -> Matches:
        """Match rows to the training rows, each ``without`` one of those if that is given."""
        distances, groups = nearest(self._cells(table), self._records, 3, self._progress)
        repeats = self.repeats[groups]
        if without is not None:
            repeats -= groups == self._groups[without, np.newaxis]
        rows = np.arange(len(table))
        first, second, _ = np.argsort(repeats == 0, axis=1, kind="stable").T
        closest, further = (np.minimum(distances[rows, place], 1) for place in (first, second))
        ratios = np.divide(closest, further, out=np.zeros(len(rows)), where=further > 0)
        ratios[~table.is_filled] = 1  # an empty row copies nothing
        return Matches(self._firsts[groups[rows, first]], repeats[rows, first], closest, ratios)

    def _cells(self, table: Table) -> FloatArray:
        cells = gower_cells(table, self._train, _robust_span)
        for place, column in enumerate(table.columns):
            if column.kind == "category":
                known = self._train.cells[place]
                counts = np.bincount(known[known >= 0].astype(int), minlength=len(column.levels))
                cells[place, np.isin(cells[place], np.flatnonzero(counts < _RARE_LEVEL_ROWS))] = -1
        return cells


def row_keys(cells: FloatArray) -> pd.Index:
    """Return a 64-bit hash of each row. Adding zero makes −0 and 0 one value."""
    columns = pd.DataFrame(np.nan_to_num(cells.T, nan=np.inf) + 0.0, copy=False)
    return pd.Index(pd.util.hash_pandas_object(columns, index=False).to_numpy())


def misleading_columns(train: Table, fake: Table) -> list[int]:
    """Return the places of the columns that a search for copies does better without.

    A new row number hides a copy. Rows with many more gaps than real ones have less to differ in,
    and so look like copies. Such columns stay if it takes them to tell the training rows apart.
    """
    places = [
        place
        for place, known in enumerate(train.cells)
        if _is_row_number(train, place)
        or np.isnan(fake.cells[place]).mean() > np.isnan(known).mean() + _EXCESS_GAPS
    ]
    if not 0 < len(places) < len(train.columns):
        return []
    distinct = row_keys(train.without_columns(places).cells).nunique()
    return places if distinct >= _DISTINCT_SHARE * len(train) else []


def misleading_notes(train: Table, places: list[int]) -> list[str]:
    """Say why the search for copies leaves out these :func:`misleading_columns`."""
    names: dict[str, list[str]] = {}
    for place in places:
        cause = (
            "a new row number would hide a copy"
            if _is_row_number(train, place)
            else "the generated rows have many more gaps there, which would mislead it"
        )
        names.setdefault(cause, []).append(f"{train.columns[place].name!r:.60}")
    return [
        f"The search for copies left out {listed(columns)}, because {cause}."
        for cause, columns in names.items()
    ]


def with_reused_values(real: Table, train: Table, fake: Table, *, from_train: bool) -> Table:
    """Move real numbers to the nearest training value, in columns where the model has no others.

    Such a model meets training rows more often than real rows do, although it may never have put
    a row's values together. Rows ``from_train`` cannot use a value that only they hold.
    """
    cells = real.cells.copy()
    if len(cells) == 1:  # to reuse the value is then to copy the row
        return real
    for column, moved, known, made in zip(
        real.columns, cells, train.cells, fake.cells, strict=True
    ):
        values, counts = np.unique(known[~np.isnan(known)], return_counts=True)
        made = made[~np.isnan(made)]
        if column.kind == "category" or len(values) < 2 or not len(made):
            continue
        if np.mean(values.take(np.searchsorted(values, made), mode="clip") == made) < _REUSED_SHARE:
            continue
        present = ~np.isnan(moved)
        own = moved[present]
        below, above = (np.searchsorted(values, own, side) for side in ("left", "right"))
        is_usable = (above > below) & (counts.take(below, mode="clip") > from_train)
        padded = np.concatenate([[-np.inf], values, [np.inf]])
        lower, upper = padded[below], padded[above + 1]
        moved[present] = np.where(is_usable, own, np.where(own - lower < upper - own, lower, upper))
    return replace(real, cells=cells)


def _is_row_number(train: Table, place: int) -> bool:
    is_number = train.columns[place].kind == "number"
    return is_number and numbers_the_rows(train.cells[place], may_count=True)


def _robust_span(values: FloatArray) -> float:
    return _SPAN_IN_MEAN_DEVIATIONS * float(np.abs(values - values.mean()).mean())


#: A copy lies at most this share as far from one training row as from any other.
RATIO = 1 / 3
#: The test looks at other ratios too. A few close copies can hide under a wide one's chance rate.
RATIOS = (0.0, 0.1, RATIO, 0.6)
MIN_HELD_OUT_ROWS = 50

# Every training row is searched, for as many rows as this many comparisons of cells allow.
_COMPARISONS, _FEWEST_QUERIES, _MOST_QUERIES = 2e9, 1000, 10_000
# Above this chance rate of exact copies, a copier and a perfect model look too much alike.
_BLIND_CHANCE = 0.8
_NOTED_PVALUE = 0.01
ONLY_AMONG_REAL = (
    "Copies were sought only among the real rows. If the model learnt from other rows, pass those "
    "as train (--train)."
)


@dataclass(frozen=True)
class CopiedRows(Score):
    """The share of generated rows that look like a copy. Its ``floor`` is the chance rate.

    Attributes
    ----------
    pvalue
        The chance of so large an excess, at any of the ratios, from a model that copies nothing.
    exact
        The share of all generated rows that equal a training row, with its own chance rate.
    by_ratio
        The ``share``, ``chance`` and unadjusted ``pvalue`` for stricter and looser ratios.
    pairs
        The generated rows that were examined, the plainest copy first: positions ``fake_row`` and
        ``train_row``, counted from 0, their ``distance``, its ``ratio`` to that of the next
        training row, and whether they are ``exact`` copies.
    """

    exact: Score = field(kw_only=True)
    by_ratio: pd.DataFrame = field(kw_only=True, compare=False, repr=False)
    pairs: pd.DataFrame = field(kw_only=True, compare=False, repr=False)

    def closest(self, count: int = 6) -> pd.DataFrame:
        """Return the first of ``pairs``, with no training row in more than one of them."""
        return self.pairs.drop_duplicates("train_row").head(as_count(count, "count"))

    def __str__(self) -> str:
        return (
            f"{super().__str__()}\nBy chance: {self.floor:.4g} (p = {self.pvalue:.2g}). "
            f"Exact copies: {self.exact.value:.4g}, and by chance {self.exact.floor:.4g}."
        )


def copied_rows(
    real: pd.DataFrame,
    fake: pd.DataFrame,
    *,
    train: pd.DataFrame | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> CopiedRows:
    """Return the share of generated rows that copy a training row, exactly or nearly.

    A row counts if it lies at least three times as near to one training row as to any different
    one, by Gower's distance with each number in units of its spread. Some real rows do so too,
    above all where values are rounded or columns are few, so read the share against ``floor``,
    and see ``pvalue``. A copy under noise as large as the space between training rows is not seen,
    and a low share is no guarantee of privacy. A row of nothing but gaps is never a copy.

    Parameters
    ----------
    real, fake
        Tables with the same columns. A column's kind follows from its dtype.
    train
        The rows that the model learnt from, if they are not ``real``. Then ``real`` gives the
        chance rate, provided that it has 50 rows and does not overlap ``train``. Otherwise each
        training row is held out from the others in turn.
    rng
        Chooses the rows to examine if the tables are large. Every training row is searched.
    """
    if train is None:
        known, generated = read_tables(real=real, fake=fake)
        return copies_of(known, generated, None, as_rng(rng), progress)
    held_out, generated, known = read_tables(real=real, fake=fake, train=train)
    return copies_of(known, generated, held_out, as_rng(rng), progress)


def copies_of(
    train: Table,
    fake: Table,
    held_out: Table | None,
    generator: np.random.Generator,
    progress: bool = False,
) -> CopiedRows:
    """Return the share of copies in a coded table."""
    unused = misleading_columns(train, fake)
    on_unused = misleading_notes(train, unused)
    train, fake = train.without_columns(unused), fake.without_columns(unused)
    held_out = None if held_out is None else held_out.without_columns(unused)
    keys, originals = row_keys(train.cells), Originals(train, progress)
    exact = row_keys(fake.cells).isin(keys) & fake.is_filled
    real, notes = _real_side(train, held_out, keys)
    notes += on_unused
    most = int(np.clip(_COMPARISONS / train.cells.size, _FEWEST_QUERIES, _MOST_QUERIES))
    rows, real_rows = (some_rows(len(side), most, generator) for side in (fake, real))
    if len(rows) < len(fake):
        notes.append(f"Only a random {most:,} of the generated rows were checked for near copies.")

    own_rows, examined = real_rows if real is train else None, fake.take_rows(rows)
    real = with_reused_values(real.take_rows(real_rows), train, examined, from_train=real is train)
    found, usual = originals.match(examined), originals.match(real, own_rows)
    real_keys = row_keys(real.cells)
    real_exact = real_keys.isin(keys) & real.is_filled
    if own_rows is not None:
        real_exact &= (real_keys != keys[own_rows]) | keys.duplicated(keep=False)[own_rows]

    by_ratio = _by_ratio(found, usual, np.median(originals.repeats), own_rows is not None)
    pvalue = min(len(RATIOS) * float(by_ratio["pvalue"].min()), 1.0)
    if pvalue <= _NOTED_PVALUE:
        notes.append(describe_excess(by_ratio))
    exact_chance = float(real_exact.mean())
    is_blind = exact_chance > _BLIND_CHANCE
    caveats = is_blind * ("Most real rows equal a training row, so a copy looks like a new row.",)
    pairs = pd.DataFrame(
        {
            "fake_row": rows,
            "train_row": found.originals,
            "distance": found.distances,
            "ratio": found.ratios,
            "exact": exact[rows],
        }
    )
    status: Status = "unreliable" if is_blind else "ok"
    share = share_estimate(int(np.sum(found.ratios <= RATIO)), len(rows))
    equal = share_estimate(int(exact.sum()), len(fake))
    sizes = 0, len(real)
    return CopiedRows(
        share.value,
        share.interval,
        (*notes, *caveats),
        floor=float(by_ratio["chance"][RATIO]),
        floor_rows=sizes,
        pvalue=pvalue,
        status=status,
        exact=Score(equal.value, equal.interval, caveats, exact_chance, sizes, status=status),
        by_ratio=by_ratio,
        pairs=pairs.iloc[np.lexsort((found.ratios, ~exact[rows]))].reset_index(drop=True),
    )


def describe_excess(by_ratio: pd.DataFrame) -> str:
    """Say in a sentence at which ratio the copies stand out most from chance."""
    plain = by_ratio[by_ratio["pvalue"] <= max(by_ratio["pvalue"].min(), _NOTED_PVALUE**2)]
    ratio = (plain["share"] - plain["chance"]).idxmax()
    share, chance = (f"{100 * by_ratio[name][ratio]:.3g} %" for name in ("share", "chance"))
    closeness = (
        f"lie at least {1 / ratio:.2g} times as near to one training row as to any other"
        if ratio
        else "repeat a training row"
    )
    return f"{share} of the generated rows {closeness}. By chance, {chance} would."


def _real_side(train: Table, held_out: Table | None, keys: pd.Index) -> tuple[Table, list[str]]:
    """Return the rows that give the chance rate, and notes on that choice."""
    notes: list[str] = [
        MethodNote(
            "The rate of copies by chance was found by treating each training row in turn as a "
            "generated one."
        )
    ]
    if held_out is None or len(held_out) < MIN_HELD_OUT_ROWS:
        return train, notes
    shared = np.count_nonzero(row_keys(held_out.cells).isin(keys))
    # Repeats within train say how many held-out rows can equal a training row without a leak.
    twins = np.count_nonzero(keys.duplicated(keep=False)) / 2
    highest_rate = beta.ppf(0.95, twins + 1, max(len(train) / 2 - twins, 1e-9))
    if shared == len(held_out) or binom.sf(shared - 1, len(held_out), highest_rate) < 0.01:
        leak = (
            f"{shared:,} of {len(held_out):,} real rows are training rows too, so they could not "
            "serve as held-out rows."
        )
        return train, [leak, *notes]
    return held_out, []


def _by_ratio(found: Matches, usual: Matches, few_repeats: float, mutual: bool) -> pd.DataFrame:
    # A model that favours common rows has an excess only among all originals, and one that is too
    # smooth only among the rare ones. A copier has both.
    pvalues = [
        max(_excess_pvalue(found, usual, ratio, most, mutual) for most in (np.inf, few_repeats))
        for ratio in RATIOS
    ]
    shares, chances = (np.less_equal.outer(side.ratios, RATIOS).mean(0) for side in (found, usual))
    columns = {"share": shares, "chance": chances, "pvalue": pvalues}
    return pd.DataFrame(columns, pd.Index(RATIOS, name="ratio"))


def _excess_pvalue(
    found: Matches, usual: Matches, ratio: float, most_repeats: float, mutual: bool
) -> float:
    """Test for more copies than real rows give, of originals with at most so many repeats.

    It is Fisher's test, on counts reduced to what they are worth as independent ones: copies of one
    original count little more than one, and two ``mutual`` copies within train count once.
    """
    counts = []
    for matches, least in ((found, 1), (usual, 2 if mutual else 1)):
        is_copy = (matches.ratios <= ratio) & (matches.repeats <= most_repeats)
        clusters = np.bincount(matches.originals[is_copy])
        size = max(int(clusters @ clusters) / max(int(clusters.sum()), 1), least)
        counts.append((round(clusters.sum() / size), round(len(is_copy) / size)))
    (copies, rows), (real_copies, real_rows) = counts
    return float(hypergeom.sf(copies - 1, rows + real_rows, copies + real_copies, rows))
