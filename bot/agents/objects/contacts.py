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
from bot.tracking.table import AGE, APPEARANCE, POSITION, SIZE, VELOCITY, squared_distances

EDGES = 4
# A kind rebounds if, within so many steps, touches turn it back this much more often than it turns anyway.
_REBOUND_STEPS, _USUAL_REBOUND = 3, 0.3
_FEW_BALLS = 2.5  # in a picture. The tracker mixes up the things of a crowd, which looks like a rebound too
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
    arrivals: Floats  # one that had been on its way for a while did so
    misses: Floats  # something that can be caught flew in, and was not
    rebounding: NDArray[np.bool_]  # for each kind, whether it bounces off the player, as a ball does

    @property
    def contacts(self) -> Floats:
        """What may hurt. A ball is lost a fixed time after it was last hit, but not because of that."""
        return np.column_stack([self.touches * ~self.rebounding, self.edges])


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
    rebounding, touches = _rebounds(sightings, touches, kinds)
    touched, passes = by_step(touches), by_step(onsets(within * 1.0))
    hit = np.sum([np.roll(touched, -lag, axis=0) for lag in range(-_REBOUND_STEPS, _REBOUND_STEPS + 1)], 0)
    arrivals = by_step(onsets(within * 1.0) * (rows[:, AGE] > 3) * (np.abs(rows[:, VELOCITY]).max(1) > 1))
    catchable = rebounding | ((arrivals * hit.clip(0, 1)).sum(0) > 1 + 0.1 * arrivals.sum(0))
    return Events(
        touched, edges, passes, arrivals, arrivals * (1 - hit).clip(0) * seen[:, None] * catchable, rebounding
    )


def _usual_area(player: PlayerState, motion: Motion) -> tuple[Floats, Floats]:
    """The corners of the player's area. One that keeps to a lane leaves it only when something is mistaken for it."""
    seen = player.slot >= 0
    low, high = np.quantile(player.position[seen], (0.15, 0.85), axis=0)
    in_lane = high - low < np.median(player.size[seen], axis=0) / 2
    in_lane &= not in_lane.all()
    return np.where(in_lane, low, motion.low), np.where(in_lane, high, motion.high)


def _rebounds(sightings: Sightings, touches: NDArray, kinds: int) -> tuple[NDArray[np.bool_], NDArray]:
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

    excess = shares(touches * (sightings.rows[:, AGE] > 3)) - shares(
        (touches == 0) & (np.abs(velocities).max(1) > 1)
    )  # on each axis
    rebounding = (excess.max(1) > _USUAL_REBOUND) & (sightings.copies(kinds) < _FEW_BALLS)
    bounced = turned[np.arange(len(touches)), excess.argmax(1)[sightings.kinds]] & (touches > 0)
    bounced &= ~bounced[sightings.previous]  # a touch may take two steps
    return rebounding, np.where(rebounding[sightings.kinds], bounced, touches)


def fit_contacts(
    history: History, events: Events, kinds: Floats, sightings: Sightings, outcomes: Outcomes, by_shots: Floats | int
) -> ContactValues:
    """Bayesian regression of gains and losses on the events before them.

    Since passes are events too, a touch is compared with a miss. That is how a ball that pays nothing comes to be
    worth hitting. `by_shots` is the part of the gains that is explained already.
    """
    count, valued = len(kinds), len(kinds) + EDGES
    typical_gain = np.median(np.abs(outcomes.gains[outcomes.gains != 0])) if outcomes.gains.any() else 0
    outcomes = outcomes._replace(gains=outcomes.gains - by_shots)
    happened = np.column_stack([events.touches, events.edges, events.passes]) * ~outcomes.dying[:, None]
    design = _lagged(history, happened, _nearest_lag(happened[:, :valued], outcomes), count)
    gram = (design.T @ design).astype(np.float64)

    shared, alike = np.eye(happened.shape[1]), likeness(kinds)
    shared[:count, :count], shared[-count:, -count:] = alike, alike
    precision = np.kron(np.diag([1 / spread**2 for *_, spread in _LAGS]), np.linalg.inv(shared))
    values, evidence = _loss_values(events, kinds, outcomes)
    if typical_gain:
        target = (outcomes.gains / typical_gain).astype(np.float32)
        noise = target.var() + 0.002
        covariance = np.linalg.inv(gram / noise + precision)
        effects = (covariance @ (design.T @ target) / noise).reshape(len(_LAGS), -1)[:, :valued]
        sureness = np.abs(effects) / np.sqrt(covariance.diagonal()).reshape(len(_LAGS), -1)[:, :valued]
        # What may well be chance counts for little, and a late effect for less still.
        belief = np.vstack([sureness[:1] ** 3 / (sureness[:1] ** 3 + 6), sureness[1:] ** 4 / (sureness[1:] ** 4 + 40)])
        belief[1:, count:] = 0  # an edge acts at once, if at all
        values += typical_gain * (effects * belief).sum(0)
        evidence = np.maximum(evidence, sureness.max(0))
    tried = happened[:, :valued].sum(0)
    tried[:count] += (alike - np.diag(alike.diagonal()) - 0.1).clip(0) @ tried[:count] / 2
    tried[:count] += np.bincount(sightings.kinds, minlength=count) / _BOREDOM
    tried[count:] += len(happened) / _BOREDOM / 4
    return ContactValues(*(each.astype(np.float32) for each in (values, 1 / (1 + tried), evidence)))


def _loss_values(events: Events, kinds: Floats, outcomes: Outcomes) -> tuple[NDArray, NDArray]:
    """The losses that a touch saves, less those that it causes, and the evidence for that."""
    count, blamed = len(kinds), outcomes.blame.shares.sum(0)
    happened = ~outcomes.dying @ np.column_stack([events.contacts, events.misses])
    expected = happened * outcomes.losses.mean()
    # A kind that has seldom been met is taken to be like those that look like it.
    alike = np.zeros((len(blamed), len(blamed)))
    alike[:count, :count] = np.exp(-squared_distances(kinds, kinds)) - np.eye(count)
    # The furthest that the player has been is where it died, so an edge needs more evidence.
    blamed_for_sure = blamed**2 / (blamed + np.repeat([0.5, 3, 0.5], [count, EDGES, count]))
    usual = alike @ blamed_for_sure / (alike @ happened + 1)
    deadliness = ((blamed_for_sure + usual) / (happened + 1)).clip(0, 1)
    values, evidence = -deadliness[:-count], (blamed / np.sqrt(expected + 1))[:-count]
    values[:count] += deadliness[-count:]
    return values, evidence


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
