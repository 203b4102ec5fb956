"""Starts one game of cpgames, by Zhenchao Jin (Apache 2.0): `python cpgames_launcher.py pacman`.

Install it with `pip install --no-deps cpgames==0.1.2`. Its own launcher imports all of its games, and some need Qt.
"""

import importlib
import importlib.util
import sys
import types
from pathlib import Path

import pygame


def load(name):
    root = Path(importlib.util.find_spec("cpgames").origin).parent.parent
    for package in ("cpgames", "cpgames.core", "cpgames.core.games"):
        sys.modules[package] = types.ModuleType(package)
        sys.modules[package].__path__ = [str(root.joinpath(*package.split(".")))]
    module = importlib.import_module(f"cpgames.core.games.{name}")
    return next(each for each in vars(module).values() if hasattr(each, "game_type"))


def play_afresh(game, ticks=pygame.time.get_ticks):
    """With the clock at 0. Catch Coins ends 90 seconds after pygame starts, so its own restart ends at once."""
    start = ticks()
    pygame.time.get_ticks = lambda: ticks() - start
    game().run()


if __name__ == "__main__":
    chosen = load(sys.argv[1])
    while True:
        play_afresh(chosen)
