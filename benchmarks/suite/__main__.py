"""Runs the learning suite, and writes its tables into docs/results.md.

    python -m benchmarks.suite all                         every game, three seeds, and the baselines
    python -m benchmarks.suite gameworld Pong --seeds 1    some groups or games
    python -m benchmarks.suite xjump --agents ppo baselines
    python -m benchmarks.suite ablations
    python -m benchmarks.suite                             only writes the tables

Each result is stored as it comes, in benchmarks/results/suite/. Delete its file to measure it again.
Gameworld needs `pip install --no-deps gameworld`, Atari `pip install ale-py`, and the real games their Debian packages.
examples.py says how to install the games of Pyxel and Pygame Zero.
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from benchmarks.harness import RESULTS, result_of, save, started
from benchmarks.suite import real
from benchmarks.suite.ablations import ABLATIONS
from benchmarks.suite.catalog import GROUPS, steps_for
from benchmarks.suite.tables import early_score, write_tables


def simulate(game, agent, seed, steps):
    with started(game, agent, seed, steps, module="benchmarks.suite.simulated") as process:
        return result_of(process)


def jobs(names, agents, seeds):
    """The name of each result that is asked for, and a function with its arguments to measure it."""
    for seed in seeds:
        for game in dict.fromkeys(game for name in names for game in GROUPS.get(name, [name])):
            steps = steps_for(game)
            for agent in agents:
                if agent != "baselines":
                    run = (simulate, game, agent, seed, steps) if steps else (real.learn, game, agent, seed)
                    yield f"{game}.{agent}.{seed}", run
                elif not steps and seed == seeds[0]:
                    yield f"{game}.random", (real.play_randomly, game)
                    for number, action in enumerate(real.constant_actions(game)):
                        yield f"{game}.constant.{number}", (real.play_constantly, game, action)


@cache
def whole_score(game, seed, steps):
    whole = simulate(game, "default", seed, steps) if steps_for(game) else real.learn(game, "whole", seed)
    return early_score(game, whole, steps)


def ablate(game, name, seed):
    """A run without one mechanism, with the whole agent's score, so the pair stays fair as the agent changes."""
    steps = ABLATIONS[name].steps
    lacking = simulate(game, name, seed, steps) if steps_for(game) else real.learn(game, name, seed)
    return lacking | {"with": whole_score(game, seed, steps)}


def ablation_jobs(seed):
    for name, ablation in ABLATIONS.items():
        for game in ablation.games:
            yield f"{game}.without-{name}.{seed}", (ablate, game, name, seed)


def measure(job):
    name, (function, *arguments) = job
    try:
        save(f"suite/{name}", function(*arguments))
        print(name, "done", flush=True)
    except RuntimeError as error:
        print(name, "failed:", error, file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help=f"games, or groups: {', '.join(GROUPS)}, ablations")
    parser.add_argument(
        "--agents", nargs="+", default=["default", "baselines"], choices=["default", "ppo", "baselines"]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--jobs", type=int, default=2, help="how many run at once")
    options = parser.parse_args()
    names = [name for name in options.names if name != "ablations"]
    if unknown := set(names) - {*GROUPS, *GROUPS["all"]}:
        parser.error(f"there is no game or group called {', '.join(unknown)}")
    wanted = dict(jobs(names, options.agents, options.seeds))
    if "ablations" in options.names:
        wanted |= ablation_jobs(options.seeds[0])
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(measure, [job for job in wanted.items() if not (RESULTS / "suite" / f"{job[0]}.json").exists()]))
    write_tables()


main()
