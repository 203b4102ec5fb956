import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from bot.core.errors import UserError
from bot.envs.games import Game
from bot.envs.gym_env import GymEnv
from tests.command import screenbot

VECTOR, CHOICE = spaces.Box(-1, 1, (2,)), spaces.Discrete(2)


class Given(gymnasium.Env):
    def __init__(self, observations=VECTOR, actions=CHOICE, observation=None, reward=0):
        self.observation_space, self.action_space = observations, actions
        self.observation, self.reward = observations.sample() if observation is None else observation, reward

    def reset(self, *, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.action = action
        return self.observation, self.reward, False, False, {}


@pytest.mark.parametrize(
    ("space", "shape"),
    [
        (spaces.Box(0, 255, (210, 160, 3), np.uint8), (4, 84, 84)),
        (spaces.Box(0, 255, (3, 210, 160), np.uint8), (4, 84, 84)),
        (spaces.Box(0, 255, (32, 48, 3), np.uint8), (12, 32, 48)),
        (spaces.Box(-1, 1, (20, 20)), (4, 20, 20)),
        (spaces.Box(0, 9, (7, 7, 3), np.uint8), (147,)),
        (spaces.Box(-np.inf, np.inf, (), np.float64), (1,)),
        (spaces.Discrete(5), (5,)),
        (spaces.Dict(a=VECTOR, b=spaces.Tuple([CHOICE, CHOICE])), (6,)),
    ],
)
def test_observations_become_frames(space, shape):
    env = GymEnv(Given(space), "given")
    for observation in (env.reset()[0], env.step(np.array([0]))[0]):
        assert observation.shape == shape and env.observation_space.contains(observation)


def test_a_picture_is_scaled_by_its_bounds_and_keeps_its_way_up():
    picture = np.full((20, 30), -1, np.float32)
    picture[2, 25] = 1
    frame = GymEnv(Given(spaces.Box(-1, 1, (20, 30)), observation=picture), "given").reset()[0][-1]
    assert frame[2, 25] == frame.sum() == 255


@pytest.mark.parametrize(
    ("space", "ours", "theirs"),
    [
        (spaces.Discrete(3, start=-1), [0], -1),
        (spaces.MultiDiscrete([[2, 3]], start=[[5, 0]]), [1, 2], [[6, 2]]),
        (spaces.MultiBinary(2), [0, 1], [0, 1]),
        (spaces.Box(-2, 2, (2, 1)), [0.5, 7.0], [[0.5], [2]]),
        (spaces.Box(0, np.inf, (2,)), [-1.0, 7.0], [0, 7]),
        (spaces.Box(0, 5, (2,), np.uint8), [-1.0, 2.9], [0, 3]),
    ],
)
def test_actions_arrive_inside_their_space(space, ours, theirs):
    given = Given(actions=space)
    env = GymEnv(given, "given")
    env.reset()
    env.step(np.array(ours))
    assert np.array(given.action).tolist() == theirs
    json.dumps(env.game_spec.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (Given(observation=[0, np.nan]), "observation with nan at index 1"),
        (Given(observation=[1e300, 0]), "observation with inf at index 0"),
        (Given(spaces.Box(0, 1, (20, 20)), observation=np.full((20, 20), np.nan)), "observation with nan"),
        (Given(observation=[0, 0, 0]), r"shape \(3,\), but its observation_space"),
        (Given(reward=np.nan), "reward of nan"),
        (Given(reward=None), "reward of None"),
        (Given(reward=[1, 2]), "one finite number"),
        (Given(spaces.Sequence(CHOICE)), "observations of Sequence.*Wrap it"),
        (Given(spaces.Dict(picture=spaces.Box(0, 255, (210, 160, 3), np.uint8))), "one image"),
        (Given(actions=spaces.Tuple([CHOICE, VECTOR])), "actions of Tuple.*Wrap it"),
    ],
)
def test_what_cannot_be_learnt_from_gets_a_message(given, message):
    with pytest.raises(UserError, match=message):
        env = GymEnv(given, "given")
        env.reset()
        env.step(np.array([0]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gym:CartPol-v1"], "CartPole"),
        (["gym:no_such_module:Game-v0"], "no_such_module"),
        (["gym:"], "gym:"),
        (["gym:CartPole-v1", "--set", "game.gravity=1"], "gravity"),
        (["gym:Pendulum-v1", "--algo", "dqn"], "Use --algo ppo or --algo a2c"),
        (["gym:CartPole-v1", "--opponent", "self"], "two-player"),
    ],
)
def test_mistakes_are_refused_before_anything_starts(capsys, monkeypatch, arguments, message):
    status, _, error = screenbot(capsys, monkeypatch, "train", *arguments)
    assert status == 2 and message in error
    assert not list(Path().iterdir())


OWN_GAME = """
import gymnasium
class Match(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.MultiDiscrete([2, 3], start=[0, 4])
    def __init__(self, broken=False):
        self.broken = broken
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        print("a new game")
        self.shown = int(self.np_random.integers(2))
        return self.shown, {}
    def step(self, action):
        return 0, (list(action) == [self.shown, 6 - self.shown]) / (not self.broken), True, False, {}
gymnasium.register("Match-v0", Match)
"""


def test_a_persons_own_module_is_learnt_and_blamed(capsys, monkeypatch):
    Path("own_game.py").write_text(OWN_GAME)
    monkeypatch.setattr(sys, "path", list(sys.path))
    game = ("gym:own_game:Match-v0", "--seed", 0, "--json")
    assert screenbot(capsys, monkeypatch, "train", *game, "--steps", 512, "--set", "rollout_steps=64")[0] == 0
    _, printed, _ = screenbot(capsys, monkeypatch, "play", *game, "--episodes", 20, "--greedy")
    assert json.loads(printed)["scores"] == [1] * 20
    status, _, error = screenbot(capsys, monkeypatch, "play", *game, "--set", "game.broken=true")
    assert status == 2 and "ZeroDivisionError in own_game.py, line 14" in error


def test_atari_games_skip_frames_as_asked():
    pytest.importorskip("ale_py")
    env = Game("gym:ALE/Pong-v5", {"frameskip": 3, "repeat_action_probability": 0}).open()
    env.reset(seed=0)
    ale = env._env.unwrapped.ale
    before = ale.getEpisodeFrameNumber()
    observation = env.step(np.array([0]))[0]
    assert (ale.getEpisodeFrameNumber() - before, ale.getFloat("repeat_action_probability")) == (3, 0)
    assert observation.shape == (4, 84, 84) and observation.std() > 0
