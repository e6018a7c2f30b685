import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ganeval_numba as ge
from ganeval_numba.base.results import MethodNote, Note
from ganeval_numba.cli.main import ganeval
from ganeval_numba.display.notes import select_notes, sentences_of
from ganeval_numba.ratio.estimates import rows_needed

REAL, FAKE = np.random.default_rng(0).normal(size=(2, 60, 3))


@pytest.fixture(scope="module")
def card():
    return ge.evaluate(REAL, FAKE + 5, scale="standard")


def flat(text):
    return " ".join(text.split())


def test_the_reading_comes_before_the_scores(card):
    text = str(card)
    assert text.index(card.diagnosis[0].headline) < text.index("95 % interval")


def test_only_method_notes_are_held_back_and_the_card_says_how_to_see_them(card):
    short, full = flat(str(card)), flat(card.to_text(all_notes=True))
    sentences = sentences_of(card)
    assert {type(each) for each in sentences} >= {MethodNote, Note}
    for sentence in sentences:
        assert sentence in full
        assert (sentence in short) is not isinstance(sentence, MethodNote)
    assert "all_notes=True" in short
    assert "all_notes=True" not in full
    assert all(name in short for name in card.skipped)


def test_a_saved_or_pickled_card_holds_back_the_same_notes(card, tmp_path):
    card.save(tmp_path / "card.json")
    for copy in ge.Scorecard.load(tmp_path / "card.json"), pickle.loads(pickle.dumps(card)):
        assert str(copy) == str(card)
        assert copy.to_text(all_notes=True) == card.to_text(all_notes=True)


def test_a_metric_that_was_asked_for_by_name_always_says_why_it_is_absent():
    assert "training rows" in flat(str(ge.evaluate(REAL, FAKE, metrics=["fid", "authenticity"])))


def test_notes_on_a_doubtful_score_come_first(card):
    doubted = card["coverage"].noted("Too few.", status="unreliable")
    card = replace(card, scores={**card.scores, "coverage": doubted}, notes=("On the input.",))
    assert select_notes({"": card}).notes[:2] == ["coverage: Too few.", "On the input."]


def test_a_note_that_matters_for_one_model_is_shown_once_for_all(card):
    cards = {"a": replace(card, notes=("Mind.",)), "b": replace(card, notes=(MethodNote("Mind."),))}
    assert select_notes(cards).notes.count("Mind.") == 1


@pytest.mark.parametrize("command", ["score real.npy a.npy", "compare real.npy a.npy b.npy"])
def test_the_command_line_prints_all_notes_on_request(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"real": REAL, "a": FAKE, "b": FAKE + 1}.items():
        np.save(name, rows)
    arguments = [*command.split(), "--metrics", "fid", "--scale", "standard"]
    short, full = (CliRunner().invoke(ganeval, arguments + more) for more in ([], ["--all-notes"]))
    assert "was scaled" in flat(full.stdout)
    assert "was scaled" not in flat(short.stdout)
    assert "--all-notes" in short.stdout


def test_the_search_for_copies_gives_its_own_reason_for_each_column_once():
    real, fake = (pd.DataFrame(rows, columns=list("abc")) for rows in (REAL, FAKE))
    real["serial"], fake["serial"] = np.arange(60), np.arange(60)
    fake.loc[:29, "c"] = np.nan
    text = flat(str(ge.evaluate(real, fake, metrics="copied_rows")))
    assert text.count("left out 'serial', because a new row number") == 1
    assert text.count("left out 'c', because the generated rows have many more gaps") == 1


@pytest.mark.parametrize("features", [2, 11, 32, 33, 96, 2048])
def test_no_note_asks_for_more_rows_than_anyone_has(features):
    assert max(rows_needed(rows, features, "auto") for rows in (20, 300, 5000)) <= 10_000
