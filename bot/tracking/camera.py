"""How the ground moves across the picture, by sparse optical flow."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture

_MOST_CORNERS, _FEWEST_CORNERS = 48, 3
_APART = 1 / 12  # of the picture's longer side, so that no one sprite has many corners
_SPREAD = 0.4  # of the picture. On a plain ground, most of the corners are the player's own
_FAINTEST = 0.003  # of the strongest corner
_STILL = 0.2  # pixels
_RIM = 0.2  # of the picture, on each side
_STILL_VOTES = 0.7, 0.15  # inside the rim, and in it. The player and the score keep their places as the ground moves


class CameraMotion:
    """Follows corners from each picture to the next. The ground's move is one that most of them make, far and wide."""

    def __init__(self) -> None:
        self._last: NDArray[np.uint8] | None = None

    def measure(self, picture: Picture) -> NDArray[np.float32]:
        """Takes each picture in turn."""
        last, self._last = self._last, np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
        places, moves = np.zeros((2, 0, 2), np.float32) if last is None else _corner_moves(last, self._last)
        places = places / picture.shape[1::-1]
        speeds, in_rim = np.abs(moves).max(1), np.abs(places - 0.5).max(1) > 0.5 - _RIM
        alike = np.maximum(*(np.abs(each[:, None] - each) for each in moves.T)) < _STILL + 0.1 * speeds[:, None]
        votes = alike @ np.where(speeds < _STILL, np.take(_STILL_VOTES, in_rim), 1)
        if votes.max(initial=0) < _FEWEST_CORNERS or speeds[votes.argmax()] < _STILL:
            return np.zeros(2, np.float32)
        ground = alike[votes.argmax()]
        return np.asarray(np.median(moves[ground], axis=0) * (np.ptp(places[ground], axis=0).max() > _SPREAD))


def _corner_moves(old: NDArray[np.uint8], new: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The places of some corners in the `old` picture, and their moves."""
    halved = cv2.pyrDown(old)
    corners = cv2.goodFeaturesToTrack(halved, _MOST_CORNERS, _FAINTEST, _APART * max(halved.shape))
    if corners is None:
        return np.zeros((2, 0, 2), np.float32)
    places, found, _ = cv2.calcOpticalFlowPyrLK(old, new, 2 * corners, 2 * corners, winSize=(11, 11), maxLevel=2)
    return np.array([2 * corners, places - 2 * corners])[:, found == 1]
