"""BLEU: how many of a text's n-grams its references hold. Needs the "text" extra."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import Seed, as_choice, as_count, as_rng, check_functions
from ganeval_numba.base.errors import InputError, require
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, ShowsAsText, Status
from ganeval_numba.metrics.text.words import (
    BY_CHARACTER,
    References,
    as_references,
    as_texts,
    has_two_encodings,
    has_uncut_clauses,
    has_unspaced_script,
    is_only_chinese,
    words,
)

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


#: ROUGE-L fills a table with one cell for each pair of words.
MAX_WORD_PAIRS = 25_000_000


@dataclass(frozen=True)
class RougeScores(ShowsAsText):
    """Mean ROUGE scores, each between 0 and 1.

    Attributes
    ----------
    rouge1, rouge2
        The overlap of words, and of pairs of adjacent words.
    rouge_l
        The overlap of the longest common subsequence.
    rouge_lsum
        The summary-level form, which joins those of all the sentences. As in rouge-score, a
        sentence is a line of the text, so put line breaks between sentences.
    """

    rouge1: Estimate
    rouge2: Estimate
    rouge_l: Estimate
    rouge_lsum: Estimate

    def __str__(self) -> str:
        scores = {"1": self.rouge1, "2": self.rouge2, "L": self.rouge_l, "Lsum": self.rouge_lsum}
        lines = [f"ROUGE-{name} {score:.4g}" for name, score in scores.items()]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.rouge1.notes)])


def rouge(
    references: References,
    candidates: Iterable[str],
    *,
    measure: str = "fmeasure",
    stem: bool = False,
    tokenize: Callable[[str], list[str]] | None = None,
    progress: bool = False,
) -> RougeScores:
    """Compute ROUGE-1, ROUGE-2, ROUGE-L and ROUGE-Lsum with rouge-score.

    Precision is the overlap over the candidate's length, recall is the overlap over the
    reference's, and the F-measure is their harmonic mean. The range is 0 to 1 and higher is better.
    Like BLEU, it is blind to meaning. Origin: Lin (2004).

    Parameters
    ----------
    references
        For each candidate, its reference or a list, of which the best by F-measure counts.
    candidates
        The generated texts.
    measure
        "fmeasure", "precision" or "recall".
    stem
        Apply Porter's stemmer to English words.
    tokenize
        A function from a text to its tokens, such as ``str.split``. The default is rouge-score's
        own for a to z and digits. That one drops other letters, so here words of any script are
        kept whole, and a script without spaces is cut into characters.
    progress
        Show a progress bar.

    Returns
    -------
    RougeScores
        Means over candidates, each with a 95 % t interval.
    """
    candidates = as_texts(candidates, "candidates")
    wanted = as_references(references, candidates)
    as_choice(measure, "measure", ("fmeasure", "precision", "recall"))
    if stem and tokenize is not None:
        raise InputError("stem applies only to the default tokeniser. Stem inside tokenize.")
    notes = []
    if tokenize is None:
        tokenize, notes = _default_tokenizer(stem), _script_notes([*candidates, *chain(*wanted)])
    check_functions(tokenize=tokenize)
    kinds = ["rouge1", "rouge2", "rougeL"]
    # Texts are tokenised here, to check their size, so the scorer is handed lists of tokens.
    scorer = require("rouge_score.rouge_scorer", "text").RougeScorer(
        kinds, tokenizer=SimpleNamespace(tokenize=list)
    )
    by_lines = type(scorer)(["rougeLsum"], tokenizer=SimpleNamespace(tokenize=tokenize))
    values = np.empty((len(kinds) + 1, len(candidates)))
    as_cut, wordless = [], 0
    for row, text in enumerate(progress_bar(candidates, label="ROUGE", enabled=progress)):
        tokens, options = tokenize(text), [tokenize(option) for option in wanted[row]]
        if len(tokens) * max(map(len, options)) > MAX_WORD_PAIRS:
            raise InputError(
                f"candidates[{row}] and its reference are too long for ROUGE-L: their word counts "
                f"multiply to over {MAX_WORD_PAIRS:,}. Score them in sections."
            )
        as_cut += [" ".join(map(str, own)) for own in (tokens, *options)]
        wordless += not any(map(len, options))
        best = scorer.score_multi(options, tokens)
        has_lines = any("\n" in each for each in (text, *wanted[row]))
        summary = (
            by_lines.score_multi(wanted[row], text)["rougeLsum"] if has_lines else best["rougeL"]
        )
        values[:, row] = [getattr(each, measure) for each in (*map(best.get, kinds), summary)]
    if wordless:
        notes.append(f"The tokeniser found no word in {wordless:,} references, which score 0.")
    if uncut := has_uncut_clauses(as_cut):
        notes.append("tokenize does not suit these texts: it leaves whole clauses as one token.")
    status: Status = "unreliable" if uncut or 2 * wordless > len(wanted) else "ok"
    means = (mean_estimate(row, bounds=(0, 1)) for row in values)
    return RougeScores(*(mean.noted(*notes, status=status) for mean in means))


def _default_tokenizer(stem: bool) -> Callable[[str], list[str]]:
    english = require("rouge_score.tokenizers", "text").DefaultTokenizer(use_stemmer=stem).tokenize

    def tokenize(text: str) -> list[str]:
        pieces = [text] if text.isascii() else words(text)
        return [*chain(*(english(piece) if piece.isascii() else [piece] for piece in pieces))]

    return tokenize


def _script_notes(texts: list[str]) -> list[str]:
    if all(text.isascii() or "".join(words(text)).isascii() for text in texts):
        return []
    kept = "Letters outside a to z were kept. rouge-score drops them, and so gives other values."
    return [kept, BY_CHARACTER] if has_unspaced_script(texts) else [kept]
