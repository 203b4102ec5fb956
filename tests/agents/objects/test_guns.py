"""Guns: one that fires whichever way the player last walked, and what a fixed one can hit."""

import numpy as np
import pytest

from bot.agents.objects.departures import _simplest_gun
from bot.agents.objects.shots import find_shots, is_ball
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.world_model import WorldModel
from bot.tracking.table import COLUMNS, POSITION, SIZE, picture_size
from tests.agents.objects.playing import learn, random_play
from tests.agents.tiny_games import Gunner, Horde


def test_it_is_told_from_a_fixed_gun():
    shots = WorldModel.from_arrays(random_play(Horde(), 800)[1].model.arrays()).shots
    assert shots.follows and shots.velocity == pytest.approx([9, 0], abs=1)
    assert not random_play(Gunner(), 800)[1].model.shots.follows


def test_a_wall_beside_the_players_area_is_no_target():
    model = random_play(Gunner(), 800)[1].model
    motion = model.motion._replace(open_edges=np.zeros(4, bool))
    rows = np.zeros((3, COLUMNS), np.float32)
    rows[:, POSITION] = np.column_stack([[motion.low[0] - 15, motion.low[0], motion.high[0] + 15], [2] * 3])
    rows[:, SIZE] = 10
    assert model.shots.may_hit(rows, motion).tolist() == [False, True, False]


@pytest.mark.slow
def test_it_learns_to_aim_it():
    link = learn(Horde(), 2500, epochs=1)
    assert sum(link.rewards[-1000:]) > 45  # of about 60


class TwoGuns(Gunner):
    """The gun stands in mid-air under targets, and its engine pours out far more sparks than it fires shots."""

    def reset(self, *, seed=None, options=None):
        self.sparks, self.target, self.time = [], 30, 0
        return super().reset(seed=seed)

    def step(self, action):
        self.x, self.time = int(np.clip(self.x + (0, -5, 5)[action[0]], 6, 122)), self.time + 1
        self.target = (self.target + 2) % 120
        self.shots = [(x, y - 9) for x, y in self.shots if y > 9] + [(self.x, 68)] * int(
            action[1] and self.time % 4 == 0
        )
        self.sparks = [(x, y + 8) for x, y in self.sparks if y < 148] + [(self.x, 88)] * (self.time % 2)
        if hit := any(y < 20 and abs(x - self.target - 12) < 13 for x, y in self.shots):
            self.target, self.shots = int(self.np_random.integers(100)), []
        return self.draw(), float(hit), False, False, {}

    def draw(self):
        picture = np.zeros((3, 160, 128), np.uint8)
        picture[:, 76:84, self.x - 4 : self.x + 4], picture[1, 8:18, self.target : self.target + 24] = 200, 250
        for colour, things in ((0, self.shots), (2, self.sparks)):
            for x, y in things:
                picture[colour, y : y + 4, x - 1 : x + 1] = 250
        return picture


def test_the_shots_are_those_that_pay_and_not_the_commonest():
    assert random_play(TwoGuns(), 1500)[1].model.shots.velocity == pytest.approx([0, -9], abs=1)


@pytest.mark.parametrize(("turned_left", "gun"), [(8, 1), (0, 0)])
def test_a_few_shots_the_other_way_show_that_a_gun_turns(turned_left, gun):
    ways = np.array([1] * 100 + [-1] * turned_left, np.float32)
    facing = np.array([1] * 70 + [-1] * (30 + turned_left), np.float32)  # at a wall, a turn does not show
    velocities = np.column_stack([16 * ways, 0 * ways])
    assert _simplest_gun((velocities, velocities * facing[:, None]), np.ones(len(ways)))[0] == gun


class UnderFire(Gunner):
    """Bombs that look just like the gun's shots keep falling."""

    time = 0

    def draw(self):
        picture, self.time = super().draw(), self.time + 1
        for bomb in range(6):
            turn, y = divmod(6 * self.time + 23 * bomb, 138)
            x = 4 + (37 * turn + 53 * bomb) % 120
            picture[0, y : y + 4, x - 1 : x + 1] = 250
        return picture


def test_enemy_fire_is_no_ball_though_it_seems_to_bounce_off_the_gun():
    history, fit = random_play(
        UnderFire(shot_speed=9), 600, lambda env: env.action_space.sample() * (1, env.time % 4 == 0)
    )
    sightings, kinds = Sightings(history, fit.model.kinds), len(fit.model.kinds)
    volley = find_shots(sightings, kinds, fit.player, picture_size(history.objects[-1]), True)[0]
    assert not is_ball(volley, sightings, fit.player, rebounding=np.ones(kinds, bool))
