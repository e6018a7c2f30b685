"""Perceptual path length: how abruptly the output changes along paths between latents."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_choice,
    as_count,
    as_number,
    as_numbers,
    as_rng,
    as_samples,
    as_vector,
    check_functions,
    check_squares,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import deviation
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate

Distance = Callable[[Any, Any], ArrayLike]

# A repeat that differs by this share of a whole step is noise, not rounding.
_REPEAT_TOLERANCE = 0.1


def perceptual_path_length(
    generate: Callable[[FloatArray], Any],
    latents: ArrayLike,
    *,
    distance: Distance | None = None,
    interpolation: str = "slerp",
    sampling: str = "full",
    epsilon: float = 1e-4,
    trim: float = 0.01,
    batch_size: int = 256,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Mean of d(G(z(t)), G(z(t + ε))) / ε² along paths z(t) between pairs of latents.

    From 0 up; lower is smoother. It never sees real data, and a generator that has collapsed to
    one output scores 0, so read it beside a measure of variety. Values compare only under one
    distance. Origin: Karras, Laine and Aila (2019), who use LPIPS.

    Parameters
    ----------
    generate
        Maps a float64 array of latents, (rows, dimensions), to one output per row. It must be
        deterministic: fix any noise inputs and switch dropout off.
    latents
        Draws from the prior. Row i of the first half is paired with row i of the second; an odd
        last row is unused.
    distance
        Maps two batches of outputs to one *squared* distance per row, as LPIPS does. The default
        is the squared Euclidean distance, which is perceptual if ``generate`` returns features.
    interpolation
        ``"slerp"`` for a prior that is round about the origin, ``"lerp"`` for any other space.
    sampling
        ``"full"`` draws t uniformly; ``"end"`` stays at t = 0, where z is a draw from the prior.
    epsilon
        The step in t.
    trim
        The share of pairs dropped from each extreme, as in the paper's code.
    batch_size
        Pairs per call; ``generate`` receives twice as many rows.
    rng
        For the positions t.
    progress
        Show a progress bar.
    """
    measure = _squared_euclidean if distance is None else distance
    check_functions(generate=generate, distance=measure)
    points = as_samples(latents, "latents", min_rows=2)
    pairs = len(points) // 2
    starts, ends = points[:pairs], points[pairs : 2 * pairs]
    epsilon = as_number(epsilon, "epsilon", minimum=1e-12, maximum=1)
    trim = as_number(trim, "trim", minimum=0, maximum=0.25)
    batch_size = as_count(batch_size, "batch_size")
    positions = as_rng(rng).random(pairs)
    if as_choice(sampling, "sampling", ("full", "end")) == "end":
        positions[:] = 0

    steps = np.empty(pairs)
    for start in progress_bar(range(0, pairs, batch_size), label="Path length", enabled=progress):
        batch = slice(start, start + batch_size)
        here, there = (
            interpolate(starts[batch], ends[batch], positions[batch] + step, interpolation)
            for step in (0, epsilon)
        )
        steps[batch] = _output_distances(generate, measure, here, there)
        if start == 0:
            repeats = _output_distances(generate, measure, here, here)
            if repeats.mean() > _REPEAT_TOLERANCE * steps[batch].mean():
                raise InputError(
                    "generate gave different outputs for the same latents, which would swamp a "
                    f"step of {epsilon:g}. Fix its noise inputs and switch dropout off."
                )
    return _trimmed_mean(steps / epsilon**2, trim)


def interpolate(
    starts: FloatArray, ends: FloatArray, positions: FloatArray, interpolation: str
) -> FloatArray:
    """Return the point at ``positions[i]``, from 0 to 1, between ``starts[i]`` and ``ends[i]``.

    ``"lerp"`` is the straight line. ``"slerp"`` turns at a steady rate while the length changes
    steadily, so that its midpoints are as long as draws from the prior.
    """
    share = positions[:, np.newaxis]
    if as_choice(interpolation, "interpolation", ("slerp", "lerp")) == "lerp":
        return starts + share * (ends - starts)
    start_length, end_length = (np.linalg.norm(z, axis=1, keepdims=True) for z in (starts, ends))
    if not (start_length.all() and end_length.all()):
        raise InputError('A latent at the origin has no direction. Pass interpolation="lerp".')
    first, last = starts / start_length, ends / end_length
    cosine = np.sum(first * last, axis=1, keepdims=True)
    across = last - cosine * first
    sine = np.linalg.norm(across, axis=1, keepdims=True)
    if np.any((sine < 1e-12) & (cosine < 0)):
        raise InputError('No one arc joins two opposite latents. Pass interpolation="lerp".')
    across = np.divide(across, sine, out=np.zeros_like(across), where=sine > 0)
    angle = share * np.arctan2(sine, cosine)
    length = start_length + share * (end_length - start_length)
    return length * (np.cos(angle) * first + np.sin(angle) * across)


def _output_distances(
    generate: Callable[[FloatArray], Any], measure: Distance, here: FloatArray, there: FloatArray
) -> FloatArray:
    # One call, so that noise which a generator shares across a batch is the same at both points.
    pairs = len(here)
    outputs = generate(np.concatenate([here, there]))
    if not hasattr(outputs, "__len__") or len(outputs) != 2 * pairs:
        raise InputError(f"generate must return one output for each of the {2 * pairs} latents.")
    distances = as_numbers(measure(outputs[:pairs], outputs[pairs:]), "The distance's result")
    return as_vector(distances.ravel(), "The distance between generate's outputs", size=pairs)


def _squared_euclidean(first: ArrayLike, second: ArrayLike) -> FloatArray:
    if str(getattr(first, "dtype", "")).endswith(("int8", "int16", "float16")):
        raise InputError(
            "generate's outputs are rounded too coarsely to show a small step. "
            "Return float32 or float64 values, before any rounding."
        )
    gaps = as_numbers(first, "generate's output") - as_numbers(second, "generate's output")
    if np.isfinite(gaps).all():  # the caller names a NaN
        check_squares(gaps)
    return np.sum(gaps.reshape(len(gaps), -1) ** 2, axis=1)


def _trimmed_mean(values: FloatArray, trim: float) -> Estimate:
    """Average the values between two percentiles, with Tukey and McLaughlin's interval."""
    low = np.quantile(values, trim, method="lower")
    high = np.quantile(values, 1 - trim, method="higher")
    kept = values[(values >= low) & (values <= high)]
    mean = kept.mean()
    if len(kept) < 2:
        return Estimate(mean)
    error = deviation(np.clip(values, low, high), ddof=1) * len(values) ** 0.5 / len(kept)
    margin = stats.t.ppf(0.975, len(kept) - 1) * error
    return Estimate(mean, (max(mean - margin, 0), mean + margin))
