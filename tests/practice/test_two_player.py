import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from bot.practice.catalog import make_practice, make_two_player
from tests.practice import scores


def test_pettingzoo_accepts_pong():
    parallel_api_test(make_two_player("pong", {}), num_cycles=600)
    parallel_seed_test(lambda: make_two_player("pong", {}))


def test_the_left_player_against_the_script_is_the_single_player_game():
    double, single = make_two_player("pong", {}), make_practice("pong", {})
    assert double.game_spec == single.game_spec
    double.reset(seed=5)
    single.reset(seed=5)
    while double.agents:
        action = single.expert_action()
        results = double.step({"left": action, "right": double.scripted_action("right")})
        observation, *rest = single.step(action)
        assert np.array_equal(results[0]["left"], observation)
        assert [result["left"] for result in results[1:]] == rest
        assert results[1]["right"] == -results[1]["left"]


def test_each_player_sees_the_court_mirrored_with_itself_on_the_left():
    env = make_two_player("pong", {})
    env.reset(seed=0)
    for _ in range(4):
        observations, *_ = env.step({"left": np.array([1]), "right": np.array([2])})
    left, right = observations["left"][-1], observations["right"][-1]
    assert np.array_equal(left[:, 6:-6], right[:, ::-1][:, 6:-6])
    assert left[:42, 3].max() == right[42:, 3].max() > left[42:, 3].max()


@pytest.mark.parametrize(("player", "least", "most"), [(scores.random_player, 0.01, 0.1), (scores.late_expert, 0.6, 1)])
def test_the_script_beats_random_play_and_can_be_beaten(player, least, most):
    won, lost = np.sum([game.points for game in scores.finished_games("pong", {}, player(), 50)], axis=0)
    assert least <= won / (won + lost) <= most
