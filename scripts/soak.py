"""Trains on Mad Bomber for hours of game time, causes a fault every few minutes, and checks what the watchdog did.

From the checkout, on Linux: python -m scripts.soak [--hours 4] [--speed 8]
Alerts go to a Pushbullet server on loopback. Exits 1 if a check fails.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bot.store.run_folder import RunFolder
from tests.alerts.fake_pushbullet import FakePushbullet
from tests.command import Running
from tests.desktop.support import wait_until

RATE = 12
FROZEN_SECONDS = 4
# The process, what is done to it, the causes that would be right, and the seconds that detecting it may take.
GAME_FAULTS = [
    ("madbomber", "suspend", ("frozen picture", "macro did not get through"), FROZEN_SECONDS),
    ("madbomber", "kill", ("window gone",), 0),
    ("Xvfb", "suspend", ("capture hung",), FROZEN_SECONDS),
    ("actor", "kill", ("actor dead",), 0),
    ("Xvfb", "kill", ("X server gone",), 0),
    ("actor", "suspend", ("actor dead",), FROZEN_SECONDS),
]
# Only at the start, so that the last learner lives long enough to show a leak.
LEARNER_FAULTS = [("learner", "kill", ("learner dead",), 0), ("learner", "suspend", ("learner dead",), FROZEN_SECONDS)]


def measure(run):
    """Megabytes, with pages that processes share counted once."""
    processes = {"supervisor": run.process, "actor": run.named("actor")[0], "learner": run.named("learner")[0]}
    sizes = {name: process.memory_full_info().pss / 1e6 for name, process in processes.items()}
    resident = {f"{name} resident": process.memory_info().rss / 1e6 for name, process in processes.items()}
    disk = sum(path.stat().st_size for path in Path("run").rglob("*") if path.is_file() and path.name[0] != ".")
    return resident | {"resident": sum(resident.values()), "shared once": sum(sizes.values()), "disk": disk / 1e6}


def soak(hours, speed, minutes_apart, phone):
    folder, steps = RunFolder(Path("run")), round(hours * 3600 * RATE)
    apart = round(minutes_apart * 60 * RATE)
    faults, samples = [], []

    def alerts():
        return [push for push in phone.pushes if push["type"] == "note"]

    settings = (f"game.view.rate={RATE}", f"game.watchdog.frozen_seconds={FROZEN_SECONDS}", "alerts_per_day=10000")
    arguments = ["--headless", "--speed", speed, "--steps", steps, "--seed", 1, "--out", "run"]
    with Running(
        "train", "madbomber", *arguments, *(f"--set={each}" for each in settings), env=phone.environment
    ) as run:
        plan = itertools.chain(LEARNER_FAULTS * 2, itertools.cycle(GAME_FAULTS))
        for due, (target, verb, causes, allowed) in zip(range(apart, steps - apart // 2, apart), plan, strict=False):
            while (folder.read_status() or {}).get("steps", 0) < due:
                assert run.process.poll() is None, "the run ended early"
                time.sleep(0.5)
            samples.append(measure(run))
            before, began = len(alerts()), time.time()
            getattr(run.named(target)[0], verb)()
            wait_until(lambda before=before: len(alerts()) >= before + 2, 180)
            first, second = alerts()[before : before + 2]
            fault = {"fault": f"{verb} {target}", "alert": first["title"].removeprefix("madbomber: ")}
            fault |= {"late": round(first["created"] - began - allowed, 2), "down": round(second["created"] - began, 1)}
            faults.append(fault | {"right": fault["alert"] in causes, "recovered": "recovered" in second["title"]})
            print(json.dumps(faults[-1] | {name: round(size, 1) for name, size in samples[-1].items()}), flush=True)
        status = run.wait(minutes_apart * 300)
        return faults, samples, len(alerts()) - 2 * len(faults), status, run.summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=4, help="of game time")
    parser.add_argument("--speed", type=float, default=8)
    parser.add_argument("--minutes-apart", type=float, default=5, help="game time between faults")
    options = parser.parse_args()
    os.chdir(tempfile.mkdtemp(prefix="screenbot-soak-"))
    print(f"The run is in {Path.cwd()}", flush=True)
    with FakePushbullet() as phone:
        faults, samples, false_alarms, status, summary = soak(
            options.hours, options.speed, options.minutes_apart, phone
        )
    quarter = max(len(samples) // 4, 1)  # the first is the warm-up
    sizes = {
        name: [
            round(median(each[name] for each in part), 1) for part in (samples[quarter:][:quarter], samples[-quarter:])
        ]
        for name in samples[0]
    }
    growth = sizes["resident"][1] / sizes["resident"][0] - 1
    figures = {
        "steps": summary["steps"],
        "seconds": summary["seconds"],
        "faults": len(faults),
        "right cause": sum(fault["right"] for fault in faults),
        "recovered": sum(fault["recovered"] for fault in faults),
        "false alarms": false_alarms,
        "latest alert, seconds after the configured time": max(fault["late"] for fault in faults),
        "median seconds to recover": median(fault["down"] for fault in faults),
        "megabytes, second and last quarter": sizes,
        "memory growth": round(growth, 4),
    }
    print(json.dumps(figures, indent=2))
    sound = all(fault["right"] and fault["recovered"] and fault["late"] <= 5 for fault in faults)
    return 0 if sound and status == 0 and not false_alarms and growth < 0.05 else 1


if __name__ == "__main__":
    sys.exit(main())
