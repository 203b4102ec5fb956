"""One file of a recording: MCAP that begins with the header, and then has two messages for each tick."""

import json
import os
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
from mcap.exceptions import McapError
from mcap.records import Attachment, Footer, Header, McapRecord, Message, Metadata, Statistics
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, IndexType, Writer
from zstandard import ZstdError

from bot.core.errors import UserError
from bot.core.spec import GameSpec
from bot.core.tick import Tick
from bot.store.formats import check_version, to_json
from bot.store.frame_codec import FrameDecoder, FrameEncoder

FORMAT = "screenbot-recording"
VERSION = 1

_PLAIN_FIELDS = (
    *("seconds", "game_seconds", "role", "cue", "by_person"),
    *("reward", "ending", "score", "screen", "readings"),
)
_TICKS, _FRAMES = 1, 2  # channels are numbered in the order that they are registered
_MISSHAPEN = (ValueError, KeyError, TypeError, AttributeError, OverflowError, StopIteration)


@dataclass(frozen=True)
class RecordingHeader:
    """What each file of a recording says about its game."""

    game: str
    spec: GameSpec
    reward_lag: int
    # The profile's files by the names it gives them, which are never used as paths.
    # With one, frames are whole windows; without, of `spec.frame_shape`.
    profile: dict[str, bytes] | None

    def conflict(self, other: "RecordingHeader") -> str | None:
        """Why `other` cannot be part of the same recording. An edited profile is no reason."""
        if other.game != self.game:
            return f"it is of {other.game}, not {self.game}"
        if (other.profile is None) != (self.profile is None):
            return "only one of them holds whole windows"
        return self.spec.mismatch(other.spec)


class Place(NamedTuple):
    """Where a tick belongs. It follows another only with the same take and the next number."""

    take: str  # one for each Recorder
    number: int  # counts dropped ticks too


class FileWriter:
    """A writer of one file of a recording."""

    def __init__(self, file: BinaryIO, header: RecordingHeader, take: str) -> None:
        self._encoder = FrameEncoder(is_window=header.profile is not None)
        self._messages = 0
        # Messages have no index: a frame can only be decoded after those before it.
        self._mcap = Writer(file, index_types=IndexType.ALL ^ IndexType.MESSAGE)
        self._mcap.start(profile=FORMAT)
        files = header.profile or {}
        content = to_json(
            {
                "game": header.game,
                "spec": header.spec.to_json(),
                "reward_lag": header.reward_lag,
                "profile": None if header.profile is None else {name: zlib.crc32(files[name]) for name in files},
                "take": take,
            }
        )
        self._mcap.add_metadata(FORMAT, {"version": str(VERSION), "content": content, "crc32": _checksum(content)})
        for name, data in files.items():
            self._mcap.add_attachment(0, 0, name, "application/octet-stream", data)
        self._mcap.register_channel("ticks", "json", 0)
        self._mcap.register_channel("frames", "screenbot-spans", 0)

    def add(self, number: int, tick: Tick) -> int:
        """Returns about how many bytes that adds to the file, at most."""
        fields = {name: getattr(tick, name) for name in _PLAIN_FIELDS}
        fields |= {"number": number, "shape": tick.frame.shape, "dtype": tick.frame.dtype.str}
        if tick.action is not None:
            fields |= {"action": tick.action, "action_dtype": tick.action.dtype.str}
        if tick.hidden:
            fields["hidden"] = tick.hidden
        text, frame, now = to_json(fields).encode(), self._encoder.encode(tick.frame), time.time_ns()
        for channel, data in ((_TICKS, text), (_FRAMES, frame)):
            self._mcap.add_message(channel, now, data, now, sequence=self._messages)
            self._messages += 1
        return len(text) + len(frame)

    def flush(self) -> None:
        self._mcap.flush()

    def finish(self) -> None:
        self._mcap.finish()


def read_header(path: Path) -> RecordingHeader | None:
    """None when the file was cut before its header was whole."""
    with _records(path) as records:
        return _read_start(path, records)[0]
    return None


def read_ticks(path: Path) -> Iterator[tuple[Place, Tick]]:
    with _records(path) as records:
        _, take = _read_start(path, records)
        decoder, fields, messages, counted = FrameDecoder(), None, 0, False
        for record in records:
            if isinstance(record, Statistics) and not (counted := record.message_count == messages):
                raise ValueError("a chunk is missing")
            if isinstance(record, Footer) and not counted:  # a wrong length can skip the count too
                raise ValueError("a chunk is missing")
            if not isinstance(record, Message):
                continue
            if record.sequence != messages:  # later frames would decode wrongly
                raise ValueError("a chunk is missing")
            messages += 1
            if record.channel_id == _TICKS:
                fields = json.loads(record.data)
            elif fields:
                frame = decoder.decode(record.data, fields["shape"], _number_type(fields["dtype"]))
                action = (
                    np.array(fields["action"], _number_type(fields["action_dtype"])) if "action" in fields else None
                )
                plain = {name: fields[name] for name in _PLAIN_FIELDS}
                plain["hidden"] = tuple(fields.get("hidden", ()))
                yield Place(take, fields["number"]), Tick(frame=frame, action=action, **plain)


def _read_start(path: Path, records: Iterator[McapRecord]) -> tuple[RecordingHeader, str]:
    first = next(records)
    if not isinstance(first, Header) or first.profile != FORMAT:
        raise _foreign(path)
    metadata = cast(Metadata, next(records)).metadata
    check_version(path, int(metadata["version"]), VERSION)
    if _checksum(metadata["content"]) != metadata["crc32"]:
        raise ValueError("wrong checksum")
    content = json.loads(metadata["content"])
    files = {}
    for name, checksum in (content["profile"] or {}).items():
        files[name] = cast(Attachment, next(records)).data
        if zlib.crc32(files[name]) != checksum:
            raise ValueError("wrong checksum")
    profile = None if content["profile"] is None else files
    try:
        header = RecordingHeader(content["game"], GameSpec.from_json(content["spec"]), content["reward_lag"], profile)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    return header, content["take"]


class _Cut(Exception):
    """The file ends inside a record."""


class _WholeReads:
    """The MCAP reader would take a short read for a whole one."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._left = file.seek(0, os.SEEK_END)
        file.seek(max(0, self._left - len(MCAP0_MAGIC)))
        self.finished = self._left > len(MCAP0_MAGIC) and file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC
        file.seek(0)

    def read(self, size: int) -> bytes:
        if size > self._left:
            raise _Cut
        self._left -= size
        return self._file.read(size)


@contextmanager
def _records(path: Path) -> Iterator[Iterator[McapRecord]]:
    """A cut ends the block quietly, and damage becomes a UserError."""
    damaged = UserError(f"{path} is damaged. Move it away to use the recording's other files.")
    try:
        with path.open("rb") as file:
            if not MCAP0_MAGIC.startswith(file.read(len(MCAP0_MAGIC))):
                raise _foreign(path)
            source = _WholeReads(file)
            yield StreamReader(cast(BinaryIO, source), validate_crcs=True).records
    except _Cut:
        if source.finished:  # it has its proper end, so a length was wrong
            raise damaged from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    except (McapError, ZstdError, struct.error, MemoryError, *_MISSHAPEN) as error:
        raise damaged from error


def _foreign(path: Path) -> UserError:
    return UserError(f"{path} is not a screenbot recording. Give what --record or `screenbot record` wrote.")


def _number_type(code: str) -> np.dtype[Any]:
    if (dtype := np.dtype(code)).kind not in "biuf":
        raise ValueError("not a type of number")
    return dtype


def _checksum(content: str) -> str:
    return f"{zlib.crc32(content.encode()):08x}"
