import numpy as np

from ganeval_numba.datasets.strips import StripSegmenter, join_digits
from ganeval_numba.models import load_digits


def test_each_digit_lies_under_its_label():
    digits, _ = load_digits().split(7)
    strips, maps = join_digits(digits, 3)
    assert strips.shape == maps.shape == (2, 8, 24)
    assert np.array_equal(strips[1], np.hstack(digits.images[3:6]))
    assert np.all(maps[1] == np.repeat(digits.labels[3:6], 8))


def test_the_segmenter_reads_unseen_strips_far_above_chance():
    train, test = load_digits().split(400)
    segment = StripSegmenter(*join_digits(train, 4), epochs=10)
    strips, maps = join_digits(test, 5)
    assert np.mean(segment(strips) == maps) > 0.6
