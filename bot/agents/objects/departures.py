"""Shots that can be followed one by one: things that appear beside the player and fly off in a straight line."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats, as_complex
from bot.agents.objects.sightings import Sightings
from bot.agents.objects.streams import Volley
from bot.tracking.table import AGE, POSITION, SIZE, VELOCITY, squared_distances

_FEWEST_SHOTS, _MOST_SHOTS = 8, 600
_SLOWEST = 2  # pixels a step
_MOST_VOLLEYS = 3
_GUNS = 3  # one that is fixed, one that faces left or right, and one that faces any way
_FEWEST_TURNED = 3, 0.02  # shots, and their share of all, that only a gun that turns more freely explains


def followed_shots(sightings: Sightings, kinds: int, player: PlayerState) -> Iterator[Volley]:
    """One volley for each way in which things leave the player, the commonest first."""
    births = _lasting_births(sightings)
    born, velocities = _departures(sightings, births, player)
    # Stars and rocks also come out from behind the player, but most of them appear elsewhere.
    kind_births = np.bincount(sightings.kinds[births], minlength=kinds)
    weights = (np.bincount(sightings.kinds[born], minlength=kinds) / np.maximum(kind_births, 1))[sightings.kinds[born]]
    for _ in range(_MOST_VOLLEYS):
        if len(born) < _FEWEST_SHOTS:
            return
        steps = sightings.steps[born]
        mirrored = velocities * np.column_stack([player.facing[steps], np.ones(len(born))])
        turned = as_complex(velocities) * as_complex(player.way[steps]).conj()
        views = velocities, mirrored, np.column_stack([turned.real, turned.imag])
        gun, velocity, fired = _simplest_gun(views[:_GUNS], weights)
        if weights[fired].sum() < _FEWEST_SHOTS / 2 or weights[fired].mean() < 0.2:
            return
        yield Volley(velocity, gun > 0, _flights(sightings, born[fired], velocity, gun == 2), steps[fired], gun == 2)
        born, velocities, weights = born[~fired], velocities[~fired], weights[~fired]


def _flights(sightings: Sightings, rows: NDArray[np.int64], velocity: Floats, any_way: bool) -> NDArray[np.bool_]:
    """Which sightings are these `rows`, or later ones of the same things while they keep up their speed."""
    flying = np.zeros(len(sightings.rows), bool)
    while len(rows):
        flying[rows] = True
        rows = sightings.next[rows]
        rows = rows[rows >= 0]
        flights = sightings.rows[rows, VELOCITY]
        along = np.linalg.norm(flights, axis=1) * np.linalg.norm(velocity) if any_way else np.abs(flights @ velocity)
        rows = rows[along > 0.4 * velocity @ velocity]
    return flying


def _simplest_gun(views: tuple[Floats, ...], weights: NDArray) -> tuple[int, Floats, NDArray[np.bool_]]:
    """Which of the `views` of the departures to believe, the shots' velocity in it, and which departures they are.

    A gun that is thought to be fixed is seldom turned, so a few shots the other way must be enough to tell.
    """
    gun, velocity = 0, _commonest(views[0][-_MOST_SHOTS:], weights[-_MOST_SHOTS:])
    fired = _are_near(views[0], velocity)
    for freer, view in enumerate(views[1:], 1):
        usual = _commonest(view[-_MOST_SHOTS:], weights[-_MOST_SHOTS:])
        fits = _are_near(view, usual)
        forwards, backwards = weights @ (fits & ~fired), weights @ (_are_near(view, -usual) & ~fired)
        needed = max(_FEWEST_TURNED[0], _FEWEST_TURNED[1] * weights[fired].sum())
        if forwards - 2 * backwards > needed and weights[fits].sum() > 0.6 * weights[fired].sum():
            gun, velocity, fired = freer, usual, fits | fired
    return gun, velocity, fired


def _are_near(velocities: Floats, velocity: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.linalg.norm(velocities - velocity, axis=1) < 0.35 * np.linalg.norm(velocity))


def _lasting_births(sightings: Sightings) -> NDArray[np.int64]:
    born = np.flatnonzero((sightings.rows[:, AGE] == 0) & (sightings.next >= 0))
    return born[sightings.next[sightings.next[born]] >= 0]


def _departures(sightings: Sightings, born: NDArray[np.int64], player: PlayerState) -> tuple[NDArray[np.int64], Floats]:
    """Those of the things just `born` that left the player's side in a straight line, and their velocities."""
    steps, second = sightings.steps[born], sightings.next[born]
    start, middle, end = (sightings.on_ground[each] for each in (born, second, sightings.next[second]))
    velocities, offsets = (end - start) / 2, sightings.rows[born, POSITION] - player.position[steps]
    speeds = np.linalg.norm(velocities, axis=1)
    gaps = (np.abs(offsets) - (player.size[steps] + sightings.rows[born, SIZE]) / 2 - 2 * np.abs(velocities)).max(1)
    straight = np.linalg.norm(end - 2 * middle + start, axis=1) < 0.8 * speeds
    leaves = (player.slot[steps] >= 0) & (gaps < 4) & (speeds > _SLOWEST) & ((offsets * velocities).sum(1) > 0)
    return born[leaves & straight], velocities[leaves & straight]


def _commonest(velocities: Floats, weights: NDArray) -> Floats:
    """The middle of the densest cluster."""
    near = squared_distances(velocities, velocities) < 0.09 * (velocities**2).sum(1)[:, None]
    return np.median(velocities[near[(near @ weights).argmax()]], axis=0).astype(np.float32)
