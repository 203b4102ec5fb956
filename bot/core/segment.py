"""The one form of experience that algorithms take."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bot.core.spec import Observation

# "terminated": nothing follows the last step. "truncated": the episode was stopped, so its value is estimated.
Ending = Literal["terminated", "truncated"]


@dataclass(frozen=True)
class Segment:
    """T consecutive steps of one episode.

    Step t saw `observation(t)`, did `actions[t]`, earned `rewards[t]` and led to `observation(t + 1)`.
    """

    frames: NDArray[Any]  # (T + stack, *frame_shape): each frame is stored once
    actions: NDArray[Any]  # (T, heads)
    rewards: NDArray[np.float32]  # (T,)
    log_probs: NDArray[np.float32]  # (T,) of the whole action, under the policy that chose it
    version: int  # of the oldest weights that acted: the number of updates behind them
    ending: Ending | None = None  # None: the episode goes on in another segment
    demonstration: bool = False  # a person or a script acted, so `log_probs` means nothing
    lives_lost: NDArray[np.bool_] | None = None  # (T,) where the game tells of them
    objects: NDArray[Any] | None = None  # (T, ...) the table of objects that each step saw, where they are tracked
    serial: int = 0  # the segment that goes on from this one has `serial + T`
    pictures: NDArray[np.uint8] | None = None  # (T, bytes) what the tracker saw, as JPEG files padded with zeros

    def __len__(self) -> int:
        return len(self.actions)

    @property
    def planned(self) -> NDArray[np.bool_]:
        """The steps that the look-ahead chose. They have no log-probability."""
        return np.isnan(self.log_probs)

    @property
    def stack(self) -> int:
        return len(self.frames) - len(self)

    def observation(self, step: int) -> Observation:
        return self.frames[step : step + self.stack].reshape(-1, *self.frames.shape[2:])
