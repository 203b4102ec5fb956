"""Finding shots that cannot be followed one by one, because they come too thick and fast or among too much else."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import POSITION, VELOCITY

_SPEEDS = (3.5, 5, 7, 10, 14, 20, 28, 40, 80)  # pixels a step
_DIRECTIONS = np.array([[0, -1], [1, 0], [-1, 0], [0, 1]], np.float32)
_VELOCITIES = [direction * speed for direction in _DIRECTIONS for speed in _SPEEDS]
_SAMPLES = 15_000
_FEWEST_FOLLOWED, _LEAST_FOLLOWED_SHARE = 120, 0.06  # of the sightings at one velocity, in line beyond chance
_FEWEST_SIGHTINGS = 30
_LEAST_SHARE = 0.4  # of a kind's sightings, beyond those that are in line by chance
_LONG_AGO = 25  # steps

Rows = NDArray[np.int64]


class Volley(NamedTuple):
    """The shots in a history."""

    velocity: Floats
    turns: bool
    flying: NDArray[np.bool_]  # for each sighting
    fired: NDArray[np.int64]  # the steps at which they first showed
    follows: bool = False  # as in `Shots`


def find_stream(sightings: Sightings, kinds: int, player: PlayerState) -> Volley | None:
    """A Hough transform: at the right velocity, each shot traces back to where the player then was."""
    rows = np.flatnonzero((player.slot[sightings.steps] >= 0) & sightings.other_than(player.slot))
    found = _by_kind(sightings, rows, kinds, player) or _by_velocity(sightings, rows, player)
    if found is None:
        return None
    velocity, rows = found
    in_line, ages = _trace(sightings, rows, player, velocity, 0)
    flying = np.zeros(len(sightings.rows), bool)
    flying[rows[in_line]] = True
    fired = sightings.steps[rows] - np.floor(ages).astype(np.int64)
    return Volley(velocity, False, flying, fired[in_line & (ages < np.quantile(ages[in_line], 0.2) + 2)])


def _by_velocity(sightings: Sightings, rows: Rows, player: PlayerState) -> tuple[Floats, Rows] | None:
    """The velocity at which most things fly in line, whatever they look like, and all that have it."""
    best, most = None, float(_FEWEST_FOLLOWED)
    velocities = sightings.rows[rows, VELOCITY]
    for velocity in _VELOCITIES:
        alike = rows[np.square(velocities - velocity).sum(1) < 0.09 * velocity @ velocity]
        sample = alike[:: 1 + len(alike) // _SAMPLES]
        now, by_chance = (_trace(sightings, sample, player, velocity, ago)[0].sum() for ago in (0, _LONG_AGO))
        if now - by_chance > max(most, _LEAST_FOLLOWED_SHARE * len(sample)):
            best, most = (velocity, alike), float(now - by_chance)
    return best


def _by_kind(sightings: Sightings, rows: Rows, kinds: int, player: PlayerState) -> tuple[Floats, Rows] | None:
    """The velocity that puts most of some kinds in line, whatever their tracks say, and all of those kinds."""
    sample = rows[:: 1 + len(rows) // _SAMPLES]
    # What stays beside the player, or lies on its trail, is in line at any velocity.
    steps = sightings.steps[sample]
    trail = player.position[(steps[:, None] - np.arange(_LONG_AGO)).clip(0)]
    apart = (np.abs(sightings.rows[sample, None, POSITION] - trail) / player.size[steps, None]).max(2)
    sample = sample[(apart[:, 0] > 2) & (apart.min(1) > 0.6)]
    counts = np.bincount(sightings.kinds[sample], minlength=kinds)
    best, most = None, float(_FEWEST_SIGHTINGS)
    for velocity in _VELOCITIES:
        now, by_chance = (
            np.bincount(sightings.kinds[sample], _trace(sightings, sample, player, velocity, ago)[0], kinds)
            for ago in (0, _LONG_AGO)
        )
        own = now - by_chance > _LEAST_SHARE * counts + 5
        if (votes := float((now - by_chance) @ own)) > most:
            best, most = (velocity, rows[own[sightings.kinds[rows]]]), votes
    return best


def _trace(
    sightings: Sightings, rows: NDArray[np.int64], player: PlayerState, velocity: Floats, ago: int
) -> tuple[NDArray[np.bool_], Floats]:
    """Whether each sighting is in line with where the player was `ago` steps before it was fired, and its age."""
    steps, places, across = sightings.steps[rows], sightings.rows[rows, POSITION], int(velocity[0] != 0)
    ages = (places - player.position[steps]) @ velocity / (velocity @ velocity)
    then = np.interp(steps - ages - ago, np.arange(len(player.slot)), player.position[:, across])
    return (ages > 0) & (np.abs(places[:, across] - then) < player.size[steps, across] / 3 + 2), ages
