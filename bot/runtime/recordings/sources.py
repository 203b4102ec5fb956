"""What replay's SOURCE names: a recording, a folder of images or a video file."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bot.core.errors import UserError
from bot.core.tick import Tick
from bot.envs.games import Game
from bot.runtime.recordings.stream import RecordedStream, find_recordings, open_streams
from bot.vision.images import load_image
from bot.vision.videos import read_video

_IMAGES = (".png", ".jpg", ".jpeg", ".webp", ".bmp")


def open_source(path: Path, game: Game | None, notify: Callable[[str], None]) -> list[RecordedStream]:
    path = path.expanduser()
    if not path.exists():
        raise UserError(f"{path} does not exist. Give a recording, a folder of images or a video file.")
    if find_recordings(path) or path.suffix.lower() == ".mcap":
        return open_streams(path, game.profile, game.spec) if game else open_streams(path)
    if path.is_file() and path.suffix.lower() in _IMAGES:
        raise UserError(f"{path} is one image. Give its folder, or use `screenbot read`.")
    images = _image_files(path) if path.is_dir() else None
    if game is None:
        raise UserError(f"{path} is not a recording, so it has no profile inside. Name one with --game.")
    if game.profile is None:
        raise UserError(f"{game.name} is simulated, so it has no profile to read {path} with. Try window:NAME.")
    rate = game.profile.tables.view.rate
    ticks = partial(_image_ticks, images, rate) if images else partial(_video_ticks, path, rate, notify)
    height, width = next(ticks()).frame.shape[:2]
    return [
        RecordedStream(
            path, game.name, game.profile.game_spec(game.profile.size or (width, height)), game.profile, ticks
        )
    ]


def _image_files(folder: Path) -> list[Path]:
    """In natural order, without the hidden twins that macOS leaves on other systems' disks."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in _IMAGES and path.name[0] != "."]
    except OSError as error:
        raise UserError(f"{folder} cannot be read: {error.strerror}.") from error
    if not files:
        raise UserError(f"{folder} is empty of frames: it holds no recording and no PNG, JPEG, WebP or BMP images.")
    return sorted(files, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.stem.casefold()), path.name))


def _image_ticks(files: list[Path], rate: float) -> Iterator[Tick]:
    first_size = None
    for number, file in enumerate(files):
        frame = load_image(file)
        size = f"{frame.shape[1]}x{frame.shape[0]}"
        first_size = first_size or size
        if size != first_size:
            raise UserError(
                f"{file} is {size}, and {files[0].name} is {first_size}. "
                "The images must all be of one size: move the others out of the folder."
            )
        yield Tick(frame, number / rate, number / rate, "between")


def _video_ticks(path: Path, rate: float, notify: Callable[[str], None]) -> Iterator[Tick]:
    for seconds, frame in read_video(path, rate, notify):
        yield Tick(frame, seconds, seconds, "between")
