"""Real games, played through the screen by `screenbot` as a user would run it."""

import itertools
import tempfile
from pathlib import Path

from benchmarks.harness import curve_of, result_of, started
from benchmarks.suite.ablations import ABLATIONS
from benchmarks.suite.catalog import ABLATION_MINUTES, LONG_GAMES, MINUTES, PROFILES
from bot.envs.games import Game

RANDOM_MINUTES, RANDOM_GAMES = 6, 20
CONSTANT_MINUTES, CONSTANT_GAMES = 2, 4
# A game written in Python runs this too. The import would hide its window, by setting SDL's dummy driver.
_SWITCH_OFF = """
import os
if os.environ.get("SDL_VIDEODRIVER") != "x11":
    from benchmarks.suite.ablations import ABLATIONS
    ABLATIONS[{!r}].patch.start()
"""


def source_of(game):
    return str(PROFILES / game) if (PROFILES / game).exists() else game


def learn(game, agent, seed):
    """`agent` is "default", "ppo", the name of an ablation, or "whole" for the default agent in as short a run."""
    minutes, at_start = MINUTES if agent in ("default", "ppo") else ABLATION_MINUTES, ""
    if agent in ABLATIONS:
        at_start = _SWITCH_OFF.format(agent)
    flags = ("--headless", "--seed", seed, "--minutes", minutes, *(("--algo", "ppo") if agent == "ppo" else ()))
    with started("train", source_of(game), *flags, "--out", "run", "--json", at_start=at_start) as process:
        summary, folder = result_of(process), process.folder / "run"
        result = {key: summary[key] for key in ("steps", "missed_ticks", "latency_ms", "incidents")}
        return result | {"curve": curve_of(folder), "unfinished": summary["score"]}


def play_randomly(game):
    return _play(game, "random", RANDOM_GAMES, MINUTES if game in LONG_GAMES else RANDOM_MINUTES)


def constant_actions(game):
    """Every combination of keys. A pointer stays in the middle, where a head that is left out puts it."""
    heads = [head for head in Game(source_of(game)).spec.heads if hasattr(head, "labels")]
    choices = itertools.product(*(range(head.size) for head in heads))
    return [{head.name: choice for head, choice in zip(heads, each, strict=True)} for each in choices]


def play_constantly(game, action):
    patient = [f"--set=game.watchdog.{key}_seconds=false" for key in ("frozen", "no_reward")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "constant.py").write_text(f"def act(frame):\n    return {action}\n")
        result = _play(game, f"{folder}/constant.py:act", CONSTANT_GAMES, CONSTANT_MINUTES, *patient)
    return result | {"action": action}


def _play(game, policy, games, minutes, *flags):
    """If no game ends in the time, the score so far stands for one."""
    limits = ("--episodes", games, "--minutes", minutes)
    with started("play", source_of(game), "--headless", "--policy", policy, *limits, *flags, "--json") as process:
        summary = result_of(process)
        return {"scores": summary["scores"] or [summary["score"] or 0]}
