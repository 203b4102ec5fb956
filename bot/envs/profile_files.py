"""Finding a profile and reading it, from its folder or from inside a recording."""

import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from bot.core.errors import UserError, suggest
from bot.core.options import parse_options
from bot.core.shipped import SHIPPED_PROFILES
from bot.core.text import read_text
from bot.envs.profile import Profile
from bot.envs.profile_format import FORMAT, ProfileFile

PROFILE_FILE = "game.toml"
LOCAL_PROFILES = Path("calibration")


def find_file(folder: Path, name: str) -> Path:
    """Forgives what only Windows and macOS forgive: backslashes, letter case, and how accents are encoded."""
    path = folder
    for part in Path(name.replace("\\", "/")).parts:
        if not (path / part).exists() and path.is_dir():
            part = next((entry.name for entry in path.iterdir() if _folded(entry.name) == _folded(part)), part)
        path = path / part
    return path


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def find_profile(game: str) -> Path:
    """The game.toml of a folder, or of a name in ./calibration or among the shipped profiles."""
    given = Path(game).expanduser()
    if given.suffix.lower() == ".toml" and given.is_file():
        return given
    for folder in (given, find_file(LOCAL_PROFILES, game), find_file(SHIPPED_PROFILES, game)):
        if (path := find_file(folder, PROFILE_FILE)).is_file():
            return path
    if given.is_dir():
        raise UserError(f"{given} holds no {PROFILE_FILE}. `screenbot calibrate` makes one.")
    known = {path.parent.name for root in (LOCAL_PROFILES, SHIPPED_PROFILES) for path in root.glob(f"*/{PROFILE_FILE}")}
    raise UserError(
        f"There is no profile called {game!r}. {suggest(game, known)} `screenbot calibrate` makes a new one."
    )


def load_profile(path: Path, overrides: Mapping[str, Any] | None = None) -> Profile:
    """`overrides` replaces values by dotted key, as in `--set game.view.rate=30`."""
    values = _parse_toml(read_text(path), str(path))
    for key, value in (overrides or {}).items():
        _override(values, key, value)
    source = f"{path} with --set" if overrides else str(path)
    tables = parse_options(ProfileFile, values, source)
    images = {image: f"readers.{name}.samples" for name, table in tables.readers.items() for image in table.samples}
    images |= {image: f"screens.{name}.images" for name, table in tables.screens.items() for image in table.images}
    files = {PROFILE_FILE: tomlkit.dumps(values).encode()}
    for image, key in images.items():
        try:
            files[image] = find_file(path.parent, image).read_bytes()
        except OSError as error:
            raise UserError(
                f"{path}: {key}: {image} cannot be read: {error.strerror}. Paths are relative to the profile."
            ) from error
    return Profile(tables, files, source, path.parent.resolve())


def unpack_profile(files: Mapping[str, bytes], source: str, folder: Path | None = None) -> Profile:
    """The inverse of `Profile.files`."""
    values = _parse_toml(files.get(PROFILE_FILE, b"").decode(errors="replace"), source)
    return Profile(parse_options(ProfileFile, values, source), files, source, folder)


def _parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = " Write a Windows path with / or in 'single quotes'." if "\\" in text else ""
        raise UserError(f"{source} is not valid TOML: {error}.{hint}") from error
    if isinstance(values.get("format"), int) and values["format"] > FORMAT:
        raise UserError(
            f"{source} has format {values['format']}, and this screenbot reads {FORMAT}. Upgrade screenbot."
        )
    return values


def _override(values: dict[str, Any], dotted_key: str, value: Any) -> None:
    *tables, key = dotted_key.split(".")
    for table in tables:
        values = values.setdefault(table, {})
        if not isinstance(values, dict):
            raise UserError(f"--set game.{dotted_key}: {table} is not a table.")
    values[key] = value
