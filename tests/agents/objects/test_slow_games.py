"""Games that move far less often than the agent acts."""

import numpy as np
import pytest

from bot.agents.objects.slow_games import first_steps, longest_wait, merged
from bot.agents.objects.world_model import WorldModel
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Meadow, SlowSnake


def test_it_grows_a_snake_that_moves_once_in_five_steps():
    link = learn(SlowSnake(), 3000, epochs=1)  # later scores depend on how long the snake has grown
    assert sum(link.rewards[-2000:]) > 12
    assert WorldModel.from_arrays(link.algorithm.knowledge.model.arrays()).longest_wait == 5


def test_merged_steps_keep_every_reward_and_the_end_of_every_game():
    history, _ = random_play(SlowSnake(), 1500)
    history = history._replace(rewards=np.random.default_rng(0).random(1500))
    moves = merged(history, first_steps(history, longest_wait(history)))
    assert len(moves.rewards) == pytest.approx(300, abs=15)
    assert moves.rewards.sum() == pytest.approx(history.rewards.sum())
    assert moves.terminated.sum() == history.terminated.sum() > 0


def test_a_still_picture_is_no_slow_game_if_it_only_waits_for_the_player():
    class Hopper(Meadow):
        def step(self, action):
            self.place = np.clip(self.place + np.take((0, -8, 8), action), 6, 234)
            return super().step(action)

    rng = np.random.default_rng(0)
    history, _ = random_play(Hopper(), 800, lambda _: rng.integers(3, size=2) * (rng.random() < 0.25))
    assert longest_wait(history) == 0
