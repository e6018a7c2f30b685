import numpy as np
import pytest
from sklearn.metrics import accuracy_score, jaccard_score, recall_score

from ganeval_numba import InputError
from ganeval_numba.metrics import fcn_score


def noisy_maps(rng, n):
    """Maps of three classes. Each has its own error rate, 0.3 on average."""
    truth = rng.integers(3, size=(n, 6, 6))
    wrong = rng.random(truth.shape) < rng.uniform(0, 0.6, (n, 1, 1))
    return truth, (truth + wrong) % 3


TRUTH, FOUND = noisy_maps(np.random.default_rng(0), 4)


@pytest.mark.parametrize("void", [255, -1])
def test_it_matches_scikit_learn_on_the_labelled_pixels(void):
    truth = TRUTH.copy()
    truth[:, 0] = void
    pair = TRUTH[:, 1:].ravel(), FOUND[:, 1:].ravel()
    result = fcn_score(truth, FOUND, classes=3)
    assert result.pixel_accuracy.value == pytest.approx(accuracy_score(*pair))
    assert result.class_accuracy.value == pytest.approx(recall_score(*pair, average="macro"))
    assert result.mean_iou.value == pytest.approx(jaccard_score(*pair, average="macro"))
    np.testing.assert_allclose(result.class_iou, jaccard_score(*pair, average=None))
    assert "24 pixels were ignored" in str(result)
    assert result.mean_iou.interval is None


def test_maps_of_different_sizes_are_pooled_by_pixel():
    truth, found = [np.zeros((1, 1)), np.zeros((1, 3))], [np.ones((1, 1)), np.zeros((1, 3))]
    assert fcn_score(truth, found, classes=2).pixel_accuracy.value == 0.75


def test_an_absent_class_is_skipped_or_counted_as_zero():
    skipped, zeroed = (fcn_score(TRUTH, TRUTH, classes=4, absent=way) for way in ("skip", "zero"))
    assert (skipped.class_accuracy.value, skipped.mean_iou.value) == (1, 1)
    assert (zeroed.class_accuracy.value, zeroed.mean_iou.value) == (0.75, 0.75)
    assert np.isnan(skipped.class_iou[3])
    assert "class 3" in skipped.mean_iou.notes[0]


def test_the_interval_treats_images_not_pixels_as_independent():
    truth, found = noisy_maps(np.random.default_rng(1), 200)
    per_image = np.mean(truth == found, axis=(1, 2))
    low, high = fcn_score(truth, found, classes=3).pixel_accuracy.interval
    assert (high - low) / 2 == pytest.approx(1.96 * per_image.std() / np.sqrt(200), rel=0.1)


@pytest.mark.parametrize(
    ("truth", "found", "message"),
    [
        (TRUTH, FOUND + 1, "label 3 in map 0"),
        (TRUTH, FOUND / 2, "whole class numbers"),
        (TRUTH * np.nan, FOUND, "whole class numbers"),
        (TRUTH, np.eye(3)[FOUND], "argmax"),
        (TRUTH[0], FOUND[0], "single map in a list"),
        (TRUTH, FOUND[1:], "one map for every image"),
        (TRUTH, FOUND[:, 1:], "Resize one"),
        (TRUTH + 10, FOUND, "no label from 0 to 2"),
    ],
)
def test_bad_maps_are_refused(truth, found, message):
    with pytest.raises(InputError, match=message):
        fcn_score(truth, found, classes=3)
