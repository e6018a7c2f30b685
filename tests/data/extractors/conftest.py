import pytest
from PIL import Image


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the vision extra")


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers", reason="needs the vision extra")


@pytest.fixture
def photos(tmp_path):
    """Three photographs of different sizes: a cat, a cup of coffee and, in grey, a cameraman."""
    from skimage import data

    (tmp_path / "photos").mkdir()
    for number, pixels in enumerate([data.chelsea(), data.coffee(), data.camera()]):
        Image.fromarray(pixels).save(tmp_path / f"photos/{number}.png", compress_level=1)
    return tmp_path / "photos"
