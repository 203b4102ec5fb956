"""Key names: physical positions on a US keyboard, and the mouse buttons."""

import string

from bot.core.errors import UserError, suggest

MOUSE_BUTTONS = ("mouse_left", "mouse_middle", "mouse_right")
_PUNCTUATION = {
    "`": "grave", "-": "minus", "=": "equal", "[": "bracket_left", "]": "bracket_right", "\\": "backslash",
    ";": "semicolon", "'": "apostrophe", ",": "comma", ".": "period", "/": "slash",
}  # fmt: skip
KEY_NAMES = (
    *string.ascii_lowercase,
    *string.digits,
    *_PUNCTUATION.values(),
    *(f"f{number}" for number in range(1, 13)),
    *(f"kp_{name}" for name in (*string.digits, "add", "subtract", "multiply", "divide", "decimal", "enter")),
    *("left", "right", "up", "down", "space", "enter", "esc", "tab", "backspace", "caps_lock"),
    *("insert", "delete", "home", "end", "page_up", "page_down"),
    *("shift", "shift_r", "ctrl", "ctrl_r", "alt", "alt_r"),
    *MOUSE_BUTTONS,
)
_ALIASES = _PUNCTUATION | {
    " ": "space", "escape": "esc", "return": "enter", "control": "ctrl", "del": "delete", "pageup": "page_up",
    "pagedown": "page_down", "shift_l": "shift", "ctrl_l": "ctrl", "alt_l": "alt",
}  # fmt: skip
_SHIFTED = dict(zip('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./", strict=True))


def key_name(text: str) -> str:
    """The one spelling of a key, from any letter case or common alias."""
    name = _ALIASES.get(text.lower(), text.lower())
    if name not in KEY_NAMES:
        raise UserError(f"There is no key called {text!r}. {suggest(name, KEY_NAMES)}")
    return name


def keys_to_type(character: str) -> tuple[str, ...]:
    """The keys to hold for a character on a US keyboard."""
    if not (character.isascii() and character.isprintable()):
        raise UserError(f"{character!r} cannot be typed: only the characters of a US keyboard can.")
    if character.isupper() or character in _SHIFTED:
        return ("shift", key_name(_SHIFTED.get(character, character)))
    return (key_name(character),)
