"""Turn-and-thrust control: keys turn the player, and it fires and speeds up the way that it points.

A table of objects does not say which way anything points, so the heading is read from the shots that leave the player.
Between shots it is dead reckoned from the keys. Points and velocities are complex numbers here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import PlayerState, follow_through
from bot.agents.objects.kinds import find_kinds
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion, as_complex, coasting_motion
from bot.agents.objects.player import PlayerAppearance, lone_things
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.streams import Volley
from bot.tracking.table import AGE, POSITION, SIZE, VELOCITY, Objects, picture_size

MEMORY = 12  # steps of keys that can lie between a shot's cause and its first sighting
_SLOWEST = 2.5  # pixels a step
_SMALL = 0.3  # of the player's area. The pieces of a rock that breaks also fly out, but are larger
_OLDEST = 4  # steps that a shot has flown, clear of the player, when its velocity is first known
_FEWEST_PAIRS, _MOST_PAIRS = 12, 1500
_LONGEST_GAP = 24  # steps between two shots whose directions are compared
_LAGS = (-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3)
_RATES = np.geomspace(0.02, 1, 100)  # radians a step
_SPAN = 3  # steps on either side, over which an acceleration is measured
_SECTORS, _FEWEST_SECTORS = 12, 5  # which tells a gun that turns from one that fires in two or four directions
_FINER, _MOST_YOUNG = 0.4, 6000  # the radius of the kinds, and the sightings, in a search by the shots
_FIRING = 0.4  # of the best kind's rate of fire, which makes a kind one of the player's looks
_CLEARLY_BETTER = 1.15  # times the evidence for a player of one kind
_LEAST_AGREEMENT = 0.72  # the mean cosine of the errors in the turns
_LEAST_EVIDENCE = 2  # standard errors by which that must pass the agreement with no turns at all


class Steering(NamedTuple):
    """What each combination of keys does to a player that has a heading."""

    turns: Floats  # radians a step, clockwise
    thrusts: Floats  # pixels a step, each step
    lag: Floats  # steps from a key to its turn, as the shots date it
    shot_speed: Floats  # relative to the player

    def moves(self, used: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each combination, the most `used` one that turns and thrusts as it does."""
        effects = np.column_stack([self.turns, self.thrusts])
        alike = (effects[:, None] == effects).all(2)
        return np.asarray((alike * (np.bincount(used, minlength=len(effects)) + 1)).argmax(1))

    def heading(self, objects: Objects, player: PlayerState, keys: NDArray[np.int64], last: float) -> float:
        """Where the player will point once the `keys` sent so far have acted. `last` is that figure a step ago."""
        rows = objects[objects[:, AGE] == 1].astype(np.float32)
        leaving, bearings, distances, speeds = _departures(rows, player.position, player.size, player.drift)
        leaving &= (np.abs(speeds / self.shot_speed - 1) < 0.5) & (player.slot >= 0)
        if not leaving.any():
            return last + float(self.turns[keys[-1]])
        newest = np.where(leaving, distances, np.inf).argmin()
        since = np.append(0, self.turns[keys[::-1]].cumsum())
        return float(
            bearings[newest] + np.interp(distances[newest] / self.shot_speed + self.lag, np.arange(len(since)), since)
        )


class SteeredPlayer(NamedTuple):
    """A player that turns, with all that was fitted in finding it."""

    appearance: PlayerAppearance
    player: PlayerState
    motion: Motion
    steering: Steering
    volley: Volley


class _Bearings(NamedTuple):
    """The shots of a history, at most one for each step, in order."""

    rows: NDArray[np.int64]  # among the sightings
    steps: NDArray[np.int64]
    angles: Floats
    fired: Floats  # the step at which each left the player's middle, with its fraction
    speed: float


class _Turning(NamedTuple):
    agreement: float
    evidence: float
    turns: Floats
    lag: float


def find_steered_player(
    history: History, sightings: Sightings, kinds: Floats, actions: ActionSet
) -> SteeredPlayer | None:
    """None unless one thing fires in many directions, which the keys explain."""
    young = np.flatnonzero(sightings.rows[:, AGE] == 1)

    def evidence(rows: NDArray[np.int64]) -> float:
        places = sightings.rows[rows]
        shots = _bearings(sightings, young, rows >= 0, places[:, POSITION], places[:, SIZE], places[:, VELOCITY])
        return turning.evidence if shots and (turning := _fit_turning(shots, history, actions)) else 0

    found = [(evidence(rows), kind) for kind, rows in lone_things(sightings, len(kinds), len(history.stretch))]
    best, kind = max(found, default=(0, 0))
    gunner, rows = _by_its_shots(history, sightings, young) or (None, None)
    if gunner and rows is not None and evidence(rows) > _CLEARLY_BETTER * best:
        appearance = gunner
    elif best:
        appearance = PlayerAppearance.of_kinds(sightings, kinds, np.eye(len(kinds))[kind])
    else:
        return None
    player = follow_through(history, appearance)
    shots = _bearings(sightings, young, player.slot >= 0, player.position, player.size, player.drift)
    if not shots or not (turning := _fit_turning(shots, history, actions)):
        return None
    thrusts, motion = _fit_thrust(shots, turning, history, player, actions)
    steering = Steering(turning.turns, thrusts, np.array(turning.lag, np.float32), np.array(shots.speed, np.float32))
    flying = sightings.onwards(shots.rows)
    volley = Volley(np.array([shots.speed, 0], np.float32), True, flying, np.floor(shots.fired).astype(np.int64) + 1)
    return SteeredPlayer(appearance, player, motion, steering, volley)


def _by_its_shots(
    history: History, sightings: Sightings, young: NDArray[np.int64]
) -> tuple[PlayerAppearance, NDArray[np.int64]] | None:
    """The looks from which things fly out most often, and the likeliest sighting of one at each step, or -1.

    With a shield, with a flame and with neither, a ship may be several kinds, and share one with the rocks.
    """
    rows = sightings.rows
    young = young[np.abs(rows[young, VELOCITY]).max(1) > 1][-_MOST_YOUNG:]
    shots, others = sightings.beside(young, rows[:, AGE] > 2)
    leaving, _, distances, _ = _departures(rows[shots], *(rows[others, each] for each in (POSITION, SIZE, VELOCITY)))
    pairs = np.flatnonzero(leaving)[np.argsort(distances[leaving], kind="stable")]
    nearest = pairs[np.unique(shots[pairs], return_index=True)[1]]  # a fast shot has much behind it by chance
    if len(guns := np.unique(others[nearest])) < _FEWEST_PAIRS:
        return None
    kinds = find_kinds(history.objects, np.random.default_rng(0), _FINER)
    finer = sightings.with_kinds(kinds)
    shown = np.bincount(finer.kinds[finer.steps >= finer.steps[young[0]]], minlength=len(kinds))
    fired = np.bincount(finer.kinds[guns], minlength=len(kinds))
    rates = (fired - np.sqrt(fired)).clip(1e-6) / (shown + 20)  # a standard error less, so that rare kinds do not win
    rates /= rates.max()
    own, best = np.flatnonzero(rates[finer.kinds] > _FIRING), np.full(len(history.stretch), -1)
    own = own[np.argsort(rates[finer.kinds[own]], kind="stable")]
    best[finer.steps[own]] = own
    return PlayerAppearance.of_kinds(finer, kinds, np.minimum(1.5 * rates, 1) * (rates > _FIRING)), best


def _departures(
    rows: Objects, position: Floats, size: Floats, velocity: Floats
) -> tuple[NDArray[np.bool_], Floats, Floats, Floats]:
    """Whether each row flies straight away from the player, close to it; and its bearing, distance and speed."""
    offsets, flights = as_complex(rows[:, POSITION] - position), as_complex(rows[:, VELOCITY] - velocity)
    distances, speeds = np.abs(offsets), np.abs(flights)
    radial = np.abs(np.angle(flights * offsets.conj())) < 0.35
    small = rows[:, SIZE].prod(1) < _SMALL * size.prod(-1)
    near = (distances > size.min(-1) / 2) & (distances < size.max(-1) / 2 + _OLDEST * speeds)
    return radial & small & near & (speeds > _SLOWEST), np.angle(offsets), distances, speeds


def _bearings(
    sightings: Sightings,
    young: NDArray[np.int64],
    seen: NDArray[np.bool_],
    positions: Floats,
    sizes: Floats,
    velocities: Floats,
) -> _Bearings | None:
    """Of the `young` sightings, those that leave a thing that is `seen` at some steps. None if they are too few."""
    steps = sightings.steps[young]
    leaving, angles, distances, speeds = _departures(
        sightings.rows[young], positions[steps], sizes[steps], velocities[steps]
    )
    if (leaving := leaving & seen[steps]).sum() < _FEWEST_PAIRS:
        return None
    speed = float(np.median(speeds[leaving]))
    chosen = np.flatnonzero(leaving & (np.abs(speeds / speed - 1) < 0.5))
    chosen = chosen[np.lexsort((distances[chosen], steps[chosen]))]
    chosen = chosen[np.unique(steps[chosen], return_index=True)[1]]
    sectors = np.rint(angles[chosen] / (2 * np.pi) * _SECTORS).astype(np.int64) % _SECTORS
    if (np.bincount(sectors) > 0.03 * len(chosen)).sum() < _FEWEST_SECTORS:
        return None
    return _Bearings(young[chosen], steps[chosen], angles[chosen], steps[chosen] - distances[chosen] / speed, speed)


def _fit_turning(shots: _Bearings, history: History, actions: ActionSet) -> _Turning | None:
    """Circular regression of the turn between each two shots on the keys between them. One head does the turning."""
    gaps = np.diff(shots.fired)
    pairs = np.flatnonzero((gaps > 0.5) & (gaps < _LONGEST_GAP) & (np.diff(history.stretch[shots.steps]) == 0))
    if len(pairs := pairs[-_MOST_PAIRS:]) < _FEWEST_PAIRS:
        return None
    turned, fits = np.diff(shots.angles)[pairs], []
    for choices in actions.choices_by_head():
        made = choices[actions.combination_of(history.actions)]
        held = made.cumsum(0) - made
        for lag in _LAGS:
            counts = [np.interp(shots.fired - lag, np.arange(len(held)), column) for column in held.T]
            design = np.diff(counts).T[pairs]
            signs = _signs(_circular_fit(design, turned, gaps[pairs]))
            rate = _RATES[np.cos(turned[:, None] - np.outer(design @ signs, _RATES)).sum(0).argmax()]
            agreement = np.cos(turned - design @ signs * rate)
            gains = agreement - np.cos(turned)
            evidence = (agreement.mean() > _LEAST_AGREEMENT) * gains.sum() / (np.linalg.norm(gains) + 1e-6)
            fits.append(_Turning(agreement.mean(), evidence, (choices @ signs * rate).astype(np.float32), lag))
    best = max(fits, key=lambda fit: fit.agreement)
    return best if best.evidence > _LEAST_EVIDENCE and best.turns.min() < 0 < best.turns.max() else None


def _circular_fit(design: NDArray, angles: Floats, gaps: Floats) -> NDArray:
    """By reweighted least squares. At first, short gaps count most: over a long one, it may have gone right round."""
    rates = np.zeros(design.shape[1])
    for attempt in range(6):
        errors = np.angle(np.exp(1j * (angles - design @ rates)))
        weighted = design.T / (gaps**2 / 4 if attempt < 2 else 1 + (errors / 0.4) ** 2)
        rates += np.linalg.solve(weighted @ design + np.eye(len(rates)), weighted @ errors - rates)
    return rates


def _signs(effects: NDArray) -> NDArray:
    """A key acts fully, one way or the other, or not at all."""
    return np.sign(effects) * (np.abs(effects) > 0.45 * np.abs(effects).max())


def _fit_thrust(
    shots: _Bearings, turning: _Turning, history: History, player: PlayerState, actions: ActionSet
) -> tuple[Floats, Motion]:
    """Regression of the player's acceleration on its velocity, and on one head's choices along its heading."""
    keys, steps = actions.combination_of(history.actions), np.arange(len(history.stretch))
    turned = np.append(0, turning.turns[keys].cumsum())
    last = (np.searchsorted(shots.steps, steps, "right") - 1).clip(0)
    headings = shots.angles[last] + turned[1:] - np.interp(shots.fired[last] - turning.lag, steps, turned[:-1])
    places = as_complex(player.position)
    smooth = np.abs(np.roll(places, -1) - 2 * places + np.roll(places, 1)) < shots.speed
    steady = (player.slot >= 0) & history.continues & smooth
    usable = np.convolve(steady, np.ones(2 * _SPAN + 1), "same") > 2 * _SPAN
    now = np.flatnonzero(usable & (np.abs(steps - shots.steps[last]) < _LONGEST_GAP) & (steps >= 2 * _SPAN))
    # Over several steps, since the middle of a turning sprite wobbles.
    after, before = places[now + _SPAN] - places[now], places[now] - places[now - _SPAN]
    acceleration, velocity = (after - before) / _SPAN**2, (after + before) / (2 * _SPAN)
    window, fits = range(1 - _SPAN, _SPAN), []
    for choices in actions.choices_by_head():
        pushes = choices[keys] * np.exp(1j * headings)[:, None]
        for delay in range(3):
            design = sum((_SPAN - abs(offset)) / _SPAN**2 * pushes[now + offset - delay] for offset in window)
            signs = _signs(_complex_fit(np.column_stack([velocity, design]), acceleration)[1:])
            inputs = np.column_stack([velocity, design @ signs])
            drag, thrust = solution = _complex_fit(inputs, acceleration)
            fits.append((np.abs(inputs @ solution - acceleration).sum(), delay, drag, choices @ signs * thrust))
    error, delay, drag, thrusts = min(fits, key=lambda fit: fit[0])
    thrusts *= error < 0.9 * np.abs(acceleration).sum()  # a turret has none
    speed = np.quantile(np.abs(player.velocity[player.slot >= 0]), 0.9, axis=0)
    motion = coasting_motion(actions, picture_size(history.objects[-1]), delay, np.clip(1 + drag, 0.5, 1), speed)
    return thrusts.astype(np.float32), motion


def _complex_fit(inputs: NDArray, target: NDArray) -> NDArray:
    """Ridge regression with real weights."""
    gram = (inputs.conj().T @ inputs).real
    return np.linalg.solve(gram + 2 * np.eye(len(gram)), (inputs.conj().T @ target).real)
