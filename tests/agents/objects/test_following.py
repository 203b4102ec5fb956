"""Following the player from step to step."""

import numpy as np

from bot.agents.objects.following import PlayerFollower
from bot.tracking.table import COLUMNS, POSITION, SIZE, TRACK, make_table


def test_a_shot_that_is_leaving_does_not_move_the_player():
    follower, row = PlayerFollower(), np.zeros((1, COLUMNS), np.float32)
    for x, top in [(50, 100), (52, 100), (54, 100), (56, 88), (58, 100)]:
        row[:, POSITION], row[:, SIZE], row[:, TRACK] = (x, (top + 110) / 2), (10, 110 - top), 1
        table = make_table(row, 160, 120)
        state = follower.follow(table, np.where(table[:, TRACK], 0, np.inf))
        assert np.abs(state.position - (x, 105)).max() < 0.5
