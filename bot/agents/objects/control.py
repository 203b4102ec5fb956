"""Choosing actions with a world model."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import PlayerFollower, PlayerState
from bot.agents.objects.forecasts import LOOK_BACK
from bot.agents.objects.lookahead import LookAhead
from bot.agents.objects.motion import Floats
from bot.agents.objects.obedience import Obedience
from bot.agents.objects.q_function.network import QFunction, QNetwork
from bot.agents.objects.roaming import Roamer, Wanderer
from bot.agents.objects.routes import RouteFinder
from bot.agents.objects.slow_games import has_moved
from bot.agents.objects.solids import scrolling
from bot.agents.objects.standstills import StandstillWatch
from bot.agents.objects.steering import MEMORY
from bot.agents.objects.world_model import WorldModel, pointer_state
from bot.core.pixels import Picture
from bot.core.spec import Action, GameSpec
from bot.tracking.table import Objects, camera_move, picture_size, view_follows

_HOLD = 6  # steps, on average, for which a random choice is kept
_SEARCHING_HOLD = 3  # the same, while the player is not seen. Each turn helps to show which thing obeys
_TIE = 0.0002  # of the greatest value: values this close are as good as each other
_RANDOM_STEPS = 0.06  # the share of steps in training at which a trusted Q-function is shown a random action
_RANDOM_FIRE = 0.1  # the share of steps in training at which it does not try to fire, so that it sees what fires
_RANDOM_KEYS = 0.25  # the same, for keys that pay without any shot that it can see
_TRUSTED_WITH_KEYS = 0.5  # a Q-function that is trusted so much also decides when to fire
_WARM_UP = 300  # steps in which it often acts at random, so that it sees what every key does


class PlannedStep(NamedTuple):
    """One decision, with what it rested on."""

    model: WorldModel
    objects: Objects
    player: PlayerState
    action: Action
    value: float


class PlanningController:
    """A controller that takes the best action by the look-ahead. A preferred action, drawn at random, breaks ties."""

    def __init__(self, spec: GameSpec, seed: int, training: bool) -> None:
        self.last_step: PlannedStep | None = None
        self._actions = ActionSet(spec)
        self._rng = np.random.default_rng(seed)
        self._training = training
        self._look_ahead: LookAhead | None = None
        self._q_network: QNetwork | None = None
        self._trust = 0.0
        self._preferred = self._rng.integers(self._actions.sizes)
        self._past = np.tile(self._preferred, (MEMORY, 1))
        self._heading = 0.0
        self._tables: deque[Objects] = deque(maxlen=max(LOOK_BACK) + 1)  # the newest first
        self._follower, self._obedience = PlayerFollower(), Obedience()
        self._routes, self._roamer, self._standstill = RouteFinder(), Roamer(), StandstillWatch()
        self._wanderer = Wanderer(self._rng)
        self._random_steps = self._waited = 0
        self._experience = 0
        self._exploits = True

    def load(self, model: WorldModel | None, experience: int, q_function: QFunction | None = None) -> None:
        self._experience, self._trust = experience, float(q_function.trust) if q_function else 0
        self._q_network = QNetwork(self._actions, q_function.weights) if q_function and self._trust else None
        self._look_ahead = None if model is None else LookAhead(model, self._actions, self._training)

    def begin_episode(self) -> None:
        self._follower, self.last_step = PlayerFollower(), None

    def note(self, action: Action) -> None:
        """Keeps an action that has been sent, since it may take some steps to have its effect."""
        self._past = np.concatenate([self._past[1:], action[None]])

    def choose(self, objects: Objects, scenery: Picture, picture: Picture) -> Action:
        """Needs a model."""
        rng, actions, look_ahead = self._rng, self._actions, self._look_ahead
        assert look_ahead is not None
        last, objects = self.last_step, look_ahead.model.seen(objects)
        if last and self._waited < look_ahead.model.longest_wait and not has_moved(last.objects, objects):
            self._waited += 1
            return last.action
        self._waited = 0
        self._tables.appendleft(objects)
        hold = _HOLD if last is None or last.player.slot >= 0 else _SEARCHING_HOLD
        self._preferred = np.where(
            rng.random(len(self._preferred)) < 1 / hold, rng.integers(actions.sizes), self._preferred
        )
        self._random_steps -= 1
        if look_ahead.model.key_values.any() and rng.random() < 1 / _HOLD:
            self._exploits = rng.random() > _RANDOM_KEYS
        chance = max(0.2 * (1 - self._experience / _WARM_UP), self._trust * _RANDOM_STEPS / _HOLD)
        if self._training and rng.random() < chance:
            self._random_steps = _HOLD
        player = self._find_player(objects, look_ahead.model)
        if steering := look_ahead.model.steering:
            self._heading = steering.heading(objects, player, actions.combination_of(self._past), self._heading)
        action, value = self._preferred, 0.0
        if look_ahead.model.player and self._standstill.is_waiting(objects, player):
            action = rng.integers(actions.sizes)
        elif (maze := look_ahead.model.maze) and player.slot >= 0:
            way = self._routes.choose(scenery, picture, player, int(maze.delay), *look_ahead.others(objects, player))
            action = rng.integers(actions.sizes) if way is None else actions.action(maze.keys[way], 0)
        elif player.slot >= 0 and self._random_steps <= 0:
            mark = self._mark(objects, scenery, player, look_ahead)
            values = look_ahead(objects, player, self._past, self._heading, mark, self._tables)
            if self._q_network:
                advice = self._q_network.advantages(objects, player, self._past, look_ahead.model.motion)
                values = values + self._trust * advice
            if look_ahead.navigator.is_stuck:
                look_ahead.navigator.is_stuck, self._random_steps = False, 2 * _HOLD
            value = float(values.max())
            action = self._nearest_to_preferred(np.flatnonzero(values >= value - _TIE * look_ahead.scale))
        if self._trust < _TRUSTED_WITH_KEYS:
            action = self._with_paying_keys(action, look_ahead)
        self.note(action)
        self.last_step = PlannedStep(look_ahead.model, objects, player, action, value)
        return action

    def _mark(self, objects: Objects, scenery: Picture, player: PlayerState, look_ahead: LookAhead) -> Floats | None:
        """A place to head for, if there is nothing better to do."""
        model = look_ahead.model
        if view_follows(objects):
            return self._wanderer.goal(player, model.motion)
        roams = self._training and look_ahead.goes_far and model.is_barren
        return self._roamer.goal(scenery, player, model.motion) if roams else None

    def _find_player(self, objects: Objects, model: WorldModel) -> PlayerState:
        actions, size = self._actions, picture_size(objects)
        if model.player is None:
            return pointer_state(actions.cells[actions.cell_of(self._past[-1])] * size)
        if view_follows(objects):  # the score would seem to obey too
            return self._follower.follow(objects, model.player.costs(objects), camera_move(objects))
        scroll = np.zeros(2, np.float32)
        if model.solids and (last := self.last_step):
            scroll = scrolling(last.objects, objects, model.kinds, model.solids, bool(model.terrain))
        if not model.maze:  # whose walls keep the player from obeying
            acting = self._past[::-1][int(model.motion.delay) :][:2]
            keys, targets = actions.combination_of(acting), actions.cells[actions.cell_of(acting)] * size
            self._obedience.watch(objects, model.motion, keys, targets)
        return self._follower.follow(objects, self._obedience.costs(objects, model.player), scroll)

    def _nearest_to_preferred(self, good: NDArray[np.int64]) -> Action:
        actions = self._actions
        if actions.has_pointer:
            distances = np.abs(actions.cells[good] - actions.cells[actions.cell_of(self._preferred)]).sum(1)
            return actions.action(int(actions.combination_of(self._preferred)), good[distances.argmin()])
        unlike = (actions.combinations[good] != self._preferred).sum(1) + self._rng.random(len(good))
        return actions.action(good[unlike.argmin()], 0)

    def _with_paying_keys(self, action: Action, look_ahead: LookAhead) -> Action:
        model = look_ahead.model
        if model.shots and look_ahead.hit_values.max() > 0 and self._rng.random() > _RANDOM_FIRE * self._training:
            return self._firing(action, model.moves, model.shots.rates)
        if model.key_values.any() and (self._exploits or not self._training):
            return self._firing(action, model.moves, model.key_values)
        return action

    def _firing(self, action: Action, moves: NDArray[np.int64], rates: NDArray[np.float32]) -> Action:
        """Of the actions that move the player as this one does, the one that fires most in this step and the next."""
        actions = self._actions
        alike = np.flatnonzero(moves == moves[actions.combination_of(action)])
        fired = rates[actions.combination_of(self._past[-1]), alike] + 0.9 * rates[np.ix_(alike, alike)].max(1)
        return actions.action(alike[fired.argmax()], int(actions.cell_of(action)))
