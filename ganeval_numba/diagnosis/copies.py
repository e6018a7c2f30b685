"""Whether generated rows lie nearer to single training rows than real rows do.

The control is the held-out rows. If there are none, each training row is held against the other
training rows. Either way, values that match by chance do so for the control too.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.embedding import embed
from ganeval_numba.data.table import Table
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import (
    COPIES_LEVEL,
    LEAST_PVALUE,
    excess_pvalue,
    excess_strength,
)
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.kernels.duplicates import fingerprints
from ganeval_numba.metrics.novelty.copies import (
    ONLY_AMONG_REAL,
    misleading_columns,
    misleading_notes,
    with_reused_values,
)
from ganeval_numba.pairwise.neighbours import nearest

# Near copies are sought among so many rows of each set, and of the training rows.
_QUERIES, _ORIGINALS = 2000, 100_000
# A row's nearest training row is held against the next ones, up to this many in all.
_FEW = 5
# A random projection onto so many axes keeps a copy far nearer to its original than to the rest.
_AXES = 64
# The shares of the pooled rows, from the most copy-like on, in which an excess is sought.
_SHARES = 0.4 / 2 ** np.arange(7)
_BLOCK = 4096
# So many exact copies bar an all-clear, if no real row has a match.
_GLARING = 4


class Copying(NamedTuple):
    """The finding, if any; else a doubt that bars an all-clear; and what could not be judged."""

    findings: list[Finding]
    doubts: list[str]
    caveats: list[str]


class _Rate(NamedTuple):
    hits: int
    rows: int

    @property
    def share(self) -> float:
        return self.hits / self.rows


def find_copies(
    real: Table, fake: Table, train: Table | None, generator: np.random.Generator
) -> Copying:
    """Look for exact and near copies of ``train``, or of ``real`` if there is none."""
    source, caveats = "training", []
    if train is None:
        train, source = real, "real"
        caveats.append(ONLY_AMONG_REAL)
    # Rows that hold nothing, as where an extractor found no face, match without being copies.
    is_alone = train is real
    real, fake = real.without_empty_rows(), fake.without_empty_rows()
    train = real if is_alone else train.without_empty_rows()
    if not (len(real) and len(fake)):
        return Copying([], [], ["Copying was not checked, since every row of one set is empty."])
    if len(train) <= _FEW:
        return Copying([], [], [f"Copying was not checked: that needs over {_FEW} training rows."])
    if unused := misleading_columns(train, fake):
        caveats += misleading_notes(train, unused)
        real, fake = real.without_columns(unused), fake.without_columns(unused)
        train = real if is_alone else train.without_columns(unused)
    known = row_hashes(train)
    counts = np.unique(known, return_counts=True)[1]
    repeated = _Rate(int(counts[counts > 1].sum()), len(train))
    copied = _Rate(int(np.isin(row_hashes(fake), known).sum()), len(fake))
    leaked = _Rate(
        len(real) if train is real else int(np.isin(row_hashes(real), known).sum()), len(real)
    )
    is_held_out = leaked.hits < len(real) and excess_pvalue(*leaked, *repeated) > 0.001
    if not is_held_out and train is not real and leaked.share > repeated.share:
        caveats.append(
            f"{leaked.hits:,} of {len(real):,} real rows are also in train, so they are not held "
            "out. Copying was judged by how near the training rows lie to one another."
        )
    near, near_chance, matched = _near_copies(train, real if is_held_out else None, fake, generator)
    chance = max(leaked if is_held_out else repeated, matched, key=lambda rate: rate.share)
    if len(train) > _ORIGINALS:
        caveats.append(f"Near copies were sought among only {_ORIGINALS:,} of the {source} rows.")

    tests = 2 * len(_SHARES)  # half of the level goes to the exact copies
    exact_pvalue = 2 * _pvalue(copied, chance, is_held_out)
    near_pvalue = tests * _pvalue(near, near_chance, is_held_out)
    control = "held-out real rows" if is_held_out else f"the {source} rows themselves"
    is_one = copied.hits in (1, len(fake))
    verb = f"is an exact copy of a {source} row" if is_one else f"are exact copies of {source} rows"
    exact = (
        f"{words.rows(*copied, 'generated')} {verb}. By chance, {words.percent(chance.share)} "
        f"would be, to judge by {control}"
    )
    sentences = [exact] if exact_pvalue <= COPIES_LEVEL else []
    if near_pvalue <= COPIES_LEVEL and (
        not sentences or near.share - near_chance.share > 1.5 * copied.share
    ):
        sentences.append(
            f"at least {words.percent(near.share)} of the generated rows lie far nearer to one "
            f"{source} row than to the next. By chance, {words.percent(near_chance.share)} "
            f"would, to judge by {control}"
        )
    if sentences:
        pvalue = max(min(exact_pvalue, near_pvalue), LEAST_PVALUE)
        return Copying(
            [Finding("copies", " ".join(map(words.sentence, sentences)), pvalue)], [], caveats
        )
    # Where no column repeats a value, or hardly a row repeats, a match is no accident.
    is_unique = copied.hits and any(
        len(np.unique(cells)) == len(train) for cells in train.cells[:_AXES]
    )
    is_glaring = not chance.hits and not repeated.hits and (copied.hits >= _GLARING or is_unique)
    return Copying([], [words.sentence(exact)] if is_glaring else [], caveats)


def _pvalue(fake: _Rate, control: _Rate, is_held_out: bool) -> float:
    if is_held_out:
        return excess_pvalue(*fake, *control)
    # Training rows that are near each other come in twos, which doubles their count's variance.
    halved = excess_strength(
        np.array(fake.hits), fake.rows, np.array(control.hits / 2), control.rows // 2
    )
    return float(special.ndtr(-halved + 0.5))


def _near_copies(
    train: Table, held_out: Table | None, fake: Table, generator: np.random.Generator
) -> tuple[_Rate, _Rate, _Rate]:
    """Count the generated and the control rows at the likeness where they differ most.

    Plain distance would not do: a model that keeps to dense regions is near to all of them. The
    last result counts the control rows that match a training row, given the model's values.
    """

    def some(table: Table, most: int) -> Table:
        return table.take_rows(generator.permutation(len(table))[:most])

    chosen = generator.permutation(len(train))[:_ORIGINALS]
    guide = train.take_rows(chosen[:_QUERIES])
    control = guide if held_out is None else some(held_out, _QUERIES)
    fake, is_narrow = some(fake, _QUERIES), len(train.columns) <= _AXES
    if is_narrow:
        control = with_reused_values(control, train, fake, from_train=held_out is None)
    queries = [embed(table, guide) for table in (fake, control)]
    width = queries[0].shape[1]
    axes = generator.standard_normal((width, _AXES)) if width > _AXES else np.eye(width)
    axes = axes.astype(np.float32)
    originals = np.vstack(
        [
            embed(train.take_rows(chosen[start : start + _BLOCK]), guide) @ axes
            for start in range(0, len(chosen), _BLOCK)
        ]
    )
    distances, found = nearest(np.vstack(queries) @ axes, originals, _FEW + 1)
    own = np.arange(len(distances)) - len(fake)  # a control row's place among the originals
    is_fake = own < 0
    if held_out is None:
        distances = np.sort(np.where(found == own[:, np.newaxis], np.inf, distances))
    likeness = _likeness(distances[:, :_FEW])
    cuts = np.quantile(likeness, _SHARES, method="lower")
    counts = [np.sum(likeness[rows, np.newaxis] <= cuts, axis=0) for rows in (is_fake, ~is_fake)]
    best = excess_strength(counts[0], len(queries[0]), counts[1], len(control)).argmax()
    matched = _Rate(int(np.sum(distances[~is_fake, 0] == 0)) * is_narrow, len(control))
    return _Rate(counts[0][best], len(fake)), _Rate(counts[1][best], len(control)), matched


def _likeness(distances: FloatArray) -> FloatArray:
    """Return the nearest distance over the mean of the next. Among its equals a row is no copy."""
    rounding = 1e-5
    return (distances[:, 0] + rounding) / (distances[:, 1:].mean(axis=1) + rounding)


def row_hashes(table: Table) -> IntArray:
    """Return a number for each row, which is the same for equal rows."""
    hashes = np.empty(len(table), np.uint64)
    for start in range(0, len(table), _BLOCK):
        block = np.add(table.cells[:, start : start + _BLOCK].T, 0, dtype=float, order="C")
        block[np.isnan(block)] = np.inf  # NaN, like the -0 that was added to, has several forms
        fingerprints(block.view(np.uint32), hashes[start : start + _BLOCK])
    return hashes
