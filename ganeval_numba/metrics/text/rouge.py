"""ROUGE: how much of a text's reference it recalls. Needs the "text" extra."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from types import SimpleNamespace

import numpy as np

from ganeval_numba.base.checks import as_choice, check_functions
from ganeval_numba.base.errors import InputError, require
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, ShowsAsText, Status
from ganeval_numba.metrics.text.checks import (
    References,
    as_references,
    as_texts,
)
from ganeval_numba.metrics.text.words import (
    BY_CHARACTER,
    has_uncut_clauses,
    has_unspaced_script,
    words,
)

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
    """

    rouge1: Estimate
    rouge2: Estimate
    rouge_l: Estimate

    def __str__(self) -> str:
        scores = {"1": self.rouge1, "2": self.rouge2, "L": self.rouge_l}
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
    """Compute ROUGE-1, ROUGE-2 and ROUGE-L with rouge-score.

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
    values = np.empty((len(kinds), len(candidates)))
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
        values[:, row] = [getattr(best[kind], measure) for kind in kinds]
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
