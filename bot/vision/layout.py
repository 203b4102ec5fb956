"""Where a game puts its number and what stands beside it. A reading that breaks the pattern has lost a digit."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bot.vision.font import Found

Word = Sequence[Found]


def text_of(word: Word) -> str:
    return "".join(found.glyph.char for found in word)


class Layout:
    def __init__(self, words: Sequence[Word], rests: Sequence[np.ndarray], pitch: float) -> None:
        """`rests` are the samples' strips with their numbers taken out."""
        anchors = np.array([self._anchors(word) for word in words])
        self._anchor = np.median(anchors, axis=0)
        self._play = np.array([0.6, 0.6, 0.35]) * pitch
        self._holds = (np.abs(anchors - self._anchor) <= 0.8 * self._play).all(axis=0)
        texts = [text_of(word) for word in words]
        self._longest = max(map(len, texts))
        padded = [len(text) for text in texts if text[0] == "0" and text[1:2].isdigit()]
        self._padding = min(map(len, texts))  # the one length that may start with a zero
        self._shortest = self._padding if padded else 1
        self._is_padded = bool(padded) and self._shortest == self._longest
        self._marks = {mark for mark in ".:" if all(mark in text for text in texts)}
        places = {len(text.partition(".")[2]) for text in texts}
        self._places = places.pop() if len(places) == 1 else None
        self._is_spaced = all(a.end < b.start for word in words for a, b in pairwise(word))
        self._pitch = pitch
        # Text beside the number either stays put or moves with one of the number's ends.
        self._width = width = rests[0].shape[1]
        self._fixed = _usual(rests)
        wide = [np.pad(rest, ((0, 0), (width, width))) for rest in rests]
        self._before = _usual([rest[:, word[0].start :][:, :width] for rest, word in zip(wide, words, strict=True)])
        self._after = _usual(
            [rest[:, width + word[-1].end :][:, :width] for rest, word in zip(wide, words, strict=True)]
        )

    @staticmethod
    def _anchors(word: Word) -> tuple[float, float, float]:
        return word[0].start, word[-1].end, (word[0].start + word[-1].end) / 2

    def allows(self, word: Word) -> bool:
        text = text_of(word)
        if len(text) < self._shortest or not self._marks <= set(text):
            return False
        if self._places is not None and len(text.partition(".")[2]) != self._places:
            return False
        if text[0] == "0" and text[1:2].isdigit() and len(text) != self._padding and ":" not in text:
            return False
        # A bare stroke that touches its neighbour is more likely a part of it than a 1.
        touching = (found for a, b in pairwise(word) if a.end >= b.start for found in (a, b))
        if self._is_spaced and any(f.glyph.char == "1" and f.glyph.width < 0.25 * self._pitch for f in touching):
            return False
        in_place = np.abs(self._anchors(word) - self._anchor) <= self._play
        return bool((in_place & self._holds).any() or not self._holds.any())

    def open_ends(self, word: Word) -> tuple[bool, bool]:
        """Whether a further digit could stand before the word, and after it."""
        if self._is_padded and len(word) == self._longest and word[0].glyph.char == "0":
            return False, False
        if self._holds.sum() != 1:
            return True, True
        left, right, centred = self._holds
        if centred and abs(self._anchors(word)[2] - self._anchor[2]) < 0.3 * self._play[2]:
            return False, False
        return not left, not right

    def surprise(self, word: Word, rest: np.ndarray, visible: np.ndarray | None, reach: int) -> float:
        """The most by which the ink within reach of the word's ends differs from the samples'."""
        start, end = word[0].start, word[-1].end
        left, right = max(0, start - reach), min(self._width, end + reach)
        worst = 0.0
        for side, moving in (
            (np.s_[:, left:start], self._before[:, self._width - (start - left) :]),
            (np.s_[:, end:right], self._after[:, : right - end]),
        ):
            seen = 1 if visible is None else visible[side]
            misses = (np.abs((rest[side] - usual) * seen).max(initial=0) for usual in (self._fixed[side], moving))
            worst = max(worst, min(misses))
        return float(worst)


def _usual(planes: Sequence[np.ndarray]) -> np.ndarray:
    return np.sort(np.stack(planes), axis=0)[(len(planes) - 1) // 2]
