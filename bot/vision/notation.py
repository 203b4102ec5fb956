"""How numbers are written. Text here always has "," between thousands and "." before decimals."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from bot.vision.samples import SampleError

DIGITS = "0123456789"
MAX_LENGTH = 24

Label = int | float | str

_NUMBER = re.compile(r"([-+]?)(\d+(?::[0-5]\d){0,2}|\d{1,3}(?:,\d\d\d)+|\d{1,2}(?:,\d\d)+,\d\d\d)(\.\d+)?", re.ASCII)
_IN_LABEL = re.compile(r"[^\d.+-]*?([-+]?)\D*?(\d(?:[\d.,:']*\d)?)\D*", re.ASCII)


def value_of(text: str) -> int | float | None:
    """A clock's value is in seconds. None if the text is no number."""
    if not (match := _NUMBER.fullmatch(text)):
        return None
    sign, whole, fraction = match.groups()
    total = 0
    for part in whole.replace(",", "").split(":"):
        total = total * 60 + int(part)
    value = float(f"{total}{fraction}") if fraction else total
    return -value if sign == "-" else value


def spellings(labels: Sequence[Label]) -> list[list[str]]:
    """The ways in which a game might show these labels, the plainest first."""
    texts = [_text(index, label) for index, label in enumerate(labels)]
    places = max(len(text.partition(".")[2]) for text in texts)
    styles = ["", f".{places}f", f",.{places}f", "clock"]
    if any(text.startswith(("-", "+")) for text in texts):
        styles.append(f"+.{places}f")
    ways = [tuple(_restyle(text, style, places) if _is_bare(text) else text for text in texts) for style in styles]
    return [list(way) for way in dict.fromkeys(ways)]


def _is_bare(text: str) -> bool:
    return not re.search(r"[,:]|^[-+]?0\d", text)


def _restyle(text: str, style: str, places: int) -> str:
    if style != "clock":
        return format(Decimal(text), style) if style else text
    whole, point, fraction = f"{abs(Decimal(text)):.{places}f}".partition(".")
    minutes, seconds = divmod(int(whole), 60)
    return f"{'-' * text.startswith('-')}{minutes}:{seconds:02}{point}{fraction}"


def _text(index: int, label: Label) -> str:
    text = ""
    if isinstance(label, str):
        compact = re.sub(r"\s", "", label).replace("\N{MINUS SIGN}", "-")
        if match := _IN_LABEL.fullmatch(re.sub(r"^([-+]?)\.", r"\g<1>0.", compact)):
            text = match[1] + _with_standard_marks(match[2].replace("'", ","))
    elif not isinstance(label, bool) and abs(label) < math.inf:
        text = format(Decimal(str(label)), "f")
    if len(text) > MAX_LENGTH or value_of(text) is None:
        raise SampleError(
            index,
            f"The label {label!r} is not a number of at most {MAX_LENGTH} characters. "
            'Write it like 120, -3.5, "3,456" or "1:05".',
        )
    return text


def _with_standard_marks(text: str) -> str:
    """Swaps the marks of "1.234.567", "1.234,5" and "12,5"."""
    swapped = text.translate(str.maketrans(",.", ".,"))
    return swapped if value_of(text) is None else text
