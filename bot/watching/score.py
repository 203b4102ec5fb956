"""Telling the score, and a count of lives, from the other numbers on the screen by their captions and how they move."""

import math
import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise

import numpy as np

from bot.watching.fields import Field
from bot.watching.labelling import CropSeries, Taught, first_labels, teach
from bot.watching.ocr import Ocr
from bot.watching.play import WatchedPlay

_SCORE_WORDS = ("score", "points", "pts", "punkte", "puntos", "punti")
_OTHER_WORDS = re.compile(r"hi|best|top|record|level|stage|wave|round|time|speed|fps|bonus|fuel|ammo|lives|life")
_LIVES_WORDS = re.compile(r"(lives|life|ships?|balls?|tries|men|^x)$")
_MOST_TRIED = 3
_LEAST_AGREEMENT = 0.6


def find_score(play: WatchedPlay, fields: Sequence[Field], ocr: Ocr) -> Taught | None:
    changing = [field for field in fields if not field.shows_time and (len(set(field.values)) > 1 or _hint(field) > 0)]
    likely = sorted(changing, key=lambda field: -_hint(field) - _rise(field.values) - len(field.sightings) / 5)
    likely = likely[:_MOST_TRIED]
    ranked = []
    for field, series in zip(likely, _series(play, likely), strict=True):
        labels = first_labels(series, ocr)
        values = series.of_frames([labels.get(crop) for crop in range(len(series.crops))])
        known = values[~np.isnan(values)].tolist()
        if len(set(known)) > 1 and (_hint(field) > 0 or not _is_clock(values, play.seconds)):
            ranked.append((_hint(field) + _rise(known), series, labels))
    for merit, series, labels in sorted(ranked, key=lambda entry: -entry[0]):
        # A worse candidate is not the score just because the best cannot be read.
        if merit > 0 and merit > max(entry[0] for entry in ranked) - 1:
            taught = teach(series, labels, ocr)
            if taught and taught.agreement >= _LEAST_AGREEMENT:
                return taught
    return None


def find_lives_number(play: WatchedPlay, fields: Sequence[Field], ocr: Ocr) -> Taught | None:
    captioned = [field for field in fields if _LIVES_WORDS.search(field.caption) and max(field.values) < 100]
    for series in _series(play, captioned[:1], digits=2):
        labels = first_labels(series, ocr)
        if len(set(labels.values())) > 1 and (taught := teach(series, labels, ocr)):
            return taught if taught.agreement >= _LEAST_AGREEMENT else None
    return None


def _series(play: WatchedPlay, fields: Sequence[Field], **room: int) -> list[CropSeries]:
    all_series = [CropSeries(field.rect(play.size, **room)) for field in fields]
    for frame in play.frames() if fields else ():
        for series in all_series:
            series.add(frame)
    return all_series


def _hint(field: Field) -> float:
    if _OTHER_WORDS.search(field.caption):
        return -2.5
    return 2.5 if get_close_matches(field.caption[-7:], _SCORE_WORDS, cutoff=0.75) else 0  # OCR slips in odd fonts


def _rise(values: Sequence[float]) -> float:
    """High for a number that rises often and falls only to begin again, which a high score never does."""
    rises = sum(later > earlier for earlier, later in pairwise(values))
    resets = sum(later <= earlier / 2 and later < earlier for earlier, later in pairwise(values))
    falls = sum(earlier / 2 < later < earlier for earlier, later in pairwise(values))
    return math.log1p(rises) + (0 < resets < rises) - 4 * falls / max(1, rises + falls)


def _is_clock(values: np.ndarray, seconds: Sequence[float]) -> bool:
    """Whether it counts seconds, or tenths or hundredths of them."""
    frames = np.flatnonzero(~np.isnan(values))
    frames = frames[np.r_[True, np.diff(values[frames]) != 0]]
    rates = np.diff(values[frames]) / np.diff(np.array(seconds)[frames])
    rates = rates[(rates > 0) & (values[frames[:-1]] > 0)]  # it may wait at 0 for the game to begin
    return len(rates) >= 3 and any(np.mean(np.abs(rates / unit - 1) < 0.15) > 0.7 for unit in (1, 10, 100))
