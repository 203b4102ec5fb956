"""Parts of the picture that never keep still, such as a scrolling border or running water."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture
from bot.tracking.scenery import CODES, colour_codes

_CELL = 4  # pixels
_MEMORY, _EVERY = 150, 10  # steps
_CHANGE = 16  # in brightness
_BUSY = 0.25  # the share of a cell's pixels that change in a step
_SHORTEST, _LARGEST = 0.75, 0.4  # a zone's length against the picture's, and the area of all zones against its area
_TILE, _FEWEST_TILES = 24, 5  # a colour is the zones' if it is in more tiles of so many pixels than one sprite could be


class RestlessZones:
    """Long zones whose pixels keep changing. What has other colours than theirs is still seen in them."""

    def __init__(self, picture: Picture) -> None:
        self._last = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        self._rates = np.zeros((max(1, len(picture) // _CELL), max(1, picture.shape[1] // _CELL)), np.float32)
        self._zones: NDArray[np.bool_] | None = None
        self._is_usual = np.zeros(CODES, bool)
        self._steps = 0

    def learn(self, picture: Picture) -> None:
        last, self._last = self._last, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        changed = (cv2.absdiff(last, self._last) > _CHANGE).astype(np.float32)
        self._steps += 1
        rates = cv2.resize(changed, self._rates.shape[::-1], interpolation=cv2.INTER_AREA)
        self._rates += (rates - self._rates) / min(self._steps + _EVERY, _MEMORY)
        if self._steps % _EVERY == 0:
            self._find_zones(picture)

    def hide(self, picture: Picture, places: NDArray[np.int64]) -> NDArray[np.bool_] | None:
        """Which of these pixels belong to a zone. None if there is no zone."""
        if self._zones is None:
            return None
        inside, usual = self._zones.take(places), np.zeros(picture.shape[:2], np.uint8)
        codes = colour_codes(picture.reshape(-1, 3).take(places[inside], 0))
        usual.put(places[inside], self._is_usual[codes])
        # Rims and highlights have rare colours, and would be left as specks.
        return np.asarray(inside & (cv2.dilate(usual, np.ones((5, 5), np.uint8)).take(places) > 0))

    def _find_zones(self, picture: Picture) -> None:
        busy = cv2.dilate((self._rates > _BUSY).view(np.uint8), np.ones((3, 3), np.uint8))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(busy)
        is_long = (stats[:, 2:4] > _SHORTEST * np.array(busy.shape[::-1])).any(1)
        zones = is_long[labels] & (labels > 0)
        self._zones = None
        if 0 < zones.mean() < _LARGEST:
            self._zones = cv2.resize(zones.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
            y, x = np.nonzero(self._zones)
            tiles = y // _TILE * (picture.shape[1] // _TILE + 1) + x // _TILE
            pairs = np.unique(tiles * CODES + colour_codes(picture[y, x]))
            self._is_usual = np.bincount(pairs % CODES, minlength=CODES) >= _FEWEST_TILES
