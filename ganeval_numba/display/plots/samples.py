"""Pictures to look at: grids of samples, walks through the latents, and nearest neighbours.

Images have shape (n, height, width) or (n, height, width, channels). ``value_range`` gives their
(black, white): by default those of uint8 or uint16, or else (0, 1).
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import (
    FloatArray,
    as_array,
    as_count,
    as_samples,
    as_vector,
    check_functions,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.images.pixels import ImageBatch, ValueRange, as_image_pair, as_images
from ganeval_numba.data.sets import as_sample_pair
from ganeval_numba.display.plots.style import ORANGE, Figure, plain_text, styled
from ganeval_numba.metrics.latent import interpolate
from ganeval_numba.pairwise.neighbours import nearest

Generate = Callable[[FloatArray], ArrayLike]

_MAX_SIDE = 50  # pictures along either side; more could not be made out
_INCHES_PER_PICTURE = 0.5
_MAX_INCHES = 12
_GAP_COLOUR = "#4A7FA5"  # a grey would run into the pictures' own ink or paper


@styled
def sample_grid(
    images: ArrayLike | Mapping[str, ArrayLike],
    *,
    columns: int = 10,
    value_range: ValueRange = None,
    title: str | None = "",
) -> Figure:
    """Show images in a grid, in the order given.

    An array fills rows of ``columns`` pictures, up to 50 rows. A mapping from names to arrays of
    one picture size gives each name a row, with its first ``columns`` pictures.
    """
    columns = as_count(columns, "columns", maximum=_MAX_SIDE)
    if not isinstance(images, Mapping):
        batch = as_images(images, "images", value_range=value_range)
        _check_rows(-(-len(batch) // columns), "images")
        return _mosaic(_in_rows(batch, columns), title=title)[0]

    _check_rows(len(images), "images")
    rows = [
        as_images(pictures, f"images[{name!r}]", value_range=value_range).scaled(slice(columns))
        for name, pictures in images.items()
    ]
    if len(shapes := {row.shape[1:] for row in rows}) > 1:
        raise InputError(f"images mixes pictures of shapes {sorted(shapes)}. Give them one shape.")
    return _mosaic(rows, title=title, row_names=list(images))[0]


@styled
def latent_interpolation(
    generate: Generate,
    starts: ArrayLike,
    ends: ArrayLike,
    *,
    steps: int = 11,
    interpolation: str = "slerp",
    value_range: ValueRange = None,
    title: str | None = "",
) -> Figure:
    """Show, a row each, the images along the path from ``starts[i]`` to ``ends[i]``.

    ``generate`` maps latents, (rows, dimensions), to images. ``interpolation`` is ``"slerp"`` for
    a prior that is round about the origin, or ``"lerp"``. Sudden jumps suggest memorised samples.
    """
    first, last = as_sample_pair(
        _as_rows(starts, "starts"), _as_rows(ends, "ends"), min_rows=1, names=("starts", "ends")
    )
    if len(first) != len(last):
        raise InputError(f"starts has {len(first)} latents but ends has {len(last)}. Pair them up.")
    _check_rows(len(first), "starts")
    positions = np.linspace(0, 1, as_count(steps, "steps", minimum=2, maximum=_MAX_SIDE))
    latents = interpolate(
        np.repeat(first, steps, axis=0),
        np.repeat(last, steps, axis=0),
        np.tile(positions, len(first)),
        interpolation,
    )
    figure, axes = _mosaic(
        _in_rows(_generated(generate, latents, value_range), steps),
        title=title,
        column_names=[f"{position:.2g}" for position in positions],
    )
    axes.set_xlabel("Position along the path")
    return figure


@styled
def latent_traversal(
    generate: Generate,
    latent: ArrayLike,
    *,
    dimensions: Sequence[int] | None = None,
    offsets: ArrayLike = (-3, -2, -1, 0, 1, 2, 3),
    value_range: ValueRange = None,
    title: str | None = "",
) -> Figure:
    """Show, a row each, what adding ``offsets`` to one dimension of ``latent`` does to its image.

    ``dimensions`` defaults to all of them, up to 50. The default offsets suit a standard normal
    prior. In a disentangled model each row changes one property.
    """
    centre = as_samples(_as_rows(latent, "latent"), "latent")
    if len(centre) != 1:
        raise InputError(f"latent must be one latent vector, but its shape is {centre.shape}.")
    width = centre.shape[1]
    chosen = [
        as_count(dimension, "Each of dimensions", minimum=0, maximum=width - 1)
        for dimension in (range(width) if dimensions is None else np.ravel(dimensions))
    ]
    _check_rows(len(chosen), "dimensions")
    shifts = as_vector(offsets, "offsets")
    steps = as_count(len(shifts), "The number of offsets", maximum=_MAX_SIDE)
    latents = np.repeat(centre, len(chosen) * steps, axis=0)
    latents[np.arange(len(latents)), np.repeat(chosen, steps)] += np.tile(shifts, len(chosen))
    figure, axes = _mosaic(
        _in_rows(_generated(generate, latents, value_range), steps),
        title=title,
        row_names=chosen,
        column_names=[f"{shift:.3g}" for shift in shifts],
    )
    axes.set(xlabel="Offset", ylabel="Latent dimension")
    return figure


@styled
def nearest_neighbour_panel(
    train: ArrayLike,
    fake: ArrayLike,
    *,
    k: int = 5,
    features: tuple[ArrayLike, ArrayLike] | None = None,
    value_range: ValueRange = None,
    title: str | None = "",
) -> Figure:
    """Show each generated image, up to 50, beside its ``k`` nearest training images.

    Each row is labelled with the distance to the nearest. Distance is Euclidean, between pixels
    scaled to (0, 1), or between the rows of ``features = (train_features, fake_features)``. Prefer
    features for photographs: in pixels, a copy that is shifted a little looks new.
    """
    known, generated = as_image_pair(train, fake, value_range=value_range, names=("train", "fake"))
    _check_rows(len(generated), "fake")
    k = as_count(k, "k", maximum=min(len(known), _MAX_SIDE))
    if features is None:
        features = (_flattened(known), _flattened(generated))
    if not isinstance(features, tuple | list) or len(features) != 2:
        raise InputError("features must be a pair: (train_features, fake_features).")
    known_rows, generated_rows = as_sample_pair(
        *features, min_rows=1, keep_float32=True, names=("features[0]", "features[1]")
    )
    if (len(known_rows), len(generated_rows)) != (len(known), len(generated)):
        raise InputError(
            f"features must have a row for each of {len(known)} training and {len(generated)} "
            f"generated images, not {len(known_rows)} and {len(generated_rows)}."
        )
    distances, indices = nearest(generated_rows, known_rows, k)
    figure, axes = _mosaic(
        [
            np.concatenate([generated.scaled([row]), known.scaled(closest)])
            for row, closest in enumerate(indices)
        ],
        title=title,
        row_names=[f"{distance:.3g}" for distance in distances[:, 0]],
        column_names=["Sample", *range(1, k + 1)],
    )
    axes.axvline(0.5, color=ORANGE, linewidth=4)
    axes.set(xlabel="Training images, nearest first", ylabel="Distance to the nearest")
    return figure


def _as_rows(latents: ArrayLike, name: str) -> ArrayLike:
    """Read a flat vector as one latent, where samples would read it as one feature."""
    return np.atleast_2d(as_array(latents, name))


def _check_rows(rows: int, name: str) -> None:
    if not 1 <= rows <= _MAX_SIDE:
        raise InputError(
            f"{name} would fill {rows} rows of pictures, where 1 to {_MAX_SIDE} can be shown. "
            "Pass a selection."
        )


def _generated(generate: Generate, latents: FloatArray, value_range: ValueRange) -> ImageBatch:
    check_functions(generate=generate)
    batch = as_images(generate(latents), "generate's output", value_range=value_range)
    if len(batch) != len(latents):
        raise InputError(f"generate returned {len(batch)} images for {len(latents)} latents.")
    return batch


def _flattened(batch: ImageBatch) -> FloatArray:
    rows = np.empty(batch.pixels.shape, np.float32)
    for block in batch.blocks():
        rows[block] = batch.scaled(block)
    return rows.reshape(len(batch), -1)


def _in_rows(batch: ImageBatch, columns: int) -> list[FloatArray]:
    return [batch.scaled(slice(start, start + columns)) for start in range(0, len(batch), columns)]


def _mosaic(
    rows: Sequence[FloatArray],
    *,
    title: str | None,
    row_names: Sequence[object] = (),
    column_names: Sequence[object] = (),
) -> tuple[Figure, Axes]:
    """Draw rows of pictures as one image, with picture (row, column) centred on those numbers."""
    title = "" if title is None else str(title)
    columns = max(map(len, rows))
    height, width = rows[0].shape[1:3]
    gap = max(1, min(height, width) // 24)
    cells = np.empty((len(rows), height + gap, columns, width + gap, 4), np.float32)
    cells[:] = to_rgba(_GAP_COLOUR)
    for position, pictures in enumerate(rows):
        channels = max(3, pictures.shape[-1])
        cells[position, :height, : len(pictures), :width, :channels] = pictures.swapaxes(0, 1)
    canvas = cells.reshape(len(rows) * (height + gap), -1, 4)[:-gap, :-gap]

    shape = np.array(canvas.shape[1::-1]) / min(height, width)
    inches = shape * min(_INCHES_PER_PICTURE, _MAX_INCHES / shape.max())
    names = [[plain_text(str(name)) for name in side] for side in (column_names, row_names)]
    margins = (0.6 + 0.1 * max(map(len, names[1]), default=0), 0.7 if column_names else 0.2)
    size = (inches[0] + margins[0], inches[1] + margins[1] + 0.3 * bool(title))
    figure = Figure(figsize=(max(size[0], 0.1 * len(title)), size[1]), layout="compressed")
    axes = figure.subplots()
    half_width, half_height = (side / (side + gap) / 2 for side in (width, height))
    axes.imshow(
        canvas,
        extent=(-half_width, columns - 1 + half_width, len(rows) - 1 + half_height, -half_height),
        aspect=(height + gap) / (width + gap),
    )
    axes.set_xticks(range(len(column_names)), names[0])
    axes.set_yticks(range(len(row_names)), names[1])
    axes.tick_params(length=0)
    axes.spines[:].set(visible=True, color=_GAP_COLOUR, linewidth=3, position=("outward", 1.5))
    axes.set_title(plain_text(title))
    return figure, axes
