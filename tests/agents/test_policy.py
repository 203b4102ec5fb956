import numpy as np
import pytest
import torch

from bot.agents.algorithms import make_algorithm
from bot.agents.device import choose_device
from bot.agents.policy import NetworkPolicy
from bot.agents.settings.resolve import resolve_settings
from bot.core.errors import UserError
from bot.core.spec import ChoiceHead, GameSpec, PointerHead
from tests.agents.tiny_games import TwoKeys

STATE = np.ones(4, np.float32)


def biased(algo, changes=None, **options):
    spec = TwoKeys().game_spec
    settings = resolve_settings(spec, algo, None, changes or {})
    weights = make_algorithm(spec, settings, seed=0, device="cpu").weights()
    weights.arrays["heads.0.bias"][:] = np.log([0.2, 0.8])
    return NetworkPolicy(spec, settings, weights, **options)


def share_of_second_choice(policy):
    return np.mean([policy.act(STATE).action[0] for _ in range(1000)])


def test_held_choices_last_longer_but_are_no_likelier():
    policy = biased("ppo")
    actions = np.array([policy.act(STATE, hold=4).action for _ in range(6000)])
    assert actions.mean(0) == pytest.approx([0.8, 0.5], abs=0.05)
    assert (np.diff(actions[:, 1]) != 0).mean() == pytest.approx(0.5 / 4, abs=0.02)


def test_actions_are_drawn_with_the_probabilities_that_are_reported():
    policy = biased("ppo")
    assert share_of_second_choice(policy) == pytest.approx(0.8, abs=0.04)
    assert policy.explain(STATE).probabilities["high"] == pytest.approx([0.2, 0.8])
    action, log_prob = policy.act(STATE)
    assert np.exp(log_prob) == pytest.approx([0.2, 0.8][action[0]] * 0.5)
    assert share_of_second_choice(biased("ppo", greedy=True)) == 1


@pytest.mark.parametrize(("training", "share"), [(True, 0.8), (False, 16 / 17)])
def test_the_temperature_sharpens_play_and_leaves_training_alone(training, share):
    policy = biased("ppo", {"play_temperature": 0.5}, training=training)
    assert share_of_second_choice(policy) == pytest.approx(share, abs=0.04)
    assert policy.explain(STATE).probabilities["high"][1] == pytest.approx(share)


def test_a_dqn_explores_in_training_and_hardly_in_play():
    assert share_of_second_choice(biased("dqn")) == pytest.approx(0.5, abs=0.05)
    assert 0.98 < share_of_second_choice(biased("dqn", training=False)) < 1
    assert share_of_second_choice(biased("dqn", greedy=True)) == 1


def test_acting_depends_only_on_the_seed():
    first, second = biased("ppo", seed=3), biased("ppo", seed=3)
    for _ in range(20):
        torch.rand(1), second.explain(STATE)
        assert list(first.act(STATE).action) == list(second.act(STATE).action)


def test_the_default_model_is_small_and_its_attention_starts_on_the_object():
    spec = GameSpec((1, 84, 84), 4, (ChoiceHead("move", ("a", "b")), PointerHead("aim", 32, 24)))
    settings = resolve_settings(spec, None, None, {})
    weights = make_algorithm(spec, settings, seed=0, device="cpu").weights()
    assert sum(array.nbytes for array in weights.arrays.values()) < 700_000
    observation = np.zeros(spec.observation_shape, np.uint8)
    observation[:, 8:16, 60:68] = 255
    insight = NetworkPolicy(spec, settings, weights).explain(observation)
    assert insight.attention.shape == (21, 21)
    assert insight.attention[1:5, 14:18].sum() > 0.5
    assert insight.probabilities["aim"].shape == (768,)


def test_devices():
    assert choose_device("CPU") == "cpu"
    with pytest.raises(UserError, match=r"--device.*cpu"):
        choose_device("cuda:99")
