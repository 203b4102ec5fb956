"""Learning, while an agent plays, the digits that the score's samples do not show.

The actor only sets unreadable crops aside. A short-lived process labels them by OCR and learns the new reader, which
then takes the old one's place.
"""

import hashlib
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import tomlkit
from filelock import FileLock

from bot.core.errors import UserError
from bot.core.text import read_text
from bot.core.tick import Tick
from bot.envs.profile import Profile
from bot.envs.profile_files import PROFILE_FILE, find_file
from bot.envs.profile_format import SCORE
from bot.store.files import write_whole
from bot.vision.images import encode_png
from bot.watching.final_scores import FinalScores
from bot.watching.new_digits_process import DigitRequest, Sample, Unread

_MOST_UNREAD = 10
_GATHER_SECONDS = 2  # from the first unreadable crop, for the readings that follow to bound it
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 4, 300


class NewDigitLearner:
    """A learner of the digits that first appear during play.

    Give it every tick. It changes `profile.readers`, and adds the new samples to the profile's folder. Each episode's
    result must then pass through `final_scores`.
    """

    def __init__(self, profile: Profile, notify: Callable[[str], None]) -> None:
        self._profile, self._notify = profile, notify
        self._active = SCORE in profile.readers and bool(profile.wanted_digits(SCORE))
        self._samples: list[Sample] = []  # those learnt here
        self._unread: dict[bytes, Unread] = {}
        self._unbounded: list[Unread] = []  # with no reading after them yet
        self._last_score = -1.0
        self._due, self._pause = 0.0, float(_FIRST_PAUSE_SECONDS)
        self._thread: threading.Thread | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self.final_scores = FinalScores(profile, self.is_learning)

    def see(self, tick: Tick) -> None:
        if tick.role == "start":
            self._last_score, self._unbounded = -1, []
        elif self._active and tick.role == "step" and not self._stops_play(tick.screen):
            self._note(tick)
        self.final_scores.see(tick)
        self.learn_if_due()

    def is_learning(self) -> bool:
        """Whether the reader may change within some seconds."""
        is_due = self._active and bool(self._unread) and self._due <= time.monotonic() + _FIRST_PAUSE_SECONDS
        return is_due or self._is_busy()

    def learn_if_due(self) -> None:
        if self._active and self._unread and time.monotonic() >= self._due and not self._is_busy():
            unread = list(self._unread.values())
            self._thread = threading.Thread(target=self._learn, args=(unread,), name="learning digits", daemon=True)
            self._thread.start()
            self._unread, self._unbounded = {}, []

    def close(self) -> None:
        self._active = False
        if self._process:
            self._process.kill()

    def _is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _stops_play(self, screen: str | None) -> bool:
        return screen is not None and self._profile.tables.screens[screen].stops_play

    def _note(self, tick: Tick) -> None:
        if (score := tick.readings.get(SCORE)) is not None:
            for unread in self._unbounded if score > self._last_score else ():
                unread.below = score
            self._last_score, self._unbounded = score, []
            return
        crop = self._profile.tables.readers[SCORE].rect.cut(tick.frame).copy()
        if not self._unread:
            self._due = max(self._due, time.monotonic() + _GATHER_SECONDS)
        if (key := crop.tobytes()) not in self._unread:
            if len(self._unread) == _MOST_UNREAD:  # one that stayed a while is the likeliest to be clear of sprites
                del self._unread[min(reversed(self._unread), key=lambda known: self._unread[known].sightings)]
            self._unread[key] = Unread(crop, self._last_score)
            self._unbounded = [*self._unbounded[-_MOST_UNREAD:], self._unread[key]]
        self._unread[key].sightings += 1

    def _learn(self, unread: list[Unread]) -> None:
        missing = self._profile.wanted_digits(SCORE)
        command = [sys.executable, "-m", "bot.watching.new_digits_process"]
        request = pickle.dumps(DigitRequest([*self._first_samples(), *self._samples], missing, unread))
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as self._process:
            answer = self._process.communicate(request)[0]
        if not self._active:
            return
        result = pickle.loads(answer) if answer else "The process that learns them has failed."
        if isinstance(result, str):
            self._active = False
            self._notify(f"The score cannot be read when it shows {', '.join(missing)}. {result}")
            return
        # Crops that teach nothing, such as those under a sprite, are tried ever less often.
        self._pause = _FIRST_PAUSE_SECONDS if result else min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        self._due = time.monotonic() + self._pause
        if result:
            self._profile.readers[SCORE], samples = result
            self._samples += samples
            self._active = bool(left := self._profile.wanted_digits(SCORE))
            learnt = ", ".join(digit for digit in missing if digit not in left)
            self._notify(f"Learnt to read {learnt} in the score. {self._save(samples)}")

    def _first_samples(self) -> list[Sample]:
        table = self._profile.tables.readers[SCORE]
        return [(self._profile.sample_crop(file, table.rect, SCORE), label) for file, label in table.samples.items()]

    def _save(self, samples: list[Sample]) -> str:
        """Says how it went."""
        if folder := self._profile.folder:
            try:
                with FileLock(folder / ".samples.lock", timeout=10):  # other copies of the game learn too
                    _add_samples(find_file(folder, PROFILE_FILE), self._profile, samples)
                return f"The new samples are in {folder}."
            except (OSError, UserError, LookupError, ValueError):
                pass
        return "The profile could not take the new samples, so they last for this run only."


def _add_samples(path: Path, profile: Profile, samples: list[Sample]) -> None:
    document = tomlkit.parse(read_text(path))
    table = document["readers"][SCORE]  # type: ignore[index]
    if list(table["rect"]) != list(profile.tables.readers[SCORE].rect):  # type: ignore[index, arg-type]
        raise ValueError("the box has been moved")
    (path.parent / "samples").mkdir(exist_ok=True)
    for crop, label in samples:
        data = encode_png(crop)
        name = f"samples/learnt-{label}-{hashlib.sha256(data).hexdigest()[:6]}.png"
        write_whole(path.parent / name, data)
        table["samples"][name] = label  # type: ignore[index]
    text = tomlkit.dumps(document)
    write_whole(path.resolve(), text.replace("\n", "\r\n" if b"\r\n" in path.read_bytes() else "\n").encode())
