"""The practice games by name."""

from collections.abc import Mapping
from typing import Any

from bot.core.errors import UserError, suggest
from bot.core.game import GameEnv
from bot.core.options import Options, parse_options
from bot.practice.catch import Catch
from bot.practice.reaction import Reaction
from bot.practice.rules import PracticeGame
from bot.practice.simulation import Simulation

_GAMES: dict[str, type[PracticeGame]] = {"catch": Catch, "reaction": Reaction}
NAMES = tuple(_GAMES)


def find_game(name: str, options: Mapping[str, Any]) -> tuple[type[PracticeGame], Options]:
    """A game's rules and its checked options."""
    if name not in _GAMES:
        raise UserError(f"There is no practice game called {name!r}. {suggest(name, NAMES)}")
    game_type = _GAMES[name]
    return game_type, parse_options(game_type.options_model, options, f"--set game.KEY for {name}")


def make_practice(name: str, options: Mapping[str, Any]) -> GameEnv:
    return Simulation(*find_game(name, options))
