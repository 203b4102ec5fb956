"""Trying the profile on every frame kept, to show where its screens match and what its readers cannot read."""

import time
from collections import defaultdict
from itertools import groupby
from typing import Any

import numpy as np

from bot.core.pixels import Image
from bot.envs.profile import Profile
from bot.web.calibration.gathering import distinct_readings, thumbnail, worth_labelling
from bot.web.calibration.history import History, Moment
from bot.web.calibration.marks import Marks

_QUESTIONS = 4
_READINGS_SHOWN = 8
_MOST_REMEMBERED = 5000


class Survey:
    """Of one profile and one placing of its readers. A change to either needs a new one."""

    def __init__(self, history: History, marks: Marks, skipped: dict[str, list[Moment]]) -> None:
        self.profile: Profile = marks.profile
        self.places = marks.reader_places()
        self._history = history
        self._skipped = skipped
        self._unlabelled = set(marks.unlabelled)
        self._has_caught_up = False  # once is enough: a running game always has a few frames more
        self._readings: dict[tuple[str, int], float | None] = {}
        self._screens_version = hash(
            tuple(
                (name, table.rect, *(self.profile.files[image] for image in table.images))
                for name, table in self.profile.tables.screens.items()
            )
        )
        self._labelled: dict[str, list[np.ndarray]] = defaultdict(list)
        for name, table in self.profile.tables.readers.items():
            if name not in self._unlabelled:
                self._labelled[name] = [thumbnail(marks.crop_of(image, table.rect)) for image in table.samples]

    def _judge(self, moment: Moment) -> None:
        if moment.judged is self:
            return
        if moment.screens_version != self._screens_version:
            moment.screen = self.profile.screen_of(moment.frame) if self.profile.tables.screens else None
            moment.screens_version = self._screens_version
        moment.in_play = moment.screen is None or not self.profile.tables.screens[moment.screen].stops_play
        places = self.places if moment.in_play else {}
        crops = dict(zip(places, moment.crops([rect for _, rect in places.values()]), strict=True))
        moment.readings = {name: self._read(name, crop) for name, crop in crops.items()}
        moment.thumbnails = {name: thumbnail(crop) for name, crop in crops.items()}
        moment.judged = self

    def _read(self, name: str, crop: Image) -> float | None:
        key = (name, hash(crop.tobytes()))
        if key not in self._readings:
            if len(self._readings) > _MOST_REMEMBERED:
                self._readings.clear()
            self._readings[key] = None if name in self._unlabelled else self.profile.readers[name].read(crop)
        return self._readings[key]

    def work(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for moment in reversed(self._history.moments):
            self._judge(moment)
            if time.monotonic() > deadline:
                return
        self._has_caught_up = True

    def report(self) -> dict[str, Any]:
        moments = self._history.moments
        in_play = [moment for moment in moments if moment.judged is self and moment.in_play]
        runs = groupby(moments, key=lambda moment: moment.screen)
        return {
            "complete": self._has_caught_up,
            "timeline": [{"screen": screen, "frames": [moment.id for moment in run]} for screen, run in runs],
            "readers": {name: self._report_reader(name, in_play) for name in self.places},
        }

    def _report_reader(self, name: str, moments: list[Moment]) -> dict[str, Any]:
        kind, rect = self.places[name]
        skipped = [thumbnail(rect.cut(moment.frame)) for moment in self._skipped.get(name, [])]
        questions = worth_labelling(name, moments, self._labelled[name], skipped, _QUESTIONS)
        reader = None if name in self._unlabelled else self.profile.readers[name]
        return {
            "kind": kind,
            "rect": rect,
            "labelled": reader is not None,
            "missing_digits": getattr(reader, "missing_digits", "0123456789") if kind == "number" else "",
            "readable": sum(moment.readings[name] is not None for moment in moments) / max(1, len(moments)),
            "questions": [moment.id for moment in questions],
            "readings": [[m.id, m.readings[name]] for m in distinct_readings(name, moments, _READINGS_SHOWN)],
        }
