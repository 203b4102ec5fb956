"""Records a scripted player, pretrains on the recording, and trains live from the result.

    python benchmarks/imitation.py bugsquish OUT
    python benchmarks/imitation.py madbomber OUT

A stage whose folder is already in OUT is not run again. So a person's recording, put in OUT/recording, works too.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from bot.envs.games import Game
from bot.store.recording import Recording

RECORDED_SECONDS = 300
TRIAL_MINUTES = 1
LIVE_MINUTES = 10
GOAL = 800


def stage(folder: Path, *arguments: object) -> Path:
    """Runs the command whose last flag takes the folder."""
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "bot", *map(str, arguments), str(folder)], stdout=sys.stderr, check=True)
    return folder


def scores(recording: Path) -> list[float]:
    """The score at each step."""
    return [tick.score or 0 for tick in Recording(recording).ticks() if tick.role == "step"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("game", choices=("bugsquish", "madbomber"))
    parser.add_argument("out", type=Path)
    parser.add_argument("--minutes", type=float, default=LIVE_MINUTES, help="of live training")
    arguments = parser.parse_args()
    game, out = arguments.game, arguments.out
    play = ("play", game, "--headless")
    script = ("--policy", f"{Path(__file__).parent / 'players' / game}.py:play")
    steps = round(RECORDED_SECONDS * Game(game).profile.tables.view.rate)

    recording = stage(out / "recording", *play, *script, "--steps", steps, "--record")
    clone = stage(out / "clone", "pretrain", recording, "--seed", 1, "--out")
    train = ("train", game, "--headless", "--init", clone, "--minutes", arguments.minutes, "--seed", 1)
    trained = stage(out / "trained", *train, "--record", out / "training", "--out")

    if game == "madbomber":
        reached = next((step for step, score in enumerate(scores(out / "training"), 1) if score >= GOAL), None)
        print(f"Live steps until a score of {GOAL}: {reached}")
        return
    # A good player never loses at Bug Squish, so games are compared at a fixed time.
    for name, player in {"script": script, "clone": ("--model", clone), "trained": ("--model", trained)}.items():
        trial = stage(out / f"trial-{name}", *play, *player, "--minutes", TRIAL_MINUTES, "--record")
        print(f"Score of the {name} after {TRIAL_MINUTES} minute: {max(scores(trial)):,.0f}")


if __name__ == "__main__":
    main()
