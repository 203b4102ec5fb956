"""The ground of a game whose view follows the player. No picture of it lasts, so it is known by its colours."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture
from bot.tracking.background import FAINT, Foreground
from bot.tracking.scenery import ALIKE_LEVELS, CODES, colour_codes

_CELLS = 6  # along each side of the picture
_MEMORY = 200  # steps
_WIDESPREAD = 0.4  # of the cells, on average
_EVERYWHERE = 0.7  # of the cells, in one picture. A line has other shades as it slides between two pixels
_LARGE = 0.03  # of the picture
_LEVEL, _LEVELS_APART = 16, 3  # the contrast of one level of a code, and the most levels that count
_CLEAR = _LEVEL * _LEVELS_APART
_SMALLEST, _LARGEST = 0.0005, 0.01  # of the picture, for a sprite
_FILLED = 0.35  # of the square round a sprite
_SQUARE = np.ones((3, 3), np.uint8)
_ALIKE = ALIKE_LEVELS.astype(np.float32)


class Ground:
    """A colour is the ground's if it covers much of the picture, or shows all over it, as lines and stars do."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        rows, columns = (np.arange(side) * _CELLS // side for side in shape[:2])
        self._cells = (rows[:, None] * _CELLS + columns) * CODES
        self._spread, self._cover = np.zeros((2, CODES))
        self._steps = 0

    def subtract(self, picture: Picture, moving: Foreground) -> Foreground:
        """What has other colours, or is among the things `moving` over the background. Takes each picture in turn."""
        codes = colour_codes(picture)
        contrast = _distances(self._colours(codes)).take(codes)
        contrast.put(_sprites(moving, codes.shape), _CLEAR)
        differs = contrast > FAINT
        places, labels = np.flatnonzero(differs), cv2.connectedComponents(differs.view(np.uint8), connectivity=8)[1]
        return Foreground(places, contrast.take(places), np.asarray(labels.take(places), np.int32))

    def _colours(self, codes: NDArray[np.uint16]) -> NDArray[np.bool_]:
        """Which codes are the ground's, by this picture and the earlier ones."""
        shown = np.zeros(_CELLS**2 * CODES, np.uint8)
        shown[self._cells + codes] = 1
        spread = shown.reshape(-1, CODES).sum(0, np.uint8) / _CELLS**2
        cover = np.bincount(codes.ravel(), minlength=CODES) / codes.size
        self._steps += 1
        self._spread += (spread - self._spread) / min(self._steps, _MEMORY)
        self._cover += (cover - self._cover) / min(self._steps, _MEMORY)
        return (spread > _EVERYWHERE) | (self._spread > _WIDESPREAD) | (np.maximum(cover, self._cover) > _LARGE)


def _sprites(moving: Foreground, shape: tuple[int, ...]) -> NDArray[np.int64]:
    """The places of its compact patches. Layers that slide past each other leave specks and slivers."""
    mask = np.zeros(shape, np.uint8)
    mask.put(moving.places, 1)
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _SQUARE)
    # With statistics, this algorithm is three times as fast as the default one.
    _, labels, stats, _ = cv2.connectedComponentsWithStatsWithAlgorithm(closed, 8, cv2.CV_32S, cv2.CCL_BBDT)
    areas, sides = stats[:, 4], stats[:, 2:4].max(1)
    compact = (areas > _FILLED * sides**2) & (areas > _SMALLEST * mask.size) & (areas < _LARGEST * mask.size)
    places = np.flatnonzero(closed > 0)
    return places[compact.take(labels.take(places))]


def _distances(known: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Of each colour from the nearest `known` one. A difference of one level is none."""
    near: NDArray = known.reshape(16, 16, 16).astype(np.float32)
    levels = np.zeros(CODES, np.uint8)
    for _ in range(_LEVELS_APART):
        near = (_ALIKE @ (_ALIKE @ near @ _ALIKE).reshape(16, -1)).reshape(near.shape)  # along each channel
        levels += near.ravel() == 0
    return levels * np.uint8(_LEVEL)
