"""What it pays to stand at each offset from a kind of object, as in a game of blows at arm's length."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.following import PlayerState
from bot.agents.objects.motion import Floats
from bot.agents.objects.outcomes import Outcomes
from bot.agents.objects.player import held_out_errors
from bot.agents.objects.sightings import Sightings
from bot.tracking.table import POSITION, SIZE, squared_distances

_SIDE = 13  # cells across the grid
_PAY_STEPS = 3  # within which a stance pays
_FEWEST_GAINS = 20
_MOST_TRIED = 4  # kinds
_LEAST_SHARE = 0.01  # of the gains' variance, which the offsets must explain
_CELLS = np.indices((_SIDE, _SIDE))[::-1].reshape(2, -1).T - _SIDE // 2


class OffsetValues(NamedTuple):
    """What a step is worth, by where a thing of some kinds is from the player."""

    kinds: NDArray[np.bool_]
    cell: Floats  # pixels
    values: Floats  # for each of `_CELLS`
    doubts: Floats  # their standard errors

    def cells(self, offsets: Floats) -> NDArray[np.int64]:
        """The cell of each offset. One that is off the grid counts as on its rim."""
        places = np.rint(offsets / self.cell).clip(-(_SIDE // 2), _SIDE // 2).astype(np.int64) + _SIDE // 2
        return np.asarray(places[..., 1] * _SIDE + places[..., 0])


def fit_offsets(
    sightings: Sightings, kinds: Floats, player: PlayerState, outcomes: Outcomes, touches: Floats
) -> OffsetValues | None:
    """Gaussian-process regression, for a kind whose offset predicts the gains about as well as all the touches do."""
    if (outcomes.gains > 0).sum() < _FEWEST_GAINS:
        return None
    seen, gains = player.slot >= 0, _soon(outcomes.gains)
    folds, touched = np.arange(len(gains)) // 64 % 2 == 0, _soon(touches)
    touched = np.column_stack([touched, np.roll(touched, 1, axis=0), np.roll(touched, -1, axis=0)])
    variance = gains[seen].var() + 1e-9

    def explained(design: Floats) -> float:
        centred = (each[seen] - each[seen].mean(0) for each in (design, gains))
        return 1 - float(held_out_errors(*centred, folds[seen]).mean() / variance)

    best, least = None, max(explained(touched / 3) / 2, explained(touched / 20) / 2, _LEAST_SHARE)
    for group in _partners(sightings, kinds, player):
        found = OffsetValues(group, np.maximum(np.median(player.size[seen], 0).min() / 2.5, 3), *np.zeros((2, 0)))
        rows = np.flatnonzero(group[sightings.kinds] & (sightings.slots != player.slot[sightings.steps]))
        steps, design = sightings.steps[rows], np.zeros((len(gains), len(_CELLS)), np.float32)
        np.add.at(design, (steps, found.cells(sightings.rows[rows, POSITION] - player.position[steps])), 1)
        if (share := explained(design @ _BASIS / 8)) > least:
            best, least = (found, design[seen] @ _BASIS), share
    if best is None:
        return None
    found, design = best
    worth = _soon(outcomes.gains - outcomes.losses)[seen] / _PAY_STEPS
    noise, spread = worth.var() * _PAY_STEPS, 1.5 * gains[seen].mean() / _PAY_STEPS
    covariance = np.linalg.inv(design.T @ design / noise + np.eye(design.shape[1]) / spread**2)
    values = _BASIS @ covariance @ (design.T @ worth) / noise
    doubts = np.sqrt((_BASIS @ covariance * _BASIS).sum(1))
    return found._replace(values=values.astype(np.float32), doubts=doubts.astype(np.float32))


def _partners(sightings: Sightings, kinds: Floats, player: PlayerState) -> list[NDArray[np.bool_]]:
    """The kinds that most often move near the player, each with those that look like it."""
    steps, rows = sightings.steps, sightings.rows
    near = (np.abs(rows[:, POSITION] - player.position[steps]) < 2 * player.size[steps] + rows[:, SIZE]).all(1)
    near &= (sightings.slots != player.slot[steps]) & (rows[:, SIZE].prod(1) > player.size[steps].prod(1) / 4)
    counts = np.bincount(sightings.kinds[near], minlength=len(kinds))
    often = [kind for kind in np.argsort(-counts)[:_MOST_TRIED] if counts[kind] > 0.2 * len(player.slot)]
    return list(squared_distances(kinds[often], kinds) < 1.5)


def _soon(values: NDArray) -> Floats:
    return np.sum([np.roll(values, -lag, axis=0) for lag in range(_PAY_STEPS)], 0, np.float32)


def _basis() -> Floats:
    """A square root of the prior covariance. Near cells are worth much the same, and so are mirror images."""
    near, mirrored = (np.exp(-squared_distances(each, each) / 2.5) for each in (_CELLS, np.abs(_CELLS)))
    sizes, vectors = np.linalg.eigh(0.25 * near + 0.75 * mirrored)
    return np.asarray((vectors * np.sqrt(sizes.clip(0)))[:, sizes > 0.1], np.float32)


_BASIS = _basis()
