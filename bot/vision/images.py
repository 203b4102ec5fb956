"""Pictures to and from files, and between sizes and channel orders."""

import warnings
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray

from bot.core.errors import UserError
from bot.core.pixels import Image

MAX_PIXELS = 40_000_000  # an 8K screen has 33 million


def load_image(path: Path) -> Image:
    """A PNG, JPEG, WebP or BMP file of any depth, upright. Transparency is ignored, as it is in a captured frame."""
    return _open(path, str(path))


def decode_image(data: bytes, name: str) -> Image:
    """As `load_image`, for a file that is already in memory. `name` is for errors."""
    return _open(BytesIO(data), name)


def _open(file: Path | BytesIO, name: str) -> Image:
    too_big = UserError(f"{name} is over the limit of {MAX_PIXELS // 10**6} million pixels. Use a screenshot.")
    try:
        # Pillow, unlike OpenCV, tells the size before it decodes, and prints nothing about a damaged file.
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(file, formats=("PNG", "JPEG", "WEBP", "BMP")) as picture,
        ):
            if picture.width * picture.height > MAX_PIXELS:
                raise too_big
            PIL.ImageOps.exif_transpose(picture, in_place=True)
            if picture.mode.startswith("I"):  # 16-bit grey, which convert() would clip
                return _convert((np.asarray(picture) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGRA)
            return _convert(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGRA)
    except PIL.Image.DecompressionBombError:
        raise too_big from None
    except (OSError, SyntaxError, ValueError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise UserError(f"{name} cannot be read: {error.strerror}. Check the image's path.") from error
        raise UserError(f"{name} is damaged, or is not PNG, JPEG, WebP or BMP. Save it again as PNG.") from error


def encode_png(image: Image) -> bytes:
    return _encode(image, "PNG", compress_level=3)


def encode_jpeg(image: Image) -> bytes:
    return _encode(image, "JPEG", quality=85)


def save_image(path: Path, image: Image) -> None:
    """As JPEG if the name says so, otherwise as PNG."""
    data = encode_jpeg(image) if path.suffix.lower() in (".jpg", ".jpeg") else encode_png(image)
    try:
        path.write_bytes(data)
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from error


def resize(image: Image, size: tuple[int, int]) -> Image:
    """To (width, height). An image that has that size already is returned as it is."""
    height, width = image.shape[:2]
    if (width, height) == tuple(size):
        return image
    shrinking = size[0] <= width and size[1] <= height
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR))


def to_rgb(image: Image) -> NDArray[np.uint8]:
    return _convert(image, cv2.COLOR_BGRA2RGB)


def from_rgb(pixels: NDArray[np.uint8]) -> Image:
    """From height x width x 3, or x 1 for grey."""
    return _convert(np.ascontiguousarray(pixels), cv2.COLOR_RGB2BGRA if pixels.shape[2] == 3 else cv2.COLOR_GRAY2BGRA)


def _convert(pixels: NDArray[np.uint8], code: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(pixels, code))


def _encode(image: Image, kind: str, **settings: int) -> bytes:
    buffer = BytesIO()
    PIL.Image.fromarray(to_rgb(image)).save(buffer, kind, **settings)
    return buffer.getvalue()
