"""Whether a game is a maze, and which keys go which way in it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.player import MAX_DELAY

WAYS = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]])  # left, up, right and down
_FEWEST_MOVES = 4  # each way
_LEAST_RANGE = 2  # times its own size, on each axis
_STRAIGHT = 0.8  # of the moves, which must be along one axis
_FEWEST_TURNS = 40
_HINDERED = 0.45  # how often a key turns the player, against how often it keeps it going


class Maze(NamedTuple):
    """A game in which the player goes along the axes, and walls stop it from going most ways."""

    keys: NDArray[np.int64]  # the combination for each of `WAYS`
    delay: NDArray[np.int64]


def fit_maze(history: History, player: PlayerState, actions: ActionSet, last: Maze | None) -> Maze | None:
    """In a maze, most attempts to turn fail. Steps along a planned route are no evidence, so `last` may stand."""
    seen = player.slot >= 0
    steps = np.flatnonzero(seen & np.roll(seen, -1) & history.continues & ~(history.planned & (last is not None)))
    moved = player.position[steps + 1] - player.position[steps]
    lengths = np.abs(moved).max(1)
    if actions.has_pointer or (lengths > 1).sum() < _FEWEST_TURNS:
        return last
    moving = lengths > max(1, np.median(lengths[lengths > 1]) / 2)
    went = ((moved @ WAYS.T) == lengths[:, None]) & moving[:, None]
    roamed = np.ptp(np.quantile(player.position[steps], (0.05, 0.95), axis=0), axis=0) / np.median(
        player.size[steps], 0
    )
    if went.sum(0).min() < _FEWEST_MOVES or roamed.min() < _LEAST_RANGE:
        return last
    if (np.abs(moved).min(1) < 0.4 * lengths)[moving].mean() < _STRAIGHT:
        return None
    going = np.roll(went[np.maximum.accumulate(np.arange(len(steps)) * moving)], 1, 0)
    presses = [actions.combination_of(history.actions[history.earlier(late)][steps]) for late in range(MAX_DELAY + 1)]
    lifts = [_lift(actions, pressed, went & ~going) for pressed in presses]
    delay = int(np.argmax([lift.max(0).sum() for lift in lifts]))
    lift, pressed = lifts[delay] / lifts[delay].max(0).clip(1e-6), presses[delay]
    # Keys that go one way alone are better than those that go two.
    spread = lift.clip(0).sum(1, keepdims=True) + 0.1 * (actions.combinations > 0).sum(1, keepdims=True)
    keys = (2 * lift - spread).argmax(0)

    along = player.position[steps] @ WAYS.T
    tried = (lift[pressed] > 0.6) & (along < along.max(0) - 3)  # every game stops it at the edges
    turns, onward = tried & (np.roll(going, 1, 1) | np.roll(going, -1, 1)), tried & going
    if turns.sum() < _FEWEST_TURNS or len(set(keys)) < len(WAYS) or not onward.any():
        return last
    return Maze(keys, np.array(delay)) if went[turns].mean() < _HINDERED * went[onward].mean() else None


def _lift(actions: ActionSet, pressed: NDArray[np.int64], started: NDArray[np.bool_]) -> NDArray[np.float64]:
    """How much each combination raises the chance of starting each way, by ridge regression."""
    codes = actions.codes[pressed]
    effects = np.linalg.solve(codes.T @ codes + 4 * np.eye(codes.shape[1]), codes.T @ (started - started.mean(0)))
    return np.asarray(actions.codes @ effects)
