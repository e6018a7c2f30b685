"""The FCN score: does a segmenter find, in a generated image, the layout that was asked for."""

from collections.abc import Collection, Sized
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, Seed, as_choice, as_count, as_numbers, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.metrics.conditional import name_classes

_MAX_CLASSES = 10_000
_RESAMPLES = 1000
_MIN_MAPS_FOR_INTERVAL = 10


@dataclass(frozen=True, eq=False)
class FCNScore(ShowsAsText):
    """Agreement of predicted label maps with the requested ones. Each runs from 0 to 1 (best).

    Attributes
    ----------
    pixel_accuracy
        The share of labelled pixels that are right.
    class_accuracy
        The mean over classes of the share of the class's pixels that are right.
    mean_iou
        The mean over classes of TP / (TP + FP + FN), the intersection over the union.
    class_iou
        Each class's own IoU; NaN where the class is in neither set of maps.
    """

    pixel_accuracy: Estimate
    class_accuracy: Estimate
    mean_iou: Estimate
    class_iou: FloatArray

    def __str__(self) -> str:
        return (
            f"Pixel accuracy: {self.pixel_accuracy}\nClass accuracy: {self.class_accuracy}\n"
            f"Mean IoU: {self.mean_iou}"
        )


def fcn_score(
    true_maps: Collection[ArrayLike],
    predicted_maps: Collection[ArrayLike],
    *,
    classes: int,
    absent: str = "skip",
    rng: Seed = 0,
) -> FCNScore:
    """Compare a segmenter's output on generated images with the maps they were generated from.

    Pixels are pooled over all maps, for the share that are right, the mean class recall and the
    mean of TP / (TP + FP + FN). From 0 to 1; higher is better, and the figure to reach is the same
    segmenter's on real images. The score is blind to variety and to any flaw that the segmenter
    tolerates. Origin: Isola, Zhu, Zhou and Efros (2017).

    Parameters
    ----------
    true_maps, predicted_maps
        Class numbers: arrays of shape (images, height, width), or lists of maps of any sizes. A
        true label outside 0 to ``classes - 1``, such as 255 or -1, marks a pixel to ignore.
    classes
        The number of classes, at most 10,000.
    absent
        How a class with nothing to score enters the means: ``"skip"`` leaves it out, and
        ``"zero"`` counts it as 0, as the pix2pix evaluation script does.
    rng
        For the intervals, which resample whole images and need at least ten.
    """
    classes = as_count(classes, "classes", maximum=_MAX_CLASSES)
    skip_absent = as_choice(absent, "absent", ("skip", "zero")) == "skip"
    generator = as_rng(rng)
    counts, ignored = _count_pixels(true_maps, predicted_maps, classes)
    totals = counts.sum(axis=0)
    right, wanted, predicted = totals
    if not wanted.any():
        raise InputError(f"true_maps has no label from 0 to {classes - 1}. Check classes.")

    intervals = [None] * 3
    labelled = counts[counts[:, 1].any(axis=1)]
    if (maps := len(labelled)) >= _MIN_MAPS_FOR_INTERVAL:
        repeats = (generator.multinomial(maps, np.full(maps, 1 / maps)) for _ in range(_RESAMPLES))
        resampled = [_scores(np.tensordot(times, labelled, 1), skip_absent) for times in repeats]
        intervals = np.quantile(resampled, [0.025, 0.975], axis=0).T.tolist()

    pixel_notes, class_notes = [], []
    if ignored:
        pixel_notes.append(
            f"{ignored:,} pixels were ignored, because their true label is not from 0 to "
            f"{classes - 1}."
        )
    if not wanted.all():
        class_notes.append(
            f"true_maps has no pixel of class {name_classes(list(range(classes)), wanted == 0)}; "
            f"a class with nothing to score {'is left out' if skip_absent else 'counts as 0'}."
        )
    pixel, by_class, iou = _scores(totals, skip_absent)
    return FCNScore(
        pixel_accuracy=Estimate(pixel, intervals[0], tuple(pixel_notes)),
        class_accuracy=Estimate(by_class, intervals[1], tuple(class_notes)),
        mean_iou=Estimate(iou, intervals[2], tuple(class_notes)),
        class_iou=_share(right, wanted + predicted - right, np.nan),
    )


def _count_pixels(
    true_maps: Collection[ArrayLike], predicted_maps: Collection[ArrayLike], classes: int
) -> tuple[FloatArray, int]:
    """Count each map's right, wanted and predicted pixels by class, and all the ignored ones."""
    if not (isinstance(true_maps, Sized) and isinstance(predicted_maps, Sized)) or (
        len(true_maps) != len(predicted_maps)
    ):
        raise InputError("true_maps and predicted_maps must each hold one map for every image.")
    counts, pixels = np.zeros((len(true_maps), 3, classes)), 0
    for index, (true_map, predicted_map) in enumerate(zip(true_maps, predicted_maps, strict=True)):
        wanted = _as_map(true_map, f"true_maps[{index}]")
        found = _as_map(predicted_map, f"predicted_maps[{index}]")
        if wanted.shape != found.shape:
            raise InputError(
                f"Map {index} has shape {wanted.shape} in true_maps but {found.shape} in "
                "predicted_maps. Resize one, by nearest neighbour."
            )
        pixels += wanted.size
        kept = (wanted >= 0) & (wanted < classes)
        wanted, found = wanted[kept], found[kept]
        if (strays := found[(found < 0) | (found >= classes)]).size:
            raise InputError(
                f"predicted_maps has label {strays[0]:g} in map {index}, outside 0 to "
                f"{classes - 1}. Check classes."
            )
        counts[index] = [
            np.bincount(labels.astype(np.intp), minlength=classes)
            for labels in (wanted[wanted == found], wanted, found)
        ]
    return counts, pixels - int(counts[:, 1].sum())


def _as_map(values: ArrayLike, name: str) -> FloatArray:
    labels = as_numbers(values, name, keep_float32=True)
    if labels.ndim != 2:
        raise InputError(
            f"{name} must have shape (height, width), not {labels.shape}. Put a single map in a "
            "list, and reduce class scores with argmax."
        )
    if not np.array_equal(labels, np.rint(labels)):
        raise InputError(f"{name} must hold whole class numbers. Resize maps by nearest neighbour.")
    return labels


def _scores(totals: FloatArray, skip_absent: bool) -> tuple[float, float, float]:
    right, wanted, predicted = totals
    empty = np.nan if skip_absent else 0.0
    return (
        float(right.sum() / wanted.sum()),
        float(np.nanmean(_share(right, wanted, empty))),
        float(np.nanmean(_share(right, wanted + predicted - right, empty))),
    )


def _share(part: FloatArray, whole: FloatArray, empty: float) -> FloatArray:
    return np.divide(part, whole, out=np.full(len(part), empty), where=whole > 0)
