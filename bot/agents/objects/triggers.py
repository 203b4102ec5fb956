"""Which keys to press besides those that steer: the ones that fire, or that pay in some other way."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.actions import ActionSet
from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.agents.objects.player import MAX_DELAY
from bot.agents.objects.regression import held_out_predictions, ridge

_PAY_STEPS = 8  # within which a key's effect is looked for
_LEAST_EVIDENCE = 3.5  # standard errors
_PENALTY = 100


def firing_rates(history: History, actions: ActionSet, fired: NDArray[np.int64], seen: NDArray[np.bool_]) -> Floats:
    """Shots a step, by the combination of keys before and the present one.

    It is one ridge regression on all the delays, because a key that is tapped at every other step looks alike at each.
    """
    keys = [actions.combination_of(history.actions[history.earlier(age)][seen]) for age in range(1, MAX_DELAY + 3)]
    design = np.column_stack([_inputs(actions, before, now) for now, before in pairwise(keys)])
    weights = ridge(design, np.isin(np.flatnonzero(seen), fired).astype(np.float32), 20)
    return _table(actions, weights.reshape(len(keys) - 1, -1).sum(0))


def key_values(history: History, actions: ActionSet, moves: NDArray[np.int64], worth: Floats) -> Floats:
    """What follows each combination, by the one before it. All zeros, unless the keys clearly matter.

    Only combinations that move the player alike are compared. Which of them is pressed is partly random.
    """
    totals, steps = np.append(0, worth.cumsum()), np.flatnonzero(history.planned)
    ends = np.searchsorted(history.stretch, history.stretch[steps], "right")
    target = totals[np.minimum(steps + _PAY_STEPS, ends)] - totals[steps]
    before, now = (actions.combination_of(history.actions[history.earlier(age)][steps]) for age in (1, 0))
    design, groups = _inputs(actions, before, now).astype(np.float64), moves[now] * len(moves) + moves[before]
    for group in np.unique(groups):
        for values in (design, target):
            values[groups == group] -= values[groups == group].mean(0)
    # The fit to one half of the steps must hold on the other.
    agreement = held_out_predictions(design, target, steps // 64 % 2 == 0, _PENALTY) * target
    blocks = np.bincount(steps // (2 * _PAY_STEPS), agreement)
    clear = blocks.sum() > _LEAST_EVIDENCE * np.sqrt(np.square(blocks).sum())
    return _table(actions, ridge(design, target, _PENALTY) * clear)


def _inputs(actions: ActionSet, before: NDArray[np.int64], now: NDArray[np.int64]) -> Floats:
    """The keys that are down, and those just pressed: some guns fire once for each press."""
    return np.concatenate([actions.codes[now], actions.codes[now] * (1 - actions.codes[before])], -1)


def _table(actions: ActionSet, weights: NDArray) -> Floats:
    return np.asarray(_inputs(actions, *np.indices((len(actions.codes),) * 2)) @ weights, np.float32)
