"""Interest points of a picture, each with a descriptor of the patch around it."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

_MOST_POINTS = 150
_GRID = np.arange(-4, 5, 2)  # where a descriptor samples the patch
_FAINTEST = 30
_ALL_CHANNELS = np.ones((1, 3), np.float32)


class Keypoints(NamedTuple):
    """The points of one picture, the strongest first."""

    places: NDArray[np.int64]  # x and y
    descriptors: NDArray[np.float32]


def find_keypoints(picture: NDArray[np.uint8], scenery: NDArray[np.uint8]) -> Keypoints:
    """Peaks of a difference of Gaussians, where the picture differs from the still scenery."""
    smooth = cv2.GaussianBlur(picture, (5, 5), 1.0)
    detail = cv2.absdiff(cv2.blur(smooth, (3, 3)), cv2.blur(picture, (9, 9))).astype(np.float32)
    strength = cv2.transform(detail * detail, _ALL_CHANNELS)
    new = cv2.transform(cv2.absdiff(picture, scenery), _ALL_CHANNELS) > _FAINTEST
    peaks = np.flatnonzero((strength == cv2.dilate(strength, np.ones((5, 5), np.uint8))) & (strength > _FAINTEST) & new)
    height, width = strength.shape
    y, x = np.divmod(peaks[np.argsort(-strength.take(peaks), kind="stable")[:_MOST_POINTS]], width)
    patches = smooth[
        (y[:, None, None] + _GRID[:, None]).clip(0, height - 1), (x[:, None, None] + _GRID).clip(0, width - 1)
    ]
    return Keypoints(np.column_stack([x, y]), patches.reshape(len(x), 3 * len(_GRID) ** 2).astype(np.float32))
