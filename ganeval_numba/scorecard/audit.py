"""``audit``: whether someone with the generated rows can tell who was in the training set."""

import textwrap
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.base.progress import is_watched
from ganeval_numba.base.results import Estimate, MethodNote
from ganeval_numba.data.loading import Source
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sequences import outlines
from ganeval_numba.data.sets import Reader
from ganeval_numba.data.table import Column, Table, aligned, recoded
from ganeval_numba.diagnosis.rules import faults_of_unscored
from ganeval_numba.metrics.novelty.membership import Membership, membership_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXPOSED, _WIDTH = 10, 96
_NO_PROOF = "That does not prove that the data are private: a stronger attack may find more."


@dataclass(frozen=True, kw_only=True)
class Audit(Membership):
    """What an attack on the generated rows learns about the training rows, from :func:`audit`.

    ``value`` and ``interval`` are those of ``at_ten_percent``.

    Attributes
    ----------
    copied_columns
        Sentences on identifiers or free text, which are not scored, that hold training values.
    """

    copied_columns: tuple[str, ...] = ()
    _reader: Reader = field(compare=False, repr=False)
    _columns: tuple[Column, ...] = field(compare=False, repr=False)

    @property
    def at_ten_percent(self) -> Estimate:
        """The share of training rows found while 10 % of other real rows are wrongly picked."""
        return Estimate(self.value, self.interval, status=self.status)

    @property
    def leaks(self) -> bool:
        """Whether training rows stand out beyond chance. False does not mean that they are safe."""
        return super().leaks or bool(self.copied_columns)

    @property
    def verdict(self) -> str:
        """The conclusion in words."""
        if self.leaks:
            attack = [self.evidence] * super().leaks
            return " ".join(
                ["The generated rows give training rows away.", *attack, *self.copied_columns]
            )
        if self.status != "ok":
            return "The audit cannot judge whether the generated rows give training rows away."
        return f"This attack finds no more training rows than guessing would. {_NO_PROOF}"

    @property
    def exposed(self) -> pd.DataFrame:
        """The training rows that were examined, the most exposed first.

        The index is a row's position from 0. ``name`` is its label, line or file, and
        ``false_positives`` is the share of held-out rows that score as high as it does.
        """
        order, train = np.argsort(-self.train_scores, kind="stable"), self._reader.kept["train"]
        rows, scores = self.train_rows[order], self.train_scores[order]
        above = len(self.held_out_scores) - np.sort(self.held_out_scores).searchsorted(scores)
        names = [
            f"sequence {row}" if train.groups is not None else train.row_name(row) for row in rows
        ]
        columns = {
            "name": names,
            "score": scores,
            "false_positives": above / len(self.held_out_scores),
        }
        return pd.DataFrame(columns, pd.Index(rows, name="row"))

    def score(self, rows: Source) -> FloatArray:
        """Return a number for each row, which is higher for a likelier training row."""
        table = _attacked(self._reader.read(rows, "rows"))
        cells = [
            # A level that no set had is far from all of them, as a gap would not be.
            np.where(
                np.isnan(own),
                np.nan,
                np.nan_to_num(recoded(own, column.levels, known.levels), nan=-2),
            )
            if column.kind == "category"
            else own
            for (column, own), known in zip(table.items(), self._columns, strict=True)
        ]
        return self.attack(Table(self._columns, np.array(cells)))

    def figure(self) -> "Figure":
        """Draw the share of training rows found against the share of other rows wrongly picked."""
        from ganeval_numba.display.plots.curves import attack_plot  # Matplotlib loads slowly

        return attack_plot(self.train_scores, self.held_out_scores)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict and the numbers, and the positions of the most exposed rows."""
        rates = {"at_one_percent": self.at_one_percent, "at_ten_percent": self.at_ten_percent}
        return {
            **{
                name: getattr(self, name)
                for name in ("verdict", "leaks", "status", "pvalue", "notes")
            },
            **{
                name: {"value": rate.value, "interval": rate.interval}
                for name, rate in rates.items()
            },
            "most_exposed_rows": self.exposed.index[:_EXPOSED].tolist(),
        }

    def __str__(self) -> str:
        rates = {1: self.at_one_percent, 10: self.at_ten_percent}
        exposed = ", ".join(map(str, self.exposed.index[:_EXPOSED]))
        notes = [note for note in self.notes if not isinstance(note, MethodNote)]
        return "\n".join(
            [
                textwrap.fill(self.verdict, _WIDTH),
                "",
                *(
                    f"Found at {wrong:>2} % false positives: {rate:.1%}"
                    for wrong, rate in rates.items()
                ),
                *[f"Most exposed training rows, counted from 0: {exposed}"] * super().leaks,
                *(textwrap.fill(f"Note: {note}", _WIDTH, subsequent_indent="  ") for note in notes),
            ]
        )


def audit(train: Source, fake: Source, *, held_out: Source, rng: Seed = 0, **reading: Any) -> Audit:
    """Attack the generated rows as someone would who wants to know who was in the training set.

    Each real row is scored by the ratio of the generated density at it to that of other real rows.
    If training rows score higher than held-out ones, or clearly avoid the highest scores, the model
    leaks. The audit can show a leak, but never that there is none.

    Parameters
    ----------
    train
        The rows that the model learnt from, in any form that :func:`evaluate` takes.
    fake
        All the generated rows that would be released. More of them give more away.
    held_out
        At least 50 real rows of the same population that the model never saw.
    **reading
        Options of :func:`~ganeval_numba.inputs.load_samples`, such as ``types`` or ``extractor``.

    Examples
    --------
    >>> import ganeval_numba as ge
    >>> train, held_out, fresh = (ge.report_mixture().sample(500, rng=seed) for seed in range(3))
    >>> [ge.audit(train, fake, held_out=held_out).leaks for fake in (fresh, train + 1e-4)]
    [False, True]
    """
    generator = as_rng(int(as_rng(rng).integers(2**63)))
    defaults = {"progress": is_watched(), "sequence": False}
    reader = Reader(
        ReadOptions.of(defaults | reading, ("held_out", "rng")), int(generator.integers(2**31))
    )
    known, unseen = reader.keep("train", train), reader.keep("held_out", held_out)
    generated = reader.read(fake, "fake")
    tables = aligned(*map(_attacked, (known, unseen, generated)))
    found = membership_of(
        tables[0], tables[1], tables[2], generator, progress=reader.options.progress
    )
    copied = [
        each.evidence
        for each in faults_of_unscored(unseen, generated, known)
        if each.fault == "copies"
    ]
    members = {each.name: getattr(found, each.name) for each in fields(found)}
    members["notes"] = tuple(dict.fromkeys([*found.notes, *known.notes, *generated.notes]))
    return Audit(
        **members, copied_columns=tuple(copied), _reader=reader, _columns=tables[0].columns
    )


def _attacked(samples: Samples) -> Table:
    return samples.cells if samples.groups is None else outlines(samples)
