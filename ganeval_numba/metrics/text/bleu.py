"""BLEU: how many of a text's n-grams its references hold. Needs the "text" extra."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.core.checks import (
    Seed,
    as_choice,
    as_rng,
)
from ganeval_numba.core.extras import require
from ganeval_numba.core.results import Estimate
from ganeval_numba.metrics.text.checks import (
    References,
    as_references,
    as_texts,
)

# sacreBLEU's other tokenisers download a model or need more packages.
_TOKENIZERS = ("13a", "intl", "zh", "char", "none")
_RESAMPLES = 1000


def bleu(
    references: References,
    candidates: Iterable[str],
    *,
    tokenize: str = "13a",
    lowercase: bool = False,
    rng: Seed = 0,
) -> Estimate:
    """Compute corpus BLEU with sacreBLEU.

    BLEU = 100 · min(1, exp(1 − r / c)) · (p₁p₂p₃p₄)^¼, where pₙ is the share of the candidates'
    n-grams found in their references, and r and c are the total lengths. The range is 0 to 100 and
    higher is better. It is blind to meaning: a paraphrase scores low, and a negation high.
    Origin: Papineni et al. (2002).

    Parameters
    ----------
    references
        For each candidate, its reference or a list of them. (sacreBLEU itself takes the transpose.)
    candidates
        The generated texts.
    tokenize
        sacreBLEU's tokeniser: "13a", "intl", "zh" for Chinese, "char" or "none".
    lowercase
        Ignore letter case.
    rng
        A seed or a Generator, for the interval.

    Returns
    -------
    Estimate
        With a 95 % bootstrap interval over candidates, and sacreBLEU's signature as a note.
    """
    candidates = as_texts(candidates, "candidates")
    wanted = as_references(references, candidates)
    rng = as_rng(rng)
    metric = bleu_metric(tokenize, lowercase)
    scores = [
        metric.corpus_score([text], [[reference] for reference in options])
        for text, options in zip(candidates, wanted, strict=True)
    ]
    counts = np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores], dtype=float)

    def pooled(weights: ArrayLike) -> float:
        length, reference_length, *ngrams = (weights @ counts).astype(int).tolist()
        return metric.compute_bleu(
            ngrams[:4], ngrams[4:], length, reference_length, metric.smooth_method
        ).score

    size = len(candidates)
    interval = None
    if size > 1:
        draws = (
            np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES)
        )
        interval = tuple(np.quantile(list(map(pooled, draws)), [0.025, 0.975]))
    signature = metric.get_signature()
    if len(set(map(len, wanted))) > 1:  # the metric saw one candidate at a time
        signature.update("nrefs", "var")
    notes = [f"sacreBLEU signature: {signature}"]
    if counts[:, -1].sum() == 0:
        notes.append(
            "No candidate has four tokens, so BLEU is 0. For a script without spaces, use "
            "tokenize='zh' or 'char'."
        )
    return Estimate(pooled(np.ones(size)), interval, tuple(notes))


def bleu_metric(tokenize: str, lowercase: bool) -> Any:
    """Return sacreBLEU's scorer, with one of the tokenisers that need no download."""
    as_choice(tokenize, "tokenize", _TOKENIZERS)
    return require("sacrebleu", "text").BLEU(tokenize=tokenize, lowercase=lowercase)
