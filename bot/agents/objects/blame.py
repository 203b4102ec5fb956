"""What caused each loss, and so how deadly each event is. It is a mixture model, fitted by expectation-maximisation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.agents.objects.memory import History
from bot.agents.objects.motion import Floats
from bot.tracking.table import AGE

_LONGEST_DEATH = 90  # steps from a fatal event to the loss of its life
_LEAST_EVIDENCE = 5  # a log-likelihood ratio, for losses to be believed to show a fixed time after their causes
_USUAL_DEADLINESS, _PRIOR_EVENTS = 0.1, 1.5  # what is expected of an event, and how firmly
_CONTACT_SPREAD = {-2: 0.15, -1: 0.25, 0: 0.4, 1: 0.2}  # when a contact is seen, from the step of its effect
_MISS_SPREAD = {lag: 0.7 * _CONTACT_SPREAD.get(lag, 0) + 0.3 / 16 for lag in range(-14, 2)}  # a slow ball takes longer
_MOST_COMPARED = 60  # losses
_ROUNDS = 12


class Blame(NamedTuple):
    """The causes of the losses."""

    causes: NDArray[np.int64]  # for each loss, the step at which it came about
    shares: Floats  # for each loss, each event's share of the blame. What is left over had no cause that was seen


def assign_blame(
    shown: NDArray[np.int64], history: History, seen: NDArray[np.bool_], contacts: Floats, misses: Floats
) -> Blame:
    """`shown` holds the steps of the losses. The events are the columns of `contacts`, and then those of `misses`.

    Many games take a life only after an explosion or a tune. A loss came about when the player vanished, unless the
    events line up better with a fixed time before the losses.
    """
    counts, vanished = np.append(contacts.sum(0), misses.sum(0)), _vanishings(shown, history, seen)
    if not len(shown):
        return Blame(shown, np.zeros((0, len(counts)), np.float32))
    starts = history.stretch_starts[shown]
    nearby = np.column_stack([_spread(contacts, _CONTACT_SPREAD), _spread(misses, _MISS_SPREAD)])
    datings = np.array([vanished, *(np.maximum(shown - lag, starts) for lag in range(_LONGEST_DEATH))])
    latest, share = datings[:, -_MOST_COMPARED:], min(1, _MOST_COMPARED / len(shown))
    suspects = 0.75 * nearby[latest] + 0.25 * nearby[latest[0]]
    evidence = _fit(suspects, counts * share, len(seen) * share)[1]
    evidence[0] += _LEAST_EVIDENCE
    if len(shown) > 2:  # losses that come at a steady pace also line up with what followed the one before
        evidence[1 + int(0.75 * np.median(np.diff(shown))) :] = -np.inf
    fixed = datings[evidence.argmax()]
    by_lag, by_vanishing = 0.75 * nearby[fixed], 0.25 * nearby[vanished]
    shares = _fit((by_lag + by_vanishing)[None], counts, len(seen))[0][0]
    of_vanishing = (shares * by_vanishing / (by_lag + by_vanishing + 1e-9)).sum(1)
    return Blame(np.where(of_vanishing > 0.5, vanished, fixed), shares)


def _vanishings(shown: NDArray[np.int64], history: History, seen: NDArray[np.bool_]) -> NDArray[np.int64]:
    """When the player was last seen before each loss."""
    steps, starts = np.arange(len(seen)), history.stretch_starts[shown]
    steady = seen & np.roll(seen, 1) & np.roll(seen, 2)  # an explosion may pass for the player for a moment
    unchanged = (history.objects[..., AGE] == np.roll(history.objects[..., AGE], -1, axis=0)).all(1)
    steady &= ~(unchanged & np.roll(unchanged, -1))  # some games freeze the picture instead
    last_seen = np.maximum.accumulate(np.where(steady, steps, -_LONGEST_DEATH))[shown]
    return np.where((last_seen >= starts) & (shown - last_seen < _LONGEST_DEATH), last_seen, shown)


def _spread(events: Floats, weights: dict[int, float]) -> Floats:
    return np.asarray(sum(np.float32(weight) * np.roll(events, -lag, axis=0) for lag, weight in weights.items()))


def _fit(suspects: Floats, counts: Floats, steps: float) -> tuple[Floats, NDArray]:
    """Each event's share of each loss, and the log-likelihood, for each of several datings.

    An event's deadliness is judged from the other losses only. Or else any rare event would explain its own loss.
    """
    shares = np.zeros_like(suspects)
    for _ in range(_ROUNDS):
        others = shares.sum(1, keepdims=True) - shares
        rates = suspects * (others + _USUAL_DEADLINESS * _PRIOR_EVENTS) / (counts + _PRIOR_EVENTS)
        unexplained = (1.2 * suspects.shape[1] - shares.sum((1, 2), keepdims=True)) / steps
        totals = rates.sum(2, keepdims=True) + unexplained
        shares = (rates / totals).astype(np.float32)
    return shares, np.log(totals).sum((1, 2))
