"""The environment interface: Gymnasium's, with a description of the heads."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from bot.core.errors import UserError
from bot.core.spec import Action, ContinuousHead, GameSpec, Observation


def observation_space(spec: GameSpec) -> spaces.Box:
    if spec.is_image:
        return spaces.Box(0, 255, spec.observation_shape, np.uint8)
    return spaces.Box(-np.inf, np.inf, spec.observation_shape, np.float32)


def action_space(spec: GameSpec) -> spaces.Space[Any]:
    if not spec.is_continuous:
        return spaces.MultiDiscrete(list(spec.sizes))
    bounds = np.array([(head.low, head.high) for head in spec.heads if isinstance(head, ContinuousHead)], np.float32)
    return spaces.Box(bounds[:, 0], bounds[:, 1])


class GameEnv(gymnasium.Env[Observation, Action]):
    """A game that an agent can play.

    A step's `info` may hold `score` (the episode's score so far; without it the return is the score),
    `action` (what was really executed, when that differs) and `by_person`.
    """

    # Steps by which a reward trails the action that earned it. Segments move it back.
    reward_lag = 0

    def __init__(self, game_spec: GameSpec) -> None:
        self.game_spec = game_spec
        self.observation_space = observation_space(game_spec)
        self.action_space = action_space(game_spec)

    def expert_action(self) -> Action:
        """What a scripted expert would do now."""
        raise UserError("This game has no expert; only the practice games do. Try --policy FILE.py:FUNCTION.")
