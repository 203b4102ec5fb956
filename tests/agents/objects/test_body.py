"""The player's box: it holds all of the player's pieces, and nothing that only touches it."""

import numpy as np

from bot.agents.objects.following import PlayerFollower, without_player
from bot.agents.objects.world_model import WorldModel
from bot.tracking.table import COLUMNS, POSITION, SIZE, TRACK, make_table
from tests.agents.objects.playing import random_play
from tests.agents.tiny_games import Gunner


class TwoPieces(Gunner):
    """A blue turret floats over the gun."""

    def draw(self):
        picture = super().draw()
        picture[2, 142:146, self.x - 2 : self.x + 2] = 250
        return picture


def test_a_player_in_two_pieces_gets_one_box():
    history, fit = random_play(TwoPieces(shot_speed=None), 500)
    assert np.median(fit.player.size, axis=0).tolist() == [8, 14]
    assert not len(without_player(history.objects[-1], fit.player.at(-1)))
    assert len(WorldModel.from_arrays(fit.model.arrays()).player.parts) == 1


def test_shots_are_no_part_of_the_player():
    assert not len(random_play(Gunner(), 500)[1].model.player.parts)


def test_a_shot_that_is_leaving_does_not_move_the_player():
    follower, row = PlayerFollower(), np.zeros((1, COLUMNS), np.float32)
    for x, top in [(50, 100), (52, 100), (54, 100), (56, 88), (58, 100)]:
        row[:, POSITION], row[:, SIZE], row[:, TRACK] = (x, (top + 110) / 2), (10, 110 - top), 1
        table = make_table(row, 160, 120)
        state = follower.follow(table, np.where(table[:, TRACK], 0, np.inf), table[:, TRACK] < 0, np.zeros(2))
        assert np.abs(state.position - (x, 105)).max() < 0.5
