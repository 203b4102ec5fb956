"""Games with walls and platforms that never move."""

import numpy as np
import pytest

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.fitting import fit_world
from bot.agents.objects.following import PlayerState
from bot.agents.objects.kinds import kind_of
from bot.agents.objects.memory import Memory
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.solids import fit_solids
from bot.agents.objects.world_model import WorldModel
from bot.core.segment import Segment
from bot.tracking.table import COLUMNS, POSITION, SIZE, TRACK, make_table, present
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Ledges, Meadow, Rooms


def holding(env):
    """Random keys, each held for a few steps."""
    if getattr(env, "held", None) is None or env.np_random.random() < 0.2:
        env.held = env.action_space.sample()
    return env.held


def refitted(env, steps=1200):
    """Fixtures are looked at once a player is known."""
    history, fit = random_play(env, steps, holding)
    return history, fit_world(history, ActionSet(env.game_spec), fit.model, np.random.default_rng(0)).model


@pytest.fixture(scope="module")
def ledges():
    return refitted(Ledges())


def test_platforms_that_never_move_are_found_to_be_solid(ledges):
    history, model = ledges
    table = model.seen(history.objects[-1])
    rows = table[present(table)].astype(np.float32)
    solid = rows[model.solids.stops[kind_of(rows, model.kinds), 3]]
    boxes = np.column_stack([solid[:, POSITION] - solid[:, SIZE] / 2, solid[:, POSITION] + solid[:, SIZE] / 2])
    assert {tuple(wall) for wall in Ledges.walls[1:]} <= {tuple(box) for box in boxes}


def test_a_player_that_falls_has_weight_and_one_that_walks_every_way_has_none(ledges):
    assert WorldModel.from_arrays(ledges[1].arrays()).terrain.has_weight
    assert not refitted(Rooms())[1].terrain.has_weight


def test_a_saved_memory_keeps_its_fixtures(ledges):
    history, memories = ledges[0], [Memory(2, 1200) for _ in range(2)]
    memories[0].rows, memories[0].added = history, 1200
    memories[1].restore(memories[0].arrays())
    assert (history.objects[..., TRACK] < 0).any() and np.array_equal(memories[1].history().objects, history.objects)


def test_scenery_that_stops_nothing_is_left_out():
    assert refitted(Meadow(), 600)[1].terrain is None


@pytest.mark.parametrize("game", [Rooms, pytest.param(Ledges, marks=pytest.mark.slow)])
def test_it_learns_to_fetch_prizes(game):
    assert sum(learn(game(), 1800, epochs=1).rewards[-900:]) >= 10  # random play gets about 3


def test_a_thing_that_the_player_chooses_to_stop_at_is_no_wall():
    """It walks right up to a post, waits, and walks back."""
    xs = np.tile(np.array([20, 26, 32, 38, 44, 50, 52, 52, 52, 46, 40, 34, 28, 22], np.float32), 10)
    rows = np.zeros((len(xs), 2, COLUMNS), np.float32)
    rows[..., POSITION], rows[..., SIZE], rows[..., TRACK] = 60, 8, (1, 2)
    rows[:, 0, 0] = xs
    objects = np.array([make_table(each, 160, 120) for each in rows])
    memory, nothing = Memory(1, len(xs)), 0 * xs
    memory.add(Segment(np.zeros((len(xs) + 1, 1)), nothing[:, None].astype(int), nothing, nothing, 0, objects=objects))
    history, moves = memory.history(), np.column_stack([np.diff(xs, prepend=xs[0]), nothing])
    player = PlayerState(nothing.astype(int), rows[:, 0, POSITION], rows[:, 0, SIZE], moves, moves, nothing)
    sightings, chosen = Sightings(history, np.zeros((1, 7), np.float32)), np.roll(moves, -1, 0)
    pushed = np.where(chosen == 2, 6, chosen)
    assert fit_solids(history, sightings, 1, player, pushed, False) is None  # this may be the edge of its area
    player.position[:5] = 100, 20
    assert fit_solids(history, sightings, 1, player, chosen, False) is None
    assert fit_solids(history, sightings, 1, player, pushed, False).stops[0, 2]
