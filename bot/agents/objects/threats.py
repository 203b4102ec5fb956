"""Which kinds of object tend to be closing in on the player just before a loss.

A fatal touch is often not seen: the thing is faint, or an explosion hides it. Its approach still shows.
"""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.events import Events
from bot.agents.objects.following import PlayerState
from bot.agents.objects.kinds import similarity
from bot.agents.objects.motion import Floats
from bot.agents.objects.outcomes import Outcomes
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import AGE, POSITION, SIZE, VELOCITY

_NEAR, _AFAR = 8, 12  # pixels: the widest miss that counts, and the least distance from which a threat comes
_AHEAD = 3  # steps for which courses are followed
_AFTER_APPROACH, _AFTER_PASS, _AFTER_EDGE = 4, 16, 2  # steps within which a loss may be due to each
_HARMLESS_STEPS = 30  # the prior: each cause has been present for so long without a loss
_FEW_LOSSES = 2  # a kind that is blamed for so many is half believed
_STEPS_A_TOUCH = 30  # of approaches, since most of those are near misses
_ROUNDS = 30
_SAME_THING = 0.25  # a similarity


def fit_threats(
    sightings: Sightings, kinds: Floats, player: PlayerState, events: Events, outcomes: Outcomes
) -> NDArray[np.float64]:
    """The share of a life that it seems to cost to touch each kind.

    It is an additive Poisson model of the losses, fitted by expectation-maximisation. Things that went by, edges and
    chance are rival causes, so that a ball is not feared for having been missed.
    """
    count, alive = len(kinds), (player.slot >= 0) & ~outcomes.dying
    alike = similarity(kinds, 0.4)
    # A ball may have other looks, as when a wall hides part of it. They are too rare to be seen to rebound.
    feared = alike[events.rebounding].max(0, initial=0) < _SAME_THING
    approaches = _lasting(_approaches(sightings, count, player) * feared, _AFTER_APPROACH)
    rivals = _lasting(events.passes, _AFTER_PASS), _lasting(events.edges, _AFTER_EDGE)
    causes = np.column_stack([approaches, *rivals, np.ones(len(alive), np.float32)])
    at_losses = causes[outcomes.losses & alive]
    shared = np.eye(causes.shape[1])
    shared[:count, :count] = alike  # kinds that look alike pool their record
    exposure, rates = shared @ causes[alive].sum(0) + _HARMLESS_STEPS, np.full(len(shared), 0.01)
    for _ in range(_ROUNDS):
        blame = shared @ (rates * (at_losses / (at_losses @ rates)[:, None]).sum(0))
        rates = blame / exposure
    return np.asarray(_STEPS_A_TOUCH * rates * blame**2 / (blame**2 + _FEW_LOSSES**2))[:count] * feared


def _approaches(sightings: Sightings, kinds: int, player: PlayerState) -> Floats:
    """For each step and kind, how nearly one that has come from afar is about to touch the player, from 0 to 1."""
    rows, steps = sightings.rows, sightings.steps
    offsets, reach = rows[:, POSITION] - player.position[steps], (rows[:, SIZE] + player.size[steps]) / 2
    gaps = (np.abs(offsets) - reach).max(1)
    from_afar = sightings.onwards(np.flatnonzero((sightings.previous < 0) & (gaps > _AFAR)))
    beside_player = (player.slot[steps] >= 0) & sightings.other_than(player.slot)
    coming = np.flatnonzero(from_afar & (rows[:, AGE] >= 3) & (gaps > -2) & beside_player)
    offsets, reach, closing = offsets[coming], reach[coming], rows[coming, VELOCITY] - player.drift[steps[coming]]
    misses = np.min([(np.abs(offsets + ahead * closing) - reach).max(1) for ahead in range(1, _AHEAD + 1)], 0)
    nearness = np.zeros((len(player.slot), kinds), np.float32)
    np.maximum.at(nearness, (steps[coming], sightings.kinds[coming]), (1 - misses / _NEAR).clip(0, 1))
    return nearness


def _lasting(events: Floats, steps: int) -> Floats:
    """At each step, the greatest of the last so many."""
    held = events.copy()
    for lag in range(1, steps):
        np.maximum(held[lag:], events[:-lag], out=held[lag:])
    return held
