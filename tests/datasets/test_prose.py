from itertools import pairwise

import pytest

from ganeval_numba.base.errors import InputError
from ganeval_numba.datasets.prose import markov_sentences, scipy_articles

TRAINING = ["The cat sat on the mat.", "A dog sat by the door."]


def test_articles_hold_plenty_of_plain_sentences_and_repeat_none():
    texts = [text for article in scipy_articles() for text in (article.summary, *article.sentences)]
    assert len(set(texts)) == len(texts) > 500
    assert all(text.endswith(".") and "`" not in text for text in texts)


def test_a_first_order_chain_recombines_only_pairs_that_it_saw():
    samples = markov_sentences(TRAINING, 200)
    seen = {pair for text in TRAINING for pair in pairwise(text.split())}
    assert {pair for text in samples for pair in pairwise(text.split())} == seen
    assert len(set(samples)) == 8


def test_a_long_memory_copies_and_no_memory_starts_anywhere():
    assert set(markov_sentences(TRAINING, 50, order=3)) == set(TRAINING)
    assert len({text.split()[0] for text in markov_sentences(TRAINING, 200, order=0)}) == 10


def test_empty_training_text_is_refused():
    with pytest.raises(InputError, match="no words"):
        markov_sentences([" "], 1)
