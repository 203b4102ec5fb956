"""Games in which things come at a player who jumps, ducks or changes lanes."""

import numpy as np
import pytest

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.kinds import kind_of
from bot.agents.objects.motion import fit_motion, wanted_positions
from bot.tracking.table import present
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


def test_the_ticks_of_the_score_leave_nothing_for_a_q_function_to_explain(played):
    assert played[1].unexplained == 0


def test_blocks_that_it_has_never_cleared_are_known_to_kill():
    rng = np.random.default_rng(0)

    def jump_too_soon(env):
        return np.array([rng.random() < 0.5 and env.blocks[0][0] > 160], int)

    history, fit = random_play(Runner(), 1000, jump_too_soon)
    last = history.objects[history.terminated].astype(np.float32)
    blocks = last[(np.abs(last[..., 0] - 48) < 12) & present(last)]
    assert len(blocks) > 20 and fit.model.contacts.values[kind_of(blocks, fit.model.kinds)].max() < -0.4


class StretchingRunner(Runner):
    """It keeps its back where it was as it ducks."""

    def draw(self):
        picture = super().draw()
        if self.ducks:
            picture[:, 75:86, 19:22], picture[:, 75:86, 41:44] = 245, 80
        return picture


def test_stretching_out_to_duck_is_no_move():
    assert random_play(StretchingRunner(), 700)[1].model.motion.speed[0] <= 1


def test_the_floor_is_where_the_runner_rests_though_it_has_seemed_lower(played):
    history, player = played[0], played[1].player
    sunk = (player.velocity[:, 1] > 0) & (player.position[:, 1] == 76) & (np.arange(1000) < 400)
    player = player._replace(position=player.position + np.outer(sunk, [0, 4]).astype(np.float32))
    assert sunk.sum() > 5 and fit_motion(history, player, ActionSet(Runner().game_spec)).high[1] == 76


def test_a_player_that_hops_from_lane_to_lane_is_found():
    _, fit = random_play(Lanes(), 600)
    assert (fit.player.position[:, 1] == 200).mean() > 0.9 and fit.model.motion.speed[0] == 50


@pytest.mark.slow
def test_it_learns_to_clear_the_blocks():
    runner = Runner()
    learn(runner, 2500, epochs=1)
    assert runner.steps > 300  # random play lasts about 60
