"""Holding back a game's result while its last score shows a digit that is still being learnt."""

import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from bot.core.pixels import Image
from bot.core.tick import Tick
from bot.envs.profile import Profile
from bot.envs.profile_format import SCORE

Episode = dict[str, int | float]
_LONGEST_WAIT_SECONDS = 30
_MOST_CROPS = 30


class _Ending(NamedTuple):
    score: float | None
    deadline: float
    unread: list[Image]  # the crops of the score since its highest reading


class FinalScores:
    """A queue of results, behind which play goes on. Give it every tick, and then each episode that a tick has ended.

    `is_learning` says whether the profile's reader may soon read more. Another thread may call `release`.
    """

    def __init__(self, profile: Profile, is_learning: Callable[[], bool]) -> None:
        self._profile, self._is_learning = profile, is_learning
        self._highest = -1.0
        self._unread: deque[Image] = deque(maxlen=_MOST_CROPS)
        self._endings: deque[_Ending] = deque()
        self._held: deque[tuple[Episode, _Ending]] = deque()

    def __len__(self) -> int:
        return len(self._held)

    def see(self, tick: Tick) -> None:
        if tick.role == "start":
            self._highest = -1
            self._unread.clear()
        elif tick.role == "step" and SCORE in tick.readings:
            if (score := tick.readings[SCORE]) is None:
                self._unread.append(self._profile.tables.readers[SCORE].rect.cut(tick.frame).copy())
            elif score >= self._highest:
                self._highest = score
                self._unread.clear()
        if tick.ending:
            unread = list(self._unread) if self._is_learning() else []
            self._endings.append(_Ending(tick.score, time.monotonic() + _LONGEST_WAIT_SECONDS, unread))

    def release(self, episodes: list[Episode], at_once: bool = False) -> list[Episode]:
        """Takes the newest episodes, and gives those whose scores are now as good as they will get, in order."""
        for episode, _ in self._held:
            episode["step"] = 0  # it counts from the last report
        for episode in episodes:
            while len(self._endings) > 1 and self._endings[0].score not in (episode["score"], None):
                self._endings.popleft()  # a game that stalled as it ended gets no result
            self._held.append((episode, self._endings.popleft()))
        ready = []
        while self._held:
            episode, ending = self._held[0]
            if ending.unread and time.monotonic() < ending.deadline and self._is_learning() and not at_once:
                break
            self._held.popleft()
            readings = [self._profile.readers[SCORE].read(crop) for crop in ending.unread]
            # As in play, a reading counts once a second frame bears it out.
            borne_out = [score for score in readings if score is not None and readings.count(score) > 1]
            ready.append(episode | {"score": max([episode["score"], *borne_out])})
        return ready
