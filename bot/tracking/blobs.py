"""Connected patches of foreground, and what each looks like."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture
from bot.tracking.background import Foreground
from bot.tracking.table import APPEARANCE, COLUMNS, MAX_OBJECTS, POSITION, SIZE, Objects

_MOST_BLOBS = MAX_OBJECTS - 8  # which leaves room for those that are split
_COLOUR_UNIT = 56.0
PALETTE = 64


class Pixels(NamedTuple):
    """The foreground, pixel by pixel."""

    x: NDArray[np.int64]
    y: NDArray[np.int64]
    colours: NDArray[np.uint8]
    blobs: NDArray[np.int64]  # numbered from 0

    def palette_codes(self) -> NDArray[np.int64]:
        coarse = self.colours >> 6
        return (coarse[:, 0] << 4 | coarse[:, 1] << 2 | coarse[:, 2]).astype(np.int64)

    def palettes(self) -> NDArray[np.float32]:
        """For each blob, how many pixels it has of each colour."""
        size = (int(self.blobs.max(initial=-1)) + 1) * PALETTE
        counts = np.bincount(self.blobs * PALETTE + self.palette_codes(), minlength=size)
        return counts.reshape(-1, PALETTE).astype(np.float32)


def find_blobs(picture: Picture, foreground: Foreground) -> Pixels:
    """The connected components, by hysteresis thresholding. Those that stand out most come first."""
    places, labels, masses = foreground.places, foreground.components, foreground.masses()
    count, colours = len(masses), picture.reshape(-1, 3).take(places, 0)
    kept = np.argsort(-masses, kind="stable")[: np.count_nonzero(masses)]
    if len(kept) > _MOST_BLOBS:
        sums = np.column_stack([np.bincount(labels, channel, count) for channel in colours.T])
        kept = kept[_some_of_each_hue(sums[kept])]
    numbers = np.full(count, -1)
    numbers[kept] = np.arange(len(kept))
    blobs = numbers[labels]
    y, x = np.divmod(places[blobs >= 0], picture.shape[1])
    return Pixels(x, y, colours.compress(blobs >= 0, 0), blobs[blobs >= 0])


def _some_of_each_hue(colours: NDArray) -> NDArray[np.int64]:
    """Which of too many blobs to keep. Each hue gives one in turn, so that a crowd cannot push out a lone thing."""
    hues = np.rint(2 * colours / (colours.max(1, keepdims=True) + 1)) @ [9, 3, 1]
    order = np.argsort(hues, kind="stable")
    turns = np.empty(len(hues), np.int64)
    turns[order] = np.arange(len(hues)) - np.searchsorted(hues[order], hues[order])
    return np.sort(np.argsort(turns, kind="stable")[:_MOST_BLOBS])


def describe(pixels: Pixels, longest: float = np.inf) -> Objects:
    """A row for each blob, with its position, size and appearance. Those past the `longest` differ only by colour."""
    if not len(pixels.blobs):
        return np.zeros((0, COLUMNS), np.float32)
    order = np.argsort(pixels.blobs.astype(np.uint8), kind="stable")
    areas = np.bincount(pixels.blobs)
    starts = np.cumsum(areas) - areas
    places = np.stack([pixels.x[order], pixels.y[order]])
    low, high = np.minimum.reduceat(places, starts, 1).T, np.maximum.reduceat(places, starts, 1).T + 1
    colours = pixels.colours.take(order, 0).T.astype(np.float32, order="C") / _COLOUR_UNIT
    mean = np.add.reduceat(colours, starts, 1).T / areas[:, None]
    variance = np.add.reduceat(colours**2, starts, 1).T / areas[:, None] - mean**2
    rows = np.zeros((len(areas), COLUMNS), np.float32)
    rows[:, POSITION], rows[:, SIZE] = (low + high) / 2, high - low
    spread = np.sqrt(variance.mean(1).clip(0))
    is_long = (high - low).max(1) > longest
    sizes, areas = np.where(is_long[:, None], longest, high - low), np.where(is_long, longest**2, areas)
    rows[:, APPEARANCE] = np.column_stack([mean, spread, 1.2 * np.log(sizes + 2), 1.1 * np.log(areas + 4)])
    return rows
