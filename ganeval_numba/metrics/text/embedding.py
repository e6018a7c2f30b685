"""How far generated texts lie from their references in meaning."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import as_array, as_sample_pair, as_samples, check_functions
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.results import Estimate
from ganeval_numba.metrics.text.checks import (
    as_texts,
    check_paired,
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
