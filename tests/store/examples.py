"""Small things to store. The files in fixtures/ were made from these, so the values must not change."""

import numpy as np

from bot.core.interfaces import AlgorithmState, Weights
from bot.core.spec import ChoiceHead, GameSpec, PointerHead
from bot.store.checkpoint import Checkpoint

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
