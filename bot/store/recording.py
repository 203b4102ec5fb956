"""Reading a recording, as a stream."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bot.core.errors import UserError
from bot.core.tick import Tick
from bot.store.recording_format import Place, RecordingHeader, read_header, read_ticks


class Recording:
    """A folder of .mcap files, or one such file. Where the profile was edited, `header` is the newest."""

    def __init__(self, path: Path) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise UserError(f"{self.path} does not exist. Give a recording's folder, or one of its .mcap files.")
        self._files = recording_files(self.path) if self.path.is_dir() else [self.path]
        if not self._files:
            raise UserError(f"{self.path} holds no recording: it has no .mcap files.")
        newest: RecordingHeader | None = None
        for file in reversed(self._files):
            header = read_header(file)
            newest = newest or header
            if newest and header and (conflict := newest.conflict(header)):
                raise UserError(f"{file} does not belong with the files after it: {conflict}. Move it away.")
        if newest is None:
            raise UserError(f"{self._files[0]} is cut off before its first frame, so there is nothing to read.")
        self.header = newest

    def ticks(self) -> Iterator[Tick]:
        """Each frame is a new array. The first tick after a gap of any kind has the cue "reset"."""
        expected: Place | None = None
        for file in self._files:
            if not file.exists():  # a recorder that is still running has deleted it for its quota
                continue
            for place, tick in read_ticks(file):
                follows = place == expected if expected else place.number == 0
                yield tick if follows else replace(tick, cue="reset")
                expected = Place(place.take, place.number + 1)


def recording_files(folder: Path) -> list[Path]:
    """In natural order, without the hidden twins that macOS leaves on other systems' disks."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() == ".mcap" and path.name[0] != "."]
    except OSError as error:
        raise UserError(f"{folder} cannot be read: {error.strerror}.") from error
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower()))
