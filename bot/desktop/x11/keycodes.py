"""X's numbers for physical keys and mouse buttons."""

from bot.desktop.scan_codes import SCAN_CODES

# Linux numbers keys by their scan codes, except the extended ones. X adds 8.
_EXTENDED = {
    "kp_enter": 96, "ctrl_r": 97, "kp_divide": 98, "alt_r": 100, "home": 102, "up": 103, "page_up": 104,
    "left": 105, "right": 106, "end": 107, "down": 108, "page_down": 109, "insert": 110, "delete": 111,
}  # fmt: skip
KEYCODES = {name: code + 8 for name, code in (SCAN_CODES | _EXTENDED).items()}
BUTTONS = {"mouse_left": 1, "mouse_middle": 2, "mouse_right": 3}
