"""Small things to store. The files in fixtures/ were made from these, so the values must not change."""

from dataclasses import replace

import numpy as np

from bot.core.interfaces import AlgorithmState, Weights
from bot.core.spec import ChoiceHead, GameSpec, PointerHead
from bot.core.tick import Tick
from bot.store.checkpoint import Checkpoint
from bot.store.recorder import Recorder, RecordingHeader

SPEC = GameSpec((1, 8, 8), 4, (ChoiceHead("move", ("none", "left")), PointerHead("aim", 4, 3)))


def checkpoint(version=7, size=6):
    return Checkpoint(
        game="café",
        spec=SPEC,
        settings={"algo": "ppo", "rate": 0.001},
        weights=Weights({"trunk.weight": np.arange(size, dtype=np.float32).reshape(2, -1) + version}, version),
        state=AlgorithmState({"adam/0/step": np.array(3, np.int64)}, {"updates": version}),
        progress={"total_steps": 256 * version},
    )


def assert_same_checkpoint(found, expected):
    for name in ("game", "spec", "settings", "progress"):
        assert getattr(found, name) == getattr(expected, name)
    assert found.weights.version == expected.weights.version
    assert_same_arrays(found.weights.arrays, expected.weights.arrays)
    assert (found.state is None) == (expected.state is None)
    if expected.state:
        assert found.state.values == expected.state.values
        assert_same_arrays(found.state.arrays, expected.state.arrays)


def assert_same_arrays(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


HEADER = RecordingHeader("café", SPEC, 1, {"game.toml": b"format = 1\n", "samples/é.png": b"\x89PNG"})


def tick(number, size=(9, 11)):
    """A row of noise on a still picture."""
    frame = np.full((*size, 4), 40, np.uint8)
    frame[number % size[0]] = np.random.RandomState(number).randint(0, 256, (size[1], 4))
    return Tick(
        frame,
        seconds=number / 30,
        game_seconds=number / 7,
        role="step" if number else "start",
        action=np.array([number % 2, number % 12], np.int64) if number else None,
        by_person=number % 2 == 1,
        reward=number / 3,
        score=float(number),
        screen="playing",
        readings={"score": float(number), "lives": None},
    )


def record(folder, ticks, header=HEADER, quota=1 << 30):
    """Returns the notices."""
    notices = []
    with Recorder(folder, header, quota, notices.append, wait=True) as recorder:
        for each in ticks:
            recorder.add(each)
    return notices


def assert_same_tick(found, expected, is_window=True):
    channels = np.s_[..., :3] if is_window else np.s_[...]
    assert (found.frame.shape, found.frame.dtype) == (expected.frame.shape, expected.frame.dtype)
    assert found.frame[channels].tobytes() == expected.frame[channels].tobytes()
    np.testing.assert_array_equal(found.action, expected.action, strict=True)
    assert replace(found, frame=None, action=None) == replace(expected, frame=None, action=None)
