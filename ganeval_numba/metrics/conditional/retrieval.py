"""Retrieval: does a generated sample, used as a query, find real samples of its own class."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import IntArray, as_count
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.metrics.conditional.labelled import as_labelled_pair, name_classes
from ganeval_numba.metrics.declaration import Metric
from ganeval_numba.metrics.trial import Trial, shortcut_for
from ganeval_numba.pairwise.neighbours import nearest

_RETRIEVED = 10


@dataclass(frozen=True)
class RetrievalScores(ShowsAsText):
    """Means over the queries. Each runs from 0 to 1; higher is better.

    Attributes
    ----------
    precision
        The share of a query's k nearest real rows that carry its label.
    recall
        The share of all the real rows with its label that are among those k.
    """

    precision: Estimate
    recall: Estimate

    def __str__(self) -> str:
        return f"Precision: {self.precision}\nRecall: {self.recall}"


@Metric(
    "retrieval_precision",
    "Share of a generated row's 10 nearest real rows that have its label",
    group="quality",
    direction="higher",
    bounds=(0, 1),
    uncertainty="parts",
    needs=("real", "fake", "real_labels", "fake_labels"),
    part="precision",
    family="retrieval",
    place=70,
)
@Metric(
    "retrieval_recall",
    "Share of the real rows with its label that are among those 10",
    group="quality",
    direction="higher",
    bounds=(0, 1),
    uncertainty="parts",
    needs=("real", "fake", "real_labels", "fake_labels"),
    part="recall",
    family="retrieval",
    place=80,
)
def retrieval_precision_recall(
    real: ArrayLike,
    fake: ArrayLike,
    real_labels: ArrayLike,
    fake_labels: ArrayLike,
    *,
    k: int = _RETRIEVED,
    progress: bool = False,
) -> RetrievalScores:
    """Precision and recall at ``k`` when each generated row searches the real rows.

    With h the retrieved rows that carry the query's label, precision is the mean of h / k, and
    recall that of h over all real rows with that label. From 0 to 1; higher is better. Both measure
    whether samples lie among real ones of the class that was asked for. Neither sees lost variety:
    this recall, unlike that of ``prdc``, is per query. Source: Beigy's lecture (2024).

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features). Distance is Euclidean; for cosine similarity, scale the
        rows to unit length first.
    real_labels, fake_labels
        One number or string per row. A real row is relevant to a query with the same label.
    k
        The real rows that each query retrieves.
    progress
        Show a progress bar.

    Returns
    -------
    RetrievalScores
        The intervals cover the sampling of the queries, for the real rows as given.
    """
    library, queries, classes = as_labelled_pair(real, fake, real_labels, fake_labels)
    k = as_count(k, "k", maximum=len(library.rows))
    _, found = nearest(queries.rows, library.rows, k, progress=progress)
    hits = np.sum(library.codes[found] == queries.codes[:, np.newaxis], axis=1)
    relevant = library.counts[queries.codes]

    notes: tuple[str, ...] = ()
    if (unknown := library.counts == 0).any():
        notes = (f"real has no rows of class {name_classes(classes, unknown)}, which scores 0.",)

    def share_of(divisor: IntArray) -> Estimate:
        ceiling = np.mean(np.minimum(relevant, k) / divisor)
        limit = (
            f"With k = {k} and these class sizes, the highest possible score is {ceiling:.3g}.",
        )
        caveats = notes + limit if ceiling < 1 else notes
        return mean_estimate(hits / divisor, bounds=(0, 1), notes=caveats)

    return RetrievalScores(
        precision=share_of(np.full(len(hits), k)), recall=share_of(np.maximum(relevant, 1))
    )


@shortcut_for(retrieval_precision_recall)
def _in_trial(trial: Trial) -> RetrievalScores:
    # Among fewer real rows a query retrieves as large a share, which keeps both scores' scale.
    real, fake = trial.real, trial.fake
    wanted = _RETRIEVED * real.rows / (real.whole or real).rows
    k = max(1, round(wanted))
    scores = retrieval_precision_recall(
        *trial.pair, real.labels, fake.labels, k=k, progress=trial.plan.progress
    )
    return replace(scores, recall=replace(scores.recall, value=scores.recall.value * (wanted / k)))
