import base64
import csv
import html
import io
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.data.moments import Moments

REAL, FAKE, TRAIN = np.random.default_rng(0).normal(size=(3, 120, 2))
MARKUP = '<img src="x" onerror="alert(1)">'
NAMES = [MARKUP, r"_cost $\oops$ {{7*7}}", "=1+1", "模型\x1b[0m"]


@pytest.fixture
def write(tmp_path):
    def write(result, real_rows=True):
        ge.write_html(result, tmp_path / "page.html", real_rows=real_rows)
        return (tmp_path / "page.html").read_text("utf-8")

    return write


@pytest.fixture(scope="module")
def comparison():
    def table(rows):
        frame = pd.DataFrame(rows, columns=NAMES[:2], index=[MARKUP] * len(rows))
        frame["kind"] = np.where(rows[:, 0] > 0, MARKUP, "W" * 300)
        return ge.inputs.load_samples(frame, name="caf\udce9/" * 40 + MARKUP, labels="kind")

    models = dict(zip(NAMES, map(table, [FAKE, TRAIN, FAKE + 2, FAKE * 3]), strict=True))
    return ge.compare(table(REAL), models, train=table(TRAIN), metrics="fid,precision")


def section(page, name):
    return re.search(rf'<section id="{name}">(.*?)</section>', page, re.S)[1]


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def embedded(markup, media_type):
    return [base64.b64decode(data) for data in re.findall(f'{media_type};base64,([^"]*)', markup)]


def test_the_page_has_the_cards_numbers_and_reading_and_is_repeatable(write):
    card = ge.evaluate(REAL, FAKE + 2, train=TRAIN, real_labels=REAL[:, 0] > 0)
    page = write(card)

    assert "Not shown" not in page
    assert card.diagnosis
    for finding in card.diagnosis:
        assert finding.evidence in words(section(page, "reading"))
    assert card.verdict in words(page)
    for name, score in card.items():
        row = words(re.search(f'<tr id="metric-{name}">.*?</tr>', page, re.S)[0]).replace("−", "-")
        low, high = score.interval
        assert f"{score.value:.4g} {low:.4g} to {high:.4g} {score.floor:.4g}" in row
    missed = round(120 * (1 - card["coverage"].value))
    assert f"{missed} of 120 real rows" in words(section(page, "uncovered"))
    assert write(card) == page


@pytest.mark.parametrize(
    ("real", "fake", "reasons"),
    [
        (REAL, FAKE, {"classes": "no labels"}),
        (Moments.of(REAL), FAKE, dict.fromkeys(["curves", "uncovered"], "only statistics")),
        (REAL, FAKE[:4], {"curves": "20 rows a side", "unrealistic": "6 rows a side"}),
    ],
)
def test_a_section_that_cannot_be_made_says_why(write, real, fake, reasons):
    page = write(ge.evaluate(real, fake, intervals=False))
    for name, reason in reasons.items():
        assert re.search(f"Not shown. .*{reason}", words(section(page, name)))


def test_a_saved_scorecard_gives_a_page_of_its_scores(write, tmp_path):
    ge.evaluate(REAL, FAKE, metrics="fid").save(tmp_path / "card.json")
    page = write(ge.Scorecard.load(tmp_path / "card.json"))
    assert 'id="metric-fid"' in page
    assert "does not keep its samples" in section(page, "projection")


def test_a_copied_image_is_shown_beside_its_original(write):
    real, fake, train = np.random.default_rng(0).integers(
        256, size=(3, 30, 4, 4, 3), dtype=np.uint8
    )
    fake[11] = train[5]
    card = ge.evaluate(real, fake, train=train, extractor="pixels:2", intervals=False)
    page = write(card)
    copies = section(page, "copies")

    assert "There are exact copies" in words(copies)
    assert not embedded(section(write(card, real_rows=False), "copies"), "image/png")
    for picture in embedded(copies, "image/png")[:2]:
        np.testing.assert_array_equal(Image.open(io.BytesIO(picture)), train[5])
    assert "Generated row 11 Training row 5 Ratio 0.00" in words(copies)


def test_a_picture_that_is_gone_costs_only_its_section(write, tmp_path):
    images = np.random.default_rng(0).integers(128, size=(2, 10, 4, 4, 3), dtype=np.uint8)
    np.save(tmp_path / "fake.npy", images[1] + 128)
    card = ge.evaluate(images[0], tmp_path / "fake.npy", extractor="pixels:2", intervals=False)
    (tmp_path / "fake.npy").unlink()
    page = write(card)
    assert "Cannot read" in section(page, "unrealistic")
    assert embedded(section(page, "uncovered"), "image/png")


def test_texts_are_shown_as_texts(write):
    real = ["word " * (1 + count % 10) for count in range(30)]
    odd = f"{MARKUP} " * 100
    card = ge.evaluate(
        real, [*real, odd], extractor=lambda texts: list(map(len, texts)), intervals=False
    )
    unrealistic = section(write(card), "unrealistic")
    assert MARKUP in words(unrealistic)
    assert "<img" not in unrealistic
    assert words(unrealistic).count(MARKUP) < 20


def test_large_pictures_and_many_rows_leave_the_page_small(write):
    noise = np.random.default_rng(0).integers(256, size=(1024, 1024, 3), dtype=np.uint8)
    real, fake, train = (
        replace(ge.inputs.load_samples(rows), picture=lambda _: noise)
        for rows in np.random.default_rng(0).normal(size=(3, 10_000, 2))
    )
    page = write(ge.evaluate(real, fake, train=train, metrics="fid", intervals=False))
    assert len(embedded(page, "image/jpeg")) > 24
    assert len(page) < 1_000_000


def test_many_models_are_all_ranked_and_the_best_are_shown(write):
    models = {f"step {step}": FAKE[:15] + 20 * (7 - step) for step in range(8)}
    page = write(ge.compare(REAL, models, metrics="fid"))
    assert all(model in section(page, "metric-fid") for model in models)
    assert re.findall("<summary><h3>step (.)", page) == list("765432")


def test_names_stay_text_in_the_page_its_figures_and_its_csv(write, comparison):
    page = write(comparison)
    assert MARKUP not in page
    assert all(name in words(section(page, "reading")) for name in NAMES[:3])

    drawn = ["".join(ElementTree.fromstring(svg).itertext()) for svg in embedded(page, "xml")]
    assert all(f"{name[-20:]}: F₁/₈" in drawn[0] for name in NAMES[:3])
    assert NAMES[1] in drawn[1]
    assert sum(NAMES[1] in text for text in drawn) == 1 + 2 * len(NAMES)  # each view and column

    table = csv.DictReader(io.StringIO(embedded(page, "text/csv")[-1].decode("utf-8-sig")))
    assert {row["model"] for row in table} > {*NAMES[:2], "'=1+1"}


def test_what_cannot_be_written_is_refused(tmp_path, comparison):
    with pytest.raises(ge.InputError, match="evaluate or compare"):
        ge.write_html({"fid": 1}, tmp_path / "page.html")
    with pytest.raises(ge.InputError, match="must end in"):
        ge.write_html(comparison, tmp_path / "fake.csv")


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("kind", ["comparison", "scorecard"])
def test_in_a_browser_all_is_drawn_within_the_window(
    page, write, tmp_path, comparison, kind, width
):
    write(comparison if kind == "comparison" else comparison.cards[MARKUP])
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((tmp_path / "page.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")

    assert page.title().endswith(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    drawn = page.evaluate("[...document.images].map((i) => i.naturalWidth > 0 && i.alt !== '')")
    assert drawn == [True] * (17 if kind == "comparison" else 5)
    for link in page.locator("a[href^='#']").all():
        assert page.locator(link.get_attribute("href")).count() == 1


@pytest.mark.slow
def test_in_a_browser_differences_are_read_and_the_csv_is_saved(page, write, tmp_path):
    result = ge.compare(REAL, {"a": FAKE, "b": TRAIN, "far": FAKE + 3}, metrics="fid")
    write(result)
    page.goto((tmp_path / "page.html").as_uri())

    rows = page.locator("#metric-fid .ranking tbody tr").all_inner_texts()
    low, high = result.difference("fid", "far", result.ranking("fid")[0].model).interval
    assert "cannot tell at this sample size" in rows[1]
    assert "clearly worse" in rows[2]
    assert f"{low:.4g} to {high:.4g}" in rows[2]
    with page.expect_download() as download:
        page.get_by_text("Save the scores as CSV").click()
    saved = pd.read_csv(download.value.path(), index_col="model")
    assert saved.loc["far", "value"] == pytest.approx(result.cards["far"]["fid"].value)


def test_a_model_may_be_named_after_a_file_whose_name_is_not_utf8(write):
    page = write(ge.compare(REAL, {"caf\udce9": FAKE, "caf?": TRAIN}, metrics="fid"))
    assert "caf? (2)" in page


def test_a_mixed_table_is_shown_in_its_own_terms_and_by_its_files_lines(write, tmp_path):
    def table(rows):
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.round(99 * rows[:, 1]), "D")
        kinds = np.where(rows[:, 0] > 0, MARKUP, None)
        return pd.DataFrame({"size": rows[:, 0].round(6), "=kind": kinds, "day": days})

    real, fake = table(REAL), table(FAKE).assign(size=9.0)
    fake[100:] = real.iloc[[7] * 15 + [1, 2, 3, 4, 5]].to_numpy()
    for name, side in {"real": real, "fake": fake}.items():
        side.to_csv(tmp_path / f"{name}.csv", index=False)
    card = ge.evaluate(tmp_path / "real.csv", tmp_path / "fake.csv")
    page = write(card)

    assert MARKUP not in page
    assert re.findall('values of (.*?)\\."', section(page, "columns"))[0] == "size"
    assert b"'=kind" in embedded(section(page, "columns"), "text/csv")[0]
    copies = words(section(page, "copies"))
    assert "20 of 120 generated rows (16.7 %) equal a real row" in copies
    assert sorted(re.findall(r"Real line (\d+)", copies)) == list("345679")
    size, _, day = real.iloc[7]
    assert f"Generated line 103 0.00 {size} " in copies.replace("−", "-")
    assert all(f" {cell} " in copies for cell in (day.date(), "gap", MARKUP[:21] + "..."))

    card.save(tmp_path / "card.json")
    assert "size" in words(section(write(ge.Scorecard.load(tmp_path / "card.json")), "columns"))


def test_absent_classes_are_named(write):
    labels = np.digitize(REAL[:, 0], [-0.5, 0.5])
    options = {"real_labels": labels, "fake_labels": labels[labels == 1], "intervals": False}
    page = write(ge.evaluate(REAL, REAL[labels == 1], **options))
    assert "2 of 3 classes have no generated row: 0, 2." in words(section(page, "reading"))
