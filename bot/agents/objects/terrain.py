"""Whether a game's fixtures matter, and how far its player can jump between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.following import FAR, PlayerState, follow_through
from bot.agents.objects.kinds import find_kinds
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats, Motion, acting, followed_steps, grounded
from bot.agents.objects.player import PlayerAppearance
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.solids import fit_solids
from bot.tracking.table import MAX_OBJECTS, present, with_fixtures

_LATEST = 3000  # steps
_INSIDE = 2  # brisk moves from the edges of the player's area
_HOVERING = 0.2  # of its steps off the ground, at which a player with no weight keeps its height
_FEWEST_JUMPS = 3
_WEIGHTLESS = np.full(2, FAR, np.float32)


class Terrain(NamedTuple):
    """A game whose fixtures count as objects."""

    followed: NDArray[np.bool_]  # the axes along which the view follows the player
    leap: Floats  # how far and how high the player can jump. It is `FAR` for a player with no weight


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
    return fit_solids(fixtures, Sightings(fixtures, kinds), len(kinds), player, pushes) is not None


def fit_leap(history: History, player: PlayerState, motion: Motion) -> Floats:
    steps = followed_steps(history, player)
    on_ground = grounded(player, motion.high)[steps]
    heights = player.scroll[steps, 1].cumsum() - player.position[steps, 1]
    if on_ground.all() or (np.abs(player.velocity[steps[~on_ground], 1]) < 0.5).mean() > _HOVERING:
        return _WEIGHTLESS
    starts = np.flatnonzero(on_ground)
    rises = np.maximum.reduceat(heights, starts)[:-1] - heights[starts[:-1]] if len(starts) else np.zeros(0)
    jumps = (rises > motion.speed[1]) & (np.diff(steps[starts]) == np.diff(starts))
    if jumps.sum() < _FEWEST_JUMPS:
        return _WEIGHTLESS
    times = np.diff(starts)[jumps]
    return np.array([np.median(times) * motion.speed[0], np.quantile(rises[jumps], 0.75)], np.float32)
