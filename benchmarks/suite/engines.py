"""Pyxel and Pygame Zero with no window, moved on a frame at a time. A process can run only one game."""

import os
import runpy
import sys
import tempfile
import zipfile
from types import ModuleType, SimpleNamespace

import numpy as np

os.environ |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}


class Pyxel:
    """A script, or one inside a .pyxapp archive. `game` is the object whose methods Pyxel would call."""

    def __init__(self, path):
        import pyxel

        self._pyxel, self._path, self._held, self._open = pyxel, path, set(), pyxel.init
        if path.parent.suffix == ".pyxapp":
            self._folder = tempfile.TemporaryDirectory()
            zipfile.ZipFile(path.parent).extractall(self._folder.name)
            self._path = next(type(path)(self._folder.name).rglob(path.name))
        sys.path.insert(0, str(self._path.parent))
        pyxel.init, pyxel.run = self._init, self._run

    def _init(self, width, height, fps=30, **_):
        if not hasattr(self, "fps"):
            self._open(width, height, fps=100_000, headless=True)
        self.fps = fps
        os.chdir(self._path.parent)

    def _run(self, update, draw):
        self.game, self._update, self._draw = update.__self__, update, draw

    def start(self, seed):
        runpy.run_path(str(self._path), run_name="__main__")
        self._pyxel.rseed(seed)

    def advance(self, keys):
        for key in keys ^ self._held:
            self._pyxel.set_btn(getattr(self._pyxel, f"KEY_{key}"), key in keys)
        self._held = keys
        self._update()
        self._draw()
        self._pyxel.flip()

    def picture(self):
        pyxel = self._pyxel
        palette = np.array([list(colour.to_bytes(3, "big")) for colour in pyxel.colors], np.uint8)
        pixels = np.ctypeslib.as_array(pyxel.screen.data_ptr()).reshape(pyxel.height, pyxel.width)
        return palette[pixels].repeat(2, 0).repeat(2, 1)


class PygameZero:
    """A script. `game` is its module."""

    fps = 60

    def __init__(self, path):
        import pygame

        self._pygame, self._path, self._held = pygame, path, set()
        sys.path.insert(0, str(path.parent))
        sys._pgzrun = True  # or `pgzrun.go` would start the engine's own loop

    def start(self, seed):
        from pgzero import clock, game, runner

        self._clock, self._held, self.game = clock.clock, set(), ModuleType("game")
        self._clock.events.clear()
        self.game.__file__ = str(self._path)
        runner.prepare_mod(self.game)
        silence = SimpleNamespace(play=lambda: None)
        self.game.sounds = type("Sounds", (), {"__getattr__": lambda *_: silence})()
        exec(self._path.read_text(), vars(self.game))
        self._engine = game.PGZeroGame(self.game)
        self._engine.reinit_screen()
        self._engine.load_handlers()
        self._update = self._engine.get_update_func() or (lambda _: None)

    def advance(self, keys):
        pygame = self._pygame
        for key in sorted(keys ^ self._held):
            event = pygame.KEYDOWN if key in keys else pygame.KEYUP
            self._engine.dispatch_event(pygame.event.Event(event, key=getattr(pygame, f"K_{key}")))
        self._held = keys
        self._clock.tick(1 / self.fps)
        self._update(1 / self.fps)

    def picture(self):
        self.game.draw()
        screen = self._engine.screen
        pixels = np.frombuffer(self._pygame.image.tobytes(screen, "RGB"), np.uint8)
        return pixels.reshape(*screen.get_size()[::-1], 3)
