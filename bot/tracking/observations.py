"""Tracking the objects in a game's observations."""

import numpy as np

from bot.core.pixels import Picture
from bot.core.spec import GameSpec, Observation
from bot.tracking.table import Objects
from bot.tracking.tracker import Tracker


def starts_episode(observation: Observation) -> bool:
    return getattr(observation, "starts_episode", False)


class ObservationTracker:
    """A tracker of observations. It uses the finer picture where there is one, and otherwise the newest frame."""

    def __init__(self, spec: GameSpec) -> None:
        self._spec, self.tracker = spec, Tracker()

    def track(self, observation: Observation) -> Objects:
        if starts_episode(observation):
            self.tracker.forget_objects()
        return self.tracker.track(self._picture(observation))

    def _picture(self, observation: Observation) -> Picture:
        if finer := getattr(observation, "picture", None):
            return np.ascontiguousarray(finer())
        planes = np.asarray(self._spec.newest_frame(observation))
        return np.dstack(list(planes if len(planes) == 3 else planes[[0] * 3]))
