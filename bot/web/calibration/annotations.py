"""Adding readers and screens to a draft, with the rewards that usually go with them."""

import re
from typing import Any

from bot.core.errors import UserError
from bot.core.pixels import Image, Rect
from bot.envs.profile import Profile
from bot.envs.profile_format import PLAYING, SCORE
from bot.vision.images import decode_image
from bot.web.calibration.draft import Draft
from bot.web.calibration.history import KeptFrame
from bot.web.calibration.toml_edits import Change

END_TERM = {"end": True, "weight": -1.0}


def reader_term(name: str) -> dict[str, Any]:
    return {"reader": name, "weight": 1.0, "clip": 1.0}


class WouldLosePictures(UserError):
    """A change that the person must confirm, because the profile would stop using some of their pictures."""


class Annotations:
    """The readers and screens of a draft, as a person draws and labels them."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._origins: dict[str, KeptFrame] = {}  # the whole picture behind each new crop, for when its box is moved
        self.unlabelled: dict[str, tuple[str, Rect]] = {}  # the kind and place of readers that have no sample yet

    @property
    def profile(self) -> Profile:
        if self.draft.profile is None:
            raise UserError(self.draft.problem or "Choose the game first.")
        return self.draft.profile

    def reader_places(self) -> dict[str, tuple[str, Rect]]:
        readers = self.draft.profile.tables.readers if self.draft.profile else {}
        return {name: (table.kind, table.rect) for name, table in readers.items()} | self.unlabelled

    def crop_of(self, image: str, rect: Rect) -> Image:
        return self.profile.sample_crop(image, rect, "samples")

    def place_reader(self, name: str, kind: str, rect: Rect, confirmed: bool = False) -> None:
        """Samples are cut anew where that is possible. Otherwise the old box stays until the new one has a label."""
        table = self.profile.tables.readers.get(name)
        samples = {}
        for image, label in table.samples.items() if table and table.kind == kind else ():
            if (moved := self._cut_again(name, image, table.rect, rect)) is not None:  # type: ignore[union-attr]
                samples[moved] = label
        if table and len(samples) < len(table.samples) and not confirmed:
            raise WouldLosePictures(
                f"{len(table.samples) - len(samples)} of the {len(table.samples)} labels of {name} were saved with "
                "nothing around them, so they cannot fill the new box. You would have to label anew."
            )
        if samples:
            self.draft.change([(["readers", name, "rect"], rect), (["readers", name, "samples"], samples)])
            self.unlabelled = {other: place for other, place in self.unlabelled.items() if other != name}
        else:
            self.unlabelled = self.unlabelled | {name: (kind, rect)}

    def label(self, name: str, kept: KeptFrame, text: str) -> None:
        if name not in self.reader_places():
            raise UserError(f"Draw the box for {name} first.")
        kind, rect = self.reader_places()[name]
        label, image = _parse_label(kind, text.strip()), self.cut(name, kept, rect)
        changes: list[Change] = [(["readers", name, "samples", image], label)]
        if name in self.unlabelled:
            table = {"kind": kind, "rect": rect, "samples": {image: label}}
            changes = [(["readers", name, key], value) for key, value in table.items()]
            if name not in self.profile.tables.readers:
                changes += self._rewarding(reader_term(name))
                if name == SCORE and "ends_on_score_reset" not in self.draft.values.get("episode", {}):
                    changes.append((["episode", "ends_on_score_reset"], True))
        try:
            self.draft.change(changes)
        except UserError as error:  # the page shows the picture, so its file's name would only confuse
            raise UserError(str(error).rpartition(f"{image}: ")[2]) from error
        self.unlabelled = {other: place for other, place in self.unlabelled.items() if other != name}

    def place_screen(self, name: str, rect: Rect, kept: KeptFrame, ends_episode: bool, confirmed: bool = False) -> None:
        crop = rect.cut(kept.image)[..., :3]
        if (crop == crop[0, 0]).all():
            raise UserError("That box is all one colour, which other screens may be too. Draw it around some words.")
        images = [self.cut(name, kept, rect)]
        changes: list[Change] = []
        if table := self.profile.tables.screens.get(name):
            images += filter(None, (self._cut_again(name, image, table.rect, rect) for image in table.images))
            # The new picture takes the place of one.
            if len(images) < len(table.images) and not confirmed:
                raise WouldLosePictures(f"The other pictures of {name} cannot fill the new box, and would be left out.")
        elif ends_episode:
            changes = [(["screens", name, "ends_episode"], True)]
            terms, screens = self.profile.tables.reward, self.profile.tables.screens
            if any(term.screen and screens[term.screen].ends_episode for term in terms):  # each ending has its own
                changes += self._rewarding({"screen": name, "weight": -1.0})
            elif not any(term.end for term in terms):
                changes += self._rewarding(END_TERM)
        changes[:0] = [(["screens", name, "rect"], rect), (["screens", name, "images"], list(dict.fromkeys(images)))]
        # A picture that another screen also matches is a special case of it, such as name entry over the title.
        special = self.profile.screen_of(kept.image) not in (None, name, PLAYING)
        self.draft.change(changes, first_screen=name if special else None)

    def add_example(self, name: str, kept: KeptFrame) -> None:
        if (table := self.profile.tables.screens.get(name)) is None:
            raise UserError(f"There is no screen called {name!r}.")
        images = dict.fromkeys([*table.images, self.cut(name, kept, table.rect)])
        self.draft.change([(["screens", name, "images"], list(images))])

    def remove(self, section: str, name: str) -> None:
        """A reader or a screen, and whatever refers to it."""
        if section == "readers" and name in self.unlabelled:
            self.unlabelled = {other: place for other, place in self.unlabelled.items() if other != name}
            return
        tables = self.profile.tables
        changes: list[Change] = [([section, name], None)]
        for index, term in reversed(list(enumerate(tables.reward))):
            if name == (term.reader if section == "readers" else term.screen):
                changes.append((["reward", index], None))
        if section == "readers":
            if tables.episode.end_when and tables.episode.end_when.reader == name:
                changes.append((["episode", "end_when"], None))
            if name == SCORE:
                changes.append((["episode", "ends_on_score_reset"], None))
        else:
            macros = {("screens", other, "do"): table.do for other, table in tables.screens.items() if other != name}
            for path, steps in [*macros.items(), (("episode", "restart"), tables.episode.restart)]:
                changes += [([*path, i], None) for i in reversed(range(len(steps))) if steps[i].wait_for == name]
        self.draft.change(changes)

    def _rewarding(self, term: dict[str, Any]) -> list[Change]:
        """The first term would switch off the reward that the score gives by default, so that is spelt out."""
        tables = self.profile.tables
        terms = [reader_term(SCORE), term] if not tables.reward and SCORE in tables.readers else [term]
        return [(["reward", len(tables.reward) + index], term) for index, term in enumerate(terms)]

    def cut(self, owner: str, kept: KeptFrame, rect: Rect) -> str:
        """The name of a new image of that part of the frame."""
        image = self.draft.add_image(owner, rect.cut(kept.image))
        self._origins[image] = kept
        return image

    def _cut_again(self, owner: str, image: str, old: Rect, new: Rect) -> str | None:
        if image in self._origins:
            return self.cut(owner, self._origins[image], new)
        if decode_image(self.profile.files[image], image).shape[:2] != (old.height, old.width):
            return image  # a whole-window screenshot serves any rectangle
        within = Rect(new.x - old.x, new.y - old.y, new.width, new.height)
        if within.fits(old.width, old.height):
            return self.draft.add_image(owner, within.cut(self.crop_of(image, old)))
        return None


def _parse_label(kind: str, text: str) -> int | float | str:
    if kind == "bar":
        if not re.fullmatch(r"\d{1,3}(\.\d+)?\s*%?", text) or float(text.rstrip("% ")) > 100:
            raise UserError("Type how full the bar is, from 0 to 100.")
        return round(float(text.rstrip("% ")) / 100, 3)
    if re.fullmatch(r"0|[1-9][0-9]{0,14}", text):
        return int(text)
    if kind == "count" or not re.search(r"[0-9]", text):
        raise UserError("Type how many there are." if kind == "count" else "Type the number as the game shows it.")
    return text
