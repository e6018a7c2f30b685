import numpy as np

from ganeval_numba import GAN
from ganeval_numba.companion.experiments.digit_gan import DigitGAN, digit_gan_config

MODEL = DigitGAN(GAN.untrained(36, digit_gan_config(), classes=[3, 5, 8]))


def test_drawn_pictures_are_the_gans_rows_for_those_labels():
    labels = np.array([8, 3, 3])
    digits = MODEL.draw(labels, 1)
    assert digits.images.shape == (3, 6, 6)
    assert np.array_equal(digits.rows, MODEL.gan.sample(3, 1, labels=labels))


def test_the_label_travels_with_its_row_to_the_discriminator():
    rows = MODEL.sample(50)
    digits = MODEL.as_digits(rows)
    assert set(digits.labels) == {3, 5, 8}
    assert set(MODEL.sample(9, label=5)[:, -1]) == {5}
    assert np.array_equal(digits.labelled_rows, rows)
    assert np.array_equal(MODEL.logits(rows), MODEL.gan.logits(digits.rows, labels=digits.labels))
