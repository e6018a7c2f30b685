import numpy as np

from ganeval_numba.display.plots.plane import projection_plot

RNG = np.random.default_rng(0)


def test_wide_rows_are_seen_along_the_directions_in_which_real_rows_vary():
    real = RNG.normal(size=(2500, 5)) * [0.01, 10, 0.01, 3, 0.01]
    (axes,) = projection_plot(real, real[:50] * 2).axes
    shown_real, shown_fake = (points.get_offsets() for points in axes.collections)
    assert (len(shown_real), len(shown_fake)) == (2000, 50)
    np.testing.assert_allclose(shown_real.std(axis=0), [10, 3], rtol=0.05)
    np.testing.assert_allclose(shown_fake.std(axis=0), 2 * real[:50, [1, 3]].std(axis=0), rtol=0.05)


def test_two_features_are_shown_as_they_are_and_one_as_a_histogram():
    real = RNG.normal(size=(30, 2))
    (axes,) = projection_plot(real, real + 1, names=["$a$", "b"]).axes
    np.testing.assert_array_equal(axes.collections[1].get_offsets(), real + 1)
    assert axes.get_xlabel() == r"\$a\$"
    (axes,) = projection_plot(real[:, 0], real[:, 1]).axes
    assert np.isclose(sum(bar.get_height() * bar.get_width() for bar in axes.patches), 2)


def test_each_set_stands_under_its_own_label():
    real = RNG.normal(size=(30, 2))
    (axes,) = projection_plot(real, real + 100).axes
    centres = {dots.get_label(): dots.get_offsets().mean().round(-1) for dots in axes.collections}
    assert centres == {"Real": 0, "Generated": 100}
