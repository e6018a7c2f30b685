import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ganeval_numba.metrics import answer_agreement, bleu, distinct_n, rouge, self_bleu
from ganeval_numba.metrics.text.tasks import word_overlap
from ganeval_numba.metrics.text.words import words

# In each pair the second text differs from the first by about one word.
SPACED = {
    "Hindi": ("बिल्ली आज घर के बाहर बैठी है", "बिल्ली आज घर के बाहर बैठा है"),
    "Arabic": ("جلست القطة على السجادة في البيت", "جلست القطة على السجادة في الحديقة"),
    "Greek": ("η γάτα κάθεται πάνω στο χαλί", "η γάτα κάθεται πάνω στο τραπέζι"),
    "Korean": ("고양이가 오늘 집 앞 마당에 앉아 있다", "고양이가 오늘 집 앞 마당에 누워 있다"),
    "cut Chinese": ("今天 天气 很 好 我们 去 公园", "今天 天气 很 好 我们 去 学校"),
    "cut Thai": ("วันนี้ อากาศ ดี มาก เรา ไป ทะเล", "วันนี้ อากาศ ดี มาก เรา ไป ตลาด"),
}
UNSPACED = {
    "Chinese": ("今天天气很好，我们去公园。", "今天天气很好，我们去学校。"),
    "Japanese": (
        "天気がいいので公園へ行きます。",
        "天気がいいので学校へ行きます。",
    ),
    "Thai": ("วันนี้อากาศดีมากเราไปทะเล", "วันนี้อากาศดีมากเราไปตลาด"),
    "Khmer": ("ថ្ងៃនេះអាកាសធាតុល្អណាស់យើងទៅផ្សារ", "ថ្ងៃនេះអាកាសធាតុល្អណាស់យើងទៅសាលា"),
    "Tibetan": ("དེ་རིང་གནམ་གཤིས་ཡག་པོ་འདུག", "དེ་རིང་གནམ་གཤིས་སྡུག་པོ་འདུག"),
}


@pytest.fixture
def text_extra():
    pytest.importorskip("rouge_score", reason="needs the text extra")
    return pytest.importorskip("sacrebleu", reason="needs the text extra")


@pytest.mark.parametrize("pair", [("दिन", "दान"), ("ดี", "ดู"), ("மலை", "மாலை"), ("عَلِمَ", "عَلَم")])
def test_answers_that_differ_only_in_their_marks_do_not_agree(pair):
    source, summary = pair
    assert answer_agreement([source], [summary], [["?"]], lambda _, text: text).value == 0
    assert word_overlap(source, source) == 1


def test_an_accent_is_the_same_however_it_is_encoded():
    assert (
        words(unicodedata.normalize("NFD", "Việt café")) == words("VIỆT Café") == ["việt", "café"]
    )


@given(st.text(st.characters(codec="ascii")))
def test_english_words_are_those_of_a_regular_expression(text):
    assert words(text) == re.findall(r"\w+", text.lower())


@pytest.mark.parametrize("script", SPACED | UNSPACED)
def test_every_score_tells_equal_from_similar_in_every_script(text_extra, script):
    text, similar = (SPACED | UNSPACED)[script]
    for score in (
        lambda other: bleu([text], [other]).value / 100,
        lambda other: self_bleu([text, other]).value / 100,
        lambda other: 2 - 2 * distinct_n([text, other]).value,
        lambda other: rouge([text], [other]).rouge_l.value,
        lambda other: word_overlap(text, other),
    ):
        assert 0.3 < score(similar) < score(text)
    assert bleu([text], [text]).value == 100
    assert rouge([text], [text]).rouge2.value == 1


@pytest.mark.parametrize("script", SPACED | UNSPACED)
def test_a_tokeniser_that_does_not_suit_is_pointed_out(text_extra, script):
    texts = list((SPACED | UNSPACED)[script])
    for result in (
        bleu(texts, texts, tokenize="13a"),
        self_bleu(texts, tokenize="intl" if script != "Tibetan" else "none"),
        distinct_n(texts, n=1, tokenize="none"),
        rouge(texts, texts, tokenize=str.split).rouge1,
    ):
        assert (
            (result.status == "unreliable") == ("not suit" in str(result)) == (script in UNSPACED)
        )


@pytest.mark.parametrize(("script", "tokenize"), [("Chinese", "zh"), ("Thai", "char")])
def test_the_chosen_tokeniser_is_sacrebleus_and_is_named(text_extra, script, tokenize):
    text, similar = UNSPACED[script]
    score = bleu([text], [similar])
    assert score.value == text_extra.corpus_bleu([similar], [[text]], tokenize=tokenize).score
    assert f"tokenize={tokenize!r}" in str(score)


def test_rouge_keeps_accents_stems_english_and_says_when_it_finds_no_word(text_extra):
    assert rouge(["a café here"], ["a cafè here"]).rouge1.value == pytest.approx(2 / 3)
    assert rouge(["cats, café"], ["cat café"], stem=True).rouge2.value == 1
    assert rouge(["👍"], ["👍"]).rouge1.status == "unreliable"


@pytest.mark.parametrize(
    "text", ["Tiếng Việt rất đẹp và dễ học", "がぎぐげごをだいがくでべんきょうする"]
)
def test_bleu_says_when_equal_letters_are_encoded_in_two_ways(text_extra, text):
    apart = unicodedata.normalize("NFD", text)
    for mixed in (bleu([text], [apart]), self_bleu([text, apart])):
        assert mixed.value < 100
        assert "encoded in two ways" in mixed.notes[-1]
    assert not any("encoded" in note for note in bleu([apart], [apart]).notes)
