"""Whether generated rows are copies of training rows, beside how often real rows look like one."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.stats import beta, binom, hypergeom

from ganeval_numba.core.checks import Seed, as_rng
from ganeval_numba.core.intervals import share_estimate
from ganeval_numba.core.results import Estimate
from ganeval_numba.metrics.tabular.coding import Table, code_tables, some_rows
from ganeval_numba.metrics.tabular.originals import Matches, Originals, row_keys, with_reused_values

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


@dataclass(frozen=True)
class CopiedRows(Estimate):
    """The share of generated rows that look like a copy, and what to hold it against.

    Attributes
    ----------
    chance, chance_rows
        The same share among real rows, and how many of them were examined.
    pvalue
        The chance of so large an excess, at any of the ratios, from a model that copies nothing.
    exact, exact_chance
        The shares of all generated rows, and of real rows, that equal a training row.
    by_ratio
        The ``share``, ``chance`` and unadjusted ``pvalue`` for stricter and looser ratios.
    pairs
        The generated rows that were examined, the plainest copy first: positions ``fake_row`` and
        ``train_row``, counted from 0, their ``distance``, its ``ratio`` to that of the next
        training row, and whether they are ``exact`` copies.
    """

    chance: float = field(kw_only=True)
    chance_rows: int = field(kw_only=True)
    pvalue: float = field(kw_only=True)
    exact: Estimate = field(kw_only=True)
    exact_chance: float = field(kw_only=True)
    by_ratio: pd.DataFrame = field(kw_only=True, compare=False, repr=False)
    pairs: pd.DataFrame = field(kw_only=True, compare=False, repr=False)

    def __str__(self) -> str:
        return (
            f"{super().__str__()}\nBy chance: {self.chance:.4g} (p = {self.pvalue:.2g}). "
            f"Exact copies: {self.exact.value:.4g}, and by chance {self.exact_chance:.4g}."
        )


def copied_rows(
    train: pd.DataFrame,
    fake: pd.DataFrame,
    *,
    held_out: pd.DataFrame | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> CopiedRows:
    """Return the share of generated rows that copy a training row, exactly or nearly.

    A row counts if it lies at least three times as near to one training row as to any different
    one, by Gower's distance with each number in units of its spread. Some real rows do so too,
    above all where values are rounded or columns are few, so read the share against ``chance``,
    and see ``pvalue``. A copy under noise as large as the space between training rows is not seen,
    and a low share is no guarantee of privacy.

    Parameters
    ----------
    train, fake
        The rows that the model learnt from and its samples, with the same columns.
    held_out
        Real rows that the model never saw, which give the chance rate. With fewer than 50, or if
        they overlap ``train``, each training row is held out from the others in turn.
    rng
        Chooses the rows to examine if the tables are large. Every training row is searched.
    """
    given = {"train": train, "fake": fake} | ({} if held_out is None else {"held_out": held_out})
    known, generated, *unseen = code_tables(**given)
    return copies_of(known, generated, next(iter(unseen), None), as_rng(rng), progress)


def copies_of(
    train: Table,
    fake: Table,
    held_out: Table | None,
    generator: np.random.Generator,
    progress: bool = False,
) -> CopiedRows:
    """Return the share of copies in a coded table."""
    keys, originals = row_keys(train.cells), Originals(train, progress)
    exact = row_keys(fake.cells).isin(keys)
    real, notes = _real_side(train, held_out, keys)
    most = int(np.clip(_COMPARISONS / train.cells.size, _FEWEST_QUERIES, _MOST_QUERIES))
    rows, real_rows = (some_rows(len(side), most, generator) for side in (fake, real))
    if len(rows) < len(fake):
        notes.append(f"Near copies were sought for a random {most:,} generated rows.")

    own_rows, examined = real_rows if real is train else None, fake.take_rows(rows)
    real = with_reused_values(real.take_rows(real_rows), train, examined, from_train=real is train)
    found, usual = originals.match(examined), originals.match(real, own_rows)
    real_keys = row_keys(real.cells)
    real_exact = real_keys.isin(keys)
    if own_rows is not None:
        real_exact &= (real_keys != keys[own_rows]) | keys.duplicated(keep=False)[own_rows]

    by_ratio = _by_ratio(found, usual, np.median(originals.repeats), own_rows is not None)
    pvalue = min(len(RATIOS) * float(by_ratio["pvalue"].min()), 1.0)
    if pvalue <= _NOTED_PVALUE:
        notes.append(describe_excess(by_ratio))
    if is_blind := real_exact.mean() > _BLIND_CHANCE:
        notes.append("Most real rows equal a training row, so a copy looks like a fresh row.")
    pairs = pd.DataFrame(
        {
            "fake_row": rows,
            "train_row": found.originals,
            "distance": found.distances,
            "ratio": found.ratios,
            "exact": exact[rows],
        }
    )
    share = share_estimate(np.count_nonzero(found.ratios <= RATIO), len(rows))
    return CopiedRows(
        share.value,
        share.interval,
        tuple(notes),
        status="unreliable" if is_blind else "ok",
        chance=float(by_ratio["chance"][RATIO]),
        chance_rows=len(real),
        pvalue=pvalue,
        exact=share_estimate(np.count_nonzero(exact), len(fake)),
        exact_chance=float(real_exact.mean()),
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
    return f"{share} of the generated rows {closeness}, as {chance} of real rows do by chance."


def _real_side(train: Table, held_out: Table | None, keys: pd.Index) -> tuple[Table, list[str]]:
    """Return the rows that give the chance rate, and notes on that choice."""
    notes = ["The chance rate comes from holding out each training row in turn."]
    if held_out is None or len(held_out) < MIN_HELD_OUT_ROWS:
        return train, notes
    shared = np.count_nonzero(row_keys(held_out.cells).isin(keys))
    # Repeats within train say how many held-out rows can equal a training row without a leak.
    twins = np.count_nonzero(keys.duplicated(keep=False)) / 2
    highest_rate = beta.ppf(0.95, twins + 1, max(len(train) / 2 - twins, 1e-9))
    if shared == len(held_out) or binom.sf(shared - 1, len(held_out), highest_rate) < 0.01:
        return train, [f"{shared:,} of {len(held_out):,} real rows are training rows too.", *notes]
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
        size = max(clusters @ clusters / max(clusters.sum(), 1), least)
        counts.append((round(clusters.sum() / size), round(len(is_copy) / size)))
    (copies, rows), (real_copies, real_rows) = counts
    return float(hypergeom.sf(copies - 1, rows + real_rows, copies + real_copies, rows))
