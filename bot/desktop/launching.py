"""Starting a game and waiting for its window."""

import contextlib
import math
import time
from collections.abc import Callable

import psutil

from bot.core.errors import UserError
from bot.desktop.backend import Backend
from bot.desktop.geometry import area
from bot.desktop.processes import OwnedProcess
from bot.desktop.programs import is_link, start_game
from bot.desktop.records import WindowInfo
from bot.desktop.target import WindowTarget
from bot.desktop.window_choice import Look, candidates, describe, likeliest, listing, matches, without_our_own

_START_SECONDS = 60
_SPLASH_SECONDS = 10  # for the right window to follow another one
_STEADY_SECONDS = 0.15  # toolkits often replace or resize a window just after showing it
_REPLACE_SECONDS = 1


class LaunchedGame:
    """A running game that we own, and its `window`.

    A launcher may hand over to a store such as Steam and exit, with any status. The game is then the new window that
    fits the profile, and its process is adopted, so that it can be ended and launched again like any other.
    """

    def __init__(
        self,
        target: WindowTarget,
        backend: Backend,
        private: bool,
        speed: float,
        look: Look,
        notify: Callable[[str], None],
    ) -> None:
        self._target, self._backend, self._private, self._look = target, backend, private, look
        self._earlier_windows, self._earlier_pids = {window.id for window in backend.windows()}, set(psutil.pids())
        self._launcher = start_game(target, backend.display if private else None, speed)
        self._owned = [self._launcher]
        self.speed = speed
        try:
            self.window = self._await_window(notify)
            pid = self.window.pid
            self.is_ours = private or pid not in self._earlier_pids  # or it opened in, say, a browser that was running
            if pid and pid not in self._earlier_pids and pid not in self._pids():
                with contextlib.suppress(UserError):  # it has gone already, which its window will show
                    self._owned.append(OwnedProcess(pid))
        except BaseException:
            self.close()
            raise

    def processes(self) -> list[psutil.Process]:
        return [member for process in self._owned for member in process.family()]

    def find_replacement(self) -> WindowInfo | None:
        """Some games close their window and open another, as when they change resolution."""
        deadline = time.monotonic() + _REPLACE_SECONDS
        while self._owned[-1].poll() is None and time.monotonic() < deadline:
            if window := self._largest_match(self._own_windows()):
                self.window = window
                return window
            time.sleep(0.03)
        return None

    def close(self) -> None:
        for process in reversed(self._owned):
            process.close()

    def _await_window(self, notify: Callable[[str], None]) -> WindowInfo:
        limit = self._target.launch_seconds or _START_SECONDS
        deadline, splash_deadline = time.monotonic() + limit, math.inf
        can_hand_over = not self._private and bool(self._target.title or self._target.window_class)
        previous, told = None, False
        while True:
            status, own = self._launcher.poll(), self._own_windows()
            window = self._best(own, can_hand_over)
            if window and window == previous:
                return window
            previous = window
            if not own or self._target.launch_seconds or (can_hand_over and self._has_handed_over()):
                splash_deadline = math.inf
            else:
                splash_deadline = min(splash_deadline, time.monotonic() + _SPLASH_SECONDS)
            if (status is not None and not can_hand_over) or time.monotonic() > min(deadline, splash_deadline):
                raise UserError(self._failure(status, own, limit if time.monotonic() > deadline else None))
            if status and not told:
                told = True
                notify(
                    f"{self._target.launch[0]!r} exited with status {status}. Waiting up to {limit:g} seconds, "
                    f"in case a store such as Steam opens the game.{self._last_words()}"
                )
            time.sleep(_STEADY_SECONDS if window or status is not None else 0.05)

    def _best(self, own: list[WindowInfo], can_hand_over: bool) -> WindowInfo | None:
        if not can_hand_over or (own and not self._has_handed_over()):
            return self._largest_match(own)
        # A store's own windows, and those that a person opens meanwhile, may bear the game's name.
        new = without_our_own([window for window in self._backend.windows() if window.id not in self._earlier_windows])
        found = likeliest(self._target, candidates(self._target, new), lambda window, _: self._look(window, False))
        # A script may have left a game that has no marked screen yet, in a window of any size.
        scripted = [] if is_link(self._target) else [window for window in own if self._is_titled(window)]
        return found[0] if len(found) == 1 else self._largest_match(scripted)

    def _is_titled(self, window: WindowInfo) -> bool:
        return window.title.casefold() == (self._target.title or window.title).casefold()

    def _has_handed_over(self) -> bool:
        return is_link(self._target) or self._launcher.pid not in self._pids()

    def _pids(self) -> set[int]:
        return {member.pid for member in self.processes()}

    def _own_windows(self) -> list[WindowInfo]:
        windows = self._backend.windows()
        if self._private or not windows:
            return windows
        pids = self._pids()
        return [window for window in windows if window.pid in pids]

    def _largest_match(self, windows: list[WindowInfo]) -> WindowInfo | None:
        return max(matches(self._target, windows), key=lambda window: area(window.rect), default=None)

    def _last_words(self) -> str:
        output = "\n".join(self._launcher.output().splitlines()[-10:])
        return f"\nIts last output:\n{output}" if output else " It printed nothing."

    def _failure(self, status: int | None, own: list[WindowInfo], waited: float | None) -> str:
        program = f"window.launch: {self._target.launch[0]!r}"
        if status is not None and waited is None:
            store = "" if self._private else " If a store opens the game, the profile needs its window.title."
            return (
                f"{program} exited with status {status} before its window opened. "
                f"Check the command.{store}{self._last_words()}"
            )
        opened = own or [window for window in self._backend.windows() if window.id not in self._earlier_windows]
        exited = "" if status is None else f" exited with status {status}, and"
        within = f" within {waited:g} seconds" if waited else ""
        problem = f"{program}{exited} opened no window that matches {describe(self._target)}{within}."
        if opened:
            return f"{problem} Correct that, or raise window.launch_seconds.\nThese opened:\n{listing(opened)}"
        return f"{problem} Check the command, or raise window.launch_seconds.{self._last_words()}"
