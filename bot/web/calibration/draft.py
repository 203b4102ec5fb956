"""The profile being edited. Each good change is saved at once; a bad one changes nothing."""

import hashlib
import re
import shutil
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from bot.core.errors import UserError
from bot.core.options import parse_options
from bot.core.pixels import Image
from bot.core.shipped import SHIPPED_PROFILES
from bot.core.text import MAX_TEXT_BYTES, read_text
from bot.envs.profile import Profile, Reader
from bot.envs.profile_files import LOCAL_PROFILES, PROFILE_FILE, find_file
from bot.envs.profile_format import FORMAT, ProfileFile, ReaderTable
from bot.store.files import discard, write_whole
from bot.vision.images import encode_png
from bot.web.calibration.toml_edits import Change, edit_toml

_NO_ACTIONS_YET: dict[str, Any] = {"actions": {"none": {"keys": [[]]}}}
_MOST_UNDOS = 200


def profile_to_edit(game: str, notify: Callable[[str], None]) -> Path:
    """The game.toml that GAME means, which need not exist. A shipped profile is copied first."""
    given = Path(game).expanduser()
    if re.match(r"[A-Za-z]{2,}:|\s*$", game) and not (game and given.exists()):
        raise UserError(f"{game!r} cannot name a profile. Give a folder, or a name such as my-game.")
    if given.suffix.lower() == ".toml":
        return given
    if re.search(r"[/\\]|^\.+$", game) or find_file(given, PROFILE_FILE).is_file():
        if given.is_file():
            raise UserError(f"{given} is a file. Give a folder for the profile, or a name such as my-game.")
        return find_file(given, PROFILE_FILE)
    folder, shipped = find_file(LOCAL_PROFILES, game), find_file(SHIPPED_PROFILES, game)
    if not folder.exists() and (shipped / PROFILE_FILE).is_file():
        try:
            shutil.copytree(shipped, folder)
        except OSError as error:
            raise UserError(f"{folder} cannot be written. Run this in a folder of your own.") from error
        notify(f"Copied the shipped profile to {folder}, where you can change it.")
    return find_file(folder, PROFILE_FILE)


class _Revision(Profile):
    """Keeps the readers that an edit has left alone, since learning one can take seconds."""

    def __init__(self, earlier: Profile | None, *arguments: Any) -> None:
        self._earlier = earlier
        super().__init__(*arguments)
        self._earlier = None

    def _learn_reader(self, name: str, table: ReaderTable) -> Reader:
        earlier = self._earlier
        unchanged = earlier and earlier.size == self.size and earlier.tables.readers.get(name) == table
        if earlier and unchanged and all(earlier.files[image] == self.files[image] for image in table.samples):
            return earlier.readers[name]
        return super()._learn_reader(name, table)


class Draft:
    """`profile` is None until a window is named, and while the file has a `problem`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = ""
        self.values: dict[str, Any] = {}
        self.profile: Profile | None = None
        self.problem: str | None = None
        self._earlier: list[str] = []
        self._new_images: dict[str, bytes] = {}  # on disk only while the profile names them
        self.refresh()

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def refresh(self) -> None:
        """Take up what an editor has done to the file."""
        text = read_text(self.path) if self.path.exists() else self.text
        if text == self.text:
            return
        self.text = text
        try:
            self.values, self.profile = self._build(text)
            self.problem = None
        except UserError as error:
            self.values, self.profile, self.problem = {}, None, str(error)

    def add_image(self, owner: str, crop: Image) -> str:
        """The name under which a change may now use it. It follows the content, so nothing is overwritten."""
        data = encode_png(crop)
        name = f"samples/{re.sub(r'[^a-z0-9_]', '_', owner.lower())}-{hashlib.sha256(data).hexdigest()[:6]}.png"
        if not (self.path.parent / name).exists():
            self._new_images[name] = data
        return name

    def require_sound(self) -> None:
        self.refresh()
        if self.problem:
            raise UserError(f"Put the file right first. {self.problem}")

    def change(self, changes: Iterable[Change], first_screen: str | None = None) -> None:
        self.require_sound()
        try:
            text = edit_toml(self.text if self.values else f"format = {FORMAT}\n{self.text}", changes, first_screen)
        except (TOMLKitError, TypeError, LookupError, AttributeError, ValueError) as error:
            raise UserError(f"{self.path.name} cannot take that change: {error}") from error
        self.replace(text)

    def replace(self, text: str) -> None:
        if text != self.text:
            before = self.text
            self._save(text)
            if before and not self.problem:
                self._earlier = [*self._earlier[-_MOST_UNDOS:], before]
            self.problem = None

    def undo(self) -> None:
        if self._earlier:
            self._save(self._earlier[-1])
            self._earlier.pop()
            self.problem = None

    def _save(self, text: str) -> None:
        if len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
            raise UserError(f"{self.path.name} would be over the limit of 1 MiB.")
        values, profile = self._build(text)
        if profile is None:
            raise UserError(f"{self.path.name} would be empty, so it was not saved.")
        used = self._new_images.keys() & profile.files.keys()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            for name in used:
                if not (path := self.path.parent / name).exists():
                    path.parent.mkdir(exist_ok=True)
                    write_whole(path, self._new_images[name])
            crlf = self.path.exists() and b"\r\n" in self.path.read_bytes()
            write_whole(self.path.resolve(), text.replace("\n", "\r\n" if crlf else "\n").encode(errors="replace"))
        except OSError as error:
            raise UserError(f"{self.path} cannot be written: {error.strerror}.") from error
        for name in self._new_images.keys() - used:
            discard(self.path.parent / name)
        self.text, self.values, self.profile = text, values, profile

    def _build(self, text: str) -> tuple[dict[str, Any], Profile | None]:
        source = self.path.name
        try:
            values = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise UserError(f"{source} is not valid TOML: {error}.") from error
        if not values:
            return values, None
        tables = parse_options(ProfileFile, values if values.get("actions") else values | _NO_ACTIONS_YET, source)
        images = [image for table in tables.readers.values() for image in table.samples]
        images += [image for table in tables.screens.values() for image in table.images]
        files = {PROFILE_FILE: text.encode(errors="replace")} | {name: self._image(name) for name in images}
        return values, _Revision(self.profile, tables, files, source, self.path.parent.resolve())

    def _image(self, name: str) -> bytes:
        try:
            return self._new_images.get(name) or find_file(self.path.parent, name).read_bytes()
        except (OSError, ValueError) as error:
            raise UserError(f"{self.path.name}: {name} cannot be read. Paths are relative to the profile.") from error
