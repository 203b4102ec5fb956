import numpy as np
import pytest

from bot.core.pixels import Rect
from bot.vision.view import View


@pytest.mark.parametrize(("rotate", "corner"), [(0, (0, 0)), (90, (0, -1)), (180, (-1, -1)), (270, (-1, 0))])
def test_crops_rotates_clockwise_and_gives_rgb(rotate, corner):
    image = np.zeros((100, 200, 4), np.uint8)
    image[10:30, 20:40] = (10, 20, 250, 99)
    view = View(Rect(20, 10, 160, 80), (24, 16), True, rotate)
    frame = view(image)
    assert frame.shape == view.frame_shape == (3, 16, 24) and frame.flags.c_contiguous and frame.dtype == np.uint8
    assert frame[:, corner[0], corner[1]].tolist() == [250, 20, 10]


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080), (467, 595), (1001, 90), (60, 60)])
def test_no_small_object_is_lost(size):
    width, height = size
    view = View(Rect(0, 0, width, height), (84, 84), False, 0)
    image = np.zeros((height, width, 4), np.uint8)
    fair_share = 255 * 16 * 84 * 84 / (width * height)
    for x, y in np.random.default_rng(0).integers(0, (width - 3, height - 3), (60, 2)):
        image[y : y + 4, x : x + 4] = 255
        assert 0.4 < view(image).sum() / fair_share < 2
        image[y : y + 4, x : x + 4] = 0
