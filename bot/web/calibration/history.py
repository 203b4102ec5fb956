"""The frames seen so far, to rewind through and to try each change to the profile on."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import zstandard

from bot.core.errors import UserError
from bot.core.pixels import Image, Rect
from bot.core.tick import Readings

MOST_MOMENTS = 600
MOST_BYTES = 200 << 20
_MOST_PINNED = 48
_LARGEST_KEPT_CROP = 20_000  # pixels


@dataclass(eq=False)
class Moment:
    id: int
    shape: tuple[int, ...]
    packed: bytes
    sightings: int = 1  # how many times in a row the window looked like this
    # What the profile made of it, as of `judged`:
    judged: object = None
    screens_version: object = None
    screen: str | None = None
    in_play: bool = True
    readings: Readings = field(default_factory=dict)
    thumbnails: dict[str, np.ndarray] = field(default_factory=dict)  # of each reader's rectangle
    _crops: dict[Rect, Image] = field(default_factory=dict)

    @property
    def frame(self) -> Image:
        return np.frombuffer(zstandard.decompress(self.packed), np.uint8).reshape(self.shape)

    def crops(self, rects: Sequence[Rect]) -> list[Image]:
        """Small ones are kept until others are asked for, which spares unpacking the frame after each label."""
        frame = None if self._crops.keys() >= set(rects) else self.frame
        crops = {rect: self._crops[rect] if frame is None else rect.cut(frame).copy() for rect in rects}
        self._crops = {rect: crop for rect, crop in crops.items() if rect.width * rect.height <= _LARGEST_KEPT_CROP}
        return [crops[rect] for rect in rects]


class History:
    """When it is full it is thinned out, so that it always reaches back to the start."""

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
                moments = _thinned(moments)
            self.moments = moments
            return moments[-1]

    def get(self, moment_id: int, pin: bool = True) -> Moment:
        with self._lock:
            moment = self._pinned.get(moment_id) or next((m for m in self.moments if m.id == moment_id), None)
            if moment is None:
                raise UserError("That picture is no longer kept. Go back to the live game and try again.")
            if pin:
                self._pinned.pop(moment_id, None)
                self._pinned[moment_id] = moment
            if len(self._pinned) > _MOST_PINNED:
                del self._pinned[next(iter(self._pinned))]
            return moment

    def clear(self) -> None:
        with self._lock:
            self.moments, self._pinned = [], {}


def _thinned(moments: list[Moment]) -> list[Moment]:
    """Marked screens and repeats of a score go first: an idle game would push out the play while a person labels."""
    older = moments[: len(moments) // 2]
    repeats = {later for earlier, later in itertools.pairwise(older) if _reads_alike(earlier, later)}
    spare = [moment for moment in moments if not moment.in_play or moment in repeats]
    dropped = set((spare if len(spare) > len(moments) / 4 else older)[1::2])
    return [moment for moment in moments if moment not in dropped]


def _reads_alike(one: Moment, other: Moment) -> bool:
    first, second = ([look.tobytes() for look in moment.thumbnails.values()] for moment in (one, other))
    return bool(first) and first == second
