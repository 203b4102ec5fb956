"""A gun that fires whichever way the player last walked."""

import pytest

from bot.agents.objects.world_model import WorldModel
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Gunner, Horde


def test_it_is_told_from_a_fixed_gun():
    shots = WorldModel.from_arrays(random_play(Horde(), 800)[1].model.arrays()).shots
    assert shots.follows and shots.velocity == pytest.approx([9, 0], abs=1)
    assert not random_play(Gunner(), 800)[1].model.shots.follows


@pytest.mark.slow
def test_it_learns_to_aim_it():
    link = learn(Horde(), 2500, epochs=1)
    assert sum(link.rewards[-1000:]) > 45  # of about 60
