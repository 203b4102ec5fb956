"""Pictures of parts of the screen."""

import contextlib
import sys

import mss
import numpy as np
from mss.exception import ScreenShotError

from bot.core.errors import UserError
from bot.core.pixels import Image, Rect
from bot.desktop.geometry import overlap

# mss reports a dead X server by a bare AssertionError.
CAPTURE_ERRORS = (ScreenShotError, AssertionError)


class ScreenCapture:
    def __init__(self, display: str | None) -> None:
        self._mss = mss.MSS(display=display) if display else mss.MSS()
        whole, *each = (Rect(m["left"], m["top"], m["width"], m["height"]) for m in self._mss.monitors)
        self.monitors = [part for monitor in each if (part := overlap(monitor, whole))] or [whole]

    def grab(self, rect: Rect) -> Image:
        """A new image of this rectangle, black wherever no monitor shows it."""
        parts = self.visible_parts(rect)
        if rect in parts:
            return self._grab_visible(rect)
        image = np.zeros((rect.height, rect.width, 4), np.uint8)
        for part in parts:
            place = part._replace(x=part.x - rect.x, y=part.y - rect.y)
            place.cut(image)[:] = scaled(self._grab_visible(part), (part.width, part.height))
        return image

    def visible_parts(self, rect: Rect) -> list[Rect]:
        return [part for monitor in self.monitors if (part := overlap(rect, monitor))]

    def close(self) -> None:
        with contextlib.suppress(*CAPTURE_ERRORS):
            self._mss.close()

    def _grab_visible(self, rect: Rect) -> Image:
        shot = self._mss.grab({"left": rect.x, "top": rect.y, "width": rect.width, "height": rect.height})
        return np.frombuffer(shot.raw, np.uint8).reshape(shot.height, shot.width, 4)


def scaled(image: Image, size: tuple[int, int]) -> Image:
    height, width = image.shape[:2]
    if (width, height) == size:
        return image
    import cv2  # slow to import, and seldom needed

    method = cv2.INTER_AREA if width >= size[0] and height >= size[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


class DuplicationCapture(ScreenCapture):
    """Windows' desktop duplication, which also sees exclusive full-screen games. It serves the main monitor."""

    def __init__(self) -> None:
        try:
            import dxcam

            self._camera = dxcam.create(output_color="BGRA")
        except ImportError as problem:
            raise UserError('window.capture = "dxcam" needs dxcam: pip install dxcam') from problem
        except Exception as problem:  # drivers fail in many ways, some of them while it is imported
            raise UserError(f'window.capture = "dxcam" does not work here ({problem}). Use "mss".') from problem
        super().__init__(None)

    def close(self) -> None:
        self._camera.release()
        super().close()

    def _grab_visible(self, rect: Rect) -> Image:
        if rect.fits(self._camera.width, self._camera.height):
            edges = rect.x, rect.y, rect.x + rect.width, rect.y + rect.height
            if (image := self._camera.grab(edges, new_frame_only=False)) is not None:
                return np.asarray(image, np.uint8)
        return super()._grab_visible(rect)  # another monitor, or nothing has been drawn yet


def open_capture(method: str, display: str | None) -> ScreenCapture:
    """`method` is a profile's window.capture. Only Windows needs dxcam, so elsewhere the same profile uses mss."""
    return DuplicationCapture() if method == "dxcam" and sys.platform == "win32" else ScreenCapture(display)
