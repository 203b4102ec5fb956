"""Trains on real games for hours of game time, causes faults at seeded random moments, and checks the watchdog.

From the checkout, on Linux, as root: python -m scripts.soak FOLDER [GAME ...] [--hours 8] [--no-faults]
Each game is trained in parts, joined by --resume, and every second part ends with screenbot being killed. FOLDER keeps
each part's findings, so the same command goes on where it stopped. Alerts go to a Pushbullet server on loopback.
Exits 1 if a check fails.
"""

import argparse
import json
import os
import random
import re
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

from bot.core.errors import Cause
from bot.envs.games import Game
from bot.runtime.control.control_files import ControlFiles
from bot.store.checkpoint import load_checkpoint
from bot.store.run_folder import RunFolder
from scripts.soak_faults import GAME_FAULTS, OTHER_FAULTS, OWN_HANG
from tests.alerts.fake_pushbullet import FakePushbullet
from tests.command import Running
from tests.desktop.support import keys_down, wait_until
from tests.small_disk import small_disk

GAMES = ["madbomber", "bugsquish", "nsnake"]
IMPATIENT = {
    "game.watchdog.frozen_seconds": 5,
    "game.watchdog.focus_seconds": 3,
    "game.watchdog.no_reward_seconds": 180,
}
OVERLAPPING = 0.2  # the share of faults that come with a second one


class Part:
    """One process of `screenbot train`, with what it reports."""

    def __init__(self, game, run, phone):
        self.profile, self.run, self.folder = Game(game).profile, run, RunFolder(Path("run"))
        self.stuck_keys, self.hangs = [], []
        self._phone = phone

    def process(self, name):
        """The game is the first to have started of the programs that its launch command names."""
        names = re.findall(r"[\w-]+", " ".join(self.profile.tables.window.launch)) if name == "game" else [name]
        return min(
            (each for name in names for each in self.run.named(name)), key=lambda each: (each.create_time(), each.pid)
        )

    def display(self):
        return self.process("game").environ()["DISPLAY"]

    def alerts(self):
        return [push["title"].partition(": ")[2] for push in self._phone.pushes if push["type"] == "note"]

    def look_for_stuck_keys(self):
        """Pauses play, since only then should every key be up."""
        controls = ControlFiles(self.folder.path)
        controls.ask("pause")
        wait_until(lambda: self.folder.read_status()["state"] == "paused", 120)
        with suppress(AssertionError):
            wait_until(lambda: not keys_down(self.display()), 3)
        self.stuck_keys += keys_down(self.display())
        controls.ask("resume")

    def steps(self):
        assert self.run.process.poll() is None, "the run ended early"
        return (self.folder.read_status() or {}).get("total_steps", 0)

    def play_until(self, steps):
        while self.steps() < steps:
            if self._game_sleeps(0.5) and self._game_sleeps(2.5):
                self.hangs.append(self.suffer(OWN_HANG))

    def _game_sleeps(self, seconds):
        """Whether its main thread never woke in that time."""
        game = self.process("game")
        wakings = game.num_ctx_switches()
        time.sleep(seconds)
        return game.num_ctx_switches() == wakings

    def sizes(self):
        processes = [self.run.process, self.process("actor"), self.process("learner")]
        disk = 0
        for path in self.folder.path.rglob("*"):
            with suppress(OSError):  # an old checkpoint has just gone
                disk += path.stat().st_size * (path.parent.name != "incidents")  # which are bounded by number
        return {
            "memory MB": round(sum(process.memory_info().rss for process in processes) / 1e6),
            "descriptors": sum(process.num_fds() for process in processes),
            "disk MB": round(disk / 1e6),
        }

    def suffer(self, faults):
        """Causes the faults together, and waits until each has been reported and mended."""
        before, began = len(self.alerts()), time.monotonic()
        with ExitStack() as stack, suppress(AssertionError):
            for fault in faults.values():
                stack.enter_context(fault.cause(self))
            wait_until(lambda: self.alerts()[before:].count("recovered") >= len(faults), 300)
        titles = self.alerts()[before:]
        right = len(titles) == 2 * len(faults) == 2 * titles.count("recovered") and all(
            set(titles) & set(fault.alerts) for fault in faults.values()
        )
        return {"faults": list(faults), "alerts": titles, "right": right, "seconds": round(time.monotonic() - began)}


def plan(chance):
    """Every kind of fault in turn, in a random order."""
    while True:
        kinds = [*GAME_FAULTS.items(), *OTHER_FAULTS.items()]
        for name, fault in chance.sample(kinds, len(kinds)):
            seconds = list((OTHER_FAULTS if name in GAME_FAULTS else GAME_FAULTS).items())
            yield dict([(name, fault), *chance.sample(seconds, chance.random() < OVERLAPPING)])


def run_part(game, number, kept, options):
    """Plays on from the run in `kept`, on a disk that can be filled, and puts the run back there."""
    chance, found = random.Random(f"{options.seed} {game} {number}"), {"incidents": [], "sizes": []}
    settings = {"alerts_per_day": 100_000, "game.view.rate": options.rate} | (IMPATIENT if options.faults else {})
    flags = [f"--set={key}={value}" for key, value in settings.items()] + ["--resume"] * (number > 0)
    with FakePushbullet() as phone, small_disk("run", 1000) as disk:
        if number:
            shutil.copytree(kept, disk, dirs_exist_ok=True)
        flags += ["--headless", "--speed", options.speed, "--seed", options.seed, "--out", disk]
        with Running("train", game, *flags, env=phone.environment) as run:
            part, end = Part(game, run, phone), round((number + 1) * options.part_minutes * 60 * options.rate)
            wait_until(lambda: "playing |" in run.log, 120)
            for faults in plan(chance):
                gap = chance.uniform(0.2, 1.8) * options.minutes_apart * 60 * options.rate
                part.play_until(min(end, part.steps() + gap))
                found["sizes"].append(part.sizes())
                if part.steps() >= end:
                    break
                if options.faults:
                    found["incidents"].append(part.suffer(faults))
                    print(game, json.dumps(found["incidents"][-1] | found["sizes"][-1]), flush=True)
                    part.look_for_stuck_keys()
            found |= finish(part, killed=options.faults and number % 2 == 1)
        shutil.rmtree(kept, ignore_errors=True)
        shutil.copytree(disk, kept)
    found["incidents"] += part.hangs
    found["other alerts"] = len(part.alerts()) - sum(len(each["alerts"]) for each in found["incidents"])
    found["other alerts"] -= found["killed"]
    return found


def finish(part, killed):
    steps = part.steps()
    part.run.descendants()
    part.run.process.kill() if killed else part.run.process.terminate()
    status = part.run.wait()
    with suppress(AssertionError):
        wait_until(lambda: not part.run.descendants(), 60)
    saved = load_checkpoint(part.folder.latest()).progress["total_steps"]
    return {
        "steps": saved,
        "killed": killed,
        "ended well": saved >= steps and (Cause.SUPERVISOR_DEAD in part.alerts() if killed else status == 130),
        "leftover processes": len(part.run.descendants()),
        "stuck keys": part.stuck_keys,
        "incidents kept": len(list(part.folder.path.glob("incidents/*.json"))),
    }


def report(parts, rate):
    """The figures of one game, and whether they are sound."""
    incidents = [each for part in parts for each in part["incidents"]]
    sizes = [each for part in parts for each in part["sizes"]]
    quarter = max(len(sizes) // 4, 1)
    levels = {
        name: [median(each[name] for each in some) for some in (sizes[-2 * quarter :][:quarter], sizes[-quarter:])]
        for name in sizes[0]
    }
    wrong = {
        "wrong or missed alerts": [each for each in incidents if not each["right"]],
        "false alerts": sum(part["other alerts"] for part in parts),
        "stuck keys": [key for part in parts for key in part["stuck keys"]],
        "leftover processes": sum(part["leftover processes"] for part in parts),
        "bad endings": sum(not part["ended well"] for part in parts),
        "still growing": [name for name, (third, last) in levels.items() if last > 1.1 * third],
    }
    figures = {
        "hours": round(parts[-1]["steps"] / rate / 3600, 2),
        "faults": sum(len(each["faults"]) for each in incidents) + sum(part["killed"] for part in parts),
        "overlapping pairs": sum(len(each["faults"]) > 1 for each in incidents),
        "median seconds to recover": median(each["seconds"] for each in incidents) if incidents else None,
        "third and last quarter": levels,
        "incidents kept": parts[-1]["incidents kept"],
    }
    return figures | wrong, not any(wrong.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("games", nargs="*", default=GAMES, help="whose profiles have a `playing` screen")
    parser.add_argument("--hours", type=float, default=8, help="of game time, for each game")
    parser.add_argument("--part-minutes", type=float, default=40, help="of game time")
    parser.add_argument("--minutes-apart", type=float, default=4, help="game time between faults, on average")
    parser.add_argument("--no-faults", dest="faults", action="store_false")
    parser.add_argument("--speed", type=float, default=10)
    parser.add_argument("--rate", type=float, default=4, help="steps in a second of game time")
    parser.add_argument("--seed", type=int, default=1)
    options, sound = parser.parse_args(), True
    for game, folder in [(game, options.folder.resolve() / game) for game in options.games]:
        folder.mkdir(parents=True, exist_ok=True)
        records = [folder / f"part-{number}.json" for number in range(round(options.hours * 60 / options.part_minutes))]
        for number, record in enumerate(records):
            if not record.exists():
                os.chdir(tempfile.mkdtemp(dir=folder, prefix=f"logs-{number}-"))
                record.write_text(json.dumps(run_part(game, number, folder / "run", options)))
        figures, is_sound = report([json.loads(record.read_text()) for record in records], options.rate)
        print(game, json.dumps(figures, indent=2))
        sound &= is_sound
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
