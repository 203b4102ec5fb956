"""From readings to rewards, in such a way that one bad frame earns nothing."""

import math
from collections.abc import Callable
from typing import Any

from bot.core.errors import UserError
from bot.core.pixels import Image
from bot.core.tick import Readings
from bot.core.user_code import load_function
from bot.envs.profile import Profile
from bot.envs.profile_format import SCORE, RewardTable
from bot.vision.images import to_rgb


class Gauge:
    """A reader's believed value: the median of itself and the last two good readings.

    That trails a steady rise or fall by one frame, and ignores any single stray reading.
    """

    def __init__(self) -> None:
        self.value: float | None = None
        self.pending: float | None = None  # the newest good reading, which no later one has borne out yet
        self._first: float | None = None

    def add(self, reading: float | None) -> None:
        if reading is None:
            return
        anchor = self._first if self.value is None else self.value
        if self.pending is None:
            pass
        elif anchor is not None:
            self.value = sorted((anchor, self.pending, reading))[1]
        elif reading == self.pending:
            self.value = reading
        else:
            self._first = self.pending
        self.pending = reading


class Rewards:
    """The sum of a profile's [[reward]] terms."""

    def __init__(self, profile: Profile) -> None:
        self._terms = profile.tables.reward
        self._calls: dict[str, Callable[..., Any]] = {}
        for index, term in enumerate(self._terms):
            if term.call and profile.folder:
                try:
                    self._calls[term.call] = load_function(term.call, profile.folder)
                except UserError as error:
                    raise UserError(f"{profile.source}: reward[{index}].call: {error}") from error

    def for_step(self, before: Readings, after: Readings, frame: Image) -> float:
        if not self._terms:
            return float(_change(SCORE, before, after) > 0)
        total = 0.0
        for term in self._terms:
            if term.reader:
                total += _weighted(term, _change(term.reader, before, after))
            elif term.step:
                total += _weighted(term, 1.0)
            elif term.call in self._calls:
                total += _weighted(term, self._call(term.call, before, after, frame))
        return total

    def for_screen(self, name: str | None) -> float:
        return sum(_weighted(term, 1.0) for term in self._terms if name and term.screen == name)

    def _call(self, reference: str, before: Readings, after: Readings, frame: Image) -> float:
        value = self._calls[reference](dict(before), dict(after), to_rgb(frame))
        try:
            if math.isfinite(value):
                return float(value)
        except TypeError:
            pass
        raise UserError(f"{reference} returned {value!r}; a reward must be a finite number.")


def _change(name: str, before: Readings, after: Readings) -> float:
    old, new = before.get(name), after.get(name)
    return 0.0 if old is None or new is None else new - old


def _weighted(term: RewardTable, value: float) -> float:
    return term.weight * (max(-term.clip, min(term.clip, value)) if term.clip else value)
