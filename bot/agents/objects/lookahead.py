"""Model-predictive control: what each action leads to at best, if everything else goes where it is expected to."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.aiming import Pointing, choose_targets, hit_chances
from bot.agents.objects.dynamics import LAGS
from bot.agents.objects.edges import EdgeExplorer, drop_small_costs, turns_at_once
from bot.agents.objects.events import EDGES
from bot.agents.objects.following import PlayerState, without_player
from bot.agents.objects.forecasts import FORECAST_STEPS
from bot.agents.objects.homing import Homing
from bot.agents.objects.kinds import kind_of
from bot.agents.objects.motion import Floats, as_complex
from bot.agents.objects.plans import Plans
from bot.agents.objects.solids import room_among
from bot.agents.objects.waypoints import Navigator
from bot.agents.objects.world_model import WARINESS, WorldModel, is_wary
from bot.core.spec import Action
from bot.tracking.table import POSITION, SIZE, VELOCITY, Objects, picture_size, view_follows

DISCOUNT = 0.93  # the Q-function's too, so that their values can be added
_MOST_OBJECTS = 12
_CURIOSITY = 0.3  # what it is worth, in training, to shoot a kind that has never been hit
_TOUCH_CURIOSITY = 0.3  # the same, to touch a kind or an edge. Or it might dodge for ever, and never find what pays
_ASTRAY = 0.2  # of the error along a course: the error across it
_LEAST_SCALE = 0.1
_NEGLIGIBLE = 0.03  # of the greatest value
_HASTE = 1.0  # of the greatest value: what it costs a player with thrust to fly as fast as its shots
_TURNING = 2  # steps
_MOST_SOLIDS = 6


class LookAhead:
    """Rolls out many plans together, and sums what the player would touch in each."""

    def __init__(self, model: WorldModel, actions: ActionSet, curious: bool) -> None:
        self.model, self._actions = model, actions
        shots = model.shots
        untried = -WARINESS if is_wary(shots, model.steering, model.maze) else curious * _TOUCH_CURIOSITY
        self.values = np.maximum(model.contacts.values + untried * model.contacts.doubts, -1)
        drop_small_costs(self.values[-EDGES:])
        if model.terrain and model.solids:  # it cannot help touching walls and floors
            self.values[:-EDGES][model.solids.stops.any(1) & (np.abs(self.values[:-EDGES]) < _TOUCH_CURIOSITY)] = 0
        self.hit_values = shots.values + curious * _CURIOSITY * shots.doubts if shots else np.zeros(len(model.kinds))
        best_gain = float(max(self.values.max(), self.hit_values.max(), _LEAST_SCALE))
        self.scale = max(best_gain, float(-self.values.min()))
        self.navigator = Navigator(bool(model.terrain and model.terrain.has_weight))
        self._homing = Homing(model, best_gain, self.navigator)
        self.goes_far = not (actions.has_pointer or model.steering)  # after things beyond the end of its plans
        self.values[np.abs(self.values) < _NEGLIGIBLE * self.scale] = 0
        self._edges = EdgeExplorer(self.values[-EDGES:], model.contacts.values[-EDGES:])
        # A snake's plans nearly all end in a wall, which it could still turn away from when it got there.
        self._edge_horizon = int(model.motion.delay) + _TURNING if turns_at_once(model.motion) else np.inf
        self._keys, self._move_of = np.unique(model.moves, return_inverse=True)
        moves = len(actions.cells) if actions.has_pointer else len(self._keys)
        # Along one axis, two moves are enough.
        self._plans = Plans(
            moves,
            is_brief=model.player is None,
            varies=not model.motion.has_one_axis,
            is_unsure=bool(model.dynamics and model.solids),
        )

    def __call__(
        self,
        objects: Objects,
        player: PlayerState,
        past: NDArray[np.int64],
        heading: float = 0,
        mark: Floats | None = None,
        tables: Sequence[Objects] = (),
    ) -> Floats:
        """The value of each cell of the pointer, or else of each combination.

        `past` ends with the last action. `mark` is a place to head for, if there is nothing better to do.
        `tables` are the latest, beginning with `objects`.
        """
        motion = self._edges.visit(self.model.motion, player.position, picture_size(objects))
        self.model = self.model._replace(motion=motion)
        proposed = self._plans.propose(self._move(past[-1]))
        plans = proposed.reshape(len(proposed), -1)
        rows = without_player(objects, player)
        if self.model.shots and not self.model.steering:
            rows = rows[~self.model.shots.among(rows, player)]
        kinds = kind_of(rows, self.model.kinds)
        stops = self.model.solids.stops[kinds] if self.model.solids else np.zeros((len(rows), 4), bool)
        strays = self.model.forecaster.strays(rows, kinds, tables or [objects]) if self.model.forecaster else 0
        if (ground := stops.any(1)).sum() > 1:
            rows[:, VELOCITY] -= np.median(rows[ground, VELOCITY], axis=0)  # plans are made over the ground
        if (pointing := self._pointing(plans, heading)) is not None:  # the middle of a turning sprite wobbles
            player = player._replace(velocity=player.drift * np.tanh(player.drift @ player.drift / 2))
        wanted, path = self._roll_out(plans, rows, stops, player, past, picture_size(objects), pointing)
        discounts = DISCOUNT ** np.arange(len(path), dtype=np.float32)
        at_edges, edge_values = self.model.motion.at_edges, self.values[-EDGES:]
        soon = discounts * (np.arange(len(path)) < self._edge_horizon)
        edges = (at_edges(wanted) * np.where(edge_values < 0, soon[:, None], discounts[:, None])[:, None]).max(0)
        edges *= 1 - (edge_values > 0) * at_edges(player.position)
        courses = self.model.courses.predict(rows, kinds, FORECAST_STEPS) + strays
        totals = edges @ edge_values + self._touches(rows, kinds, courses, player, path, discounts)
        totals += self._aim(rows, kinds, courses, player, path, discounts, pointing)
        if self.model.hazards:
            totals -= self.model.hazards.along(wanted, discounts)
        if self.model.player:
            goal = player.position, 0.0
            if self.goes_far:
                goal = self._homing.goal(rows, self.values[kinds], stops, player, motion, mark)
            totals -= self._homing.costs(wanted, path, motion, *goal, has_home=not view_follows(objects))
        totals += (path[len(path) // 2 :].mean(0) - player.position) @ self.model.progress
        if steering := self.model.steering:
            # A ship cannot stop at will, and its shots say less of its heading at speed.
            totals -= _HASTE * self.scale * np.abs(np.diff(as_complex(path), axis=0)).mean(0) / steering.shot_speed
        values = self._plans.values(totals.reshape(proposed.shape[1:])).astype(np.float32)
        return values if self._actions.has_pointer else values[self._move_of]

    def others(self, objects: Objects, player: PlayerState) -> tuple[Objects, Floats]:
        """Everything but the player, and what it is worth to touch each, from -1 to 1. It is not wary of still ones."""
        rows = without_player(objects, player)
        kinds, still = kind_of(rows, self.model.kinds), ~rows[:, VELOCITY].any(1)
        values = np.where(still, self.model.contacts.values[kinds], self.values[kinds])
        return rows, (values / self.scale).astype(np.float32)

    def _move(self, action: Action) -> int:
        actions = self._actions
        return int(actions.cell_of(action) if actions.has_pointer else self._move_of[actions.combination_of(action)])

    def _pointing(self, plans: NDArray[np.int64], heading: float) -> Pointing | None:
        if not (steering := self.model.steering):
            return None
        turns = steering.turns[self._keys[plans]].cumsum(0)
        turns = np.concatenate([np.zeros_like(turns[:1]).repeat(int(self.model.motion.delay), 0), turns])
        return np.exp(1j * (heading + turns)).astype(np.complex64)

    def _roll_out(
        self,
        plans: NDArray[np.int64],
        rows: Objects,
        stops: NDArray[np.bool_],
        player: PlayerState,
        past: NDArray[np.int64],
        size: Floats,
        pointing: Pointing | None,
    ) -> tuple[Floats, Floats]:
        """Where the player would head for and where it would be, at each step of each plan."""
        motion, actions, count = self.model.motion, self._actions, plans.shape[1]
        delay, earlier = int(motion.delay), int(LAGS.max())
        pending = past[len(past) - delay - earlier :]  # the last few are still to take effect
        keys, cells = (
            each[:, None].repeat(count, 1) for each in (actions.combination_of(pending), actions.cell_of(pending))
        )
        planned = (0 * plans, plans) if actions.has_pointer else (self._keys[plans], 0 * plans)
        keys, targets = np.concatenate([keys, planned[0]]), (actions.cells * size)[np.concatenate([cells, planned[1]])]
        codes = actions.codes[keys] if self.model.dynamics else np.zeros(0, np.float32)
        position, velocity, drift = (
            each[:, None].repeat(count, 1).T for each in (player.position, player.velocity, player.drift)
        )
        low, high = np.minimum(motion.low, player.position), np.maximum(motion.high, player.position)
        # The plans lie side by side in memory. NumPy is several times slower over rows of only two numbers.
        wanted, path = np.empty((2, len(keys) - earlier, 2, count), np.float32).swapaxes(2, 3)
        distances = (np.abs(rows[:, POSITION] - player.position) - rows[:, SIZE] / 2).max(1)
        solid = np.argsort(np.where(stops.any(1), distances, np.inf))[: min(_MOST_SOLIDS, stops.any(1).sum())]
        for step in range(len(path)):
            state, now = player._replace(position=position, velocity=velocity, drift=drift), step + earlier
            if len(solid):
                centres = rows[solid, POSITION] + step * rows[solid, VELOCITY]
                state = state._replace(
                    room=room_among(position, player.size, centres, rows[solid, SIZE], stops[solid], step > 1)
                )
            if dynamics := self.model.dynamics:
                sent = (now - LAGS.clip(-delay)).clip(max=len(keys) - 1)
                move = dynamics.move(motion, state, codes[sent])
            else:
                move = motion.move(state, keys[now - 1 : now + 1][::-1], targets[now - 1 : now + 1][::-1])
            wanted[step] = position + move
            if self.model.steering and pointing is not None:
                thrust = self.model.steering.thrusts[keys[now]] * pointing[step]
                wanted[step] += np.transpose([thrust.real, thrust.imag])
            np.minimum(np.maximum(wanted[step], low), high, out=path[step])
            position, velocity = path[step], path[step] - position
            drift = (drift + velocity) / 2
        return wanted, path

    def _aim(
        self,
        rows: Objects,
        kinds: NDArray[np.int64],
        courses: Floats,
        player: PlayerState,
        path: Floats,
        discounts: Floats,
        pointing: Pointing | None,
    ) -> Floats | float:
        """The mean, along each plan, of the best hit that a shot fired from there would make."""
        shots, values, forecaster = self.model.shots, self.hit_values[kinds].astype(np.float32), self.model.forecaster
        if shots is None:
            return 0.0
        chosen = choose_targets(rows, values, shots, self.model.motion, player, path, pointing is not None)
        if not len(chosen):
            return 0.0
        targets, steps = rows[chosen], np.arange(0, len(path), 2)
        straight = targets[:, POSITION] + targets[:, VELOCITY] * np.arange(len(courses))[:, None, None]
        strays = (courses[:, chosen] - straight) * (forecaster.trusted[kinds[chosen], None] if forecaster else 0)
        chances = hit_chances(targets, strays, shots, player, path, pointing, steps)
        return np.asarray(discounts[steps] @ (values[chosen, None] * chances).max(1) / discounts[steps].sum())

    def _touches(
        self,
        rows: Objects,
        kinds: NDArray[np.int64],
        courses: Floats,
        player: PlayerState,
        path: Floats,
        discounts: Floats,
    ) -> Floats:
        values, velocities = self.values[kinds], rows[:, VELOCITY]
        steps = np.arange(len(path) + 1, dtype=np.float32)[:, None, None]
        courses = courses[: len(path) + 1]
        centres = (courses[1:] + courses[:-1]) / 2
        reach = (rows[:, SIZE] + np.abs(np.diff(courses, axis=0)) + player.size) / 2
        # What it touches already has given what it had to give, unless it is still coming nearer.
        offsets = rows[:, POSITION] - player.position
        coming = ((offsets * velocities < 0) & (np.abs(velocities) > 2)).any(1)
        values = np.where((values > 0) & (np.abs(offsets) < reach[0] - 1).all(1) & ~coming, 0, values)

        low, high = path.min(1)[:, None], path.max(1)[:, None]
        gaps = (np.maximum(low - centres, centres - high) - reach).max(2).clip(0)
        interest = np.abs(values) * (discounts[:, None] / (1 + gaps / 3)).max(0, initial=0)
        chosen = np.argsort(-interest, kind="stable")[: min(_MOST_OBJECTS, np.count_nonzero(interest))]
        values, centres, reach = values[chosen], centres[:, chosen], reach[:, chosen]
        # The further ahead, the less sure a course is, and the wider a berth is given to what hurts.
        speeds = np.abs(velocities[chosen])
        blur = 1 + 0.02 * steps[1:] * (1 + np.maximum(speeds, _ASTRAY * speeds[:, ::-1]))
        reach = reach + (values < 0)[:, None] * 2 * blur
        across, down = (
            _overlap(path[..., axis], centres[..., axis], reach[..., axis], blur[..., axis]) for axis in (0, 1)
        )
        chances = across * down
        chances[values < 0] **= 2
        return np.asarray(values @ (chances * discounts[:, None]).max(1))


def _overlap(path: Floats, centres: Floats, reach: Floats, blur: Floats) -> Floats:
    """On one axis, how surely the player is within `reach` of each thing, as things by steps by plans."""
    centres, reach, blur = (np.ascontiguousarray(each.T, np.float32)[..., None] for each in (centres, reach, blur))
    depth = reach - np.abs(path - centres)
    return np.asarray(0.5 + 0.5 * depth / (blur + np.abs(depth)))
