"""Hearing everyone's input but our own, through pynput's low-level hooks."""

import queue
import threading
from collections.abc import Callable
from typing import Any

from pynput import keyboard, mouse

from bot.desktop.events import InputEvent
from bot.desktop.scan_codes import EXTENDED, SCAN_CODES
from bot.desktop.windows.api import pointer_position, user32

_KEY_NAMES = {code: name for name, code in SCAN_CODES.items()} | {EXTENDED | SCAN_CODES["shift_r"]: "shift_r"}
_IS_EXTENDED, _IS_RELEASE = 0x1, 0x80
_TO_EXTENDED_SCAN_CODE = 4
_MOUSE_MOVED = 0x200
_BUTTON_MESSAGES = {
    0x201: ("mouse_left", True), 0x202: ("mouse_left", False),
    0x204: ("mouse_right", True), 0x205: ("mouse_right", False),
    0x207: ("mouse_middle", True), 0x208: ("mouse_middle", False),
}  # fmt: skip


class Listener:
    """Only pynput's filters see scan codes and our mark, so they do the work, and return False to skip the rest."""

    def __init__(self, own_mark: int, callback: Callable[[InputEvent], None]) -> None:
        self._own_mark = own_mark
        self._down: set[str] = set()
        # Windows removes a hook that is slow, so callbacks run elsewhere.
        self._events: queue.SimpleQueue[InputEvent | None] = queue.SimpleQueue()
        threading.Thread(target=self._deliver, args=(callback,), name="input listener", daemon=True).start()
        self._hooks = (
            keyboard.Listener(win32_event_filter=self._hear_key),
            mouse.Listener(win32_event_filter=self._hear_mouse),
        )
        for hook in self._hooks:
            hook.start()
            hook.wait()

    def close(self) -> None:
        for hook in self._hooks:
            hook.stop()
        self._events.put(None)

    def _deliver(self, callback: Callable[[InputEvent], None]) -> None:
        while event := self._events.get():
            callback(event)

    def _hear_key(self, _message: int, data: Any) -> bool:
        code = data.scanCode | (EXTENDED if data.flags & _IS_EXTENDED else 0)
        if not data.scanCode:  # some programs send only a virtual key
            code |= user32.MapVirtualKeyW(data.vkCode, _TO_EXTENDED_SCAN_CODE)
        if data.dwExtraInfo != self._own_mark and code in _KEY_NAMES:
            self._change(_KEY_NAMES[code], not data.flags & _IS_RELEASE, *pointer_position())
        return False

    def _hear_mouse(self, message: int, data: Any) -> bool:
        if data.dwExtraInfo == self._own_mark:
            return False
        x, y = data.pt.x, data.pt.y
        if message in _BUTTON_MESSAGES:
            self._change(*_BUTTON_MESSAGES[message], x, y)
        elif message == _MOUSE_MOVED:
            # The pointer has not moved yet, and the new place is not yet held within a game's bounds.
            from_x, from_y = pointer_position()
            if (x, y) != (from_x, from_y):
                self._events.put(InputEvent("move", None, x, y, x - from_x, y - from_y))
        return False

    def _change(self, key: str, down: bool, x: int, y: int) -> None:
        if down != (key in self._down):  # auto-repeat is more presses
            self._down ^= {key}
            self._events.put(InputEvent("press" if down else "release", key, x, y))
