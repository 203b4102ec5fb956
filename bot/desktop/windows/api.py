"""The Windows functions that we call, with their types."""

import ctypes
import sys
from ctypes import wintypes

# Our own handles, because the types set on ctypes.windll are shared with every other library.
user32: ctypes.CDLL
dwmapi: ctypes.CDLL
if sys.platform == "win32":
    user32, dwmapi = ctypes.WinDLL("user32"), ctypes.WinDLL("dwmapi")

for _function in (user32.GetForegroundWindow, user32.GetTopWindow, user32.GetWindow):
    _function.restype = wintypes.HWND
user32.OpenInputDesktop.restype = wintypes.HANDLE


def use_real_pixels() -> None:
    """Without this, Windows scales the places that it tells us on any monitor that is not at 100%."""
    per_monitor_v2 = wintypes.HANDLE(-4)
    if hasattr(user32, "SetProcessDpiAwarenessContext"):
        user32.SetProcessDpiAwarenessContext(per_monitor_v2)
        # The process's setting can be made only once, and another library may have made it.
        user32.SetThreadDpiAwarenessContext(per_monitor_v2)


def pointer_position() -> tuple[int, int]:
    point = wintypes.POINT()
    user32.GetCursorPos(ctypes.byref(point))
    return point.x, point.y
