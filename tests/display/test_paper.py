import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

import ganeval_numba as ge
from ganeval_numba.data.moments import Moments
from ganeval_numba.display.latex import escaped
from ganeval_numba.metrics import Metric

STORED = Path(__file__).parents[1] / "stored"
REAL, FAKE = np.random.default_rng(0).normal(size=(2, 200, 2))


def rendered(markdown):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    return BeautifulSoup(html, "html.parser")


def compiled(tables, folder, preamble=""):
    """Return the text of the PDF that pdflatex makes, and its log."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex with booktabs, and pdftotext")
    opening = rf"\documentclass{{article}}\usepackage{{booktabs}}{preamble}\begin{{document}}"
    (folder / "paper.tex").write_text("\n".join([opening, *tables, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    return subprocess.check_output(
        ["pdftotext", "-layout", folder / "paper.pdf", "-"]
    ).decode(), run.stdout


def judged(**models):
    """A comparison in which each model has the given value and status, with a margin of 1."""
    known = dict(enumerate(models.values()))

    @Metric(direction="lower", uncertainty="own")
    def loss(real, fake):
        value, status = known[round(fake.mean())]
        return ge.Estimate(value, (value - 1, value + 1), status=status)

    fakes = {name: FAKE + place for place, name in enumerate(models)}
    return ge.compare(REAL, fakes, metrics=[loss], floors=False)


def test_latex_with_awkward_names_compiles_and_prints_them(awkward, tmp_path):
    marked = judged(a=(10, "lower bound"), b=(20, "unreliable"), c=(-2e9, "ok"))
    tables = [awkward.to_latex(), next(iter(awkward.cards.values())).to_latex(), marked.to_latex()]
    text, log = compiled(tables, tmp_path)

    for piece in ("[a]", "b & 50% #1 {x}", "$5 or $6", "\\input{y}", "*β-VAE* <b>|", "a--b"):
        assert piece in text
    assert "(U+6A21 U+578B) [d](e)" in text
    assert re.search(r"≥ ?10\.0", text)
    assert re.search(r"20\.0 ?†", text)
    assert "Overfull" not in log


@pytest.mark.slow
def test_every_character_compiles(tmp_path):
    points = [*range(0x2300), *range(0x4E00, 0x4E10), 0xDC80, 0xFEFF, 0x1F600]
    lines = [rf"\textbf{{a{escaped(2 * chr(point))}b}}\par" for point in points]
    text, _ = compiled(lines, tmp_path)
    assert "U+1F600" in text


def test_markdown_shows_awkward_names_as_they_are(awkward):
    page = rendered(awkward.to_markdown())

    assert [row.td.get_text() for row in page.tbody("tr")] == [*awkward.cards, "Floor"]
    assert [len(row("strong")) for row in page.tbody("tr")] == [2, 2, 0, 0, 0]
    assert not page(["a", "b", "em", "code"])
    assert page.p.get_text().startswith(awkward.protocol)


@pytest.mark.parametrize(
    ("models", "bold"),
    [
        ({"a": (10, "ok"), "b": (10.5, "ok"), "c": (20, "ok")}, ["10.0", "10.5"]),
        ({"a": (10, "ok"), "b": (20, "lower bound")}, ["10.0"]),
        ({"a": (20, "ok"), "b": (10, "lower bound")}, []),
        ({"a": (10, "ok"), "b": (20, "ok"), "c": (30, "unreliable")}, []),
    ],
)
def test_bold_rests_only_on_values_that_can_bear_it(models, bold):
    result = judged(**models)

    assert re.findall(r"\\textbf{(.*?)}", result.to_latex()) == bold
    assert re.findall(r"\*\*(.*?)\*\*", result.to_markdown()) == bold
    assert ("nothing is bold" in result.to_markdown()) == (not bold)


def test_without_intervals_nothing_is_bold():
    result = ge.compare(REAL, [FAKE, FAKE + 9], metrics="fid", intervals=False)
    assert "**" not in result.to_markdown()


def test_an_author_chooses_metrics_names_and_rows(awkward):
    first, second, *_ = awkward.cards
    options = {"names": {first: "Ours", "fid": "FD"}, "caption": False}
    page = rendered(awkward.to_markdown("recall,fid", rows="metrics", **options))

    assert [cell.get_text() for cell in page("th")[:3]] == ["Metric", "Ours", second]
    assert [row.td.get_text().split() for row in page.tbody("tr")] == [["Recall", "↑"], ["FD", "↓"]]
    assert page.p is None
    assert "caption" not in awkward.to_latex(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "kid"}, "metrics must be one of 'fid', 'recall'"),
        ({"metrics": []}, "empty"),
        ({"names": {"typo": "x"}}, "A key of names"),
        ({"names": ["x"]}, "names must map"),
        ({"rows": "columns"}, "rows must be one of"),
    ],
)
def test_bad_options_are_refused(awkward, options, message):
    with pytest.raises(ge.InputError, match=message):
        awkward.to_latex(**options)


def test_two_models_cannot_take_one_name(awkward):
    with pytest.raises(ge.InputError, match="same name"):
        awkward.to_latex(names=dict.fromkeys(awkward.cards, "same"))


def test_the_protocol_states_rows_features_k_and_version():
    real, fake = np.random.default_rng(0).integers(256, size=(2, 40, 8, 8, 3), dtype=np.uint8)
    options = {"extractor": "pixels:4", "intervals": False, "k": 3, "rng": 7}
    card = ge.evaluate(real, fake[:30], metrics="precision", **options)

    assert card.protocol.startswith(
        "We scored 30 generated samples against 40 real samples, in 48 dimensions, using "
        f"ganeval_numba {ge.__version__} with k = 3 neighbours and random seed 7. Features are "
    )
    assert "resized to 4 × 4" in card.protocol
    assert "ganeval_numba 0.0.1" in replace(card, version="0.0.1").protocol
    assert "k = " not in ge.evaluate(real, fake, metrics="fid", **options).protocol


def test_the_protocol_says_where_a_metric_used_other_rows(monkeypatch):
    monkeypatch.setattr("ganeval_numba.data.samples._PAIRED_ROWS", 100)
    stored = replace(ge.inputs.load_samples(REAL), whole_set=Moments.of(FAKE, "whole"))

    assert "100" in ge.evaluate(REAL, FAKE, intervals=False).protocol
    named = ge.evaluate(stored, FAKE, metrics="fid", intervals=False)
    assert named.protocol.endswith(
        "0. FID used the mean and covariance stored with the real samples."
    )


@pytest.mark.parametrize(
    ("kind", "file"), [(ge.Scorecard, "scorecard"), (ge.Comparison, "comparison")]
)
def test_files_of_version_1_are_exported(kind, file):
    result = kind.load(STORED / f"{file}-1.json")
    for table in (result.to_latex(), result.to_markdown(), result._repr_html_()):
        assert re.search(r"2\.0\d*", table)
    assert "against 60 real samples" in result.protocol
