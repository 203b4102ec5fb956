"""Every message that passes between a run's processes. The supervisor is at one end of each.

A message's fields travel as JSON, except `blob`, which travels as it is.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import safetensors.numpy

from bot.core.errors import Cause
from bot.core.interfaces import Weights
from bot.core.segment import Ending, Segment
from bot.runtime.actor import ActorStats
from bot.runtime.job import Job

HotkeyCommand = Literal["toggle_pause", "toggle_person", "stop"]
_SEGMENT_ARRAYS = ("frames", "actions", "rewards", "log_probs", "lives_lost", "objects", "pictures")


@dataclass(frozen=True)
class Message:
    """The base of every record that passes between processes."""

    supersedes: ClassVar[bool] = False  # whether it replaces one of its kind that is still unsent
    blob: bytes = field(default=b"", kw_only=True, repr=False)


# Between an actor and the learner. The supervisor passes these on without unpacking them.


@dataclass(frozen=True)
class NewSegment(Message):
    """Experience, from an actor. `blob` holds its arrays."""

    steps: int
    version: int
    ending: Ending | None
    demonstration: bool
    serial: int = 0

    @classmethod
    def pack(cls, segment: Segment) -> Self:
        arrays = {name: array for name in _SEGMENT_ARRAYS if (array := getattr(segment, name)) is not None}
        blob = safetensors.numpy.save(arrays)
        return cls(len(segment), segment.version, segment.ending, segment.demonstration, segment.serial, blob=blob)

    def unpack(self) -> Segment:
        arrays = safetensors.numpy.load(self.blob)
        return Segment(
            **arrays, version=self.version, ending=self.ending, demonstration=self.demonstration, serial=self.serial
        )


@dataclass(frozen=True)
class NewWeights(Message):
    """The policy's weights, from the learner. `blob` holds the arrays."""

    supersedes = True
    version: int

    @classmethod
    def pack(cls, weights: Weights) -> Self:
        arrays = {name: np.asarray(array, order="C") for name, array in weights.arrays.items()}
        return cls(weights.version, blob=safetensors.numpy.save(arrays))

    def unpack(self) -> Weights:
        return Weights(safetensors.numpy.load(self.blob), self.version)


# To an actor.


@dataclass(frozen=True)
class ListenAt(Message):
    """Where a socket server is to listen. It comes before the job."""

    host: str
    port: int


@dataclass(frozen=True)
class ActorJob(Message):
    """What an actor is to do."""

    job: Job  # with this actor's seed, and its share of the steps
    segment_steps: int
    alerts_if_orphaned: bool
    speed_measured: bool  # an earlier actor found that the game obeys `job.speed`


@dataclass(frozen=True)
class SetSwitches(Message):
    """The state that a person has asked an actor to be in."""

    paused: bool
    person: bool  # a person has the controls
    watched: bool  # a dashboard wants previews


@dataclass(frozen=True)
class Retry(Message):
    """Try to get the game going again, after PlayStopped."""


# From an actor.


@dataclass(frozen=True)
class Listening(Message):
    """The port on which a socket server has begun to listen."""

    port: int


@dataclass(frozen=True)
class GameOpened(Message):
    """A description of the game that an actor has opened."""

    spec: dict[str, Any]  # a GameSpec, as JSON
    launched: bool = False  # by the actor, and not by a person
    speed: float = 1.0


@dataclass(frozen=True)
class Playing(Message):
    """Start-up is over."""


@dataclass(frozen=True)
class ActorReport(Message):
    """An actor's heartbeat."""

    stats: ActorStats | None  # None during start-up
    stuck_for: float = 0.0  # seconds since its main thread showed life
    waiting_for: str | None = None
    dropped_steps: int = 0
    clients: int | None = None  # of a socket server


@dataclass(frozen=True)
class Preview(Message):
    """What `make_preview` gives. `blob` is the JPEG."""

    supersedes = True
    facts: dict[str, Any]


@dataclass(frozen=True)
class HotkeyPressed(Message):
    """A command that a person gave by a hotkey."""

    command: HotkeyCommand


@dataclass(frozen=True)
class PlayStopped(Message):
    """The game has stopped, and the actor waits for Retry. `blob` is a PNG of the last frame."""

    cause: Cause
    detail: str


# To the learner.


@dataclass(frozen=True)
class LearnerJob(Message):
    """What the learner is to do.

    `blob` and `weights_version` are those of the last NewWeights, when a learner replaces a dead one.
    """

    job: Job
    game_name: str
    spec: dict[str, Any]
    progress: dict[str, Any]
    weights_version: int = 0


@dataclass(frozen=True)
class Progress(Message):
    """What RunStats wants in the next checkpoint."""

    supersedes = True
    progress: dict[str, Any]


@dataclass(frozen=True)
class Save(Message):
    """Save a checkpoint now."""


# From the learner.


@dataclass(frozen=True)
class LearnerReport(Message):
    """The learner's heartbeat."""

    stuck_for: float


@dataclass(frozen=True)
class Updated(Message):
    """The metrics of the learner's latest updates."""

    count: int
    metrics: dict[str, float]


@dataclass(frozen=True)
class Saved(Message):
    """A checkpoint that the learner has written."""

    path: str
    size: int  # in bytes
    total_steps: int


@dataclass(frozen=True)
class SaveFailed(Message):
    """Why a checkpoint could not be written."""

    detail: str


# To and from any worker.


@dataclass(frozen=True)
class Stop(Message):
    """Finish in good order, and answer with Done."""


@dataclass(frozen=True)
class Done(Message):
    """The worker has finished its job, and is about to exit."""


@dataclass(frozen=True)
class Notice(Message):
    """A line for the terminal."""

    text: str


@dataclass(frozen=True)
class Refused(Message):
    """The worker met a UserError, and is about to exit."""

    text: str
