"""Defaults for each kind of game, and the named presets. No torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from bot.agents.settings import AgentSettings, Algo
from bot.core.errors import UserError, suggest
from bot.core.options import parse_options
from bot.core.spec import ChoiceHead, GameSpec
from bot.nets.shape import NetworkShape

NETWORK_SETTINGS = tuple(NetworkShape.model_fields)

_PICTURE_DEFAULTS: dict[str, dict[str, Any]] = {
    "ppo": {},
    "a2c": {"rollout_steps": 16, "epochs": 4, "transition_weight": 0, "max_policy_lag": 64},
    "dqn": {"gamma": 0.97, "learning_rate": 3e-4, "batch_size": 32, "max_gradient_norm": 10, "motion_weight": 0.1},
    "clone": {"learning_rate": 6e-3, "batch_size": 32, "max_gradient_norm": 5},
}
_VECTOR_NETWORK = {"hidden": (64, 64), "critic": "separate", "gamma": 0.99, "gae_lambda": 0.95, "transition_weight": 0}
_VECTOR_DEFAULTS: dict[str, dict[str, Any]] = {
    "ppo": {"rollout_steps": 256, "learning_rate": 5e-4, "entropy_weight": 0.003},
    "a2c": {"rollout_steps": 32, "epochs": 8, "batch_size": 256, "entropy_weight": 0.003, "critic_learning_rate": 3e-3},
    "dqn": {"batch_size": 128, "steps_per_update": 4, "learning_rate": 2e-4, "n_step": 10, "epsilon_end": 0.02},
    "clone": {"learning_rate": 1e-3, "batch_size": 64},
}
_GLIMPSE_NETWORK = {"encoder": "glimpse", "hidden": (128, 128), "critic": "separate", "transition_weight": 0}
_GLIMPSE_DEFAULTS: dict[str, dict[str, Any]] = {
    "ppo": {
        "focus": True,
        "gamma": 0.97,
        "reuse_steps": 16_384,
        "batch_size": 128,
        "weight_decay": 1e-4,
        "play_temperature": 0.4,
        "rehearsal_weight": 1,
    },
    "a2c": {},
    "dqn": {"critic": "shared", "batch_size": 128, "learning_rate": 1e-3, "target_every": 100, "weight_decay": 1e-5},
    "clone": {"learning_rate": 1e-3},
}
# Whoever sets one of these means the attention encoder.
_ATTENTION_SETTINGS = {"channels", "strides", "attention_heads", "features", "motion_weight", "shift_pixels"}
_CONTINUOUS_DEFAULTS = {"entropy_weight": 0}


class Preset(NamedTuple):
    settings: dict[str, Any]
    game: dict[str, Any]  # options of its practice game
    offline: dict[str, Any]  # what differs in pretraining


# fmt: off
PRESETS = {
    "trigger": Preset({
        "algo": "ppo", "channels": (32, 64, 64), "strides": (2, 2, 1), "attention_heads": 8, "features": 512,
        "hidden": (256, 256), "transition_width": 256, "transition_heads": 4, "transition_weight": 0.1,
        "gamma": 0.9, "gae_lambda": 0.5, "clip": 0.2, "value_weight": 0.5, "entropy_weight": 0.01,
        "learning_rate": 5e-4, "max_gradient_norm": 0.5, "rollout_steps": 256, "reuse_steps": 512, "epochs": 10,
        "batch_size": 64, "settle_steps": 500, "save_every_updates": 1,
    }, game={}, offline={}),
    "spatial-dqn": Preset({
        "algo": "dqn", "replay_steps": 100_000, "batch_size": 256, "warmup_steps": 5000, "steps_per_update": 4,
        "target_every": 100, "epsilon_start": 0.9, "epsilon_end": 0.1, "epsilon_steps": 8000, "gamma": 0.9,
        "learning_rate": 1e-3,
    }, game={}, offline={"batch_size": 512, "target_every": 500, "save_every_updates": 10_000}),
    "socket-ppo": Preset({
        "algo": "ppo", "hidden": (64, 64), "activation": "relu", "critic": "separate", "clip": 0.2, "gamma": 0.95,
        "gae_lambda": 0.95, "entropy_weight": 0, "epochs": 5, "batch_size": 64, "learning_rate": 1e-3,
        "rollout_episodes": 1, "rollout_steps": 1024, "reuse_steps": 2048, "max_policy_lag": 128,
        "save_every_episodes": 1,
    }, game={}, offline={}),
    "jumper-a2c": Preset({
        "algo": "a2c", "activation": "mish", "normalise": "imagenet", "rollout_steps": 16, "gamma": 0.9,
        "learning_rate": 4e-4, "critic_learning_rate": 4e-3, "max_gradient_norm": 0.5,
        "settle_steps": 0, "save_every_episodes": 100,
    }, game={"rotate": 270}, offline={}),
    "pong-selfplay": Preset({
        "algo": "ppo", "critic": "none", "rollout_episodes": 1, "rollout_steps": 5000, "reuse_steps": 1024,
        "epochs": 5, "batch_size": 64, "learning_rate": 1e-3, "gamma": 0.99, "gae_lambda": 1,
        "returns_end_at_reward": True, "transition_weight": 0, "settle_steps": 0, "save_every_updates": 100,
    }, game={}, offline={}),
}
# fmt: on


def resolve_settings(
    spec: GameSpec, algo: str | None, preset: str | None, overrides: Mapping[str, Any], *, offline: bool = False
) -> AgentSettings:
    """The defaults for this algorithm and game, then the preset, then the overrides. `offline` is for pretraining."""
    chosen = _find_preset(preset)
    algo = _choose_algorithm(spec, algo or overrides.get("algo"), chosen.settings.get("algo"), offline)
    values = dict(_PICTURE_DEFAULTS[algo])
    if not spec.is_image:
        values |= _VECTOR_NETWORK | _VECTOR_DEFAULTS[algo]
    if _wants_glimpse(spec, algo, preset, overrides):
        values |= _GLIMPSE_NETWORK | _GLIMPSE_DEFAULTS[algo]
    if spec.is_continuous:
        values |= _CONTINUOUS_DEFAULTS
    if chosen.settings.get("algo") == algo:
        values |= chosen.settings | (chosen.offline if offline else {})
    else:
        # One rule's rates and batches do not suit another, but the network and the horizon carry over.
        values |= {key: value for key, value in chosen.settings.items() if key in (*NETWORK_SETTINGS, "gamma")}
    return parse_options(AgentSettings, {**values, **overrides, "algo": algo}, "--set")


def preset_game_options(preset: str | None) -> dict[str, Any]:
    return dict(_find_preset(preset).game)


def _wants_glimpse(spec: GameSpec, algo: str, preset: str | None, overrides: Mapping[str, Any]) -> bool:
    by_keys = spec.is_image and all(isinstance(head, ChoiceHead) for head in spec.heads)
    if "encoder" not in overrides:
        return by_keys and algo == "ppo" and preset is None and not _ATTENTION_SETTINGS & overrides.keys()
    if overrides["encoder"] == "glimpse" and not by_keys:
        raise UserError("--set encoder=glimpse needs a game with pictures, and with no pointer or continuous action.")
    return bool(overrides["encoder"] == "glimpse")


def _find_preset(name: str | None) -> Preset:
    if name is None:
        return Preset({}, {}, {})
    if name not in PRESETS:
        raise UserError(f"--preset: there is no preset called {name!r}. {suggest(name, PRESETS)}")
    return PRESETS[name]


def _choose_algorithm(spec: GameSpec, asked: Any, of_preset: str | None, offline: bool) -> str:
    algo = asked or (("dqn" if of_preset == "dqn" else "clone") if offline else of_preset or "ppo")
    if algo not in get_args(Algo):
        raise UserError(f"--algo: there is no algorithm called {algo!r}. {suggest(str(algo), get_args(Algo))}")
    if offline and algo not in ("clone", "dqn"):
        raise UserError(f"--algo {algo} cannot learn from recordings alone. Use --algo clone or --algo dqn.")
    if not offline and algo == "clone":
        raise UserError("--algo clone learns only from recordings. Use `screenbot pretrain`, or train with --demos.")
    if algo == "dqn" and spec.is_continuous:
        instead = "--algo clone" if offline else "--algo ppo or --algo a2c"
        raise UserError(f"DQN needs discrete actions, and this game's are continuous. Use {instead}.")
    return str(algo)
