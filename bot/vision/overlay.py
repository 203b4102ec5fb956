"""Recognising words that a game draws over whatever it was showing, such as a later level."""

import numpy as np

from bot.core.pixels import Image
from bot.vision.ink import grow
from bot.vision.lettering import is_writing, spread_places

_INK, _PAPER = 100, 50  # the least and the greatest distance from the example's usual colour
_SAME, _UNLIKE = 20, 60  # in any channel
_MIN_STROKES = 5  # in an average row
_FLAT_SHARES, _MOST_ON_BORDER = (0.15, 0.55), 0.25  # of the example and of its border, for strokes of one flat colour
_PROBES, _AGREEMENT = 96, 0.9


class Overlay:
    """One example's bold strokes. They must be in place, in their own colours, with any other colour between them."""

    def __init__(self, example: Image) -> None:
        colors = example[..., :3].astype(np.int16)
        distances = np.abs(colors - np.median(colors, axis=(0, 1))).max(axis=2)
        ink = distances > _INK
        gaps = grow(ink, 2) & (distances < _PAPER)
        self.is_usable = is_writing(ink, _MIN_STROKES) and bool(gaps.sum() > ink.sum())
        core = distances >= 0.93 * np.quantile(distances[ink], 0.7) if ink.any() else ink  # edges take on the scenery
        if not self.is_usable and (flat := _flat_strokes(colors)):
            (core, gaps), self.is_usable = flat, True
        self._ink, self._gaps = (tuple(spread_places(mask, _PROBES)) for mask in (core, gaps))
        self._colors = colors[self._ink]

    def matches(self, crop: Image) -> bool:
        if (np.abs(crop[self._ink][:, :3] - self._colors).max(axis=1) <= _SAME).mean() < _AGREEMENT:
            return False
        unlike = np.abs(crop[self._gaps][:, :3] - np.median(self._colors, axis=0)).max(axis=1) > _UNLIKE
        return bool(unlike.mean() >= _AGREEMENT)


def _flat_strokes(colors: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The strokes and the gaps between them, if the commonest colour is the words' own. Busy scenery makes it so."""
    packed = colors @ np.array([1 << 16, 1 << 8, 1])
    values, counts = np.unique(packed, return_counts=True)
    flat = packed == values[counts.argmax()]
    border = np.concatenate([flat[0], flat[-1], flat[:, 0], flat[:, -1]])
    gaps = grow(flat, 3) & ~grow(flat, 1)
    is_figure = _FLAT_SHARES[0] < flat.mean() < _FLAT_SHARES[1] and border.mean() < _MOST_ON_BORDER
    return (flat, gaps) if is_figure and is_writing(flat, _MIN_STROKES) and is_writing(gaps, _MIN_STROKES) else None
