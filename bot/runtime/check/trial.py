"""Playing a live game idly and then at random, and noting what `check` needs to know."""

import time
from collections import Counter, deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bot.core.errors import Cause, GameStopped
from bot.core.pixels import Image
from bot.core.tick import Readings, Tick
from bot.envs.desktop_env import DesktopEnv
from bot.envs.profile_format import SCORE
from bot.envs.switches import Halted
from bot.runtime.check.reaction import describe_change, reaction_steps

USUAL_SECONDS, LONGEST_SECONDS = 60.0, 120.0
_IDLE_SHARE, _LONGEST_IDLE_SECONDS = 0.25, 60.0
_MOST_REACTION_STEPS = 3000
_BRIGHTEST_BLACK = 8


@dataclass
class Play:
    """What one way of playing achieved."""

    steps: int = 0
    gains: int = 0  # steps that earned something
    rewarded: int = 0  # steps with any reward, a penalty included
    endings: int = 0
    scores: list[float] = field(default_factory=list)  # of finished episodes
    unfinished_score: float | None = None


class Trial:
    """One spell of idle and then random play, and its counts.

    With `seconds` None it lasts a minute, and up to another until a game has reacted, paid, ended and restarted.
    """

    def __init__(self, env: DesktopEnv, seconds: float | None, seed: int | None) -> None:
        self.env = env
        self.idle, self.random = Play(), Play()
        self.stall: GameStopped | None = None
        self.picture: Image | None = None  # the newest
        self.unreadable_picture: Image | None = None
        self.frames = self.lit_frames = self.restarts = self.missed_ticks = self.score_falls = 0
        self.steps_since_gain = self.score_rises = 0
        self.falls_to_zero = 0
        self.score_resets = 0  # falls to zero that came with another sign of a new game
        self.stopped_early = False
        self.play_picture: Image | None = None  # from the middle of a game
        self.game_overs: list[int] = []  # the steps that each lasted
        self.screens: Counter[str | None] = Counter()
        self.unreadable: Counter[str] = Counter()
        self.values: dict[str, set[float]] = {name: set() for name in env.profile.readers}
        self.actions: list[np.ndarray] = []
        self.changes: list[np.ndarray] = []
        self._usual, self._longest = seconds or USUAL_SECONDS, seconds or LONGEST_SECONDS
        self._choices = np.random.default_rng(seed)
        self._began = time.monotonic()
        self._ended: float | None = None
        # In colour and a little sharper than the agent's own view, which may hide a reaction that is really there.
        self._view = replace(env.profile.view(env.window.size), size=(96, 96), color=True)
        self._in_episode = False
        self._score: float | None = None
        self._return = 0.0
        self._episode_steps = 0
        self._stepped_at = 0.0
        self._idling = self._time_is_up = False
        self._recent: deque[Readings] = deque(maxlen=max(4, round(env.profile.tables.view.rate)))

    @property
    def seconds(self) -> float:
        return (self._ended or time.monotonic()) - self._began

    @property
    def seconds_since_step(self) -> float:
        return self.seconds - self._stepped_at

    @property
    def steps(self) -> int:
        return self.idle.steps + self.random.steps

    def run(self) -> None:
        self.env.switches.on_tick = self._see
        try:
            with suppress(Halted):
                self._play_idly()
                while True:
                    self._step(self.random)
        except GameStopped as stall:
            self.stall = stall
        self._ended = time.monotonic()
        self.stopped_early = not (self.stall or self._time_is_up)

    def _play_idly(self) -> None:
        seconds = min(self._usual * _IDLE_SHARE, _LONGEST_IDLE_SECONDS)
        self._start_episode()
        deadline = self.seconds + seconds
        self._idling = self.env.switches.person = True
        try:
            while self.seconds < deadline:
                self._step(self.idle)
        except GameStopped as stall:
            if stall.cause not in (Cause.FROZEN, Cause.NO_REWARD):  # many games simply wait for the player
                raise
        finally:
            self._idling = self.env.switches.person = False

    def _start_episode(self) -> None:
        self.env.reset()
        self._in_episode = True
        self.restarts += bool(self.game_overs)
        self._score, self._return, self._episode_steps = None, 0.0, 0

    def _step(self, play: Play) -> None:
        if not self._in_episode:
            self._start_episode()
        before, action = self.picture, self._choices.integers(self.env.game_spec.sizes)
        _, reward, terminated, truncated, info = self.env.step(action)
        self._in_episode = not (terminated or truncated)
        if play is self.random and len(self.actions) < _MOST_REACTION_STEPS:
            assert before is not None and self.picture is not None
            self.actions.append(action)
            self.changes.append(describe_change(self._view(before), self._view(self.picture)))
        self._stepped_at = self.seconds
        play.steps += 1
        play.gains += reward > 0
        play.rewarded += reward != 0
        self.steps_since_gain = 0 if reward > 0 else self.steps_since_gain + 1
        self.missed_ticks += info["missed_ticks"]
        self._episode_steps += 1
        self._return += reward
        self._note_score(info["score"])
        play.unfinished_score = self._score if SCORE in self.values else self._return
        if self._in_episode and (reward > 0 or not self.idle.gains + self.random.gains):
            self.play_picture = self.picture
        if not self._in_episode:
            # A game that was begun idly and finished at random counts for neither.
            if self._episode_steps <= play.steps and play.unfinished_score is not None:
                play.scores.append(play.unfinished_score)
            play.unfinished_score = None
            play.endings += 1
            self.game_overs.append(self._episode_steps)

    def _note_score(self, score: float | None) -> None:
        old, self._score = self._score, score
        if old is None or score is None or self._episode_steps <= 10:
            return
        self.score_rises += score > old
        self.score_falls += score < old
        if score == 0 and old > 2:
            self.falls_to_zero += 1
            self.score_resets += self._looks_restarted()

    def _looks_restarted(self) -> bool:
        """Whether the score has just been hidden, or another reader has just risen, as lives do."""
        for name in self.values:
            recent = [readings[name] for readings in self._recent]
            known = [value for value in recent if value is not None]
            if recent.count(None) > 1 if name == SCORE else known and known[-1] > min(known):
                return True
        return False

    def _see(self, tick: Tick) -> None:
        self.picture = tick.frame
        self.frames += 1
        self.lit_frames += bool(tick.frame[::4, ::4, :3].max() > _BRIGHTEST_BLACK)
        self.screens[tick.screen] += 1
        screens = self.env.profile.tables.screens
        stopped = tick.screen is not None and screens[tick.screen].stops_play
        # With a person at the controls nothing is pressed. Macros must run all the same.
        self.env.switches.person = self._idling and not stopped
        if tick.role == "step" and not stopped:
            self._recent.append(tick.readings)
            for name, value in tick.readings.items():
                if value is not None:
                    self.values[name].add(value)
                else:
                    self.unreadable[name] += 1
                    if name == SCORE or SCORE not in self.values:
                        self.unreadable_picture = tick.frame
        has_seen_all = self.restarts and self.random.endings and (self.idle.gains or self.random.gains)
        if self.seconds >= self._longest or (self.seconds >= self._usual and has_seen_all and self._reacted_early):
            self._time_is_up = self.env.switches.stop = True

    @cached_property
    def _reacted_early(self) -> bool:
        """Asked only once, since it takes longer than a tick."""
        return bool(reaction_steps(self.env.game_spec.heads, np.array(self.actions), np.array(self.changes)))
