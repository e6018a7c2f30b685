"""Checking, splitting and coding the rows, before anything is fitted."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.matching import make_comparable
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import numbers_the_rows
from ganeval_numba.ratio.estimates import MAX_FEATURES, MIN_ROWS
from ganeval_numba.ratio.rows import FOLDS, MAX_ROWS
from ganeval_numba.refinement.coding import MOST_LEVELS, Coding
from ganeval_numba.refinement.discriminator import Scored
from ganeval_numba.refinement.originals import Originals
from ganeval_numba.refinement.sources import Model
from ganeval_numba.refinement.splitting import hold_out, mostly_distinct, row_hashes, shuffle

#: The most rows that are drawn from a generator.
MOST_DRAWN = 2_000_000
_TRIAL_ROWS = 256
_ROWS_PER_FEATURE = 3
_WELL_MEASURED = 300  # output rows
_COPIED_SHARE = 0.05


@dataclass(frozen=True)
class Prepared:
    """The three sets of rows, coded alike.

    Attributes
    ----------
    fitted, held_out, fake
        The real rows that fits may see, those that they may not, and the proposals.
    real_frame, frame
        The scored columns of the real rows and of the proposals, in their own terms.
    originals
        The proposals as they came.
    fewest
        How many rows must be accepted for the output to be measured.
    """

    fitted: Scored
    held_out: Scored
    fake: Scored
    real_frame: pd.DataFrame
    frame: pd.DataFrame
    originals: Originals
    coding: Coding
    fewest: int
    notes: tuple[str, ...]

    def with_proposals(self, count: int, model: Model, rng: np.random.Generator) -> "Prepared":
        """Draw from the generator until there are ``count`` proposals."""
        if count <= len(self.frame):
            return self
        more = model.draw(count - len(self.frame), rng)
        table = pd.concat([self.originals.table, more.originals.table], ignore_index=True)
        return replace(
            self,
            fake=self.fake.join(_scored(more.frame, more.logits, self.coding, rng)),
            frame=pd.concat([self.frame, more.frame], ignore_index=True),
            originals=replace(self.originals, table=table),
        )


def prepare(
    real: Samples, held_out: Samples | None, model: Model, n: int | None, rng: np.random.Generator
) -> Prepared:
    """Refuse what cannot be refined, and return the rest ready for fitting."""
    sets = [real] if held_out is None else [real, make_comparable(real, held_out)]
    frames = [samples.to_frame() for samples in sets]
    needed = _rows_needed(frames[0].shape[1], real.name)
    _check_real(sets, frames, needed)
    # A trial batch finds a wrong shape before a slow generator has been run at length.
    batch = model.draw(_TRIAL_ROWS, rng)
    logits = [model.score_real(samples) for samples in sets]
    if model.generates:
        batch = model.draw(MAX_ROWS, rng)

    _check_row_numbers(frames[0], batch.frame)
    real_frame = pd.concat(frames, ignore_index=True)
    is_held = hold_out(real_frame, rng) if held_out is None else real_frame.index >= len(frames[0])
    coding = Coding(real_frame[~is_held], batch.frame, gaps=real_frame.isna().any().to_numpy())
    given = [part for part in logits if part is not None]
    both = _scored(real_frame, np.concatenate(given) if given else None, coding, rng)
    needed = _rows_needed(both.rows[:1].compact().shape[1], real.name)
    _check_real(sets, frames, needed)
    _check_fake(len(batch.frame), needed, None if model.generates else n)

    notes = [note for samples in sets for note in samples.notes] + list(batch.notes)
    notes += [
        f"Column {name!r} has over {MOST_LEVELS} categories; the rarer ones count as one."
        for name in coding.pooled
    ]
    notes += _overlap_notes(real_frame, batch.frame, frames)
    if held_out is None and model.is_trained:
        notes.append(
            "The result was measured on part of the real rows. If the model or its discriminator "
            "was trained on those, it may look better than it is. Pass rows that they never saw "
            "as held_out."
        )
    fitted = both[~is_held]
    return Prepared(
        # Dealt again, so that the folds are even.
        replace(fitted, folds=shuffle(real_frame[~is_held], rng) % FOLDS),
        both[is_held],
        _scored(batch.frame, batch.logits, coding, rng),
        real_frame,
        batch.frame,
        batch.originals,
        coding,
        max(needed, min(_WELL_MEASURED, len(batch.frame) // 2)),
        tuple(notes),
    )


def _scored(
    frame: pd.DataFrame, logits: FloatArray | None, coding: Coding, rng: np.random.Generator
) -> Scored:
    return Scored(coding(frame, rng), shuffle(frame, rng) % FOLDS, logits)


def _rows_needed(features: int, name: str) -> int:
    """Return how many rows of each set one estimate of the KL needs."""
    if features > MAX_FEATURES:
        raise InputError(
            f"{name} has {features:,} columns, where a column of numbers with gaps counts twice, "
            f"and refine takes at most {MAX_FEATURES}. Leave some out with "
            "ignore (--ignore); they stay in the output."
        )
    return max(MIN_ROWS, _ROWS_PER_FEATURE * features)


def _check_real(sets: list[Samples], frames: list[pd.DataFrame], needed: int) -> None:
    each = needed if len(sets) == 2 else 2 * needed
    for samples, frame in zip(sets, frames, strict=True):
        if len(frame) < each:
            raise InputError(
                f"{samples.name} has too few rows: {len(frame)}. With {frame.shape[1]} columns, "
                f"the discriminator needs {needed} real rows, and the measurement {needed} more."
            )
    # One category has a probability, so it may stand beside columns that vary.
    constant = frames[0].columns[frames[0].nunique(dropna=False) < 2]
    if len(constant) < frames[0].shape[1]:
        constant = frames[0][constant].select_dtypes(exclude=["category", "boolean"]).columns
    if len(constant):
        raise InputError(
            f"{sets[0].name} has a constant column, which has no density to compare: "
            f"{', '.join(map(repr, constant[:5]))}. Name it in ignore (--ignore), and it stays in "
            "the output unscored; from an array, drop it."
        )


def _check_row_numbers(real: pd.DataFrame, fake: pd.DataFrame) -> None:
    """Refuse fresh identifiers, which would set every row apart and pass for a lost mode."""
    for name, column in real.select_dtypes("float").items():
        is_new = ~fake[name].between(column.min(), column.max())
        if is_new.mean() > 0.5 and numbers_the_rows(column.to_numpy(), may_count=True):
            raise InputError(
                f"Column {name!r} seems to number the rows, and most generated rows have new "
                "numbers, which no resampling can change. Name it in ignore (--ignore), and it "
                "stays in the output unscored; from an array, drop it."
            )


def _check_fake(rows: int, needed: int, n: int | None) -> None:
    if rows < 2 * needed:
        raise InputError(
            f"fake has too few rows: {rows}, where at least {2 * needed} are needed. Generate "
            "several times as many as you want back."
        )
    if n is not None and n > rows:
        raise InputError(
            f"n is {n:,}, but fake has only {rows:,} rows to choose from. Lower n, or generate "
            "several times as many rows as you want back."
        )


def _overlap_notes(real: pd.DataFrame, fake: pd.DataFrame, parts: list[pd.DataFrame]) -> list[str]:
    """Point out equal rows that flatter the measurement."""
    if not mostly_distinct(real):
        return []
    notes = []
    if (share := np.isin(row_hashes(fake), row_hashes(real)).mean()) > _COPIED_SHARE:
        notes.append(
            f"{share:.0%} of the generated rows equal a real row. If they are copies, they flatter "
            "every number here; evaluate with train (--train) checks for that."
        )
    if len(parts) == 2:
        share = np.isin(row_hashes(parts[1]), row_hashes(parts[0])).mean()
        if share > _COPIED_SHARE:
            notes.append(
                f"{share:.0%} of the held-out rows equal a row of real. If they are the same "
                "records, the discriminator has seen them, and the result looks better than it is."
            )
    return notes
