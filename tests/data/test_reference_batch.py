import json
import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.linalg import sqrtm

import ganeval_numba as ge
from ganeval_numba.cli.main import ganeval
from ganeval_numba.data.extractors import choice
from ganeval_numba.data.extractors.features import Extracted
from ganeval_numba.inputs import Extractor, load_extractor, load_samples

R = np.random.default_rng
WHOLE, FAKE = R(0).integers(256, size=(600, 5, 5, 3)), R(1).integers(20, 256, size=(90, 5, 5, 3))
WHOLE, FAKE, PART = WHOLE.astype("uint8"), FAKE.astype("uint8"), WHOLE[:100].astype("uint8")


def colours(images):
    return np.mean(images, axis=(1, 2))


MU, SIGMA = colours(WHOLE).mean(axis=0), np.cov(colours(WHOLE).T)


def frechet(mu, sigma, rows):
    other = np.cov(rows.T)
    cross = sqrtm(sigma @ other).real
    return np.sum((mu - rows.mean(axis=0)) ** 2) + np.trace(sigma + other - 2 * cross)


PUBLISHED = frechet(MU, SIGMA, colours(FAKE))
OF_IMAGES = frechet(colours(PART).mean(axis=0), np.cov(colours(PART).T), colours(FAKE))


def write_reference(file, mu=MU):
    np.savez(file, PART, mu=mu, sigma=SIGMA, mu_s=np.zeros(4), sigma_s=np.eye(4))


@pytest.fixture(autouse=True)
def batches(tmp_path, monkeypatch):
    """Both files in the working folder, and mean colours in the place of Inception's features."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GANEVAL_CACHE_DIR", str(tmp_path / "cache"))
    stand_in = Extractor("inception", "1f", "images", lambda batch: [Extracted(colours(batch))])
    monkeypatch.setattr(choice, "inception_extractor", lambda _: stand_in)
    write_reference("ref.npz")
    np.savez("samples.npz", FAKE, np.arange(90) % 3)


def score(**options):
    options = {"extractor": "inception", "metrics": "fid", "intervals": False} | options
    return ge.evaluate("ref.npz", "samples.npz", **options)


def test_one_run_takes_fid_from_the_statistics_and_the_rest_from_the_images():
    card = score(metrics="fid,fid_infinity,precision,recall", k=3, intervals=True)
    assert card["fid"].value == pytest.approx(PUBLISHED)
    assert abs(PUBLISHED - OF_IMAGES) > 5
    assert "mu and sigma stored in ref.npz" in card["fid"].notes[0]
    assert "mean and covariance stored with the real" in card.protocol
    assert "stored" not in score(key="arr_0").protocol
    expected = ge.prdc(colours(PART), colours(FAKE), k=3)
    assert card["precision"].value == float(expected.precision)
    assert card["recall"].value == float(expected.recall)
    assert card.samples["fake"].labels.tolist() == [0, 1, 2] * 30
    assert not any("mu and sigma" in note for note in card.notes)

    exact, real, fake = ge.metrics.Moments(MU, SIGMA), card.samples["real"], card.samples["fake"]
    assert card["fid"].interval == pytest.approx(ge.fid(exact, fake, intervals=True).interval)
    assert ge.fid(real, fake).value == pytest.approx(PUBLISHED)
    assert ge.fid(fake, real).value == pytest.approx(ge.fid(real, fake).value, rel=1e-12)
    assert card["fid_infinity"].value == ge.metrics.fid_infinity(exact, fake).value
    # The floor comes from the images, but the statistics add no bias of their own.
    assert card["fid"].floor_rows == (0, 90)
    of_images = ge.evaluate(replace(real, whole_set=None), fake, metrics="fid")["fid"].floor
    assert card["fid"].floor == pytest.approx(of_images / 90 / (1 / 90 + 1 / real.rows), rel=1e-3)


@pytest.mark.parametrize(
    ("options", "expected", "names"),
    [
        ([], PUBLISHED, ["fid", "precision", "recall"]),
        (["--key", "mu"], PUBLISHED, ["fid"]),
        (["--key", "arr_0"], OF_IMAGES, ["fid", "precision", "recall"]),
    ],
)
def test_the_command_line_does_the_same(options, expected, names):
    command = (
        "score ref.npz samples.npz --extractor inception --metrics fid,precision,recall --json"
    )
    result = CliRunner().invoke(ganeval, [*command.split(), "--no-intervals", *options])
    assert result.exit_code == 0, result.output
    scores = json.loads(result.stdout)["metrics"]
    assert (list(scores), scores["fid"]["value"]) == (names, pytest.approx(expected))


@pytest.mark.parametrize("extractor", ["pixels:1", load_extractor(colours, name="inception")])
def test_another_extractor_of_the_same_width_never_meets_the_statistics(extractor):
    card = score(extractor=extractor)
    real, fake = (load_extractor(extractor)(images) for images in (PART, FAKE))
    assert card["fid"].value == pytest.approx(ge.fid(real, fake).value)
    assert any("were not used" in note for note in card.notes)


def test_asking_for_the_statistics_with_another_extractor_is_refused_or_doubted():
    with pytest.raises(ge.InputError, match="do not compare with features from pixels:1"):
        score(extractor="pixels:1", key="mu")
    card = score(extractor=colours, key="mu")
    assert card["fid"].value == pytest.approx(PUBLISHED)
    assert any("FID is right only if" in note for note in card.notes)


def test_statistics_that_do_not_go_with_the_images_are_used_only_on_request():
    write_reference("ref.npz", mu=MU + 20)
    card = score()
    assert card["fid"].value == pytest.approx(OF_IMAGES)
    assert any(re.search("do not match.*weights", note) for note in card.notes)
    assert score(key="mu")["fid"].value == pytest.approx(frechet(MU + 20, SIGMA, colours(FAKE)))


def test_a_comparison_scores_every_model_against_the_statistics():
    models = {"model": "samples.npz", "real images": WHOLE[-90:]}
    found = ge.compare("ref.npz", models, extractor="inception", metrics="fid")
    gap = found.difference("fid", *models)
    assert gap.value == pytest.approx(PUBLISHED - frechet(MU, SIGMA, colours(WHOLE[-90:])))
    assert gap.interval[0] > 0


def test_rescaled_features_leave_the_statistics_behind():
    expected = ge.evaluate(colours(PART), colours(FAKE), metrics="fid", scale="standard")["fid"]
    assert score(scale="standard", intervals=True)["fid"] == expected


def test_saved_statistics_give_the_same_fid_as_the_batch():
    ge.inputs.write_statistics(load_samples("ref.npz", extractor="inception"), "saved.npz")
    assert load_samples("saved.npz").rows is None
    assert ge.fid(load_samples("saved.npz"), colours(FAKE)).value == pytest.approx(PUBLISHED)


def test_a_saved_evaluator_keeps_the_statistics():
    evaluator = ge.Evaluator("ref.npz", metrics="fid", extractor="inception")
    evaluator.save("real.npz")
    card = ge.Evaluator.load("real.npz").score("samples.npz")

    assert card["fid"].value == pytest.approx(PUBLISHED)
    assert card == evaluator.score("samples.npz")
    as_samples = ge.evaluate("real.npz", "samples.npz", metrics="fid", extractor="inception")
    assert as_samples["fid"].value == pytest.approx(PUBLISHED)
