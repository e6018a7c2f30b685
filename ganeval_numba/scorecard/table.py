"""The table of metrics. The scorecard, the command line's help and the docs follow from it.

It imports nothing heavy. A new metric is a row here and a function in ``families.py``.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, log
from typing import Literal, TypeAlias, get_args

from ganeval_numba.core.errors import InputError

Group: TypeAlias = Literal["overall", "quality", "diversity", "generalisation"]
Direction: TypeAlias = Literal["lower", "higher", "match"]
Need: TypeAlias = Literal[
    "real", "fake", "real_moments", "train", "real_labels", "fake_labels", "probabilities"
]
Uncertainty: TypeAlias = Literal["own", "parts", "squares", "real share", "fake share", "unscaled"]

GROUPS: tuple[Group, ...] = get_args(Group)

#: What each need is called in a message.
NEEDS: dict[Need, str] = {
    "real": "real rows",
    "fake": "generated rows",
    "real_moments": "real rows or statistics",
    "train": "training rows",
    "real_labels": "real labels",
    "fake_labels": "generated labels",
    "probabilities": "class probabilities",
}


@dataclass(frozen=True)
class Metric:
    """One row of the scorecard.

    Attributes
    ----------
    family
        The function in ``families.py`` that computes it, along with its siblings.
    direction
        Which values are better; ``"match"`` means those nearer to the floor.
    bounds
        The least and the greatest possible value.
    uncertainty
        Where the interval comes from: ``"own"``, the metric's function; ``"parts"``, its spread
        over disjoint parts of the rows; ``"squares"``, the same for a root mean square; a share,
        the same for a fraction of that side's rows; ``"unscaled"``, the same for noise that more
        rows do not shrink. See ``spread.py``.
    needs
        The inputs without which it cannot run.
    default
        Whether it runs when no metrics are named.
    """

    name: str
    family: str
    group: Group
    direction: Direction
    bounds: tuple[float, float]
    uncertainty: Uncertainty
    meaning: str
    needs: tuple[Need, ...] = ("real", "fake")
    default: bool = False

    @property
    def range_text(self) -> str:
        """The bounds in words."""
        low, high = self.bounds
        if high == inf:
            return "any" if low == -inf else f"{low:g} or more"
        return f"{low:g} to {high:.3g}"

    @property
    def direction_text(self) -> str:
        """Which values are better, in words."""
        return "near floor" if self.direction == "match" else self.direction

    @property
    def needs_text(self) -> str:
        """The needs in words."""
        return ", ".join(NEEDS[need] for need in self.needs)

    @property
    def stands_alone(self) -> bool:
        """Whether it scores the generated rows without looking at the real ones."""
        return not {"real", "real_moments"} & set(self.needs)


_ANY, _POSITIVE, _SHARE, _EFFECTIVE_COUNT = (-inf, inf), (0, inf), (0, 1), (1, inf)
_LABELLED: tuple[Need, ...] = ("real", "fake", "real_labels", "fake_labels")
_CLASSIFIED: tuple[Need, ...] = ("probabilities", "fake_labels")

# fmt: off
_ROWS = [
    Metric("fid", "fid", "overall", "lower", _POSITIVE, "own",
           "Fréchet distance between Gaussians fitted to the two sets", ("real_moments",),
           default=True),
    Metric("fid_infinity", "fid_infinity", "overall", "lower", _POSITIVE, "own",
           "FID extrapolated to unlimited rows, which removes its bias", ("real_moments", "fake")),
    Metric("kid", "kid", "overall", "lower", _ANY, "own",
           "Unbiased distance between the first three moments", default=True),
    Metric("js_divergence", "divergences", "overall", "lower", (0, log(2)), "own",
           "Jensen-Shannon divergence, in nats"),
    Metric("sliced_wasserstein", "sliced_wasserstein", "overall", "lower", _POSITIVE, "squares",
           "Transport distance along random directions, in data units"),
    Metric("neural_net_divergence", "neural_net_divergence", "overall", "lower", _ANY, "unscaled",
           "How far a freshly trained critic separates the two sets"),
    Metric("geometry_score", "geometry_score", "overall", "lower", (0, 2), "unscaled",
           "Difference in the number of loops of the two shapes"),
    Metric("inception_score", "inception_score", "overall", "higher", _EFFECTIVE_COUNT, "own",
           "How confidently and variously a classifier labels the samples", ("probabilities",),
           default=True),
    Metric("per_class_fid", "per_class_fid", "overall", "lower", _POSITIVE, "parts",
           "Mean of the FID within each class", _LABELLED),
    Metric("mmd_test", "mmd_test", "overall", "lower", _ANY, "parts",
           "Squared maximum mean discrepancy under a Gaussian kernel, with a p-value"),
    Metric("energy_test", "energy_test", "overall", "lower", _ANY, "parts",
           "Energy distance, with a p-value"),
    Metric("classifier_test", "classifier_test", "overall", "lower", _SHARE, "parts",
           "Accuracy of a classifier at telling the sets apart, with a p-value"),
    Metric("nearest_neighbour_test", "nearest_neighbour_test", "overall", "match", _SHARE, "parts",
           "How often a row's nearest neighbour is from its own set, with a p-value"),

    Metric("precision", "prdc", "quality", "higher", _SHARE, "fake share",
           "Share of generated rows that lie among real ones", default=True),
    Metric("density", "prdc", "quality", "higher", _POSITIVE, "parts",
           "How densely real rows surround the generated ones; 1 for a perfect model",
           default=True),
    Metric("cover_precision", "cover", "quality", "higher", _SHARE, "fake share",
           "Share of generated rows with several real ones nearby"),
    Metric("prd_precision", "prd", "quality", "higher", _SHARE, "unscaled",
           "F₁/₈ of the precision-recall curve over k-means clusters"),
    Metric("reverse_kl", "divergences", "quality", "lower", _ANY, "own",
           "KL(generated ‖ real) in nats, which punishes unrealistic samples"),
    Metric("gan_test", "gan_test", "quality", "higher", _SHARE, "fake share",
           "Accuracy on generated rows of a classifier trained on real ones", _LABELLED),
    Metric("retrieval_precision", "retrieval", "quality", "higher", _SHARE, "parts",
           "Share of a generated row's 10 nearest real rows that have its label", _LABELLED),
    Metric("retrieval_recall", "retrieval", "quality", "higher", _SHARE, "parts",
           "Share of the real rows with its label that are among those 10", _LABELLED),
    Metric("within_class_is", "class_inception", "quality", "lower", _EFFECTIVE_COUNT, "own",
           "How many classes the samples of one requested class look like", _CLASSIFIED),

    Metric("recall", "prdc", "diversity", "higher", _SHARE, "real share",
           "Share of real rows that lie among generated ones", default=True),
    Metric("coverage", "prdc", "diversity", "higher", _SHARE, "real share",
           "Share of real rows with a generated one nearby", default=True),
    Metric("cover_recall", "cover", "diversity", "higher", _SHARE, "real share",
           "Share of real rows with several generated ones nearby"),
    Metric("prd_recall", "prd", "diversity", "higher", _SHARE, "unscaled",
           "F₈ of the precision-recall curve over k-means clusters"),
    Metric("forward_kl", "divergences", "diversity", "lower", _ANY, "own",
           "KL(real ‖ generated) in nats, which punishes missing modes"),
    Metric("ndb_test", "ndb_test", "diversity", "lower", _SHARE, "own",
           "Share of k-means bins that the sets fill differently, with a p-value"),
    Metric("vendi_score", "vendi_score", "diversity", "match", _EFFECTIVE_COUNT, "parts",
           "Effective number of dissimilar directions among the samples", ("fake",)),
    Metric("knn_entropy", "knn_entropy", "diversity", "match", _ANY, "parts",
           "Differential entropy of the samples, in nats", ("fake",)),
    Metric("gan_train", "gan_train", "diversity", "higher", _SHARE, "real share",
           "Accuracy on real rows of a classifier trained on generated ones", _LABELLED),
    Metric("between_class_is", "class_inception", "diversity", "higher", _EFFECTIVE_COUNT, "own",
           "How distinct the requested classes look from one another", _CLASSIFIED),

    Metric("authenticity", "novelty", "generalisation", "match", (0, 100), "own",
           "Percentage of samples that are not suspiciously near a training row",
           ("fake", "train"), default=True),
    Metric("training_distance", "novelty", "generalisation", "match", _POSITIVE, "own",
           "Mean distance from a sample to the nearest training row", ("fake", "train"),
           default=True),
    Metric("data_copying", "data_copying", "generalisation", "match", _ANY, "unscaled",
           "Below zero when samples lie nearer the training rows than held-out rows do",
           ("real", "fake", "train")),
]
# fmt: on

METRICS: dict[str, Metric] = {metric.name: metric for metric in _ROWS}


def select(names: str | Iterable[str] | None) -> list[Metric]:
    """Return the rows that ``names`` ask for, in the table's order.

    A name is that of a metric, a family or a group, or ``"default"`` or ``"all"``. One string may
    hold several, separated by commas.
    """
    if names is None:
        names = "default"
    if not isinstance(names, Iterable):
        raise InputError(f"metrics must be a name or a list of names, not {names!r}.")
    choices: dict[str, list[Metric]] = {}
    for metric in _ROWS:
        for key in dict.fromkeys([metric.name, metric.family, metric.group]):
            choices.setdefault(key, []).append(metric)
    choices |= {"default": [metric for metric in _ROWS if metric.default], "all": _ROWS}
    words = names.split(",") if isinstance(names, str) else map(str, names)
    keys = [key for word in words if (key := word.strip().lower().replace("-", "_"))]
    unknown = [key for key in keys if key not in choices]
    if unknown or not keys:
        fault = f"There is no metric {unknown[0]!r:.60}" if unknown else "metrics is empty"
        raise InputError(f"{fault}. Choose from: {', '.join(sorted(choices))}.")
    return [metric for metric in _ROWS if any(metric in choices[key] for key in keys)]
