"""The page's table of results for each class."""

from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.diagnosis.reading import as_tables
from ganeval_numba.diagnosis.rows import has_class_labels
from ganeval_numba.metrics.conditional import as_labelled_pair
from ganeval_numba.metrics.distance.frechet import fid
from ganeval_numba.pairwise.neighbours import nearest
from ganeval_numba.scorecard.export.page.evidence import Evidence

MAX_CLASSES = 30


class ClassRow(NamedTuple):
    """One class. A result is None where a side has too few of its rows."""

    label: Any
    real_rows: int
    fake_rows: int
    coverage: float | None
    precision: float | None
    fid: float | None


class ClassTable(NamedTuple):
    """The least covered of ``total`` classes, of which the model lacks those ``absent``."""

    rows: list[ClassRow]
    total: int
    absent: list[Any]
    inferred: bool  # whether the generated rows had no labels, or other ones than the classes


def class_table(evidence: Evidence) -> ClassTable:
    """Split coverage and precision by class, and give each class's FID."""
    real_rows, fake_rows = evidence.pair()
    real_labels, fake_labels = (evidence.side(role).labels for role in ("real", "fake"))
    if real_labels is None:
        raise InputError(
            "The real rows have no labels. Name their column with labels (--labels), or put "
            "images in one subfolder for each class."
        )
    balls, tables = evidence.balls, as_tables({r: evidence.side(r) for r in ("real", "fake")})
    generator = np.random.default_rng(evidence.seed)
    inferred = fake_labels is None or not has_class_labels(
        tables[0], tables[1], real_labels, fake_labels, generator
    )
    if fake_labels is None or inferred:
        fake_labels = real_labels[nearest(fake_rows, real_rows)[1][:, 0]]
    real, fake, classes = as_labelled_pair(real_rows, fake_rows, real_labels, fake_labels)
    covered = np.bincount(real.codes, balls.covered, len(classes))
    realistic = np.bincount(fake.codes, balls.realistic, len(classes))
    # A class that only the model has comes first, with those that it lacks.
    shown = np.argsort(covered / np.maximum(real.counts, 1), kind="stable")[:MAX_CLASSES]
    rows = [
        ClassRow(
            classes[code],
            int(real.counts[code]),
            int(fake.counts[code]),
            covered[code] / real.counts[code] if real.counts[code] else None,
            realistic[code] / fake.counts[code] if fake.counts[code] else None,
            _class_fid(real.rows[real.codes == code], fake.rows[fake.codes == code]),
        )
        for code in shown
    ]
    absent = [classes[code] for code in np.flatnonzero(fake.counts == 0)]
    return ClassTable(rows, len(classes), absent, inferred)


def _class_fid(real: FloatArray, fake: FloatArray) -> float | None:
    if len(real) + len(fake) < real.shape[1]:
        # FID survives a rotation onto the span of the rows, where the covariances are small.
        rotated = np.transpose(np.linalg.qr(np.vstack([real, fake], dtype=np.float64).T, mode="r"))
        real, fake = rotated[: len(real)], rotated[len(real) :]
    try:
        return fid(real, fake).value
    except InputError:  # too few rows, or too many features
        return None
