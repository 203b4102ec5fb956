"""A run's folder: checkpoints, episodes, incidents and the live status."""

import errno
import json
import re
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from statistics import fmean
from typing import Any

from bot.core.errors import UserError
from bot.store.checkpoint import Checkpoint, encode_checkpoint, load_checkpoint
from bot.store.files import TEMP_SUFFIX, append_whole, discard, overwrite_in_place, write_whole
from bot.store.formats import NewerFormat, check_version, to_json
from bot.store.lock import FolderLock

VERSION = 1
RECENT_EPISODES = 10  # over which a mean score is taken
MAX_INCIDENTS = 100
MAX_EPISODE_BYTES = 16 << 20  # of each of the two files

_LOCK = ".screenbot.lock"
_CHECKPOINT = re.compile(r"checkpoint-(\d{8})-step-\d+\.safetensors")
_INCIDENT = re.compile(r"incident-(\d{8})\.(json|png)")

Record = dict[str, Any]


class RunFolder:
    """The files of one run.

    Any process may read. Of the writes only `save` reports a full disk: the rest must not end a run.
    """

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        self._marker = self.path / "screenbot-run.json"
        self._best = self.path / "best.safetensors"
        self._status = self.path / "status.json"
        self._episodes = self.path / "episodes.jsonl"
        self._older_episodes = self.path / "episodes-older.jsonl"
        self._incidents = self.path / "incidents"
        self._lock: FolderLock | None = None
        self._unwritten_episodes: deque[bytes] = deque(maxlen=1000)

    @property
    def holds_run(self) -> bool:
        return bool(self._checkpoints())

    @contextmanager
    def claim(self, resume: bool) -> Iterator["RunFolder"]:
        """Keep other runs out. A refusal changes nothing in the folder."""
        with ExitStack() as held:
            try:
                if not (self.path / _LOCK).exists():
                    self._check(resume)  # before the lock's file is made
                    self.path.mkdir(parents=True, exist_ok=True)
                self._lock = held.enter_context(FolderLock(self.path, _LOCK))
                self._check(resume)
                self._prepare(resume)
            except OSError as error:
                fix = "Free some space" if error.errno == errno.ENOSPC else "Choose another --out"
                raise UserError(f"{self.path} cannot be written: {error.strerror}. {fix}.") from error
            held.callback(self._write_episodes)
            yield self

    def renew_claim(self) -> bool:
        """Makes a deleted folder again, and says whether it had to. Raises UserError if another run was quicker."""
        with suppress(OSError):
            if self._lock and self._lock.lost:
                self.path.mkdir(parents=True, exist_ok=True)
                self._lock.acquire()
                self._write_marker()
                return True
        return False

    def _write_marker(self) -> None:
        write_whole(self._marker, to_json({"format": "screenbot-run", "version": VERSION}).encode())

    def _check(self, resume: bool) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"{self.path} is a file. --out needs a folder.")
        self._check_version()
        if resume and not self.holds_run:
            raise UserError(f"{self.path} holds no checkpoint to resume. Check --out, or leave out --resume.")
        if not resume and self.holds_run:
            raise UserError(f"{self.path} already holds a run. Add --resume to go on with it, or choose another --out.")
        if not resume and not self._marker.exists():
            for path in (self._status, self._episodes, self._older_episodes):
                if path.exists():
                    raise UserError(f"{path} is not screenbot's, and a run would overwrite it. Choose another --out.")

    def _check_version(self) -> None:
        version = (_read_record(self._marker) or {}).get("version")
        if isinstance(version, int):
            check_version(self.path, version, VERSION)

    def _prepare(self, resume: bool) -> None:
        for folder in (self.path, self._incidents):
            for temp in folder.glob(f".*{TEMP_SUFFIX}"):
                discard(temp)
        self._write_marker()
        for number, record in self._incident_records():
            if record.get("outcome", "") is None:  # left open by a run that was killed
                self.add_incident(record | {"outcome": "run ended"}, None, number)
        if not resume:  # these come from a start that never reached a checkpoint
            for path in (self._status, self._episodes, self._older_episodes):
                discard(path)

    def save(self, checkpoint: Checkpoint, *, total_steps: int, best: bool, keep: int) -> Path:
        """Add a checkpoint, then delete all but the newest `keep`. One process saves at a time."""
        data = encode_checkpoint(checkpoint)
        self.path.mkdir(parents=True, exist_ok=True)
        for temp in self.path.glob(f".*.safetensors.*{TEMP_SUFFIX}"):  # a killed learner's
            discard(temp)
        if best:
            write_whole(self._best, data)
        earlier = _numbered(self.path, _CHECKPOINT)
        path = self.path / f"checkpoint-{_next_number(earlier):08d}-step-{total_steps}.safetensors"
        write_whole(path, data)
        for _, old in earlier[: max(0, len(earlier) + 1 - keep)]:
            discard(old)
        return path

    def beats_best(self, progress: Record) -> bool:
        """Whether a checkpoint with this progress is to become the best.

        A mean over too few games is luck, and does not compete: until there are enough, the best is the newest.
        Of two equal means, as on a capped score, the one after more games wins.
        """
        if not progress.get("recent_scores"):
            return False
        try:
            best = _rank(load_checkpoint(self._best).progress)
        except UserError:
            return True
        rank = _rank(progress)
        return best is None or (rank is not None and rank > best)

    def latest(self) -> Path | None:
        """The newest checkpoint that is not damaged. If all are, the newest, so that opening it names the cause."""
        checkpoints = self._checkpoints()
        return next(filter(_is_sound, checkpoints), checkpoints[0] if checkpoints else None)

    def newer_than(self, checkpoint: Path) -> list[Path]:
        return list(takewhile(lambda path: path != checkpoint, self._checkpoints()))

    def _checkpoints(self) -> list[Path]:
        """The newest first, and the best last."""
        found = [path for _, path in reversed(_numbered(self.path, _CHECKPOINT))]
        with suppress(OSError):
            found += [self._best] if self._best.is_file() else []
        return found

    def next_incident_number(self) -> int:
        return _next_number(_numbered(self._incidents, _INCIDENT))

    def add_incident(self, record: Record, png: bytes | None, number: int | None = None) -> Path | None:
        """A `number` that is taken replaces that incident. Returns the screenshot's path, if one was written."""
        earlier = _numbered(self._incidents, _INCIDENT)
        number = number or _next_number(earlier)
        for old_number, old in earlier:
            if old_number <= number - MAX_INCIDENTS:
                discard(old)
        picture = self._incidents / f"incident-{number:08d}.png"
        with suppress(OSError):
            self._incidents.mkdir(parents=True, exist_ok=True)
            write_whole(picture.with_suffix(".json"), to_json(record).encode(), durable=False)
            if png:
                write_whole(picture, png, durable=False)
                return picture
        return None

    def incidents(self) -> list[Record]:
        """Oldest first. One with a screenshot gains `picture`, that file's path within the run's folder."""
        self._check_version()
        records = []
        for number, record in self._incident_records():
            if (picture := self._incidents / f"incident-{number:08d}.png").exists():
                record["picture"] = picture.relative_to(self.path).as_posix()
            records.append(record)
        return records

    def _incident_records(self) -> Iterator[tuple[int, Record]]:
        for number, path in _numbered(self._incidents, _INCIDENT):
            if path.suffix == ".json" and (record := _read_record(path)) is not None:
                yield number, record

    def add_episode(self, record: Record) -> None:
        """One that finds no room is written with the next, or as the run ends."""
        self._unwritten_episodes.append(to_json(record).encode() + b"\n")
        self._write_episodes()

    def _write_episodes(self) -> None:
        if not (lines := b"".join(self._unwritten_episodes)):
            return
        with suppress(OSError):  # no file yet, or a reader holds it on Windows
            if (size := self._episodes.stat().st_size) >= MAX_EPISODE_BYTES:
                self._episodes.replace(self._older_episodes)
            elif size:
                with self._episodes.open("rb") as file:
                    file.seek(size - 1)
                    if file.read(1) != b"\n":  # a cut line must not swallow this one
                        lines = b"\n" + lines
        with suppress(OSError):
            append_whole(self._episodes, lines)
            self._unwritten_episodes.clear()

    def episodes(self) -> list[Record]:
        """Oldest first."""
        self._check_version()
        records: list[Record] = []
        for path in (self._older_episodes, self._episodes):
            with suppress(OSError), path.open("rb") as file:
                records.extend(record for record in map(_parse_record, file) if record is not None)
        return records

    def write_status(self, status: Record) -> None:
        data = to_json(status).encode()
        try:
            write_whole(self._status, data, durable=False)
        except OSError:  # an old status would be a false one
            overwrite_in_place(self._status, data)

    def read_status(self) -> Record | None:
        self._check_version()
        return _read_record(self._status)

    def free_bytes(self) -> int:
        """On the disk that holds the folder, or will."""
        path = self.path.absolute()
        return shutil.disk_usage(next(folder for folder in (path, *path.parents) if folder.exists())).free


def _is_sound(checkpoint: Path) -> bool:
    try:
        load_checkpoint(checkpoint)
    except UserError as error:
        return isinstance(error, NewerFormat)
    return True


def _rank(progress: Record) -> tuple[float, int] | None:
    scores = progress.get("recent_scores", [])
    return (fmean(scores), progress.get("episodes", 0)) if len(scores) >= RECENT_EPISODES else None


def _numbered(folder: Path, pattern: re.Pattern[str]) -> list[tuple[int, Path]]:
    try:
        return sorted((int(match[1]), path) for path in folder.iterdir() if (match := pattern.fullmatch(path.name)))
    except OSError:
        return []


def _next_number(files: list[tuple[int, Path]]) -> int:
    return files[-1][0] + 1 if files else 1


def _read_record(path: Path) -> Record | None:
    try:
        return _parse_record(path.read_bytes())
    except OSError:
        return None


def _parse_record(data: bytes) -> Record | None:
    try:
        record = json.loads(data)
    except ValueError:
        return None
    return record if isinstance(record, dict) else None
