"""Reading a number with one guess at its font, and saying nothing unless every check agrees."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from bot.core.pixels import Image
from bot.vision.alignment import Placed
from bot.vision.backdrop import Backdrop, seen_through
from bot.vision.font import Font, Found, soften
from bot.vision.layout import Layout, Word, text_of
from bot.vision.notation import DIGITS, value_of
from bot.vision.strips import Strip

MAX_DOUBT = 0.3  # of the way from a glyph to its likeliest rival
MAX_STRAY = 0.45  # unexplained ink at any one spot in the number, as a share of a stroke's
MAX_STRAY_BESIDE = 0.35
MAX_STRAY_WHILE_LEARNING = 0.25  # with digits missing, a small difference may be one of those
MAX_MISFIT = 0.3  # of a glyph, as a share of its squared distance from the nearest rival
MAX_COVERED = 0.6  # of a digit that might stand unseen beside the number


class Decoder:
    """`unexplained` lists the samples that it does not read as labelled. It is usable only if there are none."""

    def __init__(
        self, strip: Strip, crops: Sequence[Image], texts: Sequence[str], places: Sequence[Sequence[Placed]]
    ) -> None:
        # Round digits overshoot the line, and a comma's tail hangs below it.
        margin = 1 + strip.height // 16
        tail = strip.height // 5 if "," in "".join(texts) else 0
        self._strip = strip = replace(strip, above=margin, below=margin + tail)
        amounts = [strip(crop) for crop in crops]
        cuttings = defaultdict(list)
        for amount, placed in zip(amounts, places, strict=True):
            for char, start, end, _ in placed:
                cuttings[char].append(amount[:, start:end])
        self.font = font = Font(cuttings)
        self._max_stray = font.peak * (MAX_STRAY if len(font.digits) == len(DIGITS) else MAX_STRAY_WHILE_LEARNING)
        self._pitch, self._max_step = _spacing(places, font, strip.height)

        softs = [soften(amount) for amount in amounts]
        longest = max(places, key=len)
        words = [
            self._labelled(soft, text, longest[0].start + longest[-1].end)
            for soft, text in zip(softs, texts, strict=True)
        ]
        self.unexplained = [index for index, word in enumerate(words) if not word]
        if self.unexplained:
            return
        rests = [_subtract(soft, word, None) for soft, word in zip(softs, words, strict=True)]
        self._layout = Layout(words, rests, self._pitch)
        rows = [strip.rows(crop) for crop in crops]
        self._backdrop = Backdrop(rows, [strip.ink(row) for row in rows])
        self._check(rows, softs, words)

    def read(self, crop: Image) -> int | float | None:
        rows = self._strip.rows(crop)
        values, was_covered = self._readings(rows, self._strip.ink(rows))
        if not values and not was_covered:  # thin strokes fade in a rescaled window
            sharper = cv2.addWeighted(rows, 2.2, cv2.GaussianBlur(rows, (3, 3), 0.8), -1.2, 0)
            values, _ = self._readings(rows, self._strip.ink(np.asarray(sharper)))
        return values.pop() if len(values) == 1 else None

    def _readings(self, rows: Image, amount: np.ndarray) -> tuple[set[int | float], bool]:
        """The values that pass every check, and whether anything strange is in the way."""
        soft = soften(self._strip.upright(amount))
        words = self._words(soft)
        if not words:
            return set(), False
        span = self._span(max(words, key=lambda word: (self._layout.allows(word), len(word))))
        covered = self._backdrop.hidden(rows, amount, span)
        hidden = self._softened(covered)
        values = self._values(words, soft, hidden)
        if not values and covered is not None:
            values = self._values(self._words(soft, hidden), soft, hidden)
            if not values and (seen := seen_through(amount, covered, span)):
                soft, hidden = soften(self._strip.upright(seen[0])), self._softened(seen[1])
                values = self._values(self._words(soft), soft, hidden)
        return values, covered is not None

    def _values(self, words: Sequence[Word], soft: np.ndarray, hidden: np.ndarray | None) -> set[int | float]:
        values = set()
        for word in words:
            if self._layout.allows(word) and (value := value_of(text_of(word))) is not None:
                rest = _subtract(soft, word, hidden)
                if self._is_clean(word, rest, hidden) and not self._may_differ(word, rest, hidden):
                    values.add(value)
        return values

    def _check(self, crops: Sequence[Image], softs: Sequence[np.ndarray], words: Sequence[Word]) -> None:
        """Looks as far from the number as the samples allow: something else that changes may stand near it."""
        seen = []
        for crop, soft, word in zip(crops, softs, words, strict=True):
            hidden = self._softened(self._backdrop.hidden(crop, self._strip.ink(crop), self._span(word)))
            seen.append((word, _subtract(soft, word, hidden), hidden))
        # Without a zero, padding passes for constant text, in which an unknown digit may stand anywhere.
        furthest = 2 if any(glyph.char == "0" for glyph in self.font.digits) else 12
        for pitches in (furthest, 2, 1):
            self._reach = round(pitches * self._pitch)
            self.unexplained = [
                index
                for index, (word, rest, hidden) in enumerate(seen)
                if not self._is_clean(word, rest, hidden) or self._is_doubtful(word, rest, None)
            ]
            if not self.unexplained:
                break

    def _labelled(self, soft: np.ndarray, text: str, twice_middle: int) -> Word:
        words = [word for word in self._words(soft) if value_of(text_of(word)) == value_of(text)]
        return min(words, key=lambda word: abs(word[0].start + word[-1].end - twice_middle), default=[])

    def _words(self, soft: np.ndarray, hidden: np.ndarray | None = None) -> list[Word]:
        """Runs of glyphs that fit well, and runs that fit loosely. Letters and icons are left for the layout to judge."""
        everything = self.font.find(soft if hidden is None else soft + hidden * (0.33 * self.font.peak - soft))
        rest = soft.copy()
        for found in everything:
            rest[found.window] -= found.glyph.picture
        errors = np.square(rest if hidden is None else rest * (1 - hidden)).sum(axis=0).tolist()
        words: list[Word] = []
        for limit in (0.35, 0.07):
            runs: list[list[Found]] = []
            for found in everything:
                if sum(errors[found.start : found.end]) < limit * found.glyph.energy:
                    if not runs or found.middle - runs[-1][-1].middle > self._max_step:
                        runs.append([])
                    runs[-1].append(found)
            words += [word for word in map(_trimmed, runs) if word and word not in words]
        return words

    def _span(self, word: Word) -> slice:
        """The word's columns in the crop, with room for an outline."""
        extra = 1 + round(self._strip.height * (0.1 + abs(self._strip.slant) / 2))
        return slice(max(0, word[0].start - self._strip.room - extra), max(1, word[-1].end - self._strip.room + extra))

    def _softened(self, covered: np.ndarray | None) -> np.ndarray | None:
        if covered is None or not covered.any():
            return None
        return np.minimum(1, 1.5 * soften(self._strip.upright(covered.astype(np.float32))))

    def _is_clean(self, word: Word, rest: np.ndarray, hidden: np.ndarray | None) -> bool:
        """Whether the word explains all the ink in and around it."""
        if np.abs(rest[:, word[0].start : word[-1].end]).max() > self._max_stray:
            return False
        visible = None if hidden is None else 1 - hidden
        return self._layout.surprise(word, rest, visible, self._reach) <= MAX_STRAY_BESIDE * self.font.peak

    @staticmethod
    def _is_doubtful(word: Word, rest: np.ndarray, hidden: np.ndarray | None) -> bool:
        errors = np.square(rest).sum(axis=0).tolist()
        return any(
            sum(errors[found.start : found.end]) + 0.001 * found.glyph.energy > MAX_MISFIT * found.glyph.nearest
            or found.glyph.doubt(rest[found.window], None if hidden is None else hidden[found.window]) > MAX_DOUBT
            for found in word
        )

    def _may_differ(self, word: Word, rest: np.ndarray, hidden: np.ndarray | None) -> bool:
        """Whether another number could look the same, given what is hidden."""
        if self._is_doubtful(word, rest, hidden):
            return True
        if hidden is None:
            return False
        if len(self.font.digits) < len(DIGITS) and hidden[:, word[0].start : word[-1].end].max() > 0.5:
            return True
        pitch = self._pitch
        before, after = self._layout.open_ends(word)
        slots = [
            (a.middle + 0.5 * pitch, b.middle - 0.5 * pitch) for a, b in pairwise(word) if b.start - a.end > 0.4 * pitch
        ]
        slots += [(word[0].middle - self._max_step - 0.2 * pitch, word[0].middle - 0.6 * pitch)] * before
        slots += [(word[-1].middle + 0.6 * pitch, word[-1].middle + self._max_step + 0.2 * pitch)] * after
        covered = self.font.covered(hidden)
        half = self.font.window / 2
        return any(
            covered[max(0, round(first - half)) : max(0, round(last - half) + 1)].max(initial=0) > MAX_COVERED
            for first, last in slots
        )


def _spacing(places: Sequence[Sequence[Placed]], font: Font, height: int) -> tuple[float, float]:
    """The usual and the greatest distance between neighbours' middles."""
    pairs = [(a, b) for placed in places for a, b in pairwise(placed)]
    steps = [(b.start + b.end - a.start - a.end) / 2 for a, b in pairs if a.char in DIGITS and b.char in DIGITS]
    if not steps:
        return 1.2 * max(font.widest, 0.5 * height), max(font.widest, 0.5 * height) + 0.7 * height
    pitch = max(float(np.median(steps)), font.widest)
    greatest = max(pitch, *((b.start + b.end - a.start - a.end) / 2 for a, b in pairs))
    # A narrow 1 may stand at one side of its cell.
    return pitch, max(1.3 * greatest, pitch + 1 + (font.widest - min(glyph.width for glyph in font.digits)) / 2)


def _trimmed(run: Word) -> Word:
    """From the first digit, or the sign before it, to the last digit."""
    digits = [index for index, found in enumerate(run) if found.glyph.char in DIGITS]
    if not digits:
        return []
    signed = digits[0] > 0 and run[digits[0] - 1].glyph.char in "+-"
    return run[digits[0] - signed : digits[-1] + 1]


def _subtract(soft: np.ndarray, word: Word, hidden: np.ndarray | None) -> np.ndarray:
    """The ink that the word does not explain. Within the word, what is hidden counts as explained."""
    rest = soft.copy()
    for found in word:
        rest[found.window] -= found.glyph.picture
    if hidden is not None:
        inside = np.s_[:, word[0].start : word[-1].end]
        rest[inside] *= 1 - hidden[inside]
    for found in word:
        rest[found.window] -= found.glyph.harmless(rest[found.window])
    return rest
