"""Recognising a screen by how its rectangle looks, from a few hundred of its pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from bot.core.pixels import Image
from bot.vision.ink import color_bins, distance, grow, main_colors, palette
from bot.vision.lettering import Lettering, figure_parts, spread_places
from bot.vision.overlay import Overlay
from bot.vision.samples import CachedRead, check_crops

TOLERANCE = 20  # of each channel
PROBES = 64  # in each group


class ScreenMatcher:
    """A recogniser of one screen.

    It matches a crop that looks like any one example, or that shows what they all share.
    """

    def __init__(self, crops: Sequence[Image]) -> None:
        check_crops(crops)
        probes = _Probes()
        for crop in crops:
            probes.add_look([crop], np.ones(crop.shape[:2], bool))
        _add_shared_look(probes, crops)
        self._rows, self._columns = np.concatenate(probes.places, axis=1)
        self._low, self._high = np.concatenate(probes.ranges, axis=1)[:, None]
        self._starts = np.cumsum([0] + [places.shape[1] for places in probes.places[:-1]])
        self._looks = probes.looks
        self._letterings: list[Lettering | Overlay] = []
        for crop in crops:
            if not self._has_lettering(crop) and (lettering := Lettering(crop)).is_usable:
                self._letterings.append(lettering)
        self._letterings += [overlay for overlay in map(Overlay, crops) if overlay.is_usable]
        self._read_loosely = CachedRead(self._has_lettering, [(crop, True) for crop in crops])

    def matches(self, crop: Image) -> bool:
        return self.matches_exactly(crop) or self.matches_loosely(crop)

    def matches_loosely(self, crop: Image) -> bool:
        """Whether an example's words are there, even if a little moved, dimmer or over other scenery."""
        return bool(self._letterings and self._read_loosely(crop))

    def matches_exactly(self, crop: Image) -> bool:
        pixels = crop.view(np.uint32)[self._rows, self._columns, 0].view(np.uint8).reshape(1, -1, 4)
        hits = np.add.reduceat(cv2.inRange(pixels, self._low, self._high)[0] & 1, self._starts, dtype=int).tolist()
        return any(all(least <= hits[group] <= most for group, least, most in look) for look in self._looks)

    def _has_lettering(self, crop: Image) -> bool:
        return any(lettering.matches(crop) for lettering in self._letterings)


class _Probes:
    """Groups of pixels, each with the range that it should be in. A look holds if all its groups do.

    Each colour has a group of its own, so a few letters weigh as much as all the black around them.
    """

    def __init__(self) -> None:
        self.places: list[np.ndarray] = []
        self.ranges: list[np.ndarray] = []
        self.looks: list[list[tuple[int, float, float]]] = []

    def add_look(self, crops: Sequence[Image], steady: np.ndarray) -> None:
        # A rescaled window has softer edges.
        versions = np.stack([*crops, *(cv2.GaussianBlur(crop, (3, 3), 0.7) for crop in crops)])
        low, high = versions.min(axis=0), versions.max(axis=0)
        colors = main_colors([crops[0][steady]], 4)
        nearest = np.argmin([distance(crops[0], color) for color in colors], axis=0)
        figure = steady & (nearest != 0)
        parts = figure_parts(nearest, len(colors), steady)
        if parts:
            figure = np.logical_or.reduce(parts)
        self.looks.append([])
        self.add_group(steady, low, high, 0.8, 1, 2 * PROBES)
        self.add_group(steady & grow(figure, 2) & (nearest == 0), low, high, 0.75, 1)
        self.add_group(figure, low, high, 0.75, 1)
        for part in parts:
            self.add_group(part, low, high, 0.65, 1)

    def add_group(
        self, mask: np.ndarray, low: np.ndarray, high: np.ndarray, least: float, most: float, limit: int = PROBES
    ) -> None:
        rows, columns = spread_places(mask, limit)
        if not (count := len(rows)):
            return
        ranges = np.stack([low[rows, columns].astype(int) - TOLERANCE, high[rows, columns].astype(int) + TOLERANCE])
        ranges[:, :, 3] = [[0], [255]]
        self.looks[-1].append((len(self.places), least * count, most * count))
        self.places.append(np.stack([rows, columns]))
        self.ranges.append(ranges.clip(0, 255).astype(np.uint8))


def _add_shared_look(probes: _Probes, crops: Sequence[Image]) -> None:
    """For text over a changing background: what stays must be there, and must stand out from the rest."""
    steady = np.ptp(np.stack(crops), axis=0)[..., :3].max(axis=2) <= TOLERANCE // 2
    if steady.sum() < 12 or steady.mean() > 0.85:
        return
    color = main_colors([crops[0][steady]], 1)[0]
    own = palette(color_bins(crops[0])[steady])
    unlike = ~steady & ~np.any([own[color_bins(crop)] for crop in crops], axis=0)
    if unlike.sum() < 0.3 * (~steady).sum():  # variants on one background, which alone is no match
        return
    probes.add_look(crops, steady)
    flat = np.broadcast_to([*color, 0], crops[0].shape)
    probes.add_group(unlike, flat, flat, 0, 0.5)
