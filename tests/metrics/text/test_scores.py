import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cosine

import ganeval_numba as ge
from ganeval_numba.base.errors import InputError
from ganeval_numba.metrics import bleu, distinct_n, embedding_distance, rouge, self_bleu

sacrebleu = pytest.importorskip("sacrebleu", reason="needs the text extra")

WORDS = st.sampled_from(["a", "A", "cat", "sat,", "on."])
TEXTS = st.lists(WORDS, max_size=9).map(" ".join)
FILLED = st.lists(WORDS, min_size=1, max_size=9).map(" ".join)


def test_bleu_by_hand():
    score = bleu(["a b c d e f g"], ["a b c d e x"])
    precisions = 5 / 6 * 4 / 5 * 3 / 4 * 2 / 3
    assert score.value == pytest.approx(100 * np.exp(1 - 7 / 6) * precisions**0.25)
    assert score.interval is None


@given(st.lists(st.tuples(st.lists(FILLED, min_size=1, max_size=2), TEXTS), min_size=1, max_size=5))
def test_bleu_and_its_signature_equal_sacrebleus_with_ragged_references(pairs):
    references, candidates = zip(*pairs, strict=True)
    streams = [[(*own, None)[index] for own in references] for index in range(2)]
    metric = sacrebleu.BLEU()
    score = bleu(references, candidates)
    assert score.value == pytest.approx(metric.corpus_score(candidates, streams).score)
    assert str(metric.get_signature()) in score.notes[0]


def test_bleus_interval_is_as_wide_as_sacrebleus():
    rng = np.random.default_rng(0)
    words = rng.integers(50, size=(200, 12))
    changed = np.where(rng.random(words.shape) < 0.2, 99, words)
    references, candidates = ([" ".join(map(str, row)) for row in x] for x in (words, changed))
    peer = sacrebleu.BLEU().corpus_score(candidates, [references], n_bootstrap=1000)
    low, high = bleu(pd.Series(references), iter(candidates)).interval
    assert low < peer.score < high
    assert (high - low) / 2 == pytest.approx(peer._ci, rel=0.15)


@given(st.lists(TEXTS, min_size=2, max_size=6), st.booleans())
def test_self_bleu_equals_sentence_bleu_against_all_other_texts(texts, lowercase):
    expected = [
        sacrebleu.sentence_bleu(text, texts[:row] + texts[row + 1 :], lowercase=lowercase).score
        for row, text in enumerate(texts)
    ]
    assert self_bleu(texts, lowercase=lowercase).value == pytest.approx(np.mean(expected))


@given(st.lists(TEXTS, min_size=2, max_size=6), st.sampled_from([1, 2, 5]))
def test_self_bleu_of_any_order_equals_sacrebleus(texts, n):
    metric = sacrebleu.BLEU(max_ngram_order=n, effective_order=True)
    expected = [
        metric.sentence_score(text, texts[:row] + texts[row + 1 :]).score
        for row, text in enumerate(texts)
    ]
    assert self_bleu(texts, n=n).value == pytest.approx(np.mean(expected))


def test_equal_texts_score_exactly_100():
    texts = ["the cat sat on the mat"] * 3
    assert bleu(texts, texts).interval == (100, 100)
    assert bleu(texts, texts).value == self_bleu(texts).value == 100


def test_distinct_n_counts_within_texts_only():
    assert distinct_n(["a b a b", "b a"]).value == 2 / 4
    assert distinct_n(["a A", "b"], n=1, lowercase=True).value == 2 / 3


def test_rouge_by_hand():
    scores = rouge(["the cat sat down"], ["Sat the cat"])
    assert scores.rouge1.value == pytest.approx(6 / 7)
    assert scores.rouge2.value == pytest.approx(2 / 5)
    assert scores.rouge_l.value == pytest.approx(4 / 7)
    assert rouge(["the cat sat down"], ["sat the cat"], measure="recall").rouge1.value == 3 / 4
    assert rouge([["a dog", "cats running"]], ["cat runs"], stem=True).rouge2.value == 1


@given(st.integers(0, 99), st.sampled_from([1e-200, 1, 1e200]))
def test_embedding_distance_is_the_mean_cosine_distance_at_any_scale(seed, scale):
    first, second = np.random.default_rng(seed).normal(size=(2, 6, 4))
    expected = np.mean(list(map(cosine, first, second)))
    assert embedding_distance(scale * first, second).value == pytest.approx(expected)
    assert embedding_distance(first, first).value == 0


def test_embedding_distance_embeds_texts():
    def embed(texts):
        return [[text.count("a"), text.count("b")] for text in texts]

    assert embedding_distance(["a", "ab"], ["b", "ba"], embed=embed).value == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bleu("the cat", "the cat"), "must be a list"),
        (lambda: bleu([["a", "b"]], ["a", "b"]), "lengths differ"),
        (lambda: bleu(["a"], [float("nan")]), r"candidates\[0\] must be a string"),
        (lambda: bleu([" "], ["a"]), "empty text"),
        (lambda: bleu(["a"], ["a"], tokenize="flores200"), "tokenize must be"),
        (lambda: rouge(["a " * 6000], ["a " * 6000]), "too long"),
        (lambda: rouge(["a"], ["a"], stem=True, tokenize=str.split), "default tokeniser"),
        (lambda: rouge(["a"], ["a"], tokenize="13a"), "tokenize must be a function"),
        (lambda: embedding_distance(["a"], ["b"], embed="a/model"), "embed must be a function"),
        (lambda: embedding_distance(["a"], ["b"], embed=lambda _: None), "embed's output"),
        (lambda: embedding_distance([0.6, 0.8], [1, 0]), "single one in a list"),
        (lambda: self_bleu(["alone"]), "at least 2"),
        (lambda: self_bleu(pd.DataFrame({"a": ["x"], "b": ["y"]})), "must be a list"),
        (lambda: distinct_n(["one"]), "Lower n"),
        (lambda: embedding_distance(["a"], ["b"]), "Pass embed"),
        (lambda: embedding_distance([[1, 0]], [[0, 0]]), r"candidates\[0\] has a zero"),
        (lambda: embedding_distance([[1, 0]], [[0, 1]] * 2), "lengths differ"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_summary_level_rouge_is_that_of_rouge_score():
    scorers = pytest.importorskip("rouge_score.rouge_scorer", reason="needs the text extra")
    reference, candidate = "The cat sat down.\nThe dog ran off.", "The dog ran.\nA cat sat down."
    expected = scorers.RougeScorer(["rougeLsum"]).score(reference, candidate)["rougeLsum"].fmeasure

    found = ge.metrics.rouge([reference] * 2, [candidate] * 2)

    assert found.rouge_l.value < found.rouge_lsum.value == pytest.approx(expected)
