"""The parts of a player that is drawn in pieces, such as a head and a trunk, or the letters of a ship made of text."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState, is_adjacent
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import AGE, POSITION, SIZE, VELOCITY

_MOSTLY = 0.7  # of a kind's sightings on the move, which must be at the player's side
_OFTEN = 0.08  # of the player's steps on the move
_LASTING = 5  # steps. A shot or a spark is there only for a moment
_LOOSE = 2.5  # pixels by which a part's distance from the player usually varies, at most
_LARGEST = 4  # times as long as the piece that is followed


def find_parts(sightings: Sightings, kinds: NDArray[np.float32], player: PlayerState) -> NDArray[np.float32]:
    """The kinds that go along with the player at a steady distance, and seldom show anywhere else."""
    rows, steps = sightings.rows, sightings.steps
    moves = (player.slot >= 0) & (np.abs(player.velocity).max(1) >= 1)
    moving = sightings.other_than(player.slot) & moves[steps] & rows[:, VELOCITY].any(1)
    beside = moving & is_adjacent(rows, player.position[steps], player.size[steps])
    near, anywhere = (np.bincount(sightings.kinds, each, len(kinds)) for each in (beside, moving))
    parts = (near > _MOSTLY * anywhere) & (near > _OFTEN * moves.sum())
    for kind in np.flatnonzero(parts):
        own = beside & (sightings.kinds == kind)
        distances = np.abs(rows[own, POSITION] - player.position[steps[own]])
        parts[kind] = (
            np.median(np.abs(distances - np.median(distances, 0)), 0).max() < _LOOSE
            and np.median(rows[own, AGE]) > _LASTING
            and np.median(rows[own, SIZE].max(1) / player.size[steps[own]].max(1)) < _LARGEST
        )
    return kinds[parts]
