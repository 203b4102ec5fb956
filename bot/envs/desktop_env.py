"""A real game window as a Gymnasium environment."""

from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from bot.core.clock import Clock, Ticker
from bot.core.errors import Cause, GameStopped
from bot.core.game import GameEnv
from bot.core.pixels import Image
from bot.core.spec import Action, FrameStack, Observation
from bot.core.tick import Cue, Tick
from bot.desktop.game_window import GameWindow
from bot.desktop.geometry import overlap
from bot.desktop.timer import precise_timer
from bot.envs.controls import Controls
from bot.envs.macros import Macros
from bot.envs.person import PersonInput
from bot.envs.profile import Profile
from bot.envs.profile_format import SCORE
from bot.envs.referee import REWARD_LAG, Referee
from bot.envs.stalls import StallWatch
from bot.envs.switches import Switches
from bot.envs.window_target import window_target

_RESTART = "end of the episode"  # stands in for a screen's name, for ends that show none
_SETTLED_SECONDS = 0.1
_LONGEST_SETTLE_SECONDS = 5


class DesktopEnv(GameEnv):
    """A step sends the input, waits for the next tick and captures. A stopped game raises GameStopped.

    Besides GameEnv's keys, `info` has `missed_ticks`, `latency_ms` and `gap_ms`; `interrupted` when a pause
    cut the step; `suspect` when it may be part of a stall; `life_lost` when the reward includes a loss of lives
    or health; and `has_score` when the profile reads a score, so that a `score` of None means "unread".
    """

    reward_lag = REWARD_LAG

    def __init__(
        self,
        profile: Profile,
        *,
        headless: bool = False,
        speed: float = 1.0,
        dry_run: bool = False,
        switches: Switches | None = None,
        window: GameWindow | None = None,  # one that is open already, and stays open afterwards
    ) -> None:
        self.profile = profile
        self.switches = switches or Switches()
        self._tables = tables = profile.tables
        self._dry_run = dry_run
        start_play = None if dry_run else self._start_play
        with ExitStack() as stack:
            self.window = window or stack.enter_context(
                GameWindow(
                    window_target(profile),
                    headless=headless,
                    speed=speed,
                    notify=self.switches.notify,
                    start_play=start_play,
                )
            )
            stack.enter_context(precise_timer())
            profile.check_fits(self.window.size)
            self._referee = Referee(profile, self.window.size)
            self._resources = stack.pop_all()
        super().__init__(profile.game_spec(self.window.size))
        self._clock = Clock(self.window.speed, self.switches.check)
        self._ticker = Ticker(self._clock, tables.view.rate)
        self._controls = Controls(self.window, tables.actions, self._clock, tables.view.rate)
        self._macros = Macros(self.window, tables, self._clock, self._look_for_macro, self._await_focus)
        self._stalls = StallWatch(tables)
        self._frames = FrameStack(tables.view.stack)
        self._person: PersonInput | None = None
        self.tick: Tick | None = None  # the newest
        self._cue: Cue | None = None
        self._needs_restart = False
        self._interrupted = False
        self._missed = 0
        self._sent_at: float | None = None

    def listen_to_person(self) -> None:
        """Needed before `switches.person` is set."""
        self._person = PersonInput(self._tables.actions)
        self.window.listen(self._person.hear)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        """Waits for the next episode. `options={"recover": True}` first takes the focus and runs `restart`."""
        super().reset(seed=seed)
        recover = bool(options and options.get("recover"))
        try:
            self._controls.release()
            self._macros.forget()
            self._ticker.restart()
            if recover:
                self.window.focus()
            if recover or self._referee.in_episode:
                self._referee.in_episode, self._needs_restart, self._cue = False, True, "reset"
            if self._needs_restart and self._may_run_macros() and self._tables.episode.restart:
                self._macros.get_past(_RESTART, self._tables.episode.restart)
            self._needs_restart = False
            tick = self._next_step(None)
        except BaseException:
            self.let_go()
            raise
        self._sent_at, self._missed = None, 0
        return self._frames.reset(self._referee.view_frame, self._referee.picture_of(tick.frame)), {"score": tick.score}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._referee.in_episode:
            raise RuntimeError("No episode is in progress: call reset().")
        try:
            self._interrupted = False
            action = np.asarray(action).reshape(-1)
            sent, info = self._send(action)
            tick = self._next_step(action if sent else None)
        except BaseException:
            self.let_go()
            raise
        if tick.ending:
            self._controls.release()
            self._needs_restart = not self._referee.stops_play(self._referee.screen)
        info |= {"action": action if tick.action is None else tick.action, "by_person": tick.by_person}
        info |= {"score": tick.score, "missed_ticks": self._missed}
        info |= {"interrupted": self._interrupted, "suspect": self._stalls.suspect}
        info |= {"has_score": SCORE in self.profile.readers, "life_lost": self._referee.life_lost}
        self._missed = 0
        observation = self._frames.push(self._referee.view_frame, self._referee.picture_of(tick.frame))
        return observation, tick.reward, tick.ending == "terminated", tick.ending == "truncated", info

    def close(self) -> None:
        self._resources.close()

    def let_go(self) -> None:
        with suppress(GameStopped):
            self._controls.release()

    def _start_play(self, window: GameWindow) -> None:
        """Gets past the first menus, so that the game's speed can be measured. Real play reports any stall."""
        with suppress(GameStopped), closing(DesktopEnv(self.profile, window=window, switches=self.switches)) as env:
            env.reset()

    def _send(self, action: Action) -> tuple[bool, dict[str, Any]]:
        """Whether the action was sent, and the step's timing."""
        assert self.tick is not None
        if self._await_focus():
            return False, {}  # the action answers a frame from before the pause
        # Even one frame of a menu stops the input, or the agent's own keys could dismiss it unseen.
        withheld = self.switches.person or self._dry_run or self._referee.stops_play(self.tick.screen)
        if withheld:
            self._controls.release()
        else:
            self._controls.send(action)
        now, before = self._clock.now(), self._sent_at
        self._sent_at = now
        timing = {"latency_ms": (now - self.tick.seconds) * 1000}
        if before is not None:
            timing["gap_ms"] = (now - before) * 1000
        self._controls.finish_taps()
        return not withheld, timing

    def _next_step(self, action: Action | None) -> Tick:
        """Looks until a frame starts an episode or makes a step of one, getting past menus on the way."""
        while (tick := self._look(action)).role == "between":
            self._controls.release()
            self._sent_at = None
            if not self._await_focus() and self._may_run_macros():
                self._get_past(tick)
            self._ticker.restart()
            self._missed = 0
        self._macros.forget()
        return tick

    def _may_run_macros(self) -> bool:
        """A person who has paused the game wants it paused, but is spared the menus between games."""
        in_game = self._referee.in_episode and not self._referee.awaits_game
        return not (self._dry_run or self._referee.awaits_score or (self.switches.person and in_game))

    def _get_past(self, tick: Tick) -> None:
        name, restart = self._referee.screen, self._tables.episode.restart
        if name is not None and self._referee.stops_play(name):
            if name == tick.screen and (steps := self._tables.screens[name].do or restart):
                self._macros.get_past(name, steps)
        elif restart and self._referee.is_over(tick.readings):
            self._macros.get_past(_RESTART, restart)

    def _look_for_macro(self) -> str | None:
        self._look(None, in_macro=True)
        return self._referee.screen

    def _look(self, action: Action | None, in_macro: bool = False) -> Tick:
        self._missed += self._ticker.wait()
        if self._tables.view.settle:
            self._settle()
        by_person = self.switches.person and self._person is not None
        if by_person:
            self._await_focus()  # what was typed into another window must not count
        cue: Cue | None = "macro" if in_macro else self._cue
        seconds = self._clock.now()
        frame = self.window.grab()
        tick = self._referee.observe(frame, seconds, seconds * self._clock.speed, cue, self._hidden_readers())
        if not in_macro:
            self._cue = None
        if self._person:
            theirs = self._person.take_action()
            action = theirs if by_person else action
        self.tick = tick = replace(tick, action=action if tick.role == "step" else None, by_person=by_person)
        self.switches.on_tick(tick)
        stall = self._stalls.check(tick, self._referee.view_frame)
        if stall:
            raise stall
        return tick

    def _hidden_readers(self) -> tuple[str, ...]:
        parts, readers = self.window.hidden_parts(), self._tables.readers
        hidden = tuple(name for name in readers if any(overlap(readers[name].rect, part) for part in parts))
        if newly := [name for name in hidden if self.tick is None or name not in self.tick.hidden]:
            self.switches.notify(
                f"Not reading {' and '.join(newly)}: the box is partly under another window, or off the screen."
            )
        return hidden

    def _settle(self) -> None:
        crop = self._tables.view.crop
        give_up = self._clock.now() + _LONGEST_SETTLE_SECONDS / self._clock.speed
        previous: Image | None = None
        while self._clock.now() < give_up:
            frame = crop.cut(self.window.grab()) if crop else self.window.grab()
            if previous is not None and np.array_equal(frame, previous):
                break
            previous = frame
            self._clock.sleep(_SETTLED_SECONDS)
        self._ticker.restart()

    def _obstacle(self) -> str | None:
        return "paused" if self.switches.paused else None if self._dry_run else self.window.obstacle()

    def _await_focus(self) -> bool:
        """Waits, with all input released, while paused or out of focus. True if it had to."""
        if (reason := self._obstacle()) is None:
            return False
        self._controls.release()
        limit, since = self._tables.watchdog.focus_seconds, self._clock.now()
        try:
            while reason is not None:
                if reason != self.switches.waiting_for and not self.switches.paused:
                    self.switches.notify(f"Waiting, with no input: {reason}.")
                self.switches.waiting_for = reason
                if self.switches.paused or self.switches.person:
                    since = self._clock.now()
                elif limit and self._clock.now() - since >= limit:
                    raise GameStopped(Cause.FOCUS_LOST, f"for {limit:g} seconds, {reason}")
                self._clock.sleep_until(self._clock.now() + 0.05)
                reason = self._obstacle()
        finally:
            self.switches.waiting_for = None
        if self._person:
            self._person.take_action()
        self._interrupted, self._sent_at, self._cue = True, None, self._cue or "resume"
        self._macros.forget()
        self._ticker.restart()
        return True
