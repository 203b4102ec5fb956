"""What xdotool does for the tests on X11, by Windows' older input functions. See support.send_input."""

import ctypes
import json
import sys
import time

from bot.desktop.scan_codes import EXTENDED, SCAN_CODES

BUTTONS = {"mouse_left": (0x2, 1), "mouse_right": (0x8, 2), "mouse_middle": (0x20, 4)}


def virtual_key(key):
    if key in BUTTONS:
        return BUTTONS[key][1]
    arrows = {"left": 0x25, "up": 0x26, "right": 0x27, "down": 0x28}
    return arrows.get(key) or ctypes.windll.user32.MapVirtualKeyW(SCAN_CODES[key], 3)


def keys_down():
    # The keypad's virtual keys are shared with the arrows and others.
    keys = [key for key in (*SCAN_CODES, *BUTTONS) if not key.startswith("kp_")]
    return {key for key in keys if ctypes.windll.user32.GetAsyncKeyState(virtual_key(key)) & 0x8000}


def perform(verb, *values):
    user32 = ctypes.windll.user32
    if verb == "wait":
        time.sleep(*values)
    elif verb == "move":
        user32.SetCursorPos(*values)
    elif verb == "nudge":
        user32.mouse_event(0x1, *values, 0, None)
    elif values[0] in BUTTONS:
        user32.mouse_event(BUTTONS[values[0]][0] * (1 if verb == "press" else 2), 0, 0, 0, None)
    else:
        code = SCAN_CODES[values[0]]
        flags = bool(code & EXTENDED) | (0 if verb == "press" else 0x2)
        user32.keybd_event(virtual_key(values[0]), code & 0xFF, flags, None)


if __name__ == "__main__":
    for step in json.loads(sys.argv[1]):
        perform(*step)
