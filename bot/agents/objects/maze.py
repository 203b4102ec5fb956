"""Whether a game is a maze, and which keys go which way in it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.player import MAX_DELAY
from bot.agents.objects.regression import ridge

WAYS = np.array([[-1, 0], [0, -1], [1, 0], [0, 1]])  # left, up, right and down
_LEAST_RANGE = 2  # times its own size, on each axis
_STRAIGHT = 0.8  # of the moves, which must be along one axis
_FEWEST_TURNS, _FEWEST_REVERSALS = 40, 10
_EACH_WAY, _ALL_WAYS = 1, 4  # standard errors, by which the keys must start the player their ways
_FAINT = 0.2  # of the greatest lift: the direction of so small a one is half trusted
_SIMPLER = 0.15  # what each key that is held costs. Late places in the list cost too, since plain choices come first
_IDLE = 0.8  # what the first combination costs, which most games keep for doing nothing
_HINDERED = 0.45  # how often a key turns the player, against how often it keeps it going
_STILL_HINDERED = 0.7  # the same, in a known maze. Few of its steps are unplanned, so chance would often undo it


class Maze(NamedTuple):
    """A game in which the player goes along the axes, and walls stop it from going most ways."""

    keys: NDArray[np.int64]  # the combination for each of `WAYS`
    delay: NDArray[np.int64]


def fit_maze(history: History, player: PlayerState, actions: ActionSet, last: Maze | None) -> Maze | None:
    """In a maze, most attempts to turn fail. Steps along a planned route do not show that, so `last` may stand."""
    seen = player.slot >= 0
    steps = np.flatnonzero(seen & np.roll(seen, -1) & history.continues)
    places, moved = player.position[steps], player.position[steps + 1] - player.position[steps]
    lengths = np.abs(moved).max(1)
    if actions.has_pointer or (lengths > 1).sum() < _FEWEST_TURNS:
        return None
    moving = lengths > max(1, np.median(lengths[lengths > 1]) / 2)
    roams = np.ptp(np.quantile(places, (0.05, 0.95), axis=0), axis=0) > _LEAST_RANGE * np.median(player.size[steps], 0)
    if not roams.all() or (np.abs(moved).min(1) < 0.4 * lengths)[moving].mean() < _STRAIGHT:
        return None
    went = ((moved @ WAYS.T) == lengths[:, None]) & moving[:, None]
    going = np.roll(went[np.maximum.accumulate(np.arange(len(steps)) * moving)], 1, 0)
    presses = [actions.combination_of(history.actions[history.earlier(late)][steps]) for late in range(MAX_DELAY + 1)]

    lifts = _lifts(actions, presses, went, going)
    # Along a route, a key is pressed because the player is about to turn, so it seems to act at once.
    delay = int(last.delay if last else lifts.max(1).sum(1).argmax())
    keys = _keys(actions, lifts[: delay + 2].sum(0))
    delay = _reversing_delay(keys, presses, went, delay)
    maze, lift = Maze(keys, np.array(delay)), lifts[delay] / lifts[delay].max(0).clip(1e-6)
    along, held = places @ WAYS.T, lift[presses[delay]] > 0.6
    # At the edge of the area, every game stops the player.
    tried = held & (along < along.max(0) - 3)
    hindered = _turning(tried, went, going) < _HINDERED
    if last and not hindered:
        hindered = not _turning(tried & ~history.planned[steps, None], went, going) > _STILL_HINDERED
    # Pacing to and fro blurs the evidence for keys that are known already.
    is_known = last is not None and (keys == last.keys).all()
    return maze if hindered and len(set(keys)) == len(WAYS) and (is_known or _steers(held, went, going)) else None


def _turning(tried: NDArray[np.bool_], went: NDArray[np.bool_], going: NDArray[np.bool_]) -> float:
    """How often the ways that were `tried` turned the player, against how often they kept it going. NaN if unknown."""
    turns, onward = tried & (np.roll(going, 1, 1) | np.roll(going, -1, 1)), tried & going
    return went[turns].mean() / went[onward].mean() if turns.sum() >= _FEWEST_TURNS and went[onward].any() else np.nan


def _keys(actions: ActionSet, lift: NDArray) -> NDArray[np.int64]:
    """For each way, a simple combination whose `lift` points most nearly that way.

    Its size says little. Whichever key the routes use has by far the most, even a diagonal.
    """
    pushes = (lift / lift.max(0).clip(1e-6)) @ WAYS
    cosines = pushes @ WAYS.T / (np.linalg.norm(pushes, axis=1, keepdims=True) + _FAINT)
    held = (actions.combinations > 0).sum(1)
    costs = _SIMPLER * (held + np.linspace(0, 2, len(held)))
    costs[0] = _IDLE if len(held) > len(WAYS) else _SIMPLER
    return np.asarray((cosines - costs[:, None]).argmax(0))


def _reversing_delay(keys: NDArray, presses: list[NDArray], went: NDArray[np.bool_], otherwise: int) -> int:
    """The usual steps from the key for turning back until the player goes back, which no wall can put off."""
    back = np.roll(keys, 2)
    asked = (presses[0][:, None] == back) & (presses[1][:, None] != back) & np.roll(went, 1, 0)
    delays = np.cumprod([~np.roll(went, (-late, 2), (0, 1))[asked] for late in range(MAX_DELAY + 1)], 0).sum(0)
    delays = delays[delays <= MAX_DELAY]  # some players cannot turn back
    return int(np.median(delays)) if len(delays) >= _FEWEST_REVERSALS else otherwise


def _steers(held: NDArray[np.bool_], went: NDArray[np.bool_], going: NDArray[np.bool_]) -> bool:
    """Whether the player clearly starts each way more often while that way's key is held."""
    starts, could = went & ~going, ~going
    expected = starts.sum(0) * (held & could).sum(0) / could.sum(0).clip(1)
    evidence = ((starts & held).sum(0) - expected) / np.sqrt(expected + 1)
    return bool(evidence.min() > _EACH_WAY and evidence.sum() / len(WAYS) ** 0.5 > _ALL_WAYS)


def _lifts(actions: ActionSet, presses: list[NDArray], went: NDArray[np.bool_], going: NDArray[np.bool_]) -> NDArray:
    """For each delay, how much each combination raises the chance of going each way, given the way it was going.

    It is one ridge regression on all the delays, because keys that are held look alike at each.
    """
    inputs = np.column_stack([going, np.roll(went, 1, 0), *(actions.codes[pressed] for pressed in presses)])
    weights = ridge(inputs, went, 4)[2 * len(WAYS) :]
    lifts = actions.codes @ weights.reshape(len(presses), -1, len(WAYS))
    return np.asarray(lifts - lifts.mean(1, keepdims=True))
