"""Damage that the game does not report. It shows on a gauge, such as a health bar."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bot.agents.objects.memory import History
from bot.tracking.table import gauge_spent

_LASTING = 8  # steps. A shorter change is something flying past
_LEAST = 0.03  # of the gauge
_NEAR = 2  # steps


def find_damage(history: History, explained: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The steps after which the gauge fell and stayed down, if the game tells of no loss but its end.

    A fall near an `explained` step does not count, because the gauge may hold digits of the score.
    """
    if history.reports_losses:
        return np.zeros_like(explained)
    spent = np.pad(gauge_spent(history.objects), _LASTING, "edge")
    spent = np.median(sliding_window_view(spent, 2 * _LASTING + 1), axis=1)
    falls = (np.diff(spent, append=0) > _LEAST) & history.continues
    near = np.convolve(explained, np.ones(2 * _NEAR + 1), "same") > 0
    return np.asarray(falls & ~np.roll(falls, 1) & ~near)  # a bar may take several steps to shrink
