import subprocess
import sys

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from bot.core.errors import UserError
from bot.practice.catalog import NAMES, make_practice, make_two_player
from tests.practice import scores
from tests.practice.scores import OTHER_VIEWS, VARIANTS


def test_every_game_is_measured():
    assert {name for name, _ in VARIANTS} == set(NAMES)


@pytest.mark.parametrize(("name", "options"), VARIANTS + OTHER_VIEWS)
def test_gymnasium_accepts_the_game(name, options):
    check_env(make_practice(name, options), skip_render_check=True)


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_the_expert_beats_random_play_and_every_constant_action(name, options):
    rival = max(
        scores.mean_score(name, options, scores.random_player(), 20),
        scores.best_constant_score(name, options, 1 if name == "beacon" else 20),
        1,
    )
    assert scores.mean_score(name, options, scores.expert, 10) >= 3 * rival
    assert scores.mean_score(name, options, scores.late_expert(), 10) >= 3 * rival


def play_as_expert(env, seed):
    observations, rewards = [env.reset(seed=seed)[0]], []
    while True:
        observation, reward, terminated, truncated, info = env.step(env.expert_action())
        observations.append(observation)
        rewards.append(reward)
        if terminated or truncated:
            return np.array(observations), rewards, (terminated, truncated), info["score"]


@pytest.mark.parametrize("name", NAMES)
def test_an_episode_is_short_repeatable_and_ends_one_way(name):
    env = make_practice(name, {})
    observations, rewards, ending, score = play_as_expert(env, seed=3)
    assert 10 <= len(rewards) / env.game.rate <= 30
    assert ending == ((False, True) if name in ("beacon", "jumper") else (True, False))
    assert score == sum(rewards) or not env.game.score_is_return
    assert np.array_equal(observations, play_as_expert(env, seed=3)[0])
    assert not np.array_equal(observations, play_as_expert(env, seed=4)[0])


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_the_picture_keeps_changing_for_an_idle_player(name, options):
    game = scores.new_game(name, **options)
    frame, changed_at = game.frame(), 0
    while not game.ended:
        game.step(0)
        if not np.array_equal(frame, frame := game.frame()):
            changed_at = game.steps
        assert (game.steps - changed_at) / game.rate < 5


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cach", {}, "Did you mean 'catch'"),
        ("catch", {"ball": 3}, "Did you mean 'balls'"),
        ("catch", {"balls": 0}, "balls: .* greater than or equal to 1"),
        ("beacon", {"mode": "goto"}, "'go-to' or 'attack'"),
        ("jumper", {"rotate": 45}, "multiple of 90"),
        ("pong", {"speed": 2}, "no such setting"),
    ],
)
def test_a_mistake_is_explained(name, options, message):
    with pytest.raises(UserError, match=message):
        make_practice(name, options)


def test_only_pong_has_two_players():
    with pytest.raises(UserError, match="Only 'pong'"):
        make_two_player("catch", {})


def test_only_the_window_imports_pygame():
    code = "import sys, bot.practice.catalog, bot.practice.profile; sys.exit('pygame' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
