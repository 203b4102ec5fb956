"""What the readers share: the error for a bad sample, and not reading the same picture twice."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from bot.core.errors import UserError
from bot.core.pixels import Image

Value = TypeVar("Value")


class SampleError(UserError):
    """The sample at `index` cannot be used. The caller knows its file, and adds the name."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(index, message)
        self.index = index

    def __str__(self) -> str:
        return str(self.args[1])


def check_crops(crops: Sequence[Image]) -> None:
    if not crops:
        raise UserError("There are no sample images. Add at least one.")
    for index, crop in enumerate(crops):
        if crop.shape != crops[0].shape or not crop.size:
            raise SampleError(index, "The sample is not the size of its rectangle. Use a whole-window screenshot.")


class Remembered(Generic[Value]):
    """Calls `read` only when the crop differs from the last one."""

    def __init__(self, read: Callable[[Image], Value], shape: tuple[int, ...]) -> None:
        self._read = read
        self._shape = shape
        self._last: tuple[bytes, Value] | None = None

    def __call__(self, crop: Image) -> Value:
        if crop.shape != self._shape:
            raise ValueError(f"The crop's shape is {crop.shape}, but the samples' is {self._shape}.")
        pixels = crop.copy().tobytes()  # tobytes() alone is slow on a view
        last = self._last
        if last is None or last[0] != pixels:
            last = self._last = (pixels, self._read(crop))
        return last[1]
