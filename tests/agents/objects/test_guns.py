"""Guns: one that fires whichever way the player last walked, and what a fixed one can hit."""

import numpy as np
import pytest

from bot.agents.objects.world_model import WorldModel
from bot.tracking.table import COLUMNS, POSITION, SIZE
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Gunner, Horde


def test_it_is_told_from_a_fixed_gun():
    shots = WorldModel.from_arrays(random_play(Horde(), 800)[1].model.arrays()).shots
    assert shots.follows and shots.velocity == pytest.approx([9, 0], abs=1)
    assert not random_play(Gunner(), 800)[1].model.shots.follows


def test_a_wall_beside_the_players_area_is_no_target():
    model = random_play(Gunner(), 800)[1].model
    motion = model.motion._replace(open_edges=np.zeros(4, bool))
    rows = np.zeros((3, COLUMNS), np.float32)
    rows[:, POSITION] = np.column_stack([[motion.low[0] - 15, motion.low[0], motion.high[0] + 15], [2] * 3])
    rows[:, SIZE] = 10
    assert model.shots.may_hit(rows, motion).tolist() == [False, True, False]


@pytest.mark.slow
def test_it_learns_to_aim_it():
    link = learn(Horde(), 2500, epochs=1)
    assert sum(link.rewards[-1000:]) > 45  # of about 60
