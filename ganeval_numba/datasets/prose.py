"""Real text that needs no download, and the simplest generator of more."""

import importlib
import inspect
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ganeval_numba.base.checks import Seed, as_count, as_rng
from ganeval_numba.base.errors import InputError

_MODULES = (
    "integrate", "interpolate", "linalg", "ndimage", "optimize", "signal", "sparse.csgraph",
    "spatial", "special", "stats",
)  # fmt: skip
# Plain words only, which leaves out formulas, code and citations.
_SENTENCE = re.compile(r"[A-Z][a-z]*,?(?: [A-Za-z0-9(][A-Za-z0-9'-]*[),;]{0,2}){3,50}\.")
_LONGEST_SAMPLE = 60


@dataclass(frozen=True)
class Article:
    """A docstring: the summary that its authors put first, and the sentences that follow."""

    summary: str
    sentences: tuple[str, ...]


def scipy_articles() -> list[Article]:
    """Return the prose of the installed SciPy's docstrings, with no sentence repeated."""
    articles, seen = [], set()
    for name in _MODULES:
        module = importlib.import_module(f"scipy.{name}")
        for member in sorted(module.__all__):
            docstring = inspect.getdoc(vars(module).get(member)) or ""
            first, _, rest = docstring.partition("\n\n")
            summary = " ".join(first.split())
            if summary in seen or not _SENTENCE.fullmatch(summary):
                continue
            seen.add(summary)
            sentences = [one for one in dict.fromkeys(_sentences(rest)) if one not in seen]
            seen.update(sentences)
            if sentences:
                articles.append(Article(summary, tuple(sentences)))
    return articles


def _sentences(docstring: str) -> list[str]:
    # Examples and the array API section are boilerplate; indented lines are parameters or code.
    body = re.split(r"Examples\n---|\*\*Array API", docstring)[0]
    prose = re.sub(r"(?m)^(?: .*|.*\n-{3,})$", "", body)
    pieces = (
        piece
        for paragraph in prose.split("\n\n")
        for piece in re.split(r"(?<=\.) ", " ".join(paragraph.split()))
    )
    return [piece for piece in pieces if _SENTENCE.fullmatch(piece)]


def markov_sentences(
    training: Sequence[str], n: int, *, order: int = 1, rng: Seed = 0
) -> list[str]:
    """Sample ``n`` sentences, drawing each word as it follows the last ``order`` in ``training``.

    Order 0 gives a bag of words. As the order grows, the samples become copies of the training set.
    """
    n, order, rng = as_count(n, "n"), as_count(order, "order", minimum=0), as_rng(rng)
    start = ("",) * order
    followers = defaultdict(list)
    for sentence in training:
        padded = (*start, *sentence.split())
        for position, word in enumerate(padded[order:]):
            followers[padded[position : position + order]].append(word)
    if not followers:
        raise InputError("training holds no words.")
    samples = []
    for _ in range(n):
        words = list(start)
        while len(words) < order + _LONGEST_SAMPLE:
            options = followers.get(tuple(words[len(words) - order :]))
            if not options:
                break
            words.append(options[rng.integers(len(options))])
            if words[-1].endswith("."):
                break
        samples.append(" ".join(words[order:]))
    return samples
