import numpy as np
import pytest

from bot.tracking.camera import CameraMotion
from bot.tracking.table import POSITION, VELOCITY, present
from bot.tracking.tracker import Tracker
from tests.agents.tiny_games import Prairie, Tiles
from tests.tracking.real_clips import load_clip


def walk(env, action, steps):
    env.reset(seed=0)
    return [np.moveaxis(env.step(action)[0], 0, -1).copy() for _ in range(steps)]


def followed(pictures):
    tracker = Tracker()
    tracker.view_follows = True
    table = [tracker.track(picture) for picture in pictures][-1]
    return table[present(table)].astype(np.float32)


def test_the_grounds_move_is_measured_to_a_part_of_a_pixel():
    moves = np.array(list(map(CameraMotion().measure, walk(Prairie(), (2, 1), 12))))
    assert np.abs(moves[1:] - (-3.5, 3.5)).max() < 0.3


@pytest.mark.parametrize("game", ["lbreakout2", "vectoroids"])
def test_a_real_games_still_view_does_not_move(game):
    moves = np.array(list(map(CameraMotion().measure, load_clip(game)[0])))
    assert moves.any(1).mean() < 0.05


def test_a_lone_player_on_a_plain_ground_is_not_the_ground():
    pictures = np.zeros((10, 160, 160, 3), np.uint8)
    for step, picture in enumerate(pictures):
        picture[110:140, 20 + 4 * step : 50 + 4 * step] = 255
    assert not np.any(list(map(CameraMotion().measure, pictures)))


@pytest.mark.parametrize("size", [(1, 1), (16, 16), (120, 160)])
def test_blank_noisy_and_flashing_pictures_give_finite_tables(size):
    noise = np.random.default_rng(0).integers(256, size=(6, *size, 3), dtype=np.uint8)
    pictures = [0 * noise[0], *noise, 0 * noise[0], 0 * noise[0] + 255, *noise]
    assert np.isfinite(followed(pictures)).all()


def test_speeds_are_measured_against_the_ground():
    rows = followed(walk(Prairie(), (2, 0), 60))
    player = np.abs(rows[:, POSITION] - 120).max(1).argmin()
    assert rows[player, VELOCITY] == pytest.approx([3.5, 0], abs=0.4)
    assert len(rows) < 25 and np.median(np.abs(rows[:, VELOCITY])) < 0.3


def test_a_player_with_a_colour_of_the_ground_is_seen():
    assert np.abs(followed(walk(Tiles(), (2, 2), 20))[:, POSITION] - 120).max(1).min() < 3
