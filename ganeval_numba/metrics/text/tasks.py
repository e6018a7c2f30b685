"""Scores that put a text model, given as a function, to work."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import (
    Seed,
    as_array,
    as_count,
    as_number,
    as_rng,
    as_samples,
    check_functions,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate
from ganeval_numba.data.sets import as_sample_pair
from ganeval_numba.metrics.text.overlap import bleu
from ganeval_numba.metrics.text.words import (
    BY_CHARACTER,
    References,
    as_list,
    as_references,
    as_texts,
    check_paired,
    has_unspaced_script,
    words_and_numbers,
)


def embedding_distance(
    references: Any, candidates: Any, *, embed: Callable[[list[str]], ArrayLike] | None = None
) -> Estimate:
    """Return the mean cosine distance between each candidate's embedding and its reference's.

    The distance is 1 − a·b / (‖a‖‖b‖). The range is 0 to 2 and lower is better. It sees through
    paraphrase but often misses a negation or a wrong number, and values from different embedding
    models do not compare. For texts that are not in pairs, use the scorecard. Source: Beigy's
    lecture (2024).

    Parameters
    ----------
    references, candidates
        Embeddings of shape (rows, features), paired by row; or texts, if ``embed`` is given.
    embed
        A function from a list of texts to their embeddings, such as
        ``load_extractor("sentence-transformers/all-MiniLM-L6-v2")``.

    Returns
    -------
    Estimate
        With a 95 % t interval over pairs.
    """
    if embed is not None:
        check_functions(embed=embed)
        texts = as_texts(references, "references"), as_texts(candidates, "candidates")
        check_paired(references=texts[0], candidates=texts[1])
        references, candidates = map(embed, texts)
        check_paired(texts=texts[0], embeddings=as_samples(references, "embed's output"))
    elif isinstance(next(iter(as_array(references, "references").flat), None), str):
        raise InputError("references holds texts. Pass embed, or embeddings in their place.")
    names = ("references", "candidates")
    first, second = as_sample_pair(references, candidates, min_rows=1, names=names)
    check_paired(references=first, candidates=second)
    if first.shape[1] == 1:
        raise InputError("Embeddings need shape (texts, features). Put a single one in a list.")
    directions = []
    for name, vectors in zip(names, (first, second), strict=True):
        peaks = np.abs(vectors).max(axis=1, keepdims=True)
        if not peaks.all():
            raise InputError(f"{name}[{peaks.argmin()}] has a zero embedding, so no direction.")
        scaled = vectors / peaks  # so that the norm can neither overflow nor underflow
        directions.append(scaled / np.linalg.norm(scaled, axis=1, keepdims=True))
    # Half the squared chord is the cosine distance, and is exactly 0 for equal directions.
    distances = np.sum((directions[0] - directions[1]) ** 2, axis=1) / 2
    note = "Values from different embedding models do not compare."
    return mean_estimate(distances, bounds=(0, 2), notes=(note,))


def word_overlap(first: str, second: str) -> float:
    """Return the F-measure of two texts' words, in any case and order; 0 if either has none."""
    ours, theirs = Counter(words_and_numbers(first)), Counter(words_and_numbers(second))
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)


def summary_stability(
    documents: Iterable[Iterable[str]],
    summarise: Callable[[str], str],
    *,
    permutations: int = 5,
    similarity: Callable[[str, str], float] = word_overlap,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Measure how little a summary changes when the parts of its document are shuffled.

    This is the mean similarity between the summary of a document and those of random orders of its
    parts. With the default similarity the range is 0 to 1, and higher is more stable. A summariser
    that ignores its input is perfectly stable, and order does matter in a story or an argument.
    Source: Beigy's lecture (2024).

    Parameters
    ----------
    documents
        Each document as a list of two or more sentences or paragraphs, to be joined with spaces.
    summarise
        A function from a text to its summary.
    permutations
        Random orders for each document, none of them the original.
    similarity
        A function of two summaries; by default the F-measure of their words.
    rng
        A seed or a Generator.
    progress
        Show a progress bar.

    Returns
    -------
    Estimate
        With a 95 % t interval over documents.
    """
    check_functions(summarise=summarise, similarity=similarity)
    checked = [
        as_texts(parts, f"documents[{row}]", minimum=2)
        for row, parts in enumerate(as_list(documents, "documents"))
    ]
    permutations, rng = as_count(permutations, "permutations"), as_rng(rng)
    compared = []
    for parts in progress_bar(checked, label="Summaries", enabled=progress):
        orders = [parts, *(_reordered(parts, rng) for _ in range(permutations))]
        original, *others = as_texts((summarise(" ".join(order)) for order in orders), "summaries")
        compared.append([(original, other) for other in others])
    return _over_documents(compared, similarity)


def answer_agreement(
    sources: Iterable[str],
    summaries: Iterable[str],
    questions: Iterable[Iterable[str]],
    answer: Callable[[str, str], str],
    *,
    similarity: Callable[[str, str], float] = word_overlap,
    progress: bool = False,
) -> Estimate:
    """Measure whether a summary answers questions as its source does.

    This is the similarity of the two answers, averaged over a document's questions and then over
    documents. With the default similarity the range is 0 to 1, higher is better, and an empty
    answer scores 0. It sees only what is asked, and only as well as the answering model reads.
    Source: Beigy's lecture (2024).

    Parameters
    ----------
    sources, summaries
        The texts, paired by position.
    questions
        A list of questions for each source.
    answer
        A function from a question and a text to the answer found in that text.
    similarity
        A function of two answers; by default the F-measure of their words.
    progress
        Show a progress bar.

    Returns
    -------
    Estimate
        With a 95 % t interval over documents.
    """
    check_functions(answer=answer, similarity=similarity)
    sources, summaries = as_texts(sources, "sources"), as_texts(summaries, "summaries")
    asked = [
        as_texts(own, f"questions[{row}]")
        for row, own in enumerate(as_list(questions, "questions"))
    ]
    check_paired(sources=sources, summaries=summaries, questions=asked)
    compared = []
    for row in progress_bar(range(len(sources)), label="Questions", enabled=progress):
        expected, found = (
            as_texts((answer(question, text) for question in asked[row]), "answers")
            for text in (sources[row], summaries[row])
        )
        compared.append(list(zip(expected, found, strict=True)))
    return _over_documents(compared, similarity)


def captioning_bleu(
    references: References,
    images: Iterable[Any],
    caption: Callable[[Any], str],
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Caption generated images, and score the captions against what each was meant to show.

    The result is :func:`bleu`: 0 to 100, higher is better. It is blind to whatever the captioner
    does not mention; that model's score on real images is the ceiling. Source: Beigy's lecture
    (2024).

    Parameters
    ----------
    references
        For each image, the prompt that it was generated from, or a list of acceptable captions.
    images
        The generated images, in any form that ``caption`` takes.
    caption
        A function from one image to its caption.
    tokenize, lowercase, rng
        As in :func:`bleu`.
    progress
        Show a progress bar.
    """
    check_functions(caption=caption)
    images = as_list(images, "images")
    wanted = as_references(references, images)
    captions = map(caption, progress_bar(images, label="Captions", enabled=progress))
    return bleu(
        wanted, as_texts(captions, "captions"), tokenize=tokenize, lowercase=lowercase, rng=rng
    )


def _reordered(parts: list[str], rng: np.random.Generator) -> list[str]:
    # The original order would agree with itself, and so flatter a summariser on short documents.
    while True:
        order = rng.permutation(len(parts))
        if (np.diff(order) < 0).any():
            return [parts[index] for index in order]


def _over_documents(
    compared: list[list[tuple[str, str]]], similarity: Callable[[str, str], float]
) -> Estimate:
    """Average the similarity of pairs of texts within each document, and then over documents."""
    scores = [
        [as_number(similarity(*pair), "similarity's result") for pair in pairs]
        for pairs in compared
    ]
    means = np.array(list(map(np.mean, scores)))
    if similarity is not word_overlap:
        return mean_estimate(means)
    texts = [text for pairs in compared for pair in pairs for text in pair]
    notes = [BY_CHARACTER] if has_unspaced_script(texts) else []
    if wordless := sum(bool(text.strip()) and not words_and_numbers(text) for text in texts):
        notes.append(f"{wordless:,} texts hold only symbols, and score 0. Pass a similarity.")
    return mean_estimate(means, bounds=(0, 1), notes=notes)
