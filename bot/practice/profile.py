"""The ordinary game profile by which the bot plays a practice game's window."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tomlkit

from bot.core.spec import PointerHead
from bot.practice import expert_file, scene
from bot.practice.catalog import find_game
from bot.practice.drawing import Picture
from bot.practice.expert_file import read_expert_action
from bot.practice.rules import PracticeGame
from bot.practice.scene import Screen

__all__ = ["read_expert_action", "write_profile"]

_SAMPLE_NUMBERS = (0, 17, 1234, 5678, 90, -9, -3062, -485)
_PRESS_ENTER = [{"key": "enter"}]


def write_profile(name: str, options: Mapping[str, Any], folder: Path, seed: int | None) -> None:
    """Write `folder/game.toml` and its samples."""
    game_type, checked = find_game(name, options)
    game = game_type(checked, np.random.default_rng(seed))
    view, field = game.view, list(scene.field_of(game))
    (folder / "samples").mkdir(parents=True, exist_ok=True)
    samples = {_save(folder, f"number{value}", scene.render_number(value)): value for value in _SAMPLE_NUMBERS}
    profile = {
        "format": 1,
        "window": _window(name, game, folder, seed),
        "view": {
            "rate": game.rate,
            "crop": field,
            "size": [view.size, view.size],
            "color": view.color,
            "rotate": view.rotate,
            "stack": view.stack,
        },
        "actions": {game.head.name: _action(game)},
        "readers": {
            reader: {"kind": "number", "rect": list(scene.NUMBERS[reader]), "samples": samples}
            for reader in scene.numbers_of(game)
        },
        "screens": {screen.value: _screen(game, screen, folder) for screen in Screen},
        "episode": {"restart": _PRESS_ENTER},
        "reward": [{"reader": "score" if game.score_is_return else "return"}],
    }
    (folder / "game.toml").write_text(tomlkit.dumps(profile), encoding="utf-8")


def _window(name: str, game: PracticeGame, folder: Path, seed: int | None) -> dict[str, Any]:
    # -P and PYTHONPATH: import this very package, and no other `bot` that lies in the working folder.
    launch = [sys.executable, "-P", "-m", "bot.practice.window", name]
    launch += [f"--set=game.{key}={value}" for key, value in game.options.model_dump().items()]
    launch += [f"--expert-file={folder.resolve() / expert_file.FILE_NAME}"]
    launch += [] if seed is None else [f"--seed={seed}"]
    search_path = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH")]
    return {
        "title": scene.window_title(name),
        "size": [scene.WIDTH, scene.HEIGHT],
        "launch": launch,
        "env": {"PYTHONPATH": os.pathsep.join(filter(None, search_path)), "PYGAME_HIDE_SUPPORT_PROMPT": "1"},
    }


def _action(game: PracticeGame) -> dict[str, Any]:
    if isinstance(game.head, PointerHead):
        return {"point": list(scene.field_of(game)), "grid": [game.head.columns, game.head.rows]}
    return {"keys": [[] if label == "none" else [label] for label in game.head.labels]}


def _screen(game: PracticeGame, screen: Screen, folder: Path) -> dict[str, Any]:
    rect = scene.FOOTER if screen is Screen.PLAYING else scene.BANNER
    table: dict[str, Any] = {
        "rect": list(rect),
        "images": [_save(folder, screen, rect.cut(scene.render(game, screen)))],
    }
    if screen is Screen.GAME_OVER:
        table["ends_episode"] = True
    if screen is not Screen.PLAYING:
        table["do"] = _PRESS_ENTER
    return table


def _save(folder: Path, name: str, picture: Picture) -> str:
    # cv2.imwrite cannot open a path with accents on Windows.
    _, encoded = cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    path = f"samples/{name}.png"
    (folder / path).write_bytes(encoded.tobytes())
    return path
