"""The Q-function: what it learns beside the look-ahead, and when it is trusted."""

from contextlib import closing
from statistics import fmean

import numpy as np
import pytest

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.knowledge import Knowledge
from bot.agents.objects.memory import Memory
from bot.agents.objects.q_function.network import new_q_function
from bot.agents.objects.q_function.training import train_q_function
from bot.core.segment import Segment
from bot.envs.games import Game
from bot.tracking.table import COLUMNS, MAX_OBJECTS
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Fencer


def test_it_learns_the_range_of_a_blow_which_no_touch_explains():
    link = learn(Fencer(), 3500, epochs=1)
    assert fmean(link.rewards[-400:]) > 0.6  # 1 at best, and about 0.15 with the look-ahead alone
    assert Knowledge.from_arrays(link.algorithm.weights().arrays).q_function.trust > 0.5


@pytest.mark.parametrize("real", [True, False], ids=["real rewards", "rewards at random"])
def test_it_is_trusted_only_if_it_foresees_new_play(real):
    env, rng = Fencer(), np.random.default_rng(0)
    history, fit = random_play(env, 2000)
    if not real:
        shuffled = rng.permutation(len(history.rewards))
        fit = fit._replace(outcomes=type(fit.outcomes)(*(each[shuffled] for each in fit.outcomes)))
    actions = ActionSet(env.game_spec)
    q_function = new_q_function(actions, rng)
    for end in (1000, 1500, 2000):
        steps = np.arange(end)
        so_far = fit._replace(
            player=fit.player.at(steps), outcomes=type(fit.outcomes)(*(each[steps] for each in fit.outcomes))
        )
        q_function = train_q_function(q_function, history.part(steps), so_far, actions, steps >= end - 500, rng)
    assert q_function.trust == real


def test_it_is_not_trusted_for_foreseeing_what_touches_explain():
    with closing(Game("practice:catch").open()) as env:
        link = learn(env, 4000)
    q_function = Knowledge.from_arrays(link.algorithm.weights().arrays).q_function
    assert q_function.record[0] > 0.5 * q_function.record[1] > 0  # it does foresee
    assert q_function.trust == 0


def test_the_newest_steps_are_known_when_two_copies_of_a_game_take_turns():
    memory, objects = Memory(1, 10), np.zeros((3, MAX_OBJECTS + 1, COLUMNS))
    for turn, serial in enumerate((0, 100, 3, 103)):
        rewards, actions = np.full(3, turn, np.float32), np.zeros((3, 1), np.int64)
        memory.add(Segment(np.zeros((4, 1)), actions, rewards, rewards, 0, objects=objects, serial=serial))
    assert memory.history().rewards[memory.newest(6)].tolist() == [2, 2, 2, 3, 3, 3]
