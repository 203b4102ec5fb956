"""Scenery that keeps moving. A background picture never matches it exactly, so it is known by its colours."""

import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture

CODES = 4096
ALIKE_LEVELS = np.abs(np.subtract.outer(np.arange(16), np.arange(16))) <= 1  # of one channel of a code
_MEMORY = 0.99  # per step
_EVERY = 7  # pixels, of which one is counted
_LEAST_MATCHED = 0.3  # of a colour's pixels
_SPAN = 8  # steps between two pictures that are compared
_MOVING_SHARE = 0.2  # of their pixels


def colour_codes(colours: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """A number below `CODES` for each colour, which very similar ones share."""
    coarse = (colours >> 4).astype(np.uint16)
    return np.asarray(coarse[..., 0] << 8 | coarse[..., 1] << 4 | coarse[..., 2])


def _sample(picture: Picture) -> NDArray[np.uint8]:
    return picture.reshape(-1, 3)[::_EVERY]


class MovingScenery:
    """A colour belongs to the scenery if its pixels have often matched the background of late.

    Only places that keep changing count. The colours of a still panel may be the player's too.
    """

    def __init__(self, picture: Picture) -> None:
        self._votes = np.zeros(CODES)
        self._earlier, self._steps = _sample(picture).astype(np.int16), 0
        self._unrest = 0.0  # the share of recent spans in which much of the picture changed
        self._changes = np.zeros(len(self._earlier), np.float32)  # the same, for each pixel

    def moves(self, picture: Picture) -> bool:
        """Takes each picture in turn."""
        self._steps += 1
        if self._steps % _SPAN == 0:
            earlier, self._earlier = self._earlier, _sample(picture).astype(np.int16)
            changed = np.abs(self._earlier - earlier).sum(1) > 9
            self._changes += (changed - self._changes) / 10
            self._unrest += ((changed.mean() > _MOVING_SHARE) - self._unrest) / 10
        return self._unrest > 0.6

    def learn(self, picture: Picture, differs: NDArray[np.bool_]) -> None:
        votes = (~differs.ravel()[::_EVERY] - _LEAST_MATCHED) * (self._changes > _MOVING_SHARE)
        self._votes = _MEMORY * self._votes + np.bincount(colour_codes(_sample(picture)), votes, CODES)

    def includes(self, picture: Picture, places: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.asarray(self._votes[colour_codes(picture.reshape(-1, 3).take(places, 0))] > 0)
