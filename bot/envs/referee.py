"""Finding the episodes, steps and rewards in a stream of frames. Live play and replay share this."""

from collections.abc import Callable
from functools import partial

import numpy as np

from bot.core.pixels import Image, Picture
from bot.core.segment import Ending
from bot.core.tick import Cue, Readings, Role, Tick
from bot.envs.phantoms import PhantomGuard
from bot.envs.profile import Profile, Size
from bot.envs.profile_format import PLAYING, SCORE
from bot.envs.readings import CountUp, MedianFilter, Rollover
from bot.envs.scoring import Rewards, change

# Nothing is believed until a second frame bears it out, so rewards and endings come one step late.
REWARD_LAG = 1
_LONGEST_FINAL_COUNT_SECONDS = 10


class Referee:
    """Turns each frame of a game into a tick, by its profile's rules.

    The result depends on the frames and cues alone, never on the clock. Durations are counted in frames.
    """

    def __init__(self, profile: Profile, size: Size) -> None:
        tables = profile.tables
        self._profile = profile
        self._episode = tables.episode
        self._view = profile.view(size)
        self._rewards = Rewards(profile)
        self._phantoms = PhantomGuard(tables)
        self._rollover = Rollover(tables.episode.ends_on_score_reset)
        self._count_ups = {
            name: CountUp(tables.view.rate, table.counts_up)
            for name, table in tables.readers.items()
            if table.kind == "number"
        }
        self.in_episode = False
        self.awaits_game = False  # the episode began on a phantom, and goes on when a real game starts
        self.life_lost = False  # the newest step's reward includes the loss of a life or of health
        self.screen: str | None = None  # believed, unlike a tick's
        self.view_frame = np.zeros(self._view.frame_shape, np.uint8)  # what the agent sees of the newest frame
        self._previous_view = self.view_frame
        self._last: Tick | None = None
        self._filters: dict[str, MedianFilter] = {}
        self._steps = 0
        self._frames_after_end = 0
        self._ending_screen: str | None = None
        self._owed = 0.0  # earned between two steps
        self._rolled_over = 0  # the part of the score that its display has dropped
        self._old_score: float | None = None  # the last episode's, for as long as the game may still show it

    @property
    def awaits_score(self) -> bool:
        """Whether the game is over, and the episode will end once the score has finished counting up."""
        return self.in_episode and self._frames_after_end > 0

    def picture_of(self, frame: Image) -> Callable[[], Picture]:
        """What the object tracker sees of a frame, to be made if it is needed."""
        return partial(self._view.picture, frame)

    def stops_play(self, screen: str | None) -> bool:
        return screen is not None and self._profile.tables.screens[screen].stops_play

    def is_over(self, readings: Readings) -> bool:
        rule = self._episode.end_when
        return rule is not None and rule.holds(readings[rule.reader])

    def observe(
        self, frame: Image, seconds: float, game_seconds: float, cue: Cue | None = None, hidden: tuple[str, ...] = ()
    ) -> Tick:
        """The readers in `hidden` give None, since a part of a number can look like a whole one."""
        seen = self._profile.screen_of(frame)
        readings = {name: None if name in hidden else value for name, value in self._profile.read(frame).items()}
        self._previous_view, self.view_frame = self.view_frame, self._view(frame)
        if cue == "reset":
            self.in_episode = False
        self._believe_screen(seen)
        self.life_lost &= self.awaits_score
        role, ending = ("between", None) if cue == "macro" else self._advance(seen, readings)
        reward = 0.0
        if role == "step":
            reward, self._owed = self._owed, 0.0
        self._last = Tick(
            frame, seconds, game_seconds, role, cue,
            reward=reward, ending=ending, score=self._values().get(SCORE),
            screen=seen, readings=readings, hidden=hidden,
        )  # fmt: skip
        return self._last

    def _advance(self, seen: str | None, readings: Readings) -> tuple[Role, Ending | None]:
        if not self.in_episode or self.awaits_game:
            if not self._can_start(seen, readings):
                return "between", None
            role: Role = "step" if self.in_episode else "start"
            self._start(readings)
            return role, None
        if self.awaits_score:
            self._step(seen, readings)
            return self._terminate()
        if self._ends_episode(self.screen) and self._phantoms.dismisses(self.screen, self._steps):
            self.awaits_game = True
        if self.awaits_game or (self.stops_play(self.screen) and not self._ends_episode(self.screen)):
            return "between", None
        if self._step(seen, readings):
            self._owed += self._rewards.for_end()
            return self._terminate()
        if self._steps == self._episode.max_steps:
            self.in_episode = False
            return "step", "truncated"
        return "step", None

    def _believe_screen(self, seen: str | None) -> None:
        previous = self._last.screen if self._last else seen
        if seen == previous and seen != self.screen:
            self.screen = seen
            self._owed += 0.0 if self.awaits_score else self._rewards.for_screen(seen)
        elif self.screen not in (seen, previous):
            self.screen = None
        if self.stops_play(seen):
            self._phantoms.see_screen()

    def _ends_episode(self, screen: str | None) -> bool:
        return screen is not None and self._profile.tables.screens[screen].ends_episode

    def _can_start(self, seen: str | None, readings: Readings) -> bool:
        if self.stops_play(seen) or self.stops_play(self.screen) or self.is_over(readings):
            return False
        if self._last and self.is_over(self._last.readings):
            return False
        if self.screen is None and PLAYING in self._profile.tables.screens:
            return False
        return not self._phantoms.holds_back(readings.get(SCORE), self.view_frame, self._previous_view)

    def _start(self, readings: Readings) -> None:
        if not (self.in_episode and self.awaits_game):
            self._old_score = self._score()
        self._filters = {name: MedianFilter() for name in readings}
        for name, reading in readings.items():
            self._filters[name].add(reading)
        for count_up in self._count_ups.values():
            count_up.finish()
        self._phantoms.start()
        self.in_episode, self.awaits_game = True, False
        self._steps, self._frames_after_end, self._owed, self._rolled_over = 0, 0, 0.0, 0

    def _shown(self) -> Readings:
        return {name: median.value for name, median in self._filters.items()}

    def _score(self) -> float | None:
        """As the game shows it, without what has rolled over."""
        return self._shown().get(SCORE)

    def _values(self) -> Readings:
        values = self._shown()
        if (score := values.get(SCORE)) is not None:
            values[SCORE] = score + self._rolled_over
        return values

    def _step(self, seen: str | None, readings: Readings) -> bool:
        """Takes in a frame of the episode, and adds its reward to what is owed. True if the game is over."""
        self._steps += 1
        shown, before = self._shown(), self._values()
        is_over = self._ends_episode(self.screen) or self.awaits_score
        for name, reading in readings.items():
            median = self._filters[name]
            if not (self.stops_play(seen) or is_over) or self._could_be_final(name, reading):
                median.add(reading)
            if is_over and self._could_be_final(name, median.pending):
                median.value = median.pending
        if is_over:
            pass
        elif shown.get(SCORE) != self._old_score and (lost := self._rollover.lost(shown.get(SCORE), self._score())):
            self._rolled_over += lost
        elif self._score_was_reset(shown):
            if shown[SCORE] == self._old_score:
                before = self._values()  # the new game has only now cleared the old one's score
            elif self._episode.ends_on_score_reset:
                is_over = True
                for name, median in self._filters.items():
                    median.value = shown[name]
        after, score = self._values(), self._score()
        if score not in (None, self._old_score):
            self._old_score = None
        self._phantoms.see_score(score)
        counted = {
            name: count_up.add(change(name, before, after))
            for name, count_up in self._count_ups.items()
            if is_over or readings[name] is not None  # an unreadable frame does not break a count
        }
        self.life_lost |= self._rewards.is_life_lost(before, after)
        assert self._last is not None
        self._owed += self._rewards.for_readings(before, after, counted)
        if not self.awaits_score:
            self._owed += self._rewards.for_step(before, after, self._last.frame)
        return is_over or self.is_over(after)

    def _terminate(self) -> tuple[Role, Ending | None]:
        """Ends the episode, unless the score is still counting up."""
        if not self.awaits_score:
            self._ending_screen = self.screen
        self._frames_after_end += 1
        is_counting = SCORE in self._count_ups and self._count_ups[SCORE].is_counting
        if is_counting and self._frames_after_end < _LONGEST_FINAL_COUNT_SECONDS * self._profile.tables.view.rate:
            return "between", None
        self._phantoms.end(self._ending_screen, self._score())
        self.in_episode = False
        return "step", "terminated"

    def _could_be_final(self, name: str, reading: float | None) -> bool:
        """As a game ends, numbers only rise and lives and bars only fall. Anything else is the next game's."""
        value = self._filters[name].value
        if reading is None or value is None:
            return reading is not None
        return reading >= value if self._profile.tables.readers[name].kind == "number" else reading <= value

    def _score_was_reset(self, shown: Readings) -> bool:
        """A fall to half or less; a smaller one is a penalty."""
        old, new = shown.get(SCORE), self._score()
        return old is not None and new is not None and old > 0 and new <= old / 2
