import random

import pytest

from bot.envs.profile_files import load_profile
from bot.envs.referee import Referee
from tests.toy import SIZE, Toy, draw

SCORE_CHANGE = '[[reward]]\nreader = "score"\n'


@pytest.fixture
def judge(tmp_path):
    """Each frame is a score, or the arguments of `draw`."""

    def judge(frames, extra=""):
        toy = Toy(tmp_path / str(random.random()), extra)
        (toy.folder / "own.py").write_text(
            "def pay(before, after, frame):\n"
            "    return frame.shape[2] * ((after['score'] or 0) > (before['score'] or 0))"
        )
        referee = Referee(load_profile(toy.path), SIZE)
        images = [draw(*frame) if isinstance(frame, tuple) else draw(frame) for frame in frames]
        return [referee.observe(image, 0, 0) for image in images]

    return judge


def rewards(ticks):
    return [tick.reward for tick in ticks]


def endings(ticks):
    return [(tick.ending, tick.score) for tick in ticks if tick.ending]


def test_by_default_each_rise_pays_one_a_frame_later(judge):
    assert rewards(judge([0, 0, 5, 5, 6, 7, 8, 8, 8])) == [0, 0, 0, 1, 0, 1, 1, 1, 0]


@pytest.mark.parametrize("bad", [9, 0, 400, None, (5, 0), (5, 3, "over"), (5, 3, "white"), (5, 3, "black")], ids=str)
def test_one_bad_frame_causes_no_reward_and_no_end(judge, bad):
    rules = '[episode]\nends_on_score_reset = true\nend_when = { reader = "lives", at_most = 0 }\n'
    terms = SCORE_CHANGE + '[[reward]]\nreader = "lives"\n[[reward]]\nscreen = "over"\n'
    for place in range(4):
        frames = [5] * 7
        frames[place + 1] = bad
        ticks = judge(frames, rules + terms)
        assert rewards(ticks) == [0] * 7
        assert endings(ticks) == []


def test_a_change_during_null_readings_is_paid_at_the_next_good_ones(judge):
    assert rewards(judge([1, 1, None, None, 4, 4], SCORE_CHANGE)) == [0, 0, 0, 0, 0, 3]


def test_terms_are_clipped_then_weighted_and_add_up(judge):
    terms = SCORE_CHANGE + "clip = 2\nweight = 0.5\n[[reward]]\nstep = true\nweight = -0.25\n"
    assert rewards(judge([20, 20, 30, 30, 29, 29], terms)) == [0, -0.25, -0.25, 0.75, -0.25, -0.75]


def test_a_function_can_give_the_reward(judge):
    assert rewards(judge([1, 1, 1, 2, 2], '[[reward]]\ncall = "own.py:pay"\n'))[3:] == [0, 3]


def test_game_over_ends_the_episode_once_and_the_new_score_is_no_fall(judge):
    over = (8, 3, "over")
    ticks = judge(
        [7, 7, 8, over, over, over, 0, 0, 0, 1, 1], SCORE_CHANGE + '[[reward]]\nscreen = "over"\nweight = -5\n'
    )
    assert endings(ticks) == [("terminated", 8)]
    assert [tick.role for tick in ticks[4:9]] == ["step", "between", "between", "start", "step"]
    assert [reward for reward in rewards(ticks) if reward] == [1, -5, 1]


@pytest.mark.parametrize("shown", [None, 0])
def test_the_last_point_counts_when_game_over_hides_or_clears_the_score(judge, shown):
    ticks = judge([7, 7, 8, (shown, 3, "over"), (shown, 3, "over")], SCORE_CHANGE)
    assert endings(ticks) == [("terminated", 8)]
    assert sum(rewards(ticks)) == 1


def test_a_pause_screen_is_between_the_steps_of_one_episode(judge):
    pause = (3, 3, "pause")
    ticks = judge([3, 3, pause, pause, pause, 3, 3, 4, 4])
    assert [tick.role for tick in ticks].count("start") == 1
    assert [tick.role for tick in ticks[3:7]] == ["between", "between", "between", "step"]
    assert sum(rewards(ticks)) == 1


def test_a_time_limit_truncates(judge):
    assert endings(judge([1] * 5, "[episode]\nmax_steps = 3\n")) == [("truncated", 1)]


def test_end_when_holds_the_next_episode_back_until_it_is_false(judge):
    rule = '[episode]\nend_when = { reader = "lives", at_most = 0 }\n'
    ticks = judge([(2, 1), (2, 1), (2, 0), (2, 0), (2, 0), (2, 0), (0, 3), (0, 3)], rule)
    assert endings(ticks) == [("terminated", 2)]
    assert [tick.role for tick in ticks[4:]] == ["between", "between", "between", "start"]


def test_a_score_reset_ends_the_episode_but_a_penalty_does_not(judge):
    ticks = judge([10, 10, 9, 9, 0, 0, 0], "[episode]\nends_on_score_reset = true\n" + SCORE_CHANGE)
    assert endings(ticks) == [("terminated", 9)]
    assert sum(rewards(ticks)) == -1


def test_an_old_score_that_lingers_makes_no_second_episode(judge):
    over = (6, 3, "over")
    frames = [6, 6, over, over, 6, 6, 6, 6, 0, 0, 1, 1]
    ticks = judge(frames, "[episode]\nends_on_score_reset = true\n" + SCORE_CHANGE)
    assert endings(ticks) == [("terminated", 6)]
    assert sum(rewards(ticks)) == 1


def test_the_rewards_add_up_to_the_score_whatever_single_frames_are_spoilt(judge):
    chance = random.Random(1)
    frames, score = [0, 0, 0], 0
    for _ in range(60):
        score += chance.choice([0, 1, 30])
        frames += [score, score, chance.choice([score, None, 0, 99999, (0, 0, "white"), (score, 3, "over")]), score]
    ticks = judge(frames, SCORE_CHANGE)
    assert sum(rewards(ticks)) == score
    assert min(rewards(ticks)) == 0
