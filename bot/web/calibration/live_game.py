"""The open game: a thread that watches it, and a person's input to it."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from bot.core.errors import GameStopped
from bot.core.pixels import Image
from bot.desktop.events import InputEvent
from bot.desktop.game_window import GameWindow

RATE = 20
_SHORTEST_PRESS_SECONDS = 0.05  # the network can bunch a press with its release, which many games would miss
_ABANDONED_SECONDS = 3


class LiveGame:
    """`on_frame` gets each picture. `on_input` gets what a person does in the game's own window."""

    def __init__(
        self,
        window: GameWindow,
        private: bool,
        on_frame: Callable[[Image], None],
        on_input: Callable[[InputEvent], None],
    ) -> None:
        self.window = window
        self.frame = window.grab()
        self.obstacle: str | None = None
        self.stopped: str | None = None  # why the game is no longer there
        self.page_seen_at = time.monotonic()
        self._on_frame, self._on_input = on_frame, on_input
        self._heard: deque[InputEvent] = deque(maxlen=200)
        self._pressed_at: dict[str, float] = {}
        self._closing = threading.Event()
        if not private:
            window.listen(lambda event: self._heard.append(event) if event.key else None)
        self._thread = threading.Thread(target=self._watch, name="watching the game", daemon=True)
        self._thread.start()

    def send(self, event: InputEvent) -> bool:
        """Pass on what a person did in the page. False if it only served to give the game the focus."""
        key = event.key or ""
        is_button = key.startswith("mouse_")
        if event.kind == "press" and self.window.obstacle():
            self.window.focus()
            if is_button:
                return False
        if event.kind == "move" or is_button:
            self.window.move_pointer(event.x, event.y)
        if event.kind == "press":
            self.window.press(key)
            self._pressed_at[key] = time.monotonic()
        elif event.kind == "release":
            time.sleep(max(0, self._pressed_at.pop(key, 0) + _SHORTEST_PRESS_SECONDS - time.monotonic()))
            self.window.release(key)
        return True

    def let_go(self) -> None:
        with suppress(GameStopped):
            for key in list(self._pressed_at):
                self._pressed_at.pop(key, None)
                self.window.release(key)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2)
        self.window.close()

    def _watch(self) -> None:
        due = time.monotonic()
        try:
            while not self._closing.wait(max(0.005, due - time.monotonic())):
                due = time.monotonic() + 1 / RATE
                self.frame, self.obstacle = self.window.grab(), self.window.obstacle()
                self._pass_on_what_was_heard()
                self._on_frame(self.frame)
                if time.monotonic() - self.page_seen_at > _ABANDONED_SECONDS:
                    self.let_go()
        except GameStopped as stop:
            self.stopped = stop.detail or str(stop)

    def _pass_on_what_was_heard(self) -> None:
        """Only while the game has the focus: what is typed into other windows is none of our business."""
        width, height = self.window.size
        while self._heard:
            event = self._heard.popleft()
            outside = str(event.key).startswith("mouse_") and not (0 <= event.x < width and 0 <= event.y < height)
            if self.obstacle is None and not outside:
                self._on_input(event)
