"""A short run of pictures with the actions between them, and how well those actions explain a path through it."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.motion import Floats
from bot.agents.objects.regression import held_out_errors

_SPAN = 2  # steps over which a move is measured
_DELAYS = (0, 1, 3)
_FEWEST_MOVES = 30
_NOISE = 1.0  # squared pixels, by which a path is unsure anyway
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


def to_jpeg(picture: NDArray[np.uint8]) -> bytes:
    return cv2.imencode(".jpg", picture, _JPEG)[1].tobytes()


class Clip(NamedTuple):
    """Pictures in the order of play."""

    pictures: NDArray[np.uint8]
    codes: Floats  # the action that followed each, as `ActionSet.codes`
    continues: NDArray[np.bool_]  # whether the next picture is of the next step

    def steady(self, path: Floats) -> NDArray[np.bool_]:
        """The steps around which a path has no gap and no leap. A path is NaN where there is nothing to follow."""
        smooth = np.append(np.abs(np.diff(path, axis=0)).max(1) < max(self.pictures.shape[1:]) / 8, False)
        smooth &= self.continues
        return np.all([np.roll(smooth, shift) for shift in range(1 - _SPAN, _SPAN + 1)], 0)

    def evidence(self, path: Floats) -> float:
        """How surely the actions help to predict a path's moves: the square of a paired t-statistic."""
        gains = self._gains(path)
        return float(max(gains.sum(), 0) ** 2 / (np.square(gains).sum() + 1))

    def confirmed(self, path: Floats) -> Floats:
        """The path, without those runs of it that the actions do not explain. There it was on something else."""
        steady = self.steady(path)
        runs = np.cumsum(~steady)
        kept = steady & (np.bincount(runs, self._gains(path))[runs] > 0)
        kept = np.any([np.roll(kept, shift) for shift in range(-_SPAN, _SPAN + 1)], 0)
        return np.where(kept[:, None], path, np.float32("nan"))

    def _gains(self, path: Floats) -> NDArray[np.float64]:
        """For each step, by how much knowing the actions lowers the cross-validated error of the next move."""
        steps, gains = np.flatnonzero(self.steady(path)), np.zeros(len(path))
        if len(steps) < _FEWEST_MOVES:
            return gains
        old, new = path[steps] - path[steps - _SPAN], path[steps + _SPAN] - path[steps]
        limit = np.quantile(np.abs(new).max(1), 0.95) + 1  # mismatches must not decide
        old, new = old.clip(-limit, limit), new.clip(-limit, limit)
        held = [sum(self.codes[steps + step - delay] for step in range(_SPAN)) for delay in _DELAYS]
        plain, folds = np.column_stack([old, np.ones(len(steps))]), np.arange(len(steps)) // 16 % 2 == 0
        without, with_actions = (held_out_errors(each, new, folds) for each in (plain, np.column_stack([plain, *held])))
        # A shot follows the keys too, but only ever goes one way.
        both_ways = np.minimum((new > 1).sum(0), (new < -1).sum(0)) > 0.15 * (np.abs(new) > 1).sum(0)
        counts = both_ways & (with_actions.sum(0) < without.sum(0))
        gains[steps] = (without - with_actions) @ (counts / (without.mean(0) + _NOISE))
        return gains
