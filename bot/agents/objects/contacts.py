"""What it is worth to touch each kind of object, and to reach each edge."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.events import EDGES, Events
from bot.agents.objects.kinds import likeness
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.agents.objects.outcomes import Outcomes
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import squared_distances

# Spans of steps after an event, and how large its effect over each is expected to be.
_LAGS = ((-1, 1, 0.6), (2, 5, 0.3), (6, 14, 0.2), (15, 36, 0.15))
_FATAL_MISS = 0.25  # of a life
_BOREDOM = 300  # sightings of a kind that cool curiosity as much as one touch: it may be out of reach


class ContactValues(NamedTuple):
    """What a touch is worth: for each kind, and then for the left, top, right and bottom edges."""

    values: Floats
    doubts: Floats  # 1 for what has never been tried, which exploration goes by
    evidence: Floats  # how many standard errors each value's gains or losses lie from chance


def fit_contacts(
    history: History, events: Events, kinds: Floats, sightings: Sightings, outcomes: Outcomes, by_shots: Floats | int
) -> ContactValues:
    """What each contact gains, less what it loses. `by_shots` is the part of the gains that is explained already."""
    count, valued, alike = len(kinds), len(kinds) + EDGES, likeness(kinds)
    happened = np.column_stack([events.touches, events.edges, events.passes]) * ~outcomes.dying[:, None]
    values, evidence = _loss_values(events, kinds, outcomes)
    if outcomes.gains.any():
        typical = np.median(np.abs(outcomes.gains[outcomes.gains != 0]))
        rest = outcomes._replace(gains=outcomes.gains - by_shots)
        design = _lagged(history, happened, _nearest_lag(happened[:, :valued], rest), count)
        gains, sureness = _gain_values(design, (rest.gains / typical).astype(np.float32), alike)
        values, evidence = values + typical * gains, np.maximum(evidence, sureness)
    tried = happened[:, :valued].sum(0)
    tried[:count] += (alike - np.diag(alike.diagonal()) - 0.1).clip(0) @ tried[:count] / 2
    tried[:count] += np.bincount(sightings.kinds, minlength=count) / _BOREDOM
    tried[count:] += len(happened) / _BOREDOM / 4
    return ContactValues(*(each.astype(np.float32) for each in (values, 1 / (1 + tried), evidence)))


def _gain_values(design: Floats, gains: Floats, alike: NDArray) -> tuple[NDArray, NDArray]:
    """Bayesian regression of the gains on the events before them, and the evidence for each effect.

    Since passes are events too, a touch is compared with a miss.
    """
    count, valued, noise = len(alike), len(alike) + EDGES, gains.var() + 0.002
    shared = np.eye(valued + count)
    shared[:count, :count], shared[-count:, -count:] = alike, alike
    precision = np.kron(np.diag([1 / spread**2 for *_, spread in _LAGS]), np.linalg.inv(shared))
    covariance = np.linalg.inv((design.T @ design).astype(np.float64) / noise + precision)
    effects = (covariance @ (design.T @ gains) / noise).reshape(len(_LAGS), -1)[:, :valued]
    sureness = np.abs(effects) / np.sqrt(covariance.diagonal()).reshape(len(_LAGS), -1)[:, :valued]
    # What may well be chance counts for little, and a late effect for less still.
    belief = np.vstack([sureness[:1] ** 3 / (sureness[:1] ** 3 + 6), sureness[1:] ** 4 / (sureness[1:] ** 4 + 40)])
    belief[1:, count:] = 0  # an edge acts at once, if at all
    return (effects * belief).sum(0), sureness.max(0)


def _loss_values(events: Events, kinds: Floats, outcomes: Outcomes) -> tuple[NDArray, NDArray]:
    """The losses that a touch saves, less those that it causes, and the evidence for that.

    What a miss loses, a touch saves. That is how a ball that pays nothing comes to be worth hitting.
    """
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
    # If missing a thing is fatal, the touches that seemed so were misses too.
    saved = deadliness[-count:]
    values[:count] = saved + np.where(saved > _FATAL_MISS, np.maximum(values[:count], -saved / 2), values[:count])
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
