"""Dating each loss back to its cause."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.memory import History
from bot.agents.objects.regression import excess_evidence
from bot.tracking.table import AGE

LONGEST_DEATH = 90  # steps from a fatal touch to the loss of its life
AT_ONCE = 2  # steps: a loss so soon after a touch is not dated back, which would hide a fall off an edge
_LEAST_EVIDENCE = 7  # a log-likelihood ratio, for touches to be believed to come a fixed time before losses
_FEWEST_FAILURES = 2  # of the keys, to show that the player is dead
_MOST_FAILURES = 0.5  # for each time that they work, while it lives


def find_causes(
    shown: NDArray[np.int64], history: History, seen: NDArray[np.bool_], touches: NDArray, obeyed: NDArray | int
) -> NDArray[np.int64]:
    """When each loss really came about. Many games take the life only after an explosion or a tune.

    It is when the player vanished or stopped obeying, unless touches line up better with a fixed time before.
    """
    starts = history.stretch_starts[shown]
    steady = seen & np.roll(seen, 1) & np.roll(seen, 2)  # an explosion may pass for the player for a moment
    unchanged = (history.objects[..., AGE] == np.roll(history.objects[..., AGE], -1, axis=0)).all(1)
    steady &= ~(unchanged & np.roll(unchanged, -1))  # some games freeze the picture instead
    vanished = last_before(shown, history, steady)
    if not len(shown):
        return vanished
    vanished = _stunning_touches(vanished, starts, touches.max(1) > 0.3, np.broadcast_to(obeyed, seen.shape))
    around = (touches + np.roll(touches, 1, axis=0) + np.roll(touches, -1, axis=0)).clip(0, 1)
    lagged = shown - np.arange(LONGEST_DEATH)[:, None]
    lagged = np.where(lagged > starts, lagged, vanished)  # or short games would all line up at their first step
    scores = _evidence(around, seen, lagged)
    if scores.max() < max(_LEAST_EVIDENCE, 1.2 * _evidence(around, seen, vanished)):
        return vanished
    rough = int(scores.argmax())  # a step either way fits about as well
    first = max(rough - 1, 0)
    lag = first + _evidence(touches, seen, lagged[first : rough + 2]).argmax()
    return np.asarray(lagged[lag if lag > AT_ONCE else 0])


def last_before(ends: NDArray[np.int64], history: History, holds: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each of the `ends`, the last step at which something `holds`. It is the end itself if that was long ago."""
    last = np.maximum.accumulate(np.where(holds, np.arange(len(holds)), -LONGEST_DEATH))[ends]
    return np.where((last >= history.stretch_starts[ends]) & (ends - last < LONGEST_DEATH), last, ends)


def _stunning_touches(
    ends: NDArray[np.int64], starts: NDArray[np.int64], touched: NDArray[np.bool_], obeyed: NDArray
) -> NDArray[np.int64]:
    """Dates each of the `ends` back to a touch after which the keys did nothing, as when a body falls."""
    causes, explained = ends.copy(), 0
    for index, (start, end) in enumerate(zip(np.maximum(starts, ends - LONGEST_DEATH), ends, strict=True)):
        since = start + np.flatnonzero(obeyed[start:end] > 0).max(initial=1) - 1
        failed = since + np.flatnonzero(obeyed[since:end] < 0)
        if len(failed) >= _FEWEST_FAILURES and touched[since : failed[0] + 1].any():
            causes[index] = since + touched[since : failed[0] + 1].argmax()
            explained += len(failed)
    # Walls may stop a living player as well.
    return causes if (obeyed < 0).sum() - explained < _MOST_FAILURES * (obeyed > 0).sum() else ends


def _evidence(touches: NDArray, seen: NDArray[np.bool_], causes: NDArray[np.int64]) -> NDArray:
    """For each row of steps in `causes`, the log-likelihood ratio that touches come at them more often than usual."""
    expected = causes.shape[-1] * touches[seen].mean(0) + 0.05
    return np.asarray((excess_evidence(touches[causes].sum(-2), expected) - 1.5).clip(0).sum(-1))
