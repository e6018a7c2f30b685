import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import ganeval_numba as ge
from ganeval_numba.inputs import face_measurements

R = np.random.default_rng


def drawn_face():
    """A face of straight lines, 100 wide, in the order jaw, brows, nose, eyes and lips."""
    cheek = np.column_stack([[-50, -49, -47, -44, -40, -30, -20, -10], np.arange(0, 80, 10)])
    jaw = np.vstack([cheek, [0, 80], cheek[::-1] * [-1, 1]])
    brow = np.column_stack([np.linspace(-12, 12, 5), np.full(5, -11)])
    eye = np.array([[-8, 0], [-3, -3], [3, -3], [8, 0], [3, 3], [-3, 3]])
    bridge = np.column_stack([np.zeros(4), [0, 9, 18, 27]])
    nostrils = np.column_stack([np.linspace(-9, 9, 5), np.full(5, 33)])
    outer, inner = (np.linspace(0, 2 * np.pi, count, endpoint=False) for count in (12, 8))
    lips = [
        [0, 50] - np.column_stack([width * np.cos(angles), height * np.sin(angles)])
        for angles, width, height in ((outer, 19, 7), (inner, 15, 2))
    ]
    left, right = np.array([[-21, 0], [21, 0]])
    return np.vstack(
        [jaw, brow + left, brow + right, bridge, nostrils, eye + left, eye + right, *lips]
    )


FACE = drawn_face()
DRAWN = {"face width": 100, "face height": 80, "jaw width": 80, "eye distance": 42}
DRAWN |= {"eye width": 16, "eye opening": 6, "eyebrow gap": 18, "eyebrow length": 24}
DRAWN |= {"eyebrow height": 11, "nose length": 33, "nose width": 18, "nose to mouth": 10}
DRAWN |= {"mouth width": 38, "mouth height": 14, "chin height": 23}


def test_each_measurement_is_the_length_that_was_drawn():
    assert face_measurements([FACE], relative=False).iloc[0].to_dict() == pytest.approx(DRAWN)
    shares = {name: length / 100 for name, length in DRAWN.items() if name != "face width"}
    for listed in (FACE, [FACE]):
        assert face_measurements([listed]).iloc[0].to_dict() == pytest.approx(shares)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(0.01, 100))
def test_place_size_and_rotation_change_nothing(seed, size):
    turn = Rotation.from_rotvec(R(seed).normal(size=3))
    moved = size * turn.apply(np.pad(FACE, ((0, 0), (0, 1)))) + R(seed).normal(size=3) * 50
    pd.testing.assert_frame_equal(face_measurements([moved]), face_measurements([FACE]))


def test_faces_and_points_that_were_not_found_are_gaps():
    hidden = FACE.copy()
    hidden[48] = np.nan
    table = face_measurements([None, [], np.full((68, 2), -1), FACE * np.nan, hidden])
    assert table[:4].isna().all(axis=None)
    assert list(table.columns[table.iloc[4].isna()]) == ["mouth width"]
    assert face_measurements([]).shape == (0, 14)


@pytest.mark.parametrize(
    "landmarks", [FACE, [FACE[:5]], [FACE.T], [[FACE, FACE]], [FACE + np.inf], "faces", None]
)
def test_other_shapes_are_refused(landmarks):
    with pytest.raises(ge.InputError, match="landmarks"):
        face_measurements(landmarks)


def portraits(seed, eyes_closer=0.0, faceless=0.02):
    """Images whose pixel row r holds landmark r as two bytes. A black image has no face."""
    rng = R(seed)
    faces = FACE + rng.normal(size=(300, 68, 2))
    faces[:, 36:42, 0] += eyes_closer
    faces[:, 42:48, 0] -= eyes_closer
    faces = faces * rng.uniform(1, 1.5, size=(300, 1, 1)) + [128, 60]
    images = np.zeros((300, 68, 5, 3), np.uint8)
    images[:, :, :2, 0] = faces.round()
    images[rng.uniform(size=300) < faceless] = 0
    return images


def measure(images):
    return face_measurements([image[:, :2, 0] if image.any() else None for image in images])


def reading_of(fake, tmp_path):
    np.savez(tmp_path / "real.npz", portraits(0))
    options = {"extractor": measure, "metrics": "column_shapes"}
    return ge.evaluate(tmp_path / "real.npz", fake, **options)


def test_the_reading_says_that_the_eyes_are_too_close(tmp_path):
    finding = reading_of(portraits(1, eyes_closer=1), tmp_path).diagnosis[0]
    assert finding.columns == ("eye distance",)
    assert "too low" in str(finding)


def test_the_reading_counts_images_without_a_face_and_passes_a_good_model(tmp_path):
    (finding,) = reading_of(portraits(2, faceless=0.3), tmp_path).diagnosis
    assert finding.fault == "gaps"
    assert "same rows are empty in every column" in finding.evidence
    assert reading_of(portraits(3), tmp_path).diagnosis == ()


def test_images_without_a_face_are_not_copies_and_hide_none():
    real, fresh = (measure(portraits(seed, faceless=0)) for seed in (0, 1))
    real[:1], fresh[:100] = np.nan, np.nan
    card = ge.evaluate(real, fresh, metrics="copied_rows")
    assert card["exact_copies"].value == card["copied_rows"].value == 0
    assert [finding.fault for finding in card.diagnosis] == ["gaps"]

    real[:100], fresh[-30:] = np.nan, real[-30:]
    card = ge.evaluate(real, fresh, metrics="copied_rows")
    assert (card["exact_copies"].value, card["exact_copies"].floor) == (30 / 200, 0)
    assert [finding.fault for finding in card.diagnosis] == ["copies"]
