"""The example games of Pyxel and Pygame Zero, as fast simulations: `gym:benchmarks.suite.examples:Shooter-v0`.

Run `pip install --no-deps pyxel pgzero`, which leaves pygame-ce alone. In benchmarks/games, run `pyxel copy_examples`,
and unpack the source of pgzero 1.2.1.

As in live play, there are 15 steps to a second of the game, and keys take effect a step late.
"""

import random
from collections.abc import Callable
from typing import NamedTuple

import gymnasium
import numpy as np

from benchmarks.harness import REPOSITORY
from benchmarks.suite.engines import PygameZero, Pyxel

_RATE = 15
_FOLDERS = {Pyxel: "pyxel_examples", PygameZero: "pgzero-1.2.1/examples"}
_ACROSS, _DOWN = ("", "LEFT", "RIGHT"), ("", "UP", "DOWN")


class Example(NamedTuple):
    """A game, and functions that read its state from its own variables."""

    engine: type
    path: str
    heads: tuple[tuple[str, ...], ...]
    score: Callable = lambda game: game.score
    is_playing: Callable = lambda game: True  # a game also ends when its score falls
    start_key: str = "RETURN"
    lives: Callable = lambda game: 0
    taps: bool = False  # whether keys are let go within the step


EXAMPLES = {
    "Shooter": Example(
        Pyxel, "09_shooter.py", (_ACROSS, _DOWN, ("", "SPACE")), is_playing=lambda game: game.scene == 1
    ),
    "MegaWing": Example(
        Pyxel,
        "apps/mega_wing.pyxapp/mega_wing.py",
        (_ACROSS, _DOWN, ("", "SPACE")),
        is_playing=lambda game: game.scene == 1,
    ),
    "Rescue": Example(
        Pyxel, "apps/space_rescue.pyxapp/space_rescue.py", (("", "SPACE"),), is_playing=lambda game: not game.is_title
    ),
    "Vortexion": Example(
        Pyxel,
        "apps/vortexion.pyxapp/main.py",
        (_ACROSS, _DOWN, ("", "Z")),
        lambda app: app.game.game_vars.score,
        lambda app: type(app.game.state).__name__ == "GameStateStage" and app.game.game_vars.lives > 0,
        "Z",
        lambda app: app.game.game_vars.lives,
    ),
    "Caverns": Example(
        Pyxel,
        "apps/cursed_caverns.pyxapp/main.py",
        (_ACROSS, ("", "SPACE")),
        is_playing=lambda game: game.scene_name == "play",
    ),
    "PyxelJump": Example(Pyxel, "02_jump_game.py", (_ACROSS,)),
    "Flappy": Example(
        PygameZero, "flappybird/flappybird.py", (("", "SPACE"),), lambda game: game.bird.score, taps=True
    ),
    "PgzAsteroids": Example(
        PygameZero,
        "asteroids/main.py",
        (_ACROSS, ("", "UP"), ("", "SPACE")),
        lambda module: module.game.score,
        lambda module: module.game.stage.name in ("game", "level_complete"),
        "SPACE",
        lambda module: module.game.lives,
    ),
}


class Simulation(gymnasium.Env):
    """One of the examples. The reward is the rise in its score."""

    def __init__(self, name):
        self._example = example = EXAMPLES[name]
        self._engine = example.engine(REPOSITORY / "benchmarks" / "games" / _FOLDERS[example.engine] / example.path)
        self.action_space = gymnasium.spaces.MultiDiscrete([len(head) for head in example.heads])
        self._playing = False  # a game that ended by a fall in its score has begun again by itself
        self.observation_space = gymnasium.spaces.Box(0, 255, self.reset()[0].shape, np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        example, engine = self._example, self._engine
        if seed is not None or not self._playing:
            random.seed(seed := int(self.np_random.integers(2**31)))
            engine.start(seed)
        engine.advance(set())
        while not example.is_playing(engine.game):
            engine.advance({example.start_key})
            engine.advance(set())
        self._keys, self._score = set(), example.score(engine.game)
        return engine.picture(), {"lives": example.lives(engine.game)}

    def step(self, action):
        example, engine = self._example, self._engine
        for frame in range(engine.fps // _RATE):
            engine.advance(set() if frame and example.taps else self._keys)
            if not example.is_playing(engine.game):
                break
        self._keys = {head[choice] for head, choice in zip(example.heads, action, strict=True)} - {""}
        before, self._score = self._score, example.score(engine.game)
        self._playing = example.is_playing(engine.game)
        ended = self._score < before or not self._playing
        return engine.picture(), max(self._score - before, 0), ended, False, {"lives": example.lives(engine.game)}


for _name in EXAMPLES:
    gymnasium.register(f"{_name}-v0", entry_point=Simulation, kwargs={"name": _name})
