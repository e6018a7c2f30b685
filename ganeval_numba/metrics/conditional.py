"""Real and generated samples whose labels are put on one numbering."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr, xlogy
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    IntArray,
    as_count,
    as_labels,
    check_squares,
)
from ganeval_numba.base.concurrency import fork_safe, ignoring
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate, share_estimate
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.data.sets import as_sample_pair
from ganeval_numba.metrics.frechet import fid
from ganeval_numba.metrics.image.inception_score import as_probabilities
from ganeval_numba.pairwise.neighbours import nearest

_CLASSES_NAMED = 10


@dataclass(frozen=True, eq=False)
class LabelledSide:
    """One side's rows, each row's position in the list of classes, and the rows per class."""

    name: str
    rows: FloatArray
    codes: IntArray
    counts: IntArray


def as_labelled_pair(
    real: ArrayLike, fake: ArrayLike, real_labels: ArrayLike, fake_labels: ArrayLike
) -> tuple[LabelledSide, LabelledSide, list[Any]]:
    """Check both sides, and return them with the sorted list of every class that either has."""
    real_rows, fake_rows = as_sample_pair(real, fake, min_rows=1, keep_float32=True)
    first = as_labels(real_labels, "real_labels", size=len(real_rows))
    second = as_labels(fake_labels, "fake_labels", size=len(fake_rows))
    classes, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    real_side, fake_side = (
        LabelledSide(name, rows, part, np.bincount(part, minlength=len(classes)))
        for name, rows, part in (
            ("real", real_rows, codes[: len(first)]),
            ("fake", fake_rows, codes[len(first) :]),
        )
    )
    if not np.any((real_side.counts > 0) & (fake_side.counts > 0)):
        raise InputError(
            f"real_labels and fake_labels share no class: one starts {first[:3].tolist()} and the "
            f"other {second[:3].tolist()}. Name the classes the same way in both."
        )
    return real_side, fake_side, classes.tolist()


def check_classifier(classifier: Any) -> None:
    """Refuse anything but None or a scikit-learn classifier, such as its class without ``()``."""
    is_model = hasattr(classifier, "get_params") and not isinstance(classifier, type)
    if classifier is not None and not (is_model and is_classifier(classifier)):
        raise InputError(
            f"classifier must be a scikit-learn classifier instance, not {classifier!r:.60}."
        )


def name_classes(classes: list[Any], chosen: BoolArray) -> str:
    """List the chosen classes for a message, shortening a long list."""
    names = [str(classes[position]) for position in np.flatnonzero(chosen)]
    hidden = len(names) - _CLASSES_NAMED
    return ", ".join(names[:_CLASSES_NAMED]) + (f" and {hidden} more" if hidden > 0 else "")


_MAX_ITERATIONS = 1000
# Up to this many, one row per class is taken to be meant; beyond it, to be a column of identifiers.
_FEW_CLASSES = 20


@dataclass(frozen=True)
class PerClassFID(ShowsAsText):
    """FID within each class.

    Attributes
    ----------
    mean
        The mean over classes, each with equal weight.
    by_class
        The FID of each class that has at least two rows on both sides.
    """

    mean: Estimate
    by_class: dict[Any, Estimate]

    def __str__(self) -> str:
        worst = max(self.by_class, key=lambda label: self.by_class[label].value)
        return f"Worst class: {worst}, at {self.by_class[worst]:.4g}\nMean: {self.mean}"


@dataclass(frozen=True)
class ClassInceptionScores(ShowsAsText):
    """The two factors of the Inception Score, each between 1 and the number of classes.

    Attributes
    ----------
    between
        How distinct the requested classes look from one another. Higher is better.
    within
        How many classes the samples of one request look like. Lower is better.
    """

    between: Estimate
    within: Estimate

    def __str__(self) -> str:
        return f"Between classes: {self.between}\nWithin classes: {self.within}"


def gan_train(
    real: ArrayLike,
    fake: ArrayLike,
    real_labels: ArrayLike,
    fake_labels: ArrayLike,
    *,
    classifier: Any = None,
    top_k: int = 1,
) -> Estimate:
    """Accuracy on real samples of a classifier trained on generated ones.

    Also called the classification accuracy score. From 0 to 1, higher is better; the figure to
    reach is that of a classifier trained on as many real samples. It falls when samples lack
    variety or miss a class. It is blind to memorising, and to flaws that do not move the classes'
    borders. Origin: Shmelkov, Schmid and Alahari (2018); Ravuri and Vinyals (2019).

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features). ``real`` should be held out from the generator.
    real_labels, fake_labels
        One number or string per row.
    classifier
        A scikit-learn classifier, which is cloned and given the features as they are. The default
        is logistic regression, on features standardised over both sets.
    top_k
        A row counts as right when its label is among the ``top_k`` most probable.

    Returns
    -------
    Estimate
        The interval covers the sampling of the scored rows, for the classifier as trained.
    """
    real_side, fake_side, classes = as_labelled_pair(real, fake, real_labels, fake_labels)
    return _accuracy(fake_side, real_side, classes, classifier, top_k)


def gan_test(
    real: ArrayLike,
    fake: ArrayLike,
    real_labels: ArrayLike,
    fake_labels: ArrayLike,
    *,
    classifier: Any = None,
    top_k: int = 1,
) -> Estimate:
    """Accuracy on generated samples of a classifier trained on real ones.

    From 0 to 1, higher is better, up to the classifier's accuracy on held-out real samples: more
    than that suggests copies or only easy cases. It is blind to lost variety, since one good
    sample per class scores 1. Origin: Shmelkov, Schmid and Alahari (2018). The arguments and the
    interval are those of :func:`gan_train`.
    """
    real_side, fake_side, classes = as_labelled_pair(real, fake, real_labels, fake_labels)
    return _accuracy(real_side, fake_side, classes, classifier, top_k)


def per_class_fid(
    real: ArrayLike, fake: ArrayLike, real_labels: ArrayLike, fake_labels: ArrayLike
) -> PerClassFID:
    """FID between the real and the generated samples of each class, and its mean over classes.

    From 0 up, lower is better. Unlike FID it sees samples that carry the wrong label. It is blind
    to the classes' shares, and a class with under two rows on a side is left out, with a note.
    FID's bias grows as rows get fewer, so compare only at equal class sizes; for the same reason
    there is no interval. Origin: Miyato and Koyama (2018).
    """
    real_side, fake_side, classes = as_labelled_pair(real, fake, real_labels, fake_labels)
    sizes = np.minimum(real_side.counts, fake_side.counts)
    scored = sizes >= 2
    if not scored.any():
        raise InputError("No class has two rows in both real and fake. Pass more rows per class.")
    by_class = {
        classes[code]: fid(*(side.rows[side.codes == code] for side in (real_side, fake_side)))
        for code in np.flatnonzero(scored)
    }
    notes = []
    if not scored.all():
        notes.append(
            "The mean leaves out each class with fewer than two rows in one of the sets (class "
            f"{name_classes(classes, ~scored)}). So a model that drops a class does not score "
            "worse here."
        )
    if (smallest := sizes[scored].min()) <= (features := real_side.rows.shape[1]):
        notes.append(
            f"The smallest class has only {smallest} rows for {features} features, so even a "
            "perfect model would score high. Compare only at equal class sizes."
        )
    mean = float(np.mean([score.value for score in by_class.values()]))
    return PerClassFID(Estimate(mean, notes=tuple(notes)), by_class)


def class_inception_scores(probabilities: ArrayLike, labels: ArrayLike) -> ClassInceptionScores:
    """Split the Inception Score into its between-class and within-class factors.

    With p_c the mean of p(y|x) over the samples requested as class c, and p the mean over all::

        between = exp E_c KL(p_c ‖ p)        within = exp E_c E_x|c KL(p(y|x) ‖ p_c)

    Their product is the Inception Score with one split. A generator that ignores its label keeps
    that product, but moves it from ``between`` to ``within``. Neither factor sees real data, nor
    labels that are swapped consistently. Origin: Benny, Galanti, Benaim and Wolf (2021).

    Parameters
    ----------
    probabilities
        A classifier's p(y|x) for each generated sample: shape (rows, classes).
    labels
        The class that each sample was requested as. These need not be the classifier's classes.
    """
    conditionals = as_probabilities(probabilities, "probabilities")
    rows = len(conditionals)
    _, codes = np.unique(as_labels(labels, "labels", size=rows), return_inverse=True)
    marginal = conditionals.mean(axis=0, dtype=np.float64)
    between, within = np.empty(rows), np.empty(rows)
    class_bias = 0.0
    for code in range(codes.max() + 1):
        members = codes == code
        group = conditionals[members].astype(np.float64)
        centre = group.mean(axis=0)
        seen = (centre > 0) & (marginal > 0)
        within[members] = rel_entr(group[:, seen], centre[seen]).sum(axis=1)
        between[members] = xlogy(group[:, seen], centre[seen] / marginal[seen]).sum(axis=1)
        class_bias += _entropy_shortfall(group) * len(group) / rows
    stray = np.log(np.bincount(codes).max()) / rows  # the most that one stray sample moves a mean
    return ClassInceptionScores(
        between=_exp_of_mean(between, class_bias - _entropy_shortfall(conditionals), -stray),
        within=_exp_of_mean(within, -class_bias, stray),
    )


def _entropy_shortfall(conditionals: FloatArray) -> float:
    """Return how far, to first order, the entropy of the rows' mean is expected to read low."""
    centre = conditionals.mean(axis=0)
    seen = centre > 0
    return float(np.sum(conditionals.var(axis=0)[seen] / centre[seen]) / (2 * len(conditionals)))


def _exp_of_mean(terms: FloatArray, bias: float, stray: float) -> Estimate:
    """Return exp(mean of the terms), with an interval stretched for bias and for rare strays.

    A good generator's terms are ruled by a few samples of the wrong class, which a set may happen
    to lack. So the interval also spans that of the same set with one stray more.
    """
    mean = mean_estimate(terms)
    value = np.exp(max(mean.value, 0))
    if mean.interval is None:
        return Estimate(value)
    margin = mean.interval[1] - mean.value
    with_stray = stray + np.copysign(np.hypot(margin, 2 * stray), stray)
    ends = mean.value + np.add.outer([-margin, margin, with_stray], [0, -bias])
    low, high = np.exp(np.maximum([ends.min(), ends.max()], 0))
    return Estimate(value, (low, high))


def _accuracy(
    training: LabelledSide, scored: LabelledSide, classes: list[Any], classifier: Any, top_k: int
) -> Estimate:
    top_k = as_count(top_k, "top_k", maximum=len(classes))
    check_classifier(classifier)
    learnt = np.count_nonzero(training.counts)
    if learnt > max(_FEW_CLASSES, len(training.rows) // 2):
        raise InputError(
            f"{training.name}_labels has {learnt} classes in {len(training.rows)} rows, too few "
            "rows per class to learn from. Pass class labels, not identifiers or measurements."
        )
    notes = []
    if (unseen := (training.counts == 0)).any():
        notes.append(
            f"{training.name} has no rows of class {name_classes(classes, unseen)}, so those "
            f"{scored.name} rows all count as wrong."
        )
    if (unscored := (scored.counts == 0)).any():
        notes.append(
            f"{scored.name} has no rows of class {name_classes(classes, unscored)}, which this "
            "score does not penalise."
        )

    if learnt == 1:  # classifiers refuse to fit one class, and there is nothing to fit
        right = scored.codes == training.codes[0]
    elif classifier is not None:
        with fork_safe():
            model = clone(classifier).fit(training.rows, training.codes)
            right = _is_in_top(model, scored.rows, scored, top_k)
    else:
        check_squares(training.rows, scored.rows)
        # Scaling by one side alone would blow up any feature that hardly varies on that side.
        scaler = StandardScaler().partial_fit(training.rows).partial_fit(scored.rows)
        model = LogisticRegression(max_iter=_MAX_ITERATIONS)
        with ignoring(ConvergenceWarning):
            model.fit(scaler.transform(training.rows), training.codes)
        if model.n_iter_.max() >= _MAX_ITERATIONS:
            notes.append("The classifier's fit did not converge, so the accuracy may read low.")
        right = _is_in_top(model, scaler.transform(scored.rows), scored, top_k)
    return share_estimate(right.sum(), len(right), notes=tuple(notes))


def _is_in_top(model: Any, features: FloatArray, scored: LabelledSide, top_k: int) -> BoolArray:
    if top_k == 1:
        return model.predict(features) == scored.codes
    if not hasattr(model, "predict_proba"):
        raise InputError("top_k above 1 needs a classifier that has predict_proba.")
    ranked = np.argsort(-model.predict_proba(features), axis=1, kind="stable")[:, :top_k]
    return (model.classes_[ranked] == scored.codes[:, np.newaxis]).any(axis=1)


RETRIEVED = 10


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


def retrieval_precision_recall(
    real: ArrayLike,
    fake: ArrayLike,
    real_labels: ArrayLike,
    fake_labels: ArrayLike,
    *,
    k: int = RETRIEVED,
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
