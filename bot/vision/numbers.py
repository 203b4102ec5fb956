"""Reading a number in a font learnt from labelled samples."""

from collections.abc import Sequence

import numpy as np

from bot.core.pixels import Image
from bot.vision.ink import possible_inks
from bot.vision.samples import Remembered, SampleError, check_crops


class NumberReader:
    def __init__(self, samples: Sequence[tuple[Image, int | float | str]]) -> None:
        crops = [crop for crop, _ in samples]
        check_crops(crops)
        labels = [str(label) for _, label in samples]
        self.missing_digits = "".join(sorted(set("0123456789") - set("".join(labels))))
        for self._ink in possible_inks(crops):
            pieces = [self._pieces(crop) for crop in crops]
            if [len(row) for row in pieces] == [len(label) for label in labels]:
                self._glyphs = list(zip("".join(labels), (piece for row in pieces for piece in row), strict=True))
                self._read = Remembered(self._decode, crops[0].shape)
                return
        raise SampleError(0, "The sample does not seem to show its label. Check the label and the rectangle.")

    def read(self, crop: Image) -> int | float | None:
        return self._read(crop)

    def _pieces(self, crop: Image) -> list[np.ndarray]:
        mask = self._ink(crop) > 0.5
        edges = np.flatnonzero(np.diff(mask.any(axis=0), prepend=False, append=False))
        return [mask[:, start:end] for start, end in edges.reshape(-1, 2)]

    def _decode(self, crop: Image) -> int | None:
        text = "".join(
            next((c for c, g in self._glyphs if g.shape == p.shape and (g ^ p).sum() < 0.05 * g.sum()), "?")
            for p in self._pieces(crop)
        )
        return int(text) if text.isdigit() else None
