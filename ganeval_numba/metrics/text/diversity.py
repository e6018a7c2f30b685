"""How much generated texts repeat one another. Needs the "text" extra."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ganeval_numba.base.checks import as_count
from ganeval_numba.base.errors import InputError, require
from ganeval_numba.base.results import Estimate
from ganeval_numba.metrics.text.bleu import Scorer
from ganeval_numba.metrics.text.checks import (
    as_texts,
)

_LONGEST_NGRAM = 100


def self_bleu(
    texts: Iterable[str], *, n: int = 4, tokenize: str | None = None, lowercase: bool = False
) -> Estimate:
    """Measure how much generated texts repeat one another.

    This is the mean sentence BLEU of each text, with all the others as its references. The range
    is 0 to 100; lower is more diverse, and the real texts' own value is the one to aim for. It
    rises with the number of texts, and nonsense scores well. Origin: Zhu et al. (2018), *Texygen*.

    The value equals that of sacreBLEU's ``sentence_bleu`` on every text, in linear time.

    Parameters
    ----------
    texts
        At least two texts.
    n
        The longest n-grams that count, as in Self-BLEU-2 to Self-BLEU-5.
    tokenize, lowercase
        As in :func:`bleu`.
    """
    texts = as_texts(texts, "texts", minimum=2)
    n = as_count(n, "n", maximum=_LONGEST_NGRAM)
    scorer = Scorer.suiting(texts, tokenize, lowercase)
    ngrams, lengths = zip(*(_ngrams(scorer.metric, text, 1, n) for text in texts), strict=True)
    # The most that any *other* text holds of an n-gram is its largest count or its second largest.
    largest: dict[tuple[str, ...], list[int]] = defaultdict(lambda: [0, 0])
    for counter in ngrams:
        for ngram, count in counter.items():
            largest[ngram] = sorted([*largest[ngram], count])[1:]
    by_length = sorted(lengths)
    scores = []
    for counter, length in zip(ngrams, lengths, strict=True):
        found, totals = [0] * n, [0] * n
        for ngram, count in counter.items():
            totals[len(ngram) - 1] += count
            found[len(ngram) - 1] += min(count, largest[ngram][0])
        own = bisect_left(by_length, length)
        neighbours = by_length[max(own - 1, 0) : own] + by_length[own + 1 : own + 2]
        closest = min((abs(other - length), other) for other in neighbours)[1]
        scores.append(scorer.score(found, totals, length, closest, short=True))
    note = f"Self-BLEU rises with the number of texts: compare only with sets of {len(texts):,}."
    return scorer.qualified(Estimate(math.fsum(scores) / len(scores), notes=(note,)))


def distinct_n(
    texts: Iterable[str], *, n: int = 2, tokenize: str | None = None, lowercase: bool = False
) -> Estimate:
    """Return the number of different n-grams in the texts over the number of all their n-grams.

    The range is 0 to 1 and higher is more diverse. It falls with the amount of text, and nonsense
    scores well. Origin: Li et al. (2016).

    Parameters
    ----------
    texts
        The generated texts.
    n
        The tokens in an n-gram.
    tokenize, lowercase
        As in :func:`bleu`.
    """
    texts, n = as_texts(texts, "texts"), as_count(n, "n")
    scorer = Scorer.suiting(texts, tokenize, lowercase)
    ngrams: Counter[tuple[str, ...]] = Counter()
    for text in texts:
        ngrams.update(_ngrams(scorer.metric, text, n, n)[0])
    if not ngrams:
        raise InputError(f"No text has {n} tokens. Lower n, or choose another tokenize.")
    note = (
        "Distinct-n falls as text is added, so compare it only with sets of about as many "
        f"n-grams ({ngrams.total():,})."
    )
    return scorer.qualified(Estimate(len(ngrams) / ngrams.total(), notes=(note,)))


def _ngrams(metric: Any, text: str, shortest: int, longest: int) -> tuple[Any, int]:
    """Return the counts of a text's n-grams and its length, as sacreBLEU sees them."""
    tokens = metric.tokenizer((text.lower() if metric.lowercase else text).rstrip())
    helpers = require("sacrebleu.metrics.helpers", "text")
    return helpers.extract_all_word_ngrams(tokens, shortest, longest)
