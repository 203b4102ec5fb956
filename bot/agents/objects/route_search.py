"""Breadth-first search of a maze's grid, from one cell along each of the four ways."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.floorplan import CELLS, FloorPlan
from bot.agents.objects.maze import WAYS

_HORIZON = 70  # cells
_DISCOUNT = 0.88  # for each cell
_WAY_OUT = 8 * CELLS  # a route that stays clear of danger for so many cells is safe
_TOUCH = round(CELLS)  # cells between the player and a thing that touches it
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))

Grid = NDArray[np.uint8]
Cell = NDArray[np.int64]  # a column and a row


class Prospects(NamedTuple):
    """What lies along each way."""

    gains: NDArray[np.float64]
    safety: NDArray[np.float64]  # from 0 to 1, or -1 for a way that is shut
    is_hunted: bool  # danger could soon be here


def open_ways(plan: FloorPlan, start: Cell) -> NDArray[np.bool_]:
    return np.asarray(plan.free[_ahead(plan, start)].all(1))  # the border is never free


def search_ways(plan: FloorPlan, start: Cell, prizes: NDArray, dangers: NDArray[np.int64], lead: int) -> Prospects:
    """Danger spreads from its cells as fast as the player goes, and has a `lead` of so many."""
    free, is_open, (rows, columns) = plan.free.copy(), open_ways(plan, start), _ahead(plan, start)
    exits = rows[:, -1], columns[:, -1]
    # The four searches run side by side in one tall picture.
    fronts = np.zeros((len(WAYS), *free.shape), np.uint8)
    fronts[(np.arange(len(WAYS)), *exits)] = is_open
    # None may go back through the player. Nor may danger, or a close pursuer would seem to cut off every way.
    near = start + np.indices((2 * plan.reach - 1,) * 2).reshape(2, -1).T - plan.reach + 1
    near = near.clip(0, np.array(free.shape[::-1]) - 1)
    danger = np.zeros_like(free)
    free[near[:, 1], near[:, 0]], danger[dangers[:, 1], dangers[:, 0]] = 0, 1
    danger &= free
    for _ in range(_TOUCH + lead):
        danger = _spread(danger, free)

    unseen, lengths, steps, time_left = np.repeat(free[None], len(WAYS), 0), np.zeros(len(WAYS)), 0, 0
    gains = ((WAYS @ (near - start).T > 0) * prizes[near[:, 1], near[:, 0]]).max(1).astype(float)
    while steps < _HORIZON:
        fronts &= 1 - danger
        unseen &= 1 - fronts
        if not (alive := fronts.reshape(len(WAYS), -1).max(1)).any():
            break
        gains += _DISCOUNT**steps * (fronts * prizes).reshape(len(WAYS), -1).max(1)
        lengths, steps, time_left = lengths + alive, steps + 1, time_left + (not danger[exits].any())
        fronts, danger = _spread(fronts, unseen), _spread(danger, free)
    safety = np.where(is_open, _safety(lengths, time_left, dangers - start, plan.reach), -1)
    return Prospects(gains, safety, time_left < min(steps, _WAY_OUT))


def _safety(lengths: NDArray, time_left: int, offsets: NDArray[np.int64], reach: int) -> NDArray[np.float64]:
    """From how far each way stays clear, how soon danger could be here, and where the dangers are."""
    clearances = np.abs(WAYS[:, None] - offsets).sum(2).min(1, initial=_HORIZON)  # to break ties
    onward = (lengths + clearances / (_HORIZON + 1)) / _WAY_OUT
    there_and_back = (time_left - 2 * (lengths + reach)) / (2 * CELLS)  # as in a dead end
    is_barred = (WAYS @ offsets[(np.abs(offsets) < reach).all(1)].T > 0).any(1)
    return np.asarray(np.maximum(onward, there_and_back).clip(0, 1) * ~is_barred)


def _spread(cells: Grid, within: Grid) -> Grid:
    """The cells and their neighbours, in one grid or in a stack of them."""
    return np.asarray(cv2.dilate(cells.reshape(-1, cells.shape[-1]), _CROSS), np.uint8).reshape(cells.shape) & within


def _ahead(plan: FloorPlan, start: Cell) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows and columns of the first few cells along each way."""
    cells = (start + WAYS[:, None] * np.arange(1, plan.reach + 1)[:, None]).clip(0, np.array(plan.free.shape[::-1]) - 1)
    return cells[..., 1], cells[..., 0]
