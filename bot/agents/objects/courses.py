"""How each kind of object moves: whether it speeds up, and where it bounces."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import AGE, POSITION, SIZE, VELOCITY, Objects

_FAR = 1e4
_SPAN = 4  # steps
_VELOCITY_LAG = 2  # steps by which the tracker's averaged velocity is behind
_FEWEST_BOUNCES = 4


class Courses(NamedTuple):
    """How objects move. For each kind: its acceleration, and the least and greatest x and y at which it bounces."""

    acceleration: Floats
    low: Floats
    high: Floats

    def predict(self, rows: Objects, kinds: NDArray[np.int64], steps: int) -> Floats:
        """Steps by objects by 2, beginning with where the objects are now."""
        time = np.arange(steps + 1, dtype=np.float32)[:, None, None]
        start = rows[:, POSITION]
        paths = start + rows[:, VELOCITY] * time + self.acceleration[kinds] * time * (time / 2 + _VELOCITY_LAG)
        low, high = np.minimum(self.low[kinds], start), np.maximum(self.high[kinds], start)
        paths = np.maximum(paths, 2 * low - paths)
        return np.asarray(np.minimum(paths, 2 * high - paths))


def fit_courses(sightings: Sightings, kinds: int, player: PlayerState) -> Courses:
    return Courses(_accelerations(sightings, kinds), *_walls(sightings, kinds, player))


def _accelerations(sightings: Sightings, kinds: int) -> Floats:
    """The median over a few steps, where most of a kind agree on its sign."""
    later = np.arange(len(sightings.rows))
    for _ in range(_SPAN):
        later = sightings.after(later)
    rows = np.flatnonzero((later >= 0) & (sightings.rows[:, AGE] > 2))
    changes = (sightings.rows[later[rows], VELOCITY] - sightings.rows[rows, VELOCITY]) / _SPAN
    accelerations = np.zeros((kinds, 2), np.float32)
    for kind in np.flatnonzero(np.bincount(sightings.kinds[rows], minlength=1) >= 20):
        low, middle, high = np.quantile(changes[sightings.kinds[rows] == kind], (0.25, 0.5, 0.75), axis=0)
        accelerations[kind] = middle * (low * high > 1e-4)
    return accelerations


def _walls(sightings: Sightings, kinds: int, player: PlayerState) -> tuple[Floats, Floats]:
    """A wall is a line at which a kind often turns back, away from the player, and which it seldom crosses."""
    rows, walls = sightings.rows, np.full((2, kinds, 2), _FAR, np.float32)
    after = rows[sightings.next, VELOCITY] * ((sightings.next >= 0) & (rows[:, AGE] > 2))[:, None]
    reach = (rows[:, SIZE] + player.size[sightings.steps]) / 2 + 2 * np.abs(rows[:, VELOCITY]) + 8
    alone = (np.abs(rows[:, POSITION] - player.position[sightings.steps]) > reach).any(1)
    for side, sign in enumerate((-1, 1)):
        for axis in (0, 1):
            places, speeds = sign * rows[:, POSITION][:, axis], sign * rows[:, VELOCITY][:, axis]
            onward = (after * rows[:, VELOCITY])[:, 1 - axis] > -1  # what turns on both axes has hit something else
            turns = (speeds > 0.7) & (sign * after[:, axis] < -0.5) & alone & onward
            for kind in np.flatnonzero(np.bincount(sightings.kinds[turns], minlength=1) >= _FEWEST_BOUNCES):
                own = sightings.kinds == kind
                line = np.quantile(places[turns & own], 0.7)
                bounces = (turns & own & (np.abs(places - line) < 5)).sum()
                crossings = (
                    own & (places <= line + 5) & (places + speeds > line + 5) & (sign * after[:, axis] > 0)
                ).sum()
                if bounces >= max(_FEWEST_BOUNCES, 3 * crossings, 0.4 * (turns & own).sum()):
                    walls[side, kind, axis] = line + 1
    return -walls[0], walls[1]
