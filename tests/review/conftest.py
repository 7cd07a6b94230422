import pytest
from PIL import Image

from harness.paths import SHARED_DIRECTORY


@pytest.fixture
def load_cat_photos(shared_directory, backbone_session):
    """A function that returns the photos of one campus cat."""

    def load_photos(name, start, stop):
        paths = sorted((SHARED_DIRECTORY / "camera/individuals/campus" / name).iterdir())
        return [Image.open(path).convert("RGB") for path in paths[start:stop]]

    return load_photos
