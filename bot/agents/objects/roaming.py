"""Where to go when there is nothing in view to go for."""

import cv2
import numpy as np

from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats, Motion
from bot.core.pixels import Picture

_CLEAR = 64  # the contrast of a mark with what is around it
_PATIENCE = 120  # steps on the way to one goal
_STOPPED_PATIENCE = 10
_LARGEST_BLUR = 41  # pixels


class Roamer:
    """Picks marks in the scenery in turn, clearest first.

    A thing that has never moved is scenery to the tracker, prize or not.
    """

    def __init__(self) -> None:
        self._tried: list[Floats] = []
        self._goal: Floats | None = None
        self._steps_left = 0

    def goal(self, scenery: Picture, player: PlayerState, motion: Motion) -> Floats | None:
        self._steps_left -= 1
        if self._steps_left < 0 or (self._goal is not None and _is_on(self._goal, player)):
            self._goal, self._steps_left = self._next_mark(scenery, player, motion), _PATIENCE
            self._tried = [] if self._goal is None else [*self._tried, self._goal]
        return self._goal

    def _next_mark(self, scenery: Picture, player: PlayerState, motion: Motion) -> Floats | None:
        around = cv2.medianBlur(scenery, min(int(2 * player.size.max()) | 1, _LARGEST_BLUR))
        marked = cv2.absdiff(scenery, around).max(2) > _CLEAR
        _, _, stats, middles = cv2.connectedComponentsWithStats(marked.view(np.uint8))
        areas, places = stats[1:, 4], middles[1:].astype(np.float32)
        fit = (stats[1:, 2:4] < 2 * player.size).all(1) & (areas > player.size.prod() / 16)
        fit &= motion.may_reach(places, player.size / 2)
        for tried in self._tried:
            fit &= (np.abs(places - tried) > player.size).any(1)
        return np.asarray(places[(areas * fit).argmax()]) if fit.any() else None


class Wanderer:
    """Keeps a player that the view follows going one way for a while. A random walk would get nowhere."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._way = rng, np.zeros(2, np.float32)

    def goal(self, player: PlayerState, motion: Motion) -> Floats:
        is_stopped = player.drift @ self._way <= 0
        if self._rng.random() < 1 / (_STOPPED_PATIENCE if is_stopped else _PATIENCE):
            self._way = self._rng.integers(-1, 2, 2).astype(np.float32)
        return player.position + self._way * (motion.high - motion.low)


def _is_on(place: Floats, player: PlayerState) -> bool:
    return bool((np.abs(place - player.position) < player.size / 4 + 1).all())
