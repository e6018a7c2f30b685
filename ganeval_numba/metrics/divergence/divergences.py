"""Reverse KL, forward KL and Jensen-Shannon divergence from two sets of samples."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_choice, as_rng
from ganeval_numba.base.concurrency import one_thread
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, MethodNote, Note, ShowsAsText, codes_of, listed
from ganeval_numba.data.conditions import equal_pairs, places_given
from ganeval_numba.data.geometry import ranked
from ganeval_numba.data.loading import Source
from ganeval_numba.data.options import ReadOptions, as_names
from ganeval_numba.data.samples import Numbered, Samples
from ganeval_numba.data.sequences import Layout, steps_behind
from ganeval_numba.data.sets import Reader, own_labels, read_direct
from ganeval_numba.data.table import Table, aligned, some_rows
from ganeval_numba.ratio.estimates import METHODS, MIN_ROWS, column_nats, estimate
from ganeval_numba.ratio.rows import MAX_ROWS

_NAMED, _MOST = 4, 0.8
# Columns' terms that the estimate did not need are worked out on so many rows and columns.
_ROWS_EXPLAINED, _COLUMNS_EXPLAINED = 2000, 200


@dataclass(frozen=True, eq=False)
class KLEstimate(Estimate):
    """An :class:`~ganeval_numba.Estimate` of the reverse KL, with its sources.

    Attributes
    ----------
    row_shares : (generated rows,)
        What each generated row adds to the value, in nats. The highest mark the least realistic
        or the most overproduced rows, and those of underproduced rows are negative. NaN for a row
        that was not used. For sequences, there is one for each step that was scored.
    impossible_share
        The share of generated rows with a value that real rows never have, such as an invented
        category, or that break a rule which real rows keep. The value then counts each of those as
        if half a real row had it, and is a lower bound.
    possible
        The reverse KL of the other rows, if some are impossible and enough are not.
    ceiling
        For such a bound, the upper end of its interval with those rows counted so. It lets two
        models be ranked.
    """

    row_shares: FloatArray = field(default_factory=lambda: np.empty(0), repr=False)
    impossible_share: float = 0.0
    possible: Estimate | None = None
    ceiling: float = math.inf
    #: Some real and generated rows, and the columns' terms if the estimate had them.
    _examples: tuple[Table, ...] = field(default=(), repr=False)
    _nats: FloatArray | None = field(default=None, repr=False)

    @cached_property
    def column_shares(self) -> pd.Series:
        """The part of the value that each column carries, in nats, largest first.

        By the chain rule, that is the KL of the column given some of the others. So one of two
        columns answers for a wrong relation between them.
        """
        nats = self._nats
        if nats is None:
            real, fake = self._examples
            apart = np.abs(np.nan_to_num(ranked(real.joined(fake)).cells) @ _contrast(real, fake))
            places = np.sort(np.argsort(-apart, kind="stable")[:_COLUMNS_EXPLAINED])
            nats = np.zeros(len(real.columns))
            nats[places] = column_nats(
                real.take_columns(places), fake.take_columns(places), as_rng(0)
            )
        nats = nats.clip(1e-300)
        named = pd.Series(self.value * nats / nats.sum(), self._examples[0].index, name="nats")
        return named.sort_values(ascending=False, kind="stable")

    def source_notes(self) -> list[str]:
        """Name the columns that carry a clear divergence, if a few of them do."""
        if not self.interval or self.interval[0] <= 0.02 or len(self._examples[0].columns) < 3:
            return []
        shares = self.column_shares / self.value
        needed = int(np.searchsorted(shares.cumsum(), _MOST)) + 1
        if needed > min(_NAMED, len(shares) - 1):
            return []
        parts = [f"{name!r} ({100 * share:.0f} %)" for name, share in shares.iloc[:needed].items()]
        return [Note(f"Most of this divergence comes from {listed(parts, needed)}.", "kl_sources")]


@dataclass(frozen=True)
class Divergences(ShowsAsText):
    """The three divergences between one pair of samples, in nats."""

    reverse_kl: KLEstimate
    forward_kl: Estimate
    js_divergence: Estimate

    def __str__(self) -> str:
        return (
            f"Reverse KL: {self.reverse_kl}\nForward KL: {self.forward_kl}\n"
            f"Jensen-Shannon: {self.js_divergence}"
        )


def reverse_kl(
    real: Source,
    fake: Source,
    *,
    method: str = "auto",
    given: Iterable[Hashable] | None = None,
    sequence: bool | tuple[str, str] | None = None,
    weights: ArrayLike | None = None,
    chain: bool | None = None,
    rng: Seed = 0,
) -> KLEstimate:
    """Estimate ``KL(p_g ‖ p_r) = E_fake log(p_g / p_r)``, in nats.

    It runs from 0 to infinity, and lower is better. It punishes samples that the real
    distribution would not produce, and forgives dropped modes: losing one of two costs log 2.

    Parameters
    ----------
    real, fake : (rows, features)
        At least 50 rows; past 20,000, a random 20,000 are used. Repeats of a row count as weights.
        Tables may hold categories, dates and gaps. With over 64 features, or over 32 and few rows,
        the samples are projected onto the directions in which they differ most, and the result is
        a lower bound.
    method
        For numbers that have a density, ``"auto"`` fits a Gaussian or Student mixture to each
        sample under a learnt map, and lets a classifier compete with those. For any other table
        it adds up the KL of each column given the earlier ones, by a small network. The parts
        ``"mixture"`` and ``"classifier"`` can be had alone. ``"knn"`` (Wang, Kulkarni and Verdú,
        2009) is the quickest, and ``"kde"`` compares kernel estimates.
    given
        The columns that the model was given. The KL is then that of the others, given those.
    sequence
        True for (sequences, steps, channels) or a list of sequences, and the id column and the time
        column for a long table. The KL is then in nats a step, given the steps before.
    weights
        One weight for each generated row.
    chain
        ``fake`` holds successive draws of a Markov chain, or is shaped (chains, draws, features).
        It is thinned until its rows count as independent, with a note. By default that is done if
        it looks like a chain, and with False never.
    rng
        Chooses folds, simulated rows and the classifier's training.

    Returns
    -------
    KLEstimate
        With a 95 % interval, ``row_shares`` and ``column_shares``.
        Its ``status`` is ``"lower bound"`` if fake rows lie where real rows
        are too scarce to measure, and the interval then ends at infinity. It is ``"unreliable"``
        if neither value nor interval should be trusted. No estimator can see structure finer
        than the spacing of the rows.

    Examples
    --------
    Unit Gaussians one unit apart differ by half a nat.

    >>> import numpy as np
    >>> real, fake = np.random.default_rng(0).normal(size=(2, 5000))
    >>> low, high = reverse_kl(real, fake + 1).interval
    >>> low < 0.5 < high
    True
    """
    return estimate_divergences(
        real,
        fake,
        method=method,
        given=given,
        sequence=sequence,
        weights=weights,
        chain=chain,
        rng=rng,
    ).reverse_kl


def forward_kl(real: Source, fake: Source, **options: Any) -> Estimate:
    """Estimate ``KL(p_r ‖ p_g) = E_real log(p_r / p_g)``, in nats.

    It runs from 0 to infinity, and lower is better. It punishes real rows that the generator
    would not produce, and forgives invented ones. For a thin or mode-dropping generator it is
    huge or infinite, and samples give only a lower bound. Arguments and notes are as for
    :func:`reverse_kl`.
    """
    return estimate_divergences(real, fake, **options).forward_kl


def js_divergence(real: Source, fake: Source, **options: Any) -> Estimate:
    """Estimate ``½ KL(p_r ‖ m) + ½ KL(p_g ‖ m)``, where ``m = (p_r + p_g) / 2``, in nats.

    It runs from 0 to log 2, and lower is better. Once the samples stop overlapping it stays at
    log 2, however far apart they move. Arguments and notes are as for :func:`reverse_kl`.
    """
    return estimate_divergences(real, fake, **options).js_divergence


def estimate_divergences(
    real: Source,
    fake: Source,
    *,
    method: str = "auto",
    given: Iterable[Hashable] | None = None,
    sequence: bool | tuple[str, str] | None = None,
    weights: ArrayLike | None = None,
    chain: bool | None = None,
    rng: Seed = 0,
) -> Divergences:
    """Estimate all three divergences for the price of one; see :func:`reverse_kl`."""
    as_choice(method, "method", METHODS)
    reader = Reader(ReadOptions(chain=chain, sequence=sequence))
    as_read = read_direct(reader, {"real": real, "fake": fake})
    numbered = replace(as_read[1], row_names=None)
    sets = [reader.real_units(as_read[0]), reader.generated_units(numbered, weights)]
    notes = [
        n for side, was in zip(sets, as_read, strict=True) for n in side.notes if n not in was.notes
    ]
    if not sequence and min(len(side.cells) for side in sets) < MIN_ROWS and notes:
        raise InputError(f"{' '.join(notes)} At least {MIN_ROWS} are needed, so draw more.")
    places = places_given(as_names(given), as_read[0])
    found = divergences_of(sets[0], sets[1], method, rng, {}, places, reader.layout)
    reverse = found.reverse_kl
    if not sequence and isinstance(kept := sets[1].row_names, Numbered):
        row_shares = np.full(len(numbered.cells), np.nan)
        row_shares[kept.numbers] = reverse.row_shares
        reverse = replace(reverse, row_shares=row_shares)
    if not sequence:
        names = own_labels(real, sets[0])
        reverse = replace(reverse, _examples=tuple(t.renamed(names) for t in reverse._examples))
    notes = list(dict.fromkeys(note for note in notes if "sequences" not in codes_of([note])))
    forward, js = found.forward_kl.noted(*notes), found.js_divergence.noted(*notes)
    return Divergences(reverse.noted(*notes), forward, js)


def divergences_of(
    real: Samples,
    fake: Samples,
    method: str,
    rng: Seed,
    memory: dict[bytes, Any],
    given: Sequence[int] = (),
    layout: Layout | None = None,
    most_rows: int = MAX_ROWS,
) -> Divergences:
    """Estimate from matched sets. ``memory`` keeps fits to ``real`` for later calls."""
    # Samples are often drawn from the same seed, and our noise must not repeat theirs.
    *streams, fitting = as_rng(int(as_rng(rng).integers(2**63))).spawn(3)
    tables = [real.cells, fake.cells]
    units: list[IntArray] = [np.arange(len(table)) for table in tables]
    if layout is not None:
        lagged = [layout.lagged(steps_behind(side)) for side in (real, fake)]
        tables, units = [each[0] for each in lagged], [each[1] for each in lagged]
        earlier = lagged[0][2]
        given = [*earlier, *(len(earlier) + place for place in given)]
    tables = aligned(*tables)
    for name, table in zip((real.name, fake.name), tables, strict=True):
        if len(table) < MIN_ROWS:
            raise InputError(
                f"{name} has too few rows: {len(table)}, where at least {MIN_ROWS} are needed."
            )
    units[1] = units[1] + len(units[0])
    if given and layout is None:  # rows that share their conditions depend on one another
        ours, theirs = equal_pairs(*(table.take_columns(given) for table in tables))
        units[1][theirs] = ours
    used = [some_rows(len(t), most_rows, s) for t, s in zip(tables, streams, strict=True)]
    if given and len(tables[0]) == len(tables[1]):
        used[1] = used[0]
    notes = [
        MethodNote(
            f"To save time, a random {most_rows:,} of the {len(table):,} {name} rows were used.",
            "some_rows",
        )
        for name, table in zip(("real", "generated"), tables, strict=True)
        if len(table) > most_rows
    ]
    first, second = (
        t if len(t) <= most_rows else t.take_rows(r) for t, r in zip(tables, used, strict=True)
    )
    linked = (
        np.concatenate([own[rows] for own, rows in zip(units, used, strict=True)])
        if given
        else None
    )
    # A fit can magnify a product's last bits, which depend on the thread count.
    with one_thread(openmp=False):
        found = estimate(first, second, method, fitting, memory, given, linked)
    reverse, forward, js = (each.noted(*notes) for each in found.estimates)
    row_shares = np.full(len(tables[1]), np.nan)
    row_shares[used[1]] = found.terms / len(second)
    shown = _ROWS_EXPLAINED * (found.nats is None)
    sources: dict[str, Any] = {
        "row_shares": row_shares,
        "impossible_share": found.impossible,
        "possible": found.possible,
        "ceiling": found.ceiling,
        "_examples": tuple(t.take_rows(some_rows(len(t), shown, fitting)) for t in (first, second)),
        "_nats": found.nats,
    }
    return Divergences(KLEstimate(**vars(reverse), **sources), forward, js)


def _contrast(real: Table, fake: Table) -> FloatArray:
    return np.repeat([-1 / len(real), 1 / len(fake)], [len(real), len(fake)])
