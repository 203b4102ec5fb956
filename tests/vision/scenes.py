"""Scores to read: crops of four real games, and rendered ones. The benchmark uses them too."""

import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

from bot.vision.images import load_image, resize

GAMES = ("bugsquish", "madbomber", "xgalaga", "xjump")
_SCORES = Path(__file__).parent / "scores"
_TTF = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
FONTS = {
    "freesans": Path(pygame.__file__).parent / "freesansbold.ttf",
    **{
        name: _TTF / f"{name}.ttf"
        for name in (
            *("DejaVuSans", "DejaVuSans-BoldOblique", "DejaVuSansMono", "DejaVuSerif-Bold", "DejaVuSerif-Italic"),
            *("STIXGeneral", "STIXGeneralBolIta", "cmss10", "cmtt10"),
        )
    },
}
# Each hexadecimal pair is one row of a digit.
PIXEL_FONTS = {
    "3x5": "0705050507 0206020207 0701070407 0701070107 0505070101 0704070107 0704070507 "
    "0701010101 0705070507 0705070107",
    "5x7": "0e11131519110e 040c040404040e 0e11010204081f 1f02040201110e 02060a121f0202 1f101e0101110e 0608101e11110e "
    "1f010204080808 0e11110e11110e 0e11110f01020c",
    "segments": "0e11110011110e 00010100010100 0e01010e10100e 0e01010e01010e 0011110e010100 0e10100e01010e "
    "0e10100e11110e 0e010100010100 0e11110e11110e 0e11110e01010e",
}


@cache
def game_scores(game):
    labels = json.loads((_SCORES / "labels.json").read_text())[game]
    return list(zip(np.split(load_image(_SCORES / f"{game}.png"), len(labels)), labels, strict=True))


def covering(labels, rng):
    """The places of a few labels that between them show every digit that any label shows."""
    chosen, seen = [], set()
    for index in rng.permutation(len(labels)):
        if labels[index] is not None and (digits := set(filter(str.isdigit, str(labels[index])))) - seen:
            chosen.append(int(index))
            seen |= digits
    return chosen


@cache
def _glyph(font, size, char, smooth):
    """A character's coverage, two sizes high, and its advance."""
    if font in PIXEL_FONTS:
        rows = bytes.fromhex(PIXEL_FONTS[font].split()[int(char)])
        width = 3 if font == "3x5" else 5
        dots = np.unpackbits(np.frombuffer(rows, np.uint8)[:, None], axis=1)[:, -width:]
        scale = max(1, size // 9)
        dots = np.kron(dots, np.ones((scale, scale), np.float32))
        return np.pad(dots, ((size // 2, 2 * size - size // 2 - len(dots)), (size // 2, 0))), (width + 1) * scale
    face = PIL.ImageFont.truetype(str(FONTS[font]), size)
    picture = PIL.Image.new("L", (2 * size, 2 * size))
    draw = PIL.ImageDraw.Draw(picture)
    draw.fontmode = "L" if smooth else "1"
    draw.text((size // 2, round(1.35 * size)), char, 255, face, anchor="ls")
    return np.asarray(picture, np.float32) / 255, round(face.getlength(char))


@dataclass(frozen=True)
class Scene:
    font: str = "DejaVuSans"
    size: int = 20
    smooth: bool = True
    align: float = 0  # 0 left, 0.5 centre, 1 right
    spacing: int = 0
    proportional: bool = False
    form: str = "{}"  # or "clock"
    prefix: str = ""
    suffix: str = ""
    color: tuple = (255, 255, 255)
    back: tuple = (40, 20, 10)
    background: str = "plain"  # gradient, texture, moving
    effect: str = ""  # shadow, outline, shaded
    clutter: bool = False  # a frame, an icon and part of another line of text

    def text(self, value):
        return f"{value // 60}:{value % 60:02}" if self.form == "clock" else self.form.format(value)

    def _coverage(self, text):
        """The text's coverage in the rectangle, and each character's middle."""
        size = self.size
        width = size * (7 + len(self.prefix + self.suffix) * 2 // 3 + 2 * self.clutter)
        line, x, middles = np.zeros((2 * size, 3 * width), np.float32), width, []
        for char in text:
            glyph, advance = _glyph(self.font, size, char, self.smooth)
            left = x - size // 2
            if self.proportional and char.isdigit():
                columns = np.flatnonzero(glyph.max(axis=0) > 0.3)
                left, advance = x - columns[0], np.ptp(columns) + 2 + size // 16
            area = line[:, left : left + glyph.shape[1]]
            np.maximum(area, glyph, out=area)
            middles.append(x + advance // 2)
            x += advance + self.spacing
        edge = size // 3 + size * self.clutter
        start = width - edge - round(self.align * (width - 2 * edge - (x - width)))
        return line[:, start : start + width], [middle - start for middle in middles]

    def draw(self, value, rng, sprite="", scale=1.0, back=None):
        cover, middles = self._coverage(self.prefix + self.text(value) + self.suffix)
        size, (height, width) = self.size, cover.shape
        picture = np.zeros((height, width, 3), np.float32) + (back or self.back)
        if self.background == "gradient":
            picture += np.linspace(-40, 40, width)[:, None] + np.linspace(-15, 15, height)[:, None, None]
        elif self.background != "plain":
            shift = rng.integers(3 * width) if self.background == "moving" else 0
            picture += _texture(height, width)[:, shift : shift + width]

        def paint(amount, color):
            picture[:] += amount[..., None] * (np.asarray(color, np.float32) - picture)

        if sprite == "behind":
            _draw_sprite(picture, middles, size * 2 // 3, rng)
        thickness, dark = 1 + size // 24, (0, 0, 0) if sum(self.color) > 300 else (255, 255, 255)
        if self.effect == "shadow":
            paint(np.roll(cover, (thickness, thickness), (0, 1)), (128, 128, 128))
        elif self.effect == "outline":
            paint(cv2.dilate(cover, None, iterations=thickness), dark)
        shade = np.linspace(0, 1, height)[:, None, None] * [0, -160, 0] if self.effect == "shaded" else 0
        paint(cover, np.abs(np.add(self.color, shade)))
        if self.clutter:
            paint(
                np.roll(self._coverage("8307")[0], size + size // 5, 0) * (np.arange(height) > size)[:, None],
                self.color,
            )
            cv2.rectangle(picture, (0, 1), (width - 1, height + 5), self.color)
            cv2.circle(picture, (size // 3, size), size // 2, (30, 200, 240), -1)
        if sprite in ("small", "large"):
            _draw_sprite(picture, middles, size // 5 if sprite == "small" else size * 2 // 3, rng)
        image = np.dstack([picture.clip(0, 255), np.zeros((height, width))]).astype(np.uint8)
        return resize(resize(image, (round(width * scale), round(height * scale))), (width, height))


def _draw_sprite(picture, middles, radius, rng):
    """A blob or a box of any colour, sometimes with a second colour inside, on or beside one of the characters."""
    size = len(picture) // 2
    middle = np.array([rng.choice(middles), size]) + rng.integers([-size, -size // 2], [size + 1, size // 2])
    axes = rng.integers(1 + radius // 4, radius + 1, 2)
    for share in (1, 0.5)[: rng.integers(1, 3)]:
        color, half = rng.integers(0, 256, 3).tolist(), (axes * share).astype(int)
        if rng.random() < 0.7:
            cv2.ellipse(picture, middle.tolist(), half.tolist(), 0, 0, 360, color, -1)
        else:
            cv2.rectangle(picture, (middle - half).tolist(), (middle + half).tolist(), color, -1)


@cache
def _texture(height, width):
    rng = np.random.default_rng(0)
    blobs = cv2.resize(rng.normal(0, 22, (height // 6, width * 4 // 6, 3)), (4 * width, height))
    return blobs + rng.normal(0, 10, (height, 4 * width, 1))
