"""The one table of the package's metrics, and the choice among them and a user's own.

A row names its function and does not import it, so the command line's help is instant.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, update_wrapper
from importlib import import_module
from math import inf, log
from typing import Any, Literal, TypeAlias, get_args

from ganeval_numba.base.errors import InputError

Group: TypeAlias = Literal["table", "overall", "quality", "diversity", "generalisation"]
Direction: TypeAlias = Literal["lower", "higher", "match"]
Uncertainty: TypeAlias = Literal["own", "parts", "squares", "real share", "fake share", "unscaled"]

GROUPS: tuple[Group, ...] = get_args(Group)

_Choice: TypeAlias = str | Callable[..., Any]
MetricChoices: TypeAlias = _Choice | Iterable[_Choice] | None


@dataclass(frozen=True)
class Need:
    """An input of a metric: the set that it comes from, what is taken of it, and its name."""

    side: str
    attribute: str
    words: str


NEEDS = {
    "real": Need("real", "features", "real rows"),
    "real_moments": Need("real", "rows_or_moments", "real rows or statistics"),
    "fake": Need("fake", "features", "generated rows"),
    "fake_moments": Need("fake", "rows_or_moments", "generated rows or statistics"),
    "train": Need("train", "features", "training rows, as train (--train)"),
    "real_table": Need("real", "frame", "a real table"),
    "fake_table": Need("fake", "frame", "a generated table"),
    "train_table": Need("train", "frame", "a training table, as train (--train)"),
    "real_labels": Need("real", "labels", "real labels"),
    "probabilities": Need(
        "fake", "probabilities", "a classifier's class probabilities for the generated rows"
    ),
    "fake_labels": Need("fake", "labels", "generated labels"),
}


@dataclass(frozen=True)
class Metric:
    """One row of a scorecard. As a decorator, it declares that a function computes that row.

    Attributes
    ----------
    name, meaning
        What the row is called, by default after the function, and what it measures.
    group
        ``"table"``, ``"overall"``, ``"quality"``, ``"diversity"`` or ``"generalisation"``.
    direction
        Which values are better: ``"lower"``, ``"higher"``, or ``"match"``, nearer to the floor.
    bounds
        The least and the greatest possible value.
    uncertainty
        Where the interval comes from: ``"parts"``, the value's spread over disjoint parts of the
        rows; ``"squares"``, the same for a root mean square; ``"real share"`` or ``"fake share"``,
        the same for a fraction of that side's rows; ``"unscaled"``, the same for noise that more
        rows do not shrink; or ``"own"``, the ``Estimate`` that the function returns.
    needs
        The function's positional arguments, as keys of ``NEEDS``.
    takes
        Settings of the evaluation, such as ``k``, that it gets as keyword arguments.
    part
        The attribute of the function's result that holds this row's value, if it has several.
    family
        A name that selects it together with its siblings.
    default, default_for_tables
        Whether it runs when no metrics are named: on any samples, or only on tables.
    leads
        Whether it stands at the head of the card.
    detail
        The key under which ``card.details`` keeps the function's whole result.
    unit_free
        Whether its value stays the same when a column of both sets is given other units.
    floor_is_bias
        Whether a perfect model's score is all bias, which falls as 1 / rows, or for ``"squares"``
        as the root of that. The floor is then scaled to the sizes of the score's own sets.
    floor_is_exact
        Whether its floor is known from theory, and so adds no noise of its own.
    floor_suffices
        Whether all values that are no worse than the floor are equally good, as for copying.

    Examples
    --------
    >>> import numpy as np, ganeval_numba as ge
    >>> @ge.metrics.Metric(direction="lower", bounds=(0, np.inf))
    ... def mean_gap(real, fake):
    ...     return np.linalg.norm(real.mean(axis=0) - fake.mean(axis=0))
    >>> real = ge.report_dataset()
    >>> round(ge.evaluate(real, real + [3, 4], metrics=[mean_gap])["mean_gap"].value, 6)
    5.0
    """

    name: str = ""
    meaning: str = ""
    group: Group = "overall"
    direction: Direction = "match"
    bounds: tuple[float, float] = (-inf, inf)
    uncertainty: Uncertainty = "parts"
    needs: tuple[str, ...] = ("real", "fake")
    takes: tuple[str, ...] = ()
    part: str = ""
    family: str = ""
    default: bool = False
    detail: str = ""
    floor_is_bias: bool = False
    default_for_tables: bool = False
    unit_free: bool = False
    leads: bool = False
    floor_is_exact: bool = False
    floor_suffices: bool = False
    #: The function; for one of ours, its name in ``ge.metrics``, so that listing it is instant.
    source: Callable[..., Any] | str = field(default="", repr=False, compare=False)
    #: Further keyword arguments for the function.
    options: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, given, choices in (
            ("group", [self.group], GROUPS),
            ("direction", [self.direction], get_args(Direction)),
            ("uncertainty", [self.uncertainty], get_args(Uncertainty)),
            ("needs", self.needs, tuple(NEEDS)),
        ):
            if not set(given) <= set(choices):
                raise InputError(f"{name} takes {choices}, not {getattr(self, name)!r}.")

    def __call__(self, function: Callable[..., Any]) -> "DeclaredFunction":
        """Return ``function`` with this declaration, to be called as before or put on a card."""
        return DeclaredFunction(function, self)

    def bound_to(self, source: Callable[..., Any] | str, function_name: str) -> "Metric":
        """Return the declaration with its function, which also lends any name that it lacks."""
        name = self.name or function_name
        return replace(self, name=name, family=self.family or name, source=source)

    @property
    def function(self) -> Callable[..., Any]:
        """The function that computes it."""
        if not isinstance(self.source, str):
            return self.source
        return getattr(import_module(__package__), self.source)

    @property
    def is_builtin(self) -> bool:
        """Whether it comes with this package."""
        return isinstance(self.source, str) and bool(self.source)

    @property
    def has_units(self) -> bool:
        """Whether it is known to weigh the columns by their units."""
        takes = {NEEDS[need].attribute for need in self.needs}
        return (
            self.is_builtin and not self.unit_free and bool(takes & {"features", "rows_or_moments"})
        )

    @property
    def stands_alone(self) -> bool:
        """Whether it scores the generated rows without looking at the real ones."""
        return all(NEEDS[need].side != "real" for need in self.needs)

    @property
    def range_text(self) -> str:
        """The bounds in words."""
        low, high = self.bounds
        if high == inf:
            return "any" if low == -inf else f"{low:g} or more"
        return f"{high:.3g} or less" if low == -inf else f"{low:g} to {high:.3g}"

    @property
    def direction_text(self) -> str:
        """Which values are better, in words."""
        return "near floor" if self.direction == "match" else self.direction

    @property
    def needs_text(self) -> str:
        """The needs in words."""
        return ", ".join(need.words for key, need in NEEDS.items() if key in self.needs)

    @property
    def call_text(self) -> str:
        """How to get the same value of one of our metrics without a scorecard."""
        call = f"{self.source}(…)"
        return f"{call}.{self.part}" if self.part else call


class DeclaredFunction:
    """A user's function under one ``@Metric(...)``, or under one for each part of its result."""

    def __init__(self, function: Callable[..., Any], metric: Metric) -> None:
        update_wrapper(self, function, updated=())
        self.func = function
        self.metrics: tuple[Metric, ...] = (metric,)
        if isinstance(function, DeclaredFunction):
            self.func, self.metrics = function.func, (metric, *function.metrics)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Call the function."""
        return self.func(*arguments, **options)


_TABLES = ("real_table", "fake_table")
_LABELLED = ("real", "fake", "real_labels", "fake_labels")

# In the order of a scorecard. A row's function has the row's name, unless ``source`` gives another.
_ROWS = (
    # Table
    Metric(
        "column_shapes",
        "How well single columns match: 1 − Kolmogorov-Smirnov, or 1 − total variation",
        group="table",
        direction="higher",
        bounds=(0, 1),
        uncertainty="parts",
        needs=_TABLES,
        takes=("rng",),
        detail="column_shapes",
        default_for_tables=True,
    ),
    Metric(
        "pair_relations",
        "How well related pairs of columns match: 1 − total variation of their two-way tables",
        group="table",
        direction="higher",
        bounds=(0, 1),
        uncertainty="parts",
        needs=_TABLES,
        detail="pair_relations",
        default_for_tables=True,
    ),
    Metric(
        "detection",
        "How often boosted trees pick the generated row out of a pair; ½ is guessing",
        group="table",
        direction="match",
        bounds=(0, 1),
        uncertainty="own",
        needs=_TABLES,
        takes=("rng",),
        detail="detection",
        default_for_tables=True,
        floor_is_exact=True,
    ),
    Metric(
        "usefulness",
        "R² for the target column on real rows, after learning from generated ones",
        group="table",
        direction="higher",
        bounds=(-inf, 1),
        uncertainty="own",
        needs=_TABLES,
        takes=("target", "rng"),
        default_for_tables=True,
    ),
    Metric(
        "copied_rows",
        "Share of rows far nearer to one training row than to the next four",
        group="table",
        direction="lower",
        bounds=(0, 1),
        uncertainty="own",
        needs=_TABLES,
        takes=("train", "rng"),
        detail="copied_rows",
        floor_suffices=True,
        default_for_tables=True,
    ),
    Metric(
        "exact_copies",
        "Share of rows that equal a training row",
        source="copied_rows",
        group="table",
        direction="lower",
        bounds=(0, 1),
        uncertainty="own",
        needs=_TABLES,
        takes=("train", "rng"),
        part="exact",
        family="copied_rows",
        floor_suffices=True,
        default_for_tables=True,
    ),
    Metric(
        "membership",
        "Share of training rows that an attack finds while it wrongly picks 10 % of other rows",
        group="table",
        direction="lower",
        bounds=(0, 1),
        uncertainty="own",
        needs=("train_table", *_TABLES),
        takes=("rng", "progress"),
        detail="audit",
        default_for_tables=True,
        floor_is_exact=True,
        floor_suffices=True,
    ),
    # Overall
    Metric(
        "fid",
        "Fréchet distance between Gaussians fitted to the two sets",
        group="overall",
        direction="lower",
        bounds=(0, inf),
        uncertainty="own",
        needs=("real_moments", "fake_moments"),
        default=True,
        floor_is_bias=True,
    ),
    Metric(
        "fid_infinity",
        "FID extrapolated to unlimited rows, which removes its bias",
        group="overall",
        direction="lower",
        bounds=(0, inf),
        uncertainty="own",
        needs=("real_moments", "fake"),
        takes=("intervals", "rng", "progress"),
    ),
    Metric(
        "kid",
        "Unbiased distance between the first three moments",
        group="overall",
        direction="lower",
        uncertainty="own",
        default=True,
    ),
    Metric(
        "cmmd",
        "1,000 × the squared MMD between rows of unit length, as published for CLIP features",
        group="overall",
        direction="lower",
        bounds=(0, inf),
        uncertainty="own",
        takes=("progress",),
        floor_is_bias=True,
    ),
    Metric(
        "js_divergence",
        "Jensen-Shannon divergence, in nats",
        source="estimate_divergences",
        group="overall",
        direction="lower",
        bounds=(0, log(2)),
        uncertainty="own",
        takes=("rng",),
        part="js_divergence",
        family="divergences",
        unit_free=True,
    ),
    Metric(
        "sliced_wasserstein",
        "Transport distance along random directions, in data units",
        group="overall",
        direction="lower",
        bounds=(0, inf),
        uncertainty="squares",
        takes=("rng",),
        floor_is_bias=True,
    ),
    Metric(
        "neural_net_divergence",
        "How far a freshly trained critic separates the two sets",
        group="overall",
        direction="lower",
        uncertainty="unscaled",
        takes=("rng", "progress"),
    ),
    Metric(
        "geometry_score",
        "Difference in the number of loops of the two shapes",
        group="overall",
        direction="lower",
        bounds=(0, 2),
        uncertainty="unscaled",
        takes=("rng", "progress"),
    ),
    Metric(
        "inception_score",
        "How confidently and variously a classifier labels the samples",
        group="overall",
        direction="higher",
        bounds=(1, inf),
        uncertainty="own",
        needs=("probabilities",),
        default=True,
    ),
    Metric(
        "per_class_fid",
        "Mean of the FID within each class",
        group="overall",
        direction="lower",
        bounds=(0, inf),
        uncertainty="parts",
        needs=_LABELLED,
        part="mean",
        detail="per_class_fid",
        floor_is_bias=True,
    ),
    Metric(
        "two_sample_test",
        "Largest normalised MMD² over kernels of every scale, with a p-value",
        group="overall",
        direction="lower",
        uncertainty="parts",
        takes=("permutations", "rng", "progress"),
    ),
    Metric(
        "mmd_test",
        "Squared maximum mean discrepancy under a Gaussian kernel, with a p-value",
        group="overall",
        direction="lower",
        uncertainty="parts",
        takes=("permutations", "rng", "progress"),
    ),
    Metric(
        "energy_test",
        "Energy distance, without the factor nm / (n + m) of its test statistic, with a p-value",
        group="overall",
        direction="lower",
        uncertainty="parts",
        takes=("permutations", "rng", "progress"),
        part="distance",
        floor_is_bias=True,
    ),
    Metric(
        "classifier_test",
        "Accuracy of a classifier at telling the sets apart, with a p-value",
        group="overall",
        direction="lower",
        bounds=(0, 1),
        uncertainty="parts",
        takes=("rng",),
        unit_free=True,
    ),
    Metric(
        "nearest_neighbour_test",
        "How often a row's nearest neighbour is from its own set, with a p-value",
        group="overall",
        direction="match",
        bounds=(0, 1),
        uncertainty="parts",
        takes=("permutations", "rng", "progress"),
    ),
    # Quality
    Metric(
        "precision",
        "Share of generated rows that lie among real ones",
        source="prdc",
        group="quality",
        direction="higher",
        bounds=(0, 1),
        uncertainty="fake share",
        takes=("k",),
        part="precision",
        family="prdc",
        default=True,
        detail="prdc",
    ),
    Metric(
        "density",
        "How densely real rows surround the generated ones; 1 for a perfect model",
        source="prdc",
        group="quality",
        direction="higher",
        bounds=(0, inf),
        uncertainty="parts",
        takes=("k",),
        part="density",
        family="prdc",
        default=True,
        detail="prdc",
    ),
    Metric(
        "cover_precision",
        "Share of generated rows with several real ones nearby",
        source="precision_recall_cover",
        group="quality",
        direction="higher",
        bounds=(0, 1),
        uncertainty="fake share",
        part="precision",
        family="cover",
    ),
    Metric(
        "prd_precision",
        "F₁/₈ of the precision-recall curve over k-means clusters",
        source="prd",
        group="quality",
        direction="higher",
        bounds=(0, 1),
        uncertainty="unscaled",
        takes=("rng", "progress"),
        part="f1_8",
        family="prd",
        detail="prd",
    ),
    Metric(
        "reverse_kl",
        "KL(generated ‖ real) in nats, which punishes unrealistic samples",
        source="estimate_divergences",
        group="quality",
        direction="lower",
        uncertainty="own",
        takes=("rng",),
        part="reverse_kl",
        family="divergences",
        default=True,
        unit_free=True,
        leads=True,
    ),
    Metric(
        "gan_test",
        "Accuracy on generated rows of a classifier trained on real ones",
        group="quality",
        direction="higher",
        bounds=(0, 1),
        uncertainty="fake share",
        needs=_LABELLED,
        unit_free=True,
    ),
    Metric(
        "retrieval_precision",
        "Share of a generated row's 10 nearest real rows that have its label",
        source="retrieval_precision_recall",
        group="quality",
        direction="higher",
        bounds=(0, 1),
        uncertainty="parts",
        needs=_LABELLED,
        part="precision",
        family="retrieval",
    ),
    Metric(
        "retrieval_recall",
        "Share of the real rows with its label that are among those 10",
        source="retrieval_precision_recall",
        group="quality",
        direction="higher",
        bounds=(0, 1),
        uncertainty="parts",
        needs=_LABELLED,
        part="recall",
        family="retrieval",
    ),
    Metric(
        "within_class_is",
        "How many classes the samples of one requested class look like",
        source="class_inception_scores",
        group="quality",
        direction="lower",
        bounds=(1, inf),
        uncertainty="own",
        needs=("probabilities", "fake_labels"),
        part="within",
        family="class_inception",
    ),
    # Diversity
    Metric(
        "recall",
        "Share of real rows that lie among generated ones",
        source="prdc",
        group="diversity",
        direction="higher",
        bounds=(0, 1),
        uncertainty="real share",
        takes=("k",),
        part="recall",
        family="prdc",
        default=True,
        detail="prdc",
    ),
    Metric(
        "coverage",
        "Share of real rows with a generated one nearby",
        source="prdc",
        group="diversity",
        direction="higher",
        bounds=(0, 1),
        uncertainty="real share",
        takes=("k",),
        part="coverage",
        family="prdc",
        default=True,
        detail="prdc",
    ),
    Metric(
        "cover_recall",
        "Share of real rows with several generated ones nearby",
        source="precision_recall_cover",
        group="diversity",
        direction="higher",
        bounds=(0, 1),
        uncertainty="real share",
        part="recall",
        family="cover",
    ),
    Metric(
        "prd_recall",
        "F₈ of the precision-recall curve over k-means clusters",
        source="prd",
        group="diversity",
        direction="higher",
        bounds=(0, 1),
        uncertainty="unscaled",
        takes=("rng", "progress"),
        part="f8",
        family="prd",
        detail="prd",
    ),
    Metric(
        "forward_kl",
        "KL(real ‖ generated) in nats, which punishes missing modes",
        source="estimate_divergences",
        group="diversity",
        direction="lower",
        uncertainty="own",
        takes=("rng",),
        part="forward_kl",
        family="divergences",
        unit_free=True,
    ),
    Metric(
        "ndb_test",
        "Share of k-means bins that the sets fill differently, with a p-value",
        group="diversity",
        direction="lower",
        bounds=(0, 1),
        uncertainty="own",
        takes=("permutations", "rng"),
    ),
    Metric(
        "vendi_score",
        "Effective number of dissimilar directions among the samples",
        group="diversity",
        direction="match",
        bounds=(1, inf),
        uncertainty="parts",
        needs=("fake",),
    ),
    Metric(
        "knn_entropy",
        "Differential entropy of the samples, in nats",
        group="diversity",
        direction="match",
        uncertainty="parts",
        needs=("fake",),
        takes=("k", "rng", "progress"),
    ),
    Metric(
        "gan_train",
        "Accuracy on real rows of a classifier trained on generated ones",
        group="diversity",
        direction="higher",
        bounds=(0, 1),
        uncertainty="real share",
        needs=_LABELLED,
        unit_free=True,
    ),
    Metric(
        "between_class_is",
        "How distinct the requested classes look from one another",
        source="class_inception_scores",
        group="diversity",
        direction="higher",
        bounds=(1, inf),
        uncertainty="own",
        needs=("probabilities", "fake_labels"),
        part="between",
        family="class_inception",
    ),
    # Generalisation
    Metric(
        "authenticity",
        "Percentage of samples that are not suspiciously near a training row",
        group="generalisation",
        direction="match",
        bounds=(0, 100),
        uncertainty="own",
        needs=("train", "fake"),
        family="novelty",
        default=True,
    ),
    Metric(
        "training_distance",
        "Mean distance from a sample to the nearest training row",
        source="nearest_training_rows",
        group="generalisation",
        direction="match",
        bounds=(0, inf),
        uncertainty="own",
        needs=("train", "fake"),
        part="mean_distance",
        family="novelty",
        default=True,
    ),
    Metric(
        "data_copying",
        "Below zero when samples lie nearer the training rows than held-out rows do",
        group="generalisation",
        direction="match",
        uncertainty="unscaled",
        needs=("train", "real", "fake"),
        takes=("rng", "progress"),
    ),
    Metric(
        "fld",
        "How unlikely held-out rows are near the samples; it punishes poor, few and copied ones",
        group="generalisation",
        direction="lower",
        uncertainty="own",
        needs=("train", "real", "fake"),
        takes=("rng", "progress"),
    ),
    Metric(
        "fld_gap",
        "FLD of the training rows less that of held-out rows; copying drives it down",
        source="fld",
        group="generalisation",
        direction="higher",
        uncertainty="own",
        needs=("train", "real", "fake"),
        takes=("rng", "progress"),
        part="gap",
        family="fld",
    ),
)

#: Every metric of the package, by name.
METRICS = {row.name: row.bound_to(row.source or row.name, row.name) for row in _ROWS}


def select(metrics: MetricChoices, *, for_table: bool = False) -> list[Metric]:
    """Return the metrics that are asked for, each once and in the order of a scorecard.

    A name is that of a metric, a family or a group, or ``"default"`` or ``"all"``. One string may
    hold several, separated by commas. A function is a user's own metric. The default is larger
    ``for_table``.
    """
    if metrics is None:
        metrics = "default"
    if isinstance(metrics, str) or callable(metrics):
        metrics = [metrics]
    if not isinstance(metrics, Iterable):
        raise InputError(f"metrics must be a name, a function or a list of them, not {metrics!r}.")
    chosen: dict[str, Metric] = {}
    for metric in (row for choice in metrics for row in _meant_by(choice, for_table)):
        if chosen.setdefault(metric.name, metric).source != metric.source:
            raise InputError(
                f"Two of the metrics are called {metric.name!r}. Give each function its own name."
            )
    if not chosen:
        raise InputError(f"metrics is empty. Choose from: {', '.join(sorted(_choices()))}.")
    order = {name: place for place, name in enumerate(METRICS)}
    return sorted(
        chosen.values(),
        key=lambda row: (not row.leads, GROUPS.index(row.group), order.get(row.name, inf)),
    )


@cache
def _choices(for_table: bool = False) -> dict[str, list[Metric]]:
    choices: dict[str, list[Metric]] = {}
    for metric in METRICS.values():
        for key in {metric.name, metric.family, metric.group, "all"}:
            choices.setdefault(key, []).append(metric)
    usual = [row for row in choices["all"] if row.default or (for_table and row.default_for_tables)]
    return choices | {"default": usual}


def _meant_by(choice: Any, for_table: bool) -> list[Metric]:
    if isinstance(choice, Metric) and choice.source:
        return [choice]
    if callable(choice):
        return _of_function(choice)
    keys = [key for word in str(choice).split(",") if (key := word.strip().lower())]
    try:
        return [metric for key in keys for metric in _choices(for_table)[key.replace("-", "_")]]
    except KeyError as unknown:
        names = ", ".join(sorted(_choices()))
        raise InputError(f"There is no metric {unknown!s:.60}. Choose from: {names}.") from None


def _of_function(function: Callable[..., Any]) -> list[Metric]:
    described = function
    while hasattr(described, "func"):  # a partial has no name of its own
        described = described.func
    name = getattr(described, "__name__", type(described).__name__)
    if isinstance(function, DeclaredFunction):
        return [metric.bound_to(function.func, name) for metric in function.metrics]
    if getattr(function, "__module__", "").startswith(f"{__package__}."):
        ours = [row for row in METRICS.values() if row.source == name]
        if ours := ours or _choices().get(name, []):
            return ours
    summary = (inspect.getdoc(described) or "A function of your own").partition("\n")[0]
    return [Metric(meaning=summary.rstrip(".")).bound_to(function, name)]
