"""A view that follows the player, so that the keys move the world and the player stays put."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.memory import History
from bot.agents.objects.player import MAX_DELAY, PlayerAppearance
from bot.agents.objects.regression import errors_with_and_without
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import POSITION, SIZE, picture_scroll, picture_size

_LATEST = 3000  # steps
_OFTEN = 0.25  # of the steps, at which the view must scroll
_LEAST_SHARE = 0.1  # of the changes in its speed, which the keys must explain
_MIDDLE = 0.3  # of the picture, each way from its centre
_STEADY = 0.3  # of the steps at which the view scrolls


def followed_axes(history: History, actions: ActionSet) -> NDArray[np.bool_]:
    """Whether the keys make the view scroll along each axis."""
    history = history.part(slice(-_LATEST, None))
    scroll, steps = picture_scroll(history.objects), np.flatnonzero(history.continues)
    if actions.has_pointer or not (often := (np.abs(scroll) >= 1).mean(0) > _OFTEN).any():
        return np.zeros(2, bool)
    past = [history.actions[history.earlier(age)[steps]] for age in range(MAX_DELAY + 1)]
    keys = np.column_stack([actions.codes[actions.combination_of(each)] for each in past])
    limit = np.quantile(np.abs(scroll), 0.97)
    old, new = (scroll[each].clip(-limit, limit) for each in (steps, steps + 1))
    left, errors = errors_with_and_without(np.column_stack([old, np.ones(len(steps))]), keys, new, steps).sum(1)
    return np.asarray(often & (left < (1 - _LEAST_SHARE) * errors))


def followed_player(
    history: History, sightings: Sightings, kinds: NDArray[np.float32], axes: NDArray[np.bool_]
) -> Iterator[PlayerAppearance]:
    """What keeps its place nearest to the middle while the view scrolls. A score does so at an edge."""
    scroll, size = np.abs(picture_scroll(history.objects)) * axes, picture_size(history.objects[-1])
    rows, scrolls = sightings.rows, scroll.max(1) >= 1
    moves = np.abs(rows[:, POSITION] - rows[sightings.previous, POSITION]) * axes
    stays = scrolls[sightings.steps] & (sightings.previous >= 0) & (moves.max(1) < scroll.max(1)[sightings.steps] / 2)
    offsets = np.abs(rows[:, POSITION] / size - 0.5)
    stays &= (offsets < np.where(axes, _MIDDLE, 0.45)).all(1) & (rows[:, SIZE] < size / 4).all(1)
    nearness = 1 - (offsets * np.where(axes, 1.5, 0.5)).max(1)
    scores = np.bincount(sightings.kinds[stays], nearness[stays], len(kinds)) / sightings.copies(len(kinds)).clip(1)
    if scores.max() > _STEADY * scrolls.sum():
        sureness = scores / scores.max() * (np.abs(kinds[:, -1] - kinds[scores.argmax(), -1]) < 1.3)
        places = rows[stays & (sightings.kinds == scores.argmax()), POSITION]
        lane = np.median(places, axis=0)
        keeps = axes & ((np.abs(rows[sightings.kinds == scores.argmax(), POSITION] - lane) < 3).mean(0) > 0.75)
        appearance = PlayerAppearance.of_kinds(sightings, kinds, sureness)
        yield appearance._replace(lane=lane, keeps_lane=keeps, icons=appearance.icons[:0])
