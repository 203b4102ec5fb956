"""Deadly places in the scenery."""

import numpy as np

from bot.agents.objects.hazards import fit_hazards
from tests.agents.objects.playing import learn
from tests.agents.tiny_games import Pit

SIZE = np.array([240, 240], np.float32)


def risk_at(hazards, x, y):
    return hazards.along(np.array([[[x, y]]], np.float32), np.ones(1, np.float32))[0]


def test_losses_at_several_places_along_a_line_are_put_down_to_all_of_it():
    places = np.random.default_rng(0).uniform((0, 0), (240, 200), (3000, 2))
    places[:4] = [(20, 212), (60, 212), (100, 212), (140, 212)]
    hazards = fit_hazards(places, np.arange(3000) < 4, SIZE)
    assert risk_at(hazards, 220, 212) > 0.5 and risk_at(hazards, 220, 190) == 0


def test_one_side_of_a_pit_is_no_wall_across_the_field():
    places = np.random.default_rng(0).uniform(0, 240, (300, 2))
    places[:9] = [(105, 102), (110, 102), (115, 102)] * 3
    hazards = fit_hazards(places, np.arange(300) < 9, SIZE)
    assert risk_at(hazards, 110, 102) > 0.5 and risk_at(hazards, 200, 102) == 0


def test_losses_that_come_anywhere_make_no_hazard_even_where_the_player_lingers():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        assert fit_hazards(rng.normal(120, 25, (5000, 2)), rng.random(5000) < 0.02, SIZE) is None


def test_it_learns_to_walk_round_a_pit():
    rewards = np.array(learn(Pit(), 4000, epochs=1).rewards[-1500:])
    assert (rewards > 0).sum() >= max(25, 4 * (rewards < 0).sum())
