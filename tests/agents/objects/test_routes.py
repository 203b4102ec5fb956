"""Which way the route finder goes in a maze."""

import numpy as np

from bot.agents.objects.following import PlayerState
from bot.agents.objects.routes import RouteFinder
from bot.tracking.table import COLUMNS, POSITION, SIZE

LEFT, UP, RIGHT, DOWN = range(4)


def corridor():
    """It runs across at y=50, and a branch goes down from it at x=150."""
    scenery = np.full((160, 400, 3), 200, np.uint8)
    scenery[44:56, 10:390] = scenery[50:150, 144:156] = 0
    return scenery


def choose(finder, x, speed, prize, delay=0):
    place, velocity = np.array([x, 50], np.float32), np.array([speed, 0], np.float32)
    player = PlayerState(np.int64(0), place, np.full(2, 10, np.float32), velocity, velocity, np.sign(speed))
    others = np.zeros((1, COLUMNS), np.float32)
    others[:, POSITION], others[:, SIZE] = prize, 4
    return finder.choose(corridor(), player, delay, others, np.zeros(1))


def walked_right(to):
    finder = RouteFinder()
    for x in range(20, to, 4):
        choose(finder, x, 4, prize=(380, 50))
    return finder


def test_it_turns_for_a_pellet_only_once_it_reaches_the_branch():
    finder = walked_right(120)
    ways = [choose(finder, x, 4, prize=(150, 90), delay=1) for x in range(120, 152, 4)]
    assert ways[0] == RIGHT and DOWN in ways


def test_it_turns_back_for_a_pellet_behind_it():
    assert choose(walked_right(300), 300, 4, prize=(270, 50)) == LEFT
