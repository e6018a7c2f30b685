"""Takes each kind of study in headless Chromium and Firefox, reading the images off the screen."""

import csv
import json
from collections import Counter

import numpy as np
import pytest

from ganeval_numba.inputs import read_study_answers
from ganeval_numba.metrics import bradley_terry, hype_infinity, hype_time
from ganeval_numba.plots import write_study
from ganeval_numba.studies.design import Staircase

pytestmark = pytest.mark.slow

CORNERS = """[...document.querySelectorAll("canvas")].map(
    (canvas) => [...canvas.getContext("2d").getImageData(0, 0, 1, 1).data])"""
READY = "!choices[0].disabled"
RESTING = "!element('continue').disabled"
# Records each picture that is drawn, with the time of its frame.
WATCH = f"""void (() => {{
    window.film = [];
    const draw = CanvasRenderingContext2D.prototype.drawImage;
    CanvasRenderingContext2D.prototype.drawImage = function (...given) {{
        draw.apply(this, given);
        film.push([document.timeline.currentTime, {CORNERS}[0]]);
    }};
}})()"""
ANSWER_REAL = """(async () => {
    await document.querySelector("button[value=real]").click();
    return document.getElementById("feedback").textContent;
})()"""
# For tests that are not about time: skips the pauses between trials.
HURRY = "void (setTimeout = ((wait) => (then) => wait(then))(setTimeout))"
# The page's own timers keep their order with these, however busy the machine is.
STUTTER = (
    """Promise.all([0, 320, 500].map((delay) => sleep(delay).then(() => choices[0].click())))"""
)


def coded(source, count=12):
    """Images whose corner pixel spells their source and row."""
    images = np.random.default_rng(source).integers(256, size=(count, 8, 8, 3), dtype=np.uint8)
    images[:, 0, 0] = [(source, row, 0) for row in range(count)]
    return images


def start(tab, path, name="Ann", hurry=True):
    tab.open(path.as_uri())
    if hurry:
        tab.run(HURRY)
    tab.run(f"element('participant').value = {json.dumps(name)}")
    tab.click("#participant")
    tab.press("Enter")


def next_question(tab):
    """Wait for a question, passing any rest; return the corners of its images."""
    tab.wait_for(f"{READY} || {RESTING}")
    if tab.run(RESTING):
        tab.press("Enter")
        tab.wait_for(READY)
    return tab.run(CORNERS)


def answer(tab, *keys):
    for key in keys:
        next_question(tab)
        tab.press(key)


def save(tab):
    tab.click("#save")
    return tab.next_download()


def test_untimed_answers_match_what_was_on_screen_and_nothing_else_gives_it_away(tab, tmp_path):
    fake = {"easy-model": coded(1), "hard-model": coded(2)}
    start(tab, write_study(coded(0), fake, tmp_path / "study.html", trials=4))
    seen, screens = [], set()
    for trial in range(1, 9):
        ((source, row, *_),) = next_question(tab)
        seen.append((source, row))
        screens.add(tab.run("element('question').innerHTML").replace(f"{trial} of 8", ""))
        assert "-model" not in tab.text("body") + tab.run("document.title")
        tab.press("ArrowRight" if source == 1 else "ArrowLeft")
    answers = read_study_answers(save(tab))

    assert len(screens) == 1
    assert len(set(seen)) == 8
    sources = answers["model"].map({"easy-model": 1, "hard-model": 2})
    sources = sources.where(answers["truth"] == "generated", 0)
    assert list(zip(sources, answers["image"], strict=True)) == seen
    scores = hype_infinity(answers)
    assert (scores["easy-model"].value, scores["hard-model"].value) == (0, 0.5)
    assert not scores.simulated


def test_the_page_walks_the_same_staircase_as_python_and_restarts_each_block(tab, tmp_path):
    staircase = Staircase(start_ms=110, shortest_ms=100, longest_ms=150)
    options = {"mode": "timed", "trials": 6, "blocks": 2, "staircase": staircase}
    path = write_study(coded(0), coded(1), tmp_path / "study.html", **options)
    tab.open(path.as_uri())
    # The image is gone by the time of the question, so this participant reads the plan instead.
    truths = tab.run("blocks.flat().map((trial) => trial.columns.truth)")
    tab.run(HURRY)
    tab.click("#start button")
    plan = [True, True, False, False, True, True] * 2
    for truth, correct in zip(truths, plan, strict=True):
        assert next_question(tab) == [[0, 0, 0, 0]]
        tab.press("ArrowLeft" if (truth == "real") == correct else "ArrowRight")
    answers = read_study_answers(save(tab))

    exposures = answers["exposure_ms"].to_numpy()
    assert exposures.tolist() == [110, 100, 100, 130, 150, 140] * 2
    np.testing.assert_array_equal(staircase.step(exposures[:5], plan[:5]), exposures[1:6])
    assert hype_time(answers)["model"].value == 100
    assert (answers["participant"] == answers["session"]).all()


def test_a_flash_lasts_as_recorded_and_four_masks_follow_it(tab, tmp_path):
    path = write_study(coded(0), coded(1), tmp_path / "study.html", mode="timed", trials=2)
    tab.open(path.as_uri())
    tab.run(WATCH)
    tab.click("#start button")
    next_question(tab)
    film = tab.run("film")
    tab.press("ArrowRight")
    next_question(tab)
    tab.click("#stop")
    (row,) = read_study_answers(tab.next_download()).itertuples()

    times, corners = zip(*film, strict=True)
    assert corners[0] == [int(row.truth == "generated"), row.image, 0, 255]
    assert len(corners) == len(set(map(tuple, corners))) == 5
    assert row.shown_ms == pytest.approx(times[1] - times[0], abs=1)
    assert (row.answer, row.exposure_ms) == ("generated", 500)
    # A busy machine can make a frame late, but can end the exposure early by half a frame at most.
    assert row.shown_ms > 500 * 2 / 3


def test_pairs_are_balanced_and_ranked_as_chosen(tab, tmp_path):
    fake = {"second": coded(1, 4), "third": coded(2, 4)}
    start(tab, write_study(coded(0, 4), fake, tmp_path / "study.html", mode="pairwise", trials=6))
    pairs, images = Counter(), set()
    for _ in range(6):
        left, right = next_question(tab)
        pairs[frozenset([left[0], right[0]])] += 1
        images |= {tuple(left), tuple(right)}
        tab.click(f"button[value={'left' if left[0] < right[0] else 'right'}]")
    assert list(pairs.values()) == [2, 2, 2]
    assert len(images) == 12
    ranking = bradley_terry(read_study_answers(save(tab)))
    assert list(ranking.models) == ["real", "second", "third"]


def test_feedback_tells_the_truth(tab, tmp_path):
    path = write_study(coded(0), coded(1), tmp_path / "study.html", trials=2, feedback=True)
    start(tab, path, hurry=False)
    for _ in range(2):
        ((source, *_),) = next_question(tab)
        assert tab.text("#feedback") == ""
        said = tab.run(ANSWER_REAL)
        assert said == ["Right: it was real.", "Wrong: it was generated."][source]


def test_names_stay_text_on_the_page_and_in_a_spreadsheet(tab, tmp_path):
    title, person = "<i>Café</i> & {{ 1 + 1 }}", '=1+1, "Zoë"'
    models = {"</script><b>a</b>": coded(1), "007": coded(2), "'tis": coded(3)}
    start(
        tab, write_study(coded(0), models, tmp_path / "study.html", trials=2, title=title), person
    )
    answer(tab, *["ArrowLeft"] * 6)
    path = save(tab)

    assert tab.text("h1") == tab.run("document.title") == title
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert {row["participant"] for row in rows} == {"'" + person}
    assert {row["model"] for row in rows} == {"'" + name for name in models}
    answers = read_study_answers(path)
    assert (set(answers["participant"]), set(answers["model"])) == ({person}, set(models))


def test_answers_to_two_pages_of_unnamed_models_stay_apart(tab, tmp_path):
    files = []
    for name, source, wrong in [("gan 50% & é", 1, False), ("vae", 2, True)]:
        start(tab, write_study(coded(0), coded(source), tmp_path / f"{name}.html", trials=2))
        for _ in range(2):
            ((shown, *_),) = next_question(tab)
            tab.press("ArrowRight" if bool(shown) != wrong else "ArrowLeft")
        files.append(save(tab))

    scores = hype_infinity(read_study_answers(files)).to_frame()["value"]
    assert scores.to_dict() == {"model (vae)": 1, "model (gan 50% & é)": 0}


def test_shortcuts_and_repeated_clicks_answer_nothing(tab, tmp_path):
    start(tab, write_study(coded(0), coded(1), tmp_path / "study.html", trials=4), hurry=False)
    next_question(tab)
    for modifier in ("Alt", "Control", "Meta", "Shift"):
        tab.press(f"{modifier}+ArrowRight")
    tab.run(
        "document.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowLeft', altKey: true}))"
    )
    tab.click("canvas")
    assert tab.run("rows.length") == 0

    tab.run(STUTTER)
    next_question(tab)
    assert tab.text("#progress") == "2 of 4"
    assert tab.run("rows[0].response_ms") >= 349  # the clock starts with the image


@pytest.mark.parametrize(("answered", "button"), [(1, "#stop"), (2, "#stop-resting")])
def test_stop_and_save_saves_at_a_question_and_at_a_rest(tab, tmp_path, answered, button):
    start(tab, write_study(coded(0), coded(1), tmp_path / "study.html", trials=2, blocks=2))
    answer(tab, *["ArrowLeft"] * answered)
    tab.click(button)
    path = tab.next_download()

    assert read_study_answers(path)["answer"].tolist() == ["real"] * answered
    assert path.name in tab.text("#finished")


def test_stopping_before_any_answer_gives_no_file_to_send(tab, tmp_path):
    start(tab, write_study(coded(0), coded(1), tmp_path / "study.html", trials=2))
    tab.click("#stop")
    tab.wait_for("!element('finished').hidden")

    assert tab.text("#finished") == "You gave no answers, so there is nothing to save or send."
    assert tab.saved_files() == []


def test_tapping_an_image_chooses_it(tab, tmp_path):
    start(tab, write_study(coded(0), coded(1), tmp_path / "study.html", mode="pairwise", trials=2))
    for place in (2, 1):
        next_question(tab)
        tab.click(f"canvas:nth-child({place})")

    assert read_study_answers(save(tab))["answer"].tolist() == ["right", "left"]


@pytest.mark.parametrize(
    ("mode", "height", "width"),
    [("untimed", 512, 512), ("pairwise", 512, 512), ("untimed", 1024, 300)],
)
def test_a_whole_question_fits_a_laptop_and_a_phone(tab, tmp_path, mode, height, width):
    images = np.zeros((4, height, width), np.uint8)
    options = {"mode": mode, "trials": 4, "title": "A long title " * 10}
    start(tab, write_study(images, images, tmp_path / "study.html", **options))
    scales = []
    for window in [(1366, 650), (360, 640), (640, 320)]:
        next_question(tab)
        tab.resize(*window)
        tab.wait_for(f"innerWidth === {window[0]}")
        for part in ("canvas", "canvas:last-of-type", "#prompt", "#choices :last-child", "#stop"):
            box = tab.box(part)
            assert 0 <= box["left"] < box["right"] <= window[0], part
            assert 0 <= box["top"] < box["bottom"] <= window[1], part
        box = tab.box("canvas")
        assert box["width"] / box["height"] == pytest.approx(width / height, rel=0.01)
        scales.append(box["width"] / width)
        tab.press("ArrowLeft")
    answer(tab, "ArrowLeft")

    assert scales[0] == 1 or height > 512
    recorded = read_study_answers(save(tab))["shown_scale"]
    np.testing.assert_allclose(recorded[:3], scales, atol=0.01)
