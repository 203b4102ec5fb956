"""Any Gymnasium environment, with its spaces described as frames and heads."""

import importlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import cv2
import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from bot.core.errors import UserError
from bot.core.game import GameEnv
from bot.core.spec import Action, ChoiceHead, ContinuousHead, FrameStack, GameSpec, Head, Observation

_SIDE = 84
_SMALLEST_SIDE = 16
_IMAGE_STACK = 4


class Spaces:
    """Converts between an environment's spaces and ours. Large pictures become four 84x84 grey frames."""

    def __init__(self, observations: spaces.Space[Any], actions: spaces.Space[Any], name: str) -> None:
        self._actions = actions
        self.frame, frame_shape = _frame_reader(observations, name)
        self.spec = GameSpec(frame_shape, _IMAGE_STACK if len(frame_shape) == 3 else 1, _heads(actions, name))

    def action(self, action: Action) -> Any:
        space = self._actions
        if isinstance(space, spaces.Discrete):
            return int(np.asarray(action).item() + space.start)
        action = np.asarray(action).reshape(space.shape or ()).astype(space.dtype)
        if isinstance(space, spaces.Box):
            return np.clip(action, space.low, space.high)
        return action + space.start if isinstance(space, spaces.MultiDiscrete) else action


def _heads(space: spaces.Space[Any], name: str) -> tuple[Head, ...]:
    if isinstance(space, spaces.Discrete):
        return (ChoiceHead("action", tuple(map(str, range(space.n)))),)
    if isinstance(space, spaces.MultiDiscrete | spaces.MultiBinary):
        sizes = space.nvec if isinstance(space, spaces.MultiDiscrete) else np.full(space.shape, 2)
        return tuple(ChoiceHead(f"action{i}", tuple(map(str, range(size)))) for i, size in enumerate(sizes.flat))
    if isinstance(space, spaces.Box) and space.is_bounded():
        bounds = zip(space.low.flat, space.high.flat, strict=True)
        return tuple(ContinuousHead(f"action{i}", float(low), float(high)) for i, (low, high) in enumerate(bounds))
    raise UserError(f"{name} has actions of {space}. Discrete, MultiDiscrete, MultiBinary and bounded Box ones work.")


def _frame_reader(space: spaces.Space[Any], name: str) -> tuple[Callable[[Any], NDArray[Any]], tuple[int, ...]]:
    shape = space.shape or ()
    if isinstance(space, spaces.Box) and len(shape) in (2, 3) and sorted(shape)[-2] >= _SMALLEST_SIDE:
        low, high = float(space.low.min()), float(space.high.max())
        if np.isfinite(high - low):
            first = len(shape) == 3 and shape[0] < shape[2]
            scale = 1.0 if (low, high) == (0, 255) else 255 / (high - low)

            def read(observation: Any) -> NDArray[np.uint8]:
                image = np.asarray(observation)
                if scale != 1.0 or image.dtype != np.uint8:
                    image = np.clip((image.astype(np.float32) - low) * scale, 0, 255).astype(np.uint8)
                return _small_frame(np.moveaxis(image, 0, -1) if first else np.atleast_3d(image))

            return read, read(np.full(shape, low)).shape
    if not space.is_np_flattenable:
        raise UserError(f"{name} has observations of {space}. Images and vectors work.")
    return lambda observation: np.array(spaces.flatten(space, observation), np.float32), (spaces.flatdim(space),)


def _small_frame(image: NDArray[Any]) -> NDArray[np.uint8]:
    if max(image.shape[:2]) > _SIDE:
        if image.shape[2] == 3:
            image = cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2GRAY)[..., None]
        planes = [np.ascontiguousarray(plane) for plane in np.moveaxis(image, -1, 0)]
        return np.stack([cv2.resize(plane, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for plane in planes])
    return np.moveaxis(image, -1, 0).copy()


class GymEnv(GameEnv):
    def __init__(self, env: gymnasium.Env[Any, Any], name: str) -> None:
        self._env = env
        self._spaces = Spaces(env.observation_space, env.action_space, name)
        super().__init__(self._spaces.spec)
        self._frames = FrameStack(self.game_spec.stack)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, dict]:
        super().reset(seed=seed)
        observation, _ = self._env.reset(seed=seed, options=options)
        return self._frames.reset(self._spaces.frame(observation)), {}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, _ = self._env.step(self._spaces.action(action))
        return self._frames.push(self._spaces.frame(observation)), float(reward), bool(terminated), bool(truncated), {}

    def close(self) -> None:
        self._env.close()


def make_gym_env(env_id: str, options: Mapping[str, Any]) -> GymEnv:
    """`env_id` may be `module:ID`, to import the module that registers it."""
    if env_id.startswith("ALE/") or "NoFrameskip" in env_id:
        with suppress(ImportError):
            importlib.import_module("ale_py")
    try:
        env = gymnasium.make(env_id, **options)
    except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
        raise UserError(f"gym:{env_id} cannot be made: {error}") from error
    return GymEnv(env, f"gym:{env_id}")
