"""Routes round walls, as shortest paths in a visibility graph."""

from collections import Counter, deque

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import FAR, PlayerState
from bot.agents.objects.motion import Floats, Motion
from bot.tracking.table import POSITION, SIZE, TRACK, Objects

_MOST_BOXES, _MOST_GOALS = 14, 6
_PATIENCE = 45  # steps
_CORNERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]], np.float32)
_GRAZE = 2  # pixels by which a route may cut into a box


class Navigator:
    """Picks a goal among solid things, and the next waypoint on the way to it."""

    def __init__(self, has_weight: bool) -> None:
        self.is_stuck, self._has_weight = False, has_weight
        self._trail: deque[Floats] = deque(maxlen=_PATIENCE)  # over the ground
        self._scrolled = np.zeros(2, np.float32)
        self._failures: Counter[float] = Counter()  # by the goal's track
        self._track = 0.0

    def waypoint(
        self, rows: Objects, values: Floats, stops: NDArray[np.bool_], player: PlayerState, motion: Motion
    ) -> tuple[Floats, float]:
        """The place to head for, and what the goal beyond it is worth. Some of the `values` must be positive."""
        self._watch(player)
        worth = values * 0.5 ** np.array([self._failures[track] for track in rows[:, TRACK].tolist()])
        distances = np.abs(rows[:, POSITION] - player.position).sum(1)
        solid = stops.any(1) & (not self._has_weight)  # the look-ahead finds jumps better than a route does
        goals = np.argsort(-worth / (40 + distances))[: min(_MOST_GOALS, (worth > 0).sum())]
        distances, places = _routes(player, rows[goals], rows[solid], stops[solid], motion)
        best = (worth[goals] / (40 + np.minimum(distances, FAR))).argmax()
        self._track = float(rows[goals[best], TRACK])
        return places[best], float(values[goals[best]])

    def _watch(self, player: PlayerState) -> None:
        """It is stuck if it is where it was a while ago, though it may be jumping or pacing there."""
        self._scrolled += player.scroll
        self._trail.append(player.position - self._scrolled)
        self.is_stuck = False
        if len(self._trail) == _PATIENCE:
            thirds = np.reshape(self._trail, (3, -1, 2)).mean(1)
            self.is_stuck = bool((np.ptp(thirds, axis=0) < player.size).all())
        if self.is_stuck:
            self._trail.clear()
            self._failures[self._track] += 1


def _routes(
    player: PlayerState, goals: Objects, boxes: Objects, stops: NDArray[np.bool_], motion: Motion
) -> tuple[Floats, Floats]:
    """The length of the way to each goal, which is infinite if there is none, and the first place to head for."""
    gaps = (np.abs(boxes[:, POSITION] - player.position) - boxes[:, SIZE] / 2).max(1)
    nearest = np.argsort(gaps)[:_MOST_BOXES]
    centres, stops = boxes[nearest, POSITION], stops[nearest]
    halves = ((boxes[nearest, SIZE] + player.size) / 2).astype(np.float32)
    berth = np.minimum(motion.speed, player.size / 2) + 1
    corners = (centres[:, None] + _CORNERS * (halves[:, None] + berth)).reshape(-1, 2)
    corners = corners[motion.may_reach(corners, motion.speed / 2)]
    nodes = np.concatenate([player.position[None], goals[:, POSITION], corners])
    lengths = np.linalg.norm(nodes[:, None] - nodes, axis=2)
    lengths[_blocked(nodes, centres, halves - _GRAZE, stops)] = np.inf
    lengths[1 : 1 + len(goals)] = np.inf

    distances, firsts = lengths[0].copy(), np.arange(len(nodes))  # Bellman-Ford
    passed = lengths[0] < 1.5 * motion.speed[0]
    while ((through := distances[:, None] + lengths).min(0) < distances - 1).any():
        shorter, via = through.min(0) < distances - 1, through.argmin(0)
        firsts = np.where(shorter, np.where(passed[firsts[via]], np.arange(len(nodes)), firsts[via]), firsts)
        distances = np.where(shorter, through.min(0), distances)
    return distances[1 : 1 + len(goals)], nodes[firsts[1 : 1 + len(goals)]]


def _blocked(nodes: Floats, centres: Floats, halves: Floats, stops: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether the line from each node to each other enters a box by a side that stops the player."""
    lines = (nodes - nodes[:, None] + np.float32(1e-3)).transpose(2, 0, 1)[..., None]
    offsets = (centres - nodes[:, None]).transpose(2, 0, 1)[:, :, None]
    middles, spreads = offsets / lines, halves.T[:, None, None] / np.abs(lines)
    enters, leaves = middles - spreads, (middles + spreads).min(0)
    first = enters.max(0)
    sides = np.where(lines > 0, stops.T[2:, None, None], stops.T[:2, None, None])
    return np.asarray(((first > 0) & (first < np.minimum(leaves, 1)) & (sides & (enters == first)).any(0)).any(2))
