"""Plays a trained pong run, random play and the expert against the script, and plots the run's curve.

From the repository's root: python -m benchmarks.pong RUN
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.curve_plot import plot_curve
from bot.store.run_folder import RunFolder

GAMES, SEED = 20, 1000


def point_share(*player):
    flags = ["--opponent", "script", "--episodes", str(GAMES), "--seed", str(SEED), "--json"]
    command = [sys.executable, "-m", "bot", "play", "practice:pong", *player, *flags]
    summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    print(f"{player[-1]}: {summary['point_share']:.0%} of points, {summary['win_rate']:.0%} of games", flush=True)
    return summary["point_share"]


def main(run):
    point_share("--model", run)
    references = {policy: point_share("--policy", policy) for policy in ("random", "expert")}
    steps, shares = zip(*((each["step"], each["point_share"]) for each in RunFolder(Path(run)).episodes()), strict=True)
    plot_curve(
        "pong-selfplay", steps, shares, references, title="practice:pong", ylabel="share of points, last 20 games"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
