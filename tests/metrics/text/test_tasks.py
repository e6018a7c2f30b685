import pytest

from ganeval_numba.base.errors import InputError
from ganeval_numba.metrics.text.tasks import (
    answer_agreement,
    captioning_bleu,
    summary_stability,
    word_overlap,
)


def first_word(text):
    return text.split()[0]


def word_after(question, text):
    words = text.split()
    return words[words.index(question) + 1] if question in words else ""


def test_word_overlap_is_the_f_measure_in_any_alphabet():
    assert word_overlap("Η γάτα, η γάτα", "γάτα η") == pytest.approx(2 / 3)
    assert word_overlap("", "") == 0


def test_a_summariser_that_ignores_order_is_stable():
    assert summary_stability([["b", "a", "c"]], lambda text: min(text.split())).value == 1


def test_the_first_word_survives_one_of_the_five_other_orders_of_three():
    score = summary_stability([["a", "b", "c"]] * 100, first_word, permutations=20)
    assert score.value == pytest.approx(1 / 5, abs=4 * 0.4 / 2000**0.5)
    assert summary_stability([["a", "b"]], first_word).value == 0


def test_answers_are_averaged_by_document_and_two_blanks_do_not_agree():
    score = answer_agreement(
        ["sky blue grass green", "sun hot"],
        ["sky blue grass red", "sun hot"],
        [["sky", "grass", "sea"], ["sun"]],
        word_after,
    )
    assert score.value == pytest.approx((1 / 3 + 1) / 2)


def test_captions_are_scored_by_bleu():
    pytest.importorskip("sacrebleu", reason="needs the text extra")
    score = captioning_bleu(["a picture of a 1"] * 2, [1, 7], "a picture of a {}".format)
    assert score.value == pytest.approx(100 * (9 / 10 * 7 / 8 * 5 / 6 * 3 / 4) ** 0.25)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: summary_stability(["One text. Not split."], first_word), "must be a list"),
        (lambda: summary_stability([["a", "b"]], str.split), "must be a string"),
        (lambda: answer_agreement(["a"], ["a"], [["q"], ["q"]], word_after), "lengths differ"),
        (lambda: summary_stability([["a", "b"]], first_word, similarity=max), "finite number"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: summary_stability([["a", "b"]], first_word, similarity="rouge"),
        lambda: answer_agreement(["a"], ["a"], [["a"]], ["an answer"]),
        lambda: captioning_bleu(["a"], [0], ["a caption"]),
    ],
)
def test_a_model_must_be_a_function(call):
    with pytest.raises(InputError, match="must be a function"):
        call()


@pytest.mark.parametrize(
    ("source", "summary", "expected"),
    [
        ("3.5", "5.3", 0),
        ("-5", "5", 0),
        ("10:30", "30:10", 0),
        ("1/2", "2/1", 0),
        ("३.५", "५.३", 0),
        ("是-5", "是5", 0.5),
        ("\N{MINUS SIGN}3.5 m.", "-3.5 M", 1),
        ("pages 10-20, COVID-19", "pages 10 20 covid 19", 1),
    ],
)
def test_answers_that_are_different_numbers_do_not_agree(source, summary, expected):
    found = answer_agreement([source], [summary], [["How much?"]], lambda _, text: text)
    assert found.value == expected
