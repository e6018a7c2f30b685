"""Takes each kind of study in headless Chromium, reading the images off the screen."""

import csv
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
READY = "#choices button:enabled"
# Records each picture that is drawn, with the time of its frame.
WATCH = f"""() => {{
    window.film = [];
    const draw = CanvasRenderingContext2D.prototype.drawImage;
    CanvasRenderingContext2D.prototype.drawImage = function (...given) {{
        draw.apply(this, given);
        film.push([document.timeline.currentTime, {CORNERS}[0]]);
    }};
}}"""
ANSWER_REAL = """async () => {
    await document.querySelector("button[value=real]").click();
    return document.getElementById("feedback").textContent;
}"""
# For tests that are not about time: skips the pauses between trials.
HURRY = "() => { const wait = setTimeout; window.setTimeout = (then) => wait(then); }"


def coded(source, count=12):
    """Images whose corner pixel spells their source and row."""
    images = np.random.default_rng(source).integers(256, size=(count, 8, 8, 3), dtype=np.uint8)
    images[:, 0, 0] = [(source, row, 0) for row in range(count)]
    return images


def start(page, path, name="Ann", hurry=True):
    page.goto(path.as_uri())
    if hurry:
        page.evaluate(HURRY)
    page.fill("#participant", name)
    page.keyboard.press("Enter")


def next_question(page):
    """Wait for a question, passing any rest; return the corners of its images."""
    if page.wait_for_selector(f"{READY}, #continue:visible").get_attribute("id") == "continue":
        page.keyboard.press("Enter")
        page.wait_for_selector(READY)
    return page.evaluate(CORNERS)


def save(page, folder):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_untimed_answers_match_what_was_on_screen_and_nothing_else_gives_it_away(page, tmp_path):
    fake = {"easy-model": coded(1), "hard-model": coded(2)}
    start(page, write_study(coded(0), fake, tmp_path / "study.html", trials=4))
    seen, screens = [], set()
    for trial in range(1, 9):
        ((source, row, *_),) = next_question(page)
        seen.append((source, row))
        screens.add(page.inner_html("#question").replace(f"{trial} of 8", ""))
        assert "-model" not in page.inner_text("body") + page.title()
        page.keyboard.press("ArrowRight" if source == 1 else "ArrowLeft")
    answers = read_study_answers(save(page, tmp_path))

    assert len(screens) == 1
    assert len(set(seen)) == 8
    sources = answers["model"].map({"easy-model": 1, "hard-model": 2})
    sources = sources.where(answers["truth"] == "generated", 0)
    assert list(zip(sources, answers["image"], strict=True)) == seen
    scores = hype_infinity(answers)
    assert (scores["easy-model"].value, scores["hard-model"].value) == (0, 0.5)
    assert not scores.simulated


def test_the_page_walks_the_same_staircase_as_python_and_restarts_each_block(page, tmp_path):
    staircase = Staircase(start_ms=110, shortest_ms=100, longest_ms=150)
    options = {"mode": "timed", "trials": 6, "blocks": 2, "staircase": staircase}
    path = write_study(coded(0), coded(1), tmp_path / "study.html", **options)
    page.goto(path.as_uri())
    # The image is gone by the time of the question, so this participant reads the plan instead.
    truths = page.evaluate("blocks.flat().map((trial) => trial.columns.truth)")
    page.evaluate(HURRY)
    page.click("#start button")
    plan = [True, True, False, False, True, True] * 2
    for truth, correct in zip(truths, plan, strict=True):
        assert next_question(page) == [[0, 0, 0, 0]]
        page.keyboard.press("ArrowLeft" if (truth == "real") == correct else "ArrowRight")
    answers = read_study_answers(save(page, tmp_path))

    exposures = answers["exposure_ms"].to_numpy()
    assert exposures.tolist() == [110, 100, 100, 130, 150, 140] * 2
    np.testing.assert_array_equal(staircase.step(exposures[:5], plan[:5]), exposures[1:6])
    assert hype_time(answers)["model"].value == 100
    assert (answers["participant"] == answers["session"]).all()


def test_a_flash_lasts_as_recorded_and_four_masks_follow_it(page, tmp_path):
    path = write_study(coded(0), coded(1), tmp_path / "study.html", mode="timed", trials=2)
    page.on("dialog", lambda dialog: dialog.accept())
    page.add_init_script(f"({WATCH})()")
    start(page, path, hurry=False)
    next_question(page)
    film = page.evaluate("film")
    page.keyboard.press("ArrowRight")
    next_question(page)
    page.click("#stop")
    (answer,) = read_study_answers(save(page, tmp_path)).itertuples()

    times, corners = zip(*film, strict=True)
    assert corners[0] == [int(answer.truth == "generated"), answer.image, 0, 255]
    assert len(corners) == len(set(map(tuple, corners))) == 5
    assert answer.shown_ms == pytest.approx(times[1] - times[0], abs=1)
    assert (answer.answer, answer.exposure_ms) == ("generated", 500)
    # A busy machine can make a frame late, but can end the exposure early by half a frame at most.
    assert answer.shown_ms > 500 * 2 / 3


def test_pairs_are_balanced_and_ranked_as_chosen(page, tmp_path):
    fake = {"second": coded(1, 4), "third": coded(2, 4)}
    start(page, write_study(coded(0, 4), fake, tmp_path / "study.html", mode="pairwise", trials=6))
    pairs, images = Counter(), set()
    for _ in range(6):
        left, right = next_question(page)
        pairs[frozenset([left[0], right[0]])] += 1
        images |= {tuple(left), tuple(right)}
        page.click(f"button[value={'left' if left[0] < right[0] else 'right'}]")
    assert list(pairs.values()) == [2, 2, 2]
    assert len(images) == 12
    ranking = bradley_terry(read_study_answers(save(page, tmp_path)))
    assert list(ranking.models) == ["real", "second", "third"]


def test_feedback_tells_the_truth(page, tmp_path):
    path = write_study(coded(0), coded(1), tmp_path / "study.html", trials=2, feedback=True)
    start(page, path, hurry=False)
    for _ in range(2):
        ((source, *_),) = next_question(page)
        assert page.inner_text("#feedback") == ""
        said = page.evaluate(ANSWER_REAL)
        assert said == ["Right: it was real.", "Wrong: it was generated."][source]


def test_names_stay_text_on_the_page_and_in_a_spreadsheet(page, tmp_path):
    title, person = "<i>Café</i> & {{ 1 + 1 }}", '=1+1, "Zoë"'
    models = {"</script><b>a</b>": coded(1), "007": coded(2), "'tis": coded(3)}
    start(
        page, write_study(coded(0), models, tmp_path / "study.html", trials=2, title=title), person
    )
    for _ in range(6):
        next_question(page)
        page.keyboard.press("ArrowLeft")
    path = save(page, tmp_path)

    assert page.inner_text("h1") == page.title() == title
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert {row["participant"] for row in rows} == {"'" + person}
    assert {row["model"] for row in rows} == {"'" + name for name in models}
    answers = read_study_answers(path)
    assert (set(answers["participant"]), set(answers["model"])) == ({person}, set(models))
