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

# Spans of steps after an event, and how large its effect over each is expected to be.
_LAGS = ((-1, 1, 0.6), (2, 5, 0.3), (6, 14, 0.2), (15, 36, 0.15))
_SELDOM = 400  # steps a touch. A rarer one may meet a reward by chance, which least squares takes for strong evidence
_BOREDOM = 300  # sightings of a kind that cool curiosity as much as one touch: it may be out of reach


class ContactValues(NamedTuple):
    """What a touch is worth: for each kind, and then for the left, top, right and bottom edges."""

    values: Floats
    doubts: Floats  # 1 for what has never been tried, which exploration goes by
    evidence: Floats  # how many standard errors each value lies from nothing, and less if its touches are very rare


def fit_contacts(
    history: History,
    events: Events,
    kinds: Floats,
    sightings: Sightings,
    outcomes: Outcomes,
    by_shots: Floats | int,
    threats: NDArray | float,
) -> ContactValues:
    """Bayesian regression of gains and losses on the events before them.

    Since passes are events too, a touch is compared with a miss. That is how a ball that pays nothing comes to be
    worth hitting. `by_shots` is the part of the gains that is explained already. A kind costs at least its `threats`.
    """
    count, valued = len(kinds), len(kinds) + EDGES
    passes = np.where(events.rebounding, events.misses, events.passes)
    happened = np.column_stack([events.touches, events.edges, passes]) * ~outcomes.dying[:, None]
    rest = outcomes._replace(gains=outcomes.gains - by_shots)
    design = _lagged(history, happened, _nearest_lag(happened[:, :valued], rest), count)
    gram = (design.T @ design).astype(np.float64)

    shared, alike = np.eye(happened.shape[1]), likeness(kinds)
    shared[:count, :count], shared[-count:, -count:] = alike, alike
    precision = np.kron(np.diag([1 / spread**2 for *_, spread in _LAGS]), np.linalg.inv(shared))
    by_gains, by_losses, evidence = np.zeros((3, valued))
    losses = 1.0 * outcomes.losses
    for values, whole, target in ((by_gains, outcomes.gains, rest.gains), (by_losses, losses, -losses)):
        if not (scale := whole.any() and np.median(np.abs(whole[whole != 0]))):
            continue
        target = (target / scale).astype(np.float32)
        noise = target.var() + 0.002
        covariance = np.linalg.inv(gram / noise + precision)
        effects = (covariance @ (design.T @ target) / noise).reshape(len(_LAGS), -1)
        sureness = np.abs(effects) / np.sqrt(covariance.diagonal()).reshape(len(_LAGS), -1)
        # What may well be chance counts for little, and a late effect for less still.
        belief = np.vstack([sureness[:1] ** 3 / (sureness[:1] ** 3 + 6), sureness[1:] ** 4 / (sureness[1:] ** 4 + 40)])
        belief[1:, count:valued] = 0  # an edge acts at once, if at all
        believed = scale * (effects * belief).sum(0)
        values += believed[:valued]
        values[:count] -= events.rebounding * np.minimum(believed[valued:], 0)  # what a miss loses, a touch saves
        evidence = np.maximum(evidence, sureness.max(0)[:valued])
    by_losses[:count] -= np.maximum(threats + np.minimum(by_losses[:count], 0), 0)
    values = np.maximum(by_gains + by_losses, -1)  # no touch costs more than a life
    tried = happened[:, :valued].sum(0)
    evidence *= np.minimum(tried * _SELDOM / len(happened), 1)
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
