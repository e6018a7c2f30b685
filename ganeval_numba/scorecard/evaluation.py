"""``evaluate``, ``compare`` and ``compare_methods``: an ``Evaluator`` that is used once."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from ganeval_numba.base.checks import Seed
from ganeval_numba.data.extractors.choice import ExtractorLike
from ganeval_numba.data.loading import Source
from ganeval_numba.data.moments import Moments
from ganeval_numba.metrics.catalogue import MetricChoices
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.evaluator import Evaluator
from ganeval_numba.scorecard.methods import MethodComparison
from ganeval_numba.scorecard.ranking import Comparison


def evaluate(
    real: Source | Moments,
    fake: Source | Moments,
    *,
    metrics: MetricChoices = None,
    train: Source | None = None,
    real_labels: ArrayLike | None = None,
    fake_labels: ArrayLike | None = None,
    probabilities: ArrayLike | None = None,
    target: Hashable = None,
    types: Mapping[Any, str] | None = None,
    ignore: Iterable[str] | None = None,
    scale: str | None = None,
    chain: bool = False,
    extractor: ExtractorLike | None = None,
    n: int | None = None,
    k: int = 5,
    intervals: bool = True,
    floors: bool | None = None,
    rng: Seed = 0,
    progress: bool = False,
    **reading: Any,
) -> Scorecard:
    """Score generated samples against real ones, with intervals and real-against-real floors.

    This is ``Evaluator(real, ...).score(fake, ...)``; :class:`Evaluator` explains the options.

    Examples
    --------
    >>> import ganeval_numba as ge
    >>> real = ge.report_dataset()
    >>> one_mode = ge.GaussianMixture([1], [[0.28, 0.71]], 0.006).sample(4000, rng=0)
    >>> card = ge.evaluate(real, one_mode)
    >>> round(card["recall"].value, 1), card["recall"].status
    (0.5, 'ok')
    """
    evaluator = Evaluator(
        real,
        train,
        metrics,
        intervals,
        floors=floors,
        real_labels=real_labels,
        target=target,
        types=types,
        ignore=ignore,
        scale=scale,
        chain=chain,
        extractor=extractor,
        n=n,
        k=k,
        rng=rng,
        progress=progress,
        **reading,
    )
    return evaluator.score(fake, fake_labels=fake_labels, probabilities=probabilities)


def compare(
    real: Source | Moments,
    models: Mapping[Any, Source | Moments] | Sequence[Source | Moments],
    *,
    metrics: MetricChoices = None,
    train: Source | None = None,
    real_labels: ArrayLike | None = None,
    fake_labels: ArrayLike | Mapping[Any, ArrayLike] | None = None,
    probabilities: Mapping[Any, ArrayLike] | None = None,
    target: Hashable = None,
    types: Mapping[Any, str] | None = None,
    ignore: Iterable[str] | None = None,
    scale: str | None = None,
    chain: bool = False,
    extractor: ExtractorLike | None = None,
    n: int | None = None,
    k: int = 5,
    intervals: bool = True,
    floors: bool | None = None,
    alpha: float = 0.05,
    rng: Seed = 0,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: bool = False,
    **reading: Any,
) -> Comparison:
    """Rank models on each metric, and give the interval of each difference between two of them.

    This is ``Evaluator(real, ...).compare(models, ...)``, and :class:`Evaluator` explains the
    options.

    Examples
    --------
    >>> import ganeval_numba as ge
    >>> real, fake = (ge.report_mixture().sample(500, rng=seed) for seed in (0, 1))
    >>> result = ge.compare(real, {"true": fake, "shifted": fake + 0.2}, metrics="fid")
    >>> result.difference("fid", "true", "shifted").verdict
    'true is better'
    """
    evaluator = Evaluator(
        real,
        train,
        metrics,
        intervals,
        floors=floors,
        real_labels=real_labels,
        target=target,
        types=types,
        ignore=ignore,
        scale=scale,
        chain=chain,
        extractor=extractor,
        n=n,
        k=k,
        rng=rng,
        progress=progress,
        **reading,
    )
    return evaluator.compare(
        models,
        fake_labels=fake_labels,
        probabilities=probabilities,
        alpha=alpha,
        jobs=jobs,
        scheduler=scheduler,
    )


def compare_methods(
    real: Source | Moments,
    methods: Mapping[Any, Sequence[Source | Moments]],
    *,
    metrics: MetricChoices = None,
    fake_labels: ArrayLike | Mapping[Any, Any] | None = None,
    probabilities: Mapping[Any, Sequence[ArrayLike]] | None = None,
    alpha: float = 0.05,
    jobs: int | None = 1,
    scheduler: str | None = None,
    **options: Any,
) -> MethodComparison:
    """Rank training methods by their mean scores, allowing for the spread between their runs.

    This is ``Evaluator(real, ...).compare_methods(methods, ...)``. The other ``options`` are those
    of :class:`Evaluator`, as for :func:`compare`.

    Examples
    --------
    >>> import ganeval_numba as ge
    >>> real, *runs = (ge.report_mixture().sample(300, rng=seed) for seed in range(11))
    >>> methods = {"true": runs[:5], "shifted": [run + 0.2 for run in runs[5:]]}
    >>> result = ge.compare_methods(real, methods, metrics="fid")
    >>> result.difference("fid", "true", "shifted").verdict
    'true is better'
    """
    return Evaluator(real, metrics=metrics, **options).compare_methods(
        methods,
        fake_labels=fake_labels,
        probabilities=probabilities,
        alpha=alpha,
        jobs=jobs,
        scheduler=scheduler,
    )
