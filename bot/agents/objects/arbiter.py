"""Whether the look-ahead or the network plays, judged by how each has done."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_WINDOW = 4000  # the latest steps of each that are compared
_LIVES = 4  # the look-ahead's record goes back further if it holds fewer losses, or a long life would not count in full
_FIRST_TRIAL, _TURN = 4000, 2000  # steps that the look-ahead gets, whatever its record
_SHORT_TURN = 500  # the network's, while the look-ahead has a lead that may be chance
_LONGEST_TURN = 20_000  # the look-ahead's then, since its lead may not last
_CLEAR_LEAD = 0.3  # of all that the other wins and loses; the lead must also pass one standard error
_SAFER = 1.15  # times as much earned for each loss, beyond one standard error, which is a clear lead too
_FEWEST_LOSSES = 1.5  # of the other's, for its rate of them to be believed


class Performance(NamedTuple):
    """What a step was worth, over so many steps."""

    mean: float = 0.0
    variance: float = 0.0
    magnitude: float = 0.0  # the mean of the absolute values
    steps: int = 0
    paid: float = 0.0  # the share of the steps that brought a gain

    @property
    def gains(self) -> float:
        return self.steps * (self.magnitude + self.mean) / 2

    @property
    def losses(self) -> float:
        return self.steps * (self.magnitude - self.mean) / 2

    def beats(self, other: "Performance", errors: int = 1) -> bool:
        """Whether it earns clearly more, for each step or for each life, beyond so many standard `errors`."""
        error = errors * self._error(other, max(self.variance, other.variance))
        quicker = self.mean - other.mean > max(error, _CLEAR_LEAD * other.magnitude)
        # A game's final score is what its lives earn, however long they take.
        lead = _SAFER * math.exp(errors * math.sqrt(1 / (self.losses + 1) + 1 / (other.losses + 1)))
        safer = other.losses > _FEWEST_LOSSES and self.gains * other.losses > lead * (self.losses + 1) * other.gains
        return quicker or safer

    def gains_more_often(self, other: "Performance") -> bool:
        """Whether it does so beyond one standard error. A record saved without `paid` proves nothing."""
        known = other.paid > 0 or not other.gains
        return known and self.paid - other.paid > self._error(other, self.paid)

    def _error(self, other: "Performance", variance: float) -> float:
        return math.sqrt(variance * (1 / (1 + self.steps) + 1 / (1 + other.steps)))


@dataclass
class Arbiter:
    """The rule that picks the look-ahead or the network to play.

    One that is clearly ahead plays. While they are level they take turns, because either may still be improving.
    A look-ahead whose lead may be chance gets longer and longer turns.
    A look-ahead that is clearly behind gets another trial each time the play so far has doubled.
    """

    look_ahead: Performance = field(default_factory=Performance)
    network: Performance = field(default_factory=Performance)
    trial_left: int = _FIRST_TRIAL
    last_planned: int = 0  # how many steps had been played when the look-ahead last did

    def count(self, planned_steps: int, experience: int) -> None:
        if planned_steps:
            self.trial_left, self.last_planned = max(0, self.trial_left - planned_steps), experience
        elif self.last_planned:
            if self.look_ahead.beats(self.network, errors=0):
                wait, turn = _SHORT_TURN, min(max(_TURN, experience), _LONGEST_TURN)
            elif self.network.beats(self.look_ahead):
                wait, turn = self.last_planned, _TURN
            else:
                wait = turn = _TURN
            if experience > self.last_planned + wait:
                self.trial_left = max(self.trial_left, turn)

    def judge(self, planned: NDArray[np.float32], unplanned: NDArray[np.float32]) -> None:
        """Takes what each one's remembered steps were worth. A record outlasts the memory of its steps."""
        span = min(_WINDOW, max(_WINDOW, len(planned)) // 2)  # its first steps were taken with a poor model
        self.network = _updated(self.network, unplanned, _WINDOW)
        if self.network.losses:
            span = max(span, int(np.searchsorted((-planned[::-1]).clip(0).cumsum(), _LIVES + 1)))
        self.look_ahead = _updated(self.look_ahead, planned, span)

    @property
    def prefers_look_ahead(self) -> bool:
        return self.trial_left > 0 or self.look_ahead_leads

    @property
    def look_ahead_is_best(self) -> bool:
        """Whether it is the one to play outside training, where nothing is gained by taking turns."""
        return self.look_ahead.beats(self.network, errors=0) or not self.network.beats(self.look_ahead)

    @property
    def look_ahead_leads(self) -> bool:
        """The network's record is often short. Gains are many and losses few, so gains show a lead sooner."""
        ours, theirs = self.look_ahead, self.network
        return ours.beats(theirs) or (ours.beats(theirs, errors=0) and ours.gains_more_often(theirs))


def _updated(record: Performance, worth: NDArray[np.float32], span: int) -> Performance:
    if len(worth) < np.clip(record.steps, 1, _WINDOW):
        return record
    worth = worth[-span:]
    mean, variance, magnitude = float(worth.mean()), float(worth.var()), float(np.abs(worth).mean())
    return Performance(mean, variance, magnitude, len(worth), float((worth > 0).mean()))
