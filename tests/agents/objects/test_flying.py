"""A bird whose flaps come partway through a step, in a game that halts when it crashes."""

import numpy as np
import pytest

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.dynamics import LAGS
from bot.agents.objects.following import PlayerState
from bot.agents.objects.standstills import StandstillWatch
from bot.agents.objects.world_model import WorldModel
from bot.tracking.table import COLUMNS, POSITION, TRACK, make_table
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import LiveBird, Runner


@pytest.fixture(scope="module")
def flight():
    rng, alive = np.random.default_rng(0), []

    def aim_roughly(env):
        alive.append(env.alive)
        return np.array([rng.random() < (0.6 if env.y > env.gap + 8 else 0.03)], int)

    return *random_play(LiveBird(), 2500, aim_roughly), np.array(alive)


def test_the_network_foresees_that_a_flap_ends_a_fall_of_any_speed(flight):
    history, fit, alive = flight
    model, codes, flaps = fit.model, ActionSet(LiveBird().game_spec).codes, history.actions[:, 0]
    steps = np.flatnonzero(alive & np.roll(alive, 2) & (np.roll(flaps, 1) > flaps) & (fit.player.velocity[:, 1] > -1))
    sent = flaps[steps - (model.motion.delay + LAGS).clip(0)[:, None]]
    moves = model.dynamics.move(model.motion, fit.player.at(steps), codes[sent])[:, 1]
    assert len(steps) > 10 and np.median(np.abs(moves + 4.8)) < 0.6


def test_a_loss_is_dated_back_to_where_all_else_halted(flight):
    history, fit, alive = flight
    crashes, losses = np.flatnonzero(alive[:-1] & ~alive[1:]), np.flatnonzero(fit.outcomes.losses)
    assert np.median(np.flatnonzero(history.terminated) - crashes[: len(losses)]) > 5
    assert (np.abs(losses - crashes[: len(losses)]) <= 2).mean() > 0.9


def test_a_bird_flies_and_a_runner_does_not(flight):
    assert WorldModel.from_arrays(flight[1].model.arrays()).flies
    rng = np.random.default_rng(0)
    assert not random_play(Runner(), 800, lambda env: np.array([rng.random() < 0.15], int))[1].model.flies


@pytest.mark.parametrize(
    ("player_speed", "other_speed", "waits"), [(0, 0, True), (0.5, 0, False), (0, 0.5, False), (0, 9, False)]
)
def test_a_game_waits_only_if_nothing_moves_even_slowly(player_speed, other_speed, waits):
    watch, row, answers = StandstillWatch(), np.zeros((1, COLUMNS)), []
    for step in range(60):
        row[0, POSITION], row[0, TRACK], place = other_speed * step, 1, np.full(2, player_speed * step)
        answers.append(watch.is_waiting(make_table(row, 200, 200), PlayerState(1, place, *np.zeros((3, 2)), 1)))
    assert any(answers) == waits and not any(answers[:10])


def test_it_learns_to_fly_through_gaps():
    assert sum(learn(LiveBird(), 2500, epochs=1).rewards[-1000:]) >= 25  # of 37
