"""Fixtures: the things in the scenery, such as walls, platforms and prizes that have never moved."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.core.pixels import Picture
from bot.tracking.blobs import Pixels, describe
from bot.tracking.scenery import ALIKE_LEVELS, CODES, colour_codes
from bot.tracking.table import AGE, COLUMNS, FIXTURE_TRACKS, POSITION, SIZE, TRACK, VELOCITY, Objects

_MOST = 32
_EVERY = 6  # steps between two readings of the scenery
_MEMORY = 0.98  # per reading
_BACKDROP = 0.1  # of what lies behind moving things: the share that colours like it must have
_FAVOURED = 3  # times a colour's share of the picture: the most that its share of that counts for
_LEVELS = np.indices((16, 16, 16)).reshape(3, CODES)
_LONG, _SMALL = 0.1, 0.02  # of the picture's longer side
_RAGGED = 3  # pixels by which the rows of one box may differ
_FILLED = 0.4  # of its box
_AGE = 100
_SQUARE = np.ones((3, 3), np.uint8)

Mask = NDArray[np.uint8]


class Fixtures:
    """Cuts the scenery into boxes. The backdrop is left out: it has the colours that moving things usually cover."""

    def __init__(self) -> None:
        self._rows: Objects = np.zeros((0, COLUMNS), np.float32)
        self._covered = np.zeros(CODES, np.float32)
        self._contrast: Mask = np.zeros((0, 0), np.uint8)
        self._steps = self._last_number = 0

    def follow(self, scenery: Picture, moving: Pixels, shift: tuple[int, int]) -> Objects:
        """A row for each, those that stand out most first. `shift` is how far the scenery has just moved."""
        self._rows[:, POSITION] += shift
        if any(shift):
            places = self._rows[:, POSITION]
            self._rows = self._rows[((places >= 0) & (places < scenery.shape[1::-1])).all(1)]
        self._steps += 1
        if self._steps % _EVERY == 0 and len(moving.x):
            behind = np.bincount(colour_codes(scenery[moving.y, moving.x]), None, CODES)
            self._covered = _MEMORY * self._covered + behind.astype(np.float32) / len(moving.x)
            codes = colour_codes(scenery)
            last, self._contrast = self._contrast, self._contrasts(codes).take(codes)
            if not np.array_equal(self._contrast, last):
                self._rows = self._numbered(_rows(scenery, self._contrast))
        self._rows[:, VELOCITY] = shift
        return self._rows

    def _contrasts(self, codes: NDArray[np.uint16]) -> Mask:
        """Of each colour with the commonest in the backdrop. It is 0 for all of the backdrop's."""
        sample = codes[::3, ::3].ravel()
        shown = np.bincount(sample, None, CODES) / len(sample)
        # A prize is often covered too, but it takes up little of the picture.
        density: NDArray = np.minimum(self._covered / self._covered.sum(), _FAVOURED * shown).reshape(16, 16, 16)
        for _ in range(3):
            density = np.tensordot(density, ALIKE_LEVELS, (0, 0))
        distances = np.abs(_LEVELS - _LEVELS[:, self._covered.argmax(), None]).max(0)
        return np.asarray(distances**2 * (density.ravel() < _BACKDROP), np.uint8)

    def _numbered(self, rows: Objects) -> Objects:
        """One that is where it was keeps its number."""
        old = self._rows
        if len(old) and len(rows):
            apart = np.abs(rows[:, None, POSITION] - old[:, POSITION]) / np.maximum(old[:, SIZE] / 2, _RAGGED)
            apart = apart.max(2)
            same = (apart.min(1) < 1) & (apart.argmin(0)[apart.argmin(1)] == np.arange(len(rows)))
            rows[:, TRACK] = old[apart.argmin(1), TRACK] * same
        for row in np.flatnonzero(rows[:, TRACK] == 0):
            while -(number := self._last_number % FIXTURE_TRACKS + 1) in rows[:, TRACK]:
                self._last_number = number
            rows[row, TRACK], self._last_number = -number, number
        return rows


def _rows(scenery: Picture, contrast: Mask) -> Objects:
    """Long bars come first, so that what stands on a platform is not part of it."""
    mask = (contrast > 0).view(np.uint8)
    long, small = (int(share * max(mask.shape)) | 1 for share in (_LONG, _SMALL))
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _SQUARE)
    bars = cv2.morphologyEx(closed, cv2.MORPH_OPEN, np.ones((1, long), np.uint8))
    rest = cv2.connectedComponentsWithStats(cv2.morphologyEx(closed - bars, cv2.MORPH_OPEN, _SQUARE))[2][1:]
    rest = rest[rest[:, 4] > _FILLED * rest[:, 2] * rest[:, 3], :4]
    boxes = np.concatenate([_stacked_runs(np.asarray(bars)), rest])
    boxes = boxes[(boxes[:, 2:].min(1) >= 2) & (boxes[:, 2:].prod(1) >= small**2)]
    labels = np.zeros(mask.shape, np.uint8)
    areas = [np.s_[top : top + height, left : left + width] for left, top, width, height in boxes.tolist()]
    for label, area in enumerate(sorted(areas, key=lambda area: -int(contrast[area].sum()))[:_MOST], 1):
        labels[area] = label
    places = np.flatnonzero(labels * mask)
    y, x = np.divmod(places, mask.shape[1])
    blobs = (np.bincount(labels.take(places), minlength=1) > 0).cumsum()[labels.take(places)] - 1
    rows = describe(Pixels(x, y, scenery.reshape(-1, 3).take(places, 0), blobs), long)
    rows[:, AGE] = _AGE
    return rows


def _stacked_runs(mask: Mask) -> NDArray[np.int64]:
    """Boxes as left, top, width and height. Each is a stack of rows that begin and end at about the same place."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=np.uint8(0), append=np.uint8(0)))
    boxes: list[list[int]] = []
    growing: list[list[int]] = []
    for top, left, right in zip(rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True):
        growing = [box for box in growing if box[1] + box[3] >= top]
        for box in growing:
            if abs(box[0] - left) <= _RAGGED and abs(box[0] + box[2] - right) <= _RAGGED:
                box[3] += 1
                break
        else:
            boxes.append([left, top, right - left, 1])
            growing.append(boxes[-1])
    return np.array(boxes, np.int64).reshape(-1, 4)
