"""Games that a sound rule learns in a second or two."""

import cv2
import numpy as np

from bot.core.game import GameEnv
from bot.core.spec import ChoiceHead, ContinuousHead, GameSpec, PointerHead


class Signals(GameEnv):
    """Each step shows one of four signals and pays 1 for the right answer to it."""

    steps_in_episode = 20

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._next(), {}

    def step(self, action):
        reward = self.reward(action)
        self.steps += 1
        return self._next(), reward, self.steps == self.steps_in_episode, False, {}

    def reward(self, action):
        return float((action == self.expert_action()).all())

    def _next(self):
        self.signal = int(self.np_random.integers(4))
        return self.draw()

    def draw(self):
        return np.eye(4, dtype=np.float32)[self.signal]


class TwoKeys(Signals):
    def __init__(self):
        super().__init__(GameSpec((4,), 1, (ChoiceHead("high", ("0", "1")), ChoiceHead("low", ("0", "1")))))

    def expert_action(self):
        return np.array(divmod(self.signal, 2))


class Dial(Signals):
    def __init__(self):
        super().__init__(GameSpec((4,), 1, (ContinuousHead("dial", 0, 4),)))

    def expert_action(self):
        return np.array([self.signal + 0.5], np.float32)

    def reward(self, action):
        return 1 - float(abs(action - self.expert_action())[0])


class Spot(Signals):
    """A spot in one quarter of a picture, to be pointed at or named by a key."""

    def __init__(self, pointer=True):
        head = PointerHead("aim", 2, 2) if pointer else ChoiceHead("key", tuple("abcd"))
        super().__init__(GameSpec((1, 8, 8), 1, (head,)))

    def draw(self):
        picture = np.full((1, 8, 8), 60, np.uint8)
        y, x = (4 * part + 1 for part in divmod(self.signal, 2))
        picture[0, y : y + 2, x : x + 2] = 200
        return picture

    def expert_action(self):
        return np.array([self.signal])


class Chase(GameEnv):
    """The keys accelerate a dim dot, which is paid for each step towards a bright one that drifts."""

    def __init__(self, labels=("none", "left", "right")):
        super().__init__(GameSpec((1, 24, 40), 2, (ChoiceHead("move", labels),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.velocity = 0, 0.0
        self.x, self.goal = self.np_random.uniform(3, 37, 2)
        self.frame = self.draw()
        return np.concatenate([self.frame] * 2), {}

    def step(self, action):
        before = abs(self.goal - self.x)
        self.velocity = 0.5 * self.velocity + (0, -1, 1)[action[0]]
        self.x = np.clip(self.x + self.velocity, 3, 37)
        reward = before - abs(self.goal - self.x)
        self.goal = np.clip(self.goal + self.np_random.normal(), 3, 37)
        self.steps += 1
        earlier, self.frame = self.frame, self.draw()
        return np.concatenate([earlier, self.frame]), reward, self.steps == 20, False, {}

    def draw(self):
        picture = np.zeros((1, 24, 40), np.uint8)
        for x, y, brightness in ((self.goal, 5, 255), (self.x, 17, 150)):
            picture[0, y - 1 : y + 2] = brightness * np.clip(2 - abs(np.arange(40) + 0.5 - x), 0, 1)
        return picture

    def expert_action(self):
        return np.array([1 + (self.goal > self.x)])


class Dodge(GameEnv):
    """Red drops fall at the player among harmless green ones. A hit hides it, and costs 1 only after a pause."""

    pause = 20

    def __init__(self):
        super().__init__(GameSpec((3, 20, 32), 2, (ChoiceHead("move", ("none", "left", "right")),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.drops, self.hidden_for, self.steps_shown = 16, [], 0, 0
        self.frame = self.draw()
        return np.concatenate([self.frame] * 2), {}

    def step(self, action):
        lost = self.hidden_for == 1
        if self.hidden_for:
            self.hidden_for -= 1
        else:
            self.x = int(np.clip(self.x + (0, -1, 1)[action[0]], 2, 29))
            self.steps_shown += 1
            self.drops = [(x, y + 2, colour) for x, y, colour in self.drops if y < 16]
            self.drops.append((self.np_random.integers(32), 0, 1))
            if self.steps_shown % 24 == 0:
                self.drops.append((self.x, 6, 0))
            if any(abs(x - self.x) < 3 and (y, colour) == (16, 0) for x, y, colour in self.drops):
                self.hidden_for, self.drops = self.pause, []
        earlier, self.frame = self.frame, self.draw()
        return np.concatenate([earlier, self.frame]), -float(lost), False, False, {}

    def draw(self):
        picture = np.zeros((3, 20, 32), np.uint8)
        picture[:, 15:18, self.x - 1 : self.x + 2] = 0 if self.hidden_for else 200
        for x, y, colour in self.drops:
            picture[colour, y, x] = 120
        return picture


class Hail(GameEnv):
    """Red stones fall at random among harmless green ones. Each hit costs 1 at once."""

    def __init__(self, roams=False, momentum=0.0):
        heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("down", ("none", "up", "down"))
        super().__init__(GameSpec((3, 24, 28), 2, heads[: 1 + roams]))
        self.momentum = momentum

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.velocity, self.stones = np.array([14.0, 19.0]), np.zeros(2), []
        self.frame = self.draw()
        return np.concatenate([self.frame] * 2), {}

    def step(self, action):
        self.velocity *= self.momentum
        self.velocity[: len(action)] += np.take((0, -1, 1), action)
        self.place = np.clip(self.place + self.velocity, (2, 14), (25, 21))
        self.stones = [(x, y + 2, colour) for x, y, colour in self.stones if y < 22]
        if self.np_random.random() < 0.4:
            self.stones.append((self.np_random.integers(27), 0, self.np_random.integers(2)))
        if hit := self.is_hit():
            self.stones = []
        earlier, self.frame = self.frame, self.draw()
        return np.concatenate([earlier, self.frame]), -float(hit), False, False, {}

    def is_hit(self):
        return any(colour == 0 and abs(self.place - (x + 0.5, y + 0.5)).max() < 2 for x, y, colour in self.stones)

    def draw(self):
        picture, (x, y) = np.zeros((3, 24, 28), np.uint8), self.place.round().astype(int)
        picture[:, y - 1 : y + 2, x - 1 : x + 2] = 200
        for x, y, colour in self.stones:
            picture[colour, y : y + 2, x : x + 2] = 120
        return picture


class Tower(GameEnv):
    """Ledges sink slowly. The player lands on them from above, and is paid for each that is higher than any before."""

    def __init__(self):
        heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("jump", ("none", "up"))
        super().__init__(GameSpec((3, 192, 128), 1, heads))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.y, self.fall, self.standing, self.highest = 32.0, 62.0, 0.0, True, 0
        self.ledges = [[number, self.np_random.integers(8, 20), 66.0 - 24 * number] for number in range(200)]
        return self.draw(), {}

    def step(self, action):
        self.x = np.clip(self.x + (0, -2, 2)[action[0]], 4, 60)
        self.fall = -8.0 if self.standing and action[1] else min(self.fall + 1, 8)
        feet, self.y, self.standing, reward = self.y + 4, self.y + self.fall, False, 0
        for number, left, top in self.ledges:
            if feet <= top <= self.y + 4 and left - 2 < self.x < left + 38:
                self.y, self.fall, self.standing = top - 4, 0.0, True
                reward, self.highest = max(0, number - self.highest), max(number, self.highest)
        sinking = 0.5 if self.y > 40 else 2
        self.y += sinking
        for ledge in self.ledges:
            ledge[2] += sinking
        return self.draw(), float(reward), bool(self.y > 92), False, {}

    def draw(self):
        picture, x, y = np.zeros((3, 96, 64), np.uint8), int(self.x), int(self.y)
        for _, left, top in self.ledges:
            picture[2, max(0, int(top)) : max(0, int(top) + 3), left : left + 36] = 200
        picture[:2, max(0, y - 4) : max(0, y + 4), x - 4 : x + 4] = 220
        return picture.repeat(2, 1).repeat(2, 2)


class Caterpillar(GameEnv):
    """A head that the keys steer, followed by five segments of nearly its colour."""

    def __init__(self):
        super().__init__(GameSpec((3, 96, 96), 1, (ChoiceHead("move", ("left", "right", "up", "down")),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.trail = [np.array([48, 48])]
        return self.draw(), {}

    def step(self, action):
        move = ((-3, 0), (3, 0), (0, -3), (0, 3))[action[0]]
        self.trail = [np.clip(self.trail[0] + move, 4, 88), *self.trail[:100]]
        return self.draw(), 0.0, False, False, {}

    def draw(self):
        picture = np.zeros((3, 96, 96), np.uint8)
        for x, y in self.trail[20::20]:
            picture[1, y : y + 4, x : x + 4] = 185
        x, y = self.trail[0]
        picture[1, y : y + 4, x : x + 4] = 220
        return picture


class Labyrinth(GameEnv):
    """Corridors full of pellets, each of which pays 1. They come back when a game ends, after 400 steps."""

    plan = ("###########", "#....#....#", "#.##.#.##.#", "#.........#", "#.##.#.##.#", "#....#....#", "###########")
    walls = np.array([[each == "#" for each in row] for row in plan])
    ways = ((0, 1), (-1, 0), (0, -1), (1, 0))
    tile, pace = 12, 3

    def __init__(self):
        super().__init__(GameSpec((3, 84, 132), 1, (ChoiceHead("move", ("down", "left", "up", "right")),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.corner, self.pellets, self.steps = np.array([5, 3]) * self.tile, ~self.walls, 0
        self.way = (0, 0)
        return self.draw(), {}

    def is_open(self, way):
        moved = self.corner + self.pace * np.array(way)
        (left, top), (right, bottom) = moved // self.tile, (moved + self.tile - 1) // self.tile
        return not self.walls[top : bottom + 1, left : right + 1].any()

    def step(self, action):
        for way in (self.ways[action[0]], self.way):
            if self.is_open(way):
                self.corner, self.way = self.corner + self.pace * np.array(way), way
                break
        x, y = (self.corner + self.tile // 2) // self.tile
        reward, self.pellets[y, x], self.steps = float(self.pellets[y, x]), False, self.steps + 1
        return self.draw(), reward, self.steps == 400, False, {}

    def draw(self):
        picture, (x, y) = np.zeros((3, 84, 132), np.uint8), self.corner
        picture[2] = 200 * np.kron(self.walls, np.ones((self.tile, self.tile)))
        picture[0] = 200 * np.kron(self.pellets, np.pad(np.ones((2, 2)), 5))
        picture[:2, y + 3 : y + 9, x + 3 : x + 9] = 230
        return picture


class Gunner(GameEnv):
    """A gun that slides along the bottom. While its key is down it fires at every step, and each shot pays at once."""

    def __init__(self, shot_speed=28):
        heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("fire", ("none", "space"))
        super().__init__(GameSpec((3, 160, 128), 1, heads))
        self.shot_speed = shot_speed  # None: the shots do not show

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.shots = 64, []
        return self.draw(), {}

    def step(self, action):
        self.x = int(np.clip(self.x + (0, -3, 3)[action[0]], 6, 122))
        self.shots = [(x, y - self.shot_speed) for x, y in self.shots if y > self.shot_speed]
        if action[1] and self.shot_speed:
            self.shots.append((self.x, int(self.np_random.integers(128, 140))))
        return self.draw(), float(action[1] and self.np_random.random() < 0.3), False, False, {}

    def draw(self):
        picture = np.zeros((3, 160, 128), np.uint8)
        picture[:, 148:156, self.x - 4 : self.x + 4] = 200
        for x, y in self.shots:
            picture[0, y : y + 4, x - 1 : x + 1] = 250
        return picture


class Confetti(GameEnv):
    """A patterned player among so many scraps of its own colours that it always touches some."""

    colours = np.array([(230, 60, 40), (40, 200, 230), (240, 230, 60)], np.uint8)
    pattern = colours[[[0, 1, 0], [2, 0, 2], [1, 2, 1]]].repeat(4, 0).repeat(4, 1)

    def __init__(self, scraps=70):
        heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("down", ("none", "up", "down"))
        super().__init__(GameSpec((3, 96, 96), 1, heads))
        self.scraps = scraps

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = np.array([48, 48])
        return self.draw(), {}

    def step(self, action):
        self.place = np.clip(self.place + np.take((0, -3, 3), action), 8, 88)
        return self.draw(), 0.0, False, False, {}

    def draw(self):
        picture, (x, y) = np.zeros((96, 96, 3), np.uint8), self.place
        for left, top, colour in self.np_random.integers((92, 92, 3), size=(self.scraps, 3)):
            picture[top : top + 5, left : left + 5] = self.colours[colour]
        picture[y - 6 : y + 6, x - 6 : x + 6] = self.pattern
        return np.moveaxis(picture, -1, 0).copy()


class Rocks(GameEnv):
    """A ship that turns, thrusts and fires among drifting rocks. Keys act a step late, and the edges wrap round.

    Shooting a rock pays 1, and touching one costs 1. Places and velocities are complex numbers.
    """

    side = 200

    def __init__(self, thrust=0.6):
        labels = {"turn": ("none", "left", "right"), "thrust": ("none", "up"), "fire": ("none", "space")}
        super().__init__(GameSpec((3, self.side, self.side), 1, tuple(ChoiceHead(*each) for each in labels.items())))
        self.thrust = thrust

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.ship, self.velocity, self.heading = (0.5 + 0.5j) * self.side, 0j, 1 + 0j
        self.rocks, self.shots, self.keys, self.reload = [self.new_rock() for _ in range(4)], [], (0, 0, 0), 0
        return self.draw(), {}

    def new_rock(self):
        place, course = np.exp(2j * np.pi * self.np_random.random(2))
        return self.wrapped(self.ship + 0.48 * self.side * place), 2 * course

    def wrapped(self, place):
        return complex(place.real % self.side, place.imag % self.side)

    def step(self, action):
        (turn, thrust, fire), self.keys, reward = self.keys, action, 0.0
        self.heading *= np.exp(1j * (0, -0.35, 0.35)[turn])
        self.velocity = 0.98 * self.velocity + thrust * self.thrust * self.heading
        self.ship, self.reload = self.wrapped(self.ship + self.velocity), self.reload - 1
        if fire and self.reload <= 0:
            self.shots.append((self.ship, self.velocity + 8 * self.heading, 0))
            self.reload = 5
        self.shots = [(place + course, course, age + 1) for place, course, age in self.shots if age < 14]
        for index, (place, course) in enumerate(self.rocks):
            hits = [shot for shot in self.shots if abs(shot[0] - place) < 10]
            crash = abs(place - self.ship) < 13
            self.shots = [shot for shot in self.shots if shot not in hits]
            self.rocks[index] = self.new_rock() if hits or crash else (self.wrapped(place + course), course)
            reward += bool(hits) - crash
        return self.draw(), reward, False, False, {}

    def draw(self):
        picture = np.zeros((self.side, self.side, 3), np.uint8)
        for place, _ in self.rocks:
            cv2.circle(picture, (round(place.real), round(place.imag)), 8, (150, 140, 120))
        for place, *_ in self.shots:
            cv2.circle(picture, (round(place.real), round(place.imag)), 1, (250, 220, 90), -1)
        corners = self.ship + self.heading * np.array([7, -5 + 4j, -5 - 4j])
        cv2.polylines(picture, [np.rint([corners.real, corners.imag]).T.astype(np.int32)], True, (110, 110, 250))
        return np.moveaxis(picture, -1, 0).copy()


class Rally(GameEnv):
    """A ball that takes a fixed time to come back off a wall. Only the middle of the bat returns it; a miss costs 1."""

    def __init__(self):
        super().__init__(GameSpec((3, 64, 96), 1, (ChoiceHead("move", ("none", "up", "down")),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bat = 32
        self.serve()
        return self.draw(), {}

    def serve(self):
        self.x, self.y, self.speed = 8, int(np.clip(self.bat + self.np_random.integers(-8, 9), 4, 59)), 6

    def step(self, action):
        self.bat = int(np.clip(self.bat + (0, -2, 2)[action[0]], 14, 50))
        self.x += self.speed
        if self.x <= 8 or (self.x == 80 and abs(self.y - self.bat) <= 8):
            self.speed *= -1
        if missed := self.x > 92:
            self.serve()
        return self.draw(), -float(missed), False, False, {}

    def draw(self):
        picture = np.zeros((3, 64, 96), np.uint8)
        picture[1, self.bat - 13 : self.bat + 13, 83:86] = 220
        picture[:, self.y - 1 : self.y + 2, self.x - 1 : self.x + 2] = 255
        return picture


class Flapper(GameEnv):
    """A bird that falls unless it flaps. The floor ends the game, and a strip of grass, just above it, is harmless."""

    def __init__(self):
        super().__init__(GameSpec((3, 96, 64), 1, (ChoiceHead("wings", ("rest", "glide", "drift", "flap")),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.y, self.fall, self.steps = 40.0, 0.0, 0
        return self.draw(), {}

    def step(self, action):
        self.fall = -2 if action[0] == 3 else min(self.fall + 1.5, 4)
        self.y, self.steps = max(self.y + self.fall, 4), self.steps + 1
        fell = self.y > 90
        return self.draw(), -float(fell), fell, False, {}

    def draw(self):
        picture, y = np.zeros((3, 96, 64), np.uint8), int(min(self.y, 91))
        picture[1, 89:92, np.arange(64) % 32 == -self.steps % 32] = 200
        picture[1, 89:92] = cv2.dilate(picture[1, 89:92], np.ones((1, 9)))
        picture[0, y - 3 : y + 3, 20:26] = 250
        return picture


class Fencer(GameEnv):
    """A lunge pays 1 if it is made from a short way off the moving dummy. Touching the dummy does nothing."""

    def __init__(self):
        heads = ChoiceHead("move", ("none", "left", "right")), ChoiceHead("lunge", ("none", "space"))
        super().__init__(GameSpec((3, 32, 96), 1, heads))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.dummy, self.way = 20, 60, 1
        return self.draw(), {}

    def step(self, action):
        reward = action[1] and 10 < abs(self.x - self.dummy) < 24
        self.x = int(np.clip(self.x + (0, -3, 3)[action[0]], 4, 92))
        self.way *= 1 if 8 < self.dummy + self.way < 88 else -1
        self.dummy += self.way
        return self.draw(), float(reward), False, False, {}

    def draw(self):
        picture = np.zeros((3, 32, 96), np.uint8)
        picture[0, 10:22, self.dummy - 3 : self.dummy + 3] = 220
        picture[:, 12:20, self.x - 3 : self.x + 3] = 200
        return picture


class Meadow(GameEnv):
    """A slow player in a wide field, with one flower at a time. The first is there from the start."""

    def __init__(self):
        heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("down", ("none", "up", "down"))
        super().__init__(GameSpec((3, 240, 240), 1, heads))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.flower = np.array([40, 40]), np.array([170, 150])
        return self.draw(), {}

    def step(self, action):
        self.place = np.clip(self.place + np.take((0, -2, 2), action), 6, 234)
        if picked := np.abs(self.place - self.flower).max() < 9:
            self.flower = 20 + (self.flower + self.np_random.integers(50, 110, 2)) % 200
        return self.draw(), float(picked), False, False, {}

    def draw(self):
        picture = np.zeros((3, 240, 240), np.uint8)
        for (x, y), half, colour in ((self.flower, 4, 0), (self.place, 6, 1)):
            picture[colour, y - half : y + half, x - half : x + half] = 250
        return picture


class Pit(Meadow):
    """One with an unseen pit in the middle, which costs 1."""

    def step(self, action):
        self.place = self.place + np.take((0, -3, 3), action)
        picture, reward, *_ = super().step(action)
        if fell := (np.abs(self.place - 120) < 18).all():
            self.place = np.array([40, 40])
        if (np.abs(self.flower - 120) < 36).all():
            self.flower = self.flower + 70
        return picture, reward - fell, False, False, {}


class Snake(GameEnv):
    """A snake all of one colour, with no gaps. Food pays 1 and makes it longer. A wall or its body ends the game."""

    ways, cell, board = ((-1, 0), (0, -1), (1, 0), (0, 1)), 8, (20, 15)

    def __init__(self):
        super().__init__(GameSpec((3, 120, 160), 1, (ChoiceHead("move", ("left", "up", "right", "down")),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.body, self.way = [(8 - back, 7) for back in range(4)], 2
        self._lay_food()
        return self.draw(), {}

    def step(self, action):
        self.way = self.way if (action[0] - self.way) % 4 == 2 else action[0]
        head = tuple(np.add(self.body[0], self.ways[self.way]))
        if head in self.body[:-1] or head != tuple(np.mod(head, self.board)):
            return self.draw(), 0.0, True, False, {}
        eats = head == self.food
        self.body = [head, *(self.body if eats else self.body[:-1])]
        if eats:
            self._lay_food()
        return self.draw(), float(eats), False, False, {}

    def _lay_food(self):
        free = [place for place in np.ndindex(self.board) if place not in self.body]
        self.food = free[self.np_random.integers(len(free))]

    def draw(self):
        picture = np.zeros((3, *self.board[::-1]), np.uint8)
        for colour, (x, y) in [(0, self.food), *((1, place) for place in self.body)]:
            picture[colour, y, x] = 220
        return picture.repeat(self.cell, 1).repeat(self.cell, 2)


class SlowSnake(Snake):
    """One that moves once in five steps."""

    time = 0

    def step(self, action):
        self.time += 1
        return (self.draw(), 0.0, False, False, {}) if self.time % 5 else super().step(action)


class Bird(GameEnv):
    """A bird that flaps through gaps, each of which pays 1. After a crash it falls. No loss is reported."""

    def __init__(self):
        super().__init__(GameSpec((3, 160, 120), 1, (ChoiceHead("wings", ("rest", "flap")),)))
        self.lives = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.y, self.fall, self.alive, self.pipe, self.gap = 60.0, 0.0, True, 110, self.np_random.integers(50, 100)
        return self.draw(), {}

    def step(self, action):
        self.fall = -4 if action[0] and self.alive else self.fall + 1
        self.y, self.pipe = self.y + self.fall, self.pipe - 4
        self.alive &= not (12 < self.pipe < 26 and abs(self.y - self.gap) > 20)
        if not 3 < self.y < 157:
            self.lives += 1
            return self.reset()[0], 0.0, False, False, {}
        if passed := self.alive and self.pipe < 4:
            self.pipe, self.gap = 110, self.np_random.integers(50, 100)
        return self.draw(), float(passed), False, False, {}

    def draw(self):
        picture, y = np.zeros((3, 160, 120), np.uint8), int(self.y)
        picture[1, np.abs(np.arange(160) - self.gap) > 23, max(self.pipe, 0) : max(self.pipe + 8, 0)] = 200
        picture[:, y - 3 : y + 3, 20:26] = np.array([250, 0, 0])[:, None, None]
        return picture


class LiveBird(Bird):
    """As on a desktop, a flap begins halfway through a step. After a crash all else halts, and it waits for a flap."""

    def step(self, action):
        for flaps in (False, action[0]):
            self.fall = -3 if flaps and self.alive else self.fall + 0.4
            self.y = min(self.y + self.fall, 156)
        if not self.alive:
            return self.draw(), 0.0, bool(action[0] and self.y == 156), False, {}
        self.pipe -= 4
        self.alive = 3 < self.y < 156 and not (12 < self.pipe < 26 and abs(self.y - self.gap) > 20)
        if passed := self.alive and self.pipe < 4:
            self.pipe, self.gap = 110, self.np_random.integers(50, 100)
        return self.draw(), float(passed), False, False, {}


class Runner(GameEnv):
    """A runner that can jump or duck, among blocks of its own colour and nearly its size. Every other step pays."""

    def __init__(self):
        super().__init__(GameSpec((3, 100, 300), 1, (ChoiceHead("legs", ("run", "jump", "duck")),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.height, self.rise, self.ducks, self.steps, self.blocks = 0, 0, False, 0, [(300, 10, 20)]
        return self.draw(), {}

    def step(self, action):
        self.rise = self.rise - 2 if self.height else 11 * (action[0] == 1)
        self.height, self.steps = max(self.height + self.rise, 0), self.steps + 1
        self.ducks = action[0] == 2 and not self.height
        self.blocks = [(x - 8, *size) for x, *size in self.blocks if x > -20]
        if not self.blocks or (self.blocks[-1][0] < 180 and self.np_random.random() < 0.15):
            self.blocks.append((310, *self.np_random.choice([(10, 20), (20, 14)])))
        hit = any(abs(x - 30) < width / 2 + 6 and self.height < height - 2 for x, width, height in self.blocks)
        return self.draw(), float(self.steps % 2), hit, False, {}

    def draw(self):
        picture, runner = np.full((3, 100, 300), 245, np.uint8), (30, 22, 11) if self.ducks else (30, 16, 20)
        for (x, width, height), foot in [(runner, 86 - self.height), *((block, 86) for block in self.blocks)]:
            picture[:, foot - height : foot, max(x - width // 2, 0) : max(x + width // 2, 0)] = 80
        return picture


class Horde(GameEnv):
    """Things close in from all sides on a player who fires the way that it last walked. Each hit pays 1."""

    def __init__(self):
        heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("down", ("none", "up", "down"))
        super().__init__(GameSpec((3, 180, 180), 1, (*heads, ChoiceHead("gun", ("rest", "fire")))))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.way, self.steps = 90 + 90j, 1, 0
        self.enemies, self.shots, self.flights = np.zeros((3, 0), complex)
        return self.draw(), {}

    def step(self, action):
        move, self.steps = complex(*np.take((0, -4, 4), action[:2])), self.steps + 1
        self.place = complex(*np.clip([(self.place + move).real, (self.place + move).imag], 6, 174))
        self.way = move / abs(move) if move else self.way
        if action[2] and self.steps % 3 == 0:
            self.shots, self.flights = (
                np.append(self.shots, self.place + 4 * self.way),
                np.append(self.flights, self.way),
            )
        if self.np_random.random() < 0.06:
            self.enemies = np.append(self.enemies, 90 + 90j + 130 * np.exp(7j * self.np_random.random()))
        self.enemies += 1.3 * np.exp(1j * np.angle(self.place - self.enemies))
        self.shots += 9 * self.flights
        hits = np.abs(self.shots[:, None] - self.enemies) < 10
        flying = ~hits.any(1) & (np.abs(self.shots - 90 - 90j) < 110)
        self.enemies, self.shots, self.flights = self.enemies[~hits.any(0)], self.shots[flying], self.flights[flying]
        return self.draw(), float(hits.any(0).sum()), bool((np.abs(self.enemies - self.place) < 11).any()), False, {}

    def draw(self):
        picture = np.zeros((3, 180, 180), np.uint8)
        for plane, places, radius in zip(picture, (self.enemies, self.shots, [self.place]), (6, 2, 6), strict=True):
            for place in places:
                cv2.circle(plane, (round(place.real), round(place.imag)), radius, 250, -1)
        return picture


class Lanes(GameEnv):
    """A car that hops a whole lane at each new press. Others come down the road, and each that goes by pays 1."""

    def __init__(self):
        super().__init__(GameSpec((3, 240, 150), 1, (ChoiceHead("steer", ("none", "left", "right")),)))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.lane, self.key, self.steps, self.cars = 1, 0, 0, []
        return self.draw(), {}

    def step(self, action):
        self.lane = np.clip(self.lane + (0, -1, 1)[action[0]] * (action[0] != self.key), 0, 2)
        self.key, self.steps = action[0], self.steps + 1
        self.cars = [(lane, y + 7) for lane, y in self.cars if y < 260]
        if self.steps % 18 == 1:
            self.cars.append((self.np_random.integers(3), -16))
        hit = any(lane == self.lane and abs(y - 200) < 30 for lane, y in self.cars)
        return self.draw(), float(sum(y == 236 for _, y in self.cars)), hit, False, {}

    def draw(self):
        picture = np.zeros((3, 240, 150), np.uint8)
        for colour, (lane, y) in [(2, (self.lane, 200)), *((0, car) for car in self.cars)]:
            picture[colour, max(y - 16, 0) : y + 16, 50 * lane + 15 : 50 * lane + 35] = 230
        return picture


class Rooms(GameEnv):
    """Walls that never move, and one coin at a time. Each coin pays 1, and a game lasts 450 steps."""

    walls = np.array([(62, 0, 70, 110), (130, 50, 138, 160), (0, 152, 200, 160)])  # left, top, right and bottom
    coins = ((30, 30), (100, 70), (170, 130), (100, 130), (170, 30), (30, 120))
    heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("down", ("none", "up", "down"))

    def __init__(self):
        super().__init__(GameSpec((3, 160, 200), 1, self.heads))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.fall, self.steps, self.coin = np.array([100, 147]), 0, 0, 3
        return self.draw(), {}

    def step(self, action):
        self.move(action)
        if taken := np.abs(self.place - self.coins[self.coin]).max() < 10:
            self.coin = (self.coin + self.np_random.integers(1, len(self.coins))) % len(self.coins)
        self.steps += 1
        return self.draw(), float(taken), False, self.steps == 450, {}

    def move(self, action):
        for axis in (0, 1):
            self.slide(axis, (0, -4, 4)[action[axis]])

    def slide(self, axis, pixels):
        """Whether the player went all the way."""
        for _ in range(abs(pixels)):
            place = self.place + np.sign(pixels) * (np.arange(2) == axis)
            in_wall = ((place + 5 > self.walls[:, :2]) & (place - 5 < self.walls[:, 2:])).all(1).any()
            if in_wall or (place != place.clip(5, (195, 155))).any():
                return False
            self.place = place
        return True

    def draw(self):
        picture = np.zeros((3, 160, 200), np.uint8)
        for left, top, right, bottom in self.walls:
            picture[2, top:bottom, left:right] = 200
        for (x, y), half, colours in ((self.coins[self.coin], 3, [0, 1]), (self.place, 5, [1])):
            picture[colours, y - half : y + half, x - half : x + half] = 240
        return picture


class Ledges(Rooms):
    """The same, with gravity and platforms to jump between."""

    walls = np.array([(0, 152, 200, 160), (15, 120, 70, 126), (130, 120, 185, 126), (80, 88, 120, 94)])
    coins = ((40, 112), (160, 112), (100, 80), (100, 144), (20, 144), (180, 144))
    heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("jump", ("none", "up"))

    def move(self, action):
        self.slide(0, (0, -4, 4)[action[0]])
        stands = self.fall >= 0 and not self.slide(1, 1)
        self.fall = -12 * action[1] if stands else min(self.fall + 2, 10)
        self.fall *= self.slide(1, self.fall)


class Prairie(GameEnv):
    """The view follows the player over ground that wraps round. Coins pay 1, wolves kill, and bushes do nothing.

    It is drawn large and then shrunk, so the ground scrolls by parts of a pixel. Keys take effect a step late.
    """

    world, view, player_colour = 900, 480, (80, 120, 250)

    def __init__(self, lag=0.0):
        heads = ChoiceHead("across", ("none", "left", "right")), ChoiceHead("down", ("none", "up", "down"))
        super().__init__(GameSpec((3, 240, 240), 1, heads))
        self.lag, self.ground = lag, np.tile(self.paint(np.random.default_rng(0)), (2, 2, 1))

    def paint(self, rng):
        shades = rng.integers(50, size=(self.world // 6,) * 2, dtype=np.uint8)
        return cv2.resize(shades, None, fx=6, fy=6)[..., None] + np.array([40, 110, 50], np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.camera, self.pending = np.zeros((3, 2))
        self.coins, self.bushes, self.wolves = (self.scatter(count) for count in (14, 20, 9))
        self.courses = self.np_random.uniform(-4, 4, self.wolves.shape)
        return self.draw(), {}

    def scatter(self, count):
        return self.place + self.np_random.uniform(100, self.world - 100, (count, 2))

    def step(self, action):
        self.place, self.pending = self.place + self.pending, np.take((0, -7, 7), action)
        self.wolves += self.courses
        self.camera += (1 - self.lag) * (self.place - self.camera)
        taken, bitten = (np.abs(self.around(each, self.place)).max(1) < 22 for each in (self.coins, self.wolves))
        self.coins[taken] = self.scatter(taken.sum())
        return self.draw(), float(taken.sum()), bool(bitten.any()), False, {}

    def around(self, places, middle):
        return (places - middle + self.world / 2) % self.world - self.world / 2

    def draw(self):
        x, y = ((self.camera - self.view / 2) % self.world).astype(int)
        picture = self.ground[y : y + self.view, x : x + self.view].copy()
        things = (self.bushes, 14, (10, 50, 20)), (self.coins, 9, (250, 220, 0)), (self.wolves, 13, (220, 30, 30))
        for places, radius, colour in (*things, ([self.place], 13, self.player_colour)):
            for place in np.ceil(self.around(np.array(places), np.floor(self.camera)) + self.view / 2).astype(int):
                cv2.circle(picture, place.tolist(), radius, colour, -1)
        cv2.circle(picture, (30, 30), 13, self.player_colour, -1)  # a spare life
        return np.moveaxis(cv2.resize(picture, (240, 240), interpolation=cv2.INTER_AREA), -1, 0).copy()


class Tiles(Prairie):
    """The player is as white as the lines between the tiles."""

    player_colour = (250, 250, 250)

    def paint(self, rng):
        picture = np.full((self.world, self.world, 3), (40, 110, 50), np.uint8)
        lines = np.arange(self.world) % 60 < 4
        picture[lines] = picture[:, lines] = self.player_colour
        return picture


class Desert(Prairie):
    """Most of the time, no coin is in sight."""

    world = 3000
