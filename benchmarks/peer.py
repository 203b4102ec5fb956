"""What people would otherwise use: mss, pynput and Stable-Baselines3 in one loop. It prints one line of JSON.

It gets our profile, view and readers, so that it sees, does and earns just what screenbot does.
"""

import json
import os
import sys
import time
from contextlib import closing

import gymnasium
import mss
import numpy as np
import psutil
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback

from benchmarks.harness import reaching
from bot.core.spec import FrameStack
from bot.envs.games import Game

MATCHED = {"n_steps": 256, "n_epochs": 4, "batch_size": 64, "gamma": 0.9, "gae_lambda": 0.8, "ent_coef": 0.01}
SETTINGS = {"default": {}, "matched": MATCHED}


class Glue(gymnasium.Env):
    """The usual home-made environment, for the toy game. Screenbot only launches the game and passes its menu."""

    def __init__(self, env):
        os.environ["DISPLAY"] = env.window.display
        from pynput import keyboard

        env.reset()
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.latencies, self.gaps, self.missed = [], [], 0
        self._profile, self._view = env.profile, env.profile.view(env.window.size)
        self._capture, self._keyboard = mss.MSS(), keyboard.Controller()
        self._region = whereabouts(env)
        self._choices = [None, keyboard.Key.left, keyboard.Key.right]
        self._frames, self._period = FrameStack(env.game_spec.stack), 1 / env.profile.tables.view.rate
        self._held = self._sent = None
        self._score = 0
        self._keyboard.press(keyboard.KeyCode.from_vk(ord("a")))

    def _look(self):
        self._looked = time.perf_counter()
        frame = np.asarray(self._capture.grab(self._region))
        before, self._score = self._score, self._profile.read(frame)["score"] or self._score
        return self._view(frame), float(self._score > before)

    def close(self):
        self._capture.close()
        del self._keyboard  # pynput disconnects only then, and the display must still be there

    def reset(self, *, seed=None, options=None):
        return self._frames.reset(self._look()[0]), {}

    def step(self, action):
        if (key := self._choices[action[0]]) != self._held:
            if self._held:
                self._keyboard.release(self._held)
            if key:
                self._keyboard.press(key)
            self._held = key
        now = time.perf_counter()
        self.latencies.append(now - self._looked)
        if self._sent:
            self.gaps.append(now - self._sent)
        self._sent = now
        self.missed += int((now - self._looked) / self._period)
        time.sleep(max(self._looked + self._period - now, 0))
        frame, reward = self._look()
        return self._frames.push(frame), reward, False, False, {}


def whereabouts(env):
    from bot.desktop.backend import open_backend

    with closing(open_backend(env.window.display)) as backend:
        x, y, width, height = backend.placement(backend.windows()[0].id).rect
    return {"left": x, "top": y, "width": width, "height": height}


def timing(toy, options, settings, steps):
    with closing(Game(toy, options).open(headless=True)) as env:
        glue = Glue(env)
        PPO("CnnPolicy", glue, **SETTINGS[settings]).learn(steps, lambda *_: len(glue.latencies) < steps)
        glue.close()
    p50, p99 = np.percentile(glue.latencies, [50, 99]) * 1000
    result = {"latency_ms": {"p50": p50, "p99": p99}, "longest_gap_ms": max(glue.gaps) * 1000}
    return result | {"missed_ticks": glue.missed, "steps": len(glue.latencies)}


class Scored(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.curve, self._steps, self._began = [], 0, time.monotonic()

    def step(self, action):
        *outcome, info = self.env.step(action)
        self._steps += 1
        if outcome[2] or outcome[3]:
            self.curve.append([self._steps, info["score"] or 0, round(time.monotonic() - self._began, 1)])
        return *outcome, {}


class StopsTheGame(BaseCallback):
    """Suspends the game during updates. On a fast clock they would cost the peer more play than on the normal one."""

    def __init__(self, env, program, target):
        super().__init__()
        self._env, self._program, self._target = env, program, target

    def _game(self):
        return [child for child in psutil.Process().children(recursive=True) if child.name() == self._program]

    def _on_step(self):
        return not reaching(self._env.curve, self._target)

    def _on_rollout_end(self):
        for process in self._game():
            process.suspend()

    def _on_rollout_start(self):
        for process in self._game():
            process.resume()

    _on_training_end = _on_rollout_start


def learning(game, speed, settings, seed, steps, target):
    """In screenbot's own environment, which also works its menus."""
    rules = {f"watchdog.{rule}": False for rule in ("frozen_seconds", "no_reward_seconds", "lost_steps")}
    with Scored(Game(game, rules).open(headless=True, speed=speed)) as env:
        model = PPO("CnnPolicy", env, seed=seed, **SETTINGS[settings])
        model.learn(steps, callback=StopsTheGame(env, game, target))
        return {"steps": model.num_timesteps, "curve": env.curve}


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(json.dumps({"timing": timing, "learning": learning}[sys.argv[1]](*json.loads(sys.argv[2]))))
