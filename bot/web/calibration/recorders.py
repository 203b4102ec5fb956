"""Turning what a person does into a macro, or into action heads."""

import math
from typing import Any

from bot.core.keys import MOUSE_BUTTONS
from bot.core.pixels import Rect
from bot.desktop.events import InputEvent

_MODIFIERS = ("shift", "shift_r", "ctrl", "ctrl_r", "alt", "alt_r")
_SHORTEST_WAIT, _LONGEST_WAIT = 0.3, 3.0  # a longer gap is the person thinking
_DRAG_PIXELS = 12
MOST_MACRO_STEPS = 40
# Keys that exclude each other share a head.
_GROUPS = {"move": ("left", "right"), "climb": ("up", "down"), "strafe": ("a", "d"), "walk": ("w", "s")}


class MacroRecorder:
    def __init__(self) -> None:
        self.steps: list[dict[str, Any]] = []
        self._held: list[str] = []
        self._lone_modifier: str | None = None
        self._pressed_at: tuple[int, int] | None = None
        self._last_seconds: float | None = None

    def hear(self, event: InputEvent, seconds: float) -> None:
        key = event.key
        if key == "mouse_left":
            self._hear_button(event, seconds)
        elif key in _MODIFIERS and event.kind == "press":
            self._held.append(key)
            self._lone_modifier = key
        elif key in _MODIFIERS:
            self._held = [held for held in self._held if held != key]
            if self._lone_modifier == key:
                self._add({"key": key}, seconds)
        elif key and event.kind == "press":
            self._lone_modifier = None
            if key == "tab" and "alt" in self._held:  # the person is switching windows
                self._held = []
            else:
                self._add({"key": [*dict.fromkeys(self._held), key] if self._held else key}, seconds)

    def _hear_button(self, event: InputEvent, seconds: float) -> None:
        place = (event.x, event.y)
        if event.kind == "press":
            self._pressed_at = place if self._add({"click": list(place)}, seconds) else None
        elif self._pressed_at and math.dist(self._pressed_at, place) > _DRAG_PIXELS and "click" in self.steps[-1]:
            self.steps[-1] = {"drag": [*self._pressed_at, *place]}

    def _add(self, step: dict[str, Any], seconds: float) -> bool:
        if len(self.steps) >= MOST_MACRO_STEPS:
            return False
        if self._last_seconds is not None and (gap := seconds - self._last_seconds) >= _SHORTEST_WAIT:
            self.steps.append({"wait": round(min(gap, _LONGEST_WAIT), 1)})
        self._last_seconds = seconds
        self.steps.append(step)
        return True


class ControlsRecorder:
    def __init__(self) -> None:
        self.keys: list[str] = []

    def hear(self, event: InputEvent, seconds: float) -> None:
        if event.kind != "press" or not event.key:
            return
        if event.key == "tab" and self.keys[-1:] == ["alt"]:  # the person is switching windows
            self.keys.pop()
        elif event.key not in self.keys:
            self.keys.append(event.key)

    def heads(self, existing: dict[str, Any], used: set[str], area: Rect) -> dict[str, dict[str, Any]]:
        """New heads for the keys that none has yet. The agent combines heads freely, so chords need no listing."""
        keys = [key for key in self.keys if key not in used]
        heads: dict[str, dict[str, Any]] = {}

        def add(name: str, table: dict[str, Any]) -> None:
            while name in existing or name in heads:
                name += "_2"
            heads[name] = table

        buttons = [key for key in keys if key in MOUSE_BUTTONS]
        if buttons and not any("point" in table or "nudge" in table for table in existing.values()):
            grid = [max(1, min(32, round(side / 24))) for side in (area.width, area.height)]
            add("aim", {"point": list(area), "grid": grid, "click": buttons[0].removeprefix("mouse_")})
            keys.remove(buttons[0])
        for name, group in _GROUPS.items():
            if set(group) <= set(keys):
                add(name, {"keys": [[], *([key] for key in group)]})
                keys = [key for key in keys if key not in group]
        for key in keys:
            add(key, {"keys": [[], [key]]})
        return heads
