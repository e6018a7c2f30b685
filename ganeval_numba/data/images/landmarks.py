"""Named distances between the 68 facial landmarks that dlib, FAN and OpenFace all give."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, as_numbers
from ganeval_numba.base.errors import InputError

_POINTS = 68
# Points are counted from 0. Left and right are those of the picture.
_LEFT_EYE, _RIGHT_EYE = range(36, 42), range(42, 48)
_LEFT_BROW, _RIGHT_BROW = range(17, 22), range(22, 27)

#: Each measurement is the mean of these lengths. An end is a point, or the centre of several.
_MEASUREMENTS: dict[str, list[tuple[Iterable[int], Iterable[int]]]] = {
    "face width": [([0], [16])],
    "face height": [([27], [8])],
    "jaw width": [([4], [12])],
    "eye distance": [(_LEFT_EYE, _RIGHT_EYE)],
    "eye width": [([36], [39]), ([42], [45])],
    "eye opening": [([37, 38], [40, 41]), ([43, 44], [46, 47])],
    "eyebrow gap": [([21], [22])],
    "eyebrow length": [([17], [21]), ([22], [26])],
    "eyebrow height": [(_LEFT_BROW, _LEFT_EYE), (_RIGHT_BROW, _RIGHT_EYE)],
    "nose length": [([27], [33])],
    "nose width": [([31], [35])],
    "nose to mouth": [([33], [51])],
    "mouth width": [([48], [54])],
    "mouth height": [([51], [57])],
    "chin height": [([57], [8])],
}


def face_measurements(
    landmarks: Iterable[ArrayLike | None], *, relative: bool = True
) -> pd.DataFrame:
    """Return a table of facial distances, such as ``eye distance``, with one row for each face.

    Return it from an extractor, or score two such tables directly. The reading then names the
    measurements in which generated faces differ from real ones.

    Parameters
    ----------
    landmarks
        For each image, the 68 points of one face in the iBUG 300-W order, as an array of shape
        (68, 2), or (68, 3) with depth, or a list of one such array. None or an empty list means
        that no face was found, and gives a row of gaps. A point that is NaN gives gaps in the
        measurements that need it.
    relative
        Give each distance as a share of the face's width, so that the size of the face in the
        picture does not count. Otherwise they keep the points' units, and the width is among them.

    Examples
    --------
    >>> face = np.random.default_rng(0).uniform(size=(68, 2))
    >>> face[[0, 16, 48, 54]] = [0, 0], [10, 0], [3, 6], [7, 6]
    >>> face_measurements([face, None])["mouth width"].tolist()
    [0.4, nan]
    """
    if not isinstance(landmarks, Iterable) or isinstance(landmarks, str):
        raise InputError(f"landmarks must list the points of each face, not {landmarks!r:.60}.")
    faces = np.reshape([_as_face(*each) for each in enumerate(landmarks)], (-1, _POINTS, 3))

    def length(start: Iterable[int], end: Iterable[int]) -> FloatArray:
        step = faces[:, list(start)].mean(axis=1) - faces[:, list(end)].mean(axis=1)
        return np.linalg.norm(step, axis=1)

    table = pd.DataFrame(
        {
            name: np.mean([length(*ends) for ends in lines], axis=0)
            for name, lines in _MEASUREMENTS.items()
        }
    )
    # Some detectors fill in one value, such as 0 or −1, where they find no face.
    table = table.mask(table["face width"] == 0)
    width = table["face width"]
    return table.drop(columns="face width").div(width, axis=0) if relative else table


def _as_face(row: int, points: ArrayLike | None) -> FloatArray:
    """Return one face's points in three dimensions, all NaN if there is no face."""
    name = f"Face {row} of landmarks"
    face = as_numbers([] if points is None else points, name)
    if not face.size:
        return np.full((_POINTS, 3), np.nan)
    if face.shape[:-2] == (1,):  # detectors list the faces that they found
        face = face[0]
    if face.shape not in ((_POINTS, 2), (_POINTS, 3)):
        raise InputError(
            f"{name} has shape {face.shape}, where (68, 2) or (68, 3) is needed. Pass a list with "
            "the points of one face for each image, or None where no face was found."
        )
    if np.isinf(face).any():
        raise InputError(f"{name} holds an infinite value. Mark a missing point with NaN.")
    return np.pad(face, ((0, 0), (0, 3 - face.shape[1])))
