"""The four edges of the player's area: where they really lie, and what it is worth to reach each."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.contacts import NOTABLE, ContactValues
from bot.agents.objects.events import EDGES
from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion, wanted_positions
from bot.agents.objects.outcomes import Outcomes
from bot.tracking.table import picture_size

_FEWEST_STOPS = 3
_LEAST_COST = 0.3  # of a life: an edge that costs less was only where the player happened to be
_FEWEST_TRIES = 3.5  # of an edge, to keep away from it while nothing pays
_ENDED = 0.3  # of a move
_LINGERING = 0.15  # of the curiosity about an edge, which each step near it uses up


def with_open_edges(motion: Motion, history: History, player: PlayerState, actions: ActionSet) -> Motion:
    """Moves out each edge that has not stopped the player yet, since it is only as far as the player has been."""
    seen = player.slot >= 0
    stops = (motion.beyond(wanted_positions(motion, history, player, actions)[seen]) > 0.3).sum(0)
    ended = player.position[history.terminated | history.lives_lost]
    stops += (np.abs(motion.beyond(ended)) < 0.3).sum(0)
    # A floor holds the player with no key pressed.
    stops[3] += _FEWEST_STOPS * ((player.position[seen, 1] > motion.high[1] - 1.5).mean() > 0.05)
    edges, size = np.tile(motion.speed > 1, 2) & (stops < _FEWEST_STOPS), picture_size(history.objects[-1])
    return motion.widened(edges, motion.low, motion.high, size)._replace(open_edges=edges)


def with_fatal_edges(motion: Motion, player: PlayerState, wanted: Floats, outcomes: Outcomes) -> Motion | None:
    """Moves out each edge to where going past it has been fatal, so that a prize beside it can be taken.

    None if that moves no edge.
    """
    alive = (player.slot >= 0) & ~outcomes.dying
    beyond, fatal, room = motion.beyond(wanted[alive]), outcomes.losses[alive], np.zeros(4, np.float32)
    stopped = (beyond > 0.5) & (motion.beyond(np.roll(player.position, -1, axis=0)[alive]) < 0.2) & ~fatal[:, None]
    # At a wall that only stops the player, a death is chance.
    for edge in np.flatnonzero(stopped.sum(0) <= (beyond[fatal] > 0.5).sum(0)):
        depths = beyond[:, edge]
        # A decision stump: the depth past which there are the most deaths for each escape.
        order = np.argsort(-depths, kind="stable")[: (depths > 0).sum()]
        excess = np.cumsum(np.where(fatal[order], 1, -1))
        if excess.max(initial=0) > 0 and (depth := depths[order[excess.argmax()]]) > 0.5:
            room[edge] = depth - 0.3
    room *= np.tile(motion.speed, 2)
    return motion._replace(low=motion.low - room[:2], high=motion.high + room[2:]) if room.any() else None


def hiding_edges(player: PlayerState, motion: Motion) -> NDArray[np.bool_]:
    """The edges at which much of the player goes out of sight, so that where it really is cannot be told."""
    seen = player.slot >= 0
    sizes = np.tile(player.size[seen], 2)
    there = motion.at_edges(player.position[seen]) > 0.7
    cut = (there & (sizes < 0.6 * np.median(sizes, axis=0))).sum(0)
    return np.asarray(cut > 0.5 * there.sum(0) + 10)


def revise_edges(
    contacts: ContactValues, tries: Floats, hiding: NDArray[np.bool_], is_barren: bool, is_paddle: bool
) -> None:
    """Changes the edges' values and doubts in place, where the rewards alone mislead."""
    values, doubts = contacts.values[-EDGES:], contacts.doubts[-EDGES:]
    if is_paddle:  # it is often at an end as it misses a ball
        values[values < 0] = 0
    if is_barren:  # an edge may be only where something hurt it, with the prize beyond
        values[(values < 0) & (tries < _FEWEST_TRIES)] = 0
        doubts[doubts > 0] = 1 / (1 + tries[doubts > 0] / _FEWEST_TRIES)
    values[hiding & (np.abs(values) < NOTABLE)] = -_LEAST_COST


def drop_small_costs(values: Floats) -> None:
    """Changes the edges' `values` in place."""
    values[(values > -_LEAST_COST) & (values < 0)] = 0


def turns_at_once(motion: Motion) -> bool:
    """Whether some key ends a brisk move towards any edge within a step."""
    if motion.has_one_axis:
        return False
    count, ways = len(motion.late), np.concatenate([-np.diag(motion.speed), np.diag(motion.speed)])
    velocity, keys = ways.repeat(count, 0), np.tile(np.arange(count), (2, EDGES))
    middle = 0 * velocity + (motion.low + motion.high) / 2
    state = PlayerState(keys[0], middle, middle, velocity, velocity, velocity[:, 0])
    kept = (motion.move(state, keys, np.array([middle] * 2)) * velocity).sum(1) / (velocity**2).sum(1)
    return bool(kept.reshape(EDGES, count).min(1).max() < _ENDED)


class EdgeExplorer:
    """Keeps the edges and their `values` up to date between fits. Otherwise the player would hover at one."""

    def __init__(self, values: Floats, known: Floats) -> None:
        """Changes `values` in place from now on. They are the `known` ones, with curiosity added."""
        self._values, self._curiosity = values, (values - known.clip(0)).clip(0)

    def visit(self, motion: Motion, position: Floats, size: Floats) -> Motion:
        """Moves out an open edge that the player has reached, and uses up the curiosity about one that it stays at."""
        beyond = motion.beyond(position)
        if (passed := motion.open_edges & (beyond > -0.5)).any():
            motion = motion.widened(passed, position, position, size)
        spent = self._curiosity * _LINGERING * (beyond > -4) * ~(passed & (motion.beyond(position) < -1))
        self._curiosity -= spent
        self._values -= spent
        return motion
