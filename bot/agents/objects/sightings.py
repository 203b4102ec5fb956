"""Every object at every step of a history, as one flat list."""

import copy

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.kinds import kind_of
from bot.agents.objects.memory import History
from bot.tracking.table import (
    AGE,
    LAST_TRACK,
    MAX_OBJECTS,
    POSITION,
    SIZE,
    TRACK,
    VELOCITY,
    camera_move,
    present,
    view_follows,
)

_LONG = 5  # steps
_HOP = 1  # of a thing's size


class Sightings:
    """Each appearance of an object in a history, with its kind and its links to the steps on either side."""

    def __init__(self, history: History, kinds: NDArray[np.float32]) -> None:
        self.steps, self.slots = np.nonzero(present(history.objects))
        self.rows = history.objects[self.steps, self.slots].astype(np.float32)
        self.kinds = kind_of(self.rows, kinds)
        travel = (camera_move(history.objects) * view_follows(history.objects)[:, None]).cumsum(0)
        self.on_ground = self.rows[:, POSITION] - travel[self.steps]  # positions, less the moves of a view that follows
        # The same track's sighting a step later and a step earlier, or -1.
        tracks = self.rows[:, TRACK].astype(np.int64)
        order = np.argsort(tracks.astype(np.min_scalar_type(LAST_TRACK)), kind="stable")
        this, following = order[:-1], order[1:]
        linked = (tracks[this] == tracks[following]) & (self.steps[following] == self.steps[this] + 1)
        linked &= history.continues[self.steps[this]]
        self.next, self.previous = np.full(len(tracks), -1), np.full(len(tracks), -1)
        self.next[this[linked]], self.previous[following[linked]] = following[linked], this[linked]

    def after(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """The sighting that follows each of these. It is -1 where there is none, and after -1."""
        return np.where(rows >= 0, self.next[rows], -1)

    def onwards(self, rows: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which sightings are these, or later ones of the same things."""
        found = np.zeros(len(self.rows), bool)
        while len(rows):
            found[rows] = True
            rows = self.next[rows]
            rows = rows[(rows >= 0) & ~found[rows]]
        return found

    def beside(self, rows: NDArray[np.int64], among: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Every pair of one of these sightings with one `among` the others at the same step."""
        table = np.full((self.steps[-1] + 1, MAX_OBJECTS), -1)
        table[self.steps[among], self.slots[among]] = np.flatnonzero(among)
        others = table[self.steps[rows]]
        return rows[np.nonzero(others >= 0)[0]], others[others >= 0]

    def other_than(self, slots: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Which sightings are not of one thing, such as the player, given its slot at each step."""
        return np.asarray(self.slots != slots[self.steps])

    def without_icons(self) -> "Sightings":
        """Those of things that have long stood where they appeared, such as spare lives, get the kind -1."""
        # A thing that hops from lane to lane has no velocity.
        moves = np.abs(self.rows[self.previous, POSITION] - self.rows[:, POSITION])
        hops = (moves > _HOP * self.rows[:, SIZE]).any(1)
        moving = (np.abs(self.rows[:, VELOCITY]).max(1) > 0.5) | (hops & (self.previous >= 0))
        other, moved = copy.copy(self), self.onwards(np.flatnonzero(moving))
        other.kinds = np.where(moved | (self.rows[:, AGE] < _LONG), self.kinds, -1)
        return other

    def copies(self, kinds: int) -> NDArray[np.float64]:
        """For each kind, how many show at once when any does."""
        cells = (self.steps * kinds + self.kinds)[self.kinds >= 0]
        counts = np.bincount(cells, minlength=(self.steps.max(initial=0) + 1) * kinds)
        counts = counts.reshape(-1, kinds)
        return np.asarray(counts.sum(0) / np.maximum(np.count_nonzero(counts, axis=0), 1))

    def with_kinds(self, kinds: NDArray[np.float32]) -> "Sightings":
        other = copy.copy(self)
        other.kinds = kind_of(self.rows, kinds)
        return other
