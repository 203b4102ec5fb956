"""Learning what hurts, and practising dodges in imagination."""

import numpy as np
import pytest
import torch

from bot.agents.algorithms import make_algorithm
from bot.agents.glimpse.collision_model import hits_among
from bot.agents.glimpse.rehearsal import can_rehearse, risks_of
from bot.agents.settings.resolve import resolve_settings
from bot.agents.training.trainer import Trainer
from bot.core.interfaces import Decision
from bot.core.spec import ChoiceHead, GameSpec
from tests.agents.playing import Kept, mean_reward, play, train
from tests.agents.tiny_games import Hail

nan = np.nan


@pytest.mark.parametrize(
    ("looks", "losses", "expected"),
    [
        ("####", "..x", [0, 0, 1]),
        ("##   ##", "...x..", [0, 1, nan, nan, nan, 0]),
        ("##   ##", "......", [0, 0, nan, nan, nan, 0]),
        ("  ##", "x..", [nan, nan, 0]),
        ("##  ", "...", [0, nan, nan]),
        ("#" + " " * 30, "." * 30, [1] + [nan] * 29),
        ("   ", ".x", [nan, nan]),
    ],
    ids=["at once", "after a pause", "harmless", "earlier", "too soon to tell", "long gone", "never there"],
)
def test_a_loss_is_blamed_on_the_last_step_that_showed_the_player(looks, losses, expected):
    hits = hits_among(np.array(list(looks)) == "#", np.array(list(losses)) == "x")
    np.testing.assert_array_equal(hits, expected)


def test_risks_match_worked_values():
    chances = torch.zeros(2, 1, 4)
    chances[1, 0, :2] = 1  # the second step ends badly in the two places on the left
    risks = risks_of(chances, torch.tensor([[0.0, 0], [-1, 0], [1, 0]]))[:, :, 0]
    torch.testing.assert_close(risks[1], torch.tensor([[1.0, 1, 0, 0], [1, 1, 1, 0], [1, 0, 0, 0]]))
    # Half the best choice's risk and half the mean, discounted.
    torch.testing.assert_close(risks[0, 0], 0.9 * torch.tensor([1, 1 / 3, 1 / 6, 0]))


def test_too_many_actions_are_not_rehearsed():
    heads = [ChoiceHead(name, ("none", "a", "b")) for name in "wxyz"]
    assert can_rehearse(GameSpec((1, 8, 8), 1, tuple(heads[:3])))
    assert not can_rehearse(GameSpec((1, 8, 8), 1, tuple(heads)))


def watching_random_play(env, steps=1536):
    rng, spec = np.random.default_rng(0), env.game_spec
    trainer = Trainer(spec, resolve_settings(spec, None, None, {}), 0, "cpu", on_policy=True)
    for segment in play(env, lambda _: Decision(rng.integers(spec.sizes)), steps, 128):
        trainer.perception.encode_into(Kept(), segment)
    return trainer, trainer.perception.rehearsal


@pytest.mark.parametrize(
    "roams", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["along a row", "up and down too"]
)
def test_imagination_alone_teaches_dodging(roams):
    env = Hail(roams)
    trainer, rehearsal = watching_random_play(env)
    assert rehearsal.ready
    settings = resolve_settings(env.game_spec, None, None, {})
    untaught = mean_reward(env, settings, trainer.weights(), 1000, greedy=False)
    for _ in range(200):
        rehearsal.loss(trainer.network).backward()
        trainer.step()
    assert untaught < -0.01
    assert mean_reward(env, settings, trainer.weights(), 1000) > untaught / 3


def test_a_cost_for_each_step_is_not_taken_for_a_hit():
    env = Hail()
    step = env.step
    env.step = lambda action: (step(action)[0], -0.01, False, False, {})
    trainer, rehearsal = watching_random_play(env, 768)
    assert trainer.perception.locator_trainer.found
    assert rehearsal.collisions.hit_count == 0


def test_losses_that_nothing_nearby_foretells_are_not_rehearsed():
    env = Hail()
    env.is_hit = lambda: env.np_random.random() < 0.03
    _, rehearsal = watching_random_play(env, 1024)
    assert rehearsal.player.obeys
    assert rehearsal.collisions.hit_count > 10
    assert not rehearsal.ready


def test_a_player_with_much_momentum_is_not_rehearsed():
    env = Hail(momentum=0.85)
    trainer, rehearsal = watching_random_play(env, 1024)
    assert trainer.perception.locator_trainer.found
    assert not rehearsal.player.obeys


@pytest.mark.slow
def test_ppo_rehearses_and_a_resumed_run_still_knows_what_hurts():
    env = Hail()
    settings = resolve_settings(env.game_spec, None, None, {})
    first, resumed = (make_algorithm(env.game_spec, settings, seed=0, device="cpu") for _ in range(2))
    assert "rehearsal_loss" in list(train(env, settings, first, 1536))[-1][1]
    resumed.restore(first.weights(), first.state())
    assert "rehearsal_loss" in list(train(env, settings, resumed, 384))[-1][1]
