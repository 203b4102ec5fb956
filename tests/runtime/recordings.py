"""Recordings of the toy game, made with no window."""

from dataclasses import replace

import numpy as np

from bot.core.tick import Tick
from bot.envs.profile_files import load_profile
from bot.store.recorder import Recorder, RecordingHeader
from tests.toy import draw

RATE = 30


def look(score=0, screen=None, moment=None, **facts):
    """One tick to be. The picture moves unless `moment` holds it, and `facts` are fields of Tick."""
    return score, screen, moment, facts


def game(points, **facts):
    """A whole game, with a point every other step."""
    scores = [score for score in range(points + 1) for _ in range(2)]
    return [look(score, **facts) for score in [0, *scores]] + [look(points, "over", **facts)] * 3


def frames(looks):
    for number, (score, screen, moment, _) in enumerate(looks):
        yield draw(score, 3, screen, number if moment is None else moment)


def record(folder, toy, looks):
    """Every tick claims to be a step that earned nothing, so whatever else is found comes from the pixels."""
    profile = load_profile(toy.path)
    header = RecordingHeader("toy", profile.game_spec(), 1, profile.files)
    with Recorder(folder, header, 10**9, print, wait=True) as recorder:
        for number, (frame, (*_, facts)) in enumerate(zip(frames(looks), looks, strict=True)):
            recorder.add(
                replace(Tick(frame, number / RATE, number / RATE, "step", action=np.array([number % 3])), **facts)
            )
    return folder
