"""What happened to the player at each step: touches, edges reached, and things that went by."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import AGE, APPEARANCE, POSITION, SIZE, VELOCITY, view_follows

EDGES = 4
# A kind rebounds if, within so many steps, touches turn it back this much more often than it turns anyway.
_REBOUND_STEPS, _USUAL_REBOUND = 3, 0.3
_FEW_BALLS = 2.5  # in a picture. The tracker mixes up the things of a crowd, which looks like a rebound too


class Events(NamedTuple):
    """How surely each contact began at each step: steps by kinds, or by edges."""

    touches: Floats
    edges: Floats
    passes: Floats  # an object came within the area that the player can reach
    misses: Floats  # one that had been on its way for a while did so, and was not touched
    overlaps: Floats  # one lay on the player, whether it had just come or not
    rebounding: NDArray[np.bool_]  # for each kind, whether it bounces off the player, as a ball does


def find_events(
    history: History,
    sightings: Sightings,
    kinds: int,
    player: PlayerState,
    motion: Motion,
    wanted: Floats,
    no_balls: NDArray[np.bool_] | bool = False,
) -> Events:
    """`wanted` is where each move was heading. `no_balls` marks the kinds that are known not to rebound."""
    length, seen = len(wanted), player.slot >= 0
    ground = player.scroll * view_follows(history.objects[-1])
    expected, following = wanted.clip(motion.low, motion.high), np.roll(player.position - ground, -1, axis=0)
    followed = history.continues & np.roll(seen, -1) & (np.abs(following - expected) < 3 * motion.speed + 3).all(1)
    arrival = np.where(followed[:, None], following, expected)
    rows, steps = sightings.rows, sightings.steps
    others = sightings.other_than(player.slot)

    def onsets(amounts: NDArray) -> NDArray:
        return np.asarray((amounts - amounts[sightings.previous]).clip(0) * (sightings.previous >= 0) * others)

    def by_step(rises: NDArray) -> Floats:
        by_kind = np.bincount(steps * kinds + sightings.kinds, rises, length * kinds)
        return by_kind.reshape(length, kinds).clip(0, 1).astype(np.float32)

    centres, halves = rows[:, POSITION] + rows[:, VELOCITY] / 2, (rows[:, SIZE] + np.abs(rows[:, VELOCITY])) / 2
    gaps = (np.abs(centres - arrival[steps]) - halves - player.size[steps] / 2).max(1)
    low, high = _usual_area(player, motion)
    reach = (rows[:, SIZE] + player.size[steps] + high - low) / 2 + 1
    within = (np.abs(rows[:, POSITION] + rows[:, VELOCITY] - (low + high) / 2) < reach).all(1)
    edges = motion.at_edges(np.where(followed[:, None], following, wanted)) * seen[:, None]
    before = history.earlier(1)
    edges = (edges - edges[before] * (before < np.arange(length))[:, None]).clip(0).astype(np.float32)
    overlaps = (0.75 - gaps / 3).clip(0, 1)
    touches = onsets(overlaps) * seen[steps]
    # What appears on top of the player, such as its own shot or explosion, has not been run into.
    emitted = np.flatnonzero((sightings.previous < 0) & (overlaps > 0) & others)
    while len(emitted):
        touches[emitted], emitted = 0, sightings.next[emitted]
        emitted = emitted[(emitted >= 0) & (overlaps[emitted] > 0)]
    rebounding, touches = _rebounds(sightings, touches, kinds, no_balls)
    entries = onsets(within * 1.0)
    touched, passes = by_step(touches), by_step(entries)
    hit = np.sum([np.roll(touched, -lag, axis=0) for lag in range(-_REBOUND_STEPS, _REBOUND_STEPS + 1)], 0)
    arrivals = by_step(entries * (rows[:, AGE] > 3) * (np.abs(rows[:, VELOCITY]).max(1) > 1))
    misses = arrivals * (1 - hit).clip(0) * seen[:, None]
    return Events(touched, edges, passes, misses, by_step(overlaps * others * seen[steps]), rebounding)


def _usual_area(player: PlayerState, motion: Motion) -> tuple[Floats, Floats]:
    """The corners of the player's area. One that keeps to a lane leaves it only when something is mistaken for it."""
    seen = player.slot >= 0
    low, high = np.quantile(player.position[seen], (0.15, 0.85), axis=0)
    in_lane = high - low < np.median(player.size[seen], axis=0) / 2
    in_lane &= not in_lane.all()
    return np.where(in_lane, low, motion.low), np.where(in_lane, high, motion.high)


def _rebounds(
    sightings: Sightings, touches: NDArray, kinds: int, no_balls: NDArray[np.bool_] | bool
) -> tuple[NDArray[np.bool_], NDArray]:
    """Which kinds usually bounce off the player, and the `touches` again. Such a kind either bounced or was missed."""
    velocities, later = sightings.rows[:, VELOCITY], np.arange(len(touches))
    turned, looks = np.zeros((len(touches), 2), bool), sightings.rows[:, APPEARANCE]
    for _ in range(_REBOUND_STEPS):
        later = sightings.after(later)
        same = (later >= 0) & (np.square(looks[later] - looks).sum(1) < 2)
        turned |= same[:, None] & (velocities[later] * velocities < -1.5)

    def shares(weights: NDArray) -> NDArray:
        turns = np.column_stack([np.bincount(sightings.kinds, weights * each, kinds) for each in turned.T])
        return turns / (np.bincount(sightings.kinds, weights, kinds)[:, None] + 3)

    flying_free = (touches == 0) & (np.abs(velocities).max(1) > 1)
    excess = shares(touches * (sightings.rows[:, AGE] > 3)) - shares(flying_free)  # on each axis
    rebounding = (excess.max(1) > _USUAL_REBOUND) & (sightings.copies(kinds) < _FEW_BALLS) & np.logical_not(no_balls)
    bounced = turned[np.arange(len(touches)), excess.argmax(1)[sightings.kinds]] & (touches > 0)
    bounced &= ~bounced[sightings.previous]  # a touch may take two steps
    return rebounding, np.where(rebounding[sightings.kinds], bounced, touches)
