"""What it is worth to touch each kind of object, and to reach each edge."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.kinds import likeness
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion
from bot.agents.objects.outcomes import Outcomes
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import POSITION, SIZE, VELOCITY

EDGES = 4
_REBOUND_STEPS, _USUAL_REBOUND = 3, 0.4  # a kind rebounds if, within so many steps, this share of touches turn it back
# Spans of steps after an event, and how large its effect over each is expected to be.
_LAGS = ((-1, 1, 0.6), (2, 5, 0.3), (6, 14, 0.2), (15, 36, 0.15))
_BOREDOM = 300  # sightings of a kind that cool curiosity as much as one touch: it may be out of reach


class ContactValues(NamedTuple):
    """What a touch is worth: for each kind, and then for the left, top, right and bottom edges."""

    values: Floats
    doubts: Floats  # 1 for what has never been tried, which exploration goes by
    evidence: Floats  # how many standard errors each value's gains or losses lie from nothing


class Events(NamedTuple):
    """How surely each contact began at each step: steps by kinds, or by edges."""

    touches: Floats
    edges: Floats
    passes: Floats  # an object came within the area that the player can reach
    rebounding: NDArray[np.bool_]  # for each kind, whether it bounces off the player, as a ball does


def find_events(
    history: History, sightings: Sightings, kinds: int, player: PlayerState, motion: Motion, wanted: Floats
) -> Events:
    """`wanted` is where each move was heading."""
    length, seen = len(wanted), player.slot >= 0
    expected, following = wanted.clip(motion.low, motion.high), np.roll(player.position, -1, axis=0)
    followed = history.continues & np.roll(seen, -1) & (np.abs(following - expected) < 3 * motion.speed + 3).all(1)
    arrival = np.where(followed[:, None], following, expected)
    rows, steps = sightings.rows, sightings.steps
    others = sightings.slots != player.slot[steps]

    def onsets(amounts: NDArray) -> NDArray:
        # What appears on top of the player, such as its own shot or explosion, has not been run into.
        return np.asarray((amounts - amounts[sightings.previous]).clip(0) * (sightings.previous >= 0) * others)

    def by_step(rises: NDArray) -> Floats:
        by_kind = np.bincount(steps * kinds + sightings.kinds, rises, length * kinds)
        return by_kind.reshape(length, kinds).clip(0, 1).astype(np.float32)

    centres, halves = rows[:, POSITION] + rows[:, VELOCITY] / 2, (rows[:, SIZE] + np.abs(rows[:, VELOCITY])) / 2
    gaps = (np.abs(centres - arrival[steps]) - halves - player.size[steps] / 2).max(1)
    reach = (rows[:, SIZE] + player.size[steps] + motion.high - motion.low) / 2 + 1
    within = (np.abs(rows[:, POSITION] + rows[:, VELOCITY] - (motion.low + motion.high) / 2) < reach).all(1)
    edges = motion.at_edges(np.where(followed[:, None], following, wanted)) * seen[:, None]
    before = history.earlier(1)
    edges = (edges - edges[before] * (before < np.arange(length))[:, None]).clip(0).astype(np.float32)
    touches = onsets((0.75 - gaps / 3).clip(0, 1)) * seen[steps]
    rebounding, near_misses = _rebounds(sightings, touches, kinds)
    touches[near_misses] = 0
    return Events(by_step(touches), edges, by_step(onsets(within * 1.0)), rebounding)


def _rebounds(sightings: Sightings, touches: NDArray, kinds: int) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """Which kinds usually bounce off the player, and the sightings at which one of them seemed to touch but flew on."""
    rows = later = np.flatnonzero(touches)
    velocities, kind = sightings.rows[:, VELOCITY], sightings.kinds[rows]
    turned = np.zeros((len(rows), 2), bool)
    for _ in range(_REBOUND_STEPS):
        later = sightings.after(later)
        turned |= (later >= 0)[:, None] & (velocities[later] * velocities[rows] < -1.5)
    weights = np.eye(kinds)[:, kind] * touches[rows]
    shares = weights @ turned / (weights.sum(1, keepdims=True) + 3)  # on each axis
    rebounding = shares.max(1) > _USUAL_REBOUND
    return rebounding, rows[rebounding[kind] & ~turned[np.arange(len(rows)), shares.argmax(1)[kind]]]


def fit_contacts(
    history: History, events: Events, kinds: Floats, sightings: Sightings, outcomes: Outcomes
) -> ContactValues:
    """Bayesian regression of gains and losses on the events before them.

    Since passes are events too, a touch is compared with a miss. That is how a ball that pays nothing comes to be
    worth hitting.
    """
    count, valued = len(kinds), len(kinds) + EDGES
    happened = np.column_stack([events.touches, events.edges, events.passes]) * ~outcomes.dying[:, None]
    design = _lagged(history, happened, _nearest_lag(happened[:, :valued], outcomes), count)
    gram = (design.T @ design).astype(np.float64)

    shared, alike = np.eye(happened.shape[1]), likeness(kinds)
    shared[:count, :count], shared[-count:, -count:] = alike, alike
    precision = np.kron(np.diag([1 / spread**2 for *_, spread in _LAGS]), np.linalg.inv(shared))
    values, evidence = np.zeros((2, valued))
    for target in (outcomes.gains, -1.0 * outcomes.losses):
        if not (scale := np.abs(target).max() and np.median(np.abs(target[target != 0]))):
            continue
        target = (target / scale).astype(np.float32)
        noise = target.var() + 0.002
        covariance = np.linalg.inv(gram / noise + precision)
        effects = (covariance @ (design.T @ target) / noise).reshape(len(_LAGS), -1)[:, :valued]
        sureness = np.abs(effects) / np.sqrt(covariance.diagonal()).reshape(len(_LAGS), -1)[:, :valued]
        # What may well be chance counts for little, and a late effect for less still.
        belief = np.vstack([sureness[:1] ** 3 / (sureness[:1] ** 3 + 6), sureness[1:] ** 4 / (sureness[1:] ** 4 + 40)])
        belief[1:, count:] = 0  # an edge acts at once, if at all
        values += scale * (effects * belief).sum(0)
        evidence = np.maximum(evidence, sureness.max(0))
    tried = happened[:, :valued].sum(0)
    tried[:count] += (alike - np.diag(alike.diagonal()) - 0.1).clip(0) @ tried[:count] / 2
    tried[:count] += np.bincount(sightings.kinds, minlength=count) / _BOREDOM
    tried[count:] += len(happened) / _BOREDOM / 4
    return ContactValues(*(each.astype(np.float32) for each in (values, 1 / (1 + tried), evidence)))


def _lagged(history: History, events: Floats, nearest: NDArray, kinds: int) -> Floats:
    """For each step, the mean of the events over each span of steps before it, centred."""
    totals = np.concatenate([np.zeros((1, events.shape[1]), np.float32), events.cumsum(0)])
    starts, now = history.stretch_starts, np.arange(len(events))
    spans = [
        (totals[np.maximum(now - first + 1, starts)] - totals[np.maximum(now - last, starts)]) / (last - first + 1)
        for first, last, _ in _LAGS[1:]
    ]
    near = np.tensordot(nearest, [np.roll(events, lag, axis=0) for lag in (-1, 0, 1)], 1).astype(np.float32)
    # Only a touch can be seen later than its reward. Anything else that follows a reward may be due to it.
    near[:, kinds:] = 0.6 * events[:, kinds:] + 0.4 * np.roll(events[:, kinds:], 1, axis=0)
    design = np.column_stack([near, *spans])
    return np.asarray(design - design.mean(0))


def _nearest_lag(events: Floats, outcomes: Outcomes) -> NDArray:
    """How outcomes are shared among the step before an event, its own and the next. One of them has most."""
    happened = np.abs(outcomes.gains) / max(np.abs(outcomes.gains).max(), 1e-9) + outcomes.losses
    links = [np.linalg.norm((happened - happened.mean()) @ np.roll(events, lag, axis=0)) + 1e-6 for lag in (-1, 0, 1)]
    return np.asarray(0.1 + 0.7 * np.array(links) / sum(links))
