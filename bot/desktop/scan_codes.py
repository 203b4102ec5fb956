"""The PC keyboard's scan codes (set 1), which name a key by its position on any layout."""

EXTENDED = 0xE000

_RUNS = {
    0x01: "esc 1 2 3 4 5 6 7 8 9 0 minus equal backspace",
    0x0F: "tab q w e r t y u i o p bracket_left bracket_right enter",
    0x1D: "ctrl a s d f g h j k l semicolon apostrophe grave",
    0x2A: "shift backslash z x c v b n m comma period slash shift_r kp_multiply alt space caps_lock",
    0x3B: "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10",
    0x47: "kp_7 kp_8 kp_9 kp_subtract kp_4 kp_5 kp_6 kp_add kp_1 kp_2 kp_3 kp_0 kp_decimal",
    0x57: "f11 f12",
    EXTENDED | 0x1C: "kp_enter ctrl_r",
    EXTENDED | 0x35: "kp_divide",
    EXTENDED | 0x38: "alt_r",
    EXTENDED | 0x47: "home up page_up",
    EXTENDED | 0x4B: "left",
    EXTENDED | 0x4D: "right",
    EXTENDED | 0x4F: "end down page_down insert delete",
}
SCAN_CODES = {name: code for first, names in _RUNS.items() for code, name in enumerate(names.split(), first)}
