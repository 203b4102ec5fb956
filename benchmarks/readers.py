"""Prints the tables in docs/readers.md. From the repository's root: python -m benchmarks.readers [TRIALS]"""

import sys
import time
import timeit
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from bot.core.pixels import Rect
from bot.vision.numbers import NumberReader
from bot.vision.samples import SampleError
from bot.vision.screens import ScreenMatcher
from bot.vision.view import View
from tests.vision.scenes import FONTS, GAMES, PIXEL_FONTS, Scene, covering, game_scores

COLORS = [
    ((255, 255, 255), (40, 20, 10)),
    ((0, 230, 255), (90, 60, 40)),
    ((10, 10, 10), (170, 210, 220)),
    ((60, 255, 60), (0, 0, 0)),
    ((255, 255, 255), (200, 140, 80)),
    ((40, 40, 220), (190, 190, 190)),
]
BACKGROUNDS = ("plain", "texture", "moving")
# Each condition lists choices of settings for the scene. "sprite" and "scale" apply only to the frames that are read.
CONDITIONS = {
    "Plain": [{}],
    "Pixel fonts": [{"font": font} for font in PIXEL_FONTS],
    "Zero-padded": [{"form": "{:06}"}],
    "Touching digits": [{"spacing": -2}, {"proportional": True, "spacing": -1}],
    "Shadow, outline or shading": [{"effect": effect} for effect in ("shadow", "outline", "shaded")],
    "Gradient or texture": [{"background": "gradient"}, {"background": "texture"}],
    "Moving background": [{"background": "moving"}, {"background": "moving", "effect": "outline"}],
    "Text beside the number": [{"prefix": "Score: "}, {"prefix": "GOLD "}, {"prefix": "x"}, {"suffix": " pts"}],
    "Frame, icon and another line": [{"clutter": True}],
    "Signs, separators, clocks": [{"form": form} for form in ("{:,}", "{:.1f}", "clock", "{:d}")],
    "Rescaled window": [{"scale": scale} for scale in (0.9, 1.1, 1.25, 1.5)],
    "A large sprite in front": [{"sprite": "large", "background": kind} for kind in BACKGROUNDS],
    "Half the digits unknown": [{"few": True}],
    "A small sprite in front": [{"sprite": "small", "background": kind} for kind in BACKGROUNDS],
    "A large sprite behind": [{"sprite": "behind", "background": kind} for kind in BACKGROUNDS],
    "A background that no sample shows": [{"new_back": True}, {"new_back": True, "background": "moving"}],
}


def rendered_trial(choices, trial):
    rng = np.random.default_rng(trial)
    color, back = COLORS[rng.integers(len(COLORS))]
    settings = dict(choices[trial % len(choices)])
    live = {key: settings.pop(key) for key in ("sprite", "scale") if key in settings}
    if settings.pop("new_back", False):
        live["back"] = back[1:] + back[:1] if np.ptp(back) > 45 else (back[0] + 60, back[1], back[2])
    few = settings.pop("few", False)
    size = int(rng.choice([12, 14, 17, 20, 26, 36]))
    scene = Scene(
        str(rng.choice(list(FONTS))), size, rng.random() < 0.75, rng.choice([0, 0.5, 1]), color=color, back=back
    )
    scene = replace(scene, **{"proportional": rng.random() < 0.3, **settings})
    values = [int(10 ** rng.uniform(0, 3.5 if scene.form == "clock" else 5)) for _ in range(70)]
    if scene.form == "{:.1f}":
        values = [value / 10 for value in values]
    elif scene.form == "{:d}":
        values = [value * (-1) ** index for index, value in enumerate(values)]
    chosen = [values[index] for index in covering([scene.text(value).lstrip("0") for value in values[:40]], rng)]
    samples = [(scene.draw(value, rng), value) for value in chosen[: 2 if few else None]]
    return scene, samples, [(scene.draw(value, rng, **live), value) for value in values[40:]]


def game_trial(game, trial):
    frames = game_scores(game)
    chosen = covering([label for _, label in frames], np.random.default_rng(trial))
    return game, [frames[i] for i in chosen], [frame for i, frame in enumerate(frames) if i not in chosen]


def report(name, trials):
    tally, learning, reading = Counter(), [], []
    for _, samples, frames in trials:
        started = time.process_time()
        try:
            reader = NumberReader(samples)
        except SampleError:
            tally.update(refused=1, null=len(frames), frames=len(frames))
            continue
        learning.append(time.process_time() - started)
        for crop, label in frames:
            started = time.process_time()
            value = reader.read(crop)
            reading.append(time.process_time() - started)
            if label is not None or value is not None:
                tally.update(["frames", "null" if value is None else "read" if value == label else "wrong"])
    print(
        f"| {name} | {tally['frames']} | {tally['read'] / tally['frames']:.1%} | {tally['null']} | {tally['wrong']} "
        f"| {tally['refused']} | {np.median(learning):.2f} | {1000 * np.median(reading):.2f} |",
        flush=True,
    )


def report_other_costs():
    window = np.random.default_rng(0).integers(0, 256, (1080, 1920, 4), np.uint8)
    frames = game_scores("madbomber")
    reader, matcher = NumberReader(frames[:16]), ScreenMatcher([window[:60, :540]])
    jobs = {
        "A number that has not changed": partial(reader.read, frames[0][0]),
        "One screen, 540x60": partial(matcher.matches, window[:60, :540]),
        "The grey 84x84 view of 640x480": partial(View(Rect(0, 0, 640, 480), (84, 84), False, 0), window),
        "The grey 84x84 view of 1920x1080": partial(View(Rect(0, 0, 1920, 1080), (84, 84), False, 0), window),
    }
    print("\n| Job | CPU time (ms) |\n|---|--:|")
    for name, job in jobs.items():
        print(f"| {name} | {timeit.timeit(job, number=1000, timer=time.process_time):.3f} |")


def main():
    trials = range(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
    print("| Scores | Frames | Read | Null | Wrong | Sample sets refused | Learning (s) | Reading (ms) |")
    print("|---|" + "--:|" * 7)
    for game in GAMES:
        report(game, (game_trial(game, trial) for trial in trials))
    for number, (name, choices) in enumerate(CONDITIONS.items()):
        report(name, (rendered_trial(choices, 1000 * number + trial) for trial in trials))
    report_other_costs()


if __name__ == "__main__":
    main()
