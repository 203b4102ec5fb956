"""Learning on a device other than the CPU."""

import numpy as np
import pytest
import torch

from bot.agents import device_trial
from bot.agents.algorithms import make_algorithm
from bot.agents.device import accelerators
from bot.agents.settings.resolve import resolve_settings
from bot.cli.doctor import _try_torch
from tests.agents.stand_in_device import stand_in_device
from tests.agents.tiny_games import Chase, Dial, Spot, TwoKeys

SMALL = {"rollout_steps": 16, "epochs": 1, "batch_size": 16}


@pytest.fixture
def stand_in():
    with stand_in_device() as name:
        yield name


@pytest.fixture(params=["stand-in", *accelerators()[:1]])
def device(request):
    """The stand-in, and a real GPU where there is one."""
    return request.getfixturevalue("stand_in") if request.param == "stand-in" else request.param


def test_the_stand_in_keeps_a_gpus_rules(stand_in):
    ones = torch.ones(2, device=stand_in)
    assert (ones + ones).cpu().tolist() == [2, 2]
    for mistake in (lambda: ones + torch.ones(2), ones.numpy, ones.double):
        with pytest.raises((RuntimeError, TypeError)):
            mistake()


def settings_for(env, algo):
    return resolve_settings(env.game_spec, algo, None, SMALL, offline=algo == "clone")


@pytest.mark.parametrize(
    ("game", "algo"),
    [(Spot, "ppo"), (Spot, "a2c"), (Spot, "dqn"), (Spot, "clone"), (Chase, "ppo"), (Dial, "ppo"), (TwoKeys, "dqn")],
)
def test_an_update_changes_the_weights_and_resumes_on_the_device(device, game, algo):
    env = game()
    spec, settings = env.game_spec, settings_for(env, algo)
    algorithm, resumed = (make_algorithm(spec, settings, seed=0, device=device) for _ in range(2))
    before = algorithm.weights().arrays
    for each in (algorithm, resumed):
        each.add(device_trial._noise(spec, np.random.default_rng(0), 0, algo == "clone"))
        each.update()
        resumed.restore(algorithm.weights(), algorithm.state())
    after = algorithm.weights().arrays
    assert any(name.startswith("adam.") for name in algorithm.state().arrays)
    assert sum(not np.array_equal(before[name], after[name]) for name in before) > 2
    assert all(np.isfinite(array).all() for array in after.values())


def test_a_device_that_cannot_learn_is_passed_over_and_doctor_says_so(monkeypatch):
    monkeypatch.setattr(device_trial, "accelerators", lambda: ["meta"])  # it has shapes, and no numbers
    choice = device_trial.fastest_device(TwoKeys().game_spec, settings_for(TwoKeys(), "ppo"))
    assert choice.device == "cpu" and "an update failed on meta" in choice.reason
    diagnosis = _try_torch()
    assert diagnosis.status == "warning" and "an update failed on meta" in diagnosis.detail


@pytest.mark.parametrize(("seconds", "chosen"), [(0.02, "cuda"), (0.099, "cpu"), (0.3, "cpu")])
def test_auto_takes_an_accelerator_only_if_it_is_clearly_faster(monkeypatch, seconds, chosen):
    monkeypatch.setattr(device_trial, "accelerators", lambda: ["cuda"])
    monkeypatch.setattr(device_trial, "time_update", lambda spec, settings, device: 0.1 if device == "cpu" else seconds)
    choice = device_trial.fastest_device(TwoKeys().game_spec, settings_for(TwoKeys(), "ppo"))
    assert choice.device == chosen and "100 ms on the CPU" in choice.reason


@pytest.mark.parametrize(("game", "algo"), [(Spot, "clone"), (Chase, "ppo"), (Dial, "a2c"), (TwoKeys, "dqn")])
def test_the_trial_suits_every_rule(game, algo):
    assert device_trial.time_update(game().game_spec, settings_for(game(), algo), "cpu") > 0
