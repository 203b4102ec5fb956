"""Recognising a screen's words when they have drifted, pulsed or been drawn with other video settings."""

import math

import cv2
import numpy as np

from bot.core.pixels import Image
from bot.vision.ink import distance, grow, main_colors

_MAX_SHIFT = (12, 24)  # pixels down and across, and never over 40% of the height or 25% of the width
_SEARCH_PIXELS = 2000  # the shift is first sought in a copy of about this size
_MIN_CORRELATION = 0.4
_MIN_STROKES = 2.5  # in an average row
_GAINS = (0.4, 2.2)  # of the words' contrast with their background
_MAX_BACKGROUND_CHANGE = 60  # in any channel
_PROBES = 96  # in each group


class Lettering:
    """One example of a screen, as strokes on a background.

    The strokes are found by cross-correlation. Each of their colours may then stand out more or less than in the
    example, but must keep its hue and its shape. `is_usable` is false for a line, a corner or a plain patch, which
    would be found in too many places.
    """

    def __init__(self, example: Image) -> None:
        height, width = example.shape[:2]
        colors = main_colors([example], 4)
        nearest = np.argmin([distance(example, color) for color in colors], axis=0)
        parts = figure_parts(nearest, len(colors), np.ones((height, width), bool))
        figure = np.logical_or.reduce(parts) if parts else np.zeros((height, width), bool)
        self.is_usable = is_writing(figure, _MIN_STROKES)
        if not self.is_usable:
            return
        contrast = np.append(example[figure][:, :3].mean(axis=0) - colors[0], 0)
        self._projection = (contrast / (np.abs(contrast).sum() + 1e-3)).astype(np.float32)[None]
        self._scale = min(math.ceil(math.sqrt(height * width / _SEARCH_PIXELS)), max(1, min(height, width) // 8))
        self._reach = min(_MAX_SHIFT[0], int(0.4 * height)), min(_MAX_SHIFT[1], width // 4)
        self._template = self._small(example)
        # The background just around the strokes comes first. It tells them from a blot of their colour.
        groups = [grow(figure, 3) & (nearest == 0), *parts, nearest == 0]
        places = [spread_places(group, _PROBES) for group in groups]
        self._rows, self._columns = np.concatenate(places, axis=1)
        self._group = np.repeat(np.arange(len(groups)), [each.shape[1] for each in places])
        self._expected = _smoothed(example)[self._rows, self._columns, :3].astype(np.float32)
        self._background = np.array(colors[0], np.float32)

    def matches(self, crop: Image) -> bool:
        down, across = (reach // self._scale for reach in self._reach)
        padded = cv2.copyMakeBorder(self._small(crop), down, down, across, across, cv2.BORDER_CONSTANT)
        _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(padded, self._template, cv2.TM_CCORR))
        if best < _MIN_CORRELATION:
            return False
        return self._fits(*self._probed(_smoothed(crop), (y - down) * self._scale, (x - across) * self._scale))

    def _small(self, crop: Image) -> np.ndarray:
        """How far each part of the crop leans to the strokes' colour, with a mean of 0 and a norm of 1."""
        size = crop.shape[1] // self._scale, crop.shape[0] // self._scale
        whole = crop[: size[1] * self._scale, : size[0] * self._scale]
        plane = cv2.transform(
            cv2.resize(whole, size, interpolation=cv2.INTER_AREA).astype(np.float32), self._projection
        )
        plane = plane - np.float32(cv2.mean(plane)[0])
        return plane / np.float32(cv2.norm(plane) + 1e-3)

    def _probed(self, crop: Image, down: int, across: int) -> tuple[np.ndarray, np.ndarray]:
        """The probes' colours, and which probes are inside the crop, at the best shift near this one."""
        near = np.arange(-((self._scale + 1) // 2), (self._scale + 1) // 2 + 1) if self._scale > 1 else np.zeros(1, int)
        rows = self._rows + down + np.repeat(near, len(near))[:, None]
        columns = self._columns + across + np.tile(near, len(near))[:, None]
        inside = (rows >= 0) & (rows < crop.shape[0]) & (columns >= 0) & (columns < crop.shape[1])
        places = (rows * crop.shape[1] + columns) * inside
        found = crop.view(np.uint32).take(places)[..., None].view(np.uint8)[..., :3]
        pattern = self._expected - self._expected.mean(axis=0)
        centred = (found - found[len(found) // 2].mean(axis=0, dtype=np.float32)) * inside[..., None]
        best = int((centred.reshape(len(found), -1) @ pattern.ravel()).argmax())
        return found[best].astype(np.float32), inside[best]

    def _fits(self, found: np.ndarray, inside: np.ndarray) -> bool:
        last = self._group[-1]
        groups = [inside & (self._group == index) for index in range(last + 1)]
        if any(group.sum() <= 0.5 * (self._group == index).sum() for index, group in enumerate(groups)):
            return False
        change = np.median((found - self._expected)[groups[last]], axis=0)
        if np.abs(change).max() > _MAX_BACKGROUND_CHANGE:
            return False
        shown, expected = found - change - self._background, self._expected - self._background
        ratios = (shown * expected).sum(axis=1) / (np.square(expected).sum(axis=1) + 1)
        gains = [float(np.median(ratios[group])) for group in groups[1:last]]
        if not all(_GAINS[0] <= gain <= _GAINS[1] for gain in gains):
            return False
        contrast = np.mean(gains) * np.abs(expected[np.logical_or.reduce(groups[1:last])]).max(axis=1).mean()
        tolerance = np.clip(0.25 * contrast, 6, 36)
        for group, gain in zip(groups, [np.mean(gains), *gains, np.mean(gains)], strict=True):
            if (np.abs(shown[group] - gain * expected[group]).max(axis=1) <= tolerance).mean() < 0.75:
                return False
        return True


def is_writing(ink: np.ndarray, least_strokes: float) -> bool:
    """Whether the ink is several rows high, with so many strokes in an average row."""
    strokes = (ink[:, 1:] & ~ink[:, :-1]).sum(axis=1)[ink.any(axis=1)]
    return bool(len(strokes) >= 5 and strokes.mean() >= least_strokes)


def figure_parts(nearest: np.ndarray, colors: int, steady: np.ndarray) -> list[np.ndarray]:
    """The pixels of each main colour but the first, the background's. `nearest` is each pixel's colour."""
    figure = steady & (nearest != 0)
    parts = [steady & (nearest == index) for index in range(1, colors)]
    # A small patch of its own colour is more likely a passing sprite than the screen's mark.
    return [part for part in parts if part.sum() > 0.3 * figure.sum() or part.any(axis=0).mean() > 0.25]


def spread_places(mask: np.ndarray, limit: int) -> np.ndarray:
    """Rows and columns of some of the mask's pixels: evenly from left to right, but not in step with any pattern."""
    columns, rows = np.nonzero(mask.T)
    count = min(limit, len(rows))
    chosen = ((np.arange(count) + np.random.default_rng(0).random(count)) * len(rows) / max(1, count)).astype(int)
    return np.stack([rows[chosen], columns[chosen]])


def _smoothed(crop: Image) -> Image:
    """Without the fine detail that scan lines, filters and compression change."""
    return np.asarray(cv2.GaussianBlur(crop, (3, 3), 0))
