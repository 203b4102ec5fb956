"""Times at which a game stands still: while the player dies, or while it waits for a key."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.slow_games import has_moved
from bot.tracking.table import POSITION, SIZE, Objects

_PATIENCE, _TRIES = 20, 8  # steps
_BUSY = 0.9  # of the steps at which the player obeys: other things must move at so many, for a halt to mean anything
_FEWEST_OBEYED = 10  # steps


class StandstillWatch:
    """Notices when nothing has moved for a while. The look-ahead knows of no key that would start the game again."""

    def __init__(self) -> None:
        self._since: tuple[Objects, PlayerState] | None = None
        self._steps = 0

    def is_waiting(self, objects: Objects, player: PlayerState) -> bool:
        """Takes each step in turn."""
        self._steps += 1
        if (
            self._since is None
            or self._steps > _PATIENCE + _TRIES
            or np.abs(player.position - self._since[1].position).max() > 2
            or has_moved(self._since[0], objects)
        ):
            self._since, self._steps = (objects, player), 0
        return self._steps > _PATIENCE


def halted_steps(sightings: Sightings, player: PlayerState, obeyed: NDArray | int) -> NDArray[np.bool_]:
    """Those at which nothing but the player has moved, in a game in which something else does while it lives."""
    alive = np.broadcast_to(obeyed, player.slot.shape) > 0
    if alive.sum() <= _FEWEST_OBEYED:
        return np.zeros_like(alive)
    rows, before = sightings.rows, sightings.rows[sightings.previous]
    # What only changes its pose moves its middle by half as much as its size.
    moves = np.abs(rows[:, POSITION] - before[:, POSITION]) > np.abs(rows[:, SIZE] - before[:, SIZE]) / 2 + 0.25
    moving = moves.any(1) & (sightings.previous >= 0) & sightings.other_than(player.slot)
    busy = np.bincount(sightings.steps, moving, len(player.slot)) > 0
    return ~busy & bool(busy[alive].mean() > _BUSY)
