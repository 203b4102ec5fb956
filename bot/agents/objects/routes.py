"""Route finding in a maze, by breadth-first search."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.floorplan import CELLS, FloorPlan
from bot.agents.objects.following import PlayerState
from bot.agents.objects.maze import WAYS
from bot.agents.objects.motion import Floats
from bot.core.pixels import Picture
from bot.tracking.table import POSITION, SIZE, VELOCITY, Objects

_HORIZON = 70  # cells
_DISCOUNT = 0.88  # for each cell
_NEW_CELL = 0.01  # what it is worth to go where it has not been of late, in pellets
_PRIZE, _ESCAPE = 30, 12  # the worth of the best thing to touch, and of a way out, in pellets
_SAFE = 0.1  # of the greatest value: a moving thing that is worth less is taken for a danger
_MEMORY = 0.999  # of a visit, for each step
_PATIENCE = 3  # steps without moving, after which it is stuck
_REACH = round(CELLS)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class RouteFinder:
    """Values each of the four ways by the pellets along it, as far as the player would get before any danger."""

    def __init__(self) -> None:
        self._plan = FloorPlan()
        self._visits = self._tried = np.zeros((0, 0), np.float32)
        self._stuck = 0

    def choose(self, scenery: Picture, player: PlayerState, delay: int, others: Objects, worth: Floats) -> int | None:
        """One of `WAYS`, for the place where the player will be when the key takes effect. None if it is stuck."""
        plan = self._plan
        plan.update(scenery, player)
        along = player.velocity * (np.abs(player.velocity) >= np.abs(player.velocity[::-1]))
        # A player that jumps from tile to tile is never halfway to the next.
        half_step = (along / 2).clip(-0.4 * player.size, 0.4 * player.size)
        x, y = start = plan.nearest_free((player.position + along * delay + half_step)[None])[0]
        if self._visits.shape != plan.free.shape:
            self._visits, self._tried = np.zeros((2, *plan.free.shape), np.float32)
        self._visits *= _MEMORY
        self._tried *= _MEMORY * plan.pellets  # a pellet that outlasts a visit is only a mark on the floor
        around = np.s_[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]
        self._visits[around] = self._tried[around] = 1
        columns, rows = plan.nearest_free(others[:, POSITION]).T
        hunts = (worth < _SAFE) & (np.abs(others[:, VELOCITY]).max(1, initial=0) > 0.2)
        danger = np.zeros_like(plan.free)
        prizes = plan.pellets * (1 - self._tried) ** 2 + _NEW_CELL * (1 - self._visits)
        danger[rows[hunts], columns[hunts]] = 1
        # Pellets that have come back are objects, until they pass into the background.
        pellets = (others[:, SIZE] < player.size).all(1) & (worth > -_SAFE)
        np.add.at(prizes, (rows, columns), np.where(pellets, 1, _PRIZE * worth.clip(0)) * ~hunts)
        values = _search(plan.free, start, prizes, danger)
        self._stuck = self._stuck + 1 if np.abs(player.velocity).max() < 0.5 else 0
        if self._stuck > _PATIENCE + delay or np.isinf(values).all():
            return None
        onward = WAYS @ player.velocity > 0.5
        return int((values + onward * min(0.1, 0.1 * values.max())).argmax())


def _spread(cells: NDArray[np.uint8], within: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The cells and their neighbours, in one grid or in a stack of them."""
    return np.asarray(cv2.dilate(cells.reshape(-1, cells.shape[-1]), _CROSS), np.uint8).reshape(cells.shape) & within


def _search(free: NDArray[np.uint8], start: NDArray[np.int64], prizes: NDArray, danger: NDArray[np.uint8]) -> NDArray:
    """The value of each way from a cell, or minus infinity if shut. Danger spreads as fast as the player goes."""
    escape_worth = _ESCAPE * danger.any()
    for _ in range(_REACH):
        danger = _spread(danger, free)
    # The four searches run side by side in one tall picture. None may go back through the player.
    fronts = np.zeros((len(WAYS), *free.shape), np.uint8)
    ahead = start + WAYS[:, None] * np.arange(1, _REACH + 1)[:, None]
    x, y = np.moveaxis(ahead.clip(0, np.array(free.shape[::-1]) - 1), -1, 0)  # the border is never free
    fronts[np.arange(len(WAYS)), y[:, -1], x[:, -1]] = free[y, x].all(1)
    unseen = np.repeat(free[None], len(WAYS), 0)
    (left, top), (right, bottom) = (start - _REACH + 1).clip(0), start + _REACH
    unseen[:, top:bottom, left:right] = 0
    fronts &= unseen
    is_open = fronts.any((1, 2))
    totals, lengths = np.zeros((2, len(WAYS)))
    for step in range(_HORIZON):
        fronts &= 1 - danger
        unseen &= 1 - fronts
        alive = fronts.reshape(len(WAYS), -1).max(1)
        if not alive.any():
            break
        totals += _DISCOUNT**step * (fronts * prizes).reshape(len(WAYS), -1).max(1)
        lengths += alive
        fronts = _spread(fronts, unseen)
        danger = _spread(danger, free)
    safety = np.minimum(lengths / (8 * CELLS), 1)
    return np.where(is_open, (totals + escape_worth) * safety, -np.inf)
