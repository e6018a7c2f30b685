"""BLEU: how many of a text's n-grams its references hold. Needs the "text" extra."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import Seed, as_choice, as_rng
from ganeval_numba.base.errors import require
from ganeval_numba.base.results import Estimate
from ganeval_numba.metrics.text.checks import (
    References,
    as_references,
    as_texts,
)
from ganeval_numba.metrics.text.words import has_two_encodings, has_uncut_clauses, is_only_chinese

# sacreBLEU's other tokenisers download a model or need more packages.
_TOKENIZERS = ("13a", "intl", "zh", "char", "none")
_RESAMPLES = 1000
_TWO_ENCODINGS = (
    "Some accented letters are encoded in two ways, so words that look equal count as different. "
    "Apply unicodedata.normalize('NFC', text) to every text first."
)


def bleu(
    references: References,
    candidates: Iterable[str],
    *,
    tokenize: str | None = None,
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
        sacreBLEU's tokeniser: "13a", "intl", "zh" for Chinese, "char" or "none". By default it
        is "13a", or for a script without spaces "zh" or "char". One that leaves whole clauses as
        tokens makes the result unreliable.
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
    scorer = Scorer.suiting([*candidates, *chain(*wanted)], tokenize, lowercase)
    metric = scorer.metric
    scores = [
        metric.corpus_score([text], [[reference] for reference in options])
        for text, options in zip(candidates, wanted, strict=True)
    ]
    counts = np.array([[s.sys_len, s.ref_len, *s.counts, *s.totals] for s in scores], dtype=float)

    def pooled(weights: ArrayLike) -> float:
        length, reference_length, *ngrams = (weights @ counts).astype(int).tolist()
        return scorer.score(ngrams[:4], ngrams[4:], length, reference_length)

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
        notes.append("No candidate has four tokens, so BLEU is 0. Use rouge for texts so short.")
    return scorer.qualified(Estimate(pooled(np.ones(size)), interval, tuple(notes)))


@dataclass(frozen=True)
class Scorer:
    """sacreBLEU's ``metric``, and what a reader must know about its tokeniser."""

    metric: Any
    notes: tuple[str, ...] = ()
    suits: bool = True

    @classmethod
    def suiting(cls, texts: list[str], tokenize: str | None, lowercase: bool) -> "Scorer":
        """Take the tokeniser that is asked for and check it, or choose one for these texts."""
        needed = "13a"
        if has_uncut_clauses(texts):
            needed = "zh" if is_only_chinese(texts) else "char"
        chosen = needed if tokenize is None else as_choice(tokenize, "tokenize", _TOKENIZERS)
        metric = require("sacrebleu", "text").BLEU(tokenize=chosen, lowercase=lowercase)
        notes = (_TWO_ENCODINGS,) * has_two_encodings(texts)
        if needed == "13a":
            return cls(metric, notes)
        cause = "The texts have no spaces between their words, so"
        if tokenize is None:
            note = f"{cause} tokenize={chosen!r} was used: tokens are characters."
            return cls(metric, (note, *notes))
        if has_uncut_clauses(map(metric.tokenizer, texts)):
            note = f"{cause} the tokeniser {chosen!r} does not suit them. Use tokenize={needed!r}."
            return cls(metric, (note, *notes), suits=False)
        return cls(metric, notes)

    def score(
        self, found: list[int], totals: list[int], length: int, wanted: int, *, short: bool = False
    ) -> float:
        """Return BLEU from counts of n-grams; with ``short``, only of the orders that occur."""
        result = self.metric.compute_bleu(
            found,
            totals,
            length,
            wanted,
            self.metric.smooth_method,
            effective_order=short,
            max_ngram_order=len(totals),
        )
        return min(result.score, 100.0)  # exp(log(100)) rounds up

    def qualified(self, estimate: Estimate) -> Estimate:
        """Add the notes on the tokeniser to a result."""
        return estimate.noted(*self.notes, status="ok" if self.suits else "unreliable")
