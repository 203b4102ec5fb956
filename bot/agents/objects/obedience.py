"""Knowing the player by how it obeys the controls, when its look has changed or another thing has been taken for it."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion, followed_steps
from bot.agents.objects.player import WORST_COST, PlayerAppearance
from bot.tracking.table import LAST_TRACK, POSITION, SIZE, TRACK, VELOCITY, Objects, present

_MEMORY = 0.95  # per step
_FORGOTTEN = 5  # steps unseen, after which a track's number belongs to something new
_SIZE_RATIO = 3  # of areas
_OBEYS, _DISOBEYS = 2, -1  # scores. Each turn that the motion model foresaw adds up to 1


class Obedience:
    """A running score for each track: how much better the player's motion model predicts it than a steady course."""

    def __init__(self) -> None:
        self._places, self._moves = np.zeros((2, LAST_TRACK + 1, 2), np.float32)
        self._scores, self._obeys = np.zeros(LAST_TRACK + 1, np.float32), np.zeros(LAST_TRACK + 1, bool)
        self._last_seen, self._step = np.full(LAST_TRACK + 1, -_FORGOTTEN), 0
        self._area = 0.0  # the player's, while it was known by its look

    def watch(self, objects: Objects, motion: Motion, keys: NDArray[np.int64], targets: Floats) -> None:
        """Takes each table in turn. `keys` and `targets` are as for `Motion.move`, for the move that led to it."""
        self._step += 1
        rows = objects[present(objects)].astype(np.float32)
        tracks = rows[:, TRACK].astype(np.int64)
        gaps, before, last = self._step - self._last_seen[tracks], self._places[tracks], self._moves[tracks]
        known = gaps < _FORGOTTEN
        moves = (rows[:, POSITION] - before) / gaps[:, None] * known[:, None]
        as_player = PlayerState(tracks, before, rows[:, SIZE], last, rows[:, VELOCITY], last[:, 0])
        wanted = before + motion.move(as_player, keys[:, None].repeat(len(rows), 1), targets[:, None])
        foreseen = wanted.clip(np.minimum(motion.low, before), np.maximum(motion.high, before)) - before
        unit = np.maximum(motion.speed, motion.speed.max() / 3)
        steady, controlled = ((np.abs(moves - each) / unit).sum(1).clip(0, 1) for each in (last, foreseen))
        self._scores[tracks] = scores = (_MEMORY * self._scores[tracks] + steady - controlled) * known
        self._obeys[tracks] = (scores > _OBEYS) | (self._obeys[tracks] & known & (scores > _DISOBEYS))
        self._places[tracks], self._moves[tracks], self._last_seen[tracks] = rows[:, POSITION], moves, self._step

    def costs(self, objects: Objects, appearance: PlayerAppearance) -> Floats:
        """`PlayerAppearance.costs`, but a thing of the player's size that obeys beats a likeness that does not."""
        costs, tracks = appearance.costs(objects), objects[:, TRACK].astype(np.int64)
        areas = objects[:, SIZE].prod(1, np.float32)
        if costs.min() < WORST_COST / 2:
            self._area = 0.9 * (self._area or areas[costs.argmin()]) + 0.1 * areas[costs.argmin()]
        obeys = self._obeys[tracks] & (areas > self._area / _SIZE_RATIO) & (areas < self._area * _SIZE_RATIO)
        if not obeys.any():
            return costs
        costs[self._scores[tracks] < _DISOBEYS] = np.inf
        return np.where(obeys, np.minimum(costs, WORST_COST - 0.1), costs)


def obeyed_steps(history: History, player: PlayerState, motion: Motion, wanted: Floats) -> NDArray[np.int64]:
    """1 where the player went more as it `wanted` than as with no key down, -1 for the reverse, and else 0."""
    no_keys, steps = np.zeros((2, len(wanted)), np.int64), followed_steps(history, player)
    idle = player.position + motion.move(player, no_keys, np.array([player.position] * 2))
    keyed, idle = (each[steps].clip(motion.low, motion.high) for each in (wanted, idle))
    arrival, obeyed = player.position[steps + 1], np.zeros(len(wanted), np.int64)
    lead = np.abs(arrival - idle).sum(1) - np.abs(arrival - keyed).sum(1)
    obeyed[steps] = np.sign(lead) * (np.abs(lead) > 0.4 * motion.speed.max())
    return obeyed
