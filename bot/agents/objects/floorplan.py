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
_FLOOR_SHARE, _PATTERN_SHARE = 0.03, 0.002  # of the pixels that the player has stood on
_AVOIDED = 0.4  # times a colour's share of the whole picture
_FOOTPRINT = 0.4  # of the player's size, each way from its middle
_REDRAW = 4  # steps between two readings of the scenery
_TRAIL = 200  # steps
_REACH = 2, 4  # cells, at least and at most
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
        self._steps, self.cell = 0, 1
        self.reach = _REACH[0]  # cells from the player: so far to the side is past the wall of a corridor
        self._widths: deque[int] = deque(maxlen=_TRAIL // _REDRAW)
        self._trail: deque[Floats] = deque(maxlen=_TRAIL)
        self._size, self._behind = np.zeros((2, 2), np.float32)

    def update(self, scenery: Picture, picture: Picture, moving: Floats, player: PlayerState) -> None:
        """`moving` has the middle and size of each thing in the picture that is no part of the maze."""
        self._size = self._size + (player.size - self._size) / min(self._steps + 1, 50)
        self._trail.append(player.position)
        self._behind = self._behind if self._steps else player.position
        # A place is sampled once the player has left it, so that the player's own colours are not.
        if np.abs(player.position - self._behind).max() > 1.5 * self._size.max():
            half = _FOOTPRINT * self._size
            (left, top), (right, bottom) = ((self._behind + side * half).clip(0).astype(int) for side in (-1, 1))
            self._floor += np.bincount(colour_codes(scenery[top : bottom + 1, left : right + 1]).ravel(), None, CODES)
            self._behind = player.position
        if self._steps % _REDRAW == 0 or len(self.free) != len(scenery) // self.cell:
            self._read(_without(moving, picture, scenery))
            self._measure_corridor(player.position)
        self._steps += 1

    def nearest_free(self, places: Floats) -> NDArray[np.int64]:
        """The column and row of the free cell that is nearest to each place, if there is one beside it."""
        around = self._cells(places[:, None] + self.cell * _AROUND)
        distances = np.abs((around + 0.5) * self.cell - places[:, None]).sum(2)
        distances += 1e4 * (self.free[around[..., 1], around[..., 0]] == 0)
        return np.asarray(around[np.arange(len(places)), distances.argmin(1)])

    def moved(self, place: Floats, move: NDArray) -> Floats:
        """Where a move along one axis would end, which is short of any wall."""
        places = place + np.linspace(0, 1, 5)[:, None] * move
        cells = self.nearest_free(places)
        is_blocked = (np.abs(cells + 0.5 - places / self.cell) > 0.5) @ (move != 0)
        is_blocked |= self.free[cells[:, 1], cells[:, 0]] == 0
        return np.asarray(places[np.append(is_blocked[1:], True).argmax()], np.float32)

    def _read(self, scenery: Picture) -> None:
        codes = colour_codes(scenery)
        other = ~self._floor_colours(codes)[codes]
        x, y = np.array(self._trail).clip(0, np.array(other.shape[::-1]) - 1).astype(int).T
        on_floor = ~other[y, x]
        other &= ~_flooded(scenery, x[on_floor], y[on_floor])
        _, labels, stats, middles = cv2.connectedComponentsWithStats(other.view(np.uint8))
        is_wall = np.asarray((stats[:, 2:4] > 1.2 * self._size).any(1))
        is_wall[0] = False
        core = np.ones((self._size[::-1] * 0.6).astype(int) | 1, np.uint8)
        passable = 1 - cv2.dilate(is_wall[np.asarray(labels, np.int32)].view(np.uint8), core)
        wanted = self._size.mean() / CELLS
        self.cell = cell = self.cell if abs(wanted - self.cell) < 0.8 else max(1, round(wanted))
        rows, columns = len(scenery) // cell, scenery.shape[1] // cell
        anywhere = cv2.dilate(passable, np.ones((cell, cell), np.uint8))
        self.free = anywhere[cell // 2 :: cell, cell // 2 :: cell][:rows, :columns].astype(np.uint8)
        self.free[[0, -1]] = self.free[:, [0, -1]] = 0
        self.pellets = np.zeros((rows, columns), np.float32)
        x, y = self.nearest_free(middles[1:][~is_wall[1:]].astype(np.float32)).T
        self.pellets[y, x] = 1

    def _measure_corridor(self, place: Floats) -> None:
        x, y = self.nearest_free(place[None])[0]
        lines = (self.free[y], x), (self.free[:, x], y)
        self._widths.append(min(int(line[at:].argmin() + line[at::-1].argmin()) - 1 for line, at in lines))
        self.reach = int(np.clip(np.quantile(self._widths, 0.15) // 2 + 1, *_REACH))  # junctions are wider

    def _floor_colours(self, codes: NDArray[np.uint16]) -> NDArray[np.bool_]:
        """A wall's colour is under the player at times, and a pattern's seldom. How common each is tells them apart."""
        under, shown = self._floor / max(self._floor.sum(), 1), np.bincount(codes.ravel(), None, CODES) / codes.size
        is_pattern = (under > _PATTERN_SHARE) & (under > shown)
        return np.asarray(is_pattern | ((under >= _FLOOR_SHARE) & (under > _AVOIDED * shown)) | ~self._floor.any())

    def _cells(self, places: NDArray) -> NDArray[np.int64]:
        return np.asarray((places // self.cell).clip(0, np.array(self.free.shape[::-1]) - 1), np.int64)


def _without(boxes: Floats, picture: Picture, scenery: Picture) -> Picture:
    """The picture with the scenery in these boxes. The scenery alone lacks the pellets that a new game puts back."""
    still = picture.copy()
    corners = np.column_stack([boxes[:, :2] - boxes[:, 2:] / 2 - 1, boxes[:, :2] + boxes[:, 2:] / 2 + 2])
    for left, top, right, bottom in corners.clip(0).astype(int).tolist():
        still[top:bottom, left:right] = scenery[top:bottom, left:right]
    return still


def _flooded(scenery: Picture, x: NDArray[np.int64], y: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The pixels that can be reached from these without crossing an edge."""
    mask = np.zeros((len(scenery) + 2, scenery.shape[1] + 2), np.uint8)
    for seed in zip(x.tolist(), y.tolist(), strict=True):
        if not mask[seed[1] + 1, seed[0] + 1]:
            cv2.floodFill(scenery, mask, seed, 0, _SMOOTH, _SMOOTH, 4 | cv2.FLOODFILL_MASK_ONLY)
    return np.asarray(mask[1:-1, 1:-1] > 0)
