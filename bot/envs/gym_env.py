"""Any Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium
from gymnasium.wrappers import AtariPreprocessing

from bot.core.errors import UserError
from bot.core.game import GameEnv
from bot.core.spec import Action, Observation
from bot.envs.foreign import checked_reward, foreign_code, import_module
from bot.envs.spaces import Spaces


class GymEnv(GameEnv):
    def __init__(self, env: gymnasium.Env[Any, Any], name: str) -> None:
        self._env, self._name = env, name
        self._spaces = Spaces(env.observation_space, env.action_space, name)
        super().__init__(self._spaces.spec)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        super().reset(seed=seed)
        with foreign_code(self._name, "in reset"):
            observation, _ = self._env.reset(seed=seed, options=options)
            return self._spaces.first(observation), {}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        with foreign_code(self._name, "in a step"):
            observation, reward, terminated, truncated, _ = self._env.step(self._spaces.action(action))
            reward = checked_reward(reward, self._name)
            return self._spaces.next(observation), reward, bool(terminated), bool(truncated), {}

    def close(self) -> None:
        with foreign_code(self._name, "to close"):
            self._env.close()


def make_gym_env(source: str, options: Mapping[str, Any]) -> GymEnv:
    """`source` is an ID, or `module:ID` to import the module that registers it."""
    name = f"gym:{source}"
    module, _, env_id = source.rpartition(":")
    with foreign_code(name, "to start"):
        if module:
            import_module(module)
        elif env_id not in gymnasium.registry:
            _register_atari(env_id)
        try:
            return GymEnv(_make(env_id, {"disable_env_checker": True, **options}), name)
        except gymnasium.error.Error as error:
            raise UserError(f"{name}: {error}") from error


def _register_atari(env_id: str) -> None:
    try:
        import ale_py  # noqa: F401
    except ImportError as error:
        if env_id.startswith("ALE/"):
            raise UserError(f"gym:{env_id} needs the Atari emulator: pip install ale-py") from error


def _make(env_id: str, options: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    env = gymnasium.make(env_id, **options)
    skip = env.spec.kwargs.get("frameskip") if env.spec and hasattr(env.unwrapped, "ale") else None
    if isinstance(skip, int) and skip > 1 and len(env.observation_space.shape or ()) > 1:
        # The emulator's own skipping shows one frame, and many Atari games draw a thing on every other frame.
        env.close()
        options = options | {"frameskip": 1}
        return AtariPreprocessing(gymnasium.make(env_id, **options), noop_max=0, frame_skip=skip)
    return env
