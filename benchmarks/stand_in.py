"""A stand-in for a person, which plays a game that is already open by sending real input to its display.

    python -m benchmarks.stand_in PROFILE SEED [MODEL]

It knows the game's controls and screens from a profile, which needs no readers. Like a person, it reads each screen for
a moment before it presses anything, and it keeps a key down for a while. It starts each game with some skill,
from a script in players/ or else from the model. It prints the final scores, if it knows them.
"""

import json
import sys
import time
import tomllib
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

import numpy as np
import tomlkit

import bot
from bot.envs.desktop_env import DesktopEnv
from bot.envs.profile_files import PROFILE_FILE, load_profile, unpack_profile
from bot.vision.images import to_rgb

SKILLED_SECONDS = 25  # after which it plays at random, so that the game ends


def hesitant(path):
    """The profile, with a wait before each macro. It finds the game's window, and launches nothing."""
    profile = load_profile(path)
    values = tomllib.loads(profile.files[PROFILE_FILE].decode())
    values["window"] = {key: value for key, value in values["window"].items() if key in ("title", "class", "size")}
    for screen in values["screens"].values():
        if screen.get("do") and next(iter(screen["do"][0])) not in ("wait", "wait_for"):
            screen["do"].insert(0, {"wait": 1.3})
    values["watchdog"] = {"frozen_seconds": 30, "no_reward_seconds": False, "lost_steps": False}
    return unpack_profile(profile.files | {PROFILE_FILE: tomlkit.dumps(values).encode()}, str(path), profile.folder)


def play(path, games=2, seed=0, model=None):
    """Plays on DISPLAY, looks at the last game's end for three seconds, and returns the scores."""
    chance, scores, skilled = np.random.default_rng(seed), [], None
    with suppress(ModuleNotFoundError):
        skilled = import_module(f"benchmarks.players.{path.parent.name}").play
    policy = bot.load_policy(model) if model else None
    with closing(DesktopEnv(hesitant(path))) as env:
        env.window.move_pointer(*(side / 2 for side in env.window.size))  # older toolkits need it over the window
        time.sleep(2)
        sizes = np.array(env.game_spec.sizes)
        for _ in range(games):
            observation, _ = env.reset()
            began, ended, action = time.monotonic(), False, chance.integers(sizes)
            while not ended:
                action = np.where(chance.random(len(sizes)) < 0.25, chance.integers(sizes), action)
                if skilled and time.monotonic() - began < SKILLED_SECONDS:
                    action = np.array(list(skilled(to_rgb(env.tick.frame)).values()))
                elif policy and time.monotonic() - began < SKILLED_SECONDS:
                    action = policy.act(observation).action
                observation, _, terminated, truncated, info = env.step(action)
                ended = terminated or truncated
            scores.append(info["score"])
    time.sleep(3)
    return scores


if __name__ == "__main__":
    print(json.dumps(play(Path(sys.argv[1]), seed=int(sys.argv[2]), model=next(iter(sys.argv[3:]), None))))
