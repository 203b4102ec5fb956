"""Learning real games with the default agent: the tables and curves of docs/results.md.

python -m benchmarks.games madbomber --seed 1 [--speed 4]    trains, then plays
python -m benchmarks.games xjump --baselines                 random play, and each constant action
python -m benchmarks.games                                   only redraws the page from the kept results
"""

import argparse
import itertools
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, median

import numpy as np

from benchmarks.harness import REPOSITORY, curve_of, load, result_of, save, screenbot, started, write_table
from bot.envs.games import Game

# Minutes of game time to train for, and games to play afterwards.
GAMES = {"madbomber": (20, 5), "xgalaga": (30, 10), "xjump": (30, 30)}


def learn(game, seed, speed, keep):
    minutes, games = GAMES[game]
    flags = ("--headless", "--speed", speed, "--seed", seed)
    with started("train", game, *flags, "--minutes", minutes / speed, "--out", "run", "--json") as process:
        training = result_of(process)
        if training["speed"] != speed:
            raise SystemExit(f"{game} ignores --speed. Leave it out.")
        if keep:
            shutil.copytree(process.folder / "run", keep)
        scores = screenbot("play", game, *flags, "--model", process.folder / "run", "--episodes", games)["scores"]
        result = {key: training[key] for key in ("speed", "steps", "missed_ticks", "incidents")}
        save(f"{game}-seed-{seed}", result | {"scores": scores, "curve": curve_of(process.folder / "run")})


def constant_play(game, action, flags, games):
    """It may never finish a game, which then counts with the score that it had after ten minutes."""
    options = {"episode.max_steps": round(600 * Game(game).profile.tables.view.rate)}
    options |= {"watchdog.frozen_seconds": "false", "watchdog.no_reward_seconds": "false"}
    settings = [f"--set=game.{key}={value}" for key, value in options.items()]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "constant.py").write_text(f"def act(frame):\n    return {action}\n")
        policy = ("--policy", f"{folder}/constant.py:act")
        return screenbot("play", game, *flags, *policy, *settings, "--episodes", games, "--minutes", 30)["scores"]


def baselines(game, speed):
    flags, games = ("--headless", "--speed", speed), GAMES[game][1]
    heads = Game(game).spec.heads
    by_keys = all(hasattr(head, "labels") for head in heads)
    with ThreadPoolExecutor(4) as pool:
        random = pool.submit(screenbot, "play", game, *flags, "--policy", "random", "--episodes", 3 * games)
        constants = {}
        for choices in itertools.product(*(range(head.size) for head in heads)) if by_keys else ():
            chosen = list(zip(heads, choices, strict=True))
            label = " ".join(head.labels[choice] for head, choice in chosen)
            action = {head.name: choice for head, choice in chosen}
            constants[label] = pool.submit(constant_play, game, action, flags, min(games, 10))
    result = {label: scores.result() for label, scores in constants.items()}
    save(f"{game}-baselines", {"random": random.result()["scores"]} | result)


def report():
    import matplotlib.pyplot as plt

    rows = [["Game", "Training", "Random play", "Best constant action", "Mean score of each seed", "Median"]]
    for game, (minutes, _) in GAMES.items():
        runs, base = load(f"{game}-seed-*"), load(f"{game}-baselines").get(f"{game}-baselines")
        if not runs or not base:
            continue
        random_score = fmean(base.pop("random"))
        constant = max(((fmean(scores), label) for label, scores in base.items() if scores), default=None)
        means = [fmean(run["scores"]) for run in runs.values()]
        each = ", ".join(f"{mean:,.1f} ({run['speed']:g}x)" for mean, run in zip(means, runs.values(), strict=True))
        constant_text = f"{constant[0]:,.1f} ({constant[1]})" if constant else ""
        rows.append(
            [f"`{game}`", f"{minutes} min", f"{random_score:,.1f}", constant_text, each, f"**{median(means):,.1f}**"]
        )
        figure, axes = plt.subplots(figsize=(6.4, 3.2), layout="constrained")
        for name, run in runs.items():
            _, scores, seconds = np.array(run["curve"], float).T
            window = max(3, len(scores) // 12)
            smooth = [scores[max(0, end - window) : end].mean() for end in range(1, len(scores) + 1)]
            when = seconds * run["speed"] / 60
            [line] = axes.plot(when, smooth, label=name.removeprefix(f"{game}-").replace("-", " "))
            axes.plot(when, scores, ".", color=line.get_color(), alpha=0.25)
        axes.axhline(random_score, color="grey", linestyle="--", label="random play")
        axes.set(xlabel="Minutes of game time", ylabel="Score (dots) and running mean", title=game, xlim=(0, minutes))
        axes.legend(frameon=False, loc="upper left")
        figure.savefig(REPOSITORY / "docs" / "images" / f"{game}-curve.png", dpi=100)
    write_table("results.md", "games", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("game", nargs="?", choices=GAMES)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--speed", type=float, default=1)
    parser.add_argument("--baselines", action="store_true")
    parser.add_argument("--keep", type=Path, help="copy the run's folder here")
    options = parser.parse_args()
    if options.baselines:
        baselines(options.game, options.speed)
    elif options.game:
        learn(options.game, options.seed, options.speed, options.keep)
    report()


if __name__ == "__main__":
    main()
