"""A view that follows the player, so that the keys move the world and the player keeps its place."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.agents.objects.player import MAX_DELAY, PlayerAppearance
from bot.agents.objects.regression import errors_with_and_without
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import POSITION, SIZE, camera_move, picture_size

_LATEST, _FEWEST_MOVES = 1000, 60  # steps
_OFTEN = 0.25  # of the steps
_BOTH_WAYS = 0.15  # of the ground's moves
_LEAST_SHARE = 0.2  # of the changes in its speed
_MIDDLE = 0.25  # of the picture, each way from its centre
_RESTLESS = 0.1  # of a thing's steps
_OTHER_LOOK = 0.03  # of the time of the commonest


def keys_move_view(history: History, actions: ActionSet) -> bool:
    """Whether the ground often moves to and fro along some axis, as the keys predict."""
    history = history.part(slice(-_LATEST, None))
    moves, steps = camera_move(history.objects), np.flatnonzero(history.continues)
    forth, back = (moves > 0.5).sum(0), (moves < -0.5).sum(0)
    often = forth + back > max(_OFTEN * len(moves), _FEWEST_MOVES)
    axes = often & (np.minimum(forth, back) > _BOTH_WAYS * (forth + back))
    if actions.has_pointer or not axes.any():
        return False
    past = [history.actions[history.earlier(age)[steps]] for age in range(MAX_DELAY + 1)]
    keys = np.column_stack([actions.codes[actions.combination_of(each)] for each in past])
    limit = np.quantile(np.abs(moves), 0.97)
    old, new = (moves[each].clip(-limit, limit) for each in (steps, steps + 1))
    left, errors = errors_with_and_without(np.column_stack([old, np.ones(len(steps))]), keys, new, steps).sum(1)
    return bool((axes & (left < (1 - _LEAST_SHARE) * errors)).any())


def central_player(history: History, sightings: Sightings, kinds: Floats) -> PlayerAppearance | None:
    """What keeps its place nearest to the middle while the ground moves. A score does so too, but at an edge."""
    ground = camera_move(history.objects)[sightings.steps]
    if not ground.any():
        return None
    size, rows = picture_size(history.objects[-1]), sightings.rows
    moves = rows[:, POSITION] - rows[sightings.previous, POSITION]
    stays = (sightings.previous >= 0) & ((moves * ground).sum(1) < (ground**2).sum(1) / 2)
    offsets = (np.abs(rows[:, POSITION] / size - 0.5) * np.where(_free_axes(sightings, ground), 0.1, 1)).max(1)
    inner = np.flatnonzero(stays & (offsets < _MIDDLE) & (rows[:, SIZE] < size / 3).all(1))
    inner = inner[np.lexsort((offsets[inner], sightings.steps[inner]))]
    nearest = inner[np.unique(sightings.steps[inner], return_index=True)[1]]
    if len(nearest) < _FEWEST_MOVES / 2:
        return None
    counts, shown = (np.bincount(sightings.kinds[each], minlength=len(kinds)) for each in (nearest, ground.any(1)))
    own = (counts == counts.max()) | ((counts > _OTHER_LOOK * counts.max()) & (counts > shown / 2))
    return PlayerAppearance.of_kinds(sightings, kinds, own * (0.7 + 0.3 * counts / counts.max()))


def _free_axes(sightings: Sightings, ground: Floats) -> NDArray[np.bool_]:
    """For each sighting, the axes on which its kind moves and the view does not. There it need not be central."""
    travel, changes = np.abs(ground).mean(0), np.abs(sightings.rows - sightings.rows[sightings.previous])
    is_fixed = travel < travel.max() / 4
    moved = (changes[:, POSITION] > changes[:, SIZE] + 1) @ is_fixed & (sightings.previous >= 0)
    is_restless = np.bincount(sightings.kinds, moved) > _RESTLESS * np.bincount(sightings.kinds)
    return np.asarray(is_fixed & is_restless[sightings.kinds, None])
