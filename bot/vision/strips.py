"""Finding the line of text in a rectangle, and setting it upright."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from bot.core.pixels import Image
from bot.vision.ink import Ink, possible_inks

MIN_HEIGHT = 5
_MOST_SPECKS = 60  # in one crop; the slanting strokes of a thin font make fewer


@dataclass(frozen=True)
class Strip:
    """The rows of a crop that the digits stand in, their colour, and how far they lean."""

    ink: Ink
    top: int
    bottom: int
    slant: float = 0.0
    above: int = 0  # rows of margin
    below: int = 0

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def room(self) -> int:
        return 2 * self.height

    def rows(self, crop: np.ndarray) -> np.ndarray:
        return crop[max(0, self.top - self.above) : self.bottom + self.below]

    def upright(self, plane: np.ndarray) -> np.ndarray:
        """A plane of `rows`, with its lean taken out and with blank `room` at both ends."""
        middle = min(self.top, self.above) + self.height / 2
        move = np.array([[1, self.slant, self.room - self.slant * middle], [0, 1, max(0, self.above - self.top)]])
        return cv2.warpAffine(plane, move, (plane.shape[1] + 2 * self.room, self.above + self.height + self.below))

    def __call__(self, crop: Image) -> np.ndarray:
        return self.upright(self.ink(self.rows(crop)))


def possible_strips(crops: Sequence[Image]) -> Iterator[Strip]:
    for ink in possible_inks(crops):
        masks = np.stack([ink(crop) > 0.5 for crop in crops])
        if not masks.any(axis=(1, 2)).all() or all(map(_is_speckled, masks)):
            continue
        for top, bottom in _possible_rows(masks):
            band = masks[:, top:bottom]
            if band.mean() < 0.7 and band.any(axis=(1, 2)).all():
                strip = Strip(ink, top, bottom)
                yield strip
                if slant := _slant(strip, np.hstack(list(masks)).astype(np.float32)):
                    yield replace(strip, slant=slant)


def _is_speckled(mask: np.ndarray) -> bool:
    """Whether much of the ink is lone pixels. That is a dithered background, in which any digit can be imagined."""
    areas = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)[2][1:, cv2.CC_STAT_AREA]
    return bool((areas == 1).sum() > max(_MOST_SPECKS, 0.3 * areas.sum()))


def _possible_rows(masks: np.ndarray) -> list[tuple[int, int]]:
    """Rows that many patches of ink span exactly, and, for digits made of pieces, the rows that hold changing ink."""
    changing = masks & ~masks.all(axis=0)
    votes: Counter[tuple[int, int]] = Counter()
    for mask, change in zip(masks, changing, strict=True):
        _, patches, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        changed = np.bincount(patches[change], minlength=len(stats))
        for index in np.flatnonzero(stats[1:, 3] >= MIN_HEIGHT) + 1:
            _, top, width, height, area = stats[index].tolist()
            votes[top, top + height] += min(width, 4 * height) * (1 + 6 * changed[index] / area)
    found: list[tuple[int, int]] = []
    while votes and len(found) < 2:
        spans, weights = np.array(list(votes)), np.array(list(votes.values()))
        near = np.abs(spans[:, None] - spans).max(axis=2) <= np.maximum(1, (spans[:, 1:] - spans[:, :1]) // 10)
        best = int((near @ weights + weights).argmax())
        found.append((int(spans[best, 0]), int(spans[best, 1])))
        for top, bottom in spans[near[best]].tolist():
            del votes[top, bottom]
    profile = (changing if changing.any() else masks).sum(axis=(0, 2))
    inked = np.flatnonzero(profile > 0.15 * profile.max())
    lines = np.split(inked, np.flatnonzero(np.diff(inked) > max(2, len(inked) // 4)) + 1)
    line = max(lines, key=lambda rows: profile[rows].sum())
    span = (int(line[0]), int(line[-1]) + 1)
    return found + [span] * (span[1] - span[0] >= MIN_HEIGHT and span not in found)


def _slant(strip: Strip, mask: np.ndarray) -> float:
    """The lean at which ink gathers into the fewest columns."""

    def gathering(slant: float) -> float:
        columns = replace(strip, slant=slant).upright(strip.rows(mask)).sum(axis=0)
        # Slanting blurs, so every candidate is blurred, or upright would always win.
        columns = np.convolve(columns, [0.2, 0.6, 0.2])
        return -float(np.sqrt(np.abs(columns)).sum())

    return max((0.0, 0.12, 0.18, 0.24, 0.3, 0.38, 0.48, -0.2), key=gathering)
