import json

import numpy as np
import pytest
from scipy.stats import binomtest

import ganeval_numba as ge
from ganeval_numba.data.samples import Samples
from ganeval_numba.diagnosis import mismatch, reading
from ganeval_numba.diagnosis.chance import LEVEL
from ganeval_numba.metrics import Moments


def diagnose(real, fake, train, seed):
    sets = (None if rows is None else Samples.of_array("", rows) for rows in (real, fake, train))
    return reading.diagnose(*sets, seed)


def clusters(rng, rows=300, *, shares=(0.25,) * 4, spread=1.0):
    """Four modes in ten dimensions: data on which no rule was chosen."""
    modes = rng.choice(4, rows, p=shares)
    return 12 * np.eye(10)[modes] + spread * rng.standard_normal((rows, 10))


def with_rows(rows, others):
    return np.vstack([others, rows[len(others) :]])


def faults_of(real, fake, train=None, seed=0):
    return [finding.fault for finding in diagnose(real, fake, train, seed).findings]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


SPOILT = {
    "a lost mode": ("missing", lambda rng, _: clusters(rng, shares=(0, 1 / 3, 1 / 3, 1 / 3))),
    "thin modes": ("narrow", lambda rng, _: clusters(rng, spread=0.7)),
    "a new mode": ("unrealistic", lambda rng, _: with_rows(clusters(rng), -clusters(rng, 99))),
    "outliers": (
        "unrealistic",
        lambda rng, _: with_rows(clusters(rng), clusters(rng, 20, spread=9)),
    ),
    "noise": ("distorted", lambda rng, _: clusters(rng, spread=1.3)),
    "a shift": ("distorted", lambda rng, _: clusters(rng) + 0.3),
    "wrong shares": ("different", lambda rng, _: clusters(rng, shares=(0.14, 0.14, 0.36, 0.36))),
    "copies": ("copies", lambda rng, train: with_rows(clusters(rng), train[:40])),
    "noisy copies": (
        "copies",
        lambda rng, train: with_rows(clusters(rng), rng.normal(train[:60], 0.1)),
    ),
}


@pytest.mark.parametrize(("fault", "spoil"), SPOILT.values(), ids=SPOILT)
def test_each_fault_is_named_first(rng, fault, spoil):
    train, real = clusters(rng), clusters(rng)
    assert faults_of(real, spoil(rng, train), train)[:1] == [fault]


def test_separate_faults_are_all_named(rng):
    train, real = (clusters(rng) for _ in range(2))
    lossy = clusters(rng, shares=(0, 1 / 3, 1 / 3, 1 / 3))
    fake = with_rows(lossy, np.vstack([train[train[:, 0] < 6][:60], rng.normal(-9, 1, (50, 10))]))
    assert set(faults_of(real, fake, train)) == {"missing", "unrealistic", "copies"}


@pytest.mark.parametrize(("spread", "faults"), [(1, ["missing"]), (0.8, ["missing", "narrow"])])
def test_collapse_to_one_mode_of_four_is_not_also_called_unrealistic(rng, spread, faults):
    fake = clusters(rng, 800, shares=(1, 0, 0, 0), spread=spread)
    assert faults_of(clusters(rng, 800), fake) == faults


@pytest.mark.parametrize("features", [2, 16])
def test_one_gaussian_at_half_its_width_varies_too_little(rng, features):
    real, fake = rng.normal(size=(2, 500, features))
    assert faults_of(real, fake / 2) == ["narrow"]


def test_a_side_effect_is_mentioned_but_is_no_finding(rng):
    findings, reading, _ = diagnose(clusters(rng), clusters(rng, spread=0.3), None, 0)
    assert [finding.fault for finding in findings] == ["narrow"]
    assert "side effects" in reading[1]
    assert "unlike any real row" in reading[1]


def test_the_evidence_counts_the_rows_of_the_lost_mode(rng):
    real = np.vstack([rng.normal(0, 1, (240, 3)), rng.normal(50, 1, (60, 3))])
    [finding] = diagnose(real, rng.normal(0, 1, (300, 3)), None, 0).findings
    assert finding.headline == "Modes are missing"
    assert 20 <= float(finding.evidence.split(" %")[0]) <= 22
    assert finding.pvalue == 1 / 500


def test_sets_that_do_not_meet_are_shifted_in_every_column(rng):
    findings, reading, _ = diagnose(clusters(rng, 50), clusters(rng, 50) + 99, None, 0)
    assert {finding.fault for finding in findings} == {"shifted"}
    assert reading[len(findings)].startswith("There are faults in column")


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_units_do_not_matter(rng, scale, dtype):
    real, fake = clusters(rng, 150).astype(dtype), (clusters(rng, 150) + 0.5).astype(dtype)
    assert faults_of(real * scale, fake * scale) == faults_of(real, fake) == ["distorted"]


def test_a_shift_is_found_among_many_features(rng):
    real, fake = rng.standard_normal((2, 100, 300))
    assert faults_of(real, fake + 0.2) == ["distorted"]


def test_identical_rows_are_no_fault_and_one_repeated_row_is_collapse(rng):
    same = np.ones((60, 10))
    assert faults_of(same, same, same) == []
    real = clusters(rng)
    assert "narrow" in faults_of(real, np.tile(clusters(rng, 1), (300, 1)))


def test_sorted_rows_of_a_larger_set_are_not_read_as_lost_modes(rng, monkeypatch):
    monkeypatch.setattr(mismatch, "MAX_ROWS", 100)
    fake = clusters(rng, 900)
    findings, reading, _ = diagnose(clusters(rng), fake[np.argsort(fake[:, 0])], None, 0)
    assert findings == ()
    assert "checked on 100 rows of each set" in reading[-1]


def test_the_reading_says_what_could_not_be_judged(rng):
    real, fake = clusters(rng, 60), clusters(rng, 60)

    def reading(*sides, **options):
        return " ".join(ge.evaluate(*sides, metrics="fid", **options).reading)

    assert "No fault was found" in reading(real, fake)
    assert "pass those as train" in reading(real, fake)
    assert "training rows" not in reading(real, fake, train=clusters(rng))
    assert "60 of 60 real rows are also in train" in reading(real, fake, train=real)
    assert "No fault was found" not in reading(real, np.repeat(fake[:20], 3, axis=0))
    assert "at least 20 rows" in reading(real, fake[:19])
    assert "not only their statistics" in reading(Moments.of(real), fake)
    assert "floors" in reading(real, fake, intervals=False)


def test_the_diagnosis_is_printed_saved_and_loaded(rng, tmp_path):
    train, path = clusters(rng, 100), tmp_path / "card.json"
    card = ge.evaluate(clusters(rng, 100), train, train=train, metrics="fid")
    assert "- Samples are copies. " in str(card)
    card.save(path)
    loaded, document = ge.Scorecard.load(path), json.loads(path.read_text("utf-8"))
    assert (loaded.diagnosis, loaded.reading) == (card.diagnosis, card.reading)
    assert document["diagnosis"][0]["headline"] == "Samples are copies"

    document["diagnosis"][0]["fault"] = "gremlins"
    path.write_text(json.dumps(document), "utf-8")
    with pytest.raises(ge.InputError, match="not a scorecard"):
        ge.Scorecard.load(path)


AWKWARD = {
    "heavy tails": lambda rng, rows: rng.standard_cauchy((rows, 3)),
    "ties": lambda rng, rows: rng.integers(2, size=(rows, 3)).astype(float),
    "one feature": lambda rng, rows: rng.exponential(size=(rows, 1)),
    "wide": lambda rng, rows: rng.standard_normal((rows, 150)).astype(np.float32),
}


@pytest.mark.slow
@pytest.mark.parametrize("draw", AWKWARD.values(), ids=AWKWARD)
def test_false_alarms_keep_to_the_level_on_any_data(rng, draw):
    runs = 400
    alarms = sum(
        bool(faults_of(draw(rng, 50), draw(rng, 120), draw(rng, 30), seed)) for seed in range(runs)
    )
    assert alarms / runs <= 0.05
    assert binomtest(alarms, runs, LEVEL, alternative="greater").pvalue > 0.001
