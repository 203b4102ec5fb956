"""Damage that shows only on a health bar."""

import numpy as np

from bot.agents.objects.damage import find_damage
from bot.agents.objects.kinds import kind_of
from bot.tracking.gauge import Gauge
from bot.tracking.table import APPEARANCE, VELOCITY
from tests.agents.objects.playing import random_play
from tests.agents.tiny_games import Armoured


def readings(draw, games=3, steps=200):
    """Those of the last game. `draw` takes a blank picture, the game's number and the step."""
    gauge = Gauge((60, 80, 3))
    for game in range(games):
        gauge.end_game()
        pictures = np.zeros((steps, 60, 80, 3), np.uint8)
        for step, picture in enumerate(pictures):
            draw(picture, game, step)
        spent = [gauge.read(picture) for picture in pictures]
    return np.array(spent)


def bar(picture, game, step):
    picture[2:5, 2 : 26 - 6 * (step // 50), 0] = 200


def test_a_bar_is_read_from_the_second_game_on():
    assert not readings(bar, games=1).any()
    assert np.allclose(readings(bar, games=2)[[40, 60, 110, 160]], [0, 1 / 3, 2 / 3, 1])


def test_pellets_a_blinking_sign_and_a_new_backdrop_are_no_gauge():
    def draw(picture, game, step):
        picture[40:, :, 2] = 150 * (step > 120)
        picture[10:12, step // 3 :: 1] = 200 * (np.arange(step // 3, 80) % 4 < 2)[:, None]
        picture[20:25, 30:45] = 200 * (step % 40 < 20)

    assert not readings(draw).any()


def test_a_bar_that_is_not_there_at_every_start_is_no_gauge():
    assert not readings(lambda picture, game, step: game % 2 or bar(picture, game, step)).any()


def test_it_learns_what_hurts_from_a_health_bar():
    game = Armoured()
    history, fit = random_play(game, 2000)
    found, first_end = np.flatnonzero(find_damage(history, history.terminated)), history.terminated.argmax()
    assert len(found) > 0.5 * len([hit for hit in game.hits if hit > first_end]) and set(found) <= set(game.hits)
    rows = history.objects[history.objects[..., VELOCITY][..., 1] > 1]
    red, green = (
        np.median(fit.model.contacts.values[kind_of(rows[rows[:, APPEARANCE][:, hue] > 1.5], fit.model.kinds)])
        for hue in (0, 1)
    )
    assert red < -0.4 and green > -0.1
