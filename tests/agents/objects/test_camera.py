"""Games whose view follows the player."""

import numpy as np
import pytest

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.camera import keys_move_view
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Meadow, Prairie, Tower


class Conveyor(Prairie):
    """The view sways by itself."""

    def step(self, action):
        self.time = getattr(self, "time", 0) + 1
        return super().step([1 + self.time // 15 % 2, 0])


class Empty(Prairie):
    """The keys move the ground, on which there is nothing."""

    def draw(self):
        x, y = (self.camera / 2 % self.world).astype(int)
        return np.moveaxis(self.ground[y : y + 240, x : x + 240], -1, 0).copy()


@pytest.mark.parametrize("lag", [0, 0.7])
def test_it_gathers_coins_in_a_world_that_scrolls_past(lag):
    """Random play gathers about 1 in 1,000 steps."""
    link = learn(Prairie(lag), 2000, epochs=1)
    assert sum(link.rewards[-1000:]) > 25
    assert "which the view follows" in link.algorithm.knowledge.describe()


@pytest.mark.parametrize(("game", "follows"), [(Prairie, True), (Conveyor, False), (Meadow, False), (Tower, False)])
def test_a_view_follows_only_if_the_keys_move_it_to_and_fro(game, follows):
    env = game()
    assert keys_move_view(random_play(env, 400)[0], ActionSet(env.game_spec)) == follows


def test_with_no_player_in_the_middle_it_goes_back_to_the_usual_search():
    assert learn(Empty(), 300, epochs=1).algorithm.knowledge.view_follows
    assert not learn(Empty(), 1000, epochs=1).algorithm.knowledge.view_follows
