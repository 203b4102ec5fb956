"""Games that move far less often than the agent acts, such as a slow snake. Each of their moves counts as one step."""

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.memory import History
from bot.tracking.table import POSITION, TRACK, Objects, picture_size, present

_LATEST = 2000  # steps
_REPEATED = 0.25  # of the steps, at which the picture must not change at all
_JUMP = 0.015  # of the picture's longer side. Less is a change of pose
_ROWS = 16  # of a table: the things that stand out most
_FEWEST_MOVES = 12
_KEEPING_UP = 0.6  # of its moves: a game that makes so many at the very next step is not slow
_REGULAR = 0.7  # of the waits, which must be about as long as the one before
_SLOWEST = 20  # steps a move


def has_moved(before: Objects, after: Objects) -> NDArray[np.bool_]:
    """Whether anything has jumped between two tables, or between two series of them."""
    old, new = before[..., :_ROWS, None, :], after[..., None, :_ROWS, :]
    same = (old[..., TRACK] == new[..., TRACK]) & present(new)
    places = np.take_along_axis(before[..., POSITION], same.argmax(-2)[..., None], -2).astype(np.float32)
    jumps = np.abs(after[..., :_ROWS, POSITION] - places).max(-1) * same.any(-2)
    return np.asarray(jumps.max(-1) > _JUMP * picture_size(after).max(-1))


def longest_wait(history: History) -> int:
    """The steps for which it is worth waiting for the game's next move. It is 0 unless the game has a slow beat."""
    history = history.part(slice(-_LATEST, None))
    if (history.objects[1:, :-1] == history.objects[:-1, :-1]).all((1, 2)).sum() < _REPEATED * len(history.objects):
        return 0
    waits = np.diff(np.flatnonzero(_moves(history)))
    if len(waits) < _FEWEST_MOVES or (waits == 1).mean() > _KEEPING_UP or np.median(waits) > _SLOWEST:
        return 0
    return int(np.quantile(waits, 0.8)) if (np.abs(np.diff(waits)) <= 1).mean() > _REGULAR else 0


def first_steps(history: History, wait: int) -> NDArray[np.int64]:
    """Those before which the game moved, or the `wait` for it ran out."""
    steps, moved = np.arange(len(history.stretch)), np.roll(_moves(history), 1)
    return np.flatnonzero((steps - np.maximum.accumulate(steps * moved)) % (wait + 1) == 0)


def merged(history: History, first: NDArray[np.int64]) -> History:
    """One step for each wait: what showed at its `first` step, the keys at its last, and all its rewards."""
    return history.part(np.append(first[1:], len(history.stretch)) - 1)._replace(
        objects=history.objects[first],
        rewards=np.add.reduceat(history.rewards, first),
        lives_lost=np.logical_or.reduceat(history.lives_lost, first),
    )


def _moves(history: History) -> NDArray[np.bool_]:
    return np.append(has_moved(history.objects[:-1], history.objects[1:]), True) | ~history.continues
