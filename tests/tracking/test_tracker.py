import cv2
import numpy as np
import pytest

from bot.tracking.table import APPEARANCE, MAX_OBJECTS, POSITION, TRACK, VELOCITY, picture_scroll, present
from bot.tracking.tracker import Tracker
from tests.tracking.real_clips import load_clip


def follow(pictures):
    tracker = Tracker()
    return [table[present(table)].astype(np.float32) for table in map(tracker.track, pictures)]


def with_squares(background, *squares):
    picture = background.copy()
    for x, y, colour in squares:
        picture[y : y + 8, x : x + 8] = colour
    return picture


BLACK, RED, GREEN = np.zeros((120, 160, 3), np.uint8), (230, 30, 30), (30, 230, 30)


@pytest.mark.parametrize(
    ("game", "step", "places"),
    [
        ("vectoroids", 60, {"ship": (181, 32), "rock of thin lines": (226, 138), "another": (168, 176)}),
        ("lbreakout2", 140, {"paddle on a brick wall": (56, 216)}),
        ("xgalaga", 140, {"bullet": (156, 72), "another": (148, 132), "own shot": (96, 193)}),
    ],
)
def test_things_are_found_in_real_games(game, step, places):
    rows = follow(load_clip(game)[0][: step + 1])[-1]
    for name, place in places.items():
        assert np.abs(rows[:, POSITION] - place).max(1).min() < 4, name


def test_a_real_games_painted_background_holds_no_objects():
    assert len(follow(load_clip("vectoroids")[0])[-1]) <= 6


def test_two_things_keep_their_tracks_and_speeds_as_they_pass_through_each_other():
    seen = follow([BLACK, *(with_squares(BLACK, (20 + 2 * t, 50, RED), (100 - 2 * t, 54, GREEN)) for t in range(40))])
    speeds = [dict(zip(rows[:, TRACK], rows[:, VELOCITY][:, 0].round(), strict=True)) for rows in (seen[8], seen[-1])]
    assert speeds[0] == speeds[1] and sorted(speeds[0].values()) == [-2, 2]
    assert len(seen[21]) == 2


def test_scrolling_scenery_is_not_taken_for_objects():
    land = np.random.default_rng(0).integers(120, size=(20, 60, 3), dtype=np.uint8).repeat(6, 0).repeat(6, 1)
    seen = follow(with_squares(land[:, 4 * t : 4 * t + 160], (70, 10 + 2 * t, RED)) for t in range(40))
    assert np.median([len(rows) for rows in seen[10:]]) <= 2
    assert np.abs(seen[-1][:, POSITION] - (74, 92)).max(1).min() < 2


def test_a_flash_costs_no_track():
    pictures = [BLACK, *(with_squares(BLACK, (20 + 2 * t, 50, RED)) for t in range(20))]
    pictures[10] = BLACK + 255
    seen = follow(pictures)
    assert len(seen[10]) == 0
    assert seen[-1][:, TRACK] == seen[5][:, TRACK]


def test_of_hundreds_of_things_the_largest_are_kept():
    picture = BLACK.copy()
    picture[::5, ::5] = picture[::5, 1::5] = 255
    picture[48:62, 48:62] = 0
    rows = follow([BLACK, with_squares(picture, (51, 51, RED))])[-1]
    assert len(rows) <= MAX_OBJECTS and [55, 55] in rows[:, POSITION].tolist()


def test_a_crowd_of_large_things_leaves_room_for_a_small_one_of_another_hue():
    picture = with_squares(BLACK, *((x, y, GREEN) for x in range(2, 150, 15) for y in range(2, 90, 15)))
    picture[110:112, 80:82] = RED
    assert [81, 111] in follow([BLACK, picture])[-1][:, POSITION].tolist()


def test_a_thing_is_seen_on_scenery_whose_layers_slide_past_each_other():
    rng, blues = np.random.default_rng(0), np.array([(0, 0, 60), (0, 20, 150), (20, 80, 220)], np.uint8)
    far, near = (rng.integers(2, size=(15, 80)).repeat(8, 0).repeat(8, 1) for _ in range(2))
    lands = (blues[far[:, t : t + 160] + near[:, 2 * t : 2 * t + 160]] for t in range(200))
    seen = follow(with_squares(land, (70, 4 * t % 108, RED)) for t, land in enumerate(lands))[-20:]
    errors = [
        np.abs(rows[:, POSITION] - (74, 4 * t % 108 + 4)).max(1).min(initial=9) for t, rows in enumerate(seen, 180)
    ]
    assert np.median([len(rows) for rows in seen]) <= 2 and np.quantile(errors, 0.7) < 2


def test_a_real_swarm_is_not_taken_for_moving_scenery():
    rows = follow(load_clip("xgalaga")[0])[-1]
    assert (rows[:, POSITION][:, 1] < 80).sum() > 15


def test_a_thing_on_sliding_scenery_is_seen_though_a_still_panel_has_its_colour():
    rng, blues = np.random.default_rng(0), np.array([(0, 0, 60), (0, 20, 150), (20, 80, 220)], np.uint8)
    far, near = (rng.integers(2, size=(15, 80)).repeat(8, 0).repeat(8, 1) for _ in range(2))
    lands = [blues[far[:, t : t + 160] + near[:, 2 * t : 2 * t + 160]] for t in range(200)]
    for land in lands:
        land[:, 130:] = RED
    rows = follow(with_squares(land, (70, 4 * t % 108, RED)) for t, land in enumerate(lands))[-1]
    assert np.abs(rows[:, POSITION] - (74, 44)).max(1).min() < 2


def test_a_snake_is_cut_into_its_head_and_still_pieces():
    path = [(8 * (t // 6 * 3 + min(t % 6, 3)), 8 * (t // 6 * 3 + max(t % 6 - 3, 0))) for t in range(28)]
    rows = follow([BLACK, *(with_squares(BLACK, *((x, y, GREEN) for x, y in path[:t][-9:])) for t in range(1, 29))])[-1]
    assert (rows[0, POSITION] == np.add(path[-1], 4)).all() and rows[0, VELOCITY].any()
    assert len(rows) > 5 and not rows[1:, VELOCITY].any()


def test_a_short_snake_whose_head_has_another_colour_is_cut_too():
    path = [(8 * (t // 4 * 2 + min(t % 4, 2)), 8 * (t // 4 * 2 + max(t % 4 - 2, 0))) for t in range(27)]
    snakes = [[(*path[t], RED), *((x, y, GREEN) for x, y in path[t - 3 : t])] for t in range(3, 27)]
    rows = follow([BLACK, *(with_squares(BLACK, *snake) for snake in snakes)])[-1]
    assert (rows[0, POSITION] == np.add(path[-1], 4)).all() and len(rows) > 1


def test_food_stays_whole_beside_a_snake_that_has_one_of_its_colours():
    path = [(8 * (t // 6 * 3 + min(t % 6, 3)), 8 * (t // 6 * 3 + max(t % 6 - 3, 0))) for t in range(27)]
    food = np.add(path[-1], (8, 0))
    pictures = [with_squares(BLACK, (*food, RED), *((*each, GREEN) for each in path[:t][-9:])) for t in range(1, 28)]
    for picture in pictures:
        picture[food[1] : food[1] + 8, food[0] : food[0] + 2] = GREEN
    rows = follow([BLACK, *pictures])[-1]
    assert (rows[0, POSITION] == np.add(path[-1], 4)).all()
    assert (rows[:, POSITION] == food + 4).all(1).any()


def test_a_ball_is_no_snake_though_something_of_its_colour_grows_now_and_then():
    path = [(8 * (t // 4 * 2 + min(t % 4, 2)), 8 * (t // 4 * 2 + max(t % 4 - 2, 0))) for t in range(22)]
    growths = [path[: t + 1] for t in range(22)] + [[]] * 100
    pictures = [
        with_squares(BLACK, (9 * t % 144, 110, RED), *((x, y, RED) for x, y in each)) for t, each in enumerate(growths)
    ]
    assert follow([BLACK, *pictures])[-1][0, APPEARANCE][3] >= 0


def test_a_flat_sprite_that_creeps_along_is_no_snake():
    ells = (with_squares(BLACK, (t, 40, RED), (t + 8, 40, RED), (t, 48, RED)) for t in range(0, 120, 2))
    assert len(follow([BLACK, *ells])[-1]) == 1


def tiled(seed):
    return np.random.default_rng(seed).integers(200, size=(15, 20, 3), dtype=np.uint8).repeat(8, 0).repeat(8, 1)


@pytest.mark.parametrize("reach", [0.8, 1.4, 2.6])
def test_a_picture_that_shakes_leaves_no_trace_in_the_background(reach):
    rng = np.random.default_rng(0)
    pictures = [with_squares(tiled(0), (20 + t, 50, RED)) for t in range(90)]
    for t in range(30, 44):
        shift = np.column_stack([np.eye(2), reach * rng.choice([-1, 1], 2)])
        pictures[t] = cv2.warpAffine(pictures[t], shift, (160, 120))
    assert [len(rows) for rows in follow(pictures)[48:]] == [1] * 42


def test_a_new_level_that_changes_only_part_of_the_picture_is_soon_scenery():
    first, second = np.full((2, 120, 160, 3), 90, np.uint8)
    first[30:70, 20:70], second[20:80, 50:110] = 160, 20
    seen = follow([first] * 300 + [with_squares(second, (20 + 2 * t, 100, RED)) for t in range(20)])
    assert seen[-1][:, POSITION].tolist() == [[62, 104]]


def test_sparse_scenery_is_relearnt_when_a_new_game_puts_the_view_back():
    rng = np.random.default_rng(0)
    land = np.full(3, 200, np.uint8) * (rng.random((20, 80, 1)) < 0.1).repeat(6, 0).repeat(6, 1)
    lefts = [0] * 20 + list(range(0, 200, 5)) + [200] * 200 + [100] * 20
    seen = follow(with_squares(land[:, left : left + 160], (70, 3 * t % 110, RED)) for t, left in enumerate(lefts))
    assert len(seen[-20]) > 25 and len(seen[-1]) < 8


def test_fixtures_move_with_the_view_and_are_dropped_as_they_leave_it():
    land = np.random.default_rng(0).integers(40, size=(20, 60, 3), dtype=np.uint8).repeat(6, 0).repeat(6, 1)
    land[90:98, 100:140] = GREEN
    tracker, places = Tracker(), []
    for t in range(40):
        table = tracker.track(with_squares(land[:, 4 * t : 4 * t + 160], (70, 2 * t, RED)))
        fixtures = table[table[:, TRACK] < 0]
        assert (fixtures[:, POSITION] >= 0).all()
        assert t < 2 or picture_scroll(table) == pytest.approx([-4, 0], abs=2)
        places.append(fixtures[:1, POSITION].tolist())
    assert np.abs(np.array(places[14:18]) - [[(120 - 4 * t, 94)] for t in range(14, 18)]).max() <= 3
