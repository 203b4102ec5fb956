"""Each file holds the `objects.` weights of a checkpoint of format 4, for a game that needs one optional part."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from bot.agents.algorithms import make_algorithm
from bot.agents.objects.knowledge import Knowledge
from bot.agents.objects.sprite.detector import SpriteDetector
from bot.agents.settings.resolve import resolve_settings
from bot.core.interfaces import Weights
from tests.agents.playing import mean_reward
from tests.agents.tiny_games import Confetti, Fencer, Horde, Labyrinth, Prairie, Rocks, Tower

FIXTURES = Path(__file__).parents[2] / "store" / "fixtures" / "objects-4"


def stored(part):
    return load_file(FIXTURES / f"{part}.safetensors")


@pytest.mark.parametrize("part", ["dynamics", "forecaster", "maze", "q_function", "solids", "sprite", "steering"])
def test_every_array_opens(part):
    arrays = stored(part)
    opened = Knowledge.from_arrays(arrays).arrays()
    assert any(name.startswith(f"objects.{part}.") for name in arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(opened[name], array)


@pytest.mark.parametrize(
    ("part", "game", "least"),
    [
        ("maze", Labyrinth, 0.07),
        ("steering", Rocks, 0.04),
        ("q_function", Fencer, 0.6),
        ("dynamics", Tower, 0.06),
        ("forecaster", Horde, 0.02),
        ("view_follows", Prairie, 0.02),
    ],
)
def test_it_still_plays(part, game, least):
    """At random, the games pay 0.04, 0.01, 0.15, 0.055, and the last two under 0.01 a step."""
    env = game()
    settings = resolve_settings(env.game_spec, None, None, {})
    untrained = make_algorithm(env.game_spec, settings, seed=0, device="cpu").weights()
    assert mean_reward(env, settings, Weights(untrained.arrays | stored(part), 0), 400) > least


def test_the_detector_still_finds_the_player():
    env, detector = Confetti(), SpriteDetector(Knowledge.from_arrays(stored("sprite")).sprite)
    picture = np.moveaxis(env.reset(seed=0)[0], 0, -1).copy()
    assert np.abs(detector.find(picture) - env.place).max() < 3
