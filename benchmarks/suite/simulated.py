"""One run of a simulated game: `python -m benchmarks.suite.simulated GAME AGENT SEED STEPS` prints it as JSON."""

import json
import sys
import time
from contextlib import closing

from benchmarks.suite.ablations import ABLATIONS
from benchmarks.suite.catalog import AXIOM, TINY
from benchmarks.suite.examples import EXAMPLES
from bot.agents.algorithms import make_agent_policy, make_algorithm
from bot.agents.device import configure_torch
from bot.agents.settings.resolve import resolve_settings
from bot.envs.games import Game
from bot.runtime.actor import Actor
from tests.agents import tiny_games

TOTAL_EVERY = 1000  # steps


class Link:
    """Learns as `screenbot train` does in a simulation, but saves nothing."""

    def __init__(self, algorithm):
        self.algorithm, self.changed = algorithm, True

    def send(self, segment):
        self.algorithm.add(segment)
        while self.algorithm.update_due():
            self.algorithm.update()
            self.changed = True

    def receive(self):
        changed, self.changed = self.changed, False
        return self.algorithm.weights() if changed else None


def source_of(game):
    module = "gameworld" if game in AXIOM else "examples" if game in EXAMPLES else None
    return f"gym:benchmarks.suite.{module}:{game}-v0" if module else f"gym:ale_py:ALE/{game}-v5"


def run(game, agent, seed, steps):
    """The total reward after each thousand steps, and the step and score at which each game ended."""
    configure_torch()
    if agent in ABLATIONS:
        ABLATIONS[agent].patch.start()
    with closing(getattr(tiny_games, game)() if game in TINY else Game(source_of(game)).open()) as env:
        spec = env.game_spec
        settings = resolve_settings(spec, "ppo" if agent == "ppo" else None, None, {})
        link = Link(make_algorithm(spec, settings, seed=seed, device="cpu"))
        actor = Actor(env, make_agent_policy(spec, settings, seed=seed), seed, link, settings.segment_steps)
        totals, games, finished, began = [], [], 0.0, time.process_time()
        while actor.steps < steps:
            actor.step()
            stats = actor.take_stats()
            if stats.episodes:
                finished += stats.score
                games.append([actor.steps, stats.score])
            if actor.steps % TOTAL_EVERY == 0:
                totals.append(finished + (0 if stats.episodes else stats.score))
    milliseconds = round((time.process_time() - began) / steps * 1000, 2)
    return {"totals": totals, "games": [] if game in AXIOM else games, "ms_a_step": milliseconds}


if __name__ == "__main__":
    print(json.dumps(run(*sys.argv[1:3], *map(int, sys.argv[3:]))))
