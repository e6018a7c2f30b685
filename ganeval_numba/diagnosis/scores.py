"""What the card's scores show, for when the diagnosis' own signs show nothing."""

import math
from collections.abc import Iterable, Mapping

from scipy import special

from ganeval_numba.base.results import Score
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import LEAST_PVALUE, SCORES_LEVEL
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.metrics.declaration import Metric

# A p-value this small bars an all-clear, though it is too large for a finding.
_DOUBTFUL = 0.01
# A floor is as noisy as a score or more, since it has fewer rows, and comes with no interval.
_FLOOR_NOISE = math.sqrt(2)


def read_scores(
    scores: Mapping[str, Score], metrics: Iterable[Metric]
) -> tuple[list[Finding], list[str]]:
    """Return a finding if scores show a fault beyond chance, and else those that suggest one."""
    judged = [
        (*verdict, metric)
        for metric in metrics
        if metric.name in scores and (verdict := _judge(metric, scores[metric.name]))
    ]
    judged.sort(key=lambda each: each[0])
    clear = [text for pvalue, text, _ in judged if pvalue * len(judged) <= SCORES_LEVEL]
    if clear:
        evidence = (
            f"The scores show a difference, though not where it lies: {words.listed(clear, 3)}."
        )
        return [Finding("different", evidence, LEAST_PVALUE)], []
    doubtful = [text for pvalue, text, _ in judged if pvalue <= _DOUBTFUL]
    return [], [f"On the card, {words.listed(doubtful, 3)}."] if doubtful else []


def _judge(metric: Metric, score: Score) -> tuple[float, str] | None:
    """Return the chance that a perfect model scores as badly, and the score in words."""
    if score.pvalue is not None:
        return score.pvalue, f"{metric.name} has a p-value of {score.pvalue:.2g}"
    if score.floor is None or score.interval is None or score.status == "unreliable":
        return None
    gap = score.value - score.floor
    is_better = {"lower": gap < 0, "higher": gap > 0, "match": False}[metric.direction]
    low, high = score.interval
    # An interval that a bound cuts short says how noisy the score is only on its other side.
    error = max(high - score.value, score.value - low) / 1.96
    if is_better or not 0 < error < math.inf or not math.isfinite(gap):
        return 1.0, ""
    strength = abs(gap) / (error * math.hypot(1, 0 if metric.floor_is_exact else _FLOOR_NOISE))
    text = (
        f"{metric.name} is {score.value:.4g} ({low:.4g} to {high:.4g}) where real rows score "
        f"{score.floor:.4g}"
    )
    # Errors are themselves estimated, so their tails are taken to be Student's.
    return 2 * float(special.stdtr(20, -strength)), text
