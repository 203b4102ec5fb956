"""Which window to play in, and how to start it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.core.pixels import Rect


@dataclass(frozen=True)
class WindowTarget:
    """A profile's [window]."""

    title: str | None = None
    window_class: str | None = None
    region: Rect | None = None
    size: tuple[int, int] | None = None
    launch: tuple[str, ...] = ()
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    capture: str = "mss"
