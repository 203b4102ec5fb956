"""Sums on rectangles."""

from bot.core.pixels import Rect


def overlap(first: Rect, second: Rect) -> Rect | None:
    left, top = max(first.x, second.x), max(first.y, second.y)
    right = min(first.x + first.width, second.x + second.width)
    bottom = min(first.y + first.height, second.y + second.height)
    return Rect(left, top, right - left, bottom - top) if right > left and bottom > top else None


def area(rect: Rect | None) -> int:
    return rect.width * rect.height if rect else 0


def contains(rect: Rect, x: int, y: int) -> bool:
    return rect.x <= x < rect.x + rect.width and rect.y <= y < rect.y + rect.height


def centre(rect: Rect) -> tuple[int, int]:
    return rect.x + rect.width // 2, rect.y + rect.height // 2


def nearest_inside(rect: Rect, x: int, y: int) -> tuple[int, int]:
    return min(max(x, rect.x), rect.x + rect.width - 1), min(max(y, rect.y), rect.y + rect.height - 1)
