"""What normally lies behind a number, and so which pixels something else has covered."""

from collections.abc import Sequence

import cv2
import numpy as np

from bot.core.pixels import Image
from bot.vision.ink import color_bins, grow, palette

_SQUARE = np.ones((2, 2), np.uint8)
_CHANGED = 24  # in any channel


class Backdrop:
    def __init__(self, crops: Sequence[Image], amounts: Sequence[np.ndarray], spans: Sequence[slice]) -> None:
        """`spans` are the columns that each crop's number takes up, with its outline or shadow."""
        stack = np.stack(crops)
        bare = np.ones(stack.shape[:3], bool)
        for mask, span in zip(bare, spans, strict=True):
            mask[:, span] = False
        counts = bare.sum(axis=0)
        ordered = np.sort(np.where(bare[..., None], stack, 255), axis=0)
        self._picture = np.take_along_axis(ordered, (np.maximum(counts - 1, 0) // 2)[None, ..., None], axis=0)[0]
        self._seen = counts > 0
        changes = [self._changed(crop)[mask & (counts > 1)] for crop, mask in zip(crops, bare, strict=True)]
        self._moves = sum(change.sum() for change in changes) > 0.12 * sum(change.size for change in changes)
        palettes = []
        for crop, amount in zip(crops, amounts, strict=True):
            clear = ~grow(amount > 0.25)
            softer = cv2.GaussianBlur(crop, (3, 3), 0.6)
            palettes.append(palette(np.concatenate([color_bins(crop)[clear], color_bins(softer)[clear]])))
        # On a still background, a colour that few samples show is a sprite's.
        self._known = np.mean(palettes, axis=0) > (0 if self._moves else 0.5)

    def hidden(self, crop: Image, amount: np.ndarray, span: slice) -> np.ndarray | None:
        """Where ink might be out of sight, around the number in `span`. None if nowhere."""
        bins = color_bins(crop)
        clear = ~grow(amount > 0.5)
        strange = ~self._known.take(bins)
        if self._lies_behind(strange, clear, span):
            strange &= ~palette(bins[:, span][clear[:, span]]).take(bins)
        elif not self._moves:
            changed = self._changed(crop) & clear
            changed[:, span] = False
            if not self._is_everywhere(changed, span):
                strange |= changed
        # Edges of strokes blend with anything, so they count only beside a patch that is clear of ink.
        patches = cv2.erode((strange & clear).view(np.uint8), _SQUARE, borderValue=0).view(bool)  # type: ignore[call-overload]
        return grow(patches, 3) & strange & (amount < 0.8) if patches.any() else None

    def _changed(self, crop: Image) -> np.ndarray:
        same = cv2.inRange(cv2.absdiff(crop, self._picture), (0, 0, 0, 0), (_CHANGED, _CHANGED, _CHANGED, 255))  # type: ignore[call-overload]
        return (same == 0) & self._seen

    def _lies_behind(self, strange: np.ndarray, clear: np.ndarray, span: slice) -> bool:
        """New colours all around digits that can still be read are a new background, not a cover."""
        middle = (span.start + span.stop) // 2
        least = 0.3 if self._moves else 0.6
        return all(
            np.count_nonzero(strange[:, half] & clear[:, half]) > least * np.count_nonzero(clear[:, half])
            for half in (slice(span.start, middle), slice(middle, span.stop))
        )

    def _is_everywhere(self, changed: np.ndarray, span: slice) -> bool:
        """Whether a background that stood still in the samples has begun to move."""
        columns = self._seen.any(axis=0)
        columns[span] = False
        return np.count_nonzero(changed.any(axis=0)) > max(0.8 * np.count_nonzero(columns), 2 * len(changed))
