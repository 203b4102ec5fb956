import random
import tomllib

import numpy as np
import pytest

from bot.envs.profile import Profile
from bot.envs.profile_files import load_profile
from bot.envs.profile_format import ProfileFile
from bot.envs.referee import Referee
from tests.toy import SIZE, Toy, draw

SCORE_CHANGE = '[[reward]]\nreader = "score"\n'
END = "[[reward]]\nend = true\nweight = -5\n"
NO_PLAYING = ('[screens.playing]\nrect = [0, 182, 120, 18]\nimages = ["s1.png"]\n', "")
MENU_ENDS = ('images = ["menu.png"]', 'images = ["menu.png"]\nends_episode = true')
MENU = (None, 0, "menu")


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """Each frame is a score, the arguments of `draw`, or a picture. `edits` change the profile's text."""
    toy = Toy(tmp_path_factory.mktemp("referee"))
    (toy.folder / "own.py").write_text(
        "def pay(before, after, frame):\n    return frame.shape[2] * ((after['score'] or 0) > (before['score'] or 0))"
    )
    toy.edit(', { wait_for = "playing" }', "")
    plain, text = load_profile(toy.path), toy.path.read_text()

    class Learnt(Profile):
        def _learn_reader(self, name, table):
            return plain.readers[name]

    def judge(frames, extra="", edits=()):
        edited = text
        for old, new in edits:
            assert old in edited
            edited = edited.replace(old, new)
        tables = ProfileFile.model_validate(tomllib.loads(edited + extra))
        referee = Referee(Learnt(tables, plain.files, "toy", toy.folder), SIZE)
        images = [f if isinstance(f, np.ndarray) else draw(*f) if isinstance(f, tuple) else draw(f) for f in frames]
        ticks, judge.losses = [], []
        for image in images:
            ticks.append(referee.observe(image, 0, 0))
            judge.losses.append(referee.life_lost)
        return ticks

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


def paid_at(ticks):
    return [index for index, tick in enumerate(ticks) if tick.reward]


@pytest.mark.parametrize("terms", ["", SCORE_CHANGE + "clip = 1\n"])
def test_a_gain_that_counts_up_pays_once_at_its_start(judge, terms):
    ticks = judge([0, 0, 18, 56, 85, 100, 100, 100, 100, 104, 140, 140, None, None, 190, 200, 200, 200], terms)
    assert paid_at(ticks) == [3, 10]
    assert sum(rewards(ticks)) == 2


def test_without_a_clip_a_count_pays_its_whole_size(judge):
    assert sum(rewards(judge([0, 0, 18, 56, 85, 100, 100], SCORE_CHANGE))) == 100


def test_in_a_game_whose_score_jumps_gains_in_a_row_each_pay(judge):
    assert sum(rewards(judge([0, 0, 50, 50, 50, 100, 150, 200, 250, 250]))) == 5


def test_a_score_that_rises_with_time_goes_on_paying(judge):
    assert rewards(judge(range(0, 1000, 7)))[-40:] == [1] * 40


@pytest.mark.parametrize("points_a_frame", [0.4, 0.67, 0.75, 0.9])
def test_so_does_one_that_skips_frames_in_short_games(judge, points_a_frame):
    scores = [int(frame * points_a_frame) for frame in range(40)]
    ticks = judge([*scores, *[(scores[-1], 3, "over")] * 4] * 15)
    assert sum(rewards(ticks)) > 0.8 * 15 * scores[-1]


@pytest.mark.parametrize(("setting", "payments"), [("true", 1), ("false", 4)])
def test_the_profile_can_say_whether_a_number_counts_up(judge, setting, payments):
    edit = ("[readers.score]", f"[readers.score]\ncounts_up = {setting}")
    assert sum(rewards(judge([0, 0, 1, 20, 40, 60, 60], edits=[edit]))) == payments


def test_the_episode_ends_with_the_settled_score(judge):
    frames = [0, 0, 20, 40, *((score, 3, "over") for score in (60, 70, 80, 90, 100, 100, 100))]
    ticks = judge(frames, SCORE_CHANGE + END)
    assert endings(ticks) == [("terminated", 100)]
    assert sum(rewards(ticks)) == 100 - 5
    assert [tick.role for tick in ticks].count("step") == 5


@pytest.mark.parametrize("rule", ["", "[episode]\nends_on_score_reset = true\n"])
def test_a_score_that_rolls_over_goes_on_rising(judge, rule):
    frames = [score % 1000 for score in range(810, 1261, 90) for _ in range(3)]
    ticks = judge([*frames, *[(260, 3, "over")] * 2], rule + SCORE_CHANGE)
    assert [reward for reward in rewards(ticks) if reward] == [90] * 5
    assert endings(ticks) == [("terminated", 1260)]


def test_a_fall_that_no_gain_explains_is_no_rollover(judge):
    assert sum(rewards(judge([900, 900, 910, 910, 910, 80, 80], SCORE_CHANGE))) == -820


@pytest.mark.parametrize("last", [[(4, 3, "over")] * 2, [(4, 3, "menu")] * 2, [0, 0]])
def test_one_term_pays_for_any_end_of_a_game(judge, last):
    assert sum(rewards(judge([4, 4, 4, *last], "[episode]\nends_on_score_reset = true\n" + END, [MENU_ENDS]))) == -5


def test_a_time_limit_is_not_the_end_of_a_game(judge):
    assert not any(rewards(judge([1] * 5, "[episode]\nmax_steps = 3\n" + END)))


def test_a_lost_life_is_reported_even_if_a_gain_cancels_its_cost(judge):
    ticks = judge([5, 5, (6, 2), (6, 2), (6, 2), (4, 2), (4, 2)], SCORE_CHANGE + '[[reward]]\nreader = "lives"\n')
    assert rewards(ticks)[3] == 0
    assert judge.losses == [False, False, False, True, False, False, False]


def game(score):
    return [0, 0, 0, score, score, score, *[(score, 3, "over")] * 3]


INTERLUDES = {
    "fade": [(draw(8) * share).astype(np.uint8) for share in (0.9, 0.7, 0.5, 0.3, 0.1, 0)],
    "unknown screen": [(None, 0, "unknown")] * 100,
    "old playfield": [8] * 10,
}


@pytest.mark.parametrize("interlude", INTERLUDES)
def test_what_lies_between_game_over_and_the_title_is_no_game(judge, interlude):
    frames = [*game(8), *INTERLUDES[interlude], MENU, MENU, MENU, *game(3)]
    ticks = judge(frames, SCORE_CHANGE + END, [NO_PLAYING, MENU_ENDS])
    assert endings(ticks) == [("terminated", 8), ("terminated", 3)]
    assert [reward for reward in rewards(ticks) if reward] == [8, -5, 3, -5]
    assert [tick.role for tick in ticks].count("start") == 2


def test_no_episode_starts_during_a_fade(judge):
    ticks = judge([*game(8), *INTERLUDES["fade"]], edits=[NO_PLAYING])
    assert {tick.role for tick in ticks[9:]} == {"between"}


def test_a_logo_before_the_title_is_no_game(judge):
    ticks = judge([*[(None, 0, "unknown")] * 5, MENU, MENU, MENU, *game(3)], edits=[NO_PLAYING, MENU_ENDS])
    assert endings(ticks) == [("terminated", 3)]


def test_a_game_over_that_blinks_ends_one_game(judge):
    assert endings(judge([*game(8), 8, 8, 8, 8, *game(8)[-3:]])) == [("terminated", 8)]


def test_short_games_without_a_point_all_count(judge):
    assert endings(judge(game(0) * 3)) == [("terminated", 0)] * 3
