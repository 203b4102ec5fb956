"""Finding a game's picture in a window of another shape, where it may stand between black bars."""

from bot.core.pixels import Image, Rect

_BRIGHTEST_BAR = 16
_THINNEST_BAR = 3  # pixels


def between_bars(frame: Image, size: tuple[int, int]) -> Rect:
    """The largest centred part of the frame that has the shape of `size`."""
    height, width = frame.shape[:2]
    scale = min(width / size[0], height / size[1])
    inner_width, inner_height = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
    return Rect((width - inner_width) // 2, (height - inner_height) // 2, inner_width, inner_height)


def has_shape(frame: Image, size: tuple[int, int]) -> bool:
    """Whether the frame is `size` at some scale, apart from rounding."""
    inner = between_bars(frame, size)
    return frame.shape[1] - inner.width + frame.shape[0] - inner.height <= 1


def picture_in(frame: Image, size: tuple[int, int]) -> Rect:
    """The part that is `between_bars`, if all the rest is black. Otherwise the whole frame."""
    x, y, _, _ = inner = between_bars(frame, size)
    if max(x, y) >= _THINNEST_BAR:
        # The pixels next to the picture may be blended with it.
        bars = (frame[::4, : x - 1], frame[::4, 1 - x :]) if x > y else (frame[: y - 1, ::4], frame[1 - y :, ::4])
        if all(bar[..., :3].max() <= _BRIGHTEST_BAR for bar in bars):
            return inner
    return Rect(0, 0, frame.shape[1], frame.shape[0])


class Letterbox:
    """Follows where the picture is in a window's frames.

    A game that is stretched over its window may be black at the edges for a while. So once anything has shown where
    the bars would be, there are none until the window is resized.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._filled: Rect | None = None

    def picture_in(self, frame: Image) -> Rect:
        whole = Rect(0, 0, frame.shape[1], frame.shape[0])
        picture = whole if whole == self._filled else picture_in(frame, self._size)
        self._filled = whole if picture == whole else None
        return picture
