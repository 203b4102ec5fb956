"""The practice games by name."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from bot.core.errors import UserError, suggest
from bot.core.game import GameEnv
from bot.core.options import Options, parse_options
from bot.practice.beacon import Beacon
from bot.practice.catch import Catch
from bot.practice.gallery import Gallery
from bot.practice.jumper import Jumper
from bot.practice.pong import Pong
from bot.practice.reaction import Reaction
from bot.practice.rules import PracticeGame
from bot.practice.simulation import Simulation
from bot.practice.two_player import TwoPlayerPong

_GAMES: dict[str, type[PracticeGame]] = {
    "catch": Catch,
    "reaction": Reaction,
    "gallery": Gallery,
    "beacon": Beacon,
    "jumper": Jumper,
    "pong": Pong,
}
NAMES = tuple(_GAMES)
_RANDOM_STEPS = 12_000


def find_game(name: str, options: Mapping[str, Any]) -> tuple[type[PracticeGame], Options]:
    """A game's rules and its checked options."""
    if name not in _GAMES:
        raise UserError(f"There is no practice game called {name!r}. {suggest(name, NAMES)}")
    game_type = _GAMES[name]
    return game_type, parse_options(game_type.options_model, options, f"--set game.KEY for {name}")


def make_practice(name: str, options: Mapping[str, Any]) -> GameEnv:
    return Simulation(*find_game(name, options))


def random_score(name: str, options: Mapping[str, Any]) -> float | None:
    """The mean score of random play. None if a game is too long for that to be measured in a moment."""
    game_type, checked = find_game(name, options)
    rng, scores = np.random.default_rng(0), []
    game = game_type(checked, rng)
    for choice in rng.integers(game.head.size, size=_RANDOM_STEPS).tolist():
        game.step(choice)
        if game.ended:
            scores.append(game.score)
            game = game_type(checked, rng)
    return round(fmean(scores), 2) if scores else None


def make_two_player(name: str, options: Mapping[str, Any]) -> ParallelEnv:
    game_type, checked = find_game(name, options)
    if game_type is not Pong:
        raise UserError(f"The practice game {name!r} has one player. Only 'pong' has an opponent.")
    return TwoPlayerPong(checked)
