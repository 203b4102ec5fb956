"""Telling what a game draws (digits, icons, a bar) from what lies behind it, by colour."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bot.core.pixels import Image

_SUM_OF_COLORS = np.array([[1, 1, 1, 0]], np.float32)
_LEVELS = 16  # of each channel, in a palette


def distance(image: Image, color: Sequence[float]) -> np.ndarray:
    """How far each pixel is from a colour."""
    difference = cv2.absdiff(image, (*color, 0.0)).astype(np.float32)  # type: ignore[call-overload]
    return np.sqrt(cv2.transform(difference * difference, _SUM_OF_COLORS))


def grow(mask: np.ndarray, by: int = 1) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), None, iterations=by).view(bool)  # type: ignore[call-overload]


@dataclass(frozen=True)
class Ink:
    """How much of each pixel is drawn on: 1 at the distance `full` from a colour, 0 at the distance `none`.

    With `full` beyond `none`, the colour is the background's, and all else is ink.
    """

    color: tuple[float, ...]
    full: float
    none: float

    def __call__(self, image: Image) -> np.ndarray:
        amount = (distance(image, self.color) - self.none) * (1 / (self.full - self.none))
        return np.minimum(np.maximum(amount, 0, out=amount), 1, out=amount)


def main_colors(crops: Sequence[Image], limit: int) -> list[tuple[float, ...]]:
    """The commonest colour, then others that are both common and unlike those already chosen."""
    pixels = np.concatenate([crop.reshape(-1, 4) for crop in crops])
    pixels = pixels[:: 1 + len(pixels) // 200_000]
    bins = color_bins(pixels[None])[0]
    counts = np.bincount(bins)
    used = np.flatnonzero(counts)
    means = np.stack([np.bincount(bins, pixels[:, channel])[used] for channel in range(3)], 1) / counts[used, None]
    # Thin anti-aliased strokes have few pixels of their true colour, so being common counts for little.
    weight = counts[used] ** 0.3
    chosen = [means[weight.argmax()]]
    nearest = np.linalg.norm(means - chosen[0], axis=1)
    while len(chosen) < limit and nearest.max() > 20:
        chosen.append(means[(weight * nearest * (nearest > 20)).argmax()])
        nearest = np.minimum(nearest, np.linalg.norm(means - chosen[-1], axis=1))
    return [tuple(color.round().tolist()) for color in chosen]


def possible_inks(crops: Sequence[Image]) -> list[Ink]:
    """Guesses, for a reader to try against its labels. Those that give the same picture come once."""
    colors = main_colors(crops, 8)
    guesses = [Ink(color, 0, reach) for reach in (180, 320, 90, 440, 36) for color in colors]
    guesses += [Ink(colors[0], reach, 0) for reach in (200, 80)]
    stack = np.concatenate(list(crops[:6]))
    inks: list[Ink] = []
    masks: list[np.ndarray] = []
    for ink in guesses:
        mask = ink(stack) > 0.5
        area = np.count_nonzero(mask)
        if area and all(np.count_nonzero(mask ^ other) > 0.04 * area for other in masks):
            inks.append(ink)
            masks.append(mask)
    return inks


def color_bins(image: Image) -> np.ndarray:
    """Each pixel's place in a palette."""
    weights = np.array([[_LEVELS**2, _LEVELS, 1, 0]], np.float32)
    return cv2.transform((image >> 4).astype(np.uint16), weights)


def palette(bins: np.ndarray) -> np.ndarray:
    """For each bin, whether it is one of these or next to one."""
    seen = np.zeros(_LEVELS**3, bool)
    seen[bins] = True
    cube = seen.reshape(_LEVELS, _LEVELS, _LEVELS)
    for axis in range(3):
        planes = cube.swapaxes(0, axis)
        before = planes.copy()
        planes[1:] |= before[:-1]
        planes[:-1] |= before[1:]
    return seen
