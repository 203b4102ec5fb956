"""Things that grow at one end and lie still behind it, such as a snake."""

import cv2
import numpy as np
from numpy.typing import NDArray

from bot.tracking.blobs import PALETTE, Pixels, describe
from bot.tracking.table import APPEARANCE, MAX_OBJECTS, SIZE, Objects

_MEMORY, _FEWEST_VOTES, _MOST_VOTES = 0.9995, 8, 50
_RECENT = 4  # steps
_WATCH, _EVERY = 32, 128  # steps. With no sign of a trail it looks only now and then, to save time
_TIP = 0.6  # the most of a bent trail's width, and of its height, that its new part takes up
_PIECES = 20  # along the picture's longer side
_SLIVER = 0.25  # of the head's area
_TRIM = 6  # pixels, at most, off the size of a head or a piece, so that going alongside something is no touch
# Heads are told from pieces, and both from anything else, by their colour and by these, in place of texture and size.
_FORM, _HEAD_FORM, _PIECE_FORM = slice(APPEARANCE.start + 3, APPEARANCE.stop), (-3, 2.5, 2.5, 4), (-6, 2.5, 2.5, 4)
_COLOUR = slice(APPEARANCE.start, _FORM.start)


def is_piece(rows: Objects) -> NDArray[np.bool_]:
    """Which rows are pieces of a trail behind its head."""
    return np.asarray(rows[:, _FORM.start] < (_HEAD_FORM[0] + _PIECE_FORM[0]) / 2)


def is_head(appearances: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which `appearances` are those of a trail's head."""
    return np.asarray(np.abs(appearances[:, _FORM.start - APPEARANCE.start] - _HEAD_FORM[0]) < 0.5)


class Trails:
    """Learns the colours of trails, and cuts each trail into its head and short pieces.

    The box around a whole trail says neither where it is going nor where it is in the way.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        # For each pixel: from when until when something covered it, whether a trail did, and in what colour.
        self._since, self._until = np.full((2, *shape[:2]), -_EVERY)
        self._own, self._codes = np.zeros(shape[:2], bool), np.zeros(shape[:2], np.int64)
        self._votes, self._step = np.zeros(PALETTE), 0

    def cut(self, pixels: Pixels, blobs: Objects) -> tuple[Pixels, Objects] | None:
        """The pixels and the blobs again, with the trails in parts. None if there is no trail. Takes each picture."""
        self._step += 1
        if not len(blobs) or (self._votes.max() < 1 and self._step % _EVERY > _WATCH):
            return None
        at, codes = (pixels.y, pixels.x), pixels.palette_codes()
        coloured, empty_for = (self._votes > _FEWEST_VOTES)[codes], self._step - 1 - self._until[at]
        own = self._in_trails(pixels, coloured) & ~self._lay_there(at, codes)
        is_new = (empty_for > 0) | (own & coloured & ~self._own[at])
        self._since[at] = times = np.where(is_new, self._step, self._since[at])
        self._until[at], self._own[at], self._codes[at] = self._step, own, codes
        self._vote(pixels, blobs, times, empty_for >= _RECENT)
        return self._parts(pixels, len(blobs), own, times * coloured) if own.any() else None

    def _lay_there(self, at: tuple[NDArray[np.int64], ...], codes: NDArray[np.int64]) -> NDArray[np.bool_]:
        """The pixels of other things, unchanged since the last step. Food may share a colour with a trail's rim."""
        return np.asarray(~self._own[at] & (self._until[at] == self._step - 1) & (codes == self._codes[at]))

    def _in_trails(self, pixels: Pixels, coloured: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Those `coloured` as a trail, and its rim. The food that it is about to eat is left out."""
        if not coloured.any():
            return coloured
        mostly = (2 * np.bincount(pixels.blobs, coloured) > np.bincount(pixels.blobs))[pixels.blobs]
        near = np.zeros(self._own.shape, np.uint8)
        near[pixels.y, pixels.x] = coloured
        return np.asarray(mostly & (cv2.dilate(near, np.ones((3, 3), np.uint8))[pixels.y, pixels.x] > 0))

    def _vote(self, pixels: Pixels, blobs: Objects, times: NDArray[np.int64], was_empty: NDArray[np.bool_]) -> None:
        """A trail keeps growing at its tip, by patches that stay. What moves whole is new along all of one side."""
        labels, latest = pixels.blobs, _newest(pixels.blobs, times)
        newest, rest = times == latest[labels], self._step - latest
        patches = np.bincount(labels, newest)

        def mean(values: NDArray) -> NDArray:
            return np.bincount(labels, values * newest) / patches

        variances = np.column_stack([mean(each**2) - mean(each) ** 2 for each in (pixels.x, pixels.y)])
        compact = variances.sum(1) < patches / 2
        earlier = np.bincount(labels, ~newest & (times > latest[labels] - 2 * _RECENT))
        is_tip = compact & (patches > 3) & (earlier > 1.5 * patches)
        is_tip &= (12 * variances + 1 < (_TIP * blobs[:, SIZE]) ** 2).all(1)
        grows, slides = is_tip & (mean(was_empty) > 0.5), ~compact & (8 * patches > np.bincount(labels))
        flies = patches == np.bincount(labels)  # as a ball does, whose colour a growing row of bricks may have
        votes = np.where(rest == 0, 1.0 * grows - slides - 0.3 * flies, -0.3 * (is_tip & (rest < _RECENT)))
        fresh = times > latest[labels] - _RECENT  # the head may have a colour of its own
        colours = Pixels._make(each[fresh] for each in pixels).palettes() > 0
        self._votes = (_MEMORY * self._votes + votes @ colours).clip(-_FEWEST_VOTES, _MOST_VOTES)

    def _parts(self, pixels: Pixels, count: int, own: NDArray[np.bool_], times: NDArray) -> tuple[Pixels, Objects]:
        """The heads come first, then whatever is not a trail's `own`, and then as many pieces as there is room for."""
        head = own & (times == _newest(pixels.blobs, times)[pixels.blobs])
        side = max(self._since.shape) // _PIECES + 1
        piece = pixels.y // side * _PIECES + pixels.x // side
        codes = pixels.blobs + count * np.where(own, (2 + piece) * ~head, 1)
        # The edge of a cell may cut off a sliver, which has the colour of whatever lies beside the trail.
        whole = (codes < 2 * count) | (np.bincount(codes)[codes] > _SLIVER * np.bincount(pixels.blobs, head).max())
        pixels = Pixels._make(each[whole] for each in pixels)
        used, labels = np.unique(codes[whole], return_inverse=True)
        kept = Pixels._make(each[labels < MAX_OBJECTS] for each in pixels._replace(blobs=labels))
        parts, heads, pieces = describe(kept), used[:MAX_OBJECTS] < count, used[:MAX_OBJECTS] >= 2 * count
        parts[heads, _FORM], parts[pieces, _FORM] = _HEAD_FORM, _PIECE_FORM
        if pieces.any():  # so that they are all of one kind
            parts[pieces, _COLOUR] = np.median(parts[pieces, _COLOUR], axis=0)
        trim = min(_TRIM, 0.75 * float(np.median(parts[heads, SIZE].min(1))))
        parts[heads | pieces, SIZE] = (parts[heads | pieces, SIZE] - trim).clip(1)
        return kept, parts


def _newest(labels: NDArray[np.int64], times: NDArray[np.int64]) -> NDArray[np.int64]:
    latest = np.zeros(labels.max() + 1, np.int64)
    np.maximum.at(latest, labels, times)
    return latest
