"""Lost lives that a game does not report."""

import numpy as np
import pytest

from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.respawns import with_respawns
from bot.tracking.table import COLUMNS, make_table
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Bird

STEPS = np.arange(600)
NEVER = STEPS < 0
BREAKS = [100, 190, 330, 450]
SINCE_BREAK = STEPS - np.maximum.accumulate(STEPS * np.isin(STEPS, BREAKS))


def losses(x, y, seen=~NEVER, rewards=NEVER, lives_lost=NEVER):
    objects = np.array([make_table(np.zeros((0, COLUMNS)), 400, 400)] * len(STEPS))
    history = History(objects, 0 * STEPS[:, None], 1.0 * rewards, lives_lost, NEVER, NEVER, NEVER, 0 * STEPS)
    places = np.column_stack(np.broadcast_arrays(x, y)).astype(np.float32)
    moves = np.diff(places, axis=0, prepend=places[:1]).clip(-3, 3)
    player = PlayerState(seen - 1, places, 0 * places + 10, moves, moves, 1 + 0 * STEPS)
    return (np.flatnonzero(with_respawns(history, player).lives_lost) + 1).tolist()


def test_a_player_that_is_put_back_at_its_start_has_lost_a_life():
    assert losses(100 + SINCE_BREAK, 200) == BREAKS


def test_so_has_one_that_is_always_gone_for_as_long():
    gone = np.any([(end - STEPS > 0) & (end - STEPS <= 30) for end in BREAKS], axis=0)
    assert losses(200 + 50 * np.sin(STEPS / 20), 200, ~gone) == BREAKS


def test_a_new_start_after_a_goal_is_no_loss():
    assert losses(100 + SINCE_BREAK, 200, rewards=np.isin(STEPS + 1, BREAKS)) == []


def test_nor_is_wrapping_round_or_a_jump_out_of_the_picture():
    height = 60 + 100 * np.sin(STEPS / 16)
    assert losses(3 * STEPS % 400, 200) == losses(200, height.clip(0), height > 0) == []


def test_lives_that_are_read_are_left_as_they_are():
    assert losses(100 + SINCE_BREAK, 200, lives_lost=STEPS == 49) == [50]


def test_a_bird_that_keeps_starting_again_is_found_with_its_lost_lives():
    bird = Bird()
    _, fit = random_play(bird, 500)
    assert (fit.player.slot >= 0).mean() > 0.9
    assert fit.outcomes.losses.sum() == pytest.approx(bird.lives, rel=0.15) and bird.lives > 15


@pytest.mark.slow
def test_it_learns_to_fly_through_gaps():
    assert sum(learn(Bird(), 2500, epochs=1).rewards[-1000:]) >= 25  # of 37
