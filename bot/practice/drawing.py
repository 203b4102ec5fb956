"""The palette and shapes that the games share. Their greys are far apart, because most agents see no colour."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]  # height x width x 3, RGB
Color = tuple[int, int, int]

NIGHT = (16, 20, 36)
SLATE = (48, 56, 84)
RED = (232, 72, 85)
BLUE = (84, 164, 255)
GREEN = (96, 220, 140)
GOLD = (255, 214, 90)
WHITE = (245, 245, 250)


def blank(size: int) -> Picture:
    return _background(size).copy()


@cache
def _background(size: int) -> Picture:
    return np.full((size, size, 3), NIGHT, np.uint8)


def box(picture: Picture, x: float, y: float, width: int, height: int, color: Color) -> None:
    """A filled rectangle around the centre (x, y)."""
    left, top = round(x - width / 2), round(y - height / 2)
    cv2.rectangle(picture, (left, top, width, height), color, cv2.FILLED)


def disc(picture: Picture, x: float, y: float, radius: int, color: Color) -> None:
    cv2.circle(picture, (round(x), round(y)), radius, color, cv2.FILLED)
