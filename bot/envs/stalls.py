"""The watchdog's rules that need only the frames. Live play and replay share them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.core.errors import Cause, GameStopped
from bot.core.tick import Tick
from bot.envs.profile_format import PLAYING, SCORE, ProfileFile

_BRIGHTEST_BLACK = 8
# Where a profile leaves no_reward_seconds at its default, the wait suits itself to the game:
_GAPS_TO_LEARN = 10  # until this many rewards or ends have been seen,
_FIRST_PATIENCE = 15  # it is this many times the default;
_GAP_PATIENCE = 4  # and it is never under this many times the longest gap between them.


class StallWatch:
    """Finds stalls in a stream of ticks: a frozen or black picture, no known screen, or no reward."""

    def __init__(self, tables: ProfileFile) -> None:
        self._rules = tables.watchdog
        self._screens = tables.screens
        self._previous: tuple[Tick, NDArray[np.uint8]] | None = None
        self._changed_at = self._lit_at = self._rewarded_at = self._read_at = self._began_at = 0.0
        self._lost_steps = self._gaps = 0
        self._longest_gap = 0.0
        self._has_seen_a_screen = False
        # The newest frame may turn out to be part of a stall, so it is not learnt from yet.
        self.suspect = False

    def check(self, tick: Tick, view_frame: NDArray[np.uint8]) -> GameStopped | None:
        """The stall that this frame completes, if any. Every count starts again after one, and after a break."""
        # A person may sit and think for as long as they like.
        if self._previous is None or tick.cue in ("resume", "reset") or tick.by_person:
            self._restart(tick)
        rules = self._rules
        still, black = self._is_still(tick, view_frame), _is_black(tick, view_frame)
        self._previous = (tick, view_frame)
        # A menu may well be still. It is for its macro to get through in time.
        in_macro = tick.cue == "macro" or (tick.screen is not None and bool(self._screens[tick.screen].do))
        lost = PLAYING in self._screens and tick.screen is None and not in_macro
        self._has_seen_a_screen |= tick.screen is not None
        self._lost_steps = self._lost_steps + 1 if lost else 0
        if in_macro or not still:
            self._changed_at = tick.seconds
        if in_macro or not black:
            self._lit_at = tick.seconds
        if tick.readings.get(SCORE, 0) is not None:
            self._read_at = tick.game_seconds
        if tick.reward > 0 or tick.ending == "terminated":  # a game that ends is alive, however little it pays
            self._gaps += 1
            self._longest_gap = max(self._longest_gap, tick.game_seconds - self._rewarded_at)
            self._rewarded_at = tick.game_seconds
        reward_due_in = self._rewarded_at + self._reward_patience() - tick.game_seconds
        self.suspect = not tick.by_person and bool(
            (rules.frozen_seconds and (still or black))
            or (rules.lost_steps and lost)
            or (rules.no_reward_seconds and reward_due_in < rules.no_reward_seconds / 2)
        )
        stall = self._diagnose(tick, black, reward_due_in)
        if stall:
            self._restart(tick)
        return stall

    def _diagnose(self, tick: Tick, black: bool, reward_due_in: float) -> GameStopped | None:
        rules = self._rules
        loading = not self._has_seen_a_screen and tick.seconds - self._began_at < rules.hang_seconds
        lost = rules.lost_steps and self._lost_steps >= rules.lost_steps and not loading
        frozen = rules.frozen_seconds and tick.seconds - self._changed_at >= rules.frozen_seconds
        dark = rules.frozen_seconds and tick.seconds - self._lit_at >= rules.frozen_seconds
        if black and (dark or frozen or lost):
            return GameStopped(Cause.BLACK, "the window shows nothing but black")
        if lost or (frozen and rules.lost_steps and self._lost_steps):
            return GameStopped(Cause.UNKNOWN_SCREEN, f"no known screen for {self._lost_steps} steps")
        if frozen:
            return GameStopped(Cause.FROZEN, f"nothing has moved for {rules.frozen_seconds:g} seconds")
        if rules.no_reward_seconds and reward_due_in <= 0:
            detail = f"nothing earned in {self._reward_patience():.0f} seconds"
            if tick.game_seconds - self._read_at > rules.no_reward_seconds / 2:
                detail += ", and the score cannot be read. If it shows, add it to the profile's samples"
            return GameStopped(Cause.NO_REWARD, detail)
        return None

    def _reward_patience(self) -> float:
        seconds = self._rules.no_reward_seconds or 0.0
        if "no_reward_seconds" in self._rules.model_fields_set:
            return seconds
        least = seconds * _FIRST_PATIENCE if self._gaps < _GAPS_TO_LEARN else seconds
        return max(least, _GAP_PATIENCE * self._longest_gap)

    def _restart(self, tick: Tick) -> None:
        self._changed_at = self._lit_at = self._began_at = tick.seconds
        self._rewarded_at = self._read_at = tick.game_seconds
        self._lost_steps = 0

    def _is_still(self, tick: Tick, view_frame: NDArray[np.uint8]) -> bool:
        if self._previous is None:
            return True
        # The small view settles it on most ticks, which spares comparing the whole window.
        previous, previous_view = self._previous
        return np.array_equal(view_frame, previous_view) and cv2.norm(tick.frame, previous.frame, cv2.NORM_INF) == 0


def _is_black(tick: Tick, view_frame: NDArray[np.uint8]) -> bool:
    if view_frame.max() > _BRIGHTEST_BLACK:
        return False
    return bool(cv2.cvtColor(tick.frame, cv2.COLOR_BGRA2GRAY).max() <= _BRIGHTEST_BLACK)
