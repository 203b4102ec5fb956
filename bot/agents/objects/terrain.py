"""Whether a game's fixtures matter, and whether its player has weight."""

from typing import NamedTuple

import numpy as np

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import PlayerState, follow_through
from bot.agents.objects.kinds import find_kinds
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Motion, acting, followed_steps, grounded
from bot.agents.objects.player import PlayerAppearance
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.solids import fit_solids
from bot.tracking.table import MAX_OBJECTS, present, with_fixtures

_LATEST = 3000  # steps
_INSIDE = 2  # brisk moves from the edges of the player's area
_HOVERING = 0.2  # of its steps off the ground, at which a player with no weight keeps its height
_LANDED = 0.1  # of its steps


class Terrain(NamedTuple):
    """A game whose fixtures count as objects."""

    has_weight: np.bool_  # of the player


def meets_fixtures(
    history: History, actions: ActionSet, appearance: PlayerAppearance, motion: Motion, rng: np.random.Generator
) -> bool:
    """Whether some kind of fixture has stopped the player of late, short of the edges of its area."""
    if actions.has_pointer or motion.has_one_axis:
        return False
    history = history.part(slice(-_LATEST, None))
    player = follow_through(history, appearance)
    inside = (player.slot >= 0) & (motion.beyond(player.position).max(1) < -_INSIDE)
    player = player._replace(slot=np.where(inside, MAX_OBJECTS, -1))
    fixtures = history._replace(objects=with_fixtures(history.objects) * ~present(history.objects)[..., None])
    kinds = find_kinds(fixtures.objects, rng)
    pushes = motion.move(player, *acting(history, actions, int(motion.delay)))
    return fit_solids(fixtures, Sightings(fixtures, kinds), len(kinds), player, pushes, True) is not None


def has_weight(history: History, player: PlayerState, motion: Motion) -> np.bool_:
    """Whether the player seldom keeps its height while it is off the ground."""
    steps = followed_steps(history, player)
    aloft = steps[~grounded(player, motion.high)[steps]]
    return (np.abs(player.velocity[aloft, 1]) < 0.5).sum() < _HOVERING * len(aloft)


def is_airborne(history: History, player: PlayerState, motion: Motion) -> bool:
    """Whether the player has weight, and yet is hardly ever on the ground."""
    landed = grounded(player, motion.high)[followed_steps(history, player)]
    return bool(landed.sum() < _LANDED * len(landed) and has_weight(history, player, motion))
