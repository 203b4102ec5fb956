"""Which way the route finder goes in a maze."""

import numpy as np
import pytest

from bot.agents.objects.floorplan import FloorPlan
from bot.agents.objects.following import PlayerState
from bot.agents.objects.routes import RouteFinder
from bot.tracking.table import COLUMNS, POSITION, SIZE, VELOCITY

LEFT, UP, RIGHT, DOWN = range(4)


def corridor():
    """It runs across at y=50, and a branch goes down from it at x=150."""
    scenery = np.full((160, 400, 3), 200, np.uint8)
    scenery[44:56, 10:390] = scenery[50:150, 144:156] = 0
    return scenery


def player_at(x, speed):
    place, velocity = np.array([x, 50], np.float32), np.array([speed, 0], np.float32)
    return PlayerState(np.int64(0), place, np.full(2, 10, np.float32), velocity, velocity, np.sign(speed))


def choose(finder, x, speed, pellet=None, ghost=None, delay=0):
    """The pellet shows in the picture but not in the scenery, as in any game after the first."""
    picture, others = corridor(), np.zeros((int(ghost is not None), COLUMNS), np.float32)
    if pellet:
        picture[pellet[1] - 1 : pellet[1] + 1, pellet[0] - 1 : pellet[0] + 1] = 255
    if ghost:
        others[:, POSITION], others[:, SIZE], others[:, VELOCITY] = ghost, 10, (4, 0)
    return finder.choose(corridor(), picture, player_at(x, speed), delay, others, np.zeros(len(others)))


def walked_right(to, **scene):
    finder = RouteFinder()
    for x in range(20, to, 4):
        choose(finder, x, 4, **scene)
    return finder


def test_it_turns_for_a_pellet_only_once_it_reaches_the_branch():
    finder = walked_right(120, pellet=(150, 90))
    ways = [choose(finder, x, 4, pellet=(150, 90), delay=1) for x in range(120, 152, 4)]
    assert ways[0] == RIGHT and DOWN in ways


def test_a_turn_that_is_on_its_way_is_not_taken_back():
    finder = walked_right(120, pellet=(150, 90))
    ways = [choose(finder, x, 4, pellet=(150, 90), delay=2) for x in range(120, 152, 4)]
    assert set(ways[ways.index(DOWN) :]) == {DOWN}


def test_it_turns_back_for_a_pellet_behind_it():
    assert choose(walked_right(200, pellet=(150, 90)), 200, 4, pellet=(150, 90)) == LEFT


@pytest.mark.parametrize(("ghost", "away"), [(238, RIGHT), (262, LEFT)])
def test_it_runs_from_a_ghost_that_is_almost_upon_it(ghost, away):
    assert choose(walked_right(250), 250, 4, ghost=(ghost, 50)) == away


def test_it_enters_a_dead_end_if_there_is_time_to_come_out():
    scene = {"pellet": (380, 50)}
    assert choose(walked_right(360, **scene), 360, 4, ghost=(20, 50), **scene) == RIGHT


def test_a_way_that_does_not_move_the_player_is_given_up():
    finder = walked_right(200, pellet=(300, 50))
    ways = [choose(finder, 200, 0, pellet=(300, 50)) for _ in range(2)]
    assert ways == [RIGHT, LEFT]


def test_a_player_that_only_paces_to_and_fro_tries_the_walls():
    finder = walked_right(250)
    ways = {choose(finder, 250 + 4 * (step % 2), 4 if step % 2 else -4) for step in range(80)}
    assert {UP, DOWN} <= ways


def plan_after_a_walk(scenery, to=380):
    plan = FloorPlan()
    for x in range(20, to, 4):
        plan.update(scenery, scenery, np.zeros((0, 4)), player_at(x, 4))
    return plan


def test_a_pattern_on_the_floor_is_no_row_of_pellets():
    scenery = corridor()
    scenery[48, 12:388:9] = 0, 90, 0
    assert not plan_after_a_walk(scenery).pellets.any()


def test_the_wall_in_the_corner_of_the_picture_is_not_taken_for_floor():
    plan = plan_after_a_walk(corridor(), to=40)
    assert plan.free[50 // plan.cell, 100 // plan.cell] and not plan.free[100 // plan.cell, 100 // plan.cell]
