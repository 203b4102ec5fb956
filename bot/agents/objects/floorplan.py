"""The walls and pellets of a maze, read from the scenery onto a grid."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats
from bot.core.pixels import Picture
from bot.tracking.scenery import CODES, colour_codes

CELLS = 2.5  # across the player
_FLOOR_SHARE = 0.03  # of the pixels that the player has stood on
_REDRAW = 4  # steps between two readings of the scenery
_TRAIL = 200  # steps
_SMOOTH = (7, 7, 7)  # the most by which two pixels of a shaded floor differ, side by side
_AROUND = np.indices((3, 3)).reshape(2, -1).T - 1


class FloorPlan:
    """An occupancy grid. The floor has the colours that the player has stood on, or shades smoothly into them.

    Large patches of anything else are walls, and small ones are pellets.
    """

    def __init__(self) -> None:
        self.free = np.zeros((0, 0), np.uint8)
        self.pellets = np.zeros((0, 0), np.float32)
        self._floor = np.zeros(CODES)
        self._steps, self._cell = 0, 1
        self._trail: deque[Floats] = deque(maxlen=_TRAIL)
        self._size, self._behind = np.zeros((2, 2), np.float32)

    def update(self, scenery: Picture, player: PlayerState) -> None:
        self._size = self._size + (player.size - self._size) / min(self._steps + 1, 50)
        self._trail.append(player.position)
        # A place is sampled once the player has left it, so that the player's own colours are not.
        if np.abs(player.position - self._behind).max() > 1.5 * self._size.max():
            (left, top), (right, bottom) = ((self._behind + side * self._size / 4).astype(int) for side in (-1, 1))
            self._floor += np.bincount(colour_codes(scenery[top : bottom + 1, left : right + 1]).ravel(), None, CODES)
            self._behind = player.position
        if self._steps % _REDRAW == 0 or len(self.free) != len(scenery) // self._cell:
            self._read(scenery)
        self._steps += 1

    def nearest_free(self, places: Floats) -> NDArray[np.int64]:
        """The column and row of the free cell that is nearest to each place, if there is one beside it."""
        around = self._cells(places[:, None] + self._cell * _AROUND)
        distances = np.abs((around + 0.5) * self._cell - places[:, None]).sum(2)
        distances += 1e4 * (self.free[around[..., 1], around[..., 0]] == 0)
        return np.asarray(around[np.arange(len(places)), distances.argmin(1)])

    def _read(self, scenery: Picture) -> None:
        other = (self._floor < _FLOOR_SHARE * self._floor.sum())[colour_codes(scenery)]
        x, y = np.array(self._trail).clip(0, np.array(other.shape[::-1]) - 1).astype(int).T
        on_floor = ~other[y, x]
        other &= ~_flooded(scenery, x[on_floor], y[on_floor])
        _, labels, stats, middles = cv2.connectedComponentsWithStats(other.view(np.uint8))
        is_wall = (stats[:, 2:4] > 1.2 * self._size).any(1)
        is_wall[0] = False
        core = np.ones((self._size[::-1] * 0.6).astype(int) | 1, np.uint8)
        passable = 1 - cv2.dilate(is_wall[labels].view(np.uint8), core)
        wanted = self._size.mean() / CELLS
        self._cell = cell = self._cell if abs(wanted - self._cell) < 0.8 else max(1, round(wanted))
        rows, columns = len(scenery) // cell, scenery.shape[1] // cell
        anywhere = cv2.dilate(passable, np.ones((cell, cell), np.uint8))
        self.free = anywhere[cell // 2 :: cell, cell // 2 :: cell][:rows, :columns].astype(np.uint8)
        self.free[[0, -1]] = self.free[:, [0, -1]] = 0
        self.pellets = np.zeros((rows, columns), np.float32)
        x, y = self.nearest_free(middles[1:][~is_wall[1:]].astype(np.float32)).T
        self.pellets[y, x] = 1

    def _cells(self, places: NDArray) -> NDArray[np.int64]:
        return np.asarray((places // self._cell).clip(0, np.array(self.free.shape[::-1]) - 1), np.int64)


def _flooded(scenery: Picture, x: NDArray[np.int64], y: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The pixels that can be reached from these without crossing an edge."""
    mask = np.zeros((len(scenery) + 2, scenery.shape[1] + 2), np.uint8)
    for seed in zip(x.tolist(), y.tolist(), strict=True):
        if not mask[seed[1] + 1, seed[0] + 1]:
            cv2.floodFill(scenery, mask, seed, 0, _SMOOTH, _SMOOTH, 4 | cv2.FLOODFILL_MASK_ONLY)
    return np.asarray(mask[1:-1, 1:-1] > 0)
