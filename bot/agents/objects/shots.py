"""The player's shots: how they fly, which keys fire them, and what it is worth to hit each kind of object."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.departures import followed_shots
from bot.agents.objects.following import FAR, PlayerState
from bot.agents.objects.kinds import likeness
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.streams import Volley, find_stream
from bot.agents.objects.triggers import firing_rates
from bot.tracking.table import AGE, APPEARANCE, POSITION, SIZE, VELOCITY, Objects

_MOST_SIGHTINGS = 12_000
_LEAST_FLIGHT = 0.2  # of the picture
_LATEST_PAY = 3  # steps from a hit to its reward
_BETTER_PAID = 1.5, 0.02  # times as much, and a share of all gains more, that a rarer volley must explain
_BURST = 4  # hits, by which a target is valued
_COINCIDENCES = 2  # so many gains may follow hits on a kind by chance
_TURNING_BACK, _RETURNED = 6, 0.4  # steps; the share of departures, beyond chance, that come so soon after an arrival
_COMING_BACK = 0.5  # steps for which a ball comes back, for each that it goes away
_FLYING, _ONCOMING = 0.25, 0.15  # of the sightings of a kind: those followed as shots, and those that fly the other way


class Shots(NamedTuple):
    """A shot is a thing that appears beside the player and flies off, one way or as the player faces."""

    velocity: Floats  # when the player faces right, if that matters
    turns: NDArray[np.bool_]  # whether they fly left when the player last moved left
    size: Floats
    rates: Floats  # shots a step, by the combination of keys before and the present one
    values: Floats  # of a burst of hits on each kind
    doubts: Floats
    follows: NDArray[np.bool_] = np.array(False)  # whether they also fly up or down, whichever way it last moved

    def among(self, rows: Objects, player: PlayerState) -> NDArray[np.bool_]:
        """Which rows are the player's own shots, by their flight. Their look may be new, or an enemy's too."""
        speed = np.linalg.norm(self.velocity)
        way = player.way if self.follows else self.velocity / speed * ([player.facing, 1] if self.turns else 1)
        offsets = rows[:, POSITION] - player.position
        gaps = (np.abs(offsets) - player.size / 2 - 1.5 * speed * np.abs(way)).max(1)
        just_fired = (rows[:, AGE] == 0) & (gaps < 0) & (rows[:, SIZE] < 1.5 * self.size + 2).all(1)
        return np.asarray((offsets @ way > 0) & (just_fired | (rows[:, VELOCITY] @ way > 0.7 * speed)))

    def may_hit(self, rows: Objects, motion: Motion) -> NDArray[np.bool_]:
        """Which rows a fixed gun can be lined up with. A wall or a panel beside the player's area is no target."""
        reach = (rows[:, SIZE] + self.size) / 2 + FAR * (np.abs(self.velocity) > 1)
        return motion.may_reach(rows[:, POSITION], reach)


def find_shots(sightings: Sightings, kinds: int, player: PlayerState, size: Floats, has_trigger: bool) -> list[Volley]:
    """The commonest first. `size` is the picture's.

    A stream counts only in a game that `has_trigger`: a key that does not steer.
    """
    volleys = list(followed_shots(sightings, kinds, player))
    if not volleys and has_trigger and (stream := find_stream(sightings, kinds, player)):
        volleys = [stream]
    return [each for each in volleys if _goes_far(each, sightings, player, size)]


def _goes_far(volley: Volley, sightings: Sightings, player: PlayerState, size: Floats) -> bool:
    """A fist, or a part of the player that is drawn apart from it, never does."""
    offsets = sightings.rows[volley.flying, POSITION] - player.position[sightings.steps[volley.flying]]
    near, far = np.quantile(np.abs(offsets / size)[:, np.abs(volley.velocity).argmax()], (0.1, 0.9))
    return bool(far - near > _LEAST_FLIGHT)


def is_ball(volley: Volley, sightings: Sightings, player: PlayerState, rebounding: NDArray[np.bool_]) -> bool:
    """Whether what leaves the player has usually just come to it, or goes and comes by turns, as after a serve."""
    rows, steps = sightings.rows, sightings.steps
    alike = np.bincount(sightings.kinds, volley.flying)[sightings.kinds] > 0.1 * volley.flying.sum()
    ways = rows[:, VELOCITY] @ volley.velocity / (volley.velocity @ volley.velocity) * (rows[:, AGE] > 2) * alike
    going, coming = (np.bincount(steps, sign * ways > 0.4) > 0 for sign in (1, -1))
    # Enemy fire that looks like the player's is in the air at the same time.
    comes_back = not volley.turns and coming.sum() > _COMING_BACK * going.sum()
    if comes_back and going[coming].mean() < going.mean() * (0.25 + 0.5 * rebounding[sightings.kinds[alike]].mean()):
        return True
    offsets = rows[:, POSITION] - player.position[steps]
    near = (np.abs(offsets) - (rows[:, SIZE] + player.size[steps]) / 2).max(1) < 2 * np.linalg.norm(volley.velocity)
    arriving = alike & near & (rows[:, AGE] > 2) & ((offsets * rows[:, VELOCITY]).sum(1) < 0)
    arrived = np.convolve(np.bincount(steps, arriving, len(player.slot)), np.ones(_TURNING_BACK)) > 0
    return bool(len(volley.fired) and arrived[volley.fired].mean() - arrived.mean() > _RETURNED)


def shot_kinds(
    sightings: Sightings, kinds: int, flying: NDArray[np.bool_], shots: Shots | None
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The kinds that are the player's shots and nothing else, and those that enemies fire too."""
    rows, counts = sightings.rows, np.bincount(sightings.kinds, minlength=kinds).clip(1)
    oncoming = np.zeros_like(flying)
    if shots and not shots.turns:
        oncoming = (rows[:, VELOCITY] @ shots.velocity < -np.linalg.norm(shots.velocity)) & (rows[:, AGE] > 2) & ~flying
    leaving, coming = (np.bincount(sightings.kinds, each, kinds) / counts for each in (flying, oncoming))
    shared = (coming > _ONCOMING) & (leaving > _FLYING / 3)
    return (leaving > _FLYING) & ~shared, shared


def fit_shots(
    history: History,
    sightings: Sightings,
    kinds: Floats,
    player: PlayerState,
    actions: ActionSet,
    gains: Floats,
    volleys: list[Volley],
) -> tuple[Shots, Floats, NDArray[np.bool_]]:
    """The shots, the part of each step's gain that hits explain, and which sightings are shots.

    They are the first of the `volleys`, unless another clearly pays better. The first may be only exhaust.
    """
    best, needed = None, -np.inf
    for volley in volleys:
        hits, kills = _hits(sightings, volley, player, len(kinds))
        values, explained = _hit_values(hits, kills, gains, kinds)
        if (paid := explained.sum()) > needed:
            best = volley, hits, values, explained
            needed = _BETTER_PAID[0] * max(paid, 0) + _BETTER_PAID[1] * np.abs(gains).sum()
    assert best is not None
    (velocity, turns, flying, fired, follows), hits, values, explained = best
    size = np.median(sightings.rows[flying, SIZE], axis=0)
    rates = firing_rates(history, actions, fired, player.slot >= 0)
    seen = np.bincount(sightings.kinds, ~flying, len(kinds))
    doubts = (seen > np.bincount(sightings.kinds, flying, len(kinds))) / (1 + hits.sum(0) + seen / 300)
    shots = Shots(velocity, np.array(turns), size, rates, values, doubts.astype(np.float32), np.array(follows))
    return shots, explained, flying


def _hits(sightings: Sightings, volley: Volley, player: PlayerState, kinds: int) -> Floats:
    """For each step and kind, how surely a shot runs into one before the next step, and how surely that destroys it."""
    steps, flying = len(player.slot), volley.flying
    others = ~flying & sightings.other_than(player.slot) & (sightings.previous >= 0)
    shots, targets = sightings.beside(np.flatnonzero(flying)[-_MOST_SIGHTINGS:], others)
    shot, target = sightings.rows[shots, :6], sightings.rows[targets, :6]
    closing = (shot[:, VELOCITY] if volley.turns else volley.velocity) - target[:, VELOCITY]
    offsets = target[:, POSITION] - shot[:, POSITION] - closing / 2
    gaps = (np.abs(offsets) - (shot[:, SIZE] + target[:, SIZE] + np.abs(closing)) / 2).max(1)
    sureness, later = (0.7 - gaps / 3).clip(0, 1), targets
    for _ in range(_LATEST_PAY):
        later = sightings.after(later)
    looks = sightings.rows[:, APPEARANCE]
    gone = (later < 0) | (np.square(looks[later] - looks[targets]).sum(1) > 1)
    cells = sightings.steps[shots] * kinds + sightings.kinds[targets]
    counts = [np.bincount(cells, each, steps * kinds) for each in (sureness, sureness * gone)]
    return np.reshape(counts, (2, steps, kinds)).clip(0, 1).astype(np.float32)


def _hit_values(hits: Floats, kills: Floats, gains: Floats, kinds: Floats) -> tuple[Floats, Floats]:
    """Bayesian regression of the gains on the hits and kills just before them. Some things take many hits to pay."""
    if not gains.any():
        return np.zeros(len(kinds), np.float32), np.zeros_like(gains)
    scale = np.median(np.abs(gains[gains != 0]))
    target = (gains - gains.mean()) / scale
    lagged = [np.roll(np.column_stack([hits, kills]), lag, axis=0) for lag in range(-1, _LATEST_PAY + 1)]
    links = np.array([max(target @ each.sum(1), 0) for each in lagged]) ** 2 + 1e-9
    design = np.tensordot(links / links.sum(), lagged, 1).astype(np.float32)
    centred, noise = design - design.mean(0), target.var() + 0.002
    prior = np.kron(np.eye(2), 0.15 * likeness(kinds))
    covariance = np.linalg.inv(centred.T @ centred / noise + np.linalg.inv(prior))
    effects = covariance @ (centred.T @ target) / noise

    fatal = 1 - (1 - (kills.sum(0) + 0.5) / (hits.sum(0) + 1)) ** _BURST
    burst = np.column_stack([np.eye(len(kinds)), np.diag(fatal)])
    values, variances = burst @ effects, (burst @ covariance @ burst.T).diagonal()
    belief = values**2 / (values**2 + 4 * variances)
    paid = (gains != 0) @ design[:, : len(kinds)]
    belief *= (paid + 0.5) / (paid + _COINCIDENCES)
    return (scale * values * belief).astype(np.float32), scale * design @ (effects * np.tile(belief, 2))
