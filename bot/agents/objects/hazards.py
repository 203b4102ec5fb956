"""Deadly places, such as a wall or a pit that is part of the scenery."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.motion import Floats
from bot.agents.objects.regression import excess_evidence

_CELLS = 48  # along each side of the picture
_FEWEST_LOSSES, _LEAST_EVIDENCE = 3, 6  # the evidence is a log-likelihood ratio against the usual rate of losses
_LEAST_RISK = 0.08  # for a step
_CROSSED = 0.03  # of the steps, on each side of a line


class Hazards(NamedTuple):
    """A map of the chance of losing a life in one step."""

    risks: Floats  # columns by rows
    size: Floats  # of the picture

    def along(self, path: Floats, discounts: Floats) -> Floats:
        """The risk of each plan. `path` is steps by plans by 2."""
        return np.asarray(np.minimum(discounts @ self.risks[_cells(path, self.size)], 1))


def fit_hazards(places: Floats, losses: NDArray[np.bool_], size: Floats) -> Hazards | None:
    """`places` are where the player was heading at each step. `losses` are those that no touch explains."""
    visits, lost = np.zeros((2, _CELLS, _CELLS), np.float32)
    np.add.at(visits, _cells(places, size), 1)
    np.add.at(lost, _cells(places, size), losses)
    usual = (losses.sum() + 1) / (len(losses) + 1)

    def risk(lost: NDArray, visits: NDArray) -> NDArray:
        evidence, rate = excess_evidence(lost, usual * (visits + 1)), lost / (visits + 1)
        sure = (lost >= _FEWEST_LOSSES) & (evidence > _LEAST_EVIDENCE) & (rate > max(_LEAST_RISK, usual))
        return np.asarray(rate * sure)

    risks = risk(*(cv2.boxFilter(each, -1, (3, 3), normalize=False) for each in (lost, visits)))
    for axis in (0, 1):  # losses at several places along a line are put down to all of it, unless it has been crossed
        along = visits.sum(axis)
        beyond = np.minimum(along.cumsum() - along, along.sum() - along.cumsum())
        is_wall = ((lost > 0).sum(axis) >= _FEWEST_LOSSES) & (beyond < _CROSSED * len(places))
        risks = np.maximum(risks, np.expand_dims(risk(lost.sum(axis), along) * is_wall, axis))
    return Hazards(risks.astype(np.float32), size) if risks.any() else None


def _cells(places: Floats, size: Floats) -> tuple[NDArray[np.int64], ...]:
    return tuple(np.moveaxis((places * (_CELLS / size)).astype(np.int64).clip(0, _CELLS - 1), -1, 0))
