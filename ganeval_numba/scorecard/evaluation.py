"""``evaluate``, ``compare`` and ``compare_methods``: an ``Evaluator`` that is used once."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import Any

from numpy.typing import ArrayLike

from ganeval_numba.data.loading import Source
from ganeval_numba.data.moments import Moments
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.evaluator import Evaluator
from ganeval_numba.scorecard.methods import MethodComparison
from ganeval_numba.scorecard.ranking import Comparison


def evaluate(
    real: Source | Moments,
    fake: Source | Moments,
    *,
    fake_labels: ArrayLike | None = None,
    probabilities: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    name: str = "fake",
    **options: Any,
) -> Scorecard:
    """Score generated samples against real ones, with intervals and real-against-real floors.

    This is ``Evaluator(real, ...).score(fake, ...)``; :class:`Evaluator` explains the options,
    such as ``metrics``, ``train``, ``given``, ``sequence`` and ``types``.

    Examples
    --------
    >>> import ganeval_numba as ge
    >>> real = ge.report_dataset()
    >>> one_mode = ge.GaussianMixture([1], [[0.28, 0.71]], 0.006).sample(4000, rng=0)
    >>> card = ge.evaluate(real, one_mode)
    >>> round(card["recall"].value, 1), card["recall"].status
    (0.5, 'ok')
    """
    known: dict[str, Any] = {
        "fake_labels": fake_labels,
        "probabilities": probabilities,
        "weights": weights,
    }
    return Evaluator(real, **options).score(fake, name=name, **known)


def compare(
    real: Source | Moments,
    models: Mapping[Any, Source | Moments] | Sequence[Source | Moments],
    **options: Any,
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
    judging = _taken(options, Evaluator.compare)
    return Evaluator(real, **options).compare(models, **judging)


def compare_methods(
    real: Source | Moments,
    methods: Mapping[Any, Sequence[Source | Moments]],
    **options: Any,
) -> MethodComparison:
    """Rank training methods by their mean scores, allowing for the spread between their runs.

    This is ``Evaluator(real, ...).compare_methods(methods, ...)``. :class:`Evaluator` explains the
    options.

    Examples
    --------
    >>> import ganeval_numba as ge
    >>> real, *runs = (ge.report_mixture().sample(300, rng=seed) for seed in range(11))
    >>> methods = {"true": runs[:5], "shifted": [run + 0.2 for run in runs[5:]]}
    >>> result = ge.compare_methods(real, methods, metrics="fid")
    >>> result.difference("fid", "true", "shifted").verdict
    'true is better'
    """
    judging = _taken(options, Evaluator.compare_methods)
    return Evaluator(real, **options).compare_methods(methods, **judging)


def _taken(options: dict[str, Any], method: Callable[..., Any]) -> dict[str, Any]:
    """Move those of the options that ``method`` takes into a dictionary of their own."""
    return {key: options.pop(key) for key in signature(method).parameters if key in options}
