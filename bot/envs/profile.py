"""A game's profile, ready to read frames."""

import re
from collections.abc import Callable, Mapping
from itertools import permutations
from pathlib import Path
from typing import Any, Protocol

from bot.core.errors import UserError
from bot.core.letterbox import has_shape, picture_in
from bot.core.pixels import Image, Rect
from bot.core.spec import ChoiceHead, GameSpec, Head, PointerHead
from bot.core.tick import Readings
from bot.envs.profile_format import PLAYING, SCORE, ActionTable, ProfileFile, ReaderTable
from bot.vision.bars import BarReader
from bot.vision.counts import CountReader
from bot.vision.images import decode_image, resize
from bot.vision.numbers import NumberReader
from bot.vision.samples import SampleError
from bot.vision.screens import ScreenMatcher
from bot.vision.view import View

Size = tuple[int, int]


class Reader(Protocol):
    """Whatever reads a value from a crop of the frame."""

    def read(self, crop: Image) -> float | None: ...


_READERS: dict[str, Callable[[Any], Reader]] = {"number": NumberReader, "count": CountReader, "bar": BarReader}


class Profile:
    """A game's tables, readers and screens.

    `files` holds game.toml and the images by the names it gives them, so that a profile can travel. `folder` is None
    for one that has travelled, whose code must not be run.
    """

    def __init__(self, tables: ProfileFile, files: Mapping[str, bytes], source: str, folder: Path | None) -> None:
        self.tables = tables
        self.files = dict(files)
        self.source = source
        self.folder = folder
        region = tables.window.region
        self.size: Size | None = tables.window.size or ((region.width, region.height) if region else None)
        if self.size:
            self.check_fits(self.size)
        self.readers = {name: self._learn_reader(name, table) for name, table in tables.readers.items()}
        self._share_glyphs()
        self._matchers = {
            name: ScreenMatcher(
                [self.sample_crop(image, table.rect, f"screens.{name}.images") for image in table.images]
            )
            for name, table in sorted(tables.screens.items(), key=lambda item: item[0] == PLAYING)
        }
        self._loose_screens = [name for name in self._matchers if name == PLAYING or not self._resembles_play(name)]

    @property
    def gives_reward(self) -> bool:
        return any(term.weight for term in self.tables.reward) if self.tables.reward else SCORE in self.readers

    def check_fits(self, size: Size) -> None:
        for key, rect in self.tables.rectangles().items():
            if not rect.fits(*size):
                raise UserError(
                    f"{self.source}: {key}: {list(rect)} reaches outside the {size[0]}x{size[1]} window. "
                    "A rectangle is [x, y, width, height], from the window's top left corner."
                )

    def fit(self, image: Image, name: str) -> Image:
        """A screenshot at the size that the rectangles were drawn at."""
        if self.size:
            return resize(picture_in(image, self.size).cut(image), self.size)
        try:
            self.check_fits((image.shape[1], image.shape[0]))
        except UserError as error:
            raise UserError(f"{name}: {error}") from error
        return image

    def screen_of(self, frame: Image) -> str | None:
        """An exact match comes before a loose one, except that `playing` may show beside any other screen."""
        crops = {name: self.tables.screens[name].rect.cut(frame) for name in self._matchers}
        exact = next((name for name, crop in crops.items() if self._matchers[name].matches_exactly(crop)), None)
        if exact not in (None, PLAYING):
            return exact
        loose = (name for name in self._loose_screens if name != exact)
        return next((name for name in loose if self._matchers[name].matches_loosely(crops[name])), exact)

    def read(self, frame: Image) -> Readings:
        return {name: reader.read(self.tables.readers[name].rect.cut(frame)) for name, reader in self.readers.items()}

    def doubtful_samples(self, name: str) -> list[str]:
        """The files of a reader's samples that it reads only because they are labelled."""
        files = list(self.tables.readers[name].samples)
        return [files[index] for index in getattr(self.readers[name], "doubtful_samples", []) if index < len(files)]

    def wanted_digits(self, name: str) -> str:
        """The digits that a reader needs samples of. A count of one digit, such as lives, needs no higher ones."""
        labels = self.tables.readers[name].samples.values()
        is_small = name != SCORE and all(re.fullmatch(r"\D*0*\d\D*", str(label)) for label in labels)
        missing = getattr(self.readers[name], "missing_digits", "")
        highest = max(re.findall(r"\d", "".join(map(str, labels))), default="9") if is_small else "9"
        return "".join(digit for digit in missing if digit <= highest)

    def view(self, size: Size) -> View:
        table = self.tables.view
        return View(table.crop or Rect(0, 0, *size), table.size, table.color, table.rotate)

    def game_spec(self, size: Size | None = None) -> GameSpec:
        """Until the window's size is known, a pointer's area is taken to be the whole view."""
        view = self.tables.view
        size = size or self.size
        crop = view.crop or (Rect(0, 0, *size) if size else None)
        heads = tuple(self._head(name, table, crop) for name, table in self.tables.actions.items())
        return GameSpec((3 if view.color else 1, view.size[1], view.size[0]), view.stack, heads)

    def _head(self, name: str, table: ActionTable, crop: Rect | None) -> Head:
        if table.keys:
            return ChoiceHead(name, tuple("+".join(choice) or "none" for choice in table.keys))
        if table.point is None:
            return ChoiceHead(name, tuple(f"{dx},{dy}" for dx, dy in table.nudge or []))
        x, y, width, height = table.point
        crop = crop or table.point
        area = ((x - crop.x) / crop.width, (y - crop.y) / crop.height, width / crop.width, height / crop.height)
        return PointerHead(name, *table.grid, area, self.tables.view.rotate)

    def _learn_reader(self, name: str, table: ReaderTable) -> Reader:
        key = f"readers.{name}.samples"
        samples = [(self.sample_crop(image, table.rect, key), label) for image, label in table.samples.items()]
        try:
            return _READERS[table.kind](samples)
        except SampleError as error:
            raise UserError(f"{self.source}: {key}: {list(table.samples)[error.index]}: {error}") from error
        except UserError as error:
            raise UserError(f"{self.source}: {key}: {error}") from error

    def _share_glyphs(self) -> None:
        for name, other_name in permutations(self.readers, 2):
            reader, other = self.readers[name], self.readers[other_name]
            if isinstance(reader, NumberReader) and isinstance(other, NumberReader):
                self.readers[name] = reader.sharing_glyphs(other)

    def _resembles_play(self, name: str) -> bool:
        """Whether a picture of play matches the screen loosely, as it does if the screen only dims the display."""
        rect, playing = self.tables.screens[name].rect, self.tables.screens.get(PLAYING)
        pictures = [(file, table.rect) for table in self.tables.readers.values() for file in list(table.samples)[:2]]
        pictures += [(file, playing.rect) for file in playing.images] if playing else []
        for file, place in pictures:
            image = self._sample(file, file)
            x, y = place[:2] if image.shape[1::-1] == place[2:] else (0, 0)
            part, matcher = rect._replace(x=rect.x - x, y=rect.y - y), self._matchers[name]
            crop = part.cut(image)
            if part.fits(*image.shape[1::-1]) and not matcher.matches_exactly(crop) and matcher.matches_loosely(crop):
                return True
        return False

    def _sample(self, name: str, label: str) -> Image:
        """One of the profile's images. A screenshot from a display that is scaled up comes at the window's size."""
        image = decode_image(self.files.get(name, b""), label)
        is_enlarged = self.size and image.shape[1] > self.size[0] and has_shape(image, self.size)
        return resize(image, self.size) if self.size and is_enlarged else image

    def sample_crop(self, name: str, rect: Rect, key: str) -> Image:
        image = self._sample(name, f"{self.source}: {key}: {name}")
        size = (image.shape[1], image.shape[0])
        if size == (rect.width, rect.height):
            return image
        if rect.fits(*size) and self.size in (None, size):
            return rect.cut(image)
        raise UserError(
            f"{self.source}: {key}: {name} is {size[0]}x{size[1]}, which is neither the rectangle "
            f"({rect.width}x{rect.height}) nor a whole window that holds it, without its title bar."
        )
