"""Cuts a stream of steps into segments."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bot.core.segment import Ending, Segment
from bot.core.spec import Action, GameSpec, Observation
from bot.tracking.table import Objects


@dataclass
class Step:
    """One action, with what came of it."""

    action: Action
    reward: float
    log_prob: float = 0.0
    version: int = 0
    demonstration: bool = False
    suspect: bool = False  # it may be part of a stall
    life_lost: bool = False
    objects: Objects | None = None  # those in the picture that the action answered
    picture: bytes = b""  # that picture as a JPEG file, while the learner asks for them


class SegmentAdder:
    """The maker of segments from steps.

    It cuts at each episode's end, and whenever the steps handed on reach a multiple of `segment_steps`. With a
    `reward_lag`, each reward is moved back to the step that earned it.
    """

    def __init__(self, spec: GameSpec, segment_steps: int, reward_lag: int, emit: Callable[[Segment], None]) -> None:
        self._spec = spec
        self._segment_steps = segment_steps
        self._lag = reward_lag
        self._emit = emit
        self._frames: list[NDArray[Any]] = []
        self._steps: list[Step] = []
        self._emitted = 0
        self._serial = 0

    def begin(self, observation: Observation) -> None:
        """Start from here: at an episode's start, or after a break in it."""
        self.abandon()
        self._serial = secrets.randbits(48)  # unlike those of other actors, which may have the same seed
        self._frames = np.split(np.array(observation), self._spec.stack)

    def add(self, step: Step, next_observation: Observation, ending: Ending | None = None) -> None:
        if self._steps and step.demonstration != self._steps[-1].demonstration:
            self.begin(np.concatenate(self._frames[-self._spec.stack :]))
        reward, life_lost, step.reward, step.life_lost = step.reward, step.life_lost, 0.0, False
        self._steps.append(step)
        if len(self._steps) > self._lag:
            earner = self._steps[-1 - self._lag]
            earner.reward, earner.life_lost = reward, life_lost
        self._frames.append(np.array(self._spec.newest_frame(next_observation)))
        if ending == "terminated":
            self._finish(len(self._steps) - self._lag, ending)
        elif ending:
            self.abandon()
        elif not step.suspect:
            while len(self._steps) - self._lag >= self._due():
                self._cut(self._due(), None)

    def abandon(self) -> None:
        """Hand on what was sound, and drop the steps that ran into a stall."""
        sound = len(self._steps)
        while sound and self._steps[sound - 1].suspect:
            sound -= 1
        self._finish(min(sound, len(self._steps) - self._lag), "truncated")

    def _due(self) -> int:
        return self._segment_steps - self._emitted % self._segment_steps

    def _finish(self, count: int, ending: Ending) -> None:
        while count > 0:
            length = min(count, self._due())
            count -= length
            self._cut(length, None if count else ending)
        self._steps, self._frames = [], []

    def _cut(self, length: int, ending: Ending | None) -> None:
        steps, frames = self._steps[:length], self._frames[: length + self._spec.stack]
        del self._steps[:length], self._frames[:length]
        self._emitted += length
        self._serial += length
        objects = [step.objects for step in steps if step.objects is not None]
        pictures = np.array([step.picture for step in steps])
        self._emit(
            Segment(
                frames=np.stack(frames),
                actions=np.array([step.action for step in steps]),
                rewards=np.array([step.reward for step in steps], np.float32),
                log_probs=np.array([step.log_prob for step in steps], np.float32),
                version=min(step.version for step in steps),
                ending=ending,
                demonstration=steps[0].demonstration,
                lives_lost=np.array([step.life_lost for step in steps]),
                objects=np.stack(objects) if objects else None,
                serial=self._serial - length,
                pictures=pictures.view(np.uint8).reshape(length, -1) if any(step.picture for step in steps) else None,
            )
        )
