"""Forecasts of where things will go."""

import numpy as np
import pytest

from bot.agents.objects.aiming import hit_chances
from bot.agents.objects.courses import fit_courses
from bot.agents.objects.forecasts import FORECAST_STEPS, fit_forecaster
from bot.agents.objects.memory import History
from bot.agents.objects.shots import Shots
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.world_model import pointer_state
from bot.tracking.table import AGE, APPEARANCE, COLUMNS, POSITION, SIZE, TRACK, VELOCITY, make_table

STEPS, LIFE = 1600, 25
KINDS = np.array([[0] * 7, [3] * 7], np.float32)


def flights(sway, keeps_tracks=False):
    """Two things cross the picture again and again. The first keeps its course, and the second sways."""
    rows, ages = np.zeros((STEPS, 2, COLUMNS), np.float32), np.arange(STEPS) % LIFE
    flight = np.arange(STEPS) // LIFE
    heights, phases = (np.random.default_rng(0).random((2, STEPS, 2)) * [[[100]], [[7]]])[:, flight]
    heights[:, 1] += sway * np.sin(0.5 * ages + phases[:, 1])
    rows[..., 0], rows[..., 1], rows[..., SIZE] = 200 - 8 * ages[:, None], 30 + heights, 6
    rows[..., VELOCITY] = (rows[..., POSITION] - np.roll(rows[..., POSITION], 1, 0)) * (ages > 0)[:, None, None]
    rows[..., APPEARANCE], rows[..., TRACK], rows[..., AGE] = KINDS, 2 * flight[:, None] + [1, 2], ages[:, None]
    if keeps_tracks:
        rows[..., TRACK] = 1, 2
    nothing, objects = np.zeros(STEPS, bool), np.array([make_table(each, 200, 160) for each in rows])
    history = History(objects, np.zeros((STEPS, 1), int), 0.0 * nothing, *[nothing] * 4, 0 * nothing)
    sightings, player = Sightings(history, KINDS), pointer_state(np.full((STEPS, 2), 500, np.float32))
    courses = fit_courses(sightings, 2, player)
    return (
        rows,
        objects,
        courses,
        fit_forecaster(history, sightings, player, courses, np.ones(2), np.random.default_rng(0)),
    )


@pytest.fixture(scope="module")
def swaying():
    return flights(20)


def forecast(swaying, step):
    rows, objects, courses, forecaster = swaying
    plain = courses.predict(rows[step], np.arange(2), FORECAST_STEPS)
    return plain, plain + forecaster.strays(rows[step], np.arange(2), list(objects[step : step - 9 : -1]))


def test_a_swaying_thing_is_foreseen_and_a_straight_one_is_left_alone(swaying):
    steps = np.arange(10, STEPS, LIFE)
    plain, learnt = np.array([forecast(swaying, step) for step in steps]).swapaxes(0, 1)
    truth = swaying[0][steps + 7, 1, POSITION]
    assert np.abs(learnt[:, 7, 1] - truth).sum(1).mean() < 0.2 * np.abs(plain[:, 7, 1] - truth).sum(1).mean()
    assert np.abs(learnt - plain)[:, :11, 0].mean() < 0.5


def test_a_thing_that_goes_out_of_view_does_not_come_back(swaying):
    assert forecast(swaying, 4 * LIFE - 3)[1][4:, 1, 0].max() < 0


def test_nor_does_one_whose_track_leaps_to_the_next_of_its_kind():
    assert forecast(flights(20, keeps_tracks=True), 4 * LIFE - 3)[1][4:, 1, 0].max() < 0


def test_there_is_no_forecaster_where_everything_keeps_its_course():
    assert flights(0)[-1] is None


def test_a_gun_aims_where_its_target_will_have_swerved_to():
    target, path = np.zeros((1, COLUMNS), np.float32), np.array([[[50, 100], [80, 100]]], np.float32)
    target[0, POSITION], target[0, SIZE] = (50, 20), 8
    shots = Shots(np.array([0, -8], np.float32), False, np.ones(2), *np.zeros((3, 1)))
    strays = np.minimum(np.arange(FORECAST_STEPS + 1), 6)[:, None, None] * np.array([5, 0], np.float32)
    for each, best in ((0 * strays, 0), (strays, 1)):
        assert hit_chances(target, each, shots, pointer_state(path[0, 0]), path, None, np.arange(1)).argmax() == best
