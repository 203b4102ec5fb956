"""Which kinds of object stop the player, such as platforms and walls, and the room that they leave it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import FAR, PlayerState
from bot.agents.objects.kinds import kind_of
from bot.agents.objects.memory import History
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import POSITION, SIZE, TRACK, Objects, picture_scroll, present

Floats = NDArray[np.float32]
SLACK = 3  # pixels by which a player that rests on something may seem to be off it, or in it
_FEWEST_STOPS = 4
_OVERHANG = 0.4  # of its size: how far past the end of a thing the player's middle may be, and still meet it
_DOWN = 3
_SURVIVED = 6  # steps
_FURTHEST = 0.99  # the quantile of the player's places that is taken for an edge
_GROUND_ROWS = 16  # of a table: the things that stand out most
# The four ways of moving are left, up, right and down. Along each, places grow.
_AXIS, _SIGN = np.array([0, 1, 0, 1]), np.array([-1, -1, 1, 1], np.float32)


class Solids(NamedTuple):
    """For each kind of object, whether it stops a player who moves left, up, right or down into it."""

    stops: NDArray[np.bool_]

    def among(self, sightings: Sightings) -> NDArray[np.bool_]:
        return np.asarray(self.stops[sightings.kinds].any(1))


def clearances(position: Floats, size: Floats, centres: Floats, sizes: Floats) -> Floats:
    """How far a player can go in each of the four ways before it meets each box. FAR if the box is not in that way."""
    offsets = centres - position
    gaps = offsets[..., _AXIS] * _SIGN - ((sizes + size) / 2)[..., _AXIS]
    beside = (np.abs(offsets) - sizes / 2)[..., 1 - _AXIS] < _OVERHANG * size[..., 1 - _AXIS]
    return np.where(beside & (gaps > -SLACK), gaps, FAR).astype(np.float32)


def room_among(
    position: Floats, size: Floats, centres: Floats, sizes: Floats, stops: NDArray[np.bool_], cautious: bool
) -> Floats:
    """For each of many positions, how far the player could go in each of the four ways among some solid boxes.

    A `cautious` player does not count on standing with its middle over an edge.
    """
    room = np.full((4, len(position)), FAR, np.float32)
    # This is `clearances` for only the ways that are stopped, since it runs at each step of each plan.
    for way in np.flatnonzero(stops.any(0)):
        axis, boxes = _AXIS[way], stops[:, way]
        along, across = (centres[boxes, each, None] - position[:, each] for each in (axis, 1 - axis))
        gaps = along * _SIGN[way] - (sizes[boxes, axis, None] + size[axis]) / 2
        overhang = 0 if cautious and way == _DOWN else _OVERHANG
        beside = np.abs(across) < sizes[boxes, 1 - axis, None] / 2 + overhang * size[1 - axis]
        room[way] = np.where(beside & (gaps > -SLACK), gaps, np.float32(FAR)).min(0)
    return room.T


def within_room(move: Floats, player: PlayerState) -> Floats:
    return np.asarray(np.minimum(np.maximum(move, -player.room[..., :2]), player.room[..., 2:]))


def fit_solids(
    history: History, sightings: Sightings, kinds: int, player: PlayerState, pushes: Floats | None, has_fixtures: bool
) -> Solids | None:
    """A kind is solid on one side if a player on course to go through it there is usually left touching it instead.

    `pushes` are the moves that the keys asked for. A player that chose to stop short of a thing was not stopped by it.
    Among fixtures, they also show a wall that the player is too slow to run into.
    """
    # What kills the player stops it too.
    seen = (player.slot >= 0) & (np.roll(history.stretch, -_SURVIVED) == history.stretch)
    rows = np.flatnonzero((sightings.next >= 0) & sightings.other_than(player.slot))
    steps = sightings.steps[rows]
    apart = np.abs(sightings.rows[rows, POSITION] - player.position[steps]) - sightings.rows[rows, SIZE] / 2
    near = (apart < player.size[steps] + np.abs(player.velocity[steps])).all(1) & seen[steps] & seen[steps + 1]
    rows, steps = rows[near], steps[near]
    old, new = sightings.rows[rows], sightings.rows[sightings.next[rows]]
    before = clearances(player.position[steps], player.size[steps], old[:, POSITION], old[:, SIZE])
    offsets = new[:, POSITION] - player.position[steps + 1]
    after = offsets[:, _AXIS] * _SIGN - ((new[:, SIZE] + player.size[steps + 1]) / 2)[:, _AXIS]
    speeds = player.velocity[steps][:, _AXIS] * _SIGN
    on_course = (speeds > before + SLACK) & (np.abs(offsets) < new[:, SIZE] / 2)[:, 1 - _AXIS]
    # A wall keeps still, where a ball would bounce off the player.
    unmoved = (new[:, POSITION] - old[:, POSITION])[:, _AXIS] * _SIGN < np.maximum(speeds / 2, 1)
    # A player who goes behind something also seems to stop at it, but only for a step.
    goes_on = np.roll(player.velocity, -2, 0)[steps][:, _AXIS] * _SIGN > speeds / 2
    stopped = on_course & (np.abs(after) <= SLACK) & unmoved & ~goes_on
    passed = on_course & ((after < -SLACK) | goes_on)
    asked = speeds if pushes is None else pushes[steps][:, _AXIS] * _SIGN
    stopped &= _meant_to_go_on(asked, speeds, before)
    if has_fixtures:
        pressed = (asked > np.maximum(before, 0) + 1) & (np.abs(offsets) < new[:, SIZE] / 2)[:, 1 - _AXIS]
        held = (before - after < asked / 2) & (np.abs(after) <= SLACK)
        stopped, passed = stopped | (pressed & held & unmoved), passed | (pressed & (after < np.minimum(before, 0) - 1))
    stopped &= _short_of_edges(player.position, seen)[steps + 1]
    stops, passes = np.zeros((2, kinds, 4))
    np.add.at(stops, sightings.kinds[rows], stopped)
    np.add.at(passes, sightings.kinds[rows], passed)
    solid = (stops >= _FEWEST_STOPS) & (stops > 2 * passes)
    return Solids(solid) if solid.any() else None


def _meant_to_go_on(asked: Floats, speeds: Floats, room: Floats) -> NDArray[np.bool_]:
    return np.asarray(asked > np.maximum(room + SLACK, speeds / 2))


def _short_of_edges(positions: Floats, seen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each step and way. The edge of its area stops the player, whatever happens to lie there."""
    places = positions[:, _AXIS] * _SIGN
    return np.asarray(places < np.quantile(places[seen] if seen.any() else places, _FURTHEST, axis=0) - 1)


def room_through(sightings: Sightings, player: PlayerState, solids: Solids | None) -> Floats:
    """For each step, how far the player could go in each of the four ways."""
    room = np.full((len(player.slot), 4), FAR, np.float32)
    if solids:
        rows = np.flatnonzero(solids.among(sightings) & sightings.other_than(player.slot))
        steps, things = sightings.steps[rows], sightings.rows[rows]
        gaps = clearances(player.position[steps], player.size[steps], things[:, POSITION], things[:, SIZE])
        np.minimum.at(room, steps, np.where(solids.stops[sightings.kinds[rows]], gaps, FAR))
    return room


def scrolling(before: Objects, after: Objects, kinds: Floats, solids: Solids, has_fixtures: bool) -> Floats:
    """How far the ground scrolled between two tables, or two series of them.

    Fixtures go with the picture. Otherwise it is the median move of the solid things.
    """
    shift = picture_scroll(after) * has_fixtures
    same = before[..., :_GROUND_ROWS, None, TRACK] == after[..., None, :_GROUND_ROWS, TRACK]
    before, after = before[..., :_GROUND_ROWS, :], after[..., :_GROUND_ROWS, :]
    followed = present(after) & same.any(-2)
    ground = solids.stops[kind_of(after, kinds)].any(-1) & followed
    earlier = np.take_along_axis(before[..., POSITION], same.argmax(-2)[..., None], -2)
    moves = np.sort(np.where(ground[..., None], after[..., POSITION] - earlier, np.inf), -2)
    middle = np.take_along_axis(moves, ground.sum(-1)[..., None, None] // 2, -2)[..., 0, :]
    # Solid things that move while more things keep still are not the ground.
    still = followed & (after[..., POSITION] == earlier).all(-1)
    is_ground = (ground.sum(-1) > np.maximum(1, (still & ~ground).sum(-1))) & ~shift.any(-1)
    return np.where(is_ground[..., None], middle, shift).astype(np.float32)
