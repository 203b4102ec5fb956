"""Games in which things come at a player who jumps, ducks or changes lanes."""

import numpy as np
import pytest

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.motion import wanted_positions
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Lanes, Runner


@pytest.fixture(scope="module")
def played():
    return random_play(Runner(), 1000)


def test_the_runner_is_told_from_the_blocks_and_does_not_sink_as_it_ducks(played):
    player = played[1].player
    x, y = player.position[player.slot >= 0].T
    assert len(x) > 900 and (np.abs(x - 30) < 2).mean() > 0.97
    assert (y <= 76).mean() > 0.95


def test_its_jumps_are_foreseen(played):
    history, fit = played
    wanted = wanted_positions(fit.model.motion, history, fit.player, ActionSet(Runner().game_spec))
    errors = np.abs(wanted[:-1, 1].clip(max=76) - fit.player.position[1:, 1])
    assert np.quantile(errors, 0.85) < 1


def test_every_crash_is_a_loss_and_the_ticks_of_the_score_are_a_clock(played):
    history, fit = played
    assert fit.outcomes.losses.sum() == history.terminated.sum() > 10
    assert np.ptp(fit.outcomes.gains) == 0


def test_a_player_that_hops_from_lane_to_lane_is_found():
    _, fit = random_play(Lanes(), 600)
    assert (fit.player.position[:, 1] == 200).mean() > 0.9 and fit.model.motion.speed[0] == 50


@pytest.mark.slow
def test_it_learns_to_clear_the_blocks():
    runner = Runner()
    learn(runner, 2500, epochs=1)
    assert runner.steps > 300  # random play lasts about 60
