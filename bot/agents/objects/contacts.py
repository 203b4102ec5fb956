"""What it is worth to touch each kind of object, and to reach each edge."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.events import EDGES, Events
from bot.agents.objects.kinds import likeness
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.agents.objects.outcomes import Outcomes

NOTABLE = 0.05  # of the greatest value: a touch that is worth less says nothing of where to be
# Spans of steps after an event, and how large its effect over each is expected to be.
_LAGS = ((-1, 1, 0.6), (2, 5, 0.3), (6, 14, 0.2), (15, 36, 0.15))
_SELDOM = 400  # steps a touch. A rarer one may meet a reward by chance, which least squares takes for strong evidence
_REASSURING = 6  # steps of harmless contact, which halve the doubt about a kind
_PATIENCE = 500  # steps that cool curiosity as much as one touch: a thing may be out of reach
_SLIGHT, _FAMILIAR = 0.1, 50  # so slight an effect on losses, after so many touches, is that of the place
_CONSTANTLY = 0.05  # touches a step
_CLEAR_SHARE, _CLEAR_EVIDENCE = 0.4, 3.5  # of a usual gain, and in standard errors


class ContactValues(NamedTuple):
    """What a touch is worth: for each kind, and then for the left, top, right and bottom edges."""

    values: Floats
    doubts: Floats  # up to 1 for what is untried. For a wary player, only a touch that it survived is a try
    evidence: Floats  # how many standard errors each value lies from nothing, and less if its touches are very rare


class _Effects(NamedTuple):
    """The part of `ContactValues` that comes from gains, or from losses."""

    values: NDArray[np.float64]
    evidence: NDArray[np.float64]
    clear: NDArray[np.bool_]  # whether a touch surely brings much of a usual gain, at once


def fit_contacts(
    history: History, events: Events, kinds: Floats, outcomes: Outcomes, by_shots: Floats | int, wary: bool
) -> ContactValues:
    """Bayesian regression of gains and losses on the events before them.

    Since passes are events too, a touch is told from a miss. That is how a ball that pays nothing comes to be
    worth hitting. `by_shots` is the part of the gains that is explained already.

    A `wary` player seeks only what clearly pays at once. Among shots or pellets, gains come by chance beside all
    sorts of things.
    """
    count, valued = len(kinds), len(kinds) + EDGES
    passes = np.where(events.rebounding, events.misses, _untouched_passes(events))
    happened = np.column_stack([events.touches, events.edges, passes]) * ~outcomes.dying[:, None]
    rest = outcomes._replace(gains=outcomes.gains - by_shots)
    design = _lagged(history, happened, _nearest_lag(happened[:, :valued], rest), count)
    gram = (design.T @ design).astype(np.float64)

    shared, alike = np.eye(happened.shape[1]), likeness(kinds)
    shared[:count, :count], shared[-count:, -count:] = alike, alike
    precision = np.kron(np.diag([1 / spread**2 for *_, spread in _LAGS]), np.linalg.inv(shared))

    def regress(whole: NDArray, target: NDArray, edge_spans: int) -> _Effects:
        """An edge's effect comes within so many of the `_LAGS`."""
        if not whole.any():
            return _Effects(np.zeros(valued), np.zeros(valued), np.zeros(valued, bool))
        scale = np.median(np.abs(whole[whole != 0]))
        target = (target / scale).astype(np.float32)
        noise = target.var() + 0.002
        covariance = np.linalg.inv(gram / noise + precision)
        effects = (covariance @ (design.T @ target) / noise).reshape(len(_LAGS), -1)
        sureness = np.abs(effects) / np.sqrt(covariance.diagonal()).reshape(len(_LAGS), -1)
        # What may well be chance counts for little, and a late effect for less still.
        belief = np.vstack([sureness[:1] ** 3 / (sureness[:1] ** 3 + 6), sureness[1:] ** 4 / (sureness[1:] ** 4 + 40)])
        belief[edge_spans:, count:valued] = 0
        believed = effects * belief
        # The lull that follows a narrow escape is no reason to touch what kills.
        believed[1:] = np.where(believed[0] < -_SLIGHT, believed[1:].clip(max=0), believed[1:])
        values = scale * believed.sum(0)
        values[:count] -= events.rebounding * np.minimum(values[valued:], 0)  # what a miss loses, a touch saves
        clear = (effects[0] > _CLEAR_SHARE) & (sureness[0] > _CLEAR_EVIDENCE)
        return _Effects(values[:valued], sureness.max(0)[:valued], clear[:valued])

    # An edge acts at once, if at all, but dying takes a moment.
    gains, losses = regress(outcomes.gains, rest.gains, 1), regress(1.0 * outcomes.losses, -1.0 * outcomes.losses, 2)
    tried = happened[:, :valued].sum(0)
    common = np.minimum(tried * _SELDOM / len(happened), 1)
    losses.values[losses.values > 0] *= common[losses.values > 0] ** 2  # what is seldom touched saves no lives
    is_ball = np.append(events.rebounding, np.zeros(EDGES, bool))
    losses.values[(np.abs(losses.values) < _SLIGHT) & (tried > _FAMILIAR) & ~is_ball] = 0
    losses.values[count:] = losses.values[count:].clip(max=0)  # an edge that is only safe is no goal
    values = gains.values + losses.values
    if wary:  # a paddle may have a gun too
        values -= (gains.values.clip(0) * ~gains.clear + losses.values.clip(0)) * ~is_ball
        survived = (events.overlaps * ~outcomes.dying[:, None]).sum(0)
        doubts = np.append(~events.rebounding / (1 + survived / _REASSURING), np.zeros(EDGES))
    else:
        doubts = 1 / (1 + tried + len(happened) / _PATIENCE)
    evidence = np.maximum(gains.evidence, losses.evidence) * common
    values = values.clip(-1, max(1, outcomes.gains.max()))  # a touch that was barely seen would seem worth many
    return ContactValues(*(each.astype(np.float32) for each in (values, doubts, evidence)))


def _untouched_passes(events: Events) -> Floats:
    """Otherwise, until a thing has been dodged, its passing would take the blame for its touch.

    What is touched constantly, such as spray, keeps its passes. They take up what it only seems to bring.
    """
    touched = np.sum([np.roll(events.touches, lag, axis=0) for lag in (-2, -1, 0, 1)], 0).clip(0, 1)
    return np.asarray(events.passes * (1 - touched * (events.touches.mean(0) < _CONSTANTLY)))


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
    events = events / np.sqrt(events.sum(0) + 3)  # or the commonest kinds would drown the rest in noise
    links = [np.square((happened - happened.mean()) @ np.roll(events, lag, axis=0)).sum() + 1e-9 for lag in (-1, 0, 1)]
    return np.asarray(0.1 + 0.7 * np.array(links) / sum(links))
