"""A window that logs the input it gets as JSON lines, and obeys orders left in its folder. See support.Probe."""

import argparse
import json
import os
from pathlib import Path

os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
os.environ["SDL_MOUSE_FOCUS_CLICKTHROUGH"] = "1"
os.environ["SDL_WINDOWS_DPI_AWARENESS"] = "permonitorv2"

import pygame

# Red, green, blue and yellow quarters, as RGB.
QUARTERS = {(0, 0): (255, 0, 0), (1, 0): (0, 255, 0), (0, 1): (0, 0, 255), (1, 1): (255, 255, 0)}
# SDL names keys by their USB position, which owes nothing to our own tables.
RENAMED = {
    "return": "enter", "escape": "esc", "equals": "equal", "leftbracket": "bracket_left",
    "rightbracket": "bracket_right", "capslock": "caps_lock", "pageup": "page_up", "pagedown": "page_down",
    "lshift": "shift", "rshift": "shift_r", "lctrl": "ctrl", "rctrl": "ctrl_r", "lalt": "alt", "ralt": "alt_r",
    "kp_plus": "kp_add", "kp_minus": "kp_subtract", "kp_period": "kp_decimal",
}  # fmt: skip
KEYS = {getattr(pygame, name): name[6:].lower() for name in dir(pygame) if name.startswith("KSCAN_")}
BUTTONS = {1: "mouse_left", 2: "mouse_middle", 3: "mouse_right"}


def describe(event):
    if event.type in (pygame.KEYDOWN, pygame.KEYUP):
        name = KEYS.get(event.scancode, "unknown")
        kind = "press" if event.type == pygame.KEYDOWN else "release"
        return {"kind": kind, "key": RENAMED.get(name, name), "text": event.unicode}
    if event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
        kind = "press" if event.type == pygame.MOUSEBUTTONDOWN else "release"
        return {"kind": kind, "key": BUTTONS.get(event.button), "x": event.pos[0], "y": event.pos[1]}
    if event.type == pygame.MOUSEMOTION:
        return {"kind": "move", "x": event.pos[0], "y": event.pos[1], "dx": event.rel[0], "dy": event.rel[1]}
    return {"kind": "text", "text": event.text} if event.type == pygame.TEXTINPUT else None


def paint(window, bars):
    surface = window.get_surface()
    if bars:
        surface.fill("black")
        surface = surface.subsurface(surface.get_rect().inflate(-2 * bars, 0))
    width, height = surface.get_width() // 2, surface.get_height() // 2
    for (column, row), colour in QUARTERS.items():
        surface.fill(colour, (column * width, row * height, width + 1, height + 1))
    window.flip()


def obey(window, name, value):
    if name == "grab":
        window.grab_mouse = True
        pygame.mouse.set_relative_mode(True)
    elif name == "hang":
        pygame.time.wait(300_000)
    elif name == "reopen":
        title, size, position = window.title, window.size, window.position
        window.destroy()
        return pygame.Window(title, size, position)
    elif name in ("minimize", "focus"):
        getattr(window, name)()
    else:
        setattr(window, name, value)
    return window


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("settings", type=json.loads)
    arguments = parser.parse_args()
    pygame.display.init()
    window = pygame.Window(**arguments.settings, resizable=True)
    bars = 0
    with (arguments.folder / "log").open("a", buffering=1) as log, (arguments.folder / "orders").open() as orders:
        news = [{"kind": "ready", "pid": os.getpid(), "environment": dict(os.environ)}]
        while True:
            news += filter(None, map(describe, pygame.event.get()))
            paint(window, bars)
            log.writelines(json.dumps(line) + "\n" for line in news)
            news = []
            if order := orders.readline():
                name, value = json.loads(order)
                if name == "bars":
                    bars = value
                else:
                    window = obey(window, name, value)
                news.append({"kind": "done"})
            pygame.time.wait(15)


if __name__ == "__main__":
    main()
