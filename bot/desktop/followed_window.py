"""Finding or launching a game's window, and keeping track of it."""

import contextlib
import sys
import time
from collections.abc import Callable

import numpy as np

from bot.core.errors import Cause, GameStopped, UserError
from bot.core.pixels import Image, Rect
from bot.desktop.backend import Backend, display_problem, open_backend
from bot.desktop.capture import CAPTURE_ERRORS, Capture, open_capture
from bot.desktop.geometry import area, outside, overlap
from bot.desktop.launching import LaunchedGame
from bot.desktop.private_display import PrivateDisplay
from bot.desktop.records import Cover, Placement, WindowInfo
from bot.desktop.target import WindowTarget
from bot.desktop.window_choice import choose, describe, listing, without_our_own

_SMALLEST_PRIVATE_SCREEN = (1280, 1024)
_FOCUS_SECONDS = 2
_RAISE_SECONDS = 1  # for a window to come to the front and be drawn
_HUNG_SECONDS = 10  # a game that is loading a level may not respond either
_TOLERATED_COVER = 0.01  # of the window: a panel's edge or another window's shadow


class FollowedWindow:
    """A game's window, through moves, replacements and changes of monitor.

    `processes` gets what must be ended afterwards, and `connections` what must be closed.
    """

    rect: Rect  # as last seen
    _window: WindowInfo
    _gone: bool
    _hung_since: float | None

    def __init__(
        self,
        target: WindowTarget,
        headless: bool,
        speed: float,
        notify: Callable[[str], None],
        processes: contextlib.ExitStack,
        connections: contextlib.ExitStack,
    ) -> None:
        self._target, self._headless, self._notify = target, headless, notify
        self.background = target.background and sys.platform == "win32"
        if target.background and not (self.background or headless):
            notify("window.background works only on Windows, so the game gets the focus. On Linux, use --headless.")
        display = processes.enter_context(_private_display(target)).name if headless else None
        if not headless and (problem := display_problem()):
            raise UserError(problem)
        self.backend: Backend = open_backend(display, self.background)
        connections.callback(self.backend.close)
        for key in self.backend.keys_down():  # left by a screenbot that was killed
            self.backend.send_key(key, False)
        self._layout = self.backend.screen_layout()
        self._capture: Capture = open_capture(target.capture, self.backend.display, self.background, notify)
        connections.callback(self._capture.close)
        self.game: LaunchedGame | None = None
        processes.callback(self._end_game)
        if not headless and (window := choose(target, self.backend.windows(), self._shows_game)):
            self._follow(window)
        elif target.launch:
            self.launch(speed)
        else:
            raise UserError(
                f"No open window matches {describe(target)}. Open the game first, or correct the profile, or "
                f"give it a window.launch.\nThe open windows are:\n{listing(without_our_own(self.backend.windows()))}"
            )

    def launch(self, speed: float) -> LaunchedGame:
        """Start the game, ending the one that we started before."""
        self._end_game()
        self.game = LaunchedGame(self._target, self.backend, self._headless, speed, self._shows_game, self._notify)
        self._follow(self.game.window)
        return self.game

    def placement(self) -> Placement:
        launched = self.game is not None and self.game.is_ours
        while (placement := self.backend.placement(self._window.id, launched)) is None:
            replacement = self.game.find_replacement() if self.game and not self._gone else None
            if replacement is None:
                self._gone = True
                self.backend.pointer()  # raises if the game died only because its display did
                raise GameStopped(Cause.WINDOW_GONE, f"{self._window.title!r} has closed")
            self._window = replacement
            self.backend.focus(replacement.id)
        if not (self._target.region or placement.minimised):
            self.rect = placement.rect
        if (layout := self.backend.screen_layout()) != self._layout:
            self._layout = layout
            self._refresh_capture()
        return placement

    def obstacle(self) -> str | None:
        placement = self.placement()
        if self._headless and placement.focus_holder == "":  # a closed dialog's, which no window manager hands back
            self.backend.focus(self._window.id)
            placement = self.placement()
        self._hung_since = (self._hung_since or time.monotonic()) if placement.hung else None
        if self._hung_since:
            if time.monotonic() - self._hung_since > _HUNG_SECONDS:
                raise GameStopped(Cause.FROZEN, "the game is not responding")
            return "the game is not responding"
        if placement.minimised:
            return "the game's window is minimised or on another workspace"
        if placement.focus_holder is not None and not self.background:
            return f"{_called(placement.focus_holder)} has the focus"
        if placement.refusal:
            return placement.refusal
        covers = [cover for cover in self._covers(placement) if not self._is_overlay(cover)]
        if _share_covered(self.rect, covers) > _TOLERATED_COVER:
            return f"the game is covered by {_called(max(covers, key=lambda cover: area(cover.rect)).title)}"
        return None if self.visible_parts() else "the game's window is off the screen"

    def focus(self) -> None:
        for _ in range(4):  # a window manager may still be busy showing the window
            self.placement()
            self.backend.focus(self._window.id)
            deadline = time.monotonic() + _FOCUS_SECONDS / 4
            while time.monotonic() < deadline:
                if self.obstacle() is None:
                    return
                time.sleep(0.01)
            if (placement := self.placement()).focus_holder is None and not placement.minimised:
                return  # what is left, such as a window that is always on top, is not ours to move

    def visible_parts(self) -> list[Rect]:
        return self._capture.visible_parts(self.rect)

    def hidden_parts(self) -> list[Rect]:
        """What is under other windows or off the screen. A named overlay over all of it must be see-through."""
        placement = self.placement()
        if placement.minimised:
            return [self.rect]
        covers = [each.rect for each in self._covers(placement) if each.rect != self.rect or not self._is_overlay(each)]
        return covers + outside(self.rect, self.visible_parts())

    def grab(self) -> Image:
        if not self.placement().minimised:  # or what shows in its place is somebody else's
            for _ in range(2):
                try:
                    return self._capture.grab(self.rect, self._window.id)
                except CAPTURE_ERRORS:  # the monitors have just changed, the screen is locked, or the display has gone
                    self.backend.pointer()
                    self._refresh_capture()
        return np.zeros((self.rect.height, self.rect.width, 4), np.uint8)  # the watchdog reports black pictures

    def _follow(self, window: WindowInfo) -> None:
        self._window = window
        self._gone = False
        self._hung_since = None
        self.rect = self._target.region or window.rect

    def _end_game(self) -> None:
        if self.game:
            self.game.close()

    def _covers(self, placement: Placement) -> list[Cover]:
        covers = () if self.background else placement.covers
        return [Cover(cover.title, shared) for cover in covers if (shared := overlap(cover.rect, self.rect))]

    def _is_overlay(self, cover: Cover) -> bool:
        return any(title.casefold() in cover.title.casefold() for title in self._target.overlays)

    def _shows_game(self, window: WindowInfo, raising: bool) -> bool | None:
        """Looks at a window that may be the game. It sends no input."""
        if self._target.recognise is None or self._target.region:
            return None
        deadline = None
        while placement := self.backend.placement(window.id):
            # Its place may show the game only because the game lies over it.
            in_view = not placement.minimised and (
                self.background or _share_covered(placement.rect, placement.covers) < 0.25
            )
            seen = None
            with contextlib.suppress(*CAPTURE_ERRORS):
                seen = self._target.recognise(self._capture.grab(placement.rect, window.id)) if in_view else None
            if deadline is None and raising and not in_view:
                self.backend.focus(window.id)
                deadline = time.monotonic() + _RAISE_SECONDS
            if seen or deadline is None or time.monotonic() > deadline:
                return seen
            time.sleep(0.05)
        return False

    def _refresh_capture(self) -> None:
        try:
            self._capture.refresh()
        except CAPTURE_ERRORS as problem:
            raise GameStopped(Cause.DISPLAY_GONE, "it can no longer be captured") from problem


def _share_covered(rect: Rect, covers: list[Cover] | tuple[Cover, ...]) -> float:
    return sum(area(cover.rect) for cover in covers) / max(area(rect), 1)


def _private_display(target: WindowTarget) -> PrivateDisplay:
    if not target.launch:
        raise UserError(
            '--headless starts the game itself, so the profile needs window.launch, such as launch = ["somegame"].'
        )
    region = target.region or Rect(0, 0, *(target.size or (1920, 1080)))
    margin = 0 if target.region or not target.size else 256  # some games open away from the corner
    width, height = _SMALLEST_PRIVATE_SCREEN
    return PrivateDisplay(
        (max(width, region.x + region.width + margin), max(height, region.y + region.height + margin))
    )


def _called(title: str) -> str:
    return f"the window {title!r}" if title else "another window"
