import numpy as np
import pytest

from ganeval_numba import InputError
from ganeval_numba.display.plots.style import figure_bytes
from ganeval_numba.plots import (
    latent_interpolation,
    latent_traversal,
    nearest_neighbour_panel,
    sample_grid,
)


def greys(levels):
    """Flat pictures of 5 × 6, so that one number tells which is drawn where."""
    return np.multiply.outer(np.asarray(levels, float), np.ones((5, 6)))


def drawn(figure):
    """Each cell's grey level, or NaN where it shows the coloured background."""
    corners = np.asarray(figure.axes[0].images[0].get_array())[::6, ::7]
    return np.where(corners[..., 0] == corners[..., 2], corners[..., 0], np.nan)


def row_names(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def test_a_grid_fills_rows_in_order_and_leaves_the_rest_empty():
    figure = sample_grid(greys([0.1, 0.2, 0.3, 0.4, 0.5]), columns=3)
    np.testing.assert_allclose(drawn(figure), [[0.1, 0.2, 0.3], [0.4, 0.5, np.nan]], rtol=1e-6)


def test_colour_pictures_keep_their_pixels():
    images = np.random.default_rng(0).integers(256, size=(2, 5, 6, 3), dtype=np.uint8)
    canvas = sample_grid(images).axes[0].images[0].get_array()
    np.testing.assert_allclose(np.delete(canvas, 6, 1)[..., :3], np.hstack(images) / 255, rtol=1e-6)


def test_named_rows_are_cut_to_length_and_names_stay_text():
    figure = sample_grid({r"$\bad{$": greys([0, 0.5, 1]), "b": greys([0.25])}, columns=2)
    np.testing.assert_allclose(drawn(figure), [[0, 0.5], [0.25, np.nan]])
    assert figure_bytes(figure).startswith(b"\x89PNG")


def test_interpolation_runs_from_start_to_end():
    def generate(latents):
        return greys(latents[:, 0])

    line = latent_interpolation(generate, [[0, 1], [1, 1]], [[1, 0], [0.5, 0]], steps=3,
                                interpolation="lerp")  # fmt: skip
    np.testing.assert_allclose(drawn(line), [[0, 0.5, 1], [1, 0.75, 0.5]])
    arc = latent_interpolation(generate, [0, 1], [1, 0], steps=3)
    np.testing.assert_allclose(drawn(arc), [[0, 0.5**0.5, 1]], atol=1e-7)


def test_traversal_moves_one_dimension_a_row():
    figure = latent_traversal(
        lambda z: greys(z @ [0.1, 0, 0.2]), [1, 1, 1], dimensions=[2, 1], offsets=[-1, 0, 2]
    )
    np.testing.assert_allclose(drawn(figure), [[0.1, 0.3, 0.7], [0.3, 0.3, 0.3]], rtol=1e-6)
    assert row_names(figure) == ["2", "1"]


def test_the_panel_ranks_by_pixels_or_by_features():
    train, fake = greys([0, 0.5, 0.75]), greys([0.5])
    by_pixels = nearest_neighbour_panel(train, fake, k=2)
    np.testing.assert_allclose(drawn(by_pixels), [[0.5, 0.5, 0.75]])
    assert row_names(by_pixels) == ["0"]
    by_features = nearest_neighbour_panel(train, fake, k=2, features=([1, 9, 4], [-2]))
    np.testing.assert_allclose(drawn(by_features), [[0.5, 0, 0.75]])
    assert row_names(by_features) == ["3"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sample_grid(greys(np.zeros(501))), "51 rows"),
        (lambda: sample_grid({}), "0 rows"),
        (lambda: sample_grid({"a": greys([0]), "b": np.zeros((1, 8, 8))}), "one shape"),
        (lambda: latent_interpolation(np.abs, [0, 1], [1, 0]), "Reshape flat rows"),
        (lambda: latent_interpolation(greys, np.eye(2), [1, 0]), "Pair them"),
        (lambda: latent_traversal(lambda z: greys([0]), [0, 0]), "1 images for 14"),
        (lambda: latent_traversal(greys, [0, 0], dimensions=[2]), "at most 1"),
        (lambda: latent_traversal(greys, np.eye(2)), "one latent"),
        (
            lambda: nearest_neighbour_panel(greys([0]), greys([0]), k=1, features=([1, 2], [1])),
            "row",
        ),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_features_for_a_panel_must_be_a_pair():
    images = np.zeros((6, 5, 5))
    with pytest.raises(InputError, match="must be a pair"):
        nearest_neighbour_panel(images, images, features=np.eye(6))
