import math

import numpy as np
import pytest

from bot.practice import beacon, catch, jumper
from tests.practice.scores import mean_score, new_game, random_player


def test_the_paddle_obeys_a_step_late():
    game = new_game("catch")
    start = game.paddle
    game.step(2)
    assert game.paddle == start
    game.step(0)
    assert game.paddle == start + catch.PADDLE_SPEED


def test_random_play_catches_about_a_quarter():
    assert 0.2 < mean_score("catch", {}, random_player(), 50) / 20 < 0.3


def test_a_light_pays_at_once_and_only_once():
    game = new_game("reaction")
    side = game.lit
    assert [game.step(side), game.step(side)] == [1, 0]


@pytest.mark.parametrize("pattern", [(1, 2), (1, 1, 2, 2), (0, 1, 2), (1, 1, 1, 1, 2, 2, 2, 2)])
def test_mashing_keys_earns_nothing(pattern):
    assert abs(mean_score("reaction", {}, lambda game: pattern[game.steps % len(pattern)], 40)) < 4


def test_always_firing_loses():
    assert mean_score("gallery", {}, lambda _: 1, 5) < -25


def test_an_attack_on_an_empty_cell_does_nothing():
    game = new_game("beacon", mode="attack")
    game.goals = [beacon.Piece(10, 10)]
    assert game.step(0) == 0
    assert game.goals == [beacon.Piece(10, 11, beacon.ENEMY_HEALTH)]
    assert game.step(11 * beacon.GRID + 10) == 1
    assert game.goals == [beacon.Piece(10, 12, beacon.ENEMY_HEALTH - 1)]


@pytest.mark.parametrize(("mode", "plane"), [("go-to", 1), ("attack", 0)])
def test_the_expert_points_at_the_lowest_thing_on_its_plane(mode, plane):
    game = new_game("beacon", mode=mode, view="planes")
    cells = game.frame()[plane]
    row, column = divmod(game.expert(), beacon.GRID)
    assert cells[row, column] == 255
    assert np.flatnonzero(cells.any(axis=1))[-1] == row + beacon.REACH


def falling_jumper(reward_type, platform):
    """Two platforms up already, and about to reach the third, at x = 40."""
    game = new_game("jumper", reward=reward_type)
    game.platforms[3] = platform
    game.score, game.height, game.speed = 2, 3 * jumper.GAP + 1, -2
    return game


@pytest.mark.parametrize(
    ("platform", "rewards", "score", "over"),
    [
        (jumper.Platform(40), (3, 3, 3), 3, False),
        (jumper.Platform(70), (0, -1, -1), 2, False),
        (jumper.Platform(40, spring=True), (3, 3, 6), 3, False),
        (jumper.Platform(70, monster_x=40), (-2, -2, -4), 2, True),
    ],
    ids=["platform", "air", "spring", "monster"],
)
def test_the_four_reward_types(platform, rewards, score, over):
    for reward_type, expected in enumerate([*rewards, rewards[2] + math.log(score)], start=1):
        game = falling_jumper(reward_type, platform)
        assert (game.step(0), game.score, game.over) == (pytest.approx(expected), score, over)


def test_a_stuck_jumper_loses():
    game = new_game("jumper")
    game.platforms[1] = jumper.Platform(70)
    rewards = [game.step(0) for _ in range(jumper.STUCK_STEPS)]
    assert game.over
    assert rewards == [0] * (jumper.STUCK_STEPS - 1) + [-2]


def test_jumper_frames_turn_clockwise():
    upright, turned = (new_game("jumper", color=True, rotate=degrees).frame() for degrees in (0, 90))
    assert upright.shape == (3, 80, 80)
    assert np.array_equal(turned[:, :, ::-1], upright.transpose(0, 2, 1))
