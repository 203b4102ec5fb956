"""macOS's virtual key codes, which name a key by its position on any layout."""

_RUNS = {
    0x00: "a s d f h g z x c v",
    0x0B: "b q w e r y t 1 2 3 4 6 5 equal 9 7 minus 8 0 bracket_right o u bracket_left i p enter",
    0x25: "l j apostrophe k semicolon backslash comma slash n m period tab space grave backspace",
    0x35: "esc",
    0x38: "shift caps_lock alt ctrl shift_r alt_r ctrl_r",
    0x41: "kp_decimal",
    0x43: "kp_multiply",
    0x45: "kp_add",
    0x4B: "kp_divide kp_enter",
    0x4E: "kp_subtract",
    0x52: "kp_0 kp_1 kp_2 kp_3 kp_4 kp_5 kp_6 kp_7",
    0x5B: "kp_8 kp_9",
    0x60: "f5 f6 f7 f3 f8 f9",
    0x67: "f11",
    0x6D: "f10",
    0x6F: "f12",
    0x72: "insert home page_up delete f4 end f2 page_down f1 left right down up",
}
KEYCODES = {name: code for first, names in _RUNS.items() for code, name in enumerate(names.split(), first)}
# Modifiers send no key events: each has a bit in an event's flags.
MODIFIER_BITS = {
    "ctrl": 0x1, "shift": 0x2, "shift_r": 0x4, "alt": 0x20, "alt_r": 0x40, "ctrl_r": 0x2000, "caps_lock": 0x10000,
}  # fmt: skip
