"""Takes a recorded stream through the referee and the watchdog, as a live game's frames go through them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from bot.core.errors import GameStopped, UserError
from bot.core.pixels import Picture
from bot.core.spec import FrameStack, Observation
from bot.core.tick import Tick
from bot.envs.profile import Profile
from bot.envs.referee import Referee
from bot.envs.stalls import StallWatch
from bot.runtime.recordings.stream import RecordedStream


@dataclass(frozen=True)
class ReplayStep:
    """A recorded tick, as the referee and the watchdog judge it."""

    tick: Tick
    observation: Observation | None  # what the agent sees now; None between episodes
    answered: bool  # the tick has an action, and it led here from the last observation with no break
    stall: GameStopped | None  # that this frame completes
    suspect: bool  # it may be part of a stall
    life_lost: bool = False  # the reward includes a loss of lives or health


def play_back(stream: RecordedStream) -> Iterator[ReplayStep]:
    frames = FrameStack(stream.spec.stack)
    unbroken = False
    for tick, frame, picture, stall, suspect, life_lost in (
        _judged(stream, stream.profile) if stream.profile else _as_recorded(stream)
    ):
        unbroken &= tick.cue not in ("resume", "reset")
        observation, answered = None, False
        if tick.role == "start":
            observation = frames.reset(frame, picture)
        elif tick.role == "step":
            observation = frames.push(frame, picture)
            answered = unbroken and tick.action is not None and stall is None
        yield ReplayStep(tick, observation, answered, stall, suspect, life_lost)
        unbroken |= observation is not None


Verdict = tuple[Tick, Observation, Callable[[], Picture] | None, GameStopped | None, bool, bool]


def _as_recorded(stream: RecordedStream) -> Iterator[Verdict]:
    for tick in stream.ticks():
        if tick.frame.shape != stream.spec.frame_shape:
            raise UserError(f"{stream.path} is damaged: its frames are not of the size that it declares.")
        # What follows a gap has no earlier frames, just as an episode's start has none.
        yield replace(tick, role="start") if tick.cue == "reset" else tick, tick.frame, None, None, False, False


def _judged(stream: RecordedStream, profile: Profile) -> Iterator[Verdict]:
    keeps_rewards = profile.folder is None and any(term.call for term in profile.tables.reward)
    last: Tick | None = None
    for recorded in _read_ahead(stream.ticks()):
        frame = profile.fit(recorded.frame, str(stream.path))
        # Where the clock goes back, another process began recording, and it knew nothing of the frames before.
        if last is None or recorded.seconds < last.seconds or frame.shape != last.frame.shape:
            referee, stalls = Referee(profile, (frame.shape[1], frame.shape[0])), StallWatch(profile.tables)
        tick = referee.observe(frame, recorded.seconds, recorded.game_seconds, recorded.cue, recorded.hidden)
        last = tick = replace(
            tick,
            action=recorded.action if tick.role == "step" else None,
            by_person=recorded.by_person,
            reward=recorded.reward if keeps_rewards else tick.reward,
        )
        stall = stalls.check(tick, referee.view_frame)
        yield tick, referee.view_frame, referee.picture_of(frame), stall, stalls.suspect, referee.life_lost


def _read_ahead(ticks: Iterator[Tick]) -> Iterator[Tick]:
    """Decoding is a third of the work, and leaves the GIL free."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, ticks, None)
        while (tick := coming.result()) is not None:
            coming = reader.submit(next, ticks, None)
            yield tick
