import numpy as np
import pytest
from PIL import Image

from catlr.monitoring.boxes import Box
from catlr.monitoring.frames import wrap_image
from catlr.monitoring.motion import has_changed
from tests.monitoring.scenes import ROOM

BOX = Box(0.25, 0.25, 0.5, 0.75)


@pytest.mark.parametrize(
    "relight",
    [lambda value: 3 * (value - 140), lambda value: 255 * (value / 255) ** 4],
    ids=["contrast", "gamma"],
)
def test_relit_region_is_unchanged(relight):
    frame, earlier_frame = wrap_image(ROOM.point(relight), 1, 0), wrap_image(ROOM, 0, 0)
    assert not has_changed(frame.thumbnail, earlier_frame.thumbnail, BOX)


def test_covered_region_is_changed():
    pixels = np.array(ROOM)
    pixels[100:260, 170:310] = 40
    frame, earlier_frame = wrap_image(Image.fromarray(pixels), 1, 0), wrap_image(ROOM, 0, 0)
    assert has_changed(frame.thumbnail, earlier_frame.thumbnail, BOX)
