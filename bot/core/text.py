"""Reading text files as people really save them."""

import codecs
from pathlib import Path

from bot.core.errors import UserError

MAX_TEXT_BYTES = 1 << 20


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, with or without a BOM, or else Windows-1252; with any line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    if len(data) > MAX_TEXT_BYTES:
        raise UserError(f"{path} is over the limit of 1 MiB for a text file.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif 0 in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
