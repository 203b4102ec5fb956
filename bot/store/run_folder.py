"""A run's folder: checkpoints, episodes, incidents and the live status."""

import errno
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from bot.core.errors import UserError
from bot.store.checkpoint import Checkpoint, encode_checkpoint
from bot.store.files import TEMP_SUFFIX, append_whole, discard, write_whole
from bot.store.formats import check_version, to_json
from bot.store.lock import lock_folder

VERSION = 1
MAX_INCIDENTS = 100
MAX_EPISODE_BYTES = 16 << 20  # of each of the two files

_LOCK = ".screenbot.lock"
_CHECKPOINT = re.compile(r"checkpoint-(\d{8})-step-\d+\.safetensors")
_INCIDENT = re.compile(r"incident-(\d{8})\.(json|png)")

Record = dict[str, Any]


class RunFolder:
    """Any process may read. Of the writes only `save` reports a full disk: the rest must not end a run."""

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        self._marker = self.path / "screenbot-run.json"
        self._best = self.path / "best.safetensors"
        self._status = self.path / "status.json"
        self._episodes = self.path / "episodes.jsonl"
        self._older_episodes = self.path / "episodes-older.jsonl"
        self._incidents = self.path / "incidents"

    @property
    def holds_run(self) -> bool:
        return self.latest() is not None

    @contextmanager
    def claim(self, resume: bool) -> Iterator["RunFolder"]:
        """Keep other runs out. A refusal changes nothing in the folder."""
        with ExitStack() as held:
            try:
                if not (self.path / _LOCK).exists():
                    self._check(resume)  # before the lock's file is made
                    self.path.mkdir(parents=True, exist_ok=True)
                held.enter_context(lock_folder(self.path, _LOCK))
                self._check(resume)
                self._prepare(resume)
            except OSError as error:
                fix = "Free some space" if error.errno == errno.ENOSPC else "Choose another --out"
                raise UserError(f"{self.path} cannot be written: {error.strerror}. {fix}.") from error
            yield self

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
        write_whole(self._marker, to_json({"format": "screenbot-run", "version": VERSION}).encode())
        if not resume:  # these come from a start that never reached a checkpoint
            for path in (self._status, self._episodes, self._older_episodes):
                discard(path)

    def save(self, checkpoint: Checkpoint, *, total_steps: int, best: bool, keep: int) -> Path:
        """Add a checkpoint, then delete all but the newest `keep`. One process saves at a time."""
        data = encode_checkpoint(checkpoint)
        for temp in self.path.glob(f".*.safetensors.*{TEMP_SUFFIX}"):  # a killed learner's
            discard(temp)
        if best:  # first, so that no checkpoint remembers a best score whose model was lost
            write_whole(self._best, data)
        earlier = _numbered(self.path, _CHECKPOINT)
        path = self.path / f"checkpoint-{_next_number(earlier):08d}-step-{total_steps}.safetensors"
        write_whole(path, data)
        for _, old in earlier[: max(0, len(earlier) + 1 - keep)]:
            discard(old)
        return path

    def latest(self) -> Path | None:
        if checkpoints := _numbered(self.path, _CHECKPOINT):
            return checkpoints[-1][1]
        with suppress(OSError):
            return self._best if self._best.is_file() else None
        return None

    def add_incident(self, record: Record, png: bytes | None) -> Path | None:
        """Returns the screenshot's path, or None when there is none or no room for it."""
        earlier = _numbered(self._incidents, _INCIDENT)
        number = _next_number(earlier)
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
        for _, path in _numbered(self._incidents, _INCIDENT):
            if path.suffix == ".json" and (record := _read_record(path)) is not None:
                if (picture := path.with_suffix(".png")).exists():
                    record["picture"] = picture.relative_to(self.path).as_posix()
                records.append(record)
        return records

    def add_episode(self, record: Record) -> None:
        line = to_json(record).encode() + b"\n"
        with suppress(OSError):  # no file yet, or a reader holds it on Windows
            if (size := self._episodes.stat().st_size) >= MAX_EPISODE_BYTES:
                self._episodes.replace(self._older_episodes)
            elif size:
                with self._episodes.open("rb") as file:
                    file.seek(size - 1)
                    if file.read(1) != b"\n":  # a cut line must not swallow this one
                        line = b"\n" + line
        with suppress(OSError):
            append_whole(self._episodes, line)

    def episodes(self) -> list[Record]:
        """Oldest first."""
        self._check_version()
        records: list[Record] = []
        for path in (self._older_episodes, self._episodes):
            with suppress(OSError), path.open("rb") as file:
                records.extend(record for record in map(_parse_record, file) if record is not None)
        return records

    def write_status(self, status: Record) -> None:
        with suppress(OSError):
            write_whole(self._status, to_json(status).encode(), durable=False)

    def read_status(self) -> Record | None:
        self._check_version()
        return _read_record(self._status)

    def free_bytes(self) -> int:
        """On the disk that holds the folder, or will."""
        path = self.path.absolute()
        return shutil.disk_usage(next(folder for folder in (path, *path.parents) if folder.exists())).free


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
