"""Finding a health bar or a row of spare lives that no reader covers."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture

_SETTLED = 8  # steps into a game, by which its display is drawn
_SHORTEST = 60  # steps of a game that counts
_CHANGED = 56  # of a pixel's colour. A bar may be translucent
_SMOOTHING = 0.25  # per step, so that a thing that flies past changes nothing
_HELD = 0.1  # of a game: the least for which a pixel of a gauge keeps its first colour
_STEADY = 0.7  # of the steps before it lost that colour for good, at which it must have had it
_AGREED = 0.6  # of the games
_MEMORY = 0.85  # per game
_SMALLEST, _LARGEST = 16, 0.02  # of one bar: in pixels, and as a share of the picture
_FILLED = 0.6  # of the box round a bar


class Gauge:
    """The pixels that start each game in one colour, keep it for a while, and have lost it by the end."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._votes, self._games = np.zeros(shape[:2], np.float32), 0.0
        self._first: Picture = np.zeros(shape, np.uint8)
        self._places = np.zeros(0, np.int64)
        self._steps = 0
        self._likeness, self._kept, self._last_kept = np.zeros((3, *shape[:2]), np.float32)

    def read(self, picture: Picture) -> float:
        """Takes each picture in turn. It gives the share of the gauge that is spent, which is 0 until one is found."""
        self._steps += 1
        if self._steps <= _SETTLED:
            if self._steps == _SETTLED:
                self._begin(picture)
            return 0
        same = _alike(picture, self._first)
        cv2.accumulateWeighted(same, self._likeness, _SMOOTHING)
        kept = self._likeness > 127
        self._kept += kept
        self._last_kept[kept] = self._steps - _SETTLED
        return float((same.take(self._places) == 0).mean()) if len(self._places) else 0

    def end_game(self) -> None:
        steps, self._steps = self._steps - _SETTLED, 0
        if steps >= _SHORTEST:
            spent = (self._last_kept < (1 - _HELD) * steps) & (
                self._kept > np.maximum(_HELD * steps, _STEADY * self._last_kept)
            )
            self._votes, self._games = _MEMORY * self._votes + spent, _MEMORY * self._games + 1

    def _begin(self, picture: Picture) -> None:
        self._votes *= _alike(picture, self._first) > 0
        self._first = picture
        self._likeness[:], self._kept[:], self._last_kept[:] = 255, 0, 0
        agreed = self._votes > _AGREED * self._games
        _, labels, stats, _ = cv2.connectedComponentsWithStats(agreed.view(np.uint8))
        widths, heights, areas = stats[:, 2:].T
        is_bar = (areas >= np.maximum(_SMALLEST, _FILLED * widths * heights)) & (areas < _LARGEST * agreed.size)
        self._places = np.flatnonzero(agreed & is_bar[labels])


def _alike(picture: Picture, other: Picture) -> NDArray[np.uint8]:
    """255 where the colours are much the same, and else 0."""
    return np.asarray(cv2.inRange(cv2.absdiff(picture, other), (0, 0, 0), (_CHANGED,) * 3))
