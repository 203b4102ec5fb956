"""Input by SendInput: scan codes and true relative motion, which games that read raw input see."""

import ctypes
import secrets
from ctypes import wintypes

from bot.core.pixels import Rect
from bot.desktop.scan_codes import EXTENDED, SCAN_CODES
from bot.desktop.windows.api import user32

_MOUSE, _KEYBOARD = 0, 1
_KEY_EXTENDED, _KEY_UP, _KEY_SCAN_CODE = 0x1, 0x2, 0x8
_FROM_SCAN_CODE = 3
_MOVE, _ON_WHOLE_DESKTOP = 0x1, 0xC000
# The flag that presses a button (twice that releases it), and its virtual key.
_BUTTONS = {"mouse_left": (0x2, 1), "mouse_right": (0x8, 2), "mouse_middle": (0x20, 4)}
_SWAPPED = {"mouse_left": "mouse_right", "mouse_right": "mouse_left"}
_GET_ACCELERATION, _SET_ACCELERATION = 3, 4
_BUTTONS_ARE_SWAPPED, _DESKTOP_METRICS = 23, (76, 77, 78, 79)


class _Mouse(ctypes.Structure):
    _fields_ = (
        ("x", wintypes.LONG),
        ("y", wintypes.LONG),
        ("data", wintypes.DWORD),
        ("flags", wintypes.DWORD),
        ("time", wintypes.DWORD),
        ("mark", ctypes.c_size_t),
    )


class _Key(ctypes.Structure):
    _fields_ = (
        ("virtual_key", wintypes.WORD),
        ("scan_code", wintypes.WORD),
        ("flags", wintypes.DWORD),
        ("time", wintypes.DWORD),
        ("mark", ctypes.c_size_t),
    )


class _Either(ctypes.Union):
    _fields_ = (("mouse", _Mouse), ("key", _Key))


class _Input(ctypes.Structure):
    _fields_ = (("kind", wintypes.DWORD), ("event", _Either))


def whole_desktop() -> Rect:
    return Rect(*map(user32.GetSystemMetrics, _DESKTOP_METRICS))


class Sender:
    def __init__(self) -> None:
        self.mark = 1 + secrets.randbits(30)  # travels with each event, so that our listener knows it
        self._buttons_down: set[str] = set()

    def key(self, key: str, down: bool) -> None:
        if key in _BUTTONS:
            self._button(key, down)
            return
        code = SCAN_CODES[key]
        flags = _KEY_SCAN_CODE | (_KEY_EXTENDED if code & EXTENDED else 0) | (0 if down else _KEY_UP)
        virtual_key = user32.MapVirtualKeyW(code, _FROM_SCAN_CODE)  # Windows works this out itself; Wine does not
        _send(_Input(_KEYBOARD, _Either(key=_Key(virtual_key, code & 0xFF, flags, mark=self.mark))))

    def move(self, x: int, y: int) -> None:
        desktop = whole_desktop()  # places are 65,536ths of it; aim at the middle of the pixel
        across, down = (x - desktop.x + 0.5) / desktop.width, (y - desktop.y + 0.5) / desktop.height
        self._mouse(_MOVE | _ON_WHOLE_DESKTOP, int(across * 65536), int(down * 65536))

    def nudge(self, dx: int, dy: int) -> None:
        """Pointer acceleration ("Enhance pointer precision") would multiply the motion, so it is off meanwhile."""
        acceleration = (ctypes.c_int * 3)()
        user32.SystemParametersInfoW(_GET_ACCELERATION, 0, acceleration, 0)
        user32.SystemParametersInfoW(_SET_ACCELERATION, 0, (ctypes.c_int * 3)(), 0)
        try:
            self._mouse(_MOVE, dx, dy)
        finally:
            user32.SystemParametersInfoW(_SET_ACCELERATION, 0, acceleration, 0)

    def nothing(self) -> None:
        self._mouse(0)

    def _button(self, key: str, down: bool) -> None:
        # For a left-handed mouse Windows swaps our buttons too.
        press, virtual_key = _BUTTONS[_SWAPPED.get(key, key) if user32.GetSystemMetrics(_BUTTONS_ARE_SWAPPED) else key]
        if down:
            self._buttons_down.add(key)
            self._mouse(press)
        elif key in self._buttons_down or user32.GetAsyncKeyState(virtual_key) & 0x8000:  # a stray one opens menus
            self._buttons_down.discard(key)
            self._mouse(2 * press)

    def _mouse(self, flags: int, x: int = 0, y: int = 0) -> None:
        _send(_Input(_MOUSE, _Either(mouse=_Mouse(x=x, y=y, flags=flags, mark=self.mark))))


def _send(event: _Input) -> None:
    user32.SendInput(1, ctypes.byref(event), ctypes.sizeof(event))
