"""The pull towards places that may lie further off than any plan goes."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats, Motion
from bot.agents.objects.waypoints import Navigator
from bot.agents.objects.world_model import WorldModel
from bot.tracking.table import POSITION, SIZE, VELOCITY, Objects

_HOMING = 0.4  # of the greatest gain: the most that it costs to be right across the area from home
_BACK, _KEEPING_BACK = 0.7, 1.5  # how far from the middle to the rear a gunner's home is, and how much that matters
_SLOW = 0.3  # of the player's speed
_ROAMING = 0.6  # of the greatest gain: what a mark in the scenery is worth


class Homing:
    """A cost for being far from the best slow thing in view, and from the place that has paid best."""

    def __init__(self, model: WorldModel, best_gain: float, navigator: Navigator) -> None:
        self._best_gain, (self._place, self._weights) = best_gain, _home(model, best_gain)
        self._terrain, self._navigator = model.terrain, navigator

    def goal(
        self,
        rows: Objects,
        values: Floats,
        stops: NDArray[np.bool_],
        player: PlayerState,
        motion: Motion,
        mark: Floats | None,
    ) -> tuple[Floats, float]:
        """The place to go to, and its value. It is the `mark` in the scenery if none of the `rows` is worth it."""
        slow = np.abs(rows[:, VELOCITY]).max(1, initial=0) < _SLOW * motion.speed.max()
        values = values * slow * motion.may_reach(rows[:, POSITION], (rows[:, SIZE] + player.size) / 2)
        if not (values > 0).any():
            return (player.position, 0) if mark is None else (mark, _ROAMING * self._best_gain)
        if self._terrain and stops.any():
            return self._navigator.waypoint(rows, values, stops, player, motion)
        best = (values / (40 + np.abs(rows[:, POSITION] - player.position).sum(1))).argmax()
        return rows[best, POSITION], float(values[best])

    def costs(self, wanted: Floats, path: Floats, motion: Motion, goal: Floats, value: float, has_home: bool) -> Floats:
        """Of each plan. Home counts only as far as the goal is worth less than the best gain."""
        from_home, from_goal = np.abs(path - self._place) @ self._weights, np.abs(wanted - goal).sum(2)
        costs = has_home * (self._best_gain - value) * from_home + value * from_goal
        return np.asarray(_HOMING * costs.mean(0) / (motion.high - motion.low + 1).max())


def _home(model: WorldModel, best_gain: float) -> tuple[Floats, Floats]:
    """The place to head for, and how much each axis matters.

    A player that always fires one way keeps back, where it has the most to shoot at and the most time to dodge.
    One that flies by taps is slow to change its height, so it waits in the middle.
    """
    place, weights, shots, motion = model.home[:2].copy(), model.home[2].repeat(2), model.shots, model.motion
    if shots and not shots.turns and not model.steering:
        axis = np.abs(shots.velocity).argmax()
        place[axis] = (motion.low + motion.high - np.sign(shots.velocity) * _BACK * (motion.high - motion.low))[
            axis
        ] / 2
        weights[axis] = _KEEPING_BACK
    elif model.flies:
        place[1], weights[1] = (motion.low + motion.high)[1] / 2, 1 / best_gain
    return place, weights
