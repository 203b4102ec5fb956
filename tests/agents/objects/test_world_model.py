"""What the model makes of a stretch of random play."""

import numpy as np
import pytest

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.courses import fit_courses
from bot.agents.objects.edges import with_fatal_edges
from bot.agents.objects.fitting import fit_world
from bot.agents.objects.following import PlayerFollower
from bot.agents.objects.kinds import kind_of
from bot.agents.objects.lookahead import LookAhead
from bot.agents.objects.maze import fit_maze
from bot.agents.objects.memory import History
from bot.agents.objects.motion import wanted_positions
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.streams import find_stream
from bot.agents.objects.triggers import firing_rates
from bot.agents.objects.world_model import WorldModel, pointer_state
from bot.core.game import GameEnv
from bot.core.spec import ChoiceHead, GameSpec
from bot.tracking.table import AGE, COLUMNS, POSITION, SIZE, TRACK, VELOCITY, present
from tests.agents.objects.playing import random_play
from tests.agents.tiny_games import Caterpillar, Confetti, Flapper, Gunner, Labyrinth, Rally, Rocks, Snake, Tower


def test_ledges_are_solid_from_above_only_and_climbing_pays():
    history, fit = random_play(Tower(), 1000)
    rows = history.objects[present(history.objects)].astype(np.float32)
    ledge = np.bincount(kind_of(rows[rows[:, SIZE][:, 0] > 60], fit.model.kinds)).argmax()
    assert fit.model.solids.stops[ledge].tolist() == [False, False, False, True]
    across, down = fit.model.progress
    assert across == 0 and down < 0
    assert fit.player.scroll[:, 0].mean() == 0 and fit.player.scroll[:, 1].mean() > 0.7  # the ledges sink by 1 or 4


def test_a_head_is_told_from_segments_that_look_nearly_the_same():
    env = Caterpillar()
    _, fit = random_play(env, 800)
    heads = np.array(env.trail[100:0:-1]) + 2
    assert (np.abs(fit.player.position[-100:] - heads).max(1) < 3).mean() > 0.9
    assert len(fit.model.player.doubles)


def test_a_ball_that_grazes_the_bat_was_missed_and_the_hit_before_is_not_blamed():
    history, fit = random_play(Rally(), 2500)
    assert fit.model.contacts.values[fit.model.kinds[:, :3].min(1).argmax()] > 0.5
    assert np.median(np.flatnonzero(history.rewards < 0) - np.flatnonzero(fit.outcomes.losses)) == 0


def test_a_ball_is_still_worth_hitting_when_it_is_seldom_missed():
    def nearly_perfect(env):
        return env.action_space.sample() if env.np_random.random() < 0.85 else np.array([1 + (env.y > env.bat)])

    history, fit = random_play(Rally(), 5000, nearly_perfect)
    assert 3 < (history.rewards < 0).sum() < 30  # of about 210 balls
    assert fit.model.contacts.values[fit.model.kinds[:, :3].min(1).argmax()] > 0.5
    assert fit.model.shots is None  # though it leaves the bat as a shot would


def test_a_player_whose_moves_are_erratic_is_modelled_only_if_it_was_found_before():
    env = Confetti(scraps=0)
    history, fit = random_play(env, 600)
    actions, rng = ActionSet(env.game_spec), np.random.default_rng(0)
    stunned = history._replace(actions=rng.permutation(history.actions))
    assert fit_world(stunned, actions, None, rng) is None
    assert (fit_world(stunned, actions, fit.model, rng).player.slot >= 0).mean() > 0.9


def test_a_fall_is_blamed_on_the_floor_and_not_on_the_grass_just_above_it():
    history, fit = random_play(Flapper(), 1500)
    *others, floor = fit.model.contacts.values
    assert floor < -0.8 and min(others) > -0.4
    assert np.median(np.flatnonzero(history.terminated) - np.flatnonzero(fit.outcomes.losses)) == 0


def test_walls_make_a_maze_and_each_way_gets_its_key():
    assert random_play(Labyrinth(), 800)[1].model.maze.keys.tolist() == [1, 2, 3, 0]


def test_a_maze_is_kept_when_few_steps_were_off_its_routes():
    env = Labyrinth()
    history, fit = random_play(env, 800)
    routed = history._replace(planned=np.arange(800) > 100)
    maze = fit_maze(routed, fit.player, ActionSet(env.game_spec), fit.model.maze)
    assert maze.keys.tolist() == [1, 2, 3, 0] and maze.delay == 0


class DiagonalLabyrinth(Labyrinth):
    """Its first choice does nothing, and its last four try one way and then another."""

    choices = ((), (0,), (1,), (2,), (3,), (0, 1), (1, 2), (2, 3), (3, 0))

    def __init__(self):
        GameEnv.__init__(self, GameSpec((3, 84, 132), 1, (ChoiceHead("move", tuple(map(str, self.choices))),)))

    def step(self, action):
        onward = self.ways.index(self.way) if any(self.way) else 0
        return super().step([next((each for each in self.choices[action[0]] if self.is_open(self.ways[each])), onward)])


def test_a_maze_gets_the_plain_keys_though_the_diagonals_were_pressed_far_more():
    rng, chances = np.random.default_rng(0), np.array([1, 1, 1, 1, 1, 5, 5, 5, 5]) / 25
    fit = random_play(DiagonalLabyrinth(), 1500, lambda _: rng.choice(9, 1, p=chances))[1]
    assert fit.model.maze.keys.tolist() == [2, 3, 4, 1]


def test_a_wrong_delay_in_a_maze_is_put_right():
    held = iter(np.random.default_rng(0).integers(4, size=(300, 1)).repeat(4, 0))
    history, fit = random_play(env := Labyrinth(), 1200, lambda _: next(held))
    late = fit.model.maze._replace(delay=np.array(1))
    assert fit_maze(history, fit.player, ActionSet(env.game_spec), late).delay == 0


def test_a_key_that_lands_halfway_through_a_step_of_a_maze_counts_as_a_step_late():
    held = iter(np.random.default_rng(0).integers(4, size=(300, 1)).repeat(4, 0))
    history, fit = random_play(env := Labyrinth(), 1200, lambda _: next(held))
    halfway = fit.player._replace(position=(fit.player.position + fit.player.position[history.earlier(1)]) / 2)
    assert fit_maze(history, halfway, ActionSet(env.game_spec), fit.model.maze).delay == 1


def test_a_known_maze_needs_no_new_evidence_for_the_same_keys(monkeypatch):
    history, fit = random_play(env := Labyrinth(), 800)
    monkeypatch.setattr("bot.agents.objects.maze._steers", lambda *_: False)
    known, actions = fit.model.maze, ActionSet(env.game_spec)
    assert fit_maze(history, fit.player, actions, known).keys.tolist() == known.keys.tolist()
    assert fit_maze(history, fit.player, actions, known._replace(keys=known.keys[::-1])) is None


class Gallery(Gunner):
    """Harmless green drops fall on the gun, and a blue bird stays out of its reach."""

    time = 0

    def draw(self):
        picture, self.time = super().draw(), self.time + 1
        picture[2, 20:28, 2 * self.time % 120 : 2 * self.time % 120 + 8] = 250
        for drop in range(3):
            lap, y = divmod(4 * self.time + 52 * drop, 156)
            x = (37 * lap + 41 * drop) % 120
            picture[1, y : y + 5, x : x + 5] = 250
        return picture


def test_a_gunner_avoids_a_kind_until_it_has_touched_it_and_survived():
    env = Gallery()
    model = random_play(env, 1500)[1].model
    blue, green = ((model.kinds[:, colour] - model.kinds[:, 0]).argmax() for colour in (2, 1))
    values = LookAhead(model, ActionSet(env.game_spec), curious=True).values
    assert values[blue] < -0.25 and abs(values[green]) < 0.05
    assert LookAhead(model._replace(shots=None), ActionSet(env.game_spec), curious=True).values[blue] > -0.05


def test_an_unarmed_player_is_curious_about_an_untried_kind_only_in_training():
    class Unarmed(Gallery):
        def step(self, action):
            return super().step([action[0], 0])

    env = Unarmed()
    model = random_play(env, 600)[1].model
    blue = (model.kinds[:, 2] - model.kinds[:, 0]).argmax()
    training, playing = (LookAhead(model, ActionSet(env.game_spec), curious).values[blue] for curious in (True, False))
    assert training > 0.1 and playing == 0


def test_shots_are_found_among_other_things_that_look_just_like_them():
    class GunnerInRain(Gunner):
        def draw(self):
            picture, self.time = super().draw(), getattr(self, "time", 0) + 1
            for drop in range(30):
                x, y = (37 * drop + 11 * ((5 * self.time + 53 * drop) // 140)) % 126, (5 * self.time + 53 * drop) % 140
                picture[0, y : y + 4, x : x + 2] = 250
            return picture

    env = GunnerInRain(shot_speed=7)
    history, (model, player, *_) = random_play(env, 600)
    assert find_stream(Sightings(history, model.kinds), len(model.kinds), player).velocity.tolist() == [0, -7]


def test_enemy_fire_that_looks_just_like_the_players_is_no_ball_and_is_avoided():
    class Duel(Gunner):
        time = 0

        def step(self, action):
            self.time += 1
            lap, y = divmod(6 * self.time, 156)
            self.bomb = 8 + 47 * lap % 112, y
            picture, *_ = super().step(action * (1, self.time % 8 == 0))
            picture[0, y : y + 4, self.bomb[0] - 1 : self.bomb[0] + 1] = 250
            return picture, -float(y == 144 and abs(self.bomb[0] - self.x) < 5), False, False, {}

    env = Duel(shot_speed=8)
    model = random_play(env, 2500)[1].model
    assert model.shots.velocity.tolist() == [0, -8]
    red = (model.kinds[:, 0] - model.kinds[:, 2]).argmax()
    assert LookAhead(model, ActionSet(env.game_spec), curious=True).values[red] < -0.3


def test_an_edge_is_blamed_for_a_loss_that_shows_a_few_steps_later():
    class GunnerAtCliff(Gunner):
        falling = 0

        def step(self, action):
            picture, *_ = super().step(action * (self.falling == 0))
            self.falling = (self.falling + (self.x > 90)) % 5
            fell = self.x > 90 and not self.falling
            return picture, -float(fell), fell, False, {}

    right = random_play(GunnerAtCliff(shot_speed=None), 3000)[1].model.contacts.values[-2]
    assert right < -0.3


def test_spare_lives_that_look_just_like_the_player_do_not_hide_it():
    class LabyrinthWithLives(Labyrinth):
        def draw(self):
            picture = super().draw()
            for life in range(8 * (self.steps % 100 > 5)):  # they come and go, or they would be scenery
                picture[:, 75:81, 4 + 14 * life : 10 + 14 * life] = np.array([230, 230, 0])[:, None, None]
            return picture

    assert random_play(LabyrinthWithLives(), 800)[1].model.maze.keys.tolist() == [1, 2, 3, 0]


def test_open_ground_is_no_maze():
    assert random_play(Confetti(scraps=0), 800)[1].model.maze is None


def test_shots_too_fast_to_follow_are_found_with_the_key_that_fires_them():
    env = Gunner()
    shots = random_play(env, 600)[1].model.shots
    assert shots.velocity.tolist() == [0, -28]
    assert ActionSet(env.game_spec).combinations[shots.rates.mean(0).argmax(), 1] == 1


def test_a_player_that_only_wobbles_off_its_lane_is_in_no_maze():
    history, fit = random_play(Labyrinth(), 800)
    across, down = fit.player.position.T
    wobbling = fit.player._replace(position=np.column_stack([across, np.abs(down % 12 - 6)]))
    assert fit_maze(history, wobbling, ActionSet(Labyrinth().game_spec), None) is None


def test_a_trail_is_no_stream_of_shots():
    history, fit = random_play(Caterpillar(), 800)
    kinds = fit.model.kinds
    assert find_stream(Sightings(history, kinds), len(kinds), fit.player) is None


def test_a_part_that_is_drawn_apart_from_the_player_is_no_stream_of_shots():
    class Towing(Gunner):
        def draw(self):
            picture = super().draw()
            picture[1, 120:126, self.x - 3 : self.x + 3] = 250
            return picture

    assert random_play(Towing(shot_speed=None), 600)[1].model.shots is None


@pytest.mark.parametrize("thrust", [0.3, 0], ids=["ship", "turret"])
def test_a_gun_that_turns_is_found_by_its_shots_with_its_rates_of_turn_and_thrust(thrust):
    env = Rocks(thrust)
    steering = random_play(env, 600)[1].model.steering
    turn, thrusts, _ = ActionSet(env.game_spec).combinations.T
    assert steering.turns == pytest.approx(np.take((0, -0.35, 0.35), turn), abs=0.06)
    assert steering.thrusts == pytest.approx(thrust * thrusts, abs=0.08)


def test_a_gun_that_fires_one_way_does_not_turn():
    assert random_play(Gunner(shot_speed=8), 600)[1].model.steering is None


def test_a_wall_is_found_though_a_ball_turns_more_often_at_a_bat():
    rng, steps = np.random.default_rng(0), 3000
    objects, place, velocity = np.zeros((steps, 2, COLUMNS), np.float32), np.array([40.0, 50]), np.array([4.0, 3])
    for step, row in enumerate(objects[:, 0]):
        place += velocity
        row[POSITION], row[SIZE], row[VELOCITY], row[TRACK], row[AGE] = place, 2, velocity, 1, min(step, 99)
        if abs(place[0] - 40) >= 12:
            velocity = np.array([-velocity[0], rng.choice([-3, 3])])
        if abs(place[1] - 50) >= 40:
            velocity[1] = 3 * np.sign(50 - place[1])
    nothing = np.zeros(steps, bool)
    history = History(objects, np.zeros((steps, 1), int), 0.0 * nothing, *[nothing] * 4, 0 * nothing)
    far_player = pointer_state(np.full((steps, 2), 500, np.float32))
    courses = fit_courses(Sightings(history, np.zeros((1, 7), np.float32)), 1, far_player)
    assert abs(courses.low[0, 1] - 10) < 5 and abs(courses.high[0, 1] - 90) < 5


class Siege(Gunner):
    """A blue ship crosses the sky, and pays 1 at its sixth hit."""

    ship, armour, hidden = 20, 6, 0

    def step(self, action):
        self.ship = 10 + (self.ship - 9) % 108
        hit = any(abs(x - self.ship) < 14 and 40 <= y < 40 + self.shot_speed for x, y in self.shots)
        self.shots = [(x, y) for x, y in self.shots if abs(x - self.ship) >= 14 or y >= 40 + self.shot_speed]
        self.armour -= hit
        if sunk := self.armour == 0:
            self.ship, self.armour, self.hidden = 10 + (self.ship + 40) % 108, 6, 6
        self.hidden -= 1
        picture, *_ = super().step(action * (1, self.ship % 4 == 0))
        picture[2, 28:40, max(self.ship - 14, 0) : self.ship + 14] = 250 * (self.hidden < 0)
        return picture, float(sunk), False, False, {}


def test_a_thing_that_takes_many_hits_is_valued_by_what_its_destruction_pays():
    env = Siege(shot_speed=10)
    _, fit = random_play(env, 4000)
    blue = (fit.model.kinds[:, 2] - fit.model.kinds[:, 0]).argmax()
    assert fit.model.shots.values[blue] > fit.outcomes.gains.max() / 5  # a hit earns a sixth on average


def test_a_gunner_tells_its_own_shots_from_those_that_come_at_it():
    model, player, *_ = random_play(Gunner(shot_speed=8), 600)[1]
    rows, now = np.zeros((4, COLUMNS), np.float32), player.at(-1)
    rows[:, SIZE], rows[:, AGE] = model.shots.size, (0, 3, 3, 0)
    rows[:, POSITION] = now.position - [(0, 12), (0, 40), (0, 12), (0, 80)]
    rows[:, VELOCITY] = [(0, 0), (0, -8), (0, 8), (0, 0)]
    assert model.shots.among(rows, now).tolist() == [True, True, False, False]


def test_a_ball_that_the_player_serves_is_no_shot_though_it_is_never_returned():
    class Server(Gunner):
        ball = None

        def step(self, action):
            picture, *_ = super().step(action)
            x, y, speed = self.ball or (self.x, 146, -6 * action[1])
            speed = 6 if y < 20 else speed
            self.ball = (x + 1, y + speed, speed) if speed and y < 150 else None
            picture[0, y - 4 : y, x : x + 4] = 250 * bool(self.ball)
            return picture, -float(y >= 150), False, False, {}

    assert random_play(Server(shot_speed=None), 1200)[1].model.shots is None


def test_an_edge_that_hides_the_player_is_avoided():
    class BehindCurtain(Gunner):
        def draw(self):
            picture = super().draw()
            picture[..., :8] = 0
            return picture

    left, _, right, _ = random_play(BehindCurtain(shot_speed=None), 3000)[1].model.contacts.values[-4:]
    assert left <= -0.3 and abs(right) < 0.1


def test_a_ship_that_keeps_changing_its_look_is_found_by_its_shots():
    class Shielded(Rocks):
        time = 0

        def draw(self):
            picture, self.time = np.moveaxis(super().draw(), 0, -1).copy(), self.time + 1
            colours = (250, 40, 40), (40, 250, 40), (40, 40, 250), (250, 250, 250), (250, 40, 250)
            picture[(picture == (110, 110, 250)).all(2)] = colours[self.time // 40 % 5]
            return np.moveaxis(picture, -1, 0).copy()

    _, fit = random_play(Shielded(0.3), 1000)
    assert fit.model.steering.turns.max() == pytest.approx(0.35, abs=0.06)
    assert (fit.player.slot >= 0).mean() > 0.8


def test_the_cells_along_a_deadly_wall_are_safe():
    model = random_play(Snake(), 1500)[1].model
    corners = np.array([[4, 4], [156, 116]], np.float32)
    assert (model.contacts.values[-4:] < -0.3).all() and not model.motion.at_edges(corners).any()


def test_an_edge_is_tried_again_while_nothing_pays_if_it_was_blamed_only_twice():
    class Ambush(Gunner):
        ambushes = 2

        def step(self, action):
            picture, *_ = super().step([action[0], 0])
            hit = self.x > 100 and self.ambushes > 0
            self.ambushes -= hit
            return picture, 0.0, hit, False, {}

    env = Ambush()
    model = random_play(env, 900, lambda env: np.array([env.np_random.integers(3) if env.ambushes else 1, 0]))[1].model
    assert LookAhead(model, ActionSet(env.game_spec), curious=True).values[-2] > 0.1


def test_a_gun_that_fires_once_for_each_press_is_tapped_though_it_has_hardly_done_anything_else():
    actions, rng = ActionSet(Gunner().game_spec), np.random.default_rng(0)
    pressed = np.where(rng.random(6000) < 0.05, rng.integers(2, size=6000), np.arange(6000) % 2)
    presses = np.flatnonzero(np.diff(pressed[:-4]) > 0) + 1
    fired = presses + rng.integers(1, 4, len(presses))
    never = pressed < 0
    history = History(None, np.column_stack([0 * pressed, pressed]), *[never] * 5, 0 * pressed)
    (idle, press), (release, hold) = firing_rates(history, actions, fired, ~never)[:2, :2]
    assert (press + release) / 2 > 3 * max(idle, hold)


def test_a_still_icon_is_not_followed_while_a_thing_like_it_moves():
    follower, table = PlayerFollower(), np.zeros((3, COLUMNS), np.float32)
    table[:2, TRACK], table[0, POSITION], table[1, VELOCITY], table[-1, SIZE] = (1, 2), (90, 5), (2, 0), (100, 100)
    slots = []
    for step in range(20):
        table[1, POSITION] = 10 + 2 * step, 80
        slots.append(follower.follow(table, np.array([0, 0.4, np.inf])).slot)
    assert slots[0] == 0 and slots[-5:] == [1] * 5


def test_a_bat_that_wobbles_is_still_a_paddle_whose_points_need_no_explaining():
    class Wobbly(Rally):
        def step(self, action):
            self.bat += 3 * (0, -2, 2)[action[0]]
            picture, reward, *rest = super().step(action)
            picture[1] = np.where(picture[0], 255, np.roll(picture[1] * ~picture[0].astype(bool), self.x % 12 // 3, 1))
            return picture, reward + (self.x == 20 and self.speed < 0) * (self.y % 2), *rest

    fit = random_play(Wobbly(), 2500)[1]
    assert fit.model.motion.speed.min() > 1 and fit.unexplained == 0


def test_a_ball_is_worth_hitting_even_to_a_bat_that_a_gun_makes_wary(monkeypatch):
    monkeypatch.setattr("bot.agents.objects.fitting.is_wary", lambda *_: True)
    model = random_play(Rally(), 2500)[1].model
    assert model.contacts.values[model.kinds[:, :3].min(1).argmax()] > 0.5


def test_a_wall_is_not_fatal_because_time_once_ran_out_during_the_hardest_push():
    env = Gunner(shot_speed=None)
    history, fit = random_play(env, 1500)
    motion, player = fit.model.motion, fit.player
    wanted = wanted_positions(motion, history, player, ActionSet(env.game_spec))
    last = np.where(player.slot >= 0, wanted[:, 0], 0).argmax()
    assert motion.beyond(wanted[last])[2] > 0.5
    assert not with_fatal_edges(motion, player, wanted, fit.outcomes._replace(losses=np.arange(1500) == last))


def test_the_network_foresees_that_a_jump_goes_higher_while_its_key_is_held():
    class SpringyTower(Tower):
        def step(self, action):
            self.fall += 2.0 * (-6 < self.fall + 1 < 0 and not action[1]) + 3.0 * (self.fall < -6 and not action[1])
            return super().step(action)

    env = SpringyTower()
    _, fit = random_play(env, 1500)
    model, codes = fit.model, ActionSet(env.game_spec).codes
    rising = fit.player.at(np.flatnonzero(fit.player.velocity[:, 1] < -15))
    let_go, held = (
        model.dynamics.move(model.motion, rising, codes[np.full((6, len(rising.slot)), keys)])[:, 1] for keys in (0, 1)
    )
    assert np.median(let_go - held) == pytest.approx(6, abs=2)
    assert np.array_equal(WorldModel.from_arrays(model.arrays()).dynamics.last, model.dynamics.last)


def test_a_paddle_that_grows_is_not_thought_slow_because_the_wall_then_stops_it_sooner():
    class Paddle(Gunner):
        half, steps = 8, 0

        def step(self, action):
            self.steps += 1
            self.half = 8 if self.steps < 150 else 10
            self.x = int(np.clip(self.x + (0, -12, 12)[action[0]], self.half, 128 - self.half))
            return self.draw(), 0.0, False, False, {}

        def draw(self):
            picture = np.zeros((3, 160, 128), np.uint8)
            picture[:, 148:156, self.x - self.half : self.x + self.half] = 200
            return picture

    rng = np.random.default_rng(0)
    _, fit = random_play(Paddle(), 1200, lambda _: np.array([rng.choice(3, p=(0.2, 0.5, 0.3)), 0]))
    resting = fit.player.at(np.flatnonzero((fit.player.position[:, 0] > 40) & (fit.player.velocity[:, 0] == 0)))
    moves = fit.model.motion.move(resting, np.full((2, len(resting.slot)), 2), resting.position)
    assert np.median(moves[:, 0]) == pytest.approx(-12, abs=1)
