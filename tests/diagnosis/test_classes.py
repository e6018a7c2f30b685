import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.datasets.digits import load_digits
from ganeval_numba.datasets.faults import drop_modes


@pytest.fixture(scope="module")
def digits():
    return load_digits().split(800)


def first_line(real, rows, labels=None):
    options = {"real_labels": real.labels, "fake_labels": labels, "metrics": "fid"}
    reading = ge.evaluate(real.rows, rows, intervals=False, floors=True, **options).reading
    return next(line for line in reading if "match their labels" not in line)


LABELS = {
    "the classes": lambda labels: labels,
    "the classes as text": lambda labels: labels.astype(str),
    "none": lambda _: None,
    "batches": lambda labels: np.resize(["first", "second"], len(labels)),
    "seeds that look like classes": lambda labels: np.resize([0, 1, 2], len(labels)),
}


@pytest.mark.parametrize("kind", LABELS)
def test_missing_classes_are_named_whatever_the_generated_labels_are(digits, kind):
    real, rest = digits
    fake = drop_modes(rest, {0, 1, 2, 4, 6, 7, 9})
    line = first_line(real, fake.rows, LABELS[kind](fake.labels))
    assert "Classes 3, 5 and 8 are missing" in line
    assert ("nearest real rows" in line) == (not kind.startswith("the classes"))


def test_a_rare_class_is_told_from_a_missing_one(digits):
    real, rest = digits
    kept = (rest.labels != 6) & ((rest.labels != 0) | (np.arange(len(rest)) % 4 == 0))
    line = first_line(real, rest.rows[kept])
    assert "Class 6 is missing" in line
    assert "Class 0 (" in line
    assert "is rare" in line


def test_real_rows_lack_no_class(digits):
    real, rest = digits
    assert first_line(real, rest.rows).startswith("No fault")


def test_labels_that_are_off_by_one_do_not_match(digits):
    real, rest = digits
    options = {"real_labels": real.labels, "metrics": "fid"}
    right, wrong = (
        ge.evaluate(real.rows, rest.rows, fake_labels=(rest.labels + by) % 10, **options)
        for by in (0, 1)
    )
    assert right.diagnosis == ()
    assert [finding.fault for finding in wrong.diagnosis] == ["wrong labels"]
    assert wrong.diagnosis[0].size > 0.9
