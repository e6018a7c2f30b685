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
from ganeval_numba.ratio.cells import is_smooth
from ganeval_numba.refinement.selection import cap_for, log_chances

# A column alone is cut more finely than it is in a pair. Few rows get fewer bins than these.
_FINE_BINS, _FINE_LEVELS, _BINS, _LEVELS = 40, 200, 10, 12
# Only the pairs that differ most are raked, of those among the columns that do.
_MOST_PAIRS, _MOST_PAIRED = 200, 40
_SWEEPS, _LONGEST_STEP = 10, 0.7
# The prior variance of an adjustment, in nats squared, at the start and at most.
_FIRST_VARIANCE, _MOST_VARIANCE = 0.02, 1.0
# Of the ratio's own table, in which a large adjustment sharpens the ratio as a whole.
_RATIO_BINS = 12
# Rows with less chance than this take no part, which spares time on a large pool.
_HOPELESS = -14.0
_PULL = 20.0
# A fit to a mixed table sees only a part of what is wrong with a row, and the rest goes with that
# part. So raking starts from a steeper ratio, and its own table takes back any excess. If the
# tables come out worse than in a random choice, it starts again from a flatter one.
_SHARPNESSES = 2.0, 0.5, 0.01
# It starts no row further from the cap than this, in nats, or it could never move that row.
_WITHIN_REACH = -12.0, 3.0


@dataclass(frozen=True)
class Tables:
    """Each row's cell in each table, as (tables, rows), and whether all columns are smooth."""

    cells: IntArray
    is_smooth: bool

    @classmethod
    def of(cls, rows: Table, log_ratios: FloatArray, real: slice, fake: slice) -> "Tables":
        """Cut real and generated rows alike. Any other rows have no say in where."""
        count = real.stop - real.start
        fine, coarse = (
            int(np.clip(count**0.5 / k, 3, most)) for k, most in ((3, _FINE_BINS), (6, _BINS))
        )
        # Each side has equal say in the cuts, so that a pool's mass far from the data cannot take
        # them.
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
        tables += [crossed(pair, slice(None)) for pair in worst]
        smooth = all(is_smooth(column, cells[real]) for column, cells in rows.items())
        return cls(np.array(tables, np.int16), smooth)

    def raked(self, log_ratios: FloatArray, real: slice, fake: slice, n: int) -> FloatArray:
        """Return every row's log ratio, adjusted for a choice of ``n`` of the generated ones."""
        if self.is_smooth:
            # Filling a tail that the pool cannot reach would only heap rows at its inner edge.
            reached = np.exp(np.minimum(cap_for(log_ratios[fake], n) - log_ratios[real], 0))
            return self._raked_from(log_ratios, self._counts(real, reached), fake, n)
        wanted, usable = self._counts(real, None), np.isfinite(log_ratios)
        at_random = self._misfit(wanted, self._counts(fake, 1.0 * usable[fake]))
        for sharpness in _SHARPNESSES:
            start = sharpness * log_ratios
            start[usable] = (start[usable] - cap_for(start[fake], n)).clip(*_WITHIN_REACH)
            found = self._raked_from(start, wanted, fake, n)
            chances = np.exp(log_chances(found[fake], cap_for(found[fake], n)))
            if self._misfit(wanted, self._counts(fake, chances)) < at_random:
                break
        return found

    def _counts(self, rows: slice, weights: FloatArray | None) -> list[FloatArray]:
        return [1.0 * np.bincount(own[rows], weights, own.max() + 1) for own in self.cells]

    @staticmethod
    def _misfit(first: list[FloatArray], second: list[FloatArray]) -> float:
        """Return the sum of the total variations of the columns' tables."""
        pairs = zip(first[1:], second[1:], strict=True)
        return float(sum(np.abs(a / a.sum() - b / b.sum()).sum() / 2 for a, b in pairs))

    def _raked_from(
        self, start: FloatArray, counts: list[FloatArray], fake: slice, n: int
    ) -> FloatArray:
        logs = start[fake] - cap_for(start[fake], n)
        usable = np.flatnonzero(logs > _HOPELESS)
        odds, cells = np.exp(logs[usable]), self.cells[:, fake][:, usable].astype(np.intp)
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
        return start + sum(shift[own] for shift, own in zip(shifts, self.cells, strict=True))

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
