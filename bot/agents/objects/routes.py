"""Choosing which way to go in a maze."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.floorplan import FloorPlan
from bot.agents.objects.following import PlayerState
from bot.agents.objects.maze import WAYS
from bot.agents.objects.motion import Floats
from bot.agents.objects.player import MAX_DELAY
from bot.agents.objects.route_search import Cell, open_ways, search_ways
from bot.core.pixels import Picture
from bot.tracking.table import POSITION, SIZE, VELOCITY, Objects

_NEW_CELL = 0.002  # what it is worth to go where it has not been of late, in pellets
_PRIZE, _ESCAPE = 30, 12  # the worth of the best thing to touch, and of a way out, in pellets
_SAFE = 0.1  # of the greatest value: a moving thing that is worth less is taken for a danger
_SMALL = 0.6  # of the player's size. So small a thing is a pellet, unless it is known to hurt
_MEMORY, _SHORT_MEMORY = 0.999, 0.98  # of a visit, for each step
_STEADFAST = 1.14  # times as much as pellets ahead count as those to the side, and those as any behind
_STILL = 0.5  # pixels a step
_PATIENCE = 2  # steps for which a way must fail to move the player, to be taken for shut
_PACING, _TRIAL = 24, 4  # steps to and fro in one place, after which it tries each of some random ways for so many


class RouteFinder:
    """Values each of the four ways by the pellets along it, as far as the player would get before any danger."""

    def __init__(self) -> None:
        self._plan, self._rng = FloorPlan(), np.random.default_rng(0)
        self._visits = self._tried = self._just_visited = np.zeros((0, 0), np.float32)
        self._sent: deque[int | None] = deque([None] * MAX_DELAY, MAX_DELAY)
        self._places: deque[Floats] = deque(maxlen=_PACING)
        self._trial: list[int] = []
        self._in_vain: deque[int | None] = deque(maxlen=_PACING)  # the ways sent since the player last moved
        self._speed = 0.0

    def choose(
        self, scenery: Picture, picture: Picture, player: PlayerState, delay: int, others: Objects, worth: Floats
    ) -> int | None:
        """One of `WAYS`, for the place where the player will be when the key takes effect. None if it is stuck."""
        plan, is_small = self._plan, (others[:, SIZE] < _SMALL * player.size).all(1)
        moves = (np.abs(others[:, VELOCITY]).max(1, initial=0) > 0.2) & ~(is_small & (worth > -_SAFE))
        boxes = np.column_stack([others[moves, POSITION], others[moves, SIZE]])
        plan.update(scenery, picture, np.vstack([boxes, np.append(player.position, player.size)]), player)
        self._watch(player)
        start, heading = self._foreseen(player, list(self._sent)[MAX_DELAY - delay :])
        cells, hunts, prizes = plan.nearest_free(others[:, POSITION]), moves & (worth < _SAFE), self._pellets(player)
        np.add.at(prizes, (cells[:, 1], cells[:, 0]), _PRIZE * worth.clip(0) * ~hunts * ~is_small)
        lead = round(delay * self._speed / plan.cell)
        gains, safety, is_hunted = search_ways(plan, start, prizes, cells[hunts], lead)
        gains *= _STEADFAST ** (WAYS @ heading)
        safety[self._failed(delay)] = -1
        values = (gains + _ESCAPE * hunts.any() + _NEW_CELL / 2 * (WAYS @ heading > 0)) * safety
        way = None
        if self._is_pacing(player) and not is_hunted:  # the plan may show a door as a wall
            self._trial = self._trial or [int(self._rng.integers(len(WAYS)))] * _TRIAL
            way = self._trial.pop()
        elif safety.max() >= 0:
            way = int(np.where(safety < 0, -np.inf, values).argmax())
        self._sent.append(way)
        self._in_vain.append(way)
        return way

    def _watch(self, player: PlayerState) -> None:
        if (speed := float(np.abs(player.velocity).max())) >= _STILL:
            self._speed = 0.9 * (self._speed or speed) + 0.1 * speed
            self._places.append(player.position)
            self._in_vain.clear()

    def _failed(self, delay: int) -> list[bool]:
        """The ways that have not moved the player. The plan may show a wall as floor."""
        return [self._in_vain.count(way) >= _PATIENCE + delay for way in range(len(WAYS))]

    def _is_pacing(self, player: PlayerState) -> bool:
        return len(self._places) == _PACING and bool(np.ptp(self._places, axis=0).max() < 2 * player.size.max())

    def _foreseen(self, player: PlayerState, pending: list[int | None]) -> tuple[Cell, NDArray]:
        """The player's cell and its way, once the keys that are `pending` have taken effect."""
        plan, place = self._plan, player.position
        along = player.velocity * (np.abs(player.velocity) >= np.abs(player.velocity[::-1]))
        heading = np.sign(along) * (np.abs(along) >= _STILL)
        for way in pending:
            cell = plan.nearest_free((place + heading * self._speed / 2)[None])[0]
            if way is not None and open_ways(plan, cell)[way]:
                is_turn = heading.any() and not WAYS[way] @ heading
                place, heading = (cell + 0.5) * plan.cell if is_turn else place, WAYS[way]
            place = plan.moved(place, heading * self._speed)
        # A player that jumps from tile to tile is never halfway to the next.
        half_step = (heading * self._speed / 2).clip(-0.4 * player.size, 0.4 * player.size)
        return plan.nearest_free(plan.moved(place, half_step)[None])[0], heading

    def _pellets(self, player: PlayerState) -> Floats:
        """What each cell is worth. A pellet that outlasts a visit is only a mark on the floor."""
        plan = self._plan
        if self._visits.shape != plan.free.shape:
            self._visits, self._tried, self._just_visited = np.zeros((3, *plan.free.shape), np.float32)
        self._visits *= _MEMORY
        self._tried *= _MEMORY * plan.pellets
        self._just_visited *= _SHORT_MEMORY  # for a mark that the player hid as it passed
        ends = plan.nearest_free(np.array([player.position - player.velocity, player.position]))
        (left, top), (right, bottom) = (ends.min(0) - 1).clip(0), ends.max(0) + 2
        for each in (self._visits, self._tried, self._just_visited):
            each[top:bottom, left:right] = 1
        doubts = np.maximum(self._tried, self._just_visited)
        return np.asarray(plan.pellets * (1 - doubts) ** 2 + _NEW_CELL * (1 - self._visits))
