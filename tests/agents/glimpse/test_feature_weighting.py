"""Learning which zones matter, and blaming a move for a life that is taken late."""

import numpy as np
import pytest
import torch

from bot.agents.algorithms import make_algorithm
from bot.agents.glimpse.feature_weighting import FIT_EVERY, FeatureWeighting
from bot.agents.glimpse.features import PLAYER_NUMBERS, ZONES, Glimpse
from bot.agents.policy import NetworkPolicy
from bot.agents.settings.resolve import resolve_settings
from bot.core.segment import Segment
from tests.agents.playing import mean_reward, train
from tests.agents.tiny_games import Chase, Dodge


def emphasis_after(reward_of, symmetrical=False, change=lambda zones: None):
    """(planes, rows, columns), from random glimpses whose zones give the rewards."""
    rng, glimpse = np.random.default_rng(0), Glimpse(Chase().game_spec, "none", focus=True)
    focus = FeatureWeighting(glimpse, symmetrical)
    for _ in range(2):
        glimpses = rng.random((FIT_EVERY + 1, len(glimpse.mean)), np.float32)
        zones = glimpses[:-1, :-PLAYER_NUMBERS].reshape(FIT_EVERY, -1, ZONES, ZONES)
        change(zones)
        rewards = reward_of(zones)
        glimpse.steps.add_(FIT_EVERY)
        focus.add(Segment(glimpses, np.zeros((FIT_EVERY, 1), int), rewards, np.zeros(FIT_EVERY), 0))
    return glimpse.emphasis[:-PLAYER_NUMBERS].view(-1, ZONES, ZONES)


def test_the_zone_that_foretells_the_reward_is_heeded_most():
    emphasis = emphasis_after(lambda zones: zones[:, 2, 4, 9])
    assert emphasis[2, 4, 9] == emphasis.max() > 2
    assert emphasis.min() > 0


def test_a_mirror_gives_both_sides_the_same_emphasis():
    emphasis = emphasis_after(lambda zones: zones[:, 2, 4, 9], symmetrical=True)
    torch.testing.assert_close(emphasis, emphasis.flip(2), atol=1e-3, rtol=0)
    assert emphasis[2, 4, 3] > 2


def test_a_row_that_is_almost_always_empty_does_not_take_the_emphasis():
    def fill_only_now_and_then(zones):
        zones[:, :, 11] = 0
        zones[::128, 1, 11, 5] = 1

    emphasis = emphasis_after(lambda zones: zones[:, 2, 4, 9] - 50 * zones[:, 1, 11, 5], change=fill_only_now_and_then)
    assert emphasis[:, 11].max() < 1 < emphasis[:, 4].max()


@pytest.mark.parametrize("reward", [0, 1e30])
def test_rewards_that_cannot_be_fitted_leave_the_emphasis_even(reward):
    assert (emphasis_after(lambda zones: reward * zones[:, 0, 0, 0]) == 1).all()


@pytest.mark.slow
def test_it_learns_to_dodge_what_costs_a_life_after_a_pause():
    env = Dodge()
    settings = resolve_settings(env.game_spec, None, None, {"gamma": 0.8})
    algorithm = make_algorithm(env.game_spec, settings, seed=0, device="cpu")
    rewards = np.concatenate([segment.rewards for segment, _ in train(env, settings, algorithm, 4096)])
    assert rewards[:1000].mean() < -0.015
    assert mean_reward(env, settings, algorithm.weights(), 1000) > -0.005

    observation, _ = env.reset(seed=0)
    while env.hidden_for != env.pause - 2:
        observation, *_ = env.step([0])
    # A plain discount would leave 0.8 ** 18 of the loss.
    assert NetworkPolicy(env.game_spec, settings, algorithm.weights()).explain(observation).value < -0.4
