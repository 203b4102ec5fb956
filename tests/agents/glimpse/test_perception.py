"""Finding the player, and learning from glimpses around it."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from bot.agents.algorithms import make_algorithm
from bot.agents.glimpse.features import PLAYER_NUMBERS, ZONES
from bot.agents.glimpse.mirror import Mirror
from bot.agents.policy import NetworkPolicy
from bot.agents.settings.resolve import resolve_settings
from bot.agents.training.trainer import Trainer
from bot.core.interfaces import Decision
from bot.core.segment import Segment
from bot.core.spec import ChoiceHead, GameSpec
from tests.agents.playing import Kept, demonstrate, mean_reward, play, train
from tests.agents.tiny_games import Chase


def watched(env, steps, change=lambda segment: segment, seed=0):
    rng = np.random.default_rng(0)
    trainer = Trainer(env.game_spec, resolve_settings(env.game_spec, None, None, {}), seed, "cpu")
    for segment in play(env, lambda _: Decision(rng.integers(3, size=1)), steps, 128):
        trainer.perception.locator_trainer.learn(change(segment))
    return trainer


def test_it_finds_the_dot_that_the_keys_move_and_not_the_brighter_one():
    env = Chase()
    trainer = watched(env, 800)
    glimpse = trainer.network.normaliser
    assert trainer.perception.locator_trainer.found
    assert not trainer.perception.locator_trainer.searching
    for seed in range(20):
        observation, _ = env.reset(seed=seed)
        place, _ = glimpse.locator(glimpse.frames(torch.tensor(observation[None, 1:])))
        np.testing.assert_allclose(place[0].detach(), (env.x, 17.5), atol=2)


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_a_dim_player_under_a_bright_swarm(seed):
    env, rng = Chase(), np.random.default_rng(seed)
    swarm = rng.uniform((0, 0), (10, 40), (12, 2))

    def draw():
        picture = np.zeros((1, 24, 40), np.uint8)
        swarm[:, 1] = (swarm[:, 1] + rng.normal(size=len(swarm))) % 40
        for y, x in swarm.astype(int):
            picture[0, y : y + 3, x : x + 3] = 255
        picture[0, 22:, round(env.x) - 1 : round(env.x) + 1] = 120
        return picture

    env.draw = draw
    glimpse = watched(env, 1024, seed=seed).network.normaliser
    observation, _ = env.reset(seed=0)
    place, _ = glimpse.locator(glimpse.frames(torch.tensor(observation[None, 1:])))
    np.testing.assert_allclose(place[0].detach(), (env.x, 23), atol=2)


@pytest.mark.parametrize("choices", [1, 3], ids=["one action", "actions that move nothing"])
def test_without_a_player_it_looks_at_the_middle(choices):
    rng = np.random.default_rng(1)
    trainer = watched(Chase(), 800, lambda each: replace(each, actions=rng.integers(choices, size=(len(each), 1))))
    assert not trainer.perception.locator_trainer.found
    assert all(np.isfinite(array).all() for array in trainer.weights().arrays.values())
    assert trainer.network.normaliser.locator(torch.zeros(1, 1, 24, 40))[0].tolist() == [[20, 12]]


def test_scenery_that_scrolls_is_not_taken_for_the_player():
    env = Chase()
    scenery = np.kron(np.random.default_rng(0).integers(2, size=(1, 12, 60)), np.full((2, 2), 255)).astype(np.uint8)
    env.draw = lambda: scenery[:, :, round(env.x) :][:, :, :40]
    assert not watched(env, 800).perception.locator_trainer.found


@pytest.mark.parametrize(("algo", "steps"), [("ppo", 2048), ("a2c", 1500), ("dqn", 1500)])
def test_each_rule_learns_from_glimpses(algo, steps):
    env = Chase()
    overrides = {"encoder": "glimpse", "gamma": 0.5, "warmup_steps": 600, "epsilon_steps": 1500, "target_every": 25}
    settings = resolve_settings(env.game_spec, algo, None, overrides)
    algorithm = make_algorithm(env.game_spec, settings, seed=0, device="cpu")
    list(train(env, settings, algorithm, steps))
    expert = np.concatenate([segment.rewards for segment in demonstrate(env, 400)]).mean()
    assert mean_reward(env, settings, algorithm.weights(), 400) > 0.7 * expert > 0.2

    resumed = make_algorithm(env.game_spec, settings, seed=1, device="cpu")
    resumed.restore(algorithm.weights(), algorithm.state())
    list(train(env, settings, resumed, 256))
    assert mean_reward(env, settings, resumed.weights(), 400) > 0.7 * expert
    attention = NetworkPolicy(env.game_spec, settings, resumed.weights()).explain(env.reset()[0]).attention
    assert attention[15:20].sum() > 0.5


def take_turns(env, person_first):
    """Random play that is in turn the agent's own and a demonstration."""
    rng = np.random.default_rng(0)
    for index, segment in enumerate(play(env, lambda _: Decision(rng.integers(3, size=1)), 800, 128)):
        yield replace(segment, demonstration=index % 2 != person_first)


@pytest.mark.parametrize("person_first", [False, True])
def test_glimpses_from_before_the_player_was_found_are_dropped_or_made_again(person_first):
    env, own, shown = Chase(), Kept(), Kept()
    perception = Trainer(env.game_spec, resolve_settings(env.game_spec, None, None, {}), 0, "cpu", True).perception
    for segment in take_turns(env, person_first):
        perception.encode_into(shown if segment.demonstration else own, segment)
    assert 0 < len(own) < len(shown) == sum(each.demonstration for each in take_turns(env, person_first))
    # Until it is found, the player's x is that of the middle of the view.
    assert all(segment.frames[:, -PLAYER_NUMBERS].any() for segment in own + shown)


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_a_rule_can_update_when_a_demonstration_has_emptied_its_buffer(algo):
    env = Chase()
    overrides = {"encoder": "glimpse", "warmup_steps": 1, "rollout_episodes": 1, "steps_per_update": 20}
    settings = resolve_settings(env.game_spec, algo, None, overrides)
    algorithm = make_algorithm(env.game_spec, settings, seed=0, device="cpu")
    for index, segment in enumerate(take_turns(env, False)):
        algorithm.add(replace(segment, demonstration=index > 0))
    assert algorithm.weights().arrays["normaliser.locator.found"]
    assert algorithm.update_due() == (algo == "dqn")
    assert algo == "ppo" or np.isfinite(algorithm.update()["loss"])


def test_a_clone_learns_from_glimpses():
    env = Chase()
    settings = resolve_settings(env.game_spec, "clone", None, {"encoder": "glimpse"}, offline=True)
    algorithm = make_algorithm(env.game_spec, settings, seed=0, device="cpu")
    for segment in demonstrate(env, 1200):
        algorithm.add(segment)
    for _ in range(200):
        algorithm.update()
    assert mean_reward(env, settings, algorithm.weights()) > 0.5


@pytest.mark.slow
def test_a_game_that_is_not_symmetrical_is_learnt_in_spite_of_the_mirror():
    env = Chase()
    step = env.step

    def paid_for_right(action):
        observation, _, *rest = step(action)
        return observation, float(action[0] == 2), *rest

    env.step = paid_for_right
    settings = resolve_settings(env.game_spec, None, None, {"gamma": 0.5})
    algorithm = make_algorithm(env.game_spec, settings, seed=0, device="cpu")
    list(train(env, settings, algorithm, 2048))
    assert mean_reward(env, settings, algorithm.weights(), greedy=False) > 0.9


@pytest.mark.parametrize(
    ("labels", "opposites"),
    [
        (("none", "left", "right"), [0, 2, 1]),
        (("space+a", "w", "d+space"), [2, 1, 0]),
        (("-5,0", "0,3", "5,0"), [2, 1, 0]),
        (("left", "right", "right+up"), [0, 1, 2]),
        (("left", "left", "right"), [0, 1, 2]),
        (("0", "1", "2"), [0, 1, 2]),
    ],
)
def test_a_mirror_swaps_choices_only_when_all_have_an_opposite(labels, opposites):
    spec = GameSpec((1, 16, 16), 1, (ChoiceHead("move", labels),))
    mirror, zeros = Mirror(spec), np.zeros(3, np.float32)
    glimpses = np.zeros((4, ZONES**2 + PLAYER_NUMBERS), np.float32)
    segment = Segment(glimpses, np.arange(3)[:, None], zeros, zeros, 0)
    assert mirror(segment).actions[:, 0].tolist() == opposites
    assert mirror.swaps_anything == (opposites != [0, 1, 2])
