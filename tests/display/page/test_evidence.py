import numpy as np
import pytest
from scipy.spatial.distance import cdist

import ganeval_numba as ge
from ganeval_numba.display.page.evidence import MAX_CLASSES, Evidence, class_table
from ganeval_numba.display.page.media import telling_columns

RNG = np.random.default_rng(0)
CENTRES = 12 * np.eye(3)
LABELS = np.arange(150) % 3
REAL, TRAIN = CENTRES[LABELS] + RNG.normal(size=(2, 150, 3))
# It lacks class 2, and begins with three outliers and two copies.
FAKE = CENTRES[LABELS % 2] + RNG.normal(size=(150, 3))
FAKE[:3, 0] += [50, 200, 100]
FAKE[3:5] = TRAIN[[7, 9]] + [[1e-3], [0]]


def evidence(real=REAL, fake=FAKE, metrics="fid", **options):
    card = ge.evaluate(real, fake, metrics=metrics, intervals=False, **options)
    return Evidence(card, real_rows=True)


@pytest.mark.parametrize("metrics", ["fid", "prdc,novelty"])
def test_planted_faults_are_found_whichever_metrics_ran(metrics):
    found = evidence(metrics=metrics, train=TRAIN)
    distances, radii = cdist(REAL, FAKE), np.sort(cdist(REAL, REAL))[:, 5]

    unrealistic = found.least_realistic()
    assert unrealistic.rows[:3].tolist() == [1, 2, 0]
    assert unrealistic.faulty == (distances > radii[:, None]).all(axis=0).sum()

    gaps, uncovered = distances.min(axis=1) / radii, found.uncovered()
    assert set(LABELS[uncovered.rows]) == {2}
    assert uncovered.faulty == (gaps > 1).sum()
    np.testing.assert_allclose(uncovered.scores, np.sort(gaps)[::-1][:12])


def test_the_page_uses_the_one_search_for_copies():
    fake = np.vstack([np.repeat(TRAIN[:1], 20, axis=0), TRAIN[1:6] + 1e-3, FAKE[5:]])
    found = evidence(fake=fake, train=TRAIN).copied_rows
    assert sorted(found.closest()["train_row"]) == list(range(6))
    assert found.pvalue == ge.metrics.copied_rows(REAL, fake, train=TRAIN).pvalue


def test_unlabelled_samples_take_the_class_of_the_nearest_real_row():
    table = class_table(evidence(real_labels=LABELS))
    assert (table.inferred, table.absent) == (True, [2])
    assert table.rows[0] == (2, 50, 0, 0, None, None)
    assert {row.label: row.fake_rows for row in table.rows[1:]}[1] == 49  # one outlier went to 0


@pytest.mark.parametrize("width", [4, 90])
def test_each_class_has_its_own_fid_also_with_more_features_than_rows(width):
    real, fake = np.random.default_rng(2).normal(5, size=(2, 60, width))
    labels = np.arange(60) % 2
    table = class_table(evidence(real, fake, real_labels=labels, fake_labels=labels))
    expected = {label: ge.fid(real[label::2], fake[label::2]).value for label in (0, 1)}
    assert {row.label: row.fid for row in table.rows} == pytest.approx(expected)


def test_of_many_classes_the_least_covered_are_kept():
    labels = np.where(LABELS == 2, 999, np.arange(150))
    table = class_table(evidence(real_labels=labels))
    assert (len(table.rows), table.total) == (MAX_CLASSES, 101)
    assert 999 in [row.label for row in table.rows]


def test_a_wide_table_shows_the_columns_in_which_the_rows_stand_out():
    usual = ge.inputs.Samples.of_array("real", RNG.normal(size=(100, 40)) * np.arange(1, 41))
    odd = ge.inputs.Samples.of_array("odd", usual.features + 10 * (np.arange(40) == 1))
    assert 1 in telling_columns(odd, np.arange(12), usual)


def test_subfolders_that_are_not_classes_do_not_count_as_labels():
    batches = np.arange(150) // 75
    assert class_table(evidence(real_labels=LABELS, fake_labels=batches)).inferred
    assert not class_table(evidence(real_labels=LABELS, fake_labels=LABELS % 2)).inferred
