"""Finds the episodes, steps and rewards in a stream of frames. Live play and replay share it."""

import numpy as np

from bot.core.pixels import Image
from bot.core.segment import Ending
from bot.core.tick import Cue, Readings, Role, Tick
from bot.envs.profile import Profile, Size
from bot.envs.profile_format import PLAYING, SCORE
from bot.envs.scoring import Gauge, Rewards

# Nothing is believed until a second frame bears it out, so rewards and endings come one step late.
REWARD_LAG = 1


class Referee:
    """Its verdicts depend on the frames and cues alone, never on the time."""

    def __init__(self, profile: Profile, size: Size) -> None:
        self._profile = profile
        self._episode = profile.tables.episode
        self._view = profile.view(size)
        self._rewards = Rewards(profile)
        self.in_episode = False
        self.screen: str | None = None  # believed, unlike a tick's
        self.view_frame = np.zeros(self._view.frame_shape, np.uint8)  # what the agent sees of the newest frame
        self._last: Tick | None = None
        self._gauges: dict[str, Gauge] = {}
        self._steps = 0
        self._owed = 0.0  # for screens that appeared between two steps
        self._old_score: float | None = None  # the last episode's, for as long as the game may still show it

    def stops_play(self, screen: str | None) -> bool:
        return screen is not None and self._profile.tables.screens[screen].stops_play

    def is_over(self, readings: Readings) -> bool:
        rule = self._episode.end_when
        return rule is not None and rule.holds(readings[rule.reader])

    def observe(self, frame: Image, seconds: float, game_seconds: float, cue: Cue | None = None) -> Tick:
        seen, readings = self._profile.screen_of(frame), self._profile.read(frame)
        self.view_frame = self._view(frame)
        if cue == "reset":
            self.in_episode = False
        self._believe_screen(seen)
        role: Role = "between"
        reward, ending = 0.0, None
        if cue == "macro":
            pass
        elif not self.in_episode:
            if self._can_start(seen, readings):
                role = "start"
                self._start(readings)
        elif self._ends_episode(self.screen) or not self.stops_play(self.screen):
            role = "step"
            reward, ending = self._step(seen, readings)
        score = self._values().get(SCORE)
        self._last = Tick(
            frame, seconds, game_seconds, role, cue,
            reward=reward, ending=ending, score=score, screen=seen, readings=readings,
        )  # fmt: skip
        return self._last

    def _believe_screen(self, seen: str | None) -> None:
        previous = self._last.screen if self._last else seen
        if seen == previous and seen != self.screen:
            self.screen = seen
            self._owed += self._rewards.for_screen(seen)
        elif self.screen not in (seen, previous):
            self.screen = None

    def _ends_episode(self, screen: str | None) -> bool:
        return screen is not None and self._profile.tables.screens[screen].ends_episode

    def _can_start(self, seen: str | None, readings: Readings) -> bool:
        if self.stops_play(seen) or self.stops_play(self.screen) or self.is_over(readings):
            return False
        if self._last and self.is_over(self._last.readings):
            return False
        return self.screen is not None or PLAYING not in self._profile.tables.screens

    def _start(self, readings: Readings) -> None:
        self._old_score = self._values().get(SCORE)
        self._gauges = {name: Gauge() for name in readings}
        for name, reading in readings.items():
            self._gauges[name].add(reading)
        self.in_episode, self._steps, self._owed = True, 0, 0.0

    def _values(self) -> Readings:
        return {name: gauge.value for name, gauge in self._gauges.items()}

    def _step(self, seen: str | None, readings: Readings) -> tuple[float, Ending | None]:
        self._steps += 1
        before = self._values()
        for name, reading in readings.items():
            if not self.stops_play(seen) or self._could_be_final(name, reading):
                self._gauges[name].add(reading)
        ending: Ending | None = None
        if self._ends_episode(self.screen):
            ending = "terminated"
            for name, gauge in self._gauges.items():
                if self._could_be_final(name, gauge.pending):
                    gauge.value = gauge.pending
        elif self._score_was_reset(before):
            if before[SCORE] == self._old_score:
                before = self._values()  # the new game has only now cleared the old one's score
            elif self._episode.ends_on_score_reset:
                ending = "terminated"
                for name, gauge in self._gauges.items():
                    gauge.value = before[name]
        after = self._values()
        if after.get(SCORE) not in (None, self._old_score):
            self._old_score = None
        if self.is_over(after):
            ending = "terminated"
        elif ending is None and self._steps == self._episode.max_steps:
            ending = "truncated"
        assert self._last is not None
        reward = self._owed + self._rewards.for_step(before, after, self._last.frame)
        self.in_episode, self._owed = ending is None, 0.0
        return reward, ending

    def _could_be_final(self, name: str, reading: float | None) -> bool:
        """As a game ends, numbers only rise and lives and bars only fall. Anything else is the next game's."""
        value = self._gauges[name].value
        if reading is None or value is None:
            return reading is not None
        return reading >= value if self._profile.tables.readers[name].kind == "number" else reading <= value

    def _score_was_reset(self, before: Readings) -> bool:
        """A fall to half or less; a smaller one is a penalty."""
        old, new = before.get(SCORE), self._values().get(SCORE)
        return old is not None and new is not None and old > 0 and new <= old / 2
