"""Rewards as gains and losses, on a scale that is the same in every game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.dating import Clues, date_losses
from bot.agents.objects.memory import History

_HORIZON = 20  # steps over which steady gains must not outweigh a loss
_DEAREST_LIFE = 4  # in gains


class Outcomes(NamedTuple):
    """What each step was worth."""

    gains: NDArray[np.float32]  # small costs are negative gains
    losses: NDArray[np.bool_]  # each is worth -1, and is dated back to its cause
    dying: NDArray[np.bool_]  # the steps between a loss's cause and its showing

    @property
    def worth(self) -> NDArray[np.float32]:
        return self.gains - self.losses


def judge(history: History, clues: Clues) -> Outcomes:
    rewards = history.rewards
    costs = np.maximum(-rewards, 0)
    rare = costs > 3 * costs.mean()  # a cost that comes at most steps is no loss
    shown = np.flatnonzero(history.lives_lost | rare | (history.terminated & (rewards <= 0)))
    rest = np.where(rare, 0, rewards)
    unit = np.median(rest[rest > 0]) if (rest > 0).any() else max(costs.max(), 1e-9)
    gains = np.sign(rest) * np.sqrt(np.abs(rest) / unit).clip(0, 2) * np.minimum(np.abs(rest) / unit, 1) ** 0.5

    losses, dying = np.zeros((2, len(rewards)), bool)
    for cause, end in zip(date_losses(shown, history, clues), shown, strict=True):
        losses[cause], dying[cause + 2 : end + 1] = True, True

    # The more a life earns, the more it costs to lose one.
    earned = gains.clip(0).sum()
    price = np.clip(np.sqrt(earned / (losses.sum() + 1)), 1, _DEAREST_LIFE)
    return Outcomes((gains / max(price, _HORIZON * earned / len(rewards))).astype(np.float32), losses, dying)
