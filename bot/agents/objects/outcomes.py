"""Rewards as gains and losses, on a scale that is the same in every game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.causes import AT_ONCE, find_causes, last_before
from bot.agents.objects.memory import History

_HORIZON = 20  # steps over which steady gains must not outweigh a loss
_DEAREST_LIFE = 4  # in gains
_FAR_LESS = 0.1
_DROUGHT = 400  # steps
_OFTEN, _ALWAYS = 0.2, 0.85  # of the steps
_FEWEST_BEATS, _REGULAR = 12, 0.8  # to judge gaps by, and the share of them that must be alike


class Outcomes(NamedTuple):
    """What each step was worth."""

    gains: NDArray[np.float32]  # small costs are negative gains
    losses: NDArray[np.bool_]  # each is worth -1, and is dated back to its cause
    dying: NDArray[np.bool_]  # the steps between a loss's cause and its showing

    @property
    def worth(self) -> NDArray[np.float32]:
        return self.gains - self.losses

    @property
    def is_barren(self) -> bool:
        """Whether nothing has paid of late."""
        return not (self.gains[-_DROUGHT:] > 0).any()

    def unexplained_by(self, expected: NDArray) -> float:
        """The share of the gains that come where far less is `expected`, within a few steps either way.

        What comes at most steps is explained by staying alive.
        """
        gains = (self.gains - np.median(self.gains).clip(0)).clip(0)
        nearby = np.convolve(expected, np.ones(2 * AT_ONCE + 1), "same")
        return float(gains @ (nearby < _FAR_LESS * gains) / (gains.sum() + 1e-9))


def judge(
    history: History,
    seen: NDArray[np.bool_],
    touches: NDArray[np.float32],
    obeyed: NDArray | int = 0,
    halted: NDArray[np.bool_] | bool = False,
) -> Outcomes:
    """`seen` says at which steps the player showed, and `touches` which kinds it began to touch at each.

    `obeyed` is 1 where the keys clearly moved it, and -1 where they clearly failed to. `halted` marks the steps at
    which all else stood still.
    """
    rewards = history.rewards
    costs = np.maximum(-rewards, 0)
    rare = costs > 3 * costs.mean()  # a cost that comes at most steps is no loss
    won = rewards > np.quantile(rewards, 1 - _OFTEN).clip(0)  # a score that rises with time pays at a death too
    shown = np.flatnonzero(history.lives_lost | rare | (history.terminated & ~won))
    rest = np.where(rare, 0, rewards)
    unit = np.median(rest[rest > 0]) if (rest > 0).any() else max(costs.max(), 1e-9)
    gains = np.sign(rest) * np.sqrt(np.abs(rest) / unit).clip(0, 2) * np.minimum(np.abs(rest) / unit, 1) ** 0.5
    if _is_clock(gains, history, touches):
        gains[:] = gains.mean()

    steady = max(np.median(gains), 0)
    losses, dying = np.zeros((2, len(seen)), bool)
    causes = find_causes(
        last_before(shown, history, ~np.broadcast_to(halted, seen.shape)), history, seen, touches, obeyed
    )
    for cause, end in zip(causes, shown, strict=True):
        losses[cause], dying[cause + 2 : end + 1] = True, True
        if history.lives_lost[end] or history.terminated[end]:
            # Points for the crash, or the new life's full health, are no reason to die.
            around = gains[max(cause - AT_ONCE, 0) : end + AT_ONCE + 1]
            around[around > steady] = steady

    # The more a life earns, the more it costs to lose one.
    earned = gains.clip(0).sum()
    price = np.clip(np.sqrt(earned / (losses.sum() + 1)), 1, _DEAREST_LIFE)
    return Outcomes((gains / max(price, _HORIZON * earned / len(seen))).astype(np.float32), losses, dying)


def _is_clock(gains: NDArray, history: History, touches: NDArray) -> bool:
    """Whether the gains come at a steady beat with no touch to bring them, as when the score counts seconds.

    Whatever happens at a fixed time in each game would seem to cause them.
    """
    paid = np.flatnonzero(gains > 0)
    gaps = np.diff(paid)[np.diff(history.stretch[paid]) == 0]
    if len(gaps) < _FEWEST_BEATS:
        return False
    if (usual := np.median(gaps)) <= 2 * AT_ONCE:  # some touch is always near so fast a beat, which must never stop
        ticks = gaps[gaps <= 2 * AT_ONCE].sum()
        return bool(ticks > _ALWAYS * len(gains) and np.ptp(gains[paid]) == 0 and gains.min() >= 0)
    touched = np.max([np.roll(touches > 0, lag, axis=0)[paid] for lag in range(-1, AT_ONCE + 1)], 0)
    on_beat = np.abs(gaps - usual) <= 1 + 0.1 * usual
    return bool(gaps @ on_beat > _REGULAR * gaps.sum() and touched.mean(0).max() < 0.5)
