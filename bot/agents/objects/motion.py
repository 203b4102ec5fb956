"""How the actions move the player: a piecewise linear model of its next move."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import FAR, PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.player import MAX_DELAY
from bot.agents.objects.solids import SLACK, within_room
from bot.tracking.table import picture_size, squared_distances

Floats = NDArray[np.float32]
_FEATURES = 10
_SAMPLES = 4000
_LONG_FALL = 8  # steps
_STILL = 0.6  # pixels a step
_MOST_UNEXPLAINED = 0.65  # of the player's moves
_LEAST_PULL = 0.25  # of the player's moves: how much of them a pointer must cause
_MOST_MOVES = 9
_SCROLLING, _RESTING = 0.03, 0.15  # of the steps
_FEWEST_FOLLOWED = 6  # steps
_NOTCHES = 12  # of velocity, each way
_SITUATIONS = 3 * (2 * _NOTCHES + 1)
_LANDED, _SET_ON_LANDING = np.array([0, 0, 1, 0], np.float32), np.array([1, 0, 1, 1], bool)  # of the vertical features
_AXES = np.arange(2)


def _features(velocity: Floats, drift: Floats, on_ground: NDArray[np.bool_]) -> Floats:
    """Each direction has its own, so that a key can do one thing going left and another going right or at rest."""
    features = np.empty((len(velocity), _FEATURES), np.float32, order="F")
    features[:, 0], features[:, 9] = 1, on_ground
    np.maximum(velocity, 0, out=features[:, 1:3])
    np.minimum(velocity, 0, out=features[:, 3:5])
    features[:, 5:7] = np.abs(velocity) < _STILL
    features[:, 7:9] = drift
    if np.count_nonzero(on_ground):  # the floor ends a fall
        np.copyto(features[:, 2::2], _LANDED, where=on_ground[:, None] & _SET_ON_LANDING)
    return features


def grounded(player: PlayerState, high: Floats) -> NDArray[np.bool_]:
    return (player.position[:, 1] >= high[1] - 1.5) | (player.room[..., 3] <= SLACK)


def _situations(player: PlayerState, low: Floats, high: Floats, speed: Floats) -> NDArray[np.int64]:
    """A number for each axis, from the velocity along it and from whether the player can go no further either way."""
    position, velocity, blocked = player.position, player.velocity, player.room <= SLACK
    notch = np.rint(velocity / np.maximum(speed / _NOTCHES * 1.25, 1)).clip(-_NOTCHES, _NOTCHES) + _NOTCHES
    at_end = (position >= np.maximum(high - 0.6, low + 0.7)) | blocked[..., 2:]
    return np.asarray(3 * notch + np.where(at_end, 2, (position <= low + 0.6) | blocked[..., :2]), np.int64)


class Motion(NamedTuple):
    """A model of the player's next move.

    Steady keys, momentum, gravity, jumps, a relative mouse and following a pointer are all cases of it.
    """

    delay: NDArray[np.int64]  # steps from an action to its effect
    weights: Floats  # for each combination of keys, from the features to the next move
    late: Floats  # for each combination, what it still adds a step later
    corrections: Floats  # to the move on each axis, by combination and by `_situations`
    pull: Floats  # on each axis, the share of the way to the pointer's cell, and to its cell of the step before
    low: Floats  # the corners of the area that the player has been in
    high: Floats
    speed: Floats  # a brisk move on each axis, in pixels
    open_edges: NDArray[np.bool_] = np.zeros(4, bool)  # those of the area that have not stopped the player yet

    @property
    def has_one_axis(self) -> bool:
        """Whether the player only wobbles on the other."""
        return bool(self.speed.min() <= max(1, self.speed.max() / 4))

    def move(self, player: PlayerState, keys: NDArray[np.int64], targets: Floats) -> Floats:
        """From many states, as far as solid things allow. `keys` and `targets` hold the acting action and the last."""
        features = _features(player.velocity, player.drift, grounded(player, self.high))
        move = (np.einsum("afn,nf->an", self.weights.T.take(keys[0], 2), features) + self.late.T.take(keys[1], 1)).T
        move += self.corrections[keys[0][:, None], _situations(player, self.low, self.high, self.speed), _AXES]
        if np.count_nonzero(self.pull):
            move += self.pull[0] * (targets[0] - player.position) + self.pull[1] * (targets[1] - player.position)
        return within_room(move, player)

    def beyond(self, positions: Floats) -> Floats:
        """How far positions lie beyond the left, top, right and bottom of the area, in brisk moves."""
        beyond = np.concatenate([self.low - positions, positions - self.high], -1) / np.tile(self.speed, 2)
        return np.where(np.tile(self.speed > 1, 2), beyond, -1)

    def may_reach(self, places: Floats, reach: NDArray) -> NDArray[np.bool_]:
        """Whether the player can come within `reach` of each place, as far as is known."""
        outside = np.concatenate([self.low - places - reach, places - reach - self.high], -1) > 0
        return np.asarray(~(outside & ~self.open_edges).any(-1))

    def widened(self, edges: NDArray[np.bool_], low: Floats, high: Floats, size: Floats) -> "Motion":
        """A copy in which these `edges` lie two brisk moves beyond `low` and `high`, within the picture's `size`."""
        return self._replace(
            low=np.where(edges[:2], (low - 2 * self.speed).clip(0), self.low),
            high=np.where(edges[2:], np.minimum(high + 2 * self.speed, size), self.high),
        )

    def at_edges(self, positions: Floats) -> Floats:
        """How surely positions are at each edge, from 0 to 1."""
        return (2.5 * self.beyond(positions) + 1).clip(0, 1)


def pointer_motion(actions: ActionSet, size: Floats, delay: int) -> Motion:
    """The pointer itself as the player: it is simply where it was put."""
    count = len(actions.combinations)
    weights, late = np.zeros((count, _FEATURES, 2), np.float32), np.zeros((count, 2), np.float32)
    pull, cells = np.array([[1, 1], [0, 0]], np.float32), actions.cells * size
    corrections = np.zeros((count, _SITUATIONS, 2), np.float32)
    return Motion(np.array(delay), weights, late, corrections, pull, cells.min(0), cells.max(0), np.ones(2, np.float32))


def coasting_motion(actions: ActionSet, size: Floats, delay: int, kept: float, speed: Floats) -> Motion:
    """A player that no key moves directly: each move is the share `kept` of the last."""
    motion = pointer_motion(actions, size, delay)
    motion.weights[:, 1:5] = kept * np.tile(np.eye(2), (2, 1))
    return motion._replace(pull=0 * motion.pull, low=0 * size, high=size, speed=np.maximum(speed, 1).astype(np.float32))


def as_complex(points: Floats) -> NDArray[np.complex64]:
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[..., 0]


def acting(history: History, actions: ActionSet, delay: int) -> tuple[NDArray[np.int64], Floats]:
    """The `keys` and `targets` of `Motion.move` at each step."""
    past = np.stack([history.actions[history.earlier(delay + age)] for age in (0, 1)])
    return actions.combination_of(past), actions.cells[actions.cell_of(past)] * picture_size(history.objects[-1])


def followed_steps(history: History, player: PlayerState) -> NDArray[np.int64]:
    """Those at which the player showed, as it did a step before and a step after."""
    seen, continues = player.slot >= 0, history.continues
    return np.flatnonzero(seen & np.roll(seen, 1) & np.roll(seen, -1) & continues & np.roll(continues, 1))


def fit_motion(history: History, player: PlayerState, actions: ActionSet, sure: bool = False) -> Motion | None:
    """None if what was followed ignores the pointer, or moves too erratically for a player and we are not `sure`."""
    if len(steps := followed_steps(history, player)) < 30:
        return None
    # Places count once the player has been followed into them smoothly, more than once.
    places = np.sort(player.position[steps[np.abs(player.velocity[steps]).max(1) > 0]], axis=0)
    if len(places) < 10:
        return None
    spare = 1 + len(places) // 1000
    low, high = places[spare], places[-1 - spare]
    high[1] = _floor(player.at(steps), low[1], high[1])
    # Where the view follows the player, the furthest that it has been is no edge.
    low = np.where(_is_followed(player.at(steps), 1), 0, low)
    high = np.where(_is_followed(player.at(steps), -1), picture_size(history.objects[-1]), high)
    # A long standstill says little: the player may be stunned, or the game between levels.
    still = np.abs(player.velocity).max(1) < _STILL
    steps = steps[~(still & np.roll(still, 1) & np.roll(still, -1))[steps]]
    alive = ~_last_falls(history, player)[steps]  # a body that falls ignores the keys
    steps = (steps[alive] if alive.mean() > 0.5 else steps)[-_SAMPLES:]
    position, arrival = player.position[steps], player.position[steps + 1]
    moved = arrival - position - player.scroll[steps + 1]
    speed = np.maximum(np.quantile(np.abs(moved), 0.9, axis=0), 0.5).astype(np.float32)
    sample, blocked = player.at(steps), player.room[steps + 1] <= SLACK
    features = _features(sample.velocity, sample.drift, grounded(sample, high))
    # Ridge penalties that prefer an effect shared by all keys, and then a constant push, to anything subtler.
    typical = np.array([1, *speed, *speed, 1, 1, *speed, 1])
    subtle = np.array([0.05, 1, 1, 1, 1, 1, 1, 4, 4, 0.3]) * typical**2
    count = actions.codes.shape[1]
    penalties = np.concatenate([subtle * 0.1, np.tile(subtle * 0.5, count - 1), np.full(count, 2.0), [1, 1]])

    situations = _situations(sample, low, high, speed)
    # A player whose size changes is stopped short of the furthest that its middle has been.
    margin = np.minimum(sample.size / 3, speed / 2).clip(0.5)
    edges = ((arrival >= high - margin) | blocked[:, 2:]).astype(int) - ((arrival <= low + margin) | blocked[:, :2])
    fits = []
    for delay in range(MAX_DELAY + 1):
        keys, targets = (each[:, steps] for each in acting(history, actions, delay))
        keyed = (actions.codes[keys[0]][:, :, None] * features[:, None]).reshape(len(steps), -1)
        solutions, tables, error = [], [], 0.0
        for axis in (0, 1):
            toward = (targets[..., axis] - position[:, axis]).T * actions.has_pointer
            inputs = np.column_stack([keyed, actions.codes[keys[1]], toward]).astype(np.float32)
            solution, residuals = _robust_fit(inputs, moved[:, axis], edges[:, axis], penalties, speed[axis])
            table, residuals = _median_polish(residuals, actions.codes[keys[0]], situations[:, axis])
            solutions.append(solution)
            tables.append(table)
            error += np.minimum(np.abs(residuals), 2 * speed[axis]).mean()
        fits.append((error, delay, np.stack(solutions, 1).astype(np.float32), np.stack(tables, -1)))
        if error > 1.15 * min(fit[0] for fit in fits):
            break
    error, delay, solution, table = min(fits, key=lambda fit: fit[0])
    typical_move = np.minimum(np.abs(moved), 2 * speed).mean(0).sum()
    if error > _MOST_UNEXPLAINED * typical_move and not sure:
        return None
    if actions.has_pointer:
        # What the pointer has been chasing seems to move with it, but is not drawn towards it.
        pulled = ((acting(history, actions, delay)[1][:, steps] - position) * solution[-2:, None]).sum(0)
        if np.abs(pulled).mean(0).sum() < _LEAST_PULL * typical_move:
            return None
    weights = np.tensordot(actions.codes, solution[: count * _FEATURES].reshape(count, _FEATURES, 2), 1)
    late = actions.codes @ solution[count * _FEATURES : -2]
    corrections = np.tensordot(actions.codes, table, 1)
    return Motion(np.array(delay), weights, late, corrections, solution[-2:], low, high, speed)


def _floor(player: PlayerState, highest: float, lowest: float) -> float:
    """The height at which the player often rests, if it has seemed `lowest` only by a change of pose."""
    heights, counts = np.unique(player.position[:, 1], return_counts=True)
    usual, tall = heights[counts.argmax()], np.median(player.size[:, 1])
    rests = counts.max() > _RESTING * counts.sum() and highest + tall < usual < lowest < usual + tall / 3
    return float(usual if rests else lowest)


def _is_followed(player: PlayerState, sign: int) -> NDArray[np.bool_]:
    """On each axis, whether the ground scrolls that way often, or at times just as fast as the player goes over it."""
    scrolls = sign * player.scroll > 2
    keeps_up = scrolls & (np.abs(player.velocity + player.scroll) < np.abs(player.scroll) / 2)
    return np.asarray((scrolls.mean(0) > _SCROLLING) | (keeps_up.sum(0) > _FEWEST_FOLLOWED))


def _last_falls(history: History, player: PlayerState) -> NDArray[np.bool_]:
    """The steps of each long fall that ends with a loss."""
    steps, falls = np.arange(len(player.slot)), np.zeros(len(player.slot), bool)
    last_rise = np.maximum(np.maximum.accumulate(steps * (player.velocity[:, 1] < 0)), history.stretch_starts)
    sunk = (player.velocity[:, 1] > 1).cumsum()
    for end in np.flatnonzero(history.terminated | history.lives_lost):
        if sunk[end] - sunk[start := max(last_rise[end], end - 2 * _LONG_FALL)] >= _LONG_FALL:
            falls[start : end + 1] = True
    return falls


def wanted_positions(motion: Motion, history: History, player: PlayerState, actions: ActionSet) -> Floats:
    """Where the player was heading at each step, edges aside."""
    return player.position + motion.move(player, *acting(history, actions, int(motion.delay)))


def _robust_fit(
    inputs: Floats, moved: Floats, edge: NDArray, penalties: NDArray, speed: float
) -> tuple[NDArray, NDArray]:
    """Huber regression by reweighting. A move that ended at an edge may have been meant to go further."""
    weights = np.where(edge == 0, 1, 0.1).astype(np.float32)
    for _ in range(4):
        weighted = inputs.T * weights
        solution = np.linalg.solve(weighted @ inputs + np.diag(penalties), weighted @ moved)
        residuals = inputs @ solution.astype(np.float32) - moved
        stopped = residuals * edge > 0
        residuals[stopped] = 0
        weights = np.where(stopped, 0.01, 1 / np.maximum(1, np.abs(residuals) / (0.2 * speed))).astype(np.float32)
    return solution, residuals


def _median_polish(residuals: Floats, codes: Floats, situations: NDArray[np.int64]) -> tuple[Floats, Floats]:
    """What each choice adds in each situation, and the errors that are left.

    It holds what a line cannot, such as a jump that works only from the ground.
    """
    table, residuals = np.zeros((codes.shape[1], _SITUATIONS), np.float32), residuals.copy()
    for choice in [*range(codes.shape[1])] * 2:
        rows = np.flatnonzero(codes[:, choice])
        rows = rows[np.lexsort((residuals[rows], situations[rows]))]
        found, starts, counts = np.unique(situations[rows], return_index=True, return_counts=True)
        lower, upper = (residuals[rows[starts + index]] for index in ((counts - 1) // 2, counts // 2))
        change = np.zeros(_SITUATIONS, np.float32)
        change[found] = -np.clip(0, lower, upper) * (counts - 1) / counts
        residuals[rows] += change[situations[rows]]
        # Between the velocities that it has met, in mid-air, it goes by those on either side.
        if len(free := found[found % 3 == 0]):
            change[::3] = np.interp(np.arange(0, _SITUATIONS, 3), free, change[free])
        table[choice] += change
    return table, residuals


def distinct_moves(
    motion: Motion, player: PlayerState, used: NDArray[np.int64], rng: np.random.Generator
) -> NDArray[np.int64]:
    """For each combination of keys, the most `used` one that moves the player in much the same way.

    The combinations are grouped by average-linkage clustering of their effects.
    """
    steps = rng.choice(np.flatnonzero(player.slot >= 0), 64)
    state = player.at(steps)._replace(room=np.full(4, FAR, np.float32))
    count = len(motion.late)
    effects = np.array([motion.move(state, np.full((2, len(steps)), keys), state.position) for keys in range(count)])
    effects = effects.reshape(count, -1) / len(steps) ** 0.5
    alike = 0.11 * np.sqrt(squared_distances(effects, effects).max()) + 0.05
    weights, moves = np.bincount(used, minlength=count) + 1.0, np.arange(count)
    while len(leaders := np.unique(moves)) > 1:
        gaps = np.sqrt(squared_distances(effects[leaders], effects[leaders])) + np.diag(np.full(len(leaders), np.inf))
        if gaps.min() > alike and len(leaders) <= _MOST_MOVES:
            break
        pair = leaders[list(np.unravel_index(gaps.argmin(), gaps.shape))]
        lesser, greater = pair[np.argsort(weights[pair])]
        effects[greater] = np.average(effects[pair], 0, weights[pair])
        weights[greater] += weights[lesser]
        moves[moves == lesser] = greater
    return moves
