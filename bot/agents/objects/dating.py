"""When each loss really came about. Many games take the life only after an explosion or a tune."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.memory import History
from bot.tracking.table import AGE

_LONGEST_DEATH = 90  # steps from a fatal touch to the loss of its life
_LEAST_EVIDENCE = 7  # a log-likelihood ratio, for touches to be believed to come a fixed time before losses
_AT_ONCE = 2  # steps: a loss so soon after a touch is not dated back, which would hide a fall off an edge
_BY_CHANCE = 0.1  # how often a dying player seems to obey, against a living one
_CLEARLY_DEAD = 12  # a log-likelihood ratio


class Clues(NamedTuple):
    """What happened to the player at each step."""

    seen: NDArray[np.bool_]
    obeyed: NDArray[np.bool_]  # it made the move that its controls asked for
    touches: NDArray[np.float32]  # the kinds that it began to touch

    @classmethod
    def none(cls, steps: int) -> "Clues":
        return cls(np.ones(steps, bool), np.zeros(steps, bool), np.zeros((steps, 1), np.float32))


def date_losses(shown: NDArray[np.int64], history: History, clues: Clues) -> NDArray[np.int64]:
    """The step that caused each loss, given the steps at which they were `shown`.

    It is when the player vanished, unless touches line up better with a fixed time before the losses.
    """
    if not len(shown):
        return shown
    starts, scene = history.stretch_starts[shown], _death_scene(shown, clues.obeyed)
    vanished = _vanishings(shown, history, clues, scene)
    around = (clues.touches + np.roll(clues.touches, 1, axis=0) + np.roll(clues.touches, -1, axis=0)).clip(0, 1)
    expected = len(shown) * around[clues.seen].mean(0) + 0.05

    def evidence(causes: NDArray[np.int64]) -> float:
        found = np.maximum(around[causes].sum(0), expected)
        return float((found * np.log(found / expected) - found + expected - 1.5).clip(0).sum())

    # What a dead player touches, as it falls across the score for instance, did not kill it.
    lags = np.arange(scene, _LONGEST_DEATH)
    scores = np.array([evidence(np.maximum(shown - lag, starts)) for lag in lags])
    if scores.max() < max(_LEAST_EVIDENCE, 1.2 * evidence(vanished)):
        return vanished
    lag = lags[scores.argmax()]
    return np.asarray(np.maximum(shown - lag * (lag > _AT_ONCE), starts))


def _death_scene(shown: NDArray[np.int64], obeyed: NDArray[np.bool_]) -> int:
    """For how many steps before a loss the controls usually do nothing. It is the change point of a Poisson rate."""
    counts = obeyed[(shown[:, None] - np.arange(_LONGEST_DEATH)).clip(0)].sum(0)
    evidence = np.cumsum((1 - _BY_CHANCE) * obeyed.mean() * len(shown) + np.log(_BY_CHANCE) * counts)
    steps = int(evidence.argmax()) - _AT_ONCE
    return steps if evidence.max() > _CLEARLY_DEAD and steps > _AT_ONCE else 0


def _vanishings(shown: NDArray[np.int64], history: History, clues: Clues, scene: int) -> NDArray[np.int64]:
    """The last step before each loss at which the player showed and the game went on."""
    steps, starts = np.arange(len(clues.seen)), history.stretch_starts[shown]
    steady = clues.seen & np.roll(clues.seen, 1) & np.roll(clues.seen, 2)  # an explosion may pass for the player
    unchanged = (history.objects[..., AGE] == np.roll(history.objects[..., AGE], -1, axis=0)).all(1)
    steady &= ~(unchanged & np.roll(unchanged, -1))  # some games freeze the picture instead
    latest = np.maximum(shown - scene, starts)
    last_seen = np.maximum.accumulate(np.where(steady, steps, -_LONGEST_DEATH))[latest]
    return np.where((last_seen >= starts) & (shown - last_seen < _LONGEST_DEATH), last_seen, latest)
