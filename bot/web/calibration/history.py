"""The frames seen so far, to rewind through and to try each change to the profile on."""

import itertools
import threading
from dataclasses import dataclass, field

import numpy as np
import zstandard

from bot.core.errors import UserError
from bot.core.pixels import Image
from bot.core.tick import Readings

MOST_MOMENTS = 600
MOST_BYTES = 200 << 20
_MOST_PINNED = 48


@dataclass(eq=False)
class Moment:
    id: int
    shape: tuple[int, ...]
    packed: bytes
    sightings: int = 1  # how many times in a row the window looked like this
    # What the profile made of it, as of `judged`:
    judged: object = None
    screen: str | None = None
    readings: Readings = field(default_factory=dict)
    thumbnails: dict[str, np.ndarray] = field(default_factory=dict)  # of each reader's rectangle

    @property
    def frame(self) -> Image:
        return np.frombuffer(zstandard.decompress(self.packed), np.uint8).reshape(self.shape)


class History:
    """When it is full, the older half is thinned out, so that it always reaches back to the start."""

    def __init__(self) -> None:
        self.moments: list[Moment] = []  # replaced, never changed, so any thread may read it
        self._pinned: dict[int, Moment] = {}  # what the page has lately shown outlives the thinning
        self._ids = itertools.count(1)
        self._lock = threading.Lock()

    def add(self, frame: Image) -> Moment:
        packed = zstandard.compress(frame.tobytes(), 1)
        with self._lock:
            if self.moments and self.moments[-1].packed == packed:
                self.moments[-1].sightings += 1
                return self.moments[-1]
            moments = [*self.moments, Moment(next(self._ids), frame.shape, packed)]
            while len(moments) > 4 and (
                len(moments) > MOST_MOMENTS or sum(len(moment.packed) for moment in moments) > MOST_BYTES
            ):
                half = len(moments) // 2
                moments = moments[:half:2] + moments[half:]
            self.moments = moments
            return moments[-1]

    def get(self, moment_id: int) -> Moment:
        with self._lock:
            moment = self._pinned.pop(moment_id, None) or next((m for m in self.moments if m.id == moment_id), None)
            if moment is None:
                raise UserError("That picture is no longer kept. Go back to the live game and try again.")
            self._pinned[moment_id] = moment
            if len(self._pinned) > _MOST_PINNED:
                del self._pinned[next(iter(self._pinned))]
            return moment

    def clear(self) -> None:
        with self._lock:
            self.moments, self._pinned = [], {}
