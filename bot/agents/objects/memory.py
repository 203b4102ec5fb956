"""The replay memory: recent steps, each with the table of objects that was seen before it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.core.interfaces import Arrays
from bot.core.segment import Segment
from bot.tracking.table import COLUMNS, MAX_OBJECTS, TRACK, Objects

_OPEN_STRETCHES = 1024


class History(NamedTuple):
    """Steps in the order of play. A stretch is an unbroken part of one episode."""

    objects: Objects
    actions: NDArray[np.int64]
    rewards: NDArray[np.float32]
    lives_lost: NDArray[np.bool_]
    terminated: NDArray[np.bool_]
    demonstration: NDArray[np.bool_]
    planned: NDArray[np.bool_]
    stretch: NDArray[np.int64]

    @property
    def continues(self) -> NDArray[np.bool_]:
        """Whether the next row is the next step."""
        return np.append(self.stretch[1:] == self.stretch[:-1], False)

    @property
    def stretch_starts(self) -> NDArray[np.int64]:
        """For each row, the first of its stretch."""
        return np.searchsorted(self.stretch, self.stretch)

    def earlier(self, steps: int) -> NDArray[np.int64]:
        """For each row, the one so many steps before, or else the first of its stretch."""
        return np.maximum(np.arange(len(self.stretch)) - steps, self.stretch_starts)

    def part(self, rows: Any) -> "History":
        return History(*(column[rows] for column in self))


class Memory:
    """A ring buffer. Segments from several copies of a game may arrive in turn, and are joined up again."""

    def __init__(self, heads: int, capacity: int) -> None:
        flags = (np.zeros(capacity, bool) for _ in range(4))
        objects = np.zeros((capacity, MAX_OBJECTS + 1, COLUMNS), np.float16)
        actions, stretch = np.zeros((capacity, heads), np.int64), np.zeros(capacity, np.int64)
        self.rows = History(objects, actions, np.zeros(capacity, np.float32), *flags, stretch)  # type: ignore[call-arg]
        self.capacity = capacity
        self.added = 0
        self._stretches = 0
        self._open: dict[int, int] = {}  # the stretch that a segment with this serial number would go on with

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, segment: Segment) -> None:
        assert segment.objects is not None
        steps = len(segment)
        self._stretches += 1
        stretch = self._open.pop(segment.serial, self._stretches)
        if segment.ending is None:
            self._open[segment.serial + steps] = stretch
            if len(self._open) > _OPEN_STRETCHES:
                del self._open[next(iter(self._open))]
        lives_lost = np.zeros(steps, bool) if segment.lives_lost is None else segment.lives_lost
        terminated = (np.arange(steps) == steps - 1) & (segment.ending == "terminated")
        shown, stretches = np.full(steps, segment.demonstration), np.full(steps, stretch)
        flags = lives_lost, terminated, shown, segment.planned
        self._write(History(segment.objects, segment.actions, segment.rewards, *flags, stretches))

    def _write(self, steps: History) -> None:
        steps = steps.part(slice(-self.capacity, None))
        slots = (self.added + np.arange(len(steps.stretch))) % self.capacity
        for name, values in steps._asdict().items():
            getattr(self.rows, name)[slots] = values
        self.added += len(slots)

    def order(self) -> NDArray[np.int64]:
        """The slots, stretch by stretch."""
        slots = np.arange(self.added - len(self), self.added) % self.capacity
        return slots[np.argsort(self.rows.stretch[slots], kind="stable")]

    def newest(self, steps: int) -> NDArray[np.bool_]:
        """Which rows of the history are among the last so many that were added."""
        return np.asarray((self.added - 1 - self.order()) % self.capacity < steps)

    def history(self) -> History:
        return self.rows.part(self.order())

    def arrays(self) -> Arrays:
        """For a checkpoint, without the tables' empty rows."""
        history = self.history()
        used = history.objects[..., TRACK] != 0
        used[:, -1] = True
        return history._asdict() | {"objects": history.objects[used], "used": np.packbits(used, axis=1)}

    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        used = np.unpackbits(arrays["used"], axis=1, count=MAX_OBJECTS + 1).view(bool)
        objects = np.zeros((*used.shape, COLUMNS), np.float16)
        objects[used] = arrays["objects"]
        self._write(History(objects, *(arrays[name] for name in History._fields[1:])))
        self._stretches = int(arrays["stretch"].max(initial=0))
