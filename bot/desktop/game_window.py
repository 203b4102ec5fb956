"""One game's window: its pictures, and input that goes to it alone."""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Callable, Iterable
from typing import Self

from bot.core.errors import GameStopped, UserError
from bot.core.keys import MOUSE_BUTTONS
from bot.core.letterbox import Letterbox
from bot.core.pixels import Image, Rect
from bot.desktop.backend import display_problem, open_backend
from bot.desktop.capture import scaled
from bot.desktop.events import InputEvent
from bot.desktop.faketime import check_speed
from bot.desktop.followed_window import FollowedWindow
from bot.desktop.geometry import centre, contains, nearest_inside
from bot.desktop.launching import LaunchedGame
from bot.desktop.private_display import PrivateDisplay
from bot.desktop.records import WindowInfo
from bot.desktop.speed import is_trusted, remember_obedient, why_disobeyed
from bot.desktop.target import WindowTarget
from bot.desktop.timer import precise_timer
from bot.desktop.window_choice import without_our_own

__all__ = [
    "GameWindow",
    "PrivateDisplay",
    "WindowTarget",
    "display_problem",
    "list_windows",
    "precise_timer",
    "release_keys",
]

_POINTER_TRUSTED_SECONDS = 0.005  # after we place the pointer, before a person could have moved it far
_HUNG_SECONDS = 1
_log = logging.getLogger(__name__)


class GameWindow:
    """A game's window, found or launched, and given the focus.

    Frames and places are in `size`, whatever its real size. Black bars around the game's picture are left out.
    """

    def __init__(
        self,
        target: WindowTarget,
        *,
        headless: bool = False,
        speed: float = 1.0,
        notify: Callable[[str], None] = _log.warning,
        start_play: Callable[["GameWindow"], None] | None = None,
    ) -> None:
        self._processes, self._connections = contextlib.ExitStack(), contextlib.ExitStack()
        self._lock = threading.RLock()
        self._held: set[str] = set()
        self._callbacks: list[Callable[[InputEvent], None]] = []
        self._placed = (0, 0)
        self._placed_at = -math.inf
        self._closed = False
        self._bars = (0.0, 0.0)  # the share of the window's width, and of its height, that each black bar takes
        try:
            check_speed(speed)
            trusted = is_trusted(target, speed)
            first_speed = speed if trusted else 1.0
            self._window = FollowedWindow(target, headless, first_speed, notify, self._processes, self._connections)
            self._backend = self._window.backend
            self.size: tuple[int, int] = target.size or (self._window.rect.width, self._window.rect.height)
            self._letterbox = Letterbox(self.size)
            self.launched: bool = self._window.game is not None
            self.background: bool = self._window.background
            self.display: str | None = self._backend.display
            self._headless = headless
            self._prepare()
            if self.background and not self.launched:  # a screenbot that was killed may have left some down
                for key in target.keys - set(MOUSE_BUTTONS):
                    self._backend.send_key(key, False)
            if speed != 1 and not self.launched:
                notify(
                    "--speed works only on a game that screenbot launches. This one was already open, so it runs at 1x."
                )
            elif not trusted:
                self._try_speed(target, speed, notify, start_play)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def speed(self) -> float:
        """How fast the game's clock runs."""
        return self._window.game.speed if self._window.game else 1.0

    def grab(self) -> Image:
        """A new picture of the window, black where it is off the screen."""
        with self._lock:
            frame = self._window.grab()
            picture = self._letterbox.picture_in(frame)
            self._bars = picture.x / frame.shape[1], picture.y / frame.shape[0]
            return scaled(picture.cut(frame).copy() if any(self._bars) else frame, self.size)

    def obstacle(self) -> str | None:
        """Why input must not be sent now, or None."""
        with self._lock:
            return self._window.obstacle()

    def hidden_parts(self) -> list[Rect]:
        """The parts of a frame that do not show the game, being under another program's window or off the screen."""
        with self._lock:
            parts = []
            for part in self._window.hidden_parts():
                left, top = self._in_frame(part.x, part.y)
                right, bottom = self._in_frame(part.x + part.width - 1, part.y + part.height - 1)
                parts.append(Rect(left, top, right - left + 1, bottom - top + 1))
            return parts

    def has_focus(self) -> bool:
        with self._lock:
            return self._window.placement().focus_holder is None

    def focus(self) -> None:
        """Restore, raise and focus the window. If the system refuses, `obstacle` says so."""
        with self._lock:
            self._window.focus()

    def press(self, key: str) -> None:
        with self._lock:
            if self._closed or self._window.obstacle() or key in self._held:
                return
            if key in MOUSE_BUTTONS and not self._pointer_is_on_game():
                return
            self._held.add(key)
            self._backend.send_key(key, True)

    def release(self, key: str) -> None:
        self._release([key])

    def release_all(self) -> None:
        self._release(self._held)

    def move_pointer(self, x: float, y: float) -> None:
        with self._lock:
            if self._window.obstacle() is None:
                rect = self._picture()
                across, down = int((x + 0.5) * rect.width / self.size[0]), int((y + 0.5) * rect.height / self.size[1])
                self._place_pointer(rect.x + across, rect.y + down)

    def nudge_pointer(self, dx: int, dy: int) -> None:
        """Relative motion, as a mouse would report it. It is not scaled with the window."""
        with self._lock:
            if self._window.obstacle() is None and (dx or dy):
                self._backend.nudge_pointer(int(dx), int(dy))
                self._placed_at = -math.inf
                self._bring_pointer_back()

    def pointer(self) -> tuple[int, int]:
        with self._lock:
            return self._in_frame(*self._backend.pointer())

    def listen(self, callback: Callable[[InputEvent], None]) -> None:
        """Until `close`, report all input but our own, on another thread.

        It hears input to any window. In the background the person is at work in others, so it hears only the game's.
        """
        with self._lock:
            self._window.placement()
            if not self._callbacks:
                self._backend.listen(self._report)
            self._callbacks.append(callback)

    def close(self) -> None:
        """Release all input, then end whatever we launched. It never raises, and a hung display cannot hold it up."""
        if self._closed:
            return
        self._closed = True
        self._callbacks.clear()
        held = tuple(self._held)
        if not _finishes_in_time(self._let_go) and held:
            # An interrupt in the middle of a request can jam our connection, so try a new one.
            _finishes_in_time(lambda: _release_on(self.display, held))
        with contextlib.suppress(Exception):
            self._processes.close()

    def _prepare(self) -> None:
        self.focus()
        if self._headless or self.background:  # older toolkits give keys to the widget under the pointer
            self._place_pointer(*centre(self._window.rect))

    def _try_speed(
        self,
        target: WindowTarget,
        speed: float,
        notify: Callable[[str], None],
        start_play: Callable[["GameWindow"], None] | None,
    ) -> None:
        has_played = False

        def launch(at: float) -> LaunchedGame:
            game = self._window.launch(at)
            self._prepare()
            return game

        def run_at(at: float) -> LaunchedGame:
            return self._window.game if self._window.game and self.speed == at else launch(at)

        def play() -> None:
            nonlocal has_played
            if start_play:
                start_play(self)
                has_played = True

        if reason := why_disobeyed(run_at, play, speed, notify):
            notify(reason)
            launch(1.0)
            return
        remember_obedient(target.launch, speed)
        if has_played:  # or the first episode would begin with idle seconds
            launch(speed)

    def _let_go(self) -> None:
        with self._lock, self._connections:
            while self._held:
                self._backend.send_key(self._held.pop(), False)

    def _release(self, keys: Iterable[str]) -> None:
        with self._lock:
            for key in self._held.intersection(keys):
                self._backend.send_key(key, False)
                self._held.discard(key)
            if not self._closed:
                self._window.placement()

    def _place_pointer(self, x: int, y: int) -> None:
        """Go to the nearest point of the game that is on a monitor."""
        points = [nearest_inside(part, x, y) for part in self._window.visible_parts()]
        if points:
            self._placed = min(points, key=lambda point: math.dist(point, (x, y)))
            self._backend.move_pointer(*self._placed)
            self._placed_at = time.perf_counter()

    def _bring_pointer_back(self) -> tuple[int, int]:
        position = self._backend.pointer()
        if contains(self._window.rect, *position):
            return position
        self._place_pointer(*position)
        return self._backend.pointer()

    def _pointer_is_on_game(self) -> bool:
        just_placed = time.perf_counter() - self._placed_at < _POINTER_TRUSTED_SECONDS
        position = self._placed if just_placed else self._bring_pointer_back()
        placement = self._window.placement()
        inside = contains(self._window.rect, *position) and contains(placement.rect, *position)  # a region may differ
        return inside and self._backend.click_reaches(*position)

    def _picture(self) -> Rect:
        """Where on the screen the game's picture is."""
        rect = self._window.rect
        x, y = round(self._bars[0] * rect.width), round(self._bars[1] * rect.height)
        return Rect(rect.x + x, rect.y + y, max(1, rect.width - 2 * x), max(1, rect.height - 2 * y))

    def _in_frame(self, x: int, y: int) -> tuple[int, int]:
        rect = self._picture()
        across, down = (x - rect.x + 0.5) / rect.width, (y - rect.y + 0.5) / rect.height
        return math.floor(across * self.size[0]), math.floor(down * self.size[1])

    def _report(self, event: InputEvent) -> None:
        if not self._callbacks:
            return
        if self.background and event.kind != "release":
            with contextlib.suppress(GameStopped):
                if not self.has_focus():
                    return
        x, y = self._in_frame(event.x, event.y)
        for callback in tuple(self._callbacks):
            try:
                callback(event._replace(x=x, y=y))
            except Exception:  # one failure must not silence the stop key
                _log.exception("An input listener failed")


def list_windows() -> list[WindowInfo]:
    """The windows on the user's desktop that a profile could name, topmost first."""
    if problem := display_problem():
        raise UserError(problem)
    with contextlib.closing(open_backend()) as backend:
        return [window for window in without_our_own(backend.windows()) if window.title or window.window_class]


def release_keys(keys: Iterable[str]) -> None:
    """Release what a killed process may have left down on the user's desktop, if there is one."""
    with contextlib.suppress(GameStopped):
        if display_problem() is None:
            _release_on(None, keys)


def _release_on(display: str | None, keys: Iterable[str]) -> None:
    with contextlib.closing(open_backend(display)) as backend:
        for key in keys:
            backend.send_key(key, False)


def _finishes_in_time(job: Callable[[], None]) -> bool:
    """Try a job that would block for good on a hung display."""
    done = threading.Event()

    def attempt() -> None:
        with contextlib.suppress(Exception):
            job()
            done.set()

    thread = threading.Thread(target=attempt, name="closing the display", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # no thread can start while Python exits
        attempt()
    else:
        thread.join(_HUNG_SECONDS)
    return done.is_set()
