"""Measures `calibrate --watch` on real games: a stand-in plays two, and the proposed profile is tried as it stands.

    python -m benchmarks.watching FOLDER [GAME ...] [--stages practise watch propose check play] [--speed X]

A GAME is a shipped profile's name or a profile's folder. That profile is the reference: the stand-in plays by it, and
its readings and episodes are what the proposal's are compared with. The proposal gets only its [window].
Each stage keeps its output in FOLDER/GAME, so a change to the proposal can be tried on the same play. Its figures go to
benchmarks/results/watching/.
"""

import argparse
import json
import os
import pickle
import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import tomlkit

from benchmarks.harness import REPOSITORY, load, save, screenbot, write_table
from bot.core.errors import GameStopped
from bot.envs.desktop_env import DesktopEnv
from bot.envs.profile_files import PROFILE_FILE, load_profile
from bot.envs.profile_format import SCORE
from bot.envs.referee import Referee
from bot.envs.switches import Switches
from bot.runtime.check.check import check_game
from bot.watching.new_digits import NewDigitLearner
from bot.watching.ocr import Ocr
from bot.watching.ocr_model import find_model
from bot.watching.proposal import propose as make_proposal
from bot.web.calibration.adoption import adopt, summarise
from bot.web.calibration.annotations import Annotations
from bot.web.calibration.draft import Draft
from bot.web.calibration.session import Session

GAMES = ["madbomber", "bugsquish", "xgalaga", "xjump", "lbreakout2", "vectoroids", "rockdodger", "nsnake"]
PRACTICE_MINUTES = 4


def blank_profile(reference, folder):
    """One that says only how to launch the game."""
    shutil.rmtree(folder / "profile", ignore_errors=True)
    shutil.copytree(reference.parent, folder / "profile", ignore=shutil.ignore_patterns("*.png"))
    window = tomllib.loads(reference.read_text())["window"]
    (path := folder / "profile" / PROFILE_FILE).write_text(tomlkit.dumps({"format": 1, "window": window}))
    return path


def practise(reference, folder, options):
    """Trains the stand-in, where it has no script. Random play can score so little that few digits ever show."""
    if (REPOSITORY / "benchmarks" / "players" / f"{folder.name}.py").exists():
        return {}
    shutil.rmtree(folder / "practice", ignore_errors=True)
    flags = ("--headless", "--minutes", PRACTICE_MINUTES, "--seed", options.seed, "--out", folder / "practice")
    return {"mean_score": screenbot("train", reference.parent, *flags)["mean_score"]}


def watch(reference, folder, options):
    with closing(Session(blank_profile(reference, folder), headless=True)) as session:
        session.open_game()
        session.start_watching()
        command = [sys.executable, "-m", "benchmarks.stand_in", reference, str(options.seed)]
        command += [folder / "practice"] * (folder / "practice").exists()
        try:
            scores = subprocess.check_output(command, env=os.environ | {"DISPLAY": session.game.window.display})
        finally:
            session.watch.cancel()
    play = session.watch.play
    play.relative_mouse = session.watch.game.relative_mouse
    (folder / "play.pickle").write_bytes(pickle.dumps({**vars(play), "_encoder": None}))
    return {"final_scores": json.loads(scores), "seconds": round(play.seconds[-1]), "frames": len(play)}


def load_play(folder):
    from bot.watching.play import WatchedPlay

    return WatchedPlay(**pickle.loads((folder / "play.pickle").read_bytes()))


def propose(reference, folder, options):
    play, ocr, began = load_play(folder), Ocr(find_model(), threads=1), time.process_time()
    proposal = make_proposal(play, ocr)
    adopt(proposal, play, Annotations(Draft(blank_profile(reference, folder))))
    doubts = [doubt.text for doubt in proposal.doubts]
    return {"cpu_seconds": round(time.process_time() - began), "found": summarise(proposal), "doubts": doubts}


def check(reference, folder, options):
    with closing(DesktopEnv(load_profile(folder / "profile" / PROFILE_FILE), headless=True)) as env:
        report = check_game(env, seed=options.seed)
    if report.picture is not None:
        cv2.imwrite(str(folder / "check.png"), report.picture[..., :3])
    return {"ok": report.ok, "findings": [list(found[:3]) for found in report.findings if found.status != "pass"]}


def play(reference, folder, options):
    """Ten games at random. The reference judges the same frames, and each game's last picture is saved to look at."""
    profile, truth = load_profile(folder / "profile" / PROFILE_FILE), load_profile(reference)
    referee, chance = Referee(truth, truth.size), np.random.default_rng(options.seed)
    episodes, results, true_scores, pairs, crops, last_pictures, stopped = [], [], [], [], [], [], None

    digits = NewDigitLearner(profile, print)  # as in `screenbot play`

    def compare(tick):
        digits.see(tick)
        true = referee.observe(tick.frame, tick.seconds, tick.game_seconds)
        if true.ending:
            true_scores.append(true.score)
        if true.role == "step" and (legible := true.readings[SCORE]) is not None:
            pairs.append((legible, tick.readings[SCORE]))
            crops.append(profile.tables.readers[SCORE].rect.cut(tick.frame).copy())
        if true.role == "step" and not true.ending and not referee.stops_play(true.screen):
            last_pictures[len(true_scores) :] = [truth.tables.readers[SCORE].rect.cut(tick.frame)[..., :3]]

    switches = Switches(notify=print)
    with closing(digits), closing(DesktopEnv(profile, headless=True, speed=options.speed, switches=switches)) as env:
        switches.on_tick, sizes = compare, np.array(env.game_spec.sizes)
        try:
            env.reset()
            while len(episodes) < 10:
                _, _, terminated, truncated, info = env.step(chance.integers(sizes))
                if terminated or truncated:
                    episodes.append({"score": info["score"]})
                    results += digits.final_scores.release(episodes[-1:])
                    env.reset()
                results += digits.final_scores.release([])
            for _ in range(5):  # the reference may see the last game end a little later
                env.step(chance.integers(sizes))
            while digits.final_scores:
                digits.learn_if_due()
                results += digits.final_scores.release([])
                time.sleep(0.1)
        except GameStopped as stop:
            stopped = str(stop)
            cv2.imwrite(str(folder / "stopped.png"), env.tick.frame[..., :3])
    cv2.imwrite(str(folder / "final-scores.png"), np.vstack(last_pictures))
    began = time.process_time()
    for crop in (timed := crops[:: max(1, len(crops) // 500)]):
        profile.readers[SCORE].read(crop)
    return {
        "scores": [episode["score"] for episode in results],
        "true_scores": true_scores,
        "stopped": stopped,
        "frames": len(pairs),
        "read": round(np.mean([legible == read for legible, read in pairs]), 4),
        "wrong": sorted({pair for pair in pairs if pair[1] not in (None, pair[0])})[:20],
        "read_ms": round((time.process_time() - began) / len(timed) * 1000, 2),
    }


def table():
    rows = [
        ["Game", "Proposal, CPU s", "`check`", "Games found", "Final scores right", "Frames", "Read", "Wrong", "ms"]
    ]
    for name, proposal in load("watching/*.propose").items():
        game = name.removesuffix(".propose")
        checked, played = (load(f"watching/{game}.{stage}").get(f"{game}.{stage}") for stage in ("check", "play"))
        cells = [game, proposal["cpu_seconds"], "not run" if not checked else "passes" if checked["ok"] else "fails"]
        if played:
            scores, true = played["scores"], played["true_scores"]
            right = sum(ours == theirs for ours, theirs in zip(scores, true, strict=False))
            cells += [f"{len(scores)} of {len(true)}", right, f"{played['frames']:,}", f"{played['read']:.1%}"]
            cells += [len(played["wrong"]), played["read_ms"]]
        rows.append(cells + [""] * (len(rows[0]) - len(cells)))
    return rows


def main():
    stages = {stage.__name__: stage for stage in (practise, watch, propose, check, play)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("games", nargs="*", default=GAMES)
    parser.add_argument("--stages", nargs="+", choices=stages, default=list(stages))
    parser.add_argument("--speed", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for game in options.games:
        reference = (Path(game) if Path(game).is_dir() else REPOSITORY / "calibration" / game).resolve() / PROFILE_FILE
        (folder := options.folder.resolve() / reference.parent.name).mkdir(parents=True, exist_ok=True)
        for stage in options.stages:
            save(f"watching/{folder.name}.{stage}", result := stages[stage](reference, folder, options))
            print(folder.name, stage, json.dumps(result), flush=True)
    write_table("results.md", "watching", table())


if __name__ == "__main__":
    main()
