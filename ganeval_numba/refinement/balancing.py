"""Raking: adjusting the rows' chances until the output's two-column tables match the real ones.

A ratio that is right on the whole leaves small tables off, above all where the pool runs short.
Each table's adjustments have a Gaussian prior whose variance is learnt, so a table that differs
only by chance is left alone, and the noise of a small real set is not copied.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.geometry import bin_column
from ganeval_numba.data.table import Table
from ganeval_numba.kernels.balancing import draw_balanced
from ganeval_numba.refinement.selection import cap_for, log_chances

# A column alone is cut more finely than it is in a pair. Few rows get fewer bins than these.
_FINE_BINS, _FINE_LEVELS, _BINS, _LEVELS = 40, 200, 10, 12
# Only the pairs that differ most are raked, of those among the columns that do.
_MOST_PAIRS, _MOST_PAIRED = 200, 40
_SWEEPS, _LONGEST_STEP = 12, 0.7
# The prior variance of an adjustment, in nats squared, at the start and at most.
_FIRST_VARIANCE, _MOST_VARIANCE = 0.02, 1.0
# Of the ratio's own table, in which a large adjustment sharpens the ratio as a whole.
_RATIO_BINS = 12
# Rows with less chance than this take no part, which spares time on a large pool.
_HOPELESS = -14.0
_PULL = 20.0


@dataclass(frozen=True)
class Tables:
    """The cell that each row has in each table, as (tables, rows)."""

    cells: IntArray

    @classmethod
    def of(cls, rows: Table, log_ratios: FloatArray, real: slice, fake: slice) -> "Tables":
        """Cut real and generated rows alike. Any other rows have no say in where."""
        count = real.stop - real.start
        fine, coarse = (
            int(np.clip(count**0.5 / k, 3, most)) for k, most in ((3, _FINE_BINS), (6, _BINS))
        )
        # Each side has equal say in the cuts, so that a pool's mass far from the data cannot take them.
        guide = np.r_[real, fake.start + np.arange(count) * (fake.stop - fake.start) // count]
        alone = [
            bin_column(*each, bins=fine, levels=_FINE_LEVELS, guide=guide) for each in rows.items()
        ]
        parts = [
            bin_column(*each, bins=coarse, levels=_LEVELS, guide=guide) for each in rows.items()
        ]

        def misfit(cells: IntArray) -> float:
            ours, theirs = (
                np.bincount(half, minlength=cells.max() + 1) for half in np.split(cells, 2)
            )
            terms = (ours - theirs) ** 2 / (ours + theirs).clip(1) - (ours + theirs > 0)
            return float(terms.sum())

        def crossed(pair: tuple[int, int], some: IntArray | slice) -> IntArray:
            return parts[pair[0]][some] * (parts[pair[1]].max() + 1) + parts[pair[1]][some]

        places = sorted(range(len(parts)), key=lambda place: -misfit(parts[place][guide]))
        pairs = combinations(sorted(places[:_MOST_PAIRED]), 2)
        worst = sorted(pairs, key=lambda pair: -misfit(crossed(pair, guide)))[:_MOST_PAIRS]
        edges = np.quantile(log_ratios[guide], np.arange(1, _RATIO_BINS) / _RATIO_BINS)
        tables = [np.searchsorted(edges, log_ratios), *alone]
        return cls(np.array([*tables, *(crossed(pair, slice(None)) for pair in worst)], np.int16))

    def raked(self, log_ratios: FloatArray, real: slice, fake: slice, n: int) -> FloatArray:
        """Return every row's log ratio, adjusted for a choice of ``n`` of the generated ones."""
        logs = log_ratios[fake] - cap_for(log_ratios[fake], n)
        hopeful = np.flatnonzero(logs > _HOPELESS)
        odds, cells = np.exp(logs[hopeful]), self.cells[:, fake][:, hopeful].astype(np.intp)
        counts = [np.bincount(own[real], minlength=own.max() + 1) for own in self.cells]
        shifts = [np.zeros(len(own)) for own in counts]
        variances = np.full(len(counts), _FIRST_VARIANCE)
        for _ in range(_SWEEPS):
            for table, (own, wanted, shift) in enumerate(zip(cells, counts, shifts, strict=True)):
                found = np.bincount(own, np.minimum(odds, 1), len(wanted)) * wanted.sum() / n
                information, precision = (found + wanted) / 2, 1 / variances[table]
                step = (wanted - found - precision * shift) / (information + precision)
                shift += step.clip(-_LONGEST_STEP, _LONGEST_STEP, out=step)
                odds *= np.exp(step)[own]
                # MacKay's update: the adjustments' squares, over how many the data have settled.
                settled = np.sum(information / (information + precision))
                variances[table] = np.clip(shift @ shift / settled, 1e-6, _MOST_VARIANCE)
            odds /= np.exp(cap_for(np.log(odds), n))
        return log_ratios + sum(shift[own] for shift, own in zip(shifts, self.cells, strict=True))

    def choose(
        self, log_ratios: FloatArray, fake: slice, n: int, rng: np.random.Generator
    ) -> IntArray:
        """Return ``n`` generated rows, drawn by their chances with less noise in every table."""
        chances = np.exp(log_chances(log_ratios, cap_for(log_ratios, n)))
        order = rng.permutation(np.flatnonzero(np.isfinite(log_ratios)))
        starts = np.cumsum([0, *(self.cells.max(axis=1) + 1)], dtype=np.int32)
        cells = np.ascontiguousarray(self.cells[:, fake].T[order] + starts[:-1])
        noise = np.repeat((chances * (1 - chances))[order], len(self.cells))
        spreads = np.sqrt(1 + np.bincount(cells.ravel(), noise, starts[-1]))
        pulls, margins = _PULL / spreads / len(self.cells), rng.random(len(order))
        draw_balanced(cells, chances[order], pulls, np.zeros(starts[-1]), margins)
        return np.sort(order[np.argsort(-margins, kind="stable")[:n]])
